//! A graph's edges as it grows: a few immutable layers, each of a stretch of the edge table.

use std::ops::Range;
use std::sync::Arc;

use rayforce_syntax::Direction;

use super::Csr;
use crate::runtime::{Context, Result};

/// Each layer has more than twice the edges of the next, so there are few, and an edge is rebuilt
/// a few times in all.
#[derive(Clone, Default)]
pub(crate) struct Layers(Vec<Arc<Layer>>);

struct Layer {
    edges: Range<usize>,
    /// Forward and reverse. They number the edges from the layer's first.
    rows: [Csr; 2],
    /// In a layer with far fewer edges than there are nodes: the sources and the destinations that
    /// it has, in order. Its rows then number nodes by their places here.
    nodes: Option<[Vec<u32>; 2]>,
}

/// A node's neighbours, and the edges to them.
#[derive(Default)]
pub(crate) struct Neighbours {
    pub(crate) nodes: Vec<u32>,
    pub(crate) edges: Vec<u32>,
}

impl Layer {
    fn new(
        ctx: &Context,
        first: usize,
        node_counts: [usize; 2],
        ends: [&[u32]; 2],
    ) -> Result<Layer> {
        let (edges, ctx) = (first..first + ends[0].len(), &ctx.sized_for(ends[0].len()));
        if first == 0 || node_counts.iter().all(|&count| count <= 8 * edges.len()) {
            return Ok(Layer { edges, rows: Csr::both(ctx, node_counts, ends)?, nodes: None });
        }
        let nodes = ends.map(|ends| {
            let mut nodes = ends.to_vec();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        });
        let places = [0, 1].map(|side| {
            Vec::from_iter(
                ends[side].iter().map(|end| nodes[side].partition_point(|node| node < end) as u32),
            )
        });
        let rows = Csr::both(ctx, [nodes[0].len(), nodes[1].len()], [&places[0], &places[1]])?;
        Ok(Layer { edges, rows, nodes: Some(nodes) })
    }

    #[inline]
    fn node(&self, side: usize, place: u32) -> u32 {
        self.nodes.as_ref().map_or(place, |nodes| nodes[side][place as usize])
    }

    #[inline]
    fn span(&self, side: usize, node: u32) -> Range<usize> {
        let place = match &self.nodes {
            Some(nodes) => nodes[side].binary_search(&node).ok(),
            None => Some(node as usize).filter(|&node| node < self.rows[side].node_count()),
        };
        place.map_or(0..0, |place| self.rows[side].span(place as u32))
    }

    /// Writes each edge's ends at its place among the layer's.
    fn write_ends(&self, sources: &mut [u32], destinations: &mut [u32]) {
        let Csr { targets, edges, .. } = &self.rows[0];
        for place in 0..self.rows[0].node_count() as u32 {
            for at in self.rows[0].span(place) {
                let edge = edges[at] as usize;
                (sources[edge], destinations[edge]) =
                    (self.node(0, place), self.node(1, targets[at]));
            }
        }
    }
}

fn sides(direction: Direction) -> Range<usize> {
    match direction {
        Direction::Out => 0..1,
        Direction::In => 1..2,
        Direction::Both => 0..2,
    }
}

impl Layers {
    pub(crate) fn of(rows: [Csr; 2]) -> Layers {
        Layers(vec![Arc::new(Layer { edges: 0..rows[0].targets.len(), rows, nodes: None })])
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.0.last().map_or(0, |layer| layer.edges.end)
    }

    /// With these edges after its own.
    pub(crate) fn extended(
        &self,
        ctx: &Context,
        node_counts: [usize; 2],
        ends: [&[u32]; 2],
    ) -> Result<Layers> {
        let (mut kept, mut count) = (self.0.len(), ends[0].len());
        if count == 0 {
            return Ok(self.clone());
        }
        while kept > 0 && self.0[kept - 1].edges.len() <= 2 * count {
            kept -= 1;
            count += self.0[kept].edges.len();
        }
        let last = Arc::new(self.merged(ctx, kept, node_counts, ends)?);
        Ok(Layers(self.0[..kept].iter().cloned().chain([last]).collect()))
    }

    /// One layer for those from `start` on, and then these edges.
    fn merged(
        &self,
        ctx: &Context,
        start: usize,
        node_counts: [usize; 2],
        new: [&[u32]; 2],
    ) -> Result<Layer> {
        let Some(first) = self.0.get(start).map(|layer| layer.edges.start) else {
            return Layer::new(ctx, self.edge_count(), node_counts, new);
        };
        let old = self.edge_count() - first;
        let (mut sources, mut destinations) =
            (ctx.scratch(old + new[0].len())?, ctx.scratch(old + new[0].len())?);
        for layer in &self.0[start..] {
            let at = layer.edges.start - first;
            layer.write_ends(&mut sources[at..], &mut destinations[at..]);
        }
        sources[old..].copy_from_slice(new[0]);
        destinations[old..].copy_from_slice(new[1]);
        Layer::new(ctx, first, node_counts, [&sources, &destinations])
    }

    /// All of its edges in one pair of rows.
    pub(super) fn flattened(&self, ctx: &Context, node_counts: [usize; 2]) -> Result<[Csr; 2]> {
        match &self.0[..] {
            [only] if only.rows.each_ref().map(Csr::node_count) == node_counts => {
                Ok(only.rows.clone())
            }
            _ => Ok(self.merged(ctx, 0, node_counts, [&[], &[]])?.rows),
        }
    }

    /// At least the number of a node's neighbours. A self-loop may count twice.
    #[inline]
    pub(crate) fn degree(&self, node: u32, direction: Direction) -> usize {
        sides(direction)
            .map(|side| self.0.iter().map(|layer| layer.span(side, node).len()).sum::<usize>())
            .sum()
    }

    /// Visits each neighbour and the edge to it: for each direction in turn, in ascending order.
    #[inline]
    pub(crate) fn visit(&self, node: u32, direction: Direction, mut visit: impl FnMut(u32, u32)) {
        for side in sides(direction) {
            // Both ways, a self-loop has been seen going out.
            let skipped = (side > sides(direction).start).then_some(node);
            let mut visit = |target: u32, edge: u32| {
                if Some(target) != skipped {
                    visit(target, edge);
                }
            };
            let Some((base, later)) = self.0.split_first() else { return };
            let (rows, span) = (&base.rows[side], base.span(side, node));
            let mut added = Vec::new();
            for layer in later {
                let Csr { targets, edges, .. } = &layer.rows[side];
                let pair = |at: usize| {
                    (layer.node(1 - side, targets[at]), layer.edges.start as u32 + edges[at])
                };
                added.extend(layer.span(side, node).map(pair));
            }
            let pairs = rows.targets[span.clone()].iter().zip(&rows.edges[span]);
            if added.is_empty() {
                pairs.for_each(|(&target, &edge)| visit(target, edge));
                continue;
            }
            added.extend(pairs.map(|(&target, &edge)| (target, edge)));
            added.sort();
            added.into_iter().for_each(|(target, edge)| visit(target, edge));
        }
    }
}

impl Neighbours {
    #[inline]
    pub(crate) fn push(&mut self, node: u32, edge: u32) {
        self.nodes.push(node);
        self.edges.push(edge);
    }

    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.edges.clear();
    }
}
