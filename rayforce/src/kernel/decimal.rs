//! What decimals need beyond the kernels of integers: changes of scale, and rounding.

use std::fmt::LowerExp;

use rayforce_syntax::Builtin;
use rayforce_syntax::decimal::{MAX_SCALE, Misfit, units_in_one};
use smol_str::format_smolstr;
use strength_reduce::StrengthReducedU64;

use super::division::by_zero;
use super::exact::{FLOAT_INTEGERS, narrow, widen};
use super::loops::{each_live, map};
use super::{Kernel, Operand, parse};
use crate::data::decimal::misfit_error;
use crate::data::word::Bounds;
use crate::data::{DataType, Value};
use crate::runtime::{Result, error};

/// `digits` times ten to the power `exponent`.
#[derive(Clone, Copy)]
struct Number {
    digits: i128,
    exponent: i32,
}

impl Number {
    fn new(digits: i128, scale: u8) -> Number {
        Number { digits, exponent: -i32::from(scale) }
    }

    /// A float stands for the digits that it prints as, so 0.1 is one tenth. `None` if it has none.
    #[inline(always)]
    fn of(dtype: DataType, word: u64) -> Option<Number> {
        match dtype {
            DataType::F32 => Number::printed(f64::from_bits(word) as f32),
            DataType::F64 => Number::printed(f64::from_bits(word)),
            _ => Some(Number::new(widen(dtype, word), dtype.scale())),
        }
    }

    fn printed(float: impl LowerExp) -> Option<Number> {
        let text = format_smolstr!("{float:e}");
        let (mantissa, exponent) = text.split_once('e')?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Some(Number {
            digits: format_smolstr!("{whole}{fraction}").parse().ok()?,
            exponent: exponent.parse::<i32>().ok()? - fraction.len() as i32,
        })
    }

    /// The nearest integer to `self / divisor`, with halves away from zero, and whether it is exact.
    /// `None` if the divisor is zero, or the dividend passes 128 bits on the way.
    #[inline(always)]
    fn over(self, divisor: Number) -> Option<(i128, bool)> {
        let shift = self.exponent - divisor.exponent;
        let shifted = |n: i128, places: i32| match u8::try_from(places) {
            _ if places <= 0 || n == 0 => Some(n.unsigned_abs()),
            Ok(few @ ..=MAX_SCALE) => n.unsigned_abs().checked_mul(units_in_one(few) as u128),
            _ => n.unsigned_abs().checked_mul(10_u128.checked_pow(places as u32)?),
        };
        let top = shifted(self.digits, shift)?;
        let Some(bottom) = shifted(divisor.digits, -shift) else { return Some((0, top == 0)) };
        // A 128-bit division is several times slower, and seldom needed.
        let quotient = match (u64::try_from(top), u64::try_from(bottom)) {
            (Ok(top), Ok(bottom)) => top.checked_div(bottom)?.into(),
            _ => top.checked_div(bottom)?,
        };
        let rest = top - quotient * bottom;
        let nearest = i128::try_from(quotient + u128::from(rest >= bottom - rest)).ok()?;
        Some((
            if (self.digits < 0) != (divisor.digits < 0) { -nearest } else { nearest },
            rest == 0,
        ))
    }
}

/// What takes a type's units to those of a scale that is at least its own.
pub(super) fn factor(dtype: DataType, scale: u8) -> i64 {
    units_in_one(scale - dtype.scale())
}

/// An operand's bounds in a type of no lesser scale, if that is sure to hold every value.
fn widened_bounds(operand: &Operand, to: DataType) -> Option<Bounds> {
    let from = operand.dtype;
    if [from, to].contains(&DataType::U64) || from.is_float() || from.scale() > to.scale() {
        return None;
    }
    let (Bounds { min, max }, factor) = ((operand.bounds)(), factor(from, to.scale()));
    let bounds = Bounds::new(min.checked_mul(factor)?, max.checked_mul(factor)?);
    Bounds::of_type(to).covers(bounds).then_some(bounds)
}

/// The type that puts an operand on the finest scale of them all, so that the kernels of integers
/// apply. If a value might not fit there it keeps its own, and is computed on 128 bits.
pub(super) fn aligned(operands: &[Operand], index: usize) -> DataType {
    let own = &operands[index];
    let finest = operands.iter().map(|operand| operand.dtype.scale()).max().unwrap_or(0);
    let to = DataType::Decimal(finest);
    if own.dtype.scale() < finest && widened_bounds(own, to).is_some() { to } else { own.dtype }
}

/// A cast between numbers, of which one is a decimal and neither is a boolean.
pub(super) fn cast(operand: &Operand, to: DataType) -> Kernel {
    let from = operand.dtype;
    if to.is_float() {
        return to_float(operand, to);
    }
    if let Some(bounds) = widened_bounds(operand, to) {
        let factor = factor(from, to.scale());
        return map(move |n: i64| n.wrapping_mul(factor)).bounded(bounds);
    }
    let (unit, one) = (Number::new(1, to.scale()), units_in_one(to.scale()) as f64);
    each_live(move |word, _| {
        if from == DataType::F64 {
            // No two numbers of 15 digits are one float, so these are the digits that it prints as.
            let units = (f64::from_bits(word) * one).round();
            if units.abs() < 1e15 && units / one == f64::from_bits(word) {
                return Ok(units as i64 as u64);
            }
        }
        let refusal = |misfit| misfit_error(misfit, Value::from_word(from, word), to);
        match Number::of(from, word).and_then(|number| number.over(unit)) {
            Some((_, false)) => Err(refusal(Misfit::TooFine)),
            exact => {
                exact.and_then(|(n, _)| narrow(to, n)).ok_or_else(|| refusal(Misfit::TooLarge))
            }
        }
    })
}

/// Gives the nearest float.
fn to_float(operand: &Operand, to: DataType) -> Kernel {
    let (from, one) = (operand.dtype, units_in_one(operand.dtype.scale()) as f64);
    if to == DataType::F64 && FLOAT_INTEGERS.covers((operand.bounds)()) {
        return map(move |units: i64| units as f64 / one);
    }
    // Dividing would round twice.
    let by_text = move |units: i64| {
        let text = format_smolstr!("{}", Value::from_word(from, units as u64));
        parse::word(to, text.as_bytes()).unwrap_or_default()
    };
    map(move |units: i64| match to == DataType::F64 && FLOAT_INTEGERS.contains(units) {
        true => (units as f64 / one).to_bits(),
        false => by_text(units),
    })
}

/// The mean of `count` decimals of type `from`, whose units add up to `total`.
pub(super) fn mean(total: i128, count: u64, from: DataType, to: DataType) -> Result<u64> {
    let mean = Number::new(total, from.scale()).over(Number::new(count.into(), to.scale()));
    let fitting = mean.and_then(|(units, _)| narrow(to, units));
    fitting.ok_or_else(|| error!(Overflow, "a mean does not fit `{to}`"))
}

/// `floor`, `ceil` and `round` of a decimal.
pub(super) fn whole(builtin: Builtin, operand: &Operand) -> Kernel {
    divided(builtin, operand, units_in_one(operand.dtype.scale()))
}

/// The units over a positive constant: rounded down, up or else to the nearest.
fn divided(builtin: Builtin, operand: &Operand, divisor: i64) -> Kernel {
    let (reduced, almost) = (StrengthReducedU64::new(divisor as u64), divisor as u64 - 1);
    // What a magnitude gains before it is cut, if it is positive and if it is negative.
    let (above, below) = match builtin {
        Builtin::Floor => (0, almost),
        Builtin::Ceil => (almost, 0),
        _ => (divisor as u64 / 2, divisor as u64 / 2),
    };
    let quotient = move |n: i64| {
        let magnitude = ((n.unsigned_abs() + if n < 0 { below } else { above }) / reduced) as i64;
        if n < 0 { magnitude.wrapping_neg() } else { magnitude }
    };
    let Bounds { min, max } = (operand.bounds)();
    let kernel =
        if min >= 0 { map(move |n: u64| n.wrapping_add(above) / reduced) } else { map(quotient) };
    kernel.bounded(Bounds::new(quotient(min), quotient(max)))
}

/// `round-to` and `div-round`: the nearest multiple of the last argument.
pub(super) fn rounded(builtin: Builtin, operands: &[Operand], result: DataType) -> Kernel {
    if let [x, step] = operands
        && x.dtype.is_decimal()
        && step.constant.and_then(Value::word) == Some(1)
        && let Some(dropped) = x.dtype.scale().checked_sub(result.scale())
    {
        return divided(builtin, x, units_in_one(dropped));
    }
    let types: Vec<DataType> = operands.iter().map(|operand| operand.dtype).collect();
    Kernel::fallible(move |call, out| {
        let out = out.words_mut::<u64>();
        call.live.iter().try_for_each(|lane| {
            let word = |arg: usize| call.args[arg].words::<u64>()[lane];
            let step = i128::from(word(types.len() - 1) as i64);
            let (y, y_scale) = match types[..] {
                [_, y, _] => (widen(y, word(1)), y.scale()),
                _ => (1, 0),
            };
            if y == 0 {
                return Err(by_zero(builtin));
            } else if step == 0 {
                return Err(error!(Domain, "cannot round to a multiple of zero"));
            }
            let divisor = Number::new(y * step, y_scale + result.scale());
            let steps = Number::of(types[0], word(0)).and_then(|x| x.over(divisor));
            let units = steps.and_then(|(steps, _)| narrow(result, steps.checked_mul(step)?));
            out[lane] = units.ok_or_else(|| {
                let shown = |(arg, &dtype)| format!(" {}", Value::from_word(dtype, word(arg)));
                let args: String = types.iter().enumerate().map(shown).collect();
                misfit_error(Misfit::TooLarge, format_args!("({}{args})", builtin.name()), result)
            })?;
            Ok(())
        })
    })
}
