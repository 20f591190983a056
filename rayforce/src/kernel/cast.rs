//! Conversions between types. None changes a value silently, beyond what the cast is for.

use std::io::Write;

use rayforce_syntax::calendar::NANOS_PER_DAY;
use rayforce_syntax::decimal::units_in_one;

use super::exact::{narrow, rayfall_epoch, unit, widen};
use super::loops::{self, checked, each_live, map};
use super::{Kernel, Operand, decimal, logic, parse};
use crate::data::DataType::{
    self, B8, Date, F32, F64, I16, I32, I64, Null, Str, Sym, Time, Timespan, Timestamp, U8, U64,
};
use crate::data::decimal::read_units;
use crate::data::word::Bounds;
use crate::data::{Guid, Layout, MORSEL, Mask, Value, Vector};
use crate::runtime::simd::vectorized;
use crate::runtime::{RayError, error};

/// Whether the cast leaves every word as it is.
pub(crate) fn is_free(from: DataType, to: DataType) -> bool {
    let signed = |dtype| matches!(dtype, U8 | I16 | I32 | I64);
    from == to
        || (from, to) == (F32, F64)
        || (signed(from) && signed(to) && Bounds::of_type(to).covers(Bounds::of_type(from)))
}

/// Whether the cast can raise an error on some value.
pub(crate) fn can_fail(from: DataType, to: DataType) -> bool {
    let total = matches!(
        (from, to),
        (Null, _)
            | (_, Str | Sym)
            | (Timestamp, Date | Time)
            | (Time, Timespan)
            | (B8, U8 | I16 | I32 | I64 | U64)
    );
    !(total || is_free(from, to) || (from.is_numeric() && matches!(to, B8 | F64)))
}

pub(super) fn copy(dtype: DataType) -> Kernel {
    logic::masked_by_nulls(Layout::of(dtype))
}

pub(super) fn copy_lanes<'a>(layout: Layout, from: &Vector<'a>, out: &mut Vector<'a>) {
    match layout {
        Layout::Words => out.copy_words(from),
        _ => logic::choose(layout, &Mask::ALL, from, from, out),
    }
}

/// The kernel of a cast that `can_cast` allows, from anything but a symbol or the untyped null. A
/// symbol comes out as text.
pub(crate) fn kernel(operand: &Operand, to: DataType) -> Kernel {
    let from = operand.dtype;
    match (from, to) {
        (Str, Str | Sym) => copy(Str),
        _ if is_free(from, to) => copy(from),
        (_, Str | Sym) => to_text(from),
        (Str, _) => from_text(to),
        (B8, _) => {
            let units = units_in_one(to.scale());
            let one = if to.is_float() { 1_f64.to_bits() } else { units as u64 };
            let (ones, zeros) = (vec![one; MORSEL], vec![0; MORSEL]);
            Kernel::new(move |call, out| {
                loops::blend(&call.args[0].bits, &ones, &zeros, out.words_mut())
            })
            .bounded(Bounds::new(0, units))
        }
        (_, B8) => {
            // Both zeros of a float are false.
            let magnitude = if from.is_float() { u64::MAX >> 1 } else { u64::MAX };
            Kernel::new(move |call, out| {
                let words = call.args[0].words::<u64>();
                out.bits = Mask::of_words(words, words, |word, _| word & magnitude != 0);
            })
        }
        _ if from.is_decimal() || to.is_decimal() => decimal::cast(operand, to),
        (F32 | F64, F32) => checked(
            |x: f64, _: f64| (f64::from(x as f32), x.is_finite() && (x as f32).is_infinite()),
            move |x, _| does_not_fit(from, x.to_bits(), to),
        ),
        (U64, F64) => map(|n: u64| n as f64),
        (U64, F32) => map(|n: u64| f64::from(n as f32)),
        (_, F32 | F64) => {
            let epoch = rayfall_epoch(from);
            match (epoch, to) {
                (0, F64) => {
                    Kernel::new(|call, out| to_floats(call.args[0].words(), out.words_mut()))
                }
                (_, F64) => map(move |n: i64| (i128::from(n) - i128::from(epoch)) as f64),
                _ => map(move |n: i64| f64::from((i128::from(n) - i128::from(epoch)) as f32)),
            }
        }
        (F32 | F64, I64) => checked(
            |x: f64, _: f64| (x as i64, !(i64::MIN as f64..i64::MAX as f64).contains(&x)),
            move |x, _| does_not_fit(from, x.to_bits(), to),
        ),
        (Timestamp, Date) => {
            let day = |nanos: i64| nanos.div_euclid(NANOS_PER_DAY);
            let Bounds { min, max } = (operand.bounds)();
            map(day).bounded(Bounds::new(day(min), day(max)))
        }
        (Timestamp, Time) => map(|nanos: i64| nanos.rem_euclid(NANOS_PER_DAY) / unit(Time))
            .bounded(Bounds::new(0, NANOS_PER_DAY / unit(Time) - 1)),
        _ => between_counts(operand, to),
    }
}

/// Only AVX-512 has an instruction for this. A small integer can instead be added to the bits of a
/// large float.
fn to_floats(integers: &[i64], floats: &mut [f64]) {
    const LARGE: f64 = (3_u64 << 51) as f64;
    let pairs = floats.iter_mut().zip(integers);
    let spread = vectorized!(pairs.fold(0, |spread, (float, &n)| {
        *float = f64::from_bits(LARGE.to_bits().wrapping_add(n as u64)) - LARGE;
        spread | (n as u64).wrapping_add(1 << 51)
    }));
    if spread >> 52 != 0 {
        floats.iter_mut().zip(integers).for_each(|(float, &n)| *float = n as f64);
    }
}

fn does_not_fit(from: DataType, word: u64, to: DataType) -> RayError {
    error!(Overflow, "{} does not fit `{to}`", Value::from_word(from, word))
}

fn between_counts(operand: &Operand, to: DataType) -> Kernel {
    let from = operand.dtype;
    let (scale, shift) = match from.is_temporal() && to.is_temporal() {
        true => ((unit(from), unit(to)), 0),
        false => ((1, 1), rayfall_epoch(to) - rayfall_epoch(from)),
    };
    let convert = move |word: u64| {
        let float = f64::from_bits(word);
        let count = if from.is_float() {
            (!float.is_nan()).then_some(float as i128)?
        } else {
            widen(from, word)
        };
        let scaled = match scale {
            (1, 1) => count,
            (from, to) => (count * i128::from(from)).div_euclid(to.into()),
        };
        narrow(to, scaled.checked_add(shift.into())?)
    };
    if !from.is_float() && ![from, to].contains(&U64) && scale.1 == 1 {
        let Bounds { min, max } = (operand.bounds)();
        if let (Some(min), Some(max)) = (convert(min as u64), convert(max as u64)) {
            let kernel = map(move |n: i64| n.wrapping_mul(scale.0).wrapping_add(shift));
            return kernel.bounded(Bounds::new(min as i64, max as i64));
        }
    }
    each_live(move |word, _| convert(word).ok_or_else(|| does_not_fit(from, word, to)))
}

fn to_text(from: DataType) -> Kernel {
    Kernel::new(move |call, out| {
        for lane in 0..out.len() {
            let value = call.args[0].value(lane, from);
            out.texts.push_with(|text| write!(text, "{value:#}").expect("memory takes any write"));
        }
    })
}

fn from_text(to: DataType) -> Kernel {
    Kernel::fallible(move |call, out| {
        let texts = &call.args[0].texts;
        let unreadable = |lane| error!(Domain, "cannot read {:?} as `{to}`", texts.str(lane));
        if to == DataType::Guid {
            return (0..out.len()).try_for_each(|lane| {
                let guid =
                    if call.live.get(lane) { texts.str(lane).parse()? } else { Guid::default() };
                out.texts.push(&guid.0);
                Ok(())
            });
        }
        for lane in call.live.iter() {
            let word = match to.is_decimal() {
                true => read_units(texts.str(lane), to)? as u64,
                false => parse::word(to, texts.get(lane)).ok_or_else(|| unreadable(lane))?,
            };
            match to {
                B8 => out.bits.set(lane, word != 0),
                _ => out.words_mut()[lane] = word,
            }
        }
        Ok(())
    })
}
