//! What every operator is handed: threads to run on, memory to draw on, and a reason to stop.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;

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
        Ok(self.run_tasks(Vec::from_iter(tasks), &|| Ok(()), &|(), task| work(task))?.1)
    }

    /// Like [`Self::map`], with a state for each thread that took a task. A thread takes its tasks
    /// in ascending order. Of several errors, the earliest task's is returned.
    pub(crate) fn map_with<T: Send, S: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, T) -> Result<R> + Sync,
    ) -> Result<(Vec<S>, Vec<R>)> {
        self.run_tasks(Vec::from_iter(tasks), &start, &work)
    }

    /// Apart from its callers' closures, so that it is compiled for few types.
    fn run_tasks<T: Send, S: Send, R: Send>(
        &self,
        tasks: Vec<T>,
        start: &(dyn Fn() -> Result<S> + Sync),
        work: &(dyn Fn(&mut S, T) -> Result<R> + Sync),
    ) -> Result<(Vec<S>, Vec<R>)> {
        let (count, mut results) = (tasks.len(), Vec::new());
        results.resize_with(count, || None);
        let (waiting, states) = (tasks.into_iter(), Vec::new());
        let board = Mutex::new(Board { waiting, results, states, failure: None });
        self.on_threads(count, &|| {
            let mut state = None;
            loop {
                let Some((index, task)) = lock(&board).next_task() else { break };
                let result = match (self.check_cancelled(), &mut state) {
                    (Err(error), _) => Err(error),
                    (_, Some(state)) => work(state, task),
                    _ => start().and_then(|first| work(state.insert(first), task)),
                };
                lock(&board).record(index, result);
                self.report(index + 1, count);
            }
            if let Some(state) = state {
                lock(&board).states.push(state);
            }
        })?;
        let Board { results, states, failure, .. } =
            board.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, error)) = failure {
            return Err(error);
        }
        let mut done = Vec::with_capacity(count);
        for result in results {
            done.push(result.expect("every task ran"));
        }
        Ok((states, done))
    }

    fn on_threads(&self, tasks: usize, worker: &(dyn Fn() + Sync)) -> Result<()> {
        match self.threads.min(tasks) {
            0 | 1 => worker(),
            threads => helpers::share(self.runtime.workers()?, threads - 1, worker),
        }
        Ok(())
    }

    fn report(&self, done: usize, all: usize) {
        if let (Some(progress), 2..) = (&self.controls.progress, all) {
            progress.set(done, all);
        }
    }
}

struct Board<T, S, R> {
    waiting: std::vec::IntoIter<T>,
    results: Vec<Option<R>>,
    states: Vec<S>,
    failure: Option<(usize, RayError)>,
}

impl<T, S, R> Board<T, S, R> {
    fn next_task(&mut self) -> Option<(usize, T)> {
        let index = self.results.len() - self.waiting.len();
        if self.failure.is_some() { None } else { Some((index, self.waiting.next()?)) }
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
