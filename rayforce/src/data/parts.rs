//! A column's chunks, in a persistent tree: a change copies one path, and shares the rest.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::word::Width;
use super::{Chunk, Stats, Values};

/// The most children of a node. A change touches the reference count of each one on its path.
const FANOUT: usize = 16;

/// A chunk, never empty, and the row at which it starts.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) start: usize,
    pub(super) chunk: Arc<Chunk>,
}

impl Part {
    pub(super) fn rows(&self) -> Range<usize> {
        self.start..self.start + self.chunk.len
    }

    /// Some of its rows, by their numbers in the column, sharing its memory.
    pub(super) fn slice(&self, rows: Range<usize>) -> Part {
        match rows.len() == self.chunk.len {
            true => self.clone(),
            false => Part {
                start: rows.start,
                chunk: Arc::new(self.chunk.slice(rows.start - self.start, rows.len())),
            },
        }
    }
}

/// Consecutive parts, and what is known of them together.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) rows: Range<usize>,
    pub(super) count: usize,
    pub(super) null_count: usize,
    /// The widest storage among chunks of words.
    pub(super) width: Option<Width>,
    pub(super) stats: OnceLock<Stats>,
    /// One of these two is empty.
    pub(super) leaves: Vec<Part>,
    pub(super) branches: Vec<Branch>,
}

#[derive(Clone)]
pub(super) struct Branch {
    /// Repeated here, so that a search follows only one pointer.
    start: usize,
    pub(super) parts: Arc<Parts>,
}

impl Parts {
    pub(super) fn new(leaves: Vec<Part>) -> Parts {
        match leaves.len() {
            ..=FANOUT => Parts::of_leaves(leaves),
            _ => Parts::root(nodes(leaves, Parts::of_leaves)),
        }
    }

    #[inline]
    pub(super) fn of_leaves(leaves: Vec<Part>) -> Parts {
        let width = |part: &Part| match part.chunk.values {
            Values::Words(width, _) => Some(width),
            Values::Scaled(..) => Some(Width::Full),
            _ => None,
        };
        Parts {
            rows: leaves.first().zip(leaves.last()).map_or(0..0, |(a, z)| a.start..z.rows().end),
            count: leaves.len(),
            null_count: leaves.iter().map(|part| part.chunk.null_count()).sum(),
            width: leaves.iter().filter_map(width).max(),
            leaves,
            ..Parts::default()
        }
    }

    fn of_branches(branches: Vec<Branch>) -> Parts {
        let all = || branches.iter().map(|branch| &branch.parts);
        Parts {
            rows: branches[0].start..branches[branches.len() - 1].parts.rows.end,
            count: all().map(|parts| parts.count).sum(),
            null_count: all().map(|parts| parts.null_count).sum(),
            width: all().filter_map(|parts| parts.width).max(),
            branches,
            ..Parts::default()
        }
    }

    fn root(mut level: Vec<Parts>) -> Parts {
        while level.len() > 1 {
            level = nodes(level.into_iter().map(Branch::new).collect(), Parts::of_branches);
        }
        level.pop().unwrap_or_default()
    }

    /// The part that holds a row, unless it is past the end.
    #[inline]
    pub(super) fn at(&self, row: usize) -> Option<&Part> {
        if row >= self.rows.end {
            return None;
        }
        let mut node = self;
        while !node.branches.is_empty() {
            let after = node.branches.partition_point(|branch| branch.start <= row);
            node = &node.branches[after - 1].parts;
        }
        Some(&node.leaves[node.leaves.partition_point(|part| part.start <= row) - 1])
    }

    /// The parts that hold these rows.
    pub(super) fn within(&self, rows: Range<usize>) -> impl Iterator<Item = &Part> {
        let mut next = rows.start;
        std::iter::from_fn(move || {
            let part = if next < rows.end { self.at(next)? } else { return None };
            next = part.rows().end;
            Some(part)
        })
    }

    /// With `new` in place of the parts that start among its rows. It must leave no gap or overlap.
    pub(super) fn with(&self, new: Vec<Part>) -> Parts {
        let rows = new[0].start..new[new.len() - 1].rows().end;
        Parts::root(self.spliced(&rows, new))
    }

    /// The nodes, of this one's height, that take its place.
    fn spliced(&self, rows: &Range<usize>, mut new: Vec<Part>) -> Vec<Parts> {
        if self.branches.is_empty() {
            let [start, end] = [rows.start, rows.end]
                .map(|row| self.leaves.partition_point(|part| part.start < row));
            let leaves = [&self.leaves[..start], &new, &self.leaves[end..]].concat();
            return nodes(leaves, Parts::of_leaves);
        }
        let start = self.branches[1..].partition_point(|branch| branch.start <= rows.start);
        let end = self.branches.partition_point(|branch| branch.start < rows.end);
        let changed = self.branches[start..end]
            .iter()
            .flat_map(|branch| branch.parts.spliced(rows, std::mem::take(&mut new)));
        let mut branches = Vec::with_capacity(self.branches.len() + 1);
        branches.extend_from_slice(&self.branches[..start]);
        branches.extend(changed.map(Branch::new));
        branches.extend_from_slice(&self.branches[end..]);
        nodes(branches, Parts::of_branches)
    }
}

impl Branch {
    fn new(parts: Parts) -> Branch {
        Branch { start: parts.rows.start, parts: Arc::new(parts) }
    }
}

/// Shares children evenly among as few nodes as hold them.
fn nodes<T>(children: Vec<T>, node: fn(Vec<T>) -> Parts) -> Vec<Parts> {
    let count = children.len().div_ceil(FANOUT);
    if count == 1 {
        return vec![node(children)];
    }
    let mut rest = children.into_iter();
    let take = |nodes_left| {
        let share = rest.len().div_ceil(nodes_left);
        node(rest.by_ref().take(share).collect())
    };
    (1..=count).rev().map(take).collect()
}
