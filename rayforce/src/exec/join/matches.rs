//! The stored rows in each slot.

use std::sync::atomic::Ordering::Relaxed;

use super::pairs::Candidates;
use super::slots::{Occupancy, Slots, stored_slots};
use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::exec::collect::collect;
use crate::exec::flow::Flow;
use crate::exec::program::Program;
use crate::exec::sort::row_numbers;
use crate::exec::stream::Rows;
use crate::kernel::lookup::{self, MISSING};
use crate::kernel::loops;
use crate::kernel::scatter::assign_places;
use crate::runtime::{Context, Result, shared};

pub(super) struct Matches {
    /// Keep the probing rows that have a match.
    filters: Vec<Flow>,
    slot: Flow,
    table: Table,
}

enum Table {
    /// A slot is the number of its only row.
    None,
    /// Each slot's only row.
    One(Column),
    /// The rows in slot order, then [`MISSING`]; and where each slot's start.
    Many { rows: Column, starts: Column },
}

impl Matches {
    pub(super) fn new(ctx: &Context, mut slots: Slots) -> Result<Matches> {
        let Occupancy { filters, keys } = slots.occupy(ctx)?;
        let rows = Rows::all(slots.build_len);
        let table = if slots.are_rows() {
            Table::None
        } else if keys == slots.build_len
            || (slots.build.nullable && keys == keyed_rows(ctx, &slots)?)
        {
            let (rows, mut table) =
                (rows.without_nulls(&[&slots.build]), ctx.filled(slots.count, MISSING as u32)?);
            let (program, out) =
                (Program::new(&rows.filters, [&slots.build, &rows.numbers()]), shared(&mut table));
            let ctx = ctx.sized_for(slots.build_len);
            ctx.map_with(
                rows.tasks(&ctx),
                || Ok(program.machine(&ctx, slots.build_len)),
                |machine, range| {
                    machine.run(range, &mut |morsel| {
                        let pairs = morsel
                            .output(0)
                            .words::<usize>()
                            .iter()
                            .zip(morsel.output(1).words::<u64>());
                        pairs.for_each(|(&slot, &row)| out[slot].store(row as u32, Relaxed));
                        Ok(())
                    })
                },
            )?;
            Table::One(row_numbers(table))
        } else {
            let mut places =
                ctx.copy_of(&stored_slots(ctx, &rows, &slots.build, slots.count, slots.count)?)?;
            let starts = assign_places(ctx, &mut places, slots.count + 1)?;
            let mut rows = crate::exec::window::inverse(ctx, &places, 1)?;
            rows[slots.build_len] = MISSING as u32;
            Table::Many { rows: row_numbers(rows), starts: row_numbers(starts) }
        };
        Ok(Matches { filters, slot: slots.probe, table })
    }

    /// Those of these rows that have a match.
    pub(super) fn probe_rows(&self, rows: &Rows) -> Rows {
        Rows {
            range: rows.range.clone(),
            filters: rows.filters.iter().chain(&self.filters).cloned().collect(),
        }
    }

    /// If no key repeats: the match of each probing row that has one.
    pub(super) fn only_row(&self) -> Option<Flow> {
        let slot = self.slot.never_null();
        match &self.table {
            Table::None => Some(slot),
            Table::One(rows) => Some(Flow::gather(rows.clone(), &slot)),
            Table::Many { .. } => None,
        }
    }

    /// If no key repeats: each probing row's match, or null.
    pub(super) fn row_or_null(&self) -> Option<Flow> {
        self.only_row().map(|row| self.where_found(row))
    }

    /// Each probing row's first match, or null.
    pub(super) fn first_row_or_null(&self) -> Flow {
        let slot = self.slot.never_null();
        self.where_found(match &self.table {
            Table::None => slot,
            Table::One(rows) => Flow::gather(rows.clone(), &slot),
            Table::Many { rows, starts } => {
                Flow::gather(rows.clone(), &Flow::gather(starts.clone(), &slot))
            }
        })
    }

    fn where_found(&self, row: Flow) -> Flow {
        match self.filters.last() {
            Some(found) => Flow::kernel(lookup::only_where(), &[&row, found], DataType::I64),
            None => row,
        }
    }

    /// The run of stored rows for each of `rows`. For one with no match, that is [`MISSING`] alone,
    /// which only a table with repeated keys can give.
    pub(super) fn candidates(&self, ctx: &Context, rows: &Rows) -> Result<Candidates> {
        let (run, stored) = match (&self.table, self.only_row()) {
            (Table::Many { rows, starts }, _) => {
                let starts = starts.copy_words(ctx, Width::I32)?.into();
                let run = lookup::run_in(starts, rows.len() as u32 - 1);
                (Flow::kernel(run, &[&self.slot], DataType::I64), Some(rows.clone()))
            }
            (_, row) => {
                let run = loops::map(|row: u64| [row as u32, (row as u32).wrapping_add(1)]);
                (Flow::kernel(run, &Vec::from_iter(&row), DataType::I64), None)
            }
        };
        let (columns, _) = collect(ctx, rows, &[rows.numbers(), run])?;
        let (numbers, runs) =
            (columns[0].contiguous(ctx)?, columns[1].copy_words(ctx, Width::Full)?);
        Ok(Candidates { numbers, runs: runs.into(), stored })
    }
}

fn keyed_rows(ctx: &Context, slots: &Slots) -> Result<usize> {
    Ok(collect(ctx, &Rows::all(slots.build_len).without_nulls(&[&slots.build]), &[])?.1)
}
