//! The window functions that depend on a row's place alone.

use std::ops::Range;

use rayforce_syntax::Builtin;

use super::Sorted;
use crate::data::Value;
use crate::exec::flow::{Flow, Mover};
use crate::exec::join::or_null;
use crate::exec::sort::row_numbers;
use crate::kernel::lookup::MISSING;
use crate::plan::Aggregate;
use crate::runtime::Result;

impl Sorted<'_> {
    pub(super) fn positional(&self, aggregate: &Aggregate) -> Result<Flow> {
        let args = self.run.lowering(&self.stream).all(aggregate.args.iter().copied())?;
        let count =
            args.last().and_then(Flow::as_constant).and_then(Value::as_i64).unwrap_or(0) as usize;
        let within = |rows: &Range<usize>, row: Option<usize>| {
            row.filter(|row| rows.contains(row)).unwrap_or(MISSING as usize)
        };
        let source = match aggregate.builtin {
            Builtin::RowNumber => return self.numbered(|rows, row| row - rows.start + 1),
            Builtin::Ntile => {
                return self.numbered(|rows, row| tile(row - rows.start, rows.len(), count));
            }
            builtin @ (Builtin::Rank | Builtin::DenseRank) => {
                let (ties, mut tie, mut first_tie) = (self.peers()?, 0, 0);
                return self.numbered(|rows, row| {
                    tie += usize::from(ties[tie + 1] as usize == row);
                    first_tie = if row == rows.start { tie } else { first_tie };
                    1 + if builtin == Builtin::Rank {
                        ties[tie] as usize - rows.start
                    } else {
                        tie - first_tie
                    }
                });
            }
            Builtin::Lag => self.numbered(|rows, row| within(rows, row.checked_sub(count)))?,
            Builtin::Lead => self.numbered(|rows, row| within(rows, row.checked_add(count)))?,
            _ => {
                let frames = self.frames()?.listed(&self.run.ctx)?;
                let frames = &*frames;
                self.numbered(|_, row| {
                    let [start, end] = frames[row].map(|position| position as usize);
                    within(&(start..end), start.checked_add(count - 1))
                })?
            }
        };
        // Stored first, so that every row's value is computed once and errors are not skipped.
        let (ctx, len) = (&self.run.ctx, self.stream.rows.range.len());
        let values = Flow::column(self.stream.rows.column(ctx, &args[0])?);
        Mover::new(ctx, &or_null(&source, len), 0).apply(&values)
    }

    /// A number for each position, given its partition.
    fn numbered(&self, mut number: impl FnMut(&Range<usize>, usize) -> usize) -> Result<Flow> {
        let mut numbers = self.run.ctx.scratch::<u32>(self.stream.rows.range.len())?;
        let (ctx, all) = (&self.run.ctx, &mut *numbers);
        for rows in self.partitions() {
            ctx.check_cancelled()?;
            let slots = all[rows.clone()].iter_mut().zip(rows.clone());
            ctx.each(slots, |(slot, row)| *slot = number(&rows, row) as u32)?;
        }
        Ok(Flow::column(row_numbers(numbers)))
    }
}

/// Which of `parts` parts, from 1, holds `index` of `len` rows. The first parts take the remainder.
fn tile(index: usize, len: usize, parts: usize) -> usize {
    let (size, longer) = (len / parts, len % parts);
    match index.checked_sub(longer * (size + 1)) {
        None => index / (size + 1) + 1,
        Some(rest) => longer + rest / size + 1,
    }
}
