//! Recycles large buffers, because faulting in fresh pages costs more than most kernels.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::extent::{Extent, GRAIN};
use super::free_list::FreeList;
use super::hints::{self, HUGE_PAGE};
use super::{Charge, Result, bail};

/// Blocks of this size lie on huge pages. A smaller one that lives long could keep too much alive.
const LARGE_BLOCK: usize = HUGE_PAGE / 4;
/// A new mapping is as large as all that is in use, within these limits, or as its first block.
const MAPPING_BYTES: [usize; 2] = [16 << 20, 2 << 30];
const LARGE_QUERY: usize = 64 << 20;
/// A block that nobody has wanted for this long goes back to the system.
const IDLE: Duration = Duration::from_secs(5);

/// The large buffers of one runtime.
pub(crate) struct Pool {
    budget: usize,
    spare_limit: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// For small blocks and for large ones.
    free: [FreeList; 2],
    /// Those of the free bytes that take memory.
    spare_bytes: usize,
    leased_bytes: usize,
    sweeping: bool,
}

/// A block on loan. Its bytes are initialized, but may be left from an earlier loan.
pub(crate) struct Lease {
    block: Option<Extent>,
    pool: Weak<Pool>,
    _charge: Charge,
}

impl Pool {
    pub(crate) fn new(budget: usize, spare_limit: usize) -> Arc<Pool> {
        Arc::new(Pool { budget, spare_limit, state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The bytes on loan, and the bytes kept for reuse.
    pub(crate) fn usage(&self) -> (usize, usize) {
        let state = self.state();
        (state.leased_bytes, state.spare_bytes)
    }

    pub(crate) fn check_room(&self, bytes: usize) -> Result<()> {
        if bytes > HUGE_PAGE {
            self.check_budget(self.usage().0, bytes)?;
            if Vec::<u8>::new().try_reserve(bytes.saturating_mul(2)).is_err() {
                bail!(Limit, "there is no room for {bytes} more bytes");
            }
        }
        Ok(())
    }

    fn check_budget(&self, leased: usize, bytes: usize) -> Result<()> {
        if leased.saturating_add(bytes) > self.budget {
            bail!(Memory, "{bytes} more bytes would pass the memory limit of {}", self.budget);
        }
        Ok(())
    }

    pub(crate) fn lease(self: &Arc<Self>, bytes: usize, charge: Charge) -> Result<Lease> {
        let size = bytes.checked_next_multiple_of(GRAIN).unwrap_or(usize::MAX);
        let (mut state, is_large) = (self.state(), size >= LARGE_BLOCK);
        self.check_budget(state.leased_bytes, size)?;
        let held = state.leased_bytes + state.spare_bytes;
        let free = &mut state.free[usize::from(is_large)];
        let (block, reused) = loop {
            match free.take(size) {
                Some(found) => break found,
                None => {
                    let roomy = held.clamp(MAPPING_BYTES[0], MAPPING_BYTES[1]).max(size);
                    let roomy = roomy.checked_next_multiple_of(HUGE_PAGE).unwrap_or(size);
                    let mapping =
                        Extent::map(roomy, is_large).or_else(|_| Extent::map(size, is_large));
                    free.add(mapping?, None)
                }
            }
        };
        state.spare_bytes -= reused;
        state.leased_bytes += size;
        let room = self.budget - state.leased_bytes;
        self.shed(state, room, None);
        Ok(Lease { block: Some(block), pool: Arc::downgrade(self), _charge: charge })
    }

    fn give_back(self: &Arc<Self>, block: Extent) {
        let mut state = self.state();
        state.leased_bytes -= block.len();
        state.spare_bytes += block.len();
        state.free[usize::from(block.len() >= LARGE_BLOCK)].add(block, Some(Instant::now()));
        if !state.sweeping {
            let pool = Arc::downgrade(self);
            let sweeper = std::thread::Builder::new().name("rayforce-pool".into());
            state.sweeping = sweeper.spawn(move || sweep_until_empty(&pool)).is_ok();
        }
        let limit = if state.sweeping { self.spare_limit } else { 0 };
        self.shed(state, limit, None);
    }

    /// Gives memory back, oldest first, until at most `limit` bytes are spare or none has been idle
    /// since `cutoff`. Counts the bytes.
    fn shed<'p>(
        &'p self,
        mut state: MutexGuard<'p, State>,
        limit: usize,
        cutoff: Option<Instant>,
    ) -> usize {
        let mut shed = 0;
        for class in [1, 0] {
            while state.spare_bytes > limit
                && let Some((mut idle, used)) = state.free[class].take_idle(cutoff)
            {
                let excess = (state.spare_bytes - limit).next_multiple_of(GRAIN);
                let mut released = idle.split_first(idle.len().min(excess));
                if idle.len() > 0 {
                    state.free[class].add(idle, Some(used));
                }
                (state.spare_bytes, shed) =
                    (state.spare_bytes - released.len(), shed + released.len());
                // This may take milliseconds.
                drop(state);
                released.release();
                state = self.state();
                state.free[class].add(released, None);
                state.free[class].drop_unused();
            }
        }
        shed
    }

    /// Frees what was given back before `cutoff`, and tells whether anything remains.
    fn sweep(&self, cutoff: Instant) -> bool {
        // A query that was this large has left gaps in the heap too.
        if self.shed(self.state(), 0, Some(cutoff)) >= LARGE_QUERY {
            hints::trim_heap();
        }
        let mut state = self.state();
        state.sweeping = state.spare_bytes > 0;
        state.sweeping
    }
}

fn sweep_until_empty(pool: &Weak<Pool>) {
    loop {
        let cutoff = Instant::now();
        std::thread::sleep(IDLE);
        if !pool.upgrade().is_some_and(|pool| pool.sweep(cutoff)) {
            return;
        }
    }
}

impl AsRef<[u8]> for Lease {
    fn as_ref(&self) -> &[u8] {
        self.block.as_ref().map_or(&[], Extent::bytes)
    }
}

impl AsMut<[u8]> for Lease {
    fn as_mut(&mut self) -> &mut [u8] {
        self.block.as_mut().map_or(&mut [], Extent::bytes_mut)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let (Some(block), Some(pool)) = (self.block.take(), self.pool.upgrade()) {
            pool.give_back(block);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::ErrorKind;

    const MB: usize = 1 << 20;

    #[test]
    fn a_returned_block_is_lent_again_then_freed_when_idle() {
        let pool = Pool::new(usize::MAX, 64 * MB);
        let address = pool.lease(4 * MB, Charge::default()).unwrap().as_ref().as_ptr();
        assert_eq!(pool.usage(), (0, 4 * MB));
        assert_eq!(pool.lease(3 * MB + 1, Charge::default()).unwrap().as_ref().as_ptr(), address);
        assert!(!pool.sweep(Instant::now() + IDLE));
        assert_eq!(pool.usage(), (0, 0));
    }

    #[test]
    fn loans_of_any_sizes_never_overlap_and_reuse_each_other() {
        let (pool, mut random) = (Pool::new(usize::MAX, 8 * MB), fastrand::Rng::with_seed(1));
        let mut loans: Vec<(Lease, u8)> = Vec::new();
        for mark in (1..=255).cycle().take(600) {
            if loans.len() > random.usize(..12) {
                let (loan, mark) = loans.swap_remove(random.usize(..loans.len()));
                assert!(loan.as_ref().iter().step_by(GRAIN / 2).all(|&byte| byte == mark));
            }
            let mut loan = pool.lease(random.usize(1..2 * MB), Charge::default()).unwrap();
            loan.as_mut().iter_mut().step_by(GRAIN / 2).for_each(|byte| *byte = mark);
            loans.push((loan, mark));
        }
        drop(loans);
        assert_eq!(pool.usage(), (0, 8 * MB));

        let pool = Pool::new(usize::MAX, usize::MAX);
        drop([MB; 6].map(|bytes| pool.lease(bytes, Charge::default()).unwrap()));
        let _whole = pool.lease(6 * MB, Charge::default()).unwrap();
        assert_eq!(pool.usage(), (6 * MB, 0));
    }

    #[test]
    fn loans_and_spares_keep_to_their_limits() {
        let pool = Pool::new(10 * MB, 4 * MB);
        let loans = [
            pool.lease(4 * MB, Charge::default()).unwrap(),
            pool.lease(4 * MB, Charge::default()).unwrap(),
        ];
        assert_eq!(
            pool.lease(4 * MB, Charge::default()).err().map(|e| e.kind()),
            Some(ErrorKind::Memory)
        );
        assert_eq!(
            pool.lease(usize::MAX, Charge::default()).err().map(|e| e.kind()),
            Some(ErrorKind::Memory)
        );
        drop(loans);
        assert_eq!(pool.usage(), (0, 4 * MB));
    }
}
