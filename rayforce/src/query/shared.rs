//! Tables and graphs that many threads read and write.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use crate::runtime::{Result, bail};

/// A table, or a struct of tables and graphs, that changes by commits while it is read by
/// snapshots. Clones share it. A reader never waits for a commit, nor a commit for a query.
///
/// ```
/// use rayforce::prelude::*;
///
/// #[derive(Table)]
/// struct Order { item: i64 }
///
/// #[derive(Table)]
/// struct Stock { item: i64, left: i64 }
///
/// #[derive(Clone, Default)]
/// struct Shop { orders: Table<Order>, stock: Table<Stock> }
///
/// let shop = Shared::new(Shop::default());
/// let before = shop.snapshot();
/// shop.commit(|shop| {
///     shop.orders.push(Order { item: 7 })?;
///     shop.stock.upsert(|c| c.item, [Stock { item: 7, left: 2 }])
/// })?;
/// assert_eq!((before.orders.nrows(), shop.snapshot().orders.nrows()), (0, 1));
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[derive(Default)]
pub struct Shared<T>(Arc<State<T>>);

#[derive(Default)]
struct State<T> {
    current: RwLock<Arc<T>>,
    turns: Turns,
}

#[derive(Default)]
struct Turns {
    lock: Mutex<()>,
    /// The thread whose turn it is, or 0.
    holder: AtomicUsize,
}

struct Turn<'t> {
    holder: &'t AtomicUsize,
    _guard: MutexGuard<'t, ()>,
}

impl Turns {
    fn take(&self) -> Result<Turn<'_>> {
        thread_local!(static MARK: u8 = const { 0 });
        let thread = MARK.with(|mark| std::ptr::from_ref(mark).addr());
        if self.holder.load(Relaxed) == thread {
            bail!(Domain, "a commit cannot start inside another; make both changes in one");
        }
        // A commit that panicked published nothing, so there is nothing to distrust.
        let guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.holder.store(thread, Relaxed);
        Ok(Turn { holder: &self.holder, _guard: guard })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.holder.store(0, Relaxed);
    }
}

impl<T> Shared<T> {
    /// Shares this as its first version.
    pub fn new(first: T) -> Shared<T> {
        Shared(Arc::new(State { current: RwLock::new(Arc::new(first)), turns: Turns::default() }))
    }

    /// The version that the latest commit left, which never changes.
    pub fn snapshot(&self) -> Arc<T> {
        self.0.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Lets `change` edit a clone of the latest version, and then publishes all of its edits at
    /// once. If it fails or panics, none is published. Commits take turns.
    pub fn commit<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R>
    where
        T: Clone,
    {
        let turn = self.0.turns.take()?;
        let before = self.snapshot();
        let mut next = T::clone(&before);
        let outcome = change(&mut next)?;
        let next = Arc::new(next);
        // `before` keeps the old version, so that it is freed outside both locks.
        *self.0.current.write().unwrap_or_else(PoisonError::into_inner) = next;
        drop(turn);
        Ok(outcome)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Shared(self.0.clone())
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Shared").field(&self.snapshot()).finish()
    }
}
