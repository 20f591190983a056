//! How a caller stops a query, and watches it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{Meter, Result, bail};

/// Stops the queries that were given it. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// A token that is not yet cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes its queries fail with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Lets queries run under it again.
    pub fn reset(&self) {
        self.0.store(false, Relaxed);
    }
}

/// How far a query is through its current pass over the rows. Clones share one count.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<[AtomicUsize; 2]>);

impl Progress {
    /// One that has seen no work.
    pub fn new() -> Self {
        Self::default()
    }

    /// The tasks that are done, and all tasks, of the latest pass. A query may make several.
    pub fn tasks(&self) -> (usize, usize) {
        (self.0[0].load(Relaxed), self.0[1].load(Relaxed))
    }

    pub(super) fn set(&self, done: usize, all: usize) {
        self.0[0].store(done, Relaxed);
        self.0[1].store(all, Relaxed);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Controls {
    pub(crate) cancel: Vec<CancelToken>,
    pub(crate) deadline: Option<Instant>,
    pub(crate) progress: Option<Progress>,
    pub(crate) threads: Option<usize>,
    pub(crate) meter: Option<Arc<Meter>>,
}

impl Controls {
    pub(super) const NONE: &Controls = &Controls {
        cancel: Vec::new(),
        deadline: None,
        progress: None,
        threads: None,
        meter: None,
    };

    /// Brings the deadline forward to this long from now.
    pub(crate) fn stop_within(&mut self, time: Option<Duration>) {
        let end = time.and_then(|time| Instant::now().checked_add(time));
        self.deadline = end.into_iter().chain(self.deadline).min();
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancel.iter().any(|token| token.0.load(Relaxed)) {
            bail!(Cancelled, "the work was cancelled");
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            bail!(Deadline, "the work passed its time limit");
        }
        Ok(())
    }
}
