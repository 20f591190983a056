//! Queries as futures and streams, for any async runtime. The work runs on threads of its own.

use std::future::Ready;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use blocking::Task;
use futures_core::Stream;

use super::batches::{self, Batches};
use super::{Options, Query, Table};
use crate::data::Frame;
use crate::plan::Relation;
use crate::runtime::{CancelToken, Result};

#[derive(Default)]
struct CancelOnDrop(CancelToken);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Starts `work` on another thread, within this one's span.
fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
    let span = tracing::Span::current();
    blocking::unblock(move || span.in_scope(work))
}

/// A query that is running, from [`Query::spawn`]. Await it for the result, or drop it to cancel.
#[must_use = "dropping it cancels the query"]
pub struct Running<S> {
    work: Work,
    rows: PhantomData<fn() -> S>,
}

enum Work {
    Done(Ready<Result<Frame>>),
    Elsewhere { task: Task<Result<Frame>>, _wanted: CancelOnDrop },
}

impl Work {
    fn start(relation: &Relation, options: &Options) -> Work {
        if relation.is_brief() {
            return Work::Done(std::future::ready(options.run(relation)));
        }
        let (wanted, relation) = (CancelOnDrop::default(), relation.clone());
        let options = options.started().into_owned().cancel_on(&wanted.0);
        Work::Elsewhere { task: spawn(move || options.run(&relation)), _wanted: wanted }
    }
}

impl<S> Query<S> {
    /// Starts it on another thread, with these options. `query.await` uses the default ones. A query
    /// so small that the hand-over would take longer runs at once.
    pub fn spawn(&self, options: &Options) -> Running<S> {
        Running { work: Work::start(self.relation(), options), rows: PhantomData }
    }
}

impl<S> Future for Running<S> {
    type Output = Result<Table<S>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let polled = match &mut self.work {
            Work::Done(result) => Pin::new(result).poll(context),
            Work::Elsewhere { task, .. } => Pin::new(task).poll(context),
        };
        polled.map_ok(Table::from_frame)
    }
}

impl<S> IntoFuture for Query<S> {
    type Output = Result<Table<S>>;
    type IntoFuture = Running<S>;

    fn into_future(self) -> Running<S> {
        self.spawn(&Options::new())
    }
}

type Step = (Box<batches::Untyped>, Result<Option<Frame>>);

/// [`Batches`] as a [`Stream`]. Dropping it cancels the query.
#[must_use = "batches are computed as they are asked for"]
pub struct BatchStream<S> {
    /// `None` while `task` has them.
    batches: Option<Box<batches::Untyped>>,
    task: Option<Task<Step>>,
    _wanted: CancelOnDrop,
    rows: PhantomData<fn() -> S>,
}

impl<S> Batches<S> {
    /// The same batches, each computed on another thread when it is awaited.
    pub fn into_stream(self) -> BatchStream<S> {
        let (wanted, mut batches) = (CancelOnDrop::default(), self.untyped);
        batches.options.controls.cancel.push(wanted.0.clone());
        BatchStream { batches: Some(batches), task: None, _wanted: wanted, rows: PhantomData }
    }
}

impl<S> BatchStream<S> {
    /// The next batch, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<Table<S>>> {
        std::future::poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await
    }
}

impl<S> Stream for BatchStream<S> {
    type Item = Result<Table<S>>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if let Some(mut batches) = self.batches.take() {
            self.task = Some(spawn(move || {
                let batch = batches.next();
                (batches, batch)
            }));
        }
        let Some(task) = &mut self.task else { return Poll::Ready(None) };
        let (batches, batch) = ready!(Pin::new(task).poll(context));
        (self.batches, self.task) = (Some(batches), None);
        Poll::Ready(batch.transpose().map(|batch| batch.map(Table::from_frame)))
    }
}
