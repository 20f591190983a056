//! The unused parts of some mappings. Neighbours are lent as one, so memory that held buffers of one
//! size serves any other.

use std::time::{Duration, Instant};

use super::extent::Extent;

/// Neighbours that were freed this close in time are kept as one.
const SAME_AGE: Duration = Duration::from_secs(1);

/// In order of address.
#[derive(Default)]
pub(super) struct FreeList(Vec<Free>);

struct Free {
    extent: Extent,
    /// When it was last in use, unless its pages are yet to be faulted in.
    used: Option<Instant>,
}

impl FreeList {
    pub(super) fn add(&mut self, extent: Extent, used: Option<Instant>) {
        let at = self.0.partition_point(|free| free.extent.address() < extent.address());
        self.0.insert(at, Free { extent, used });
        for next in [at + 1, at] {
            if let Some([first, second]) =
                next.checked_sub(1).and_then(|first| self.0.get(first..=next))
                && first.extent.precedes(&second.extent)
                && first
                    .used
                    .zip(second.used)
                    .map_or(first.used == second.used, |(a, b)| a.max(b) - a.min(b) < SAME_AGE)
            {
                let Free { extent, used } = self.0.remove(next);
                let first = &mut self.0[next - 1];
                first.extent.join(extent);
                first.used = first.used.min(used);
            }
        }
    }

    /// The `len` bytes with the fewest fresh pages, from the tightest gap; and how many of them had
    /// been in use.
    pub(super) fn take(&mut self, len: usize) -> Option<(Extent, usize)> {
        let mut best = None;
        for start in 0..self.0.len() {
            let (mut found, mut fresh) = (0, 0);
            for (at, Free { extent, used }) in self.0.iter().enumerate().skip(start) {
                if at > start && !self.0[at - 1].extent.precedes(extent) {
                    break;
                }
                fresh += if used.is_none() { extent.len().min(len - found) } else { 0 };
                found += extent.len();
                if found >= len {
                    best = best.into_iter().chain([(fresh, found, start, at)]).min();
                    break;
                }
            }
        }
        let (fresh, found, start, last) = best?;
        let tail = &mut self.0[last].extent;
        let tail = tail.split_first(tail.len() - (found - len));
        let spent = self.0.drain(start..last + usize::from(found == len)).map(|free| free.extent);
        let whole =
            spent.filter(|extent| extent.len() > 0).chain([tail]).reduce(|mut whole, next| {
                whole.join(next);
                whole
            });
        Some((whole?, len - fresh))
    }

    /// Removes the part that has been idle longest, unless it was used after `cutoff`.
    pub(super) fn take_idle(&mut self, cutoff: Option<Instant>) -> Option<(Extent, Instant)> {
        let idle = self.0.iter().enumerate().filter_map(|(at, free)| Some((free.used?, at)));
        let (used, at) =
            idle.min().filter(|(used, _)| cutoff.is_none_or(|cutoff| *used <= cutoff))?;
        Some((self.0.remove(at).extent, used))
    }

    /// Unmaps the mappings that hold no pages and no loans.
    pub(super) fn drop_unused(&mut self) {
        self.0.retain(|free| free.used.is_some() || !free.extent.is_whole());
    }
}
