//! Imports numbers, decimals and temporal values as words, exactly or not at all.

use std::fmt::Display;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Float16Type;
use arrow_buffer::{ArrowNativeType, NullBuffer, ScalarBuffer, i256};
use arrow_schema::{DataType as Arrow, TimeUnit};
use bytemuck::Pod;

use super::import::Importer;
use super::types::MILLIS_PER_DAY;
use crate::data::word::Width;
use crate::data::{DataType, Values};
use crate::runtime::{Result, bail};

/// From Arrow's unit to ours.
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Times(i64),
    Over(i256),
    /// The factor is so far from 1 that nothing else would fit.
    OnlyZero,
}

impl Scale {
    /// From counts with `from` digits after the point to counts with `to`.
    fn between(from: i32, to: i32) -> Scale {
        let digits = to.abs_diff(from);
        let scale = match to >= from {
            true => 10_i64.checked_pow(digits).map(Scale::Times),
            false => i256::from(10).checked_pow(digits).map(Scale::Over),
        };
        scale.unwrap_or(Scale::OnlyZero)
    }

    fn of(arrow: &Arrow, dtype: DataType) -> Scale {
        let ours = match dtype {
            DataType::Decimal(scale) => scale.into(),
            DataType::Time => 3,
            _ => 9,
        };
        match arrow {
            Arrow::Date64 => Scale::Over(MILLIS_PER_DAY.into()),
            Arrow::Time32(unit)
            | Arrow::Time64(unit)
            | Arrow::Duration(unit)
            | Arrow::Timestamp(unit, _) => match unit {
                TimeUnit::Second => Scale::between(0, ours),
                TimeUnit::Millisecond => Scale::between(3, ours),
                TimeUnit::Microsecond => Scale::between(6, ours),
                TimeUnit::Nanosecond => Scale::between(9, ours),
            },
            Arrow::Decimal32(_, scale)
            | Arrow::Decimal64(_, scale)
            | Arrow::Decimal128(_, scale)
            | Arrow::Decimal256(_, scale) => Scale::between((*scale).into(), ours),
            _ => Scale::Times(1),
        }
    }

    #[inline(always)]
    fn apply(self, count: i256) -> Option<i64> {
        let narrow = |count: i256| i64::try_from(count.to_i128()?).ok();
        match self {
            Scale::Times(factor) => narrow(count)?.checked_mul(factor),
            Scale::Over(divisor) if let Some((count, by)) = narrow(count).zip(narrow(divisor)) => {
                (count % by == 0).then_some(count / by)
            }
            Scale::Over(divisor) => {
                narrow(count / divisor).filter(|_| count % divisor == i256::ZERO)
            }
            Scale::OnlyZero => (count == i256::ZERO).then_some(0),
        }
    }
}

/// The values of a primitive array, whatever they stand for.
fn raw<T: ArrowNativeType>(array: &dyn Array) -> ScalarBuffer<T> {
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

impl Importer<'_> {
    pub(super) fn words(
        &self,
        array: &dyn Array,
        dtype: DataType,
        valid: Option<&NullBuffer>,
    ) -> Result<Values> {
        let (arrow, natural) = (array.data_type(), Width::natural(dtype));
        let scale = Scale::of(arrow, dtype);
        let is_same = scale == Scale::Times(1);
        let source = Numbers { importer: self, arrow, dtype, valid };
        let shared = |width, words| Ok(Values::Words(width, words));
        match (arrow, arrow.primitive_width()) {
            (Arrow::UInt8, _) => shared(natural, raw::<u8>(array).into_inner()),
            (Arrow::Int16, _) => shared(natural, raw::<i16>(array).into_inner()),
            (Arrow::Float32, _) => shared(natural, raw::<f32>(array).into_inner()),
            (Arrow::Int8, _) => source.converted(&raw::<i8>(array), |n| Some(i16::from(n))),
            (Arrow::UInt16, _) => source.converted(&raw::<u16>(array), |n| Some(i32::from(n))),
            (Arrow::UInt32, _) => source.converted(&raw::<u32>(array), |n| Some(i64::from(n))),
            (Arrow::Float16, _) => {
                source.converted(array.as_primitive::<Float16Type>().values(), |x| Some(x.to_f32()))
            }
            (_, Some(4)) if is_same => shared(Width::I32, raw::<i32>(array).into_inner()),
            (_, Some(8)) if is_same && natural == Width::Full => {
                shared(natural, raw::<i64>(array).into_inner())
            }
            (_, Some(4)) => source.scaled(&raw::<i32>(array), scale, i256::from),
            (_, Some(8)) => source.scaled(&raw::<i64>(array), scale, i256::from),
            (_, Some(16)) => source.scaled(&raw::<i128>(array), scale, i256::from_i128),
            _ => source.scaled(&raw::<i256>(array), scale, |count| count),
        }
    }
}

struct Numbers<'a> {
    importer: &'a Importer<'a>,
    arrow: &'a Arrow,
    dtype: DataType,
    valid: Option<&'a NullBuffer>,
}

impl Numbers<'_> {
    fn scaled<T: Copy + Display>(
        &self,
        counts: &[T],
        scale: Scale,
        widen: impl Fn(T) -> i256,
    ) -> Result<Values> {
        match Width::natural(self.dtype) {
            Width::I32 => self.converted(counts, |n| i32::try_from(scale.apply(widen(n))?).ok()),
            _ => self.converted(counts, |n| scale.apply(widen(n))),
        }
    }

    /// `Word` is the natural width of the type.
    fn converted<T: Copy + Display, Word: Pod>(
        &self,
        values: &[T],
        exact: impl Fn(T) -> Option<Word>,
    ) -> Result<Values> {
        let Numbers { importer, arrow, dtype, valid } = self;
        let mut words = importer.ctx.scratch::<Word>(values.len())?;
        for (row, (word, &value)) in words.iter_mut().zip(values).enumerate() {
            *word = match exact(value) {
                Some(exact) => exact,
                None if valid.is_some_and(|valid| valid.is_null(row)) => Word::zeroed(),
                None => bail!(
                    Overflow,
                    "{} holds {value} units of `{arrow}`, which `{dtype}` cannot hold exactly",
                    importer.subject()
                ),
            };
        }
        Ok(Values::Words(Width::natural(*dtype), words.freeze()))
    }
}
