//! What every operator is handed: threads to run on, memory to draw on, and a reason to stop.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;

use super::{Controls, RayError, Result, Runtime, Scratch};

#[derive(Clone, Copy)]
pub(crate) struct Context<'r> {
    runtime: &'r Runtime,
    controls: &'r Controls,
    threads: usize,
}

impl<'r> Context<'r> {
    pub(crate) fn new(runtime: &'r Runtime, controls: &'r Controls) -> Self {
        Context { runtime, controls, threads: runtime.threads() }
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

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        self.controls.check()
    }

    /// A buffer with arbitrary contents.
    pub(crate) fn scratch<T: Pod>(&self, len: usize) -> Result<Scratch<T>> {
        Scratch::new(self.runtime.pool(), len)
    }

    /// Fails if a vector outside the pool has grown to more items than memory or its limit allows.
    pub(crate) fn check_room<T>(&self, len: usize) -> Result<()> {
        self.runtime.pool().check_room(len.saturating_mul(size_of::<T>()))
    }

    pub(crate) fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Scratch<T>> {
        let mut scratch = self.scratch(len)?;
        scratch.fill(value);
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
        let tasks: Vec<T> = tasks.into_iter().collect();
        let count = tasks.len();
        let board = Mutex::new(Board {
            waiting: tasks.into_iter().enumerate(),
            results: std::iter::repeat_with(|| None).take(count).collect(),
            states: Vec::new(),
            failure: None,
        });
        self.on_threads(self.threads.min(count), &|| {
            let mut state = None;
            loop {
                let Some((index, task)) = lock(&board).next_task() else { break };
                let result = self.check_cancelled().and_then(|()| match &mut state {
                    Some(state) => work(state, task),
                    None => work(state.insert(start()?), task),
                });
                lock(&board).record(index, result);
                self.controls
                    .progress
                    .iter()
                    .filter(|_| count > 1)
                    .for_each(|progress| progress.set(index + 1, count));
            }
            lock(&board).states.extend(state);
        })?;
        let board = board.into_inner().unwrap_or_else(PoisonError::into_inner);
        match board.failure {
            Some((_, error)) => Err(error),
            None => Ok((board.states, board.results.into_iter().flatten().collect())),
        }
    }

    fn on_threads(&self, count: usize, worker: &(dyn Fn() + Sync)) -> Result<()> {
        if count <= 1 {
            worker();
            return Ok(());
        }
        self.runtime.workers()?.in_place_scope(|scope| {
            (1..count).for_each(|_| scope.spawn(|_| worker()));
            worker();
        });
        Ok(())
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
