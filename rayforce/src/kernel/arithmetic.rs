//! Sums, products and mathematical functions. Integers never wrap.

use rayforce_syntax::Builtin;

use super::exact::{self, narrow, widen};
use super::loops::{checked, each_live, map, zip};
use super::{Kernel, Operand, decimal};
use crate::data::word::Bounds;
use crate::data::{DataType, Value};
use crate::runtime::{RayError, bail, error};

/// Words the error for a result that does not fit.
#[derive(Clone, Copy)]
pub(super) struct Overflow {
    builtin: Builtin,
    pub(super) a: DataType,
    pub(super) b: DataType,
    pub(super) result: DataType,
}

impl Overflow {
    pub(super) fn of(builtin: Builtin, operands: &[Operand], result: DataType) -> Overflow {
        Overflow { builtin, a: operands[0].dtype, b: operands[operands.len() - 1].dtype, result }
    }

    pub(super) fn error(self, a: u64, b: u64) -> RayError {
        let (name, a, b) =
            (self.builtin.name(), Value::from_word(self.a, a), Value::from_word(self.b, b));
        match self.builtin.signature().rule.arity() {
            1 => error!(Overflow, "({name} {a}) does not fit `{}`", self.result),
            _ => error!(Overflow, "({name} {a} {b}) does not fit `{}`", self.result),
        }
    }

    /// A kernel that computes on 128 bits, then checks that the result fits.
    pub(super) fn wide(
        self,
        f: impl Fn(i128, i128) -> Option<i128> + Send + Sync + 'static,
    ) -> Kernel {
        each_live(move |a, b| {
            let result = f(widen(self.a, a), widen(self.b, b));
            result.and_then(|n| narrow(self.result, n)).ok_or_else(|| self.error(a, b))
        })
    }
}

/// `+`, `-` and `*`.
pub(super) fn binary(builtin: Builtin, operands: &[Operand], result: DataType) -> Kernel {
    let overflow = Overflow::of(builtin, operands, result);
    let Overflow { a, b, .. } = overflow;
    if result.is_float() {
        return match builtin {
            Builtin::Add => zip(|a: f64, b: f64| a + b),
            Builtin::Subtract => zip(|a: f64, b: f64| a - b),
            _ => zip(|a: f64, b: f64| a * b),
        };
    }
    if a.is_float() || b.is_float() {
        return scaled_duration(overflow);
    }
    let on_integers: fn(i128, i128) -> Option<i128> = match builtin {
        Builtin::Add => i128::checked_add,
        Builtin::Subtract => i128::checked_sub,
        _ => i128::checked_mul,
    };
    let scale = |dtype: DataType| match dtype.is_temporal() && result.is_temporal() {
        true => i128::from(exact::unit(dtype) / exact::unit(result)),
        false if builtin == Builtin::Multiply => 1,
        false => decimal::factor(dtype, result.scale()).into(),
    };
    let scales = (scale(a), scale(b));
    if [a, b].contains(&DataType::U64) || scales != (1, 1) {
        return overflow.wide(move |a, b| on_integers(a * scales.0, b * scales.1));
    }

    let (a, b, allowed) = ((operands[0].bounds)(), (operands[1].bounds)(), Bounds::of_type(result));
    let corners = [(a.min, b.min), (a.min, b.max), (a.max, b.min), (a.max, b.max)];
    let corners = corners.map(|(a, b)| narrow(result, on_integers(a.into(), b.into())?));
    if let [Some(_), Some(_), Some(_), Some(_)] = corners {
        let corners = corners.map(|corner| corner.unwrap_or(0) as i64);
        return match builtin {
            Builtin::Add => zip(i64::wrapping_add),
            Builtin::Subtract => zip(i64::wrapping_sub),
            _ => zip(i64::wrapping_mul),
        }
        .bounded(Bounds::of_words(&corners));
    }
    let fit = move |n: i64, wrapped: bool| (n, wrapped | !allowed.contains(n));
    let blame = move |a: i64, b: i64| overflow.error(a as u64, b as u64);
    // The sign tests vectorize, where `overflowing_add` would not.
    match builtin {
        Builtin::Add => checked(
            move |a: i64, b: i64| {
                let sum = a.wrapping_add(b);
                fit(sum, (a ^ sum) & (b ^ sum) < 0)
            },
            blame,
        ),
        Builtin::Subtract => checked(
            move |a: i64, b: i64| {
                let difference = a.wrapping_sub(b);
                fit(difference, (a ^ b) & (a ^ difference) < 0)
            },
            blame,
        ),
        _ => checked(move |a: i64, b: i64| fit(a.wrapping_mul(b), a.overflowing_mul(b).1), blame),
    }
}

/// A time or timespan times a float, in either order, to the nearest count.
fn scaled_duration(overflow: Overflow) -> Kernel {
    each_live(move |a, b| {
        let (length, factor) = if overflow.a.is_float() { (b, a) } else { (a, b) };
        let product = (length as i64 as f64 * f64::from_bits(factor)).round();
        let fitting = narrow(overflow.result, product as i128).filter(|_| !product.is_nan());
        fitting.ok_or_else(|| overflow.error(a, b))
    })
}

/// The functions of one number, and `pow`.
pub(super) fn function(builtin: Builtin, operands: &[Operand], result: DataType) -> Kernel {
    let overflow = Overflow::of(builtin, operands, result);
    if overflow.a.is_decimal() && matches!(builtin, Builtin::Floor | Builtin::Ceil | Builtin::Round)
    {
        return decimal::whole(builtin, &operands[0]);
    }
    if !overflow.a.is_float() {
        return on_integer(builtin, &operands[0], overflow);
    }
    let by_libm = |f: fn(f64) -> f64| map(f).costly(true);
    match builtin {
        Builtin::Neg => map(|x: f64| -x),
        Builtin::Abs => map(f64::abs),
        Builtin::Floor => map(f64::floor),
        Builtin::Ceil => map(f64::ceil),
        Builtin::Round => map(f64::round),
        Builtin::Sqrt => map(f64::sqrt),
        Builtin::Reciprocal => map(f64::recip),
        Builtin::Log => by_libm(f64::ln),
        Builtin::Exp => by_libm(f64::exp),
        Builtin::Sin => by_libm(f64::sin),
        Builtin::Cos => by_libm(f64::cos),
        Builtin::Tan => by_libm(f64::tan),
        Builtin::Asin => by_libm(f64::asin),
        Builtin::Acos => by_libm(f64::acos),
        Builtin::Atan => by_libm(f64::atan),
        Builtin::Signum => each_live(|x, _| match f64::from_bits(x).partial_cmp(&0.0) {
            Some(sign) => Ok(sign as i64 as u64),
            None => bail!(Domain, "NaN has no sign"),
        })
        .bounded(Bounds::new(-1, 1)),
        _ if operands[1].constant == Some(&Value::F64(2.0)) => map(|x: f64| x * x),
        _ => zip(f64::powf).costly(true),
    }
}

fn on_integer(builtin: Builtin, operand: &Operand, overflow: Overflow) -> Kernel {
    let unsigned = operand.dtype == DataType::U64;
    let negated = || {
        let Bounds { min, max } = (operand.bounds)();
        let flip = |n: i64| narrow(overflow.result, -i128::from(n)).map(|n| n as i64);
        Some(Bounds::new(flip(max)?, flip(min)?)).filter(|_| !unsigned)
    };
    match builtin {
        Builtin::Floor | Builtin::Ceil => super::cast::copy(operand.dtype),
        Builtin::Signum if unsigned => map(|n: u64| n.min(1)).bounded(Bounds::new(0, 1)),
        Builtin::Signum => map(i64::signum).bounded(Bounds::new(-1, 1)),
        Builtin::Neg => match negated() {
            Some(bounds) => map(i64::wrapping_neg).bounded(bounds),
            None => overflow.wide(|n, _| Some(-n)),
        },
        _ => match negated() {
            Some(bounds) => {
                map(i64::wrapping_abs).bounded(Bounds::new(0, bounds.max.max(-bounds.min)))
            }
            None => overflow.wide(|n, _| Some(n.abs())),
        },
    }
}
