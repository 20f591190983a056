//! Recycles large buffers, because faulting in fresh pages costs more than most kernels.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use memmap2::MmapMut;

use super::{Charge, Result, bail, error, hints};

const HUGE_PAGE: usize = 2 << 20;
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
    /// Oldest first.
    spare: VecDeque<(MmapMut, Instant)>,
    spare_bytes: usize,
    leased_bytes: usize,
    sweeping: bool,
}

impl State {
    fn remove(&mut self, index: usize) -> MmapMut {
        let (block, _) = self.spare.remove(index).expect("the index is of a spare block");
        self.spare_bytes -= block.len();
        block
    }

    /// Removes the oldest blocks. The caller unmaps them once it has released the lock.
    fn shed(&mut self, mut too_much: impl FnMut(&State) -> bool) -> Vec<MmapMut> {
        let mut shed = Vec::new();
        while !self.spare.is_empty() && too_much(self) {
            shed.push(self.remove(0));
        }
        shed
    }
}

/// A block on loan. Its bytes are initialized, but may be left from an earlier loan.
pub(crate) struct Lease {
    block: Option<MmapMut>,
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
        let size = match bytes {
            ..HUGE_PAGE => bytes.next_power_of_two(),
            _ => bytes.checked_next_multiple_of(HUGE_PAGE).unwrap_or(usize::MAX),
        };
        let mut state = self.state();
        self.check_budget(state.leased_bytes, size)?;
        let room = self.budget - state.leased_bytes;
        let fits = size..=size.saturating_add(size / 4).min(room);
        // The latest is the likeliest to be in cache.
        let block = match state.spare.iter().rposition(|(block, _)| fits.contains(&block.len())) {
            Some(index) => state.remove(index),
            None => {
                state.shed(|state| state.spare_bytes > room.saturating_sub(size));
                map(size)?
            }
        };
        state.leased_bytes += block.len();
        Ok(Lease { block: Some(block), pool: Arc::downgrade(self), _charge: charge })
    }

    fn give_back(self: &Arc<Self>, block: MmapMut) {
        let mut state = self.state();
        state.leased_bytes -= block.len();
        state.spare_bytes += block.len();
        state.spare.push_back((block, Instant::now()));
        if !state.sweeping {
            let pool = Arc::downgrade(self);
            let sweeper = std::thread::Builder::new().name("rayforce-pool".into());
            state.sweeping = sweeper.spawn(move || sweep_until_empty(&pool)).is_ok();
        }
        let limit = if state.sweeping { self.spare_limit } else { 0 };
        let _unmapped_last = state.shed(|state| state.spare_bytes > limit);
        drop(state);
    }

    /// Frees the blocks given back before `cutoff`, and tells whether any remain.
    fn sweep(&self, cutoff: Instant) -> bool {
        let mut state = self.state();
        let idle = state.shed(|state| state.spare[0].1 < cutoff);
        let remain = !state.spare.is_empty();
        state.sweeping = remain;
        drop(state);
        // A query that was this large has left gaps in the heap too.
        if idle.iter().map(|block| block.len()).sum::<usize>() >= LARGE_QUERY {
            hints::trim_heap();
        }
        remain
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

fn map(size: usize) -> Result<MmapMut> {
    let block = MmapMut::map_anon(size)
        .map_err(|cause| error!(Limit, "cannot allocate {size} bytes: {cause}"))?;
    // Only a hint: without huge pages the block still works.
    #[cfg(target_os = "linux")]
    let _ = block.advise(memmap2::Advice::HugePage);
    Ok(block)
}

impl AsRef<[u8]> for Lease {
    fn as_ref(&self) -> &[u8] {
        self.block.as_deref().unwrap_or_default()
    }
}

impl AsMut<[u8]> for Lease {
    fn as_mut(&mut self) -> &mut [u8] {
        self.block.as_deref_mut().unwrap_or_default()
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
