//! The functions that take functions.

use rayforce_syntax::{Builtin, Rule};

use super::arguments::{as_vector, check_lengths, expected, is_list};
use super::building::collapse;
use super::{ANY, natives, tables};
use crate::data::{Column, DataType, Dict, Value};
use crate::lang::Session;
use crate::lang::callable::Callee;
use crate::lang::limits::ITEM_BYTES;
use crate::lang::vm::{Repeated, is_true};
use crate::runtime::{Result, bail};

natives! {
    "map" [2 to ANY] map, "`(map f [a ..] xs)`: a list of f of each x, after any fixed arguments; a dict keeps its keys, and a table gives its rows.";
    "pmap" [2 to ANY] map, "`(pmap f xs)`: the same as `map`.";
    "map-left" [3 to 3] |session, args| map_side(session, args, 0), "`(map-left f xs y)`: f of each x and the whole y.";
    "map-right" [3 to 3] |session, args| map_side(session, args, 1), "`(map-right f x ys)`: f of the whole x and each y.";
    "apply" [2 to ANY] apply, "`(apply f xs ys ..)`: a list of f of the items at each position.";
    "fold" [2 to 3] |session, args| fold(session, args, false), "`(fold f [init] xs)`: f of the result so far and each x, from the left.";
    "fold-left" [2 to 3] |session, args| fold(session, args, false), "`(fold-left f [init] xs)`: the same as `fold`.";
    "fold-right" [2 to 3] |session, args| fold(session, args, true), "`(fold-right f [init] xs)`: f of each x and the result so far, from the right.";
    "fold-while" [4 to 4] fold_while, "`(fold-while test f init xs)`: `fold`, while the test holds of the result so far.";
    "scan" [2 to 3] |session, args| scan(session, args, false), "`(scan f [init] xs)`: the result of `fold` after each x.";
    "scan-left" [2 to 3] |session, args| scan(session, args, false), "`(scan-left f [init] xs)`: the same as `scan`.";
    "scan-right" [2 to 3] |session, args| scan(session, args, true), "`(scan-right f [init] xs)`: the result of `fold-right` from each x.";
    "prior" [2 to 2] prior, "`(prior f xs)`: f of each x and the one before it; the first is paired with itself.";
}

fn function(value: &Value) -> Result<&Value> {
    if let Value::Function(_) = value { Ok(value) } else { Err(expected("a function", value)) }
}

/// What is iterated over: a vector's items, a dict's values or a table's rows.
fn items(session: &Session, xs: &Value) -> Result<Column> {
    match xs {
        Value::Vector(items) => Ok(items.clone()),
        Value::Dict(dict) => Ok(dict.values().clone()),
        Value::Table(table) => {
            session.reserve(table.len(), (table.fields().len() + 16) * ITEM_BYTES)?;
            Ok(Column::from_list(
                (0..table.len()).map(|row| tables::row(table, row)).collect::<Result<Vec<_>>>()?,
            ))
        }
        _ => Err(expected("a vector or a list", xs)),
    }
}

/// Gathers `count` results, each checked against the limits as it is made.
fn results(
    session: &mut Session,
    count: usize,
    mut next: impl FnMut(&mut Session, usize) -> Result<Value>,
) -> Result<Vec<Value>> {
    session.reserve(count, ITEM_BYTES)?;
    let mut results = Vec::with_capacity(count);
    for index in 0..count {
        let result = next(session, index)?;
        session.admit(&result, &results)?;
        results.push(result);
    }
    Ok(results)
}

/// Calls `f` with each of `xs` in turn at one place of `args`.
fn each(
    session: &mut Session,
    f: &Value,
    mut args: Vec<Value>,
    place: usize,
    xs: &Column,
) -> Result<Vec<Value>> {
    let (mut values, mut f) = (xs.iter(), Repeated::new(f));
    results(session, xs.len(), |session, _| {
        args[place] = values.next().unwrap_or(Value::NULL);
        f.call(session, &args)
    })
}

fn map(session: &mut Session, args: &[Value]) -> Result<Value> {
    let is_iterable =
        |arg: &Value| matches!(arg, Value::Vector(_) | Value::Dict(_) | Value::Table(_));
    let place = args[1..].iter().rposition(is_iterable).unwrap_or(args.len() - 2);
    let (f, last) = (function(&args[0])?, &args[1 + place]);
    let xs = items(session, last)?;
    let mapped = Column::from_list(each(session, f, args[1..].to_vec(), place, &xs)?);
    if let Value::Dict(dict) = last {
        Dict::new(dict.keys().clone(), mapped).map(Value::Dict)
    } else {
        Ok(mapped.into())
    }
}

fn map_side(session: &mut Session, args: &[Value], side: usize) -> Result<Value> {
    let (f, pair) = (function(&args[0])?, &args[1..]);
    match as_vector(&pair[side]) {
        Some(xs) => Ok(collapse(each(session, f, pair.to_vec(), side, xs)?).into()),
        None => session.apply(f, pair),
    }
}

fn apply(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (f, args) = (function(&args[0])?, &args[1..]);
    let Some(len) = args.iter().find_map(as_vector).map(Column::len) else {
        return session.apply(f, args);
    };
    args.iter().filter_map(as_vector).try_for_each(|items| check_lengths(len, items.len()))?;
    let at = |row| {
        args.iter()
            .map(|arg| as_vector(arg).map_or_else(|| arg.clone(), |items| items.value(row)))
            .collect::<Vec<_>>()
    };
    let mut f = Repeated::new(f);
    Ok(Column::from_list(results(session, len, |session, row| f.call(session, &at(row)))?).into())
}

/// One step of a fold. From the right, the item comes first.
#[inline(always)]
fn step(
    session: &mut Session,
    f: &mut Repeated,
    so_far: Option<Value>,
    x: Value,
    from_right: bool,
) -> Result<Value> {
    let Some(so_far) = so_far else { return Ok(x) };
    let result = f.call(session, &if from_right { [x, so_far] } else { [so_far, x] })?;
    session.admit(&result, &[]).map(|()| result)
}

/// The function, the initial value if there is one, and the items.
fn fold_arguments<'a>(
    session: &Session,
    args: &'a [Value],
) -> Result<(&'a Value, Option<Value>, Column)> {
    Ok((
        function(&args[0])?,
        (args.len() == 3).then(|| args[1].clone()),
        items(session, &args[args.len() - 1])?,
    ))
}

fn fold(session: &mut Session, args: &[Value], from_right: bool) -> Result<Value> {
    let (f, mut so_far, xs) = fold_arguments(session, args)?;
    let (mut xs, f) = (xs.iter(), &mut Repeated::new(f));
    while let Some(x) = if from_right { xs.next_back() } else { xs.next() } {
        so_far = Some(step(session, f, so_far, x, from_right)?);
    }
    let Some(result) = so_far else { bail!(Domain, "a fold of no items needs an initial value") };
    Ok(result)
}

fn fold_while(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (test, f, mut so_far) = (function(&args[0])?, function(&args[1])?, args[2].clone());
    let (mut test, f) = (Repeated::new(test), &mut Repeated::new(f));
    for x in items(session, &args[3])?.iter() {
        if !is_true(&test.call(session, std::slice::from_ref(&so_far))?)? {
            break;
        }
        so_far = step(session, f, Some(so_far), x, false)?;
    }
    Ok(so_far)
}

fn builtin_of(f: &Value) -> Option<Builtin> {
    if let Callee::Builtin(builtin) = Callee::of(f)? { Some(*builtin) } else { None }
}

fn scan(session: &mut Session, args: &[Value], from_right: bool) -> Result<Value> {
    let (f, mut so_far, xs) = fold_arguments(session, args)?;
    let mut repeated = Repeated::new(f);
    let mut all = results(session, xs.len(), |session, index| {
        let x = xs.value(if from_right { xs.len() - 1 - index } else { index });
        let result = step(session, &mut repeated, so_far.take(), x, from_right)?;
        Ok(so_far.insert(result).clone())
    })?;
    if from_right {
        all.reverse();
    }
    Ok(
        match matches!(builtin_of(f), Some(Builtin::Add | Builtin::Multiply))
            && !is_list(&xs)
            && !from_right
        {
            true if all.is_empty() => xs.into(),
            true => super::building::widened(&Column::from_list(all))?.into(),
            false => Column::from_list(all).into(),
        },
    )
}

fn prior(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (f, xs) = (function(&args[0])?, items(session, &args[1])?);
    let mut repeated = Repeated::new(f);
    let all = results(session, xs.len(), |session, row| {
        repeated.call(session, &[xs.value(row), xs.value(row.saturating_sub(1))])
    })?;
    let is_comparison =
        builtin_of(f).is_some_and(|builtin| builtin.signature().rule == Rule::Compare);
    Ok(match is_comparison && all.iter().all(|result| result.dtype() == DataType::B8) {
        true => Column::from_values(DataType::B8, all)?.into(),
        false => Column::from_list(all).into(),
    })
}
