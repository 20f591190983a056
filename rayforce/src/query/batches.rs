//! A result, a piece at a time.

use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::{Options, Query, Table};
use crate::data::Frame;
use crate::exec::Unfinished;
use crate::plan::Relation;
use crate::runtime::{Result, bail};

/// Fewer rows than this would not repay a pass.
const LEAST_PASS: usize = 64 << 10;

/// The rows of a query, in order, from [`Query::batches`]. It ends after an error.
#[must_use = "batches are computed as they are asked for"]
pub struct Batches<S> {
    pub(super) untyped: Box<Untyped>,
    rows: PhantomData<fn() -> S>,
}

pub(super) struct Untyped {
    pub(super) options: Options,
    size: usize,
    state: State,
}

enum State {
    Unstarted(Relation),
    /// With the rows that are computed and not yet given.
    Started(Unfinished, Frame),
    Ended,
}

impl<S> Query<S> {
    /// Its rows in tables of `size` rows each, but for the last. No table is empty.
    ///
    /// Filters, computations and lookups at the end of the query run as their rows are asked for, so
    /// the whole result is never held. A sort or a group before them first reads all of its input.
    ///
    /// ```
    /// use rayforce::{Table, Value};
    ///
    /// let table = Table::new(&["n"], &[Value::vec(&[1_i64, 2, 3])])?;
    /// let sizes = table.query().batches(2).map(|batch| Ok(batch?.nrows()));
    /// assert_eq!(sizes.collect::<rayforce::Result<Vec<_>>>()?, [2, 1]);
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn batches(&self, size: usize) -> Batches<S> {
        self.batches_with(size, &Options::new())
    }

    /// Like [`Self::batches`], with these options. Their limits cover all of the batches together.
    pub fn batches_with(&self, size: usize, options: &Options) -> Batches<S> {
        let (options, state) =
            (options.started().into_owned(), State::Unstarted(self.relation().clone()));
        Batches { untyped: Box::new(Untyped { options, size, state }), rows: PhantomData }
    }
}

impl Untyped {
    pub(super) fn next(&mut self) -> Result<Option<Frame>> {
        let (ctx, size) = (self.options.context(), self.size);
        let _span = tracing::debug_span!("batch").entered();
        let (mut rest, mut ready) = match std::mem::replace(&mut self.state, State::Ended) {
            State::Ended => return Ok(None),
            _ if size == 0 => bail!(Domain, "a batch needs at least 1 row"),
            State::Started(rest, ready) => (rest, ready),
            State::Unstarted(relation) => {
                let (schedule, inputs) = self.options.prepare(&relation)?;
                let mut rest = schedule.start(ctx, &inputs)?;
                let first = rest.next(&ctx, size.max(LEAST_PASS))?;
                (rest, first)
            }
        };
        ctx.check_cancelled()?;
        while ready.len() < size && !rest.is_spent() {
            let more = rest.next(&ctx, size.max(LEAST_PASS))?;
            ready = ready.append(&ctx, &more)?;
        }
        let len = ready.len().min(size);
        if len > 0 {
            self.state = State::Started(rest, ready.rows(len..ready.len())?);
        }
        (len > 0).then(|| ready.rows(0..len)).transpose()
    }
}

impl<S> Iterator for Batches<S> {
    type Item = Result<Table<S>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.untyped.next().transpose().map(|batch| batch.map(Table::from_frame))
    }
}

impl<S> FusedIterator for Batches<S> {}
