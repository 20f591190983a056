//! Lists the paths that repeat no node, or the rings, from each of some nodes.
//!
//! The search is depth-first over batches of paths. So its memory follows the depth, while a hop's
//! conditions still run on many edges at once.

use std::ops::Range;

use super::super::Run;
use super::super::sort::check_row_limit;
use super::super::stream::Stream;
use super::local::HopFilter;
use super::{Starts, joined};
use crate::data::{Column, MORSEL, ranges};
use crate::graph::Neighbours;
use crate::kernel::sort::{self, SortColumn};
use crate::plan::graph::{Hop, Local, PathColumns, Role};
use crate::runtime::{Context, Result};

const STARTS_PER_TASK: usize = 512;
const BATCH: usize = 4 * MORSEL;

pub(super) fn run(
    run: &Run,
    starts: Starts,
    hop: Hop,
    depths: [usize; 2],
    filter: &Local,
    rings: bool,
    outputs: &PathColumns,
) -> Result<Stream> {
    let filter = HopFilter { run, network: &run.inputs.graphs[hop.graph], filter };
    let search =
        Search { ctx: run.ctx.serial(), filter, hop, depths, rings, starts: &starts.nodes };
    let size = STARTS_PER_TASK.min(starts.nodes.len().div_ceil(8)).max(1);
    let found = run.ctx.map(ranges(0..starts.nodes.len(), size), |origins| search.rows(origins))?;
    let part = |part: fn(&PathRows) -> &Vec<u32>| {
        joined(&run.ctx, found.iter().map(|rows| &part(rows)[..]))
    };
    let (mut steps, mut id) = (found.iter().flat_map(|rows| &rows.steps), -1);
    let len = found.iter().map(|rows| rows.steps.len()).sum();
    let ids = Column::from_fn(&run.ctx, len, |_| {
        id += i64::from(steps.next() == Some(&1));
        id
    })?;
    let columns = [
        (outputs.id, ids),
        (outputs.end, part(|rows| &rows.ends)?),
        (outputs.depth, part(|rows| &rows.depths)?),
        (outputs.step, part(|rows| &rows.steps)?),
        (outputs.before, part(|rows| &rows.befores)?),
        (outputs.node, part(|rows| &rows.nodes)?),
        (outputs.edge, part(|rows| &rows.edges)?),
    ];
    let origins = part(|rows| &rows.origins)?;
    starts.repeated(&run.ctx, len, origins, columns)
}

/// A row for each hop.
struct PathRows {
    origins: Vec<u32>,
    ends: Vec<u32>,
    depths: Vec<u32>,
    steps: Vec<u32>,
    befores: Vec<u32>,
    nodes: Vec<u32>,
    edges: Vec<u32>,
}

impl PathRows {
    fn with_capacity(len: usize) -> PathRows {
        let [origins, ends, depths, steps, befores, nodes, edges] =
            std::array::from_fn(|_| Vec::with_capacity(len));
        PathRows { origins, ends, depths, steps, befores, nodes, edges }
    }
}

/// Paths of one length. Each is a hop from a path of the level before.
#[derive(Default)]
struct Level {
    parents: Vec<u32>,
    origins: Vec<u32>,
    hops: Neighbours,
    /// How many of them have been taken further.
    done: usize,
}

struct Search<'s> {
    ctx: Context<'s>,
    filter: HopFilter<'s>,
    hop: Hop,
    depths: [usize; 2],
    rings: bool,
    starts: &'s [u32],
}

/// The level and place of a path, and then of each shorter one that it starts with.
fn ancestry(levels: &[Level], place: usize) -> impl Iterator<Item = (&Level, usize)> {
    levels.iter().rev().scan(place, |place, level| {
        Some((level, std::mem::replace(place, level.parents[*place] as usize)))
    })
}

impl Search<'_> {
    fn rows(&self, origins: Range<usize>) -> Result<PathRows> {
        let (zeros, nodes) = (vec![0; origins.len()], self.starts[origins.clone()].to_vec());
        let origins = origins.map(|origin| origin as u32).collect();
        let mut levels = vec![Level {
            parents: zeros.clone(),
            origins,
            hops: Neighbours { nodes, edges: zeros },
            done: 0,
        }];
        // Each path's origin, and where its hops are in `hops`, last first.
        let (mut paths, mut hops) = (Vec::new(), Neighbours::default());
        while let Some(last) = levels.last() {
            if last.done == last.origins.len() || levels.len() > self.depths[1] {
                levels.pop();
                continue;
            }
            self.ctx.check_cancelled()?;
            self.ctx.check_room::<u32>(8 * hops.nodes.len())?;
            let next = self.next_level(&mut levels)?;
            levels.push(next);
            let (depth, last) = (levels.len() - 1, &levels[levels.len() - 1]);
            let is_found = |&place: &usize| {
                depth >= self.depths[0] && self.rings == self.is_closed(last, place)
            };
            for place in (0..last.origins.len()).filter(is_found) {
                paths.push((last.origins[place], hops.nodes.len()..hops.nodes.len() + depth));
                ancestry(&levels[1..], place)
                    .for_each(|(level, at)| hops.push(level.hops.nodes[at], level.hops.edges[at]));
            }
        }
        let ctx = &self.ctx;
        check_row_limit(paths.len())?;
        let keys = paths.iter().map(|(origin, hops)| u64::from(*origin) << 32 | hops.len() as u64);
        let order = sort::order(ctx, &[SortColumn::Words(&Vec::from_iter(keys))], paths.len())?;
        let mut rows = PathRows::with_capacity(hops.nodes.len());
        ctx.each(order.iter().map(|&path| paths[path as usize].clone()), |(origin, span)| {
            let (mut before, len) = (self.starts[origin as usize], rows.nodes.len() + span.len());
            rows.origins.resize(len, origin);
            rows.ends.resize(len, hops.nodes[span.start]);
            rows.depths.resize(len, span.len() as u32);
            for (at, step) in span.rev().zip(1..) {
                rows.steps.push(step);
                rows.befores.push(std::mem::replace(&mut before, hops.nodes[at]));
                rows.nodes.push(hops.nodes[at]);
                rows.edges.push(hops.edges[at]);
            }
        })?;
        Ok(rows)
    }

    fn is_closed(&self, level: &Level, place: usize) -> bool {
        level.hops.nodes[place] == self.starts[level.origins[place] as usize]
    }

    /// Takes a batch of the longest paths one hop further.
    fn next_level(&self, levels: &mut [Level]) -> Result<Level> {
        let (depth, layers) = (levels.len(), &self.filter.network.layers);
        let (last, mut next, mut visited) = (&levels[depth - 1], Level::default(), Vec::new());
        let mut place = last.done;
        while place < last.origins.len() && next.parents.len() < BATCH {
            if depth == 1 || !self.is_closed(last, place) {
                let (start, came_by) = (
                    self.starts[last.origins[place] as usize],
                    (depth > 1).then(|| last.hops.edges[place]),
                );
                visited.clear();
                visited.extend(ancestry(levels, place).map(|(level, at)| level.hops.nodes[at]));
                let may_go_on = !self.rings || depth < self.depths[1];
                layers.visit(last.hops.nodes[place], self.hop.direction, |target, edge| {
                    // Going back along the edge that it came by makes no ring.
                    let closes = target == start && self.rings && came_by != Some(edge);
                    if closes || (may_go_on && !visited.contains(&target)) {
                        next.hops.push(target, edge);
                    }
                });
                next.parents.resize(next.hops.nodes.len(), place as u32);
            }
            place += 1;
        }
        let of_parents = |edge: &dyn Fn(usize) -> u32| {
            Some(next.parents.iter().map(|&parent| edge(parent as usize)).collect())
        };
        let rows = |role| match role {
            Role::Node => Some(next.hops.nodes.clone()),
            Role::PreviousEdge if depth == 1 => None,
            Role::PreviousEdge => of_parents(&|parent| last.hops.edges[parent]),
            Role::FirstEdge if depth > 1 => of_parents(&|parent| {
                ancestry(&levels[1..], parent).last().map_or(0, |(level, at)| level.hops.edges[at])
            }),
            _ => Some(next.hops.edges.clone()),
        };
        if let Some(kept) = self.filter.passing(&self.ctx, next.parents.len(), &rows)? {
            for rows in [&mut next.parents, &mut next.hops.nodes, &mut next.hops.edges] {
                *rows = kept.iter().map(|&place| rows[place as usize]).collect();
            }
        }
        next.origins = next.parents.iter().map(|&parent| last.origins[parent as usize]).collect();
        levels[depth - 1].done = place;
        Ok(next)
    }
}
