//! Lets the pool's threads help a caller, who never waits for one that has not begun. So a query
//! moves on its own thread however busy others keep the pool.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rayon::ThreadPool;

type Work<'w> = &'w (dyn Fn() + Sync);

struct Offer {
    /// A helper holds the read lock while it works.
    work: RwLock<Option<Work<'static>>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// Withdraws an offer when it is dropped, once those who took it are done.
struct Withdrawal<'o>(&'o Offer);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        *self.0.work.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Runs `work` on this thread, and on up to `helpers` of the pool's that come free meanwhile.
#[allow(unsafe_code)]
pub(super) fn share(pool: &ThreadPool, helpers: usize, work: Work<'_>) {
    // SAFETY: the reference is used only under the read lock, and `withdrawal` takes it away under
    // the write lock before this function returns or unwinds.
    let lent = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
    let offer = Arc::new(Offer { work: RwLock::new(Some(lent)), panic: Mutex::default() });
    let withdrawal = Withdrawal(&offer);
    for _ in 0..helpers {
        let offer = offer.clone();
        pool.spawn(move || {
            let Ok(work) = offer.work.read() else { return };
            if let Some(Err(panic)) = work.map(|work| catch_unwind(AssertUnwindSafe(work))) {
                *offer.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
            }
        });
    }
    work();
    drop(withdrawal);
    if let Some(panic) = offer.panic.lock().unwrap_or_else(PoisonError::into_inner).take() {
        resume_unwind(panic);
    }
}
