//! Disjoint sets that threads may join at once. A set's root is its least node.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::runtime::{hints, shared};

/// A node's parent is never above it, so no order of stores can make a cycle.
#[derive(Clone, Copy)]
pub(super) struct Forest<'p>(&'p [AtomicU32]);

impl<'p> Forest<'p> {
    pub(super) fn new(parents: &'p mut [u32]) -> Self {
        Forest(shared(parents))
    }

    #[inline]
    pub(super) fn parent(self, node: u32) -> u32 {
        self.0[node as usize].load(Relaxed)
    }

    #[inline]
    pub(super) fn prefetch(self, node: u32) {
        hints::prefetch(self.0, node as usize);
    }

    /// It halves the way for the next call.
    #[inline]
    pub(super) fn root(self, mut node: u32) -> u32 {
        loop {
            let parent = self.parent(node);
            let above = self.parent(parent);
            if above == parent {
                return parent;
            }
            self.0[node as usize].store(above, Relaxed);
            node = above;
        }
    }

    /// Whether the two were apart.
    #[inline]
    pub(super) fn join(self, mut one: u32, mut other: u32) -> bool {
        loop {
            (one, other) = (self.root(one), self.root(other));
            let (low, high) = (one.min(other), one.max(other));
            if low == high {
                return false;
            }
            if self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return true;
            }
        }
    }

    /// Makes every node's parent its root. No thread may be joining.
    pub(super) fn flatten(self) {
        self.0.iter().for_each(|parent| parent.store(self.parent(parent.load(Relaxed)), Relaxed));
    }
}
