//! What passes between nodes: some rows of a source, and flows for their columns.

use std::ops::Range;

use hashbrown::HashMap;

use super::Run;
use super::collect::{collect, collect_as};
use super::flow::{Flow, Mover};
use crate::data::{Column, MORSEL, ranges};
use crate::plan::ColumnId;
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

    pub(super) fn column(&self, ctx: &Context, flow: &Flow) -> Result<Column> {
        Ok(collect(ctx, self, std::slice::from_ref(flow))?.0.remove(0))
    }
}

#[derive(Clone, Default)]
pub(super) struct Stream {
    pub(super) rows: Rows,
    pub(super) columns: HashMap<ColumnId, Flow>,
}

impl Stream {
    pub(super) fn of_columns(
        len: usize,
        columns: impl IntoIterator<Item = (ColumnId, Column)>,
    ) -> Stream {
        let columns = columns.into_iter().map(|(id, column)| (id, Flow::column(column)));
        Stream { rows: Rows::all(len), columns: columns.collect() }
    }

    pub(super) fn keep(&mut self, columns: &[ColumnId]) {
        if columns.len() < self.columns.len() {
            self.columns =
                columns.iter().filter_map(|column| self.columns.remove_entry(column)).collect();
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.columns.values().chain(&self.rows.filters).map(|flow| flow.depth).max().unwrap_or(0)
    }

    /// Computes these columns, with the plan's types, and counts the rows.
    pub(super) fn collect(&self, run: &Run, columns: &[ColumnId]) -> Result<(Vec<Column>, usize)> {
        let typed =
            columns.iter().map(|column| (self.columns[column].clone(), run.plan[*column].ty.dtype));
        collect_as(&run.ctx, &self.rows, &typed.collect::<Vec<_>>())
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
        Ok(Stream { rows, columns: columns.collect::<Result<_>>()? })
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
        let mut stream = self.renumbered(ctx)?;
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
