//! The values in a moving frame, by rank.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

pub(crate) struct Multiset<'m> {
    /// Each position's rank, or none for a null.
    ranks: &'m [Option<u32>],
    frame: Range<usize>,
    counts: Vec<u32>,
    /// A Fenwick tree of `counts`.
    tree: Vec<u32>,
    len: usize,
    distinct: usize,
    modes: Option<Modes>,
}

struct Modes {
    /// For each position, the next with its rank.
    next: Vec<u32>,
    /// For each rank in the frame, its first position there.
    first: Vec<u32>,
    by_count: BTreeSet<(u32, Reverse<u32>)>,
}

impl<'m> Multiset<'m> {
    pub(crate) fn new(
        ranks: &'m [Option<u32>],
        rank_count: usize,
        tracks_mode: bool,
    ) -> Multiset<'m> {
        let modes = tracks_mode.then(|| {
            let (mut next, mut first) = (vec![0; ranks.len()], vec![0; rank_count]);
            for (position, rank) in ranks.iter().enumerate().rev() {
                if let Some(rank) = rank {
                    next[position] = std::mem::replace(&mut first[*rank as usize], position as u32);
                }
            }
            Modes { next, first, by_count: BTreeSet::new() }
        });
        Multiset {
            ranks,
            frame: 0..0,
            counts: vec![0; rank_count],
            tree: vec![0; rank_count + 1],
            len: 0,
            distinct: 0,
            modes,
        }
    }

    /// The values that are not null.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn distinct(&self) -> usize {
        self.distinct
    }

    /// The first position of the commonest value; the earliest wins a tie.
    pub(crate) fn mode_position(&self) -> Option<usize> {
        self.modes.as_ref()?.by_count.last().map(|&(_, Reverse(position))| position as usize)
    }

    /// The rank of the value at `index` in ascending order.
    pub(crate) fn nth(&self, mut index: usize) -> usize {
        let mut below = 0;
        for step in (0..=self.tree.len().ilog2()).rev().map(|bit| 1 << bit) {
            if let Some(&count) =
                self.tree.get(below + step).filter(|&&count| count as usize <= index)
            {
                (below, index) = (below + step, index - count as usize);
            }
        }
        below
    }

    pub(crate) fn move_to(&mut self, to: Range<usize>) {
        let mut from = std::mem::replace(&mut self.frame, to.clone());
        if to.start >= from.end || to.end <= from.start {
            from.for_each(|position| self.change(position, false, true));
            from = to.start..to.start;
        }
        (to.start..from.start).rev().for_each(|position| self.change(position, true, true));
        (from.end..to.end).for_each(|position| self.change(position, true, false));
        (from.start..to.start).for_each(|position| self.change(position, false, true));
        (to.end..from.end).rev().for_each(|position| self.change(position, false, false));
    }

    fn change(&mut self, position: usize, adds: bool, at_front: bool) {
        let Some(rank) = self.ranks[position].map(|rank| rank as usize) else { return };
        let (step, before) = (if adds { 1 } else { -1 }, self.counts[rank]);
        let after = before.wrapping_add_signed(step);
        self.counts[rank] = after;
        self.len = self.len.wrapping_add_signed(step as isize);
        self.distinct = self.distinct + usize::from(before == 0) - usize::from(after == 0);
        if let Some(Modes { next, first, by_count }) = &mut self.modes {
            by_count.remove(&(before, Reverse(first[rank])));
            if at_front || before == 0 {
                first[rank] = if adds { position as u32 } else { next[position] };
            }
            by_count.extend((after > 0).then_some((after, Reverse(first[rank]))));
            return;
        }
        let mut node = rank + 1;
        while let Some(count) = self.tree.get_mut(node) {
            *count = count.wrapping_add_signed(step);
            node += node & node.wrapping_neg();
        }
    }
}
