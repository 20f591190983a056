//! Floats that are short decimals, such as prices, are stored as narrow integers: 12.34 as 1234.
//! Dividing gives each back bit for bit, or else the column is left as it was.

use std::sync::Arc;

use super::word::{self, Bounds, Width};
use super::{Chunk, Column, DataType, MORSEL, Values};
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result};

/// A shorter column stays in the cache as it is.
const LEAST_ROWS: usize = 32 << 10;
const MOST_DIGITS: u32 = 8;
const TASK: usize = 64 * MORSEL;

/// How many units make 1: a power of ten.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Scale(f64);

impl Scale {
    #[inline(always)]
    pub(crate) fn float(self, units: f64) -> f64 {
        units / self.0
    }

    /// The same as [`Self::float`] for stored units, with no division. It multiplies by the
    /// reciprocal in two parts, of which the first is short enough to give an exact product.
    #[inline(always)]
    pub(super) fn decoder(self) -> impl Fn(i32) -> f64 + Copy {
        let high = f64::from_bits(self.0.recip().to_bits() >> 32 << 32);
        let low = (1.0 - high * self.0) / self.0;
        move |units| f64::from(units) * high + f64::from(units) * low
    }

    /// The nearest units, and whether they give exactly this float and fit 32 bits.
    #[inline(always)]
    fn units(self, float: f64) -> (i64, bool) {
        // Adding so large a float rounds to an integer, which is then in the low bits.
        const LARGE: f64 = (3_u64 << 51) as f64;
        let units = (float * self.0 + LARGE).to_bits() as i32;
        let is_it = |decoded: f64| decoded.to_bits() == float.to_bits();
        (units.into(), is_it(self.float(units.into())) & is_it(self.decoder()(units)))
    }

    /// The units of the floats from `low` to `high`, neither of which is NaN.
    pub(super) fn bounds(self, [low, high]: [f64; 2]) -> Bounds {
        let near = |float: f64| (float * self.0).clamp(-1e10, 1e10) as i64;
        let min = (near(low) - 2..near(low) + 2).find(|&units| self.float(units as f64) >= low);
        let max = (near(high) - 1..near(high) + 3).rfind(|&units| self.float(units as f64) <= high);
        Bounds::new(min.unwrap_or(i64::MAX), max.unwrap_or(i64::MIN))
    }
}

/// A way to store floats.
#[derive(Clone, Copy)]
struct Encoding {
    digits: u32,
    width: Width,
}

impl Encoding {
    fn scale(self) -> Scale {
        Scale(10_u32.pow(self.digits).into())
    }

    /// The next, from this one on, that holds `float`.
    fn holding(self, float: f64) -> Option<Encoding> {
        (self.digits..=MOST_DIGITS).find_map(|digits| {
            let (units, is_exact) = Encoding { digits, ..self }.scale().units(float);
            is_exact.then(|| Encoding {
                digits,
                width: self.width.max(Width::holding(Bounds::exactly(units))),
            })
        })
    }

    /// Stores a morsel, or gives a float that it cannot.
    fn store(self, floats: &[f64], bytes: &mut [u8]) -> Option<f64> {
        let (scale, room) = (self.scale(), self.width.bounds());
        let encode = move |float: f64| {
            let (units, is_exact) = scale.units(float);
            (units as u64, is_exact & room.contains(units))
        };
        let mut units = [0; MORSEL];
        let pairs = units.iter_mut().zip(floats);
        let all_fit = vectorized!({
            let mut all_fit = true;
            for (word, &float) in pairs {
                let (units, fits) = encode(float);
                (*word, all_fit) = (units, all_fit & fits);
            }
            all_fit
        });
        word::store(&units, self.width, bytes);
        floats.iter().copied().take_while(|_| !all_fit).find(|&float| !encode(float).1)
    }
}

impl Chunk {
    /// The floats that these units stand for.
    pub(super) fn scaled(units: Arc<Chunk>, scale: Scale) -> Chunk {
        let (len, nulls) = (units.len, units.nulls.clone());
        Chunk::new(len, Values::Scaled(units, scale), nulls)
    }
}

impl Column {
    /// The same rows, as units if they are floats that allow it.
    pub(crate) fn scaled_if_exact(self, ctx: &Context) -> Result<Column> {
        let words = self.stored_words(Width::Full).filter(|_| self.dtype() == DataType::F64);
        let Some(floats) = words
            .map(|words| words.typed_data::<f64>())
            .filter(|floats| floats.len() >= LEAST_ROWS)
        else {
            return Ok(self);
        };
        let sample = floats.iter().step_by(floats.len() / 256);
        let mut misfits = Vec::from_iter(sample.clone().chain(sample).copied());
        let mut tried = Encoding { digits: 0, width: Width::U8 };
        // Each round needs more digits or bytes than the last, so there are few.
        while let Some(encoding) =
            misfits.iter().try_fold(tried, |encoding, &float| encoding.holding(float))
        {
            let size = encoding.width.bytes();
            let mut bytes = ctx.scratch::<u8>(floats.len() * size)?;
            let found = ctx.map(
                floats.chunks(TASK).zip(bytes.chunks_mut(TASK * size)),
                |(floats, bytes)| {
                    let mut morsels = floats.chunks(MORSEL).zip(bytes.chunks_mut(MORSEL * size));
                    Ok(morsels.find_map(|(floats, bytes)| encoding.store(floats, bytes)))
                },
            )?;
            (tried, misfits) = (encoding, found.into_iter().flatten().collect());
            if misfits.is_empty() {
                let units = Chunk::new(
                    floats.len(),
                    Values::Words(encoding.width, bytes.freeze()),
                    self.merge_nulls(),
                );
                return Ok(Column::from_chunks(
                    DataType::F64,
                    None,
                    [Chunk::scaled(units.into(), encoding.scale())],
                ));
            }
        }
        Ok(self)
    }

    /// If all of its rows are stored as units of one scale: those, which sort as the floats do.
    pub(crate) fn units(&self) -> Option<(Column, Scale)> {
        let mut common = None;
        let chunks = self.parts().map(|part| match &part.chunk.values {
            Values::Scaled(units, scale) if *common.get_or_insert(*scale) == *scale => {
                Some(units.clone())
            }
            _ => None,
        });
        let chunks = chunks.collect::<Option<Vec<_>>>()?;
        Some((Column::from_chunks(DataType::I64, None, chunks), common?))
    }

    /// The inverse of [`Self::units`].
    pub(crate) fn scaled_by(&self, scale: Scale) -> Column {
        Column::from_chunks(
            DataType::F64,
            None,
            self.parts().map(|part| Chunk::scaled(part.chunk.clone(), scale)),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(late: f64) -> Option<(Width, f64)> {
        let mut floats = Vec::from_iter((0..LEAST_ROWS).map(|n| (n % 200) as f64 / 10.0));
        floats[LEAST_ROWS - 3] = late;
        let column = Column::from(floats.clone()).scaled_if_exact(&Context::global()).unwrap();
        assert!(
            column
                .as_slice::<f64>()
                .unwrap()
                .iter()
                .map(|x| x.to_bits())
                .eq(floats.iter().map(|x| x.to_bits()))
        );
        assert_eq!(column.word(LEAST_ROWS - 3), Some(late.to_bits()));
        column.units().map(|(units, Scale(scale))| (units.width().unwrap(), scale))
    }

    #[test]
    fn one_odd_float_changes_the_encoding_and_no_value() {
        assert_eq!(stored(25.5), Some((Width::U8, 10.0)));
        assert_eq!(stored(-0.1), Some((Width::I16, 10.0)));
        assert_eq!(stored(0.000_01), Some((Width::I32, 1e5)));
        assert_eq!(stored(-214_748_364.8), Some((Width::I32, 10.0)));
        for odd in [-0.0, f64::NAN, f64::INFINITY, 0.1 + 0.2, 214_748_364.8, 1e-9, 1e300, 5e-324] {
            assert_eq!(stored(odd), None, "{odd}");
        }
    }
}
