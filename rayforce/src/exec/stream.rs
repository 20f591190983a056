//! What passes between nodes: some rows of a source, and flows for their columns.

use std::ops::Range;

use hashbrown::HashMap;

use super::collect::{collect, collect_as};
use super::flow::{Flow, Mover};
use super::program::Program;
use super::{Run, sort};
use crate::data::{Column, Layout, MORSEL, ranges};
use crate::plan::{ColumnId, ExprId};
use crate::runtime::{Context, Result, bail};

/// The rows of a range that pass each filter in turn.
#[derive(Clone, Default)]
pub(super) struct Rows {
    pub(super) range: Range<usize>,
    pub(super) filters: Vec<Flow>,
}

impl Rows {
    pub(super) fn all(len: usize) -> Rows {
        Rows { range: 0..len, filters: Vec::new() }
    }

    /// Each row's number in the source.
    pub(super) fn numbers(&self) -> Flow {
        Flow::row_number(self.range.end)
    }

    /// Ranges for threads to take: enough to balance them, each long enough to repay its setup.
    pub(super) fn tasks(&self, ctx: &Context) -> impl Iterator<Item = Range<usize>> + use<> {
        let even = self.range.len() / (8 * ctx.threads());
        ranges(self.range.clone(), even.clamp(16 * MORSEL, 256 * MORSEL).next_power_of_two())
    }

    pub(super) fn without_nulls(mut self, flows: &[&Flow]) -> Rows {
        self.filters
            .extend(flows.iter().filter(|flow| flow.nullable).map(|flow| flow.is_null().not()));
        self
    }

    /// About how many there are, from running the filters on a few evenly spread morsels.
    pub(super) fn estimate(&self, ctx: &Context) -> f64 {
        const SAMPLES: usize = 8;
        let len = self.range.len();
        if self.filters.is_empty() {
            return len as f64;
        }
        let program = Program::new(&self.filters, []);
        let (mut machine, mut tried, mut kept) = (program.machine(ctx, len), 0, 0);
        for stretch in ranges(self.range.clone(), len.div_ceil(SAMPLES).max(MORSEL)) {
            let start = stretch.start + stretch.len().saturating_sub(MORSEL) / 2;
            let sample = start..stretch.end.min(start + MORSEL);
            tried += sample.len();
            // An error is the real run's to raise.
            _ = machine.run(sample, &mut |morsel| {
                kept += morsel.len();
                Ok(())
            });
        }
        (kept as f64 + 0.5) * len as f64 / tried.max(1) as f64
    }

    pub(super) fn column(&self, ctx: &Context, flow: &Flow) -> Result<Column> {
        Ok(collect(ctx, self, std::slice::from_ref(flow))?.0.remove(0))
    }
}

#[derive(Clone, Default)]
pub(super) struct Stream {
    pub(super) rows: Rows,
    pub(super) columns: HashMap<ColumnId, Flow>,
    /// If a join has left the rows out of order: integers that sort them back.
    pub(super) ranks: Vec<Flow>,
}

impl Stream {
    pub(super) fn of_columns(
        len: usize,
        columns: impl IntoIterator<Item = (ColumnId, Column)>,
    ) -> Stream {
        let columns = columns.into_iter().map(|(id, column)| (id, Flow::column(column)));
        Stream { rows: Rows::all(len), columns: columns.collect(), ranks: Vec::new() }
    }

    pub(super) fn keep(&mut self, columns: &[ColumnId]) {
        if columns.len() < self.columns.len() {
            self.columns =
                columns.iter().filter_map(|column| self.columns.remove_entry(column)).collect();
        }
    }

    pub(super) fn filter(&mut self, run: &Run, conditions: &[ExprId]) -> Result<()> {
        let conditions = run.lowering(self).all(conditions.iter().copied())?;
        self.rows.filters.extend(conditions);
        Ok(())
    }

    /// Whether its flows nest so deep that it should be stored, which bounds all recursion.
    pub(super) fn is_deep(&self) -> bool {
        const DEEPEST: usize = 128;
        self.columns
            .values()
            .chain(&self.ranks)
            .chain(&self.rows.filters)
            .any(|flow| flow.depth > DEEPEST)
    }

    /// Its rows in their promised order.
    pub(super) fn in_order(mut self, ctx: &Context) -> Result<Stream> {
        if self.ranks.is_empty() {
            return Ok(self);
        }
        let (order, len) =
            sort::order(ctx, &self.rows, &sort::pack_ascending(&std::mem::take(&mut self.ranks)))?;
        self.at(ctx, Rows::all(len), &order, len)
    }

    /// Its rows numbered from 0, with every column stored.
    pub(super) fn flattened(self, ctx: &Context) -> Result<Stream> {
        self.store_where(ctx, |_| true)
    }

    /// Whether it is all the rows of some stored columns.
    pub(super) fn is_stored(&self) -> bool {
        self.rows.filters.is_empty()
            && self.rows.range.start == 0
            && self.columns.values().all(|flow| flow.args.is_empty())
    }

    /// Like [`Self::flattened`], but leaves stored text and lists where they are until they are read.
    pub(super) fn compacted(self, ctx: &Context) -> Result<Stream> {
        if self.is_stored() {
            return Ok(self);
        }
        self.store_where(ctx, |flow| {
            matches!(flow.layout, Layout::Bits | Layout::Words) || flow.origin().is_none()
        })
    }

    fn store_where(mut self, ctx: &Context, is_stored: impl Fn(&Flow) -> bool) -> Result<Stream> {
        let (ids, mut flows): (Vec<_>, Vec<_>) =
            self.columns.extract_if(|_, flow| is_stored(flow)).unzip();
        flows.append(&mut self.ranks);
        flows.extend((!self.columns.is_empty()).then(|| self.rows.numbers()));
        let (mut stored, len) = collect(ctx, &self.rows, &flows)?;
        let mut stream = match stored.pop_if(|_| !self.columns.is_empty()) {
            Some(numbers) => self.only(ctx, numbers)?,
            None => Stream::of_columns(len, []),
        };
        let mut stored = stored.into_iter().map(Flow::column);
        stream.columns.extend(ids.into_iter().zip(&mut stored));
        stream.ranks.extend(stored);
        Ok(stream)
    }

    /// Computes these columns, with the plan's types, and counts the rows.
    pub(super) fn collect(self, run: &Run, columns: &[ColumnId]) -> Result<(Vec<Column>, usize)> {
        let stream = self.in_order(&run.ctx)?;
        let typed = columns
            .iter()
            .map(|column| (stream.columns[column].clone(), run.plan[*column].ty.dtype));
        collect_as(&run.ctx, &stream.rows, &typed.collect::<Vec<_>>())
    }

    pub(super) fn store(self, run: &Run, columns: &[ColumnId]) -> Result<Stream> {
        let (stored, len) = self.collect(run, columns)?;
        Ok(Stream::of_columns(len, columns.iter().copied().zip(stored)))
    }

    /// The rows of the source whose numbers `picks` gives, in `rows`. `jumps` of them are out of
    /// order.
    pub(super) fn at(
        &self,
        ctx: &Context,
        rows: Rows,
        picks: &Flow,
        jumps: usize,
    ) -> Result<Stream> {
        let mut mover = Mover::new(ctx, picks, jumps);
        let columns = self.columns.iter().map(|(id, flow)| Ok((*id, mover.apply(flow)?)));
        let columns = columns.collect::<Result<_>>()?;
        Ok(Stream {
            rows,
            columns,
            ranks: self.ranks.iter().map(|rank| mover.apply(rank)).collect::<Result<_>>()?,
        })
    }

    /// The rows of the source with these ascending numbers.
    pub(super) fn only(self, ctx: &Context, numbers: Column) -> Result<Stream> {
        if (0..numbers.len()) == self.rows.range {
            return Ok(Stream { rows: Rows::all(numbers.len()), ..self });
        }
        self.at(ctx, Rows::all(numbers.len()), &Flow::column(numbers), 0)
    }

    /// The same rows, numbered from 0 with no gaps.
    pub(super) fn renumbered(self, ctx: &Context) -> Result<Stream> {
        if self.rows.filters.is_empty() && self.rows.range.start == 0 {
            return Ok(self);
        }
        let numbers = self.rows.column(ctx, &self.rows.numbers())?;
        self.only(ctx, numbers)
    }

    pub(super) fn attach(self, ctx: &Context, id: ColumnId, items: &Column) -> Result<Stream> {
        let mut stream = self.in_order(ctx)?.renumbered(ctx)?;
        if items.len() != stream.rows.range.len() {
            bail!(
                Length,
                "a vector of {} items does not fit {} rows",
                items.len(),
                stream.rows.range.len()
            );
        }
        stream.columns.insert(id, Flow::column(items.clone()));
        Ok(stream)
    }
}
