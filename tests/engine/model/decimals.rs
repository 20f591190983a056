//! What decimals mean. Each is an `Atom::Int` of units, and rounding is done on its written digits.

use std::cmp::Ordering;

use rayforce::DataType::{self, *};

use super::atom::{Atom, DOMAIN, Fault, OVERFLOW};
use super::term::{Call, Group, Term};
use crate::random::Random;

type Outcome = Result<Atom, Fault>;

/// The units in one at the finest scale.
pub const FINEST: i128 = 10_i128.pow(18);

pub fn one(dtype: DataType) -> i128 {
    10_i128.pow(dtype.scale().into())
}

/// Two arguments in the units of the finer.
pub fn aligned(call: &Call<'_>) -> (i128, i128) {
    let finer = one(call.dtype(0)).max(one(call.dtype(1)));
    let units = |arg: usize| call.args[arg].int() * (finer / one(call.dtype(arg)));
    (units(0), units(1))
}

pub fn text(units: i128, dtype: DataType) -> String {
    let (sign, magnitude) = (if units < 0 { "-" } else { "" }, units.abs());
    let (whole, fraction, digits) = (magnitude / one(dtype), magnitude % one(dtype), dtype.scale());
    match usize::from(digits) {
        0 => format!("{sign}{whole}"),
        digits => format!("{sign}{whole}.{fraction:0digits$}"),
    }
}

/// A number as it is written, without an exponent.
fn written(atom: &Atom, dtype: DataType) -> Result<String, Fault> {
    Ok(match (atom, dtype) {
        (Atom::Float(x), _) if !x.is_finite() => return Err(OVERFLOW),
        (Atom::Float(x), F32) => (*x as f32).to_string(),
        (Atom::Float(x), _) => x.to_string(),
        (Atom::Text(text), _) => text.to_string(),
        _ => text(atom.int(), dtype),
    })
}

/// A written number with its point moved right: whether it is negative, and the digits on each side.
fn shifted(number: &str, places: u8) -> Result<(bool, String, String), Fault> {
    let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(DOMAIN);
    }
    let digits = digits + &"0".repeat(usize::from(places) + 1);
    let (before, after) = digits.split_at(whole.len() + usize::from(places));
    Ok((number.starts_with('-'), format!("0{before}"), after.into()))
}

pub fn cast(atom: &Atom, from: DataType, to: DataType) -> Outcome {
    let number = written(atom, from)?;
    Ok(match to {
        F32 => Atom::Float(number.parse::<f32>().unwrap().into()),
        F64 => Atom::Float(number.parse().unwrap()),
        _ => {
            let (is_negative, kept, lost) = shifted(&number, to.scale())?;
            let units =
                kept.parse::<i128>().ok().filter(|_| lost.bytes().all(|digit| digit == b'0'));
            Atom::Int(units.ok_or(OVERFLOW)? * if is_negative { -1 } else { 1 })
        }
    })
}

/// The nearest multiple of `step` to `number` times ten to the `places`, over `divisor`.
fn nearest(number: &str, places: u8, divisor: i128, step: i128) -> Outcome {
    // Long division, to one digit past the point.
    let (is_negative, before, after) = shifted(number, places)?;
    let (mut tenths, mut rest) = (0_i128, 0);
    for digit in before.bytes().chain(after.bytes().take(1)) {
        rest = rest * 10 + i128::from(digit - b'0');
        tenths = tenths.checked_mul(10).filter(|n| *n < FINEST * FINEST).ok_or(OVERFLOW)?;
        (tenths, rest) = (tenths + rest / divisor.abs(), rest % divisor.abs());
    }
    let magnitude = (tenths / step.abs() + 5) / 10 * step.abs();
    Ok(Atom::Int(if is_negative == (divisor < 0) { magnitude } else { -magnitude }))
}

/// `round-to` and `div-round`.
pub fn rounded(call: &Call<'_>) -> Outcome {
    let (divisor, places) = match call.args {
        [_, divisor, _] => (divisor.int(), call.dtype(1).scale()),
        _ => (1, 0),
    };
    let step = call.args.last().unwrap().int();
    if divisor == 0 || step == 0 {
        return Err(DOMAIN);
    }
    nearest(&written(&call.args[0], call.dtype(0))?, places + call.result.scale(), divisor, step)
}

/// Mostly rounds to the last digit, as a count of digits does.
pub fn set_step(random: &mut Random, args: &mut [Term]) {
    let step = args.last_mut().unwrap();
    if !random.one_in(3) {
        *step = Term::literal(step.dtype, Atom::Int(1));
    }
}

/// Rounds to a whole number: down, up, or for `Equal` to the nearest.
pub fn whole(call: &Call<'_>, towards: Ordering) -> Outcome {
    let (units, one) = (call.args[0].int(), one(call.dtype(0)));
    match towards {
        Ordering::Less => Ok(Atom::Int(units.div_euclid(one))),
        Ordering::Greater => Ok(Atom::Int(-(-units).div_euclid(one))),
        Ordering::Equal => nearest(&text(units, call.dtype(0)), 0, 1, 1),
    }
}

fn values(group: &Group<'_>) -> Vec<i128> {
    group.rows.iter().filter(|row| !row[0].is_null()).map(|row| row[0].int()).collect()
}

fn mean_of(units: &[i128], group: &Group<'_>) -> Outcome {
    let total = text(units.iter().sum(), group.terms[0].dtype);
    match units.len() {
        0 => Ok(Atom::Null),
        count => nearest(&total, group.result.scale(), count as i128, 1),
    }
}

pub fn mean(group: &Group<'_>) -> Outcome {
    mean_of(&values(group), group)
}

pub fn median(group: &Group<'_>) -> Outcome {
    let mut units = values(group);
    units.sort();
    mean_of(units.get(units.len().saturating_sub(1) / 2..=units.len() / 2).unwrap_or(&[]), group)
}
