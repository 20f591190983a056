//! The layers of the graph. Each node is in the lowest, and in each higher one with a chance of 1 in M.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::array::Array;
use crate::runtime::{Context, Result, shared};

/// What ends a list that is not full.
pub(super) const NONE: u32 = u32::MAX;

pub(super) struct Links {
    /// M: the most links of a node in a higher layer. In the lowest it has twice that.
    pub(super) most: usize,
    pub(super) lowest: Array<u32>,
    /// A list for each higher layer that a node is in.
    pub(super) higher: Array<u32>,
    /// For each node, the number of its first list in `higher`; and then the number of lists.
    pub(super) starts: Array<u32>,
    /// A node of the highest layer.
    pub(super) entry: u32,
}

/// A link that a search can read: a plain one, or one that a build may be writing.
pub(super) trait Link {
    fn get(&self) -> u32;
}

impl Link for u32 {
    #[inline(always)]
    fn get(&self) -> u32 {
        *self
    }
}

impl Link for AtomicU32 {
    #[inline(always)]
    fn get(&self) -> u32 {
        self.load(Relaxed)
    }
}

/// All of the links, as plain slices.
pub(super) struct Lists<'l, L> {
    pub(super) most: usize,
    lowest: &'l [L],
    higher: &'l [L],
    starts: &'l [u32],
}

impl<'l, L> Lists<'l, L> {
    pub(super) fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// The highest layer that a node is in.
    pub(super) fn top(&self, node: u32) -> usize {
        (self.starts[node as usize + 1] - self.starts[node as usize]) as usize
    }

    #[inline(always)]
    pub(super) fn of(&self, node: u32, layer: usize) -> &'l [L] {
        match layer {
            0 => &self.lowest[node as usize * 2 * self.most..][..2 * self.most],
            _ => {
                &self.higher[(self.starts[node as usize] as usize + layer - 1) * self.most..]
                    [..self.most]
            }
        }
    }
}

impl Links {
    pub(super) fn new(most: usize) -> Links {
        Links {
            most,
            lowest: Array::empty(),
            higher: Array::empty(),
            starts: Array::empty(),
            entry: 0,
        }
    }

    pub(super) fn lists(&self) -> Lists<'_, u32> {
        Lists { most: self.most, lowest: &self.lowest, higher: &self.higher, starts: &self.starts }
    }

    fn tops(&self, nodes: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let per_layer = (self.most as f64).ln();
        nodes.map(move |node| {
            (-(1.0 - fastrand::Rng::with_seed(node as u64).f64()).ln() / per_layer) as usize
        })
    }

    /// The lengths of its three arrays, once it has these nodes too.
    fn lens(&self, nodes: Range<usize>) -> [usize; 3] {
        [
            nodes.end * 2 * self.most,
            self.higher.len() + self.tops(nodes.clone()).sum::<usize>() * self.most,
            nodes.end + 1,
        ]
    }

    pub(super) fn reserve(&mut self, ctx: &Context, nodes: Range<usize>) -> Result<()> {
        let lens = self.lens(nodes);
        [&mut self.lowest, &mut self.higher, &mut self.starts]
            .into_iter()
            .zip(lens)
            .try_for_each(|(array, len)| array.reserve(ctx, len))
    }

    /// Adds nodes with no links, and lends all lists for threads to write.
    pub(super) fn grow(
        &mut self,
        ctx: &Context,
        nodes: Range<usize>,
    ) -> Result<Lists<'_, AtomicU32>> {
        let ([lowest, higher, starts], tops) = (self.lens(nodes.clone()), self.tops(nodes.clone()));
        let starts = self.starts.grow(ctx, starts, 0)?;
        nodes.zip(tops).for_each(|(node, top)| starts[node + 1] = starts[node] + top as u32);
        let (lowest, higher) =
            (self.lowest.grow(ctx, lowest, NONE)?, self.higher.grow(ctx, higher, NONE)?);
        Ok(Lists { most: self.most, lowest: shared(lowest), higher: shared(higher), starts })
    }

    /// Whether every link leads to a node of its layer, as those of a file may not.
    pub(super) fn are_sound(&self, len: usize) -> bool {
        let (lists, starts) = (self.lists(), &self.starts);
        let is_shaped = starts.len() == len + 1
            && starts[0] == 0
            && starts.is_sorted()
            && (self.entry as usize) < len.max(1);
        let leads_well = |node: u32, layer| {
            lists.of(node, layer).iter().all(|&link| {
                link == NONE || ((link as usize) < len && (layer == 0 || lists.top(link) >= layer))
            })
        };
        is_shaped
            && (self.lowest.len(), self.higher.len())
                == (len * 2 * self.most, starts[len] as usize * self.most)
            && (0..len as u32)
                .all(|node| (0..=lists.top(node)).all(|layer| leads_well(node, layer)))
    }
}
