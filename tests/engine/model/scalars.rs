//! What each element-wise builtin means.

use std::cmp::Ordering;

use rayforce::DataType::{self, *};
use rayforce::Value;

use super::atom::{Atom, DAY, DOMAIN, Fault, MILLI, OVERFLOW, UNFIT, column, origin, unit};
use super::calendar::{self, Civil};
use super::term::Arg::{self, Own, Promoted};
use super::term::Compute::{Lazy, Strict, Total};
use super::term::{Call, Node, Op, Term, measure, op};
use super::typing::{
    self, ATOM, DECIMAL, EXACT, INSTANT, NUMBER, NUMERIC, TEMPORAL, TEXT, is_offset, keeps, takes,
};
use super::{data, decimals, patterns};
use crate::random::Random;

type Outcome = Result<Atom, Fault>;

macro_rules! real {
    ($name:literal, $method:ident, $function:expr) => {
        op(
            $name,
            typing::real,
            |a| a.at(0).$method(),
            Strict(|c| Ok(Atom::Float($function(c.args[0].float())))),
        )
    };
}

macro_rules! ordering {
    ($name:literal, $method:ident, $test:ident) => {
        op(
            $name,
            typing::compare,
            |a| a.at(0).$method(a.at(1)),
            Strict(|c| Ok(Atom::bool(holds(c, 0, 1, Ordering::$test)))),
        )
    };
}

macro_rules! field {
    ($name:literal, $method:ident, $takes:expr, $field:expr) => {
        op(
            $name,
            |t| takes(t, &[$takes], I64),
            |a| a.at(0).$method(),
            Strict(|c| Ok(Atom::Int($field(c.measure(0).int())))),
        )
    };
}

macro_rules! text {
    ($name:literal, $method:ident, $function:expr) => {
        op(
            $name,
            |t| keeps(t, &[TEXT]),
            |a| a.at(0).$method(),
            Strict(|c| Ok(Atom::text($function(c.args[0].str())))),
        )
    };
}

macro_rules! matcher {
    ($name:literal, $method:ident, $parse:ident, $case:expr) => {
        op(
            $name,
            |t| takes(t, &[TEXT; 2], B8),
            |a| a.at(0).$method(a.at(1)),
            Strict(|c| {
                let pattern = patterns::$parse(&$case(c.args[1].str()));
                Ok(Atom::bool(patterns::matches(&pattern, &$case(c.args[0].str()))))
            }),
        )
        .adjusted(|random, args| {
            if !random.one_in(4) {
                set_text(random, &mut args[1], patterns::SAMPLES)
            }
        })
    };
}

/// Its result type is not decided by its argument, so the generator knows it by name.
pub static CAST: Op = op("as", |_| None, |a| a.at(0).cast(a.result), Strict(cast));

#[rustfmt::skip]
pub static ALL: &[Op] = &[
    op("+", typing::add, |a| a.at(0) + a.at(1), Strict(|c| add(c, 1))),
    op("-", typing::subtract, |a| a.at(0) - a.at(1), Strict(|c| add(c, -1))),
    op("*", typing::multiply, |a| a.at(0) * a.at(1), Strict(multiply)),
    op("/", typing::divide, |a| a.at(0) / a.at(1), Strict(divide)),
    op("div", typing::floor_divide, |a| a.at(0).floor_div(a.at(1)), Strict(floor_divide)),
    op("%", typing::remainder, |a| a.at(0) % a.at(1), Strict(remainder)),
    op("xbar", typing::bucket, |a| a.at(0).xbar(a.at(1)), Strict(bucket)),
    op("neg", typing::negate, |a| -a.at(0), Strict(|c| unary(c, |n| -n, |x| -x))),
    op("abs", typing::negate, |a| a.at(0).abs(), Strict(|c| unary(c, i128::abs, f64::abs))),
    op("floor", |t| keeps(t, &[NUMBER]), |a| a.at(0).floor(), Strict(|c| unary(c, |n| n, f64::floor))),
    op("ceil", |t| keeps(t, &[NUMBER]), |a| a.at(0).ceil(), Strict(|c| unary(c, |n| n, f64::ceil))),
    op("decimal-floor", typing::whole_decimal, |a| a.at(0).floor(), Strict(|c| decimals::whole(c, Ordering::Less))),
    op("decimal-ceil", typing::whole_decimal, |a| a.at(0).ceil(), Strict(|c| decimals::whole(c, Ordering::Greater))),
    op("decimal-round", typing::whole_decimal, |a| a.at(0).round(), Strict(|c| decimals::whole(c, Ordering::Equal))),
    op("round-to", |t| takes(t, &[NUMERIC, DECIMAL], *t.last()?), |a| a.at(0).round_to(a.at(1)),
        Strict(decimals::rounded)).adjusted(decimals::set_step),
    op("div-round", |t| takes(t, &[EXACT, EXACT, DECIMAL], *t.last()?), |a| a.at(0).div_round(a.at(1), a.at(2)),
        Strict(decimals::rounded)).adjusted(decimals::set_step),
    op("signum", |t| takes(t, &[typing::is_magnitude], I64), |a| a.at(0).signum(),
        Strict(|c| Ok(Atom::Int(c.args[0].compare(&Atom::Int(0)).ok_or(DOMAIN)? as i128)))),
    real!("round", round, f64::round),
    real!("sqrt", sqrt, f64::sqrt),
    real!("log", log, f64::ln),
    real!("exp", exp, f64::exp),
    real!("sin", sin, f64::sin),
    real!("cos", cos, f64::cos),
    real!("tan", tan, f64::tan),
    real!("asin", asin, f64::asin),
    real!("acos", acos, f64::acos),
    real!("atan", atan, f64::atan),
    real!("reciprocal", reciprocal, f64::recip),
    op("pow", typing::real_pair, |a| a.at(0).pow(a.at(1)),
        Strict(|c| Ok(Atom::Float(c.args[0].float().powf(c.args[1].float()))))),
    op("min2", typing::common, |a| a.at(0).min2(a.at(1)), Lazy(|arg| extreme(arg, Ordering::is_le))),
    op("max2", typing::common, |a| a.at(0).max2(a.at(1)), Lazy(|arg| extreme(arg, Ordering::is_ge))),

    op("==", typing::compare, |a| a.at(0).eq(a.at(1)), Total(|c| Ok(Atom::bool(equal(c))))),
    op("!=", typing::compare, |a| a.at(0).ne(a.at(1)), Total(|c| Ok(Atom::bool(!equal(c))))),
    ordering!("<", lt, is_lt),
    ordering!("<=", le, is_le),
    ordering!(">", gt, is_gt),
    ordering!(">=", ge, is_ge),
    op("within", typing::within,
        |a| a.at(0).within(a.at(1), a.at(2)),
        Strict(|c| Ok(Atom::bool(holds(c, 1, 0, Ordering::is_le) && holds(c, 0, 2, Ordering::is_le))))),
    op("in", typing::compare, |a| a.at(0).is_in(set(&a.terms[1])),
        Total(|c| Ok(Atom::bool(is_member(c))))).adjusted(make_set),
    op("not-in", typing::compare, |a| a.at(0).not_in(set(&a.terms[1])),
        Total(|c| Ok(Atom::bool(!is_member(c))))).adjusted(make_set),
    op("and", |t| takes(t, &[NUMBER; 2], B8), |a| a.at(0).and(a.at(1)), Lazy(|arg| logic(arg, false))),
    op("or", |t| takes(t, &[NUMBER; 2], B8), |a| a.at(0).or(a.at(1)), Lazy(|arg| logic(arg, true))),
    op("not", |t| takes(t, &[NUMBER], B8), |a| !a.at(0), Strict(|c| Ok(Atom::bool(c.args[0].float() == 0.0)))),
    op("if", |t| typing::common(t.get(1..)?).filter(|_| NUMBER(t[0])),
        |a| a.at(0).if_else(a.at(1), a.at(2)), Lazy(branch)),
    op("nil?", |t| takes(t, &[ATOM], B8), |a| a.at(0).is_null(),
        Lazy(|arg| Ok(Atom::bool(arg(Own(0)).is_null())))),
    op("fill", typing::common, |a| a.at(1).fill_null(a.at(0)), Lazy(fill)),
    op("must", typing::same, |a| a.at(0).must(),
        Total(|c| Some(c.args[0].clone()).filter(|atom| !atom.is_null()).ok_or(DOMAIN))),

    op("strlen", |t| takes(t, &[TEXT], I64), |a| a.at(0).strlen(),
        Strict(|c| Ok(Atom::Int(c.args[0].str().len() as i128)))),
    text!("upper", upper, str::to_uppercase),
    text!("lower", lower, str::to_lowercase),
    text!("trim", trim, str::trim),
    op("substr", |t| keeps(t, &[TEXT, is_offset, is_offset]), |a| a.at(0).substr(a.at(1), a.at(2)), Strict(substring)),
    op("replace", |t| keeps(t, &[TEXT; 3]), |a| a.at(0).replace(a.at(1), a.at(2)), Strict(replace)),
    op("str-find", |t| takes(t, &[TEXT; 2], I64), |a| a.at(0).str_find(a.at(1)), Strict(find)),
    matcher!("like", like, glob, str::to_owned),
    matcher!("ilike", ilike, glob, str::to_lowercase),
    matcher!("sql-like", sql_like, sql, str::to_owned),
    matcher!("sql-ilike", sql_ilike, sql, str::to_lowercase),
    op("concat", |t| takes(t, &[TEXT; 2], Str), |a| a.at(0).concat(a.at(1)),
        Strict(|c| Ok(Atom::text([c.args[0].str(), c.args[1].str()].concat())))),

    field!("yyyy", year, INSTANT, |nanos| Civil::at(nanos).year),
    field!("mm", month, INSTANT, |nanos| Civil::at(nanos).month),
    field!("dd", day, INSTANT, |nanos| Civil::at(nanos).day),
    field!("dow", weekday, INSTANT, calendar::weekday),
    field!("doy", day_of_year, INSTANT, calendar::day_of_year),
    field!("hh", hour, TEMPORAL, |nanos| calendar::clock(nanos) / 3600),
    field!("minute", minute, TEMPORAL, |nanos| calendar::clock(nanos) / 60 % 60),
    field!("ss", second, TEMPORAL, |nanos| calendar::clock(nanos) % 60),
    op("date", |t| takes(t, &[INSTANT], Date), |a| a.at(0).date(), Strict(cast)),
    op("time", |t| takes(t, &[|t| matches!(t, Timestamp | Time)], Time), |a| a.at(0).time(), Strict(cast)),
    op("local", |t| keeps(t, &[|t| t == Timestamp, TEXT]), |a| a.at(0).local(a.at(1)),
        Strict(|c| Ok(Atom::Int(calendar::local(c.args[0].int(), c.args[1].str()))))).adjusted(make_zone),
    op("utc", |t| keeps(t, &[|t| t == Timestamp, TEXT]), |a| a.at(0).utc(a.at(1)),
        Strict(|c| Ok(Atom::Int(calendar::utc(c.args[0].int(), c.args[1].str()))))).adjusted(make_zone),
    op("trunc", |t| keeps(t, &[INSTANT, TEXT]), |a| a.at(0).truncate(a.terms[1].constant().str()),
        Strict(|c| Ok(Atom::Int(calendar::truncate(c.measure(0).int(), c.args[1].str()) / unit(c.result)))))
        .adjusted(|random, args| set_text(random, &mut args[1], calendar::UNITS)),
    op("add-months", |t| keeps(t, &[INSTANT, is_offset]), |a| a.at(0).add_months(a.at(1)),
        Strict(|c| Ok(Atom::Int(calendar::add_months(c.measure(0).int(), c.args[1].int()) / unit(c.result))))),
];

/// A call of the scalar of this name.
pub fn call<const N: usize>(name: &str, args: [Term; N]) -> Term {
    let op = ALL.iter().chain(super::aggregates::ALL).find(|op| op.name == name).unwrap();
    let dtype = (op.typing)(&args.each_ref().map(|arg| arg.dtype)).unwrap();
    Term { dtype, node: Node::Call(op, args.into()) }
}

fn set_text(random: &mut Random, arg: &mut Term, choices: &[&str]) {
    *arg = Term::literal(arg.dtype, Atom::text(random.pick(choices)));
}

fn make_zone(random: &mut Random, args: &mut [Term]) {
    set_text(random, &mut args[1], calendar::ZONES);
    let earliest = Term::literal(Timestamp, Atom::Int(calendar::ZONE_RULES_SINCE));
    args[0] = call("max2", [args[0].clone(), earliest]);
}

fn make_set(random: &mut Random, args: &mut [Term]) {
    let (dtype, len) = (args[1].dtype, random.pick(&[0, 1, 2, 5, 40]));
    let members = (0..len).map(|_| data::constant(random, dtype)).collect();
    args[1] = Term::literal(dtype.list(), Atom::List(members));
}

fn members(set: &Term) -> (DataType, &[Atom]) {
    let (List(dtype), Atom::List(members)) = (set.dtype, set.constant()) else { unreachable!() };
    (*dtype, members)
}

fn set(term: &Term) -> rayforce::Column {
    column(members(term).0, members(term).1.iter())
}

fn is_member(call: &Call<'_>) -> bool {
    let ((dtype, members), sought) = (members(&call.terms[1]), call.measure(0));
    members.iter().any(|member| measure(member, dtype).order(&sought).is_eq())
}

fn holds(call: &Call<'_>, left: usize, right: usize, test: fn(Ordering) -> bool) -> bool {
    call.measure(left).compare(&call.measure(right)).is_some_and(test)
}

fn equal(call: &Call<'_>) -> bool {
    match (call.args[0].is_null(), call.args[1].is_null()) {
        (false, false) => holds(call, 0, 1, Ordering::is_eq),
        (left, right) => left == right,
    }
}

fn extreme(arg: &mut dyn FnMut(Arg) -> Atom, left_wins: fn(Ordering) -> bool) -> Outcome {
    Ok(match (arg(Promoted(0)), arg(Promoted(1))) {
        (Atom::Failed, _) | (_, Atom::Failed) => Atom::Failed,
        (Atom::Null, _) | (_, Atom::Null) => Atom::Null,
        (left, right) => unsigned_zero(if left_wins(left.order(&right)) { left } else { right }),
    })
}

/// In `min` and `max`, -0.0 is 0.0.
pub fn unsigned_zero(atom: Atom) -> Atom {
    if let Atom::Float(x) = atom { Atom::Float(x + 0.0) } else { atom }
}

fn unary(call: &Call<'_>, int: fn(i128) -> i128, float: fn(f64) -> f64) -> Outcome {
    Ok(match call.args[0] {
        Atom::Float(x) => Atom::Float(float(x)),
        ref other => Atom::Int(int(other.int())),
    })
}

fn floats(call: &Call<'_>) -> Option<(f64, f64)> {
    (call.dtype(0).is_float() || call.dtype(1).is_float())
        .then(|| (call.args[0].float(), call.args[1].float()))
}

fn whole(x: f64) -> Outcome {
    if x.is_finite() { Ok(Atom::Int(x.clamp(-1e30, 1e30) as i128)) } else { Err(UNFIT) }
}

fn add(call: &Call<'_>, sign: i128) -> Outcome {
    let both_temporal = call.dtype(0).is_temporal() && call.dtype(1).is_temporal();
    Ok(match floats(call) {
        Some((x, y)) => Atom::Float(x + sign as f64 * y),
        None if both_temporal && call.result.is_temporal() => {
            Atom::Int((call.measure(0).int() + sign * call.measure(1).int()) / unit(call.result))
        }
        None => {
            let (x, y) = decimals::aligned(call);
            Atom::Int(x + sign * y)
        }
    })
}

fn multiply(call: &Call<'_>) -> Outcome {
    match floats(call) {
        Some((x, y)) if call.result.is_duration() => whole((x * y).round()),
        Some((x, y)) => Ok(Atom::Float(x * y)),
        None => call.args[0].int().checked_mul(call.args[1].int()).map(Atom::Int).ok_or(OVERFLOW),
    }
}

fn divide(call: &Call<'_>) -> Outcome {
    let operand = |arg: usize| call.args[arg].float() * unit(call.dtype(arg)) as f64;
    Ok(Atom::Float(operand(0) / operand(1)))
}

fn floor_quotient(x: i128, y: i128) -> Result<i128, Fault> {
    (x * y.signum()).checked_div_euclid(y.abs()).ok_or(DOMAIN)
}

fn floor_divide(call: &Call<'_>) -> Outcome {
    match floats(call) {
        Some((x, y)) => whole((x / y).floor()),
        None => {
            let (x, y) = decimals::aligned(call);
            floor_quotient(x, y).map(Atom::Int)
        }
    }
}

fn remainder(call: &Call<'_>) -> Outcome {
    if let Some((x, y)) = floats(call) {
        let rest = x % y;
        let floored = if rest != 0.0 && (rest < 0.0) != (y < 0.0) { rest + y } else { rest };
        return Ok(Atom::Float(floored));
    }
    let (x, y) = decimals::aligned(call);
    Ok(Atom::Int(x - y * floor_quotient(x, y)?))
}

fn bucket(call: &Call<'_>) -> Outcome {
    if let Some((x, width)) = floats(call) {
        return if width == 0.0 {
            Err(DOMAIN)
        } else {
            Ok(Atom::Float((x / width.abs()).floor() * width.abs()))
        };
    }
    if call.result.is_decimal() {
        let (x, width) = decimals::aligned(call);
        return Ok(Atom::Int(floor_quotient(x, width.abs())? * width.abs()));
    }
    let (origin, unit) = (origin(call.result), unit(call.result));
    let width = call.measure(1).int().abs() * if call.dtype(1).is_duration() { 1 } else { unit };
    let floored = floor_quotient((call.args[0].int() - origin) * unit, width)? * width;
    Ok(Atom::Int(origin + floored.div_euclid(unit)))
}

/// `and` is decided by a false argument, and `or` by a true one.
fn logic(arg: &mut dyn FnMut(Arg) -> Atom, deciding: bool) -> Outcome {
    let left = arg(Own(0));
    if left.truth() == Some(deciding) {
        return Ok(Atom::bool(deciding));
    }
    let right = arg(Own(1));
    Ok(match (left.truth(), right.truth()) {
        (_, Some(truth)) if truth == deciding => Atom::bool(deciding),
        (Some(_), Some(_)) => Atom::bool(!deciding),
        _ if left.has_failed() || right.has_failed() => Atom::Failed,
        _ => Atom::Null,
    })
}

fn branch(arg: &mut dyn FnMut(Arg) -> Atom) -> Outcome {
    let test = arg(Own(0));
    let taken = if test.truth() == Some(true) { 1 } else { 2 };
    Ok(if test.has_failed() { test } else { arg(Promoted(taken)) })
}

fn fill(arg: &mut dyn FnMut(Arg) -> Atom) -> Outcome {
    let (fallback, value) = (arg(Promoted(0)), arg(Promoted(1)));
    Ok(if value.is_null() { fallback } else { value })
}

fn substring(call: &Call<'_>) -> Outcome {
    let count = |n: i128| usize::try_from(n).unwrap_or(usize::MAX);
    let (skipped, len) = (count(call.args[1].int().max(1) - 1), count(call.args[2].int()));
    Ok(Atom::text(call.args[0].str().chars().skip(skipped).take(len).collect::<String>()))
}

fn replace(call: &Call<'_>) -> Outcome {
    let [text, from, to] = [0, 1, 2].map(|arg| call.args[arg].str());
    Ok(if from.is_empty() { Atom::text(text) } else { Atom::text(text.replace(from, to)) })
}

fn find(call: &Call<'_>) -> Outcome {
    let before = call.args[0].str().split_once(call.args[1].str()).map(|(before, _)| before);
    Ok(before.map_or(Atom::Null, |before| Atom::Int(before.chars().count() as i128)))
}

fn cast(call: &Call<'_>) -> Outcome {
    let (atom, from, to) = (&call.args[0], call.dtype(0), call.result);
    Ok(match (from, to) {
        _ if from == to || from.is_text() && to.is_text() => atom.clone(),
        (Decimal(_), Sym | Str) => Atom::text(decimals::text(atom.int(), from)),
        (Decimal(_), B8) => Atom::bool(atom.int() != 0),
        (Decimal(_), _) | (_, Decimal(_)) => decimals::cast(atom, from, to)?,
        (_, Sym | Str) => Atom::text(atom.to_value(from).to_string()),
        (Str, _) => parse(atom.str(), to).ok_or(DOMAIN)?.fit(to).map_err(|_| UNFIT)?,
        (_, B8) => Atom::bool(atom.float() != 0.0),
        (Timestamp, Time) => Atom::Int(atom.int().rem_euclid(DAY) / MILLI),
        _ if from.is_temporal() && to.is_temporal() => {
            Atom::Int(call.measure(0).int().div_euclid(unit(to)))
        }
        (F64, F32) if atom.float().is_finite() && (atom.float() as f32).is_infinite() => {
            return Err(OVERFLOW);
        }
        (F32 | F64, F32 | F64) => atom.clone(),
        (F32 | F64, _) => Atom::Int(whole(atom.float())?.int() + origin(to)),
        _ => Atom::Int(atom.int() - origin(from) + origin(to)),
    })
}

fn parse(text: &str, to: DataType) -> Option<Atom> {
    let value = match to {
        B8 => Value::B8(match text.to_lowercase().as_str() {
            "true" | "1" => true,
            "false" | "0" => false,
            _ => return None,
        }),
        F32 => Value::F32(text.parse().ok()?),
        F64 => Value::F64(text.parse().ok()?),
        Date => Value::Date(text.parse().ok()?),
        Time => Value::Time(text.parse().ok()?),
        Timestamp => Value::Timestamp(text.parse().ok()?),
        Timespan => Value::Timespan(text.parse().ok()?),
        Guid => Value::Guid(text.parse().ok()?),
        _ => return text.parse().ok().map(Atom::Int),
    };
    Some(Atom::from_value(&value))
}
