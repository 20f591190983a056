//! What each aggregate and collection means.

use std::collections::{HashMap, HashSet};

use rayforce::DataType::{self, *};
use rayforce::count;

use super::atom::{Atom, Fault};
use super::decimals;
use super::scalars::unsigned_zero;
use super::term::Compute::{Group as Exact, Rounded};
use super::term::{Group, Op, Term, op};
use super::typing::{
    ATOM, DECIMAL, DURATION, NUMBER, is_offset, keeps, real, real_pair, same, takes,
};
use crate::random::Random;

type Outcome = Result<Atom, Fault>;

/// The rounding error allowed, as a share of the magnitudes that went into a result.
const TOLERANCE: f64 = 1e-11;
/// Past this, whether a step overflows depends on the order of the steps.
const HUGE: f64 = 1e140;
const ANY_FLOAT: Atom = Atom::Near(f64::NEG_INFINITY, f64::INFINITY);

fn counted(args: &[DataType]) -> Option<DataType> {
    takes(args, &[ATOM], I64)
}

fn whole_total(args: &[DataType]) -> Option<DataType> {
    takes(args, &[DataType::is_integer], if args == [U64] { U64 } else { I64 })
}

fn float_total(args: &[DataType]) -> Option<DataType> {
    takes(args, &[DataType::is_float], F64)
}

fn central(args: &[DataType]) -> Option<DataType> {
    real(args).or(keeps(args, &[DURATION]))
}

fn decimal_mean(args: &[DataType]) -> Option<DataType> {
    takes(args, &[DECIMAL], Decimal(args.first()?.scale().max(6)))
}

fn condition(args: &[DataType]) -> Option<DataType> {
    takes(args, &[NUMBER], B8)
}

fn listed(args: &[DataType]) -> Option<DataType> {
    same(args).map(DataType::list)
}

fn ranked(args: &[DataType]) -> Option<DataType> {
    keeps(args, &[ATOM, is_offset]).map(DataType::list)
}

#[rustfmt::skip]
pub static ALL: &[Op] = &[
    op("count", |t| takes(t, &[], I64), |_| count(), Exact(|g| size(g.rows.len()))),
    op("count-valid", counted, |a| a.at(0).count_valid(), Exact(|g| size(valid(g).count()))).sparing(),
    op("count-distinct", counted, |a| a.at(0).count_distinct(), Exact(|g| size(distinct(g).len()))),
    op("sum", |t| whole_total(t).or(keeps(t, &[DURATION])).or(keeps(t, &[DECIMAL])), |a| a.at(0).sum(),
        Exact(|g| Ok(Atom::Int(valid(g).map(Atom::int).sum())))),
    op("float-sum", float_total, |a| a.at(0).sum(), Rounded(|g| Ok(total(&floats(g, 0), 1.0)))),
    op("prod", whole_total, |a| a.at(0).prod(),
        Exact(|g| Ok(Atom::Int(valid(g).map(Atom::int).fold(1, i128::saturating_mul))))),
    op("float-prod", float_total, |a| a.at(0).prod(), Rounded(product)),
    op("min", same, |a| a.at(0).min(), Exact(|g| one(valid(g).min_by(|a, b| a.order(b))).map(unsigned_zero))),
    op("max", same, |a| a.at(0).max(), Exact(|g| one(valid(g).max_by(|a, b| a.order(b))).map(unsigned_zero))),
    op("first", same, |a| a.at(0).first(), Exact(|g| one(valid(g).next()))).sparing(),
    op("last", same, |a| a.at(0).last(), Exact(|g| one(valid(g).last()))).sparing(),
    op("mode", same, |a| a.at(0).mode(), Exact(mode)),
    op("all", condition, |a| a.at(0).all(), Exact(|g| Ok(Atom::bool(valid(g).all(|x| x.float() != 0.0))))),
    op("any", condition, |a| a.at(0).any(), Exact(|g| Ok(Atom::bool(valid(g).any(|x| x.float() != 0.0))))),
    op("avg", central, |a| a.at(0).avg(), Rounded(mean)),
    op("med", central, |a| a.at(0).median(), Rounded(|g| quantile(g, 0.5))),
    op("decimal-avg", decimal_mean, |a| a.at(0).avg(), Exact(decimals::mean)),
    op("decimal-med", decimal_mean, |a| a.at(0).median(), Exact(decimals::median)),
    op("quantile", real_pair, |a| a.at(0).quantile(a.at(1)), Rounded(|g| quantile(g, setting(g))))
        .adjusted(|random, args| set_share(random, args, 1.0)),
    op("percentile", real_pair, |a| a.at(0).percentile(a.at(1)), Rounded(|g| quantile(g, setting(g) / 100.0)))
        .adjusted(|random, args| set_share(random, args, 100.0)),
    op("var", real, |a| a.at(0).var(), Rounded(|g| Ok(covariance(g, 0, 0, 1)))),
    op("var_pop", real, |a| a.at(0).var_pop(), Rounded(|g| Ok(covariance(g, 0, 0, 0)))),
    op("stddev", real, |a| a.at(0).stddev(), Rounded(|g| Ok(root(covariance(g, 0, 0, 1))))),
    op("stddev_pop", real, |a| a.at(0).stddev_pop(), Rounded(|g| Ok(root(covariance(g, 0, 0, 0))))),
    op("cov", real_pair, |a| a.at(0).cov(a.at(1)), Rounded(|g| Ok(covariance(g, 0, 1, 0)))),
    op("scov", real_pair, |a| a.at(0).sample_cov(a.at(1)), Rounded(|g| Ok(covariance(g, 0, 1, 1)))),
    op("pearson_corr", real_pair, |a| a.at(0).corr(a.at(1)), Rounded(correlation)),
    op("wsum", real_pair, |a| a.at(1).weighted_sum(a.at(0)), Rounded(|g| Ok(total(&weighted(g), 1.0)))),
    op("wavg", real_pair, |a| a.at(1).weighted_avg(a.at(0)), Rounded(weighted_mean)),
];

#[rustfmt::skip]
pub static COLLECTIONS: &[Op] = &[
    op("collect", listed, |a| a.at(0).collect(), Exact(|g| list(all(g)))),
    op("reverse", listed, |a| a.at(0).reversed(), Exact(|g| list(all(g).rev()))),
    op("distinct", listed, |a| a.at(0).unique(), Exact(|g| list(distinct(g)))),
    op("asc", listed, |a| a.at(0).sorted(), Exact(|g| list(sorted(all(g), false)))),
    op("desc", listed, |a| a.at(0).sorted_desc(), Exact(|g| list(sorted(all(g), true)))),
    op("top", ranked, |a| a.at(0).top(a.at(1)),
        Exact(|g| list(sorted(valid(g), true).into_iter().take(setting(g) as usize)))).adjusted(set_count),
    op("bot", ranked, |a| a.at(0).bottom(a.at(1)),
        Exact(|g| list(sorted(valid(g), false).into_iter().take(setting(g) as usize)))).adjusted(set_count),
];

fn set_share(random: &mut Random, args: &mut [Term], whole: f64) {
    args[1] = Term::literal(F64, Atom::Float(whole * random.pick(&[0.0, 0.25, 0.5, 0.875, 1.0])));
}

fn set_count(random: &mut Random, args: &mut [Term]) {
    args[1] = Term::literal(args[1].dtype, Atom::Int(random.pick(&[0, 1, 2, 3, 100])));
}

fn setting(group: &Group<'_>) -> f64 {
    group.terms[1].constant().float()
}

fn all<'a>(group: &Group<'a>) -> impl DoubleEndedIterator<Item = &'a Atom> + use<'a> {
    group.rows.iter().map(|row| &row[0])
}

fn valid<'a>(group: &Group<'a>) -> impl Iterator<Item = &'a Atom> + use<'a> {
    all(group).filter(|atom| !atom.is_null())
}

/// One argument, in the rows where none is null.
fn floats(group: &Group<'_>, arg: usize) -> Vec<f64> {
    let complete = group.rows.iter().filter(|row| !row.iter().any(Atom::is_null));
    complete.map(|row| row[arg].float()).collect()
}

fn size(count: usize) -> Outcome {
    Ok(Atom::Int(count as i128))
}

fn one(atom: Option<&Atom>) -> Outcome {
    Ok(atom.cloned().unwrap_or(Atom::Null))
}

fn list<'a>(atoms: impl IntoIterator<Item = &'a Atom>) -> Outcome {
    Ok(Atom::List(atoms.into_iter().cloned().collect()))
}

fn distinct<'a>(group: &Group<'a>) -> Vec<&'a Atom> {
    let mut seen = HashSet::new();
    all(group).filter(|atom| seen.insert(atom.key())).collect()
}

fn sorted<'a>(atoms: impl Iterator<Item = &'a Atom>, descending: bool) -> Vec<&'a Atom> {
    let mut atoms: Vec<&Atom> = atoms.collect();
    atoms.sort_by(|a, b| if descending { b.order(a) } else { a.order(b) });
    atoms
}

fn mode(group: &Group<'_>) -> Outcome {
    let mut counts = HashMap::new();
    valid(group).for_each(|atom| *counts.entry(atom.key()).or_insert(0) += 1);
    one(valid(group).min_by_key(|atom| -counts[&atom.key()]))
}

fn near(value: f64, error: f64) -> Atom {
    match value.is_finite() {
        true => Atom::Near(value - error - f64::MIN_POSITIVE, value + error + f64::MIN_POSITIVE),
        false => Atom::Float(value),
    }
}

fn has_huge(numbers: &[f64]) -> bool {
    numbers.iter().any(|x| x.is_finite() && x.abs() > HUGE)
}

fn magnitude(numbers: &[f64]) -> f64 {
    numbers.iter().map(|x| x.abs()).sum()
}

fn total(numbers: &[f64], divisor: f64) -> Atom {
    if has_huge(numbers) && !magnitude(numbers).is_finite() {
        return ANY_FLOAT;
    }
    near(numbers.iter().sum::<f64>() / divisor, TOLERANCE * magnitude(numbers) / divisor.abs())
}

/// A duration is rounded to a whole count, one way or the other.
fn in_result_type(atom: Atom, group: &Group<'_>) -> Outcome {
    Ok(match atom {
        Atom::Near(low, high) if group.result.is_duration() => Atom::Near(low.floor(), high.ceil()),
        _ => atom,
    })
}

fn mean(group: &Group<'_>) -> Outcome {
    match floats(group, 0) {
        none if none.is_empty() => Ok(Atom::Null),
        numbers => in_result_type(total(&numbers, numbers.len() as f64), group),
    }
}

fn product(group: &Group<'_>) -> Outcome {
    let numbers = floats(group, 0);
    let exponents: f64 = numbers.iter().map(|x| x.abs().ln().abs()).filter(|x| x.is_finite()).sum();
    let product: f64 = numbers.iter().product();
    Ok(if exponents > HUGE.ln() { ANY_FLOAT } else { near(product, TOLERANCE * product.abs()) })
}

fn quantile(group: &Group<'_>, share: f64) -> Outcome {
    let atoms = sorted(valid(group), false);
    let Some(last) = atoms.len().checked_sub(1) else { return Ok(Atom::Null) };
    let rank = share * last as f64;
    let (low, high) = (atoms[rank as usize].float(), atoms[rank.ceil() as usize].float());
    let between = if low == high { low } else { low * (1.0 - rank.fract()) + high * rank.fract() };
    in_result_type(near(between, TOLERANCE * low.abs().max(high.abs())), group)
}

/// With `lost` degrees of freedom. The error allowed is that of a method that subtracts the mean
/// first; one that subtracts sums of squares does not pass.
fn covariance(group: &Group<'_>, left: usize, right: usize, lost: usize) -> Atom {
    let (xs, ys) = (floats(group, left), floats(group, right));
    if xs.len() <= lost {
        return Atom::Null;
    }
    if has_huge(&xs) || has_huge(&ys) {
        return ANY_FLOAT;
    }
    let count = xs.len() as f64;
    let centre = |numbers: &[f64]| {
        let mean = numbers.iter().sum::<f64>() / count;
        let deviations: Vec<f64> = numbers.iter().map(|x| x - mean).collect();
        let spread = (deviations.iter().map(|x| x * x).sum::<f64>() / count).sqrt();
        (deviations, spread, TOLERANCE * (mean.abs() + spread))
    };
    let ((xs, x_spread, x_error), (ys, y_spread, y_error)) = (centre(&xs), centre(&ys));
    let moment: f64 = xs.iter().zip(&ys).map(|(x, y)| x * y).sum();
    let error = x_spread * y_error + y_spread * x_error + x_error * y_error;
    near(moment / (count - lost as f64), error)
}

fn root(variance: Atom) -> Atom {
    match variance {
        Atom::Near(low, high) => Atom::Near(low.max(0.0).sqrt(), high.sqrt()),
        _ => variance,
    }
}

fn correlation(group: &Group<'_>) -> Outcome {
    let is_constant = |arg: usize| floats(group, arg).windows(2).all(|pair| pair[0] == pair[1]);
    let deviation = |arg: usize| root(covariance(group, arg, arg, 0));
    Ok(match (covariance(group, 0, 1, 0), deviation(0), deviation(1)) {
        (Atom::Null, ..) => Atom::Null,
        (Atom::Near(low, high), ..) if (high - low).is_infinite() => ANY_FLOAT,
        _ if is_constant(0) || is_constant(1) => Atom::Float(f64::NAN),
        (Atom::Near(low, high), Atom::Near(x_low, x_high), Atom::Near(y_low, y_high)) => {
            let (least, most) = (x_low * y_low, x_high * y_high);
            Atom::Near((low / least).min(low / most), (high / least).max(high / most))
        }
        _ => Atom::Float(f64::NAN),
    })
}

fn weighted(group: &Group<'_>) -> Vec<f64> {
    floats(group, 0).iter().zip(floats(group, 1)).map(|(weight, x)| weight * x).collect()
}

fn weighted_mean(group: &Group<'_>) -> Outcome {
    let weights = floats(group, 0);
    let sum: f64 = weights.iter().sum();
    let cancels = sum.abs() * 1e3 < magnitude(&weights);
    Ok(match weights.is_empty() {
        true => Atom::Null,
        false if cancels || has_huge(&weights) => ANY_FLOAT,
        false => total(&weighted(group), sum),
    })
}
