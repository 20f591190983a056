//! Compares a morsel of narrow integers as they are stored, which takes a fraction of the
//! instructions. Each test gives `None` if the rows are wide, or lie in several chunks.

use std::ops::Range;

use super::read::read_bits;
use super::word::{Bounds, Interval, Stored, Width};
use super::{Chunk, Column, MORSEL, Mask, Values, Vector};

/// Evaluates `$body` with `$T` as the type of a narrow integer width.
macro_rules! with_narrow {
    ($width:expr, $T:ident => $body:expr) => {
        match $width {
            Width::U8 => {
                type $T = u8;
                $body
            }
            Width::I16 => {
                type $T = i16;
                $body
            }
            Width::I32 => {
                type $T = i32;
                $body
            }
            _ => return None,
        }
    };
}

impl Column {
    /// Whether these tests are worth trying.
    pub(crate) fn is_narrow(&self) -> bool {
        self.parts()
            .next()
            .and_then(|part| part.chunk.stored())
            .is_some_and(|(width, _)| width < Width::Full)
    }

    /// The chunk that holds all these rows, and their numbers there. Its nulls are marked in `out`.
    fn morsel(&self, rows: &Range<usize>, out: &mut Vector<'_>) -> Option<(&Chunk, Range<usize>)> {
        let (chunk, own) =
            self.pieces(rows.clone()).next().filter(|(_, own)| own.len() == rows.len())?;
        chunk.stored().filter(|(width, _)| *width < Width::Full)?;
        self.prefetch(rows.start + MORSEL);
        if let Some(nulls) = &chunk.nulls {
            out.valid &= read_bits(nulls.inner(), &own);
        }
        Some((chunk, own))
    }

    /// Which rows are in any of these intervals.
    pub(crate) fn test_within(
        &self,
        rows: Range<usize>,
        intervals: &[Interval],
        out: &mut Vector<'_>,
    ) -> Option<()> {
        out.reset(rows.len());
        let (chunk, rows) = self.morsel(&rows, out)?;
        let (width, words) = chunk.stored()?;
        out.bits = Mask::NONE;
        for interval in intervals {
            let Bounds { min, max } = match (*interval, &chunk.values) {
                (Interval::Integers(bounds), _) => bounds,
                (Interval::Floats(ends), Values::Scaled(_, scale)) => scale.bounds(ends),
                _ => return None,
            };
            let (min, max) = (min.max(width.bounds().min), max.min(width.bounds().max));
            if min <= max {
                out.bits = out.bits
                    | with_narrow!(width, T => {
                        let (items, min, max) = (&words.typed_data::<T>()[rows.clone()], T::narrow(min as u64), T::narrow(max as u64));
                        Mask::of_items(items, items, move |item, _| (min <= item) & (item <= max))
                    });
            }
        }
        Some(())
    }

    /// Which rows are less than those of `other`, whose type is alike.
    pub(crate) fn test_less(
        &self,
        other: &Column,
        rows: Range<usize>,
        out: &mut Vector<'_>,
    ) -> Option<()> {
        out.reset(rows.len());
        let [(ours, our_rows), (theirs, their_rows)] =
            [self.morsel(&rows, out)?, other.morsel(&rows, out)?];
        let [our_scale, their_scale] = [ours, theirs].map(|chunk| match chunk.values {
            Values::Scaled(_, scale) => Some(scale),
            _ => None,
        });
        let ((width, ours), (same, theirs)) = (ours.stored()?, theirs.stored()?);
        (width == same && our_scale == their_scale).then_some(())?;
        out.bits = with_narrow!(width, T => {
            Mask::of_items(&ours.typed_data::<T>()[our_rows], &theirs.typed_data()[their_rows], |a: T, b| a < b)
        });
        Some(())
    }
}
