//! What every operator is handed: threads to run on, memory to draw on, and a reason to stop.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use smallvec::SmallVec;

use super::pool::Lease;
use super::{Charge, Controls, RayError, Result, Runtime, Scratch, helpers};

#[derive(Clone, Copy)]
pub(crate) struct Context<'r> {
    runtime: &'r Runtime,
    controls: &'r Controls,
    threads: usize,
}

impl<'r> Context<'r> {
    pub(crate) fn new(runtime: &'r Runtime, controls: &'r Controls) -> Self {
        let threads = controls.threads.unwrap_or(usize::MAX).clamp(1, runtime.threads());
        Context { runtime, controls, threads }
    }

    pub(crate) fn on(runtime: &'r Runtime) -> Self {
        Context::new(runtime, Controls::NONE)
    }

    pub(crate) fn global() -> Context<'static> {
        Context::on(Runtime::global())
    }

    pub(crate) fn runtime(&self) -> &'r Runtime {
        self.runtime
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// For work inside a task, whose siblings already fill the threads.
    pub(crate) fn serial(&self) -> Self {
        Context { threads: 1, ..*self }
    }

    /// Serial if `rows` are too few to repay waking a thread.
    pub(crate) fn sized_for(&self, rows: usize) -> Self {
        const PARALLEL_ROWS: usize = 32 << 10;
        if rows < PARALLEL_ROWS { self.serial() } else { *self }
    }

    pub(crate) fn controls(&self) -> &'r Controls {
        self.controls
    }

    /// Fails if the work is cancelled or late. Call it at least once a millisecond.
    #[inline]
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        self.controls.check()
    }

    /// A long loop on this thread, which can be cancelled.
    #[inline]
    pub(crate) fn each<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut act: impl FnMut(T),
    ) -> Result<()> {
        const BETWEEN_CHECKS: usize = 4 << 10;
        for (index, item) in items.into_iter().enumerate() {
            if index % BETWEEN_CHECKS == BETWEEN_CHECKS - 1 {
                self.check_cancelled()?;
            }
            act(item);
        }
        Ok(())
    }

    pub(crate) fn copy_of<T: Pod>(&self, items: &[T]) -> Result<Scratch<T>> {
        let mut copy = self.scratch(items.len())?;
        for (to, from) in copy.chunks_mut(1 << 16).zip(items.chunks(1 << 16)) {
            self.check_cancelled()?;
            to.copy_from_slice(from);
        }
        Ok(copy)
    }

    /// Counts memory against the query's limit, for as long as the result is kept.
    pub(crate) fn charge(&self, bytes: usize) -> Result<Charge> {
        let mut charge = Charge::default();
        charge.raise_to(self.controls, bytes).map(|()| charge)
    }

    pub(super) fn lease(&self, bytes: usize) -> Result<Lease> {
        self.runtime.pool().lease(bytes, self.charge(bytes)?)
    }

    /// A buffer with arbitrary contents.
    pub(crate) fn scratch<T: Pod>(&self, len: usize) -> Result<Scratch<T>> {
        Scratch::new(self, len)
    }

    /// Fails if a vector outside the pool has grown to more items than memory or its limit allows.
    pub(crate) fn check_room<T>(&self, len: usize) -> Result<()> {
        let bytes = len.saturating_mul(size_of::<T>());
        self.charge(bytes).and_then(|_| self.runtime.pool().check_room(bytes))
    }

    pub(crate) fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Scratch<T>> {
        let mut scratch = self.scratch(len)?;
        for piece in scratch.chunks_mut((1 << 20) / size_of::<T>().max(1)) {
            self.check_cancelled()?;
            piece.fill(value);
        }
        Ok(scratch)
    }

    /// Runs `work` on each task, in parallel, and gives the results in task order.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        Ok(self.map_with(tasks, || Ok(()), |(), task| work(task))?.1)
    }

    /// Like [`Self::map`], with a state for each thread that took a task. A thread takes its tasks
    /// in ascending order. Of several errors, the earliest task's is returned.
    pub(crate) fn map_with<T: Send, S: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, T) -> Result<R> + Sync,
    ) -> Result<(Vec<S>, Vec<R>)> {
        let tasks: SmallVec<[T; 2]> = tasks.into_iter().collect();
        let count = tasks.len();
        let run = |state: &mut Option<S>, index: usize, task| {
            self.check_cancelled()?;
            let result = match state {
                Some(state) => work(state, task),
                None => work(state.insert(start()?), task),
            };
            let progress = self.controls.progress.iter().filter(|_| count > 1);
            progress.for_each(|progress| progress.set(index + 1, count));
            result
        };
        if self.threads.min(count) <= 1 {
            let (mut state, mut results) = (None, Vec::with_capacity(count));
            for (index, task) in tasks.into_iter().enumerate() {
                results.push(run(&mut state, index, task)?);
            }
            return Ok((Vec::from_iter(state), results));
        }
        let board = Mutex::new(Board {
            waiting: tasks.into_vec().into_iter().enumerate(),
            results: std::iter::repeat_with(|| None).take(count).collect(),
            states: Vec::new(),
            failure: None,
        });
        helpers::share(self.runtime.workers()?, self.threads.min(count) - 1, &|| {
            let mut state = None;
            loop {
                let Some((index, task)) = lock(&board).next_task() else { break };
                let result = run(&mut state, index, task);
                lock(&board).record(index, result);
            }
            lock(&board).states.extend(state);
        });
        let board = board.into_inner().unwrap_or_else(PoisonError::into_inner);
        match board.failure {
            Some((_, error)) => Err(error),
            None => Ok((board.states, board.results.into_iter().flatten().collect())),
        }
    }
}

struct Board<T, S, R> {
    waiting: std::iter::Enumerate<std::vec::IntoIter<T>>,
    results: Vec<Option<R>>,
    states: Vec<S>,
    failure: Option<(usize, RayError)>,
}

impl<T, S, R> Board<T, S, R> {
    fn next_task(&mut self) -> Option<(usize, T)> {
        if self.failure.is_some() { None } else { self.waiting.next() }
    }

    fn record(&mut self, index: usize, result: Result<R>) {
        match result {
            Ok(result) => self.results[index] = Some(result),
            Err(_) if self.failure.as_ref().is_some_and(|(earlier, _)| *earlier < index) => {}
            Err(error) => self.failure = Some((index, error)),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
