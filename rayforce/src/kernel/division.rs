//! Quotients, remainders and buckets. Integer division rounds down.

use rayforce_syntax::Builtin;
use strength_reduce::StrengthReducedU64;

use super::arithmetic::Overflow;
use super::exact::{narrow, rayfall_epoch, unit, widen};
use super::loops::{checked, each_live, map, zip};
use super::{Kernel, Operand, decimal};
use crate::data::DataType;
use crate::data::word::Bounds;
use crate::runtime::{RayError, error};

pub(super) fn kernel(builtin: Builtin, operands: &[Operand], result: DataType) -> Kernel {
    let overflow = Overflow::of(builtin, operands, result);
    let Overflow { a, b, .. } = overflow;
    match builtin {
        Builtin::Divide if a.is_float() => zip(|a: f64, b: f64| a / b),
        Builtin::Divide => {
            let (a_unit, b_unit) = (unit(a) as f64, unit(b) as f64);
            zip(move |a: i64, b: i64| a as f64 * a_unit / (b as f64 * b_unit))
        }
        _ if a.is_float() => on_floats(builtin, overflow),
        _ => {
            by_constant(builtin, operands, result).unwrap_or_else(|| on_integers(builtin, overflow))
        }
    }
}

pub(super) fn by_zero(builtin: Builtin) -> RayError {
    error!(Domain, "the second argument of `{}` is zero", builtin.name())
}

fn on_floats(builtin: Builtin, overflow: Overflow) -> Kernel {
    match builtin {
        Builtin::Remainder => zip(|a: f64, b: f64| {
            let rest = a % b;
            if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }
        }),
        Builtin::Xbar => checked(
            |x: f64, width: f64| ((x / width.abs()).floor() * width.abs(), width == 0.0),
            move |_, _| by_zero(builtin),
        ),
        _ => checked(
            |a: f64, b: f64| {
                let quotient = (a / b).floor();
                (quotient as i64, !(i64::MIN as f64..i64::MAX as f64).contains(&quotient))
            },
            move |a, b| {
                if b == 0.0 { by_zero(builtin) } else { overflow.error(a.to_bits(), b.to_bits()) }
            },
        ),
    }
}

fn on_integers(builtin: Builtin, overflow: Overflow) -> Kernel {
    let Overflow { a: a_type, b: b_type, result, .. } = overflow;
    let (origin, a_unit) = (i128::from(rayfall_epoch(a_type)), i128::from(unit(a_type)));
    let b_unit = if b_type.is_temporal() { i128::from(unit(b_type)) } else { a_unit };
    let scale = a_type.scale().max(b_type.scale());
    let factors = [a_type, b_type].map(|dtype| i128::from(decimal::factor(dtype, scale)));
    each_live(move |a_word, b_word| {
        let (a, b) = (widen(a_type, a_word) * factors[0], widen(b_type, b_word) * factors[1]);
        let answer = match builtin {
            _ if b == 0 => return Err(by_zero(builtin)),
            Builtin::Xbar => {
                let past = floor_divide((a - origin) * a_unit, (b * b_unit).abs()).1;
                a + floor_divide(-past, a_unit).0
            }
            Builtin::Remainder => floor_divide(a, b).1,
            _ => floor_divide(a, b).0,
        };
        narrow(result, answer).ok_or_else(|| overflow.error(a_word, b_word))
    })
}

/// The quotient rounded down, and the remainder with the divisor's sign.
#[inline]
fn floor_divide(a: i128, b: i128) -> (i128, i128) {
    // A 128-bit division is several times slower, and seldom needed.
    let short =
        i64::try_from(a).ok().zip(i64::try_from(b).ok()).and_then(|(a, b)| a.checked_div(b));
    let quotient = short.map_or_else(|| a / b, i128::from);
    let rest = a - quotient * b;
    if rest != 0 && (rest < 0) != (b < 0) { (quotient - 1, rest + b) } else { (quotient, rest) }
}

/// Multiplies instead of dividing, when the divisor is a positive constant and nothing can overflow.
fn by_constant(builtin: Builtin, operands: &[Operand], result: DataType) -> Option<Kernel> {
    let (a, b) = (operands[0].dtype, operands[1].dtype);
    let mut divisor = operands[1].constant?.word()? as i64;
    if b.is_temporal() {
        divisor = divisor.checked_mul(unit(b)).filter(|nanos| nanos % unit(a) == 0)? / unit(a);
    }
    if divisor <= 0 || a.scale() != b.scale() || [a, b].contains(&DataType::U64) {
        return None;
    }
    let reduced = StrengthReducedU64::new(divisor as u64);
    let quotient = move |n: i64| ((n ^ (n >> 63)) as u64 / reduced) as i64 ^ (n >> 63);
    let remainder = move |n: i64| n.wrapping_sub(quotient(n).wrapping_mul(divisor));
    let Bounds { min, max } = (operands[0].bounds)();
    Some(match builtin {
        Builtin::FloorDivide => map(quotient).bounded(Bounds::new(quotient(min), quotient(max))),
        Builtin::Remainder => map(remainder).bounded(Bounds::new(0, divisor - 1)),
        _ => {
            let phase = remainder(rayfall_epoch(a));
            narrow(result, i128::from(min) - i128::from(divisor))?;
            let bucket = move |n: i64| n.wrapping_sub(remainder(n.wrapping_sub(phase)));
            map(bucket).bounded(Bounds::new(bucket(min), bucket(max))).stepping(divisor as u64)
        }
    })
}
