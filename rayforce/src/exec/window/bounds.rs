//! Each row's frame, as positions in window order.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Frame, Sorted};
use crate::data::{DataType, Value};
use crate::kernel::exact::{Exact, unit};
use crate::plan::WindowFrame;
use crate::runtime::{Result, Scratch};

impl Sorted<'_> {
    pub(super) fn frames(&self) -> Result<Scratch<Frame>> {
        let mut frames = self.run.ctx.scratch::<Frame>(self.stream.rows.range.len())?;
        match &self.over.frame {
            &WindowFrame::Rows(start, end) => {
                for rows in self.partitions() {
                    let at = |row: usize, offset: i64| {
                        (row as i64)
                            .saturating_add(offset)
                            .clamp(rows.start as i64, rows.end as i64)
                            as u32
                    };
                    let (start, past) =
                        (start.unwrap_or(i64::MIN), end.unwrap_or(i64::MAX).saturating_add(1));
                    self.run.ctx.check_cancelled()?;
                    self.run.ctx.each(
                        frames[rows.clone()].iter_mut().zip(rows.clone()),
                        |(frame, row)| {
                            *frame = [at(row, start), at(row, past.max(start))];
                        },
                    )?;
                }
            }
            WindowFrame::Range(start, end) => self.by_range([start, end], &mut frames)?,
        }
        Ok(frames)
    }

    fn by_range(&self, offsets: [&Option<Value>; 2], frames: &mut [Frame]) -> Result<()> {
        let (ctx, order) = (&self.run.ctx, self.over.order[0]);
        let key = self.run.lowering(&self.stream).all([order.expr])?.remove(0);
        let (dtype, keys) = (key.dtype, self.stream.rows.column(ctx, &key)?.contiguous(ctx)?);
        // Negated if descending, so that keys always ascend.
        let number = |row: usize| {
            let key = Exact::new(dtype, keys.word(row)?);
            key.compare(key).map(|_| if order.descending { negated(key) } else { key })
        };
        let ties = self.peers()?;
        let mut ties = ties.windows(2).map(|ends| ends[0] as usize..ends[1] as usize).peekable();
        for rows in self.partitions() {
            let first = rows.clone().find(|&row| number(row).is_some()).unwrap_or(rows.end);
            let mut reached = [first; 2];
            while let Some(tied) = ties.next_if(|tied| tied.end <= rows.end) {
                ctx.check_cancelled()?;
                let ends = [0, 1].map(|end| match (offsets[end], number(tied.start)) {
                    (None, _) => ends_of(&rows)[end],
                    (_, None) => ends_of(&tied)[end],
                    (Some(offset), Some(key)) => {
                        let (limit, passed) = (
                            moved(key, offset, dtype, end == 0),
                            [Ordering::Less, Ordering::Equal][end],
                        );
                        let is_passed = |row| {
                            number(row)
                                .and_then(|key| key.compare(limit))
                                .is_some_and(|order| order <= passed)
                        };
                        while reached[end] < rows.end && is_passed(reached[end]) {
                            reached[end] += 1;
                        }
                        reached[end]
                    }
                });
                frames[tied].fill([ends[0], ends[1].max(ends[0])].map(|position| position as u32));
            }
        }
        Ok(())
    }
}

fn ends_of(rows: &Range<usize>) -> [usize; 2] {
    [rows.start, rows.end]
}

fn negated(number: Exact) -> Exact {
    match number {
        Exact::Integer(n) => Exact::Integer(-n),
        Exact::Float(x) => Exact::Float(-x),
        Exact::Decimal(units) => Exact::Decimal(-units),
    }
}

/// A key plus an offset. Between integers, a fraction is rounded into the frame.
fn moved(key: Exact, offset: &Value, dtype: DataType, is_start: bool) -> Exact {
    let scale = if offset.dtype().is_temporal() { 1 } else { i128::from(unit(dtype)) };
    match (key, Exact::new(offset.dtype(), offset.word().unwrap_or(0))) {
        (Exact::Integer(key), Exact::Integer(n)) => Exact::Integer(key + n * scale),
        (Exact::Integer(key), Exact::Float(x)) => {
            Exact::Integer(key.saturating_add(if is_start { x.ceil() } else { x.floor() } as i128))
        }
        (Exact::Float(key), Exact::Integer(n)) => Exact::Float(key + n as f64),
        // An infinite offset has no limit, even from the opposite infinity.
        (Exact::Float(key), Exact::Float(x)) => {
            Exact::Float(if x.is_infinite() { x } else { key + x })
        }
        // The binder lets a decimal meet only a decimal or an integer.
        (key, offset) => Exact::Decimal([key, offset].into_iter().filter_map(Exact::finest).sum()),
    }
}
