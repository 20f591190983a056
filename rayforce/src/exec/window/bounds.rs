//! Each row's frame, as positions in window order.

use std::cmp::Ordering;
use std::ops::Range;

use super::frames::BLOCK;
use super::{Frame, Sorted};
use crate::data::{DataType, Value};
use crate::kernel::exact::{Exact, unit};
use crate::plan::WindowFrame;
use crate::runtime::{Context, Result, Scratch};

pub(in crate::exec) enum Frames<'f> {
    Listed(Scratch<Frame>),
    /// Each is from its row plus the first offset up to its row plus the second, within a partition.
    /// `starts` has where each partition starts, then the end.
    Rows {
        starts: &'f [u32],
        offsets: [i64; 2],
    },
}

impl Frames<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Frames::Listed(frames) => frames.len(),
            Frames::Rows { starts, .. } => starts[starts.len() - 1] as usize,
        }
    }

    pub(super) fn may_be_empty(&self) -> bool {
        !matches!(self, Frames::Rows { offsets: [start, past], .. } if *start <= 0 && *past > 0)
    }

    /// None is longer.
    pub(super) fn longest(&self) -> usize {
        match self {
            Frames::Listed(frames) => {
                frames.iter().map(|[start, end]| end - start).max().unwrap_or(0) as usize
            }
            Frames::Rows { starts, offsets: [start, past] } => {
                let partition = starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
                (past - start).min(partition.into()) as usize
            }
        }
    }

    /// If frames ascend: the rows that these cover.
    pub(super) fn rows_of(&self, frames: &Range<usize>) -> Option<Range<usize>> {
        let end_of = |frame: usize, end: usize| {
            let mut room = [[0; 2]];
            self.write(frame, 0, &mut room);
            room[0][end] as usize
        };
        match self {
            Frames::Listed(_) => None,
            _ if frames.is_empty() => Some(0..0),
            _ => Some(end_of(frames.start, 0)..end_of(frames.end - 1, 1)),
        }
    }

    /// Fills `out` with the frames from number `first`, with their rows counted from `base`.
    pub(super) fn write(&self, first: usize, base: usize, mut out: &mut [Frame]) {
        let (starts, offsets) = match *self {
            Frames::Listed(ref frames) => {
                return out.copy_from_slice(&frames[first..][..out.len()]);
            }
            Frames::Rows { starts, offsets } => (starts, offsets),
        };
        let (mut row, mut partition) =
            (first as i64, starts.partition_point(|&start| start as usize <= first));
        while !out.is_empty() {
            let [least, most] = [starts[partition - 1], starts[partition]].map(i64::from);
            let own = out.split_off_mut(..out.len().min((most - row) as usize)).unwrap_or_default();
            let (len, frame) = (own.len() as i64, move |row: i64| {
                offsets.map(|offset| ((row + offset).clamp(least, most) - base as i64) as u32)
            });
            // Clamping is slow, and changes only the frames near the ends.
            let head = (least - offsets[0] - row).clamp(0, len);
            let tail = (most - offsets[1] - row + 1).clamp(head, len);
            for at in (0..head).chain(tail..len) {
                own[at as usize] = frame(row + at);
            }
            let ([start, end], middle) =
                (frame(row + head), &mut own[head as usize..tail as usize]);
            middle.iter_mut().zip(0..).for_each(|(frame, by)| *frame = [start + by, end + by]);
            (row, partition) = (row + len, partition + 1);
        }
    }

    pub(super) fn listed(&self, ctx: &Context) -> Result<Scratch<Frame>> {
        let mut frames = ctx.scratch(self.len())?;
        ctx.sized_for(self.len()).map(frames.chunks_mut(BLOCK).enumerate(), |(block, out)| {
            self.write(block * BLOCK, 0, out);
            Ok(())
        })?;
        Ok(frames)
    }
}

impl Sorted<'_> {
    pub(super) fn frames(&self) -> Result<Frames<'_>> {
        match &self.over.frame {
            WindowFrame::Rows(start, end) => {
                let len = self.stream.rows.range.len() as i64;
                let [start, end] =
                    [start.unwrap_or(-len), end.unwrap_or(len)].map(|by| by.clamp(-len - 1, len));
                Ok(Frames::Rows { starts: &self.starts, offsets: [start, start.max(end + 1)] })
            }
            WindowFrame::Range(start, end) => {
                let mut frames = self.run.ctx.scratch(self.stream.rows.range.len())?;
                self.by_range([start, end], &mut frames).map(|()| Frames::Listed(frames))
            }
        }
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
