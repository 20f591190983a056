//! Membership, sets, grouping and searching. Null is a value to all of them.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use hashbrown::HashMap;
use rayforce_syntax::{Advice, Builtin, Rule};

use super::arguments::{as_list, as_vector, expected, is_list, vector};
use super::building::{append_all, concat};
use super::sequences::{self, characters, keep, negated, rearranged};
use super::{natives, tables};
use crate::data::{Column, DataType, Dict, Frame, Value};
use crate::exec::vectors;
use crate::kernel::exact::Exact;
use crate::kernel::lists;
use crate::lang::Session;
use crate::lang::limits::ITEM_BYTES;
use crate::plan::{Expr, Relation, Step, Term};
use crate::runtime::{Result, bail};

natives! {
    "in" [2] |session, args| membership(session, &args[0], &args[1]), "`(in x ys)`: whether x, or each x, equals one of ys.";
    "not-in" [2] |session, args| membership(session, &args[0], &args[1]).and_then(|found| negated(session, found)),
        "`(not-in x ys)`: whether x, or each x, equals none of ys.";
    "find" [2] find, "`(find xs y)`: the first position of y, or of each y, in xs; else null.";
    "distinct" [1] |session, args| distinct(session, &args[0]), "`(distinct x)`: each item or row once, in order of first appearance.";
    "diverse" [1] diverse, "`(diverse x)`: whether nothing in x repeats.";
    "union" [2] union, "`(union x y)`: x, then y, without repeats.";
    "sect" [2] |session, args| sift(session, args, true), "`(sect x y)`: the items or rows of x that are in y.";
    "except" [2] |session, args| sift(session, args, false), "`(except x y)`: the items or rows of x that are not in y.";
    "group" [1] |session, args| group(session, vector(&args[0])?).map(Value::Dict), "`(group v)`: a dict from each value to its positions.";
    "bin" [2] |session, args| bisect(session, args, Ordering::Equal, -1), "`(bin v y)`: in sorted v, the last position whose item is at most y; else -1.";
    "binr" [2] |session, args| bisect(session, args, Ordering::Less, 0), "`(binr v y)`: in sorted v, the first position whose item is at least y.";
}

/// Up to this many comparisons are quicker than any index.
const SCANNED: usize = 256;

/// From this many items, filtering them first repays its plan.
const FILTERED: usize = 4096;

/// Any value as a key. Numbers and times are equal by value, and so are symbols and strings.
pub(super) struct Key(pub(super) Value);

fn exact(value: &Value) -> Option<Exact> {
    Some(Exact::new(value.dtype(), value.word()?))
}

/// The sort order of two atoms of one kind.
fn order(a: &Value, b: &Value) -> Ordering {
    let is_nan = |x: Exact| x.compare(x).is_none();
    match exact(a).zip(exact(b)) {
        Some((a, b)) => a.compare(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b))),
        None => (!a.is_null(), a.bytes()).cmp(&(!b.is_null(), b.bytes())),
    }
}

fn same(a: &Value, b: &Value) -> bool {
    let all_same = |a: &Column, b: &Column| {
        a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(&a, &b))
    };
    match (a, b) {
        (Value::I64(a), Value::I64(b)) => a == b,
        (Value::Null(_), _) | (_, Value::Null(_)) => a.is_null() == b.is_null(),
        (Value::Vector(a), Value::Vector(b)) => all_same(a, b),
        (Value::Dict(a), Value::Dict(b)) => {
            all_same(a.keys(), b.keys()) && all_same(a.values(), b.values())
        }
        _ => Rule::Compare
            .result(&[a.dtype(), b.dtype()])
            .map_or_else(|| a == b, |_| order(a, b).is_eq()),
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Key) -> bool {
        same(&self.0, &other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (&self.0, exact(&self.0)) {
            (_, Some(Exact::Float(x))) if x.is_nan() => {}
            (_, Some(Exact::Float(x))) if x.fract() != 0.0 => x.to_bits().hash(state),
            (_, Some(Exact::Float(x))) => (x as i128).hash(state),
            (_, Some(Exact::Integer(n))) => n.hash(state),
            // A whole decimal hashes as its integer does.
            (_, Some(decimal @ Exact::Decimal(_))) => match decimal.word_in(DataType::I64) {
                Some(whole) => i128::from(whole as i64).hash(state),
                None => decimal.finest().hash(state),
            },
            (Value::Vector(items), _) => items.iter().for_each(|item| Key(item).hash(state)),
            (Value::Dict(dict), _) => Key(dict.values().clone().into()).hash(state),
            (other, _) => other.bytes().hash(state),
        }
    }
}

fn are_comparable(a: &Column, b: &Column) -> bool {
    let is_typed =
        |items: &Column| !(is_list(items) || (items.is_empty() && items.dtype() == DataType::I64));
    !is_typed(a) || !is_typed(b) || Rule::Compare.result(&[a.dtype(), b.dtype()]).is_some()
}

/// The first position in `items` of each of `wanted`, or null.
pub(super) fn positions(session: &mut Session, items: &Column, wanted: &Column) -> Result<Column> {
    // Other unlike types just never match, but 1.5 would be taken to match 1.5m.
    if let Some(advice) = Advice::of(Rule::Compare, &[items.dtype(), wanted.dtype()]) {
        bail!(Type, "{}; {}", advice.problem(), advice.cure());
    }
    if items.len().saturating_mul(wanted.len()) <= SCANNED {
        let items: Vec<Value> = items.iter().collect();
        return Ok(wanted
            .iter()
            .map(|value| Some(items.iter().position(|item| same(item, &value))? as i64))
            .collect());
    }
    if !is_list(items) && !is_list(wanted) && are_comparable(items, wanted) {
        if wanted.len() > SCANNED || items.len() < FILTERED {
            return vectors::find(&session.context(), items, wanted);
        }
        // A scan for the few that are wanted is far quicker than an index of all the items.
        let is_wanted = session
            .planned(Term::Call(Builtin::In), &[items.clone().into(), wanted.clone().into()])?;
        let rows = session.positions_where(&is_wanted)?;
        let candidates = session.gather(items, &rows)?;
        let found = vectors::find(&session.context(), &candidates, wanted)?;
        return session.gather(&rows, &found);
    }
    session.reserve(items.len(), 2 * ITEM_BYTES)?;
    let firsts: HashMap<Key, i64> =
        items.iter().enumerate().rev().map(|(row, item)| (Key(item), row as i64)).collect();
    Ok(wanted.iter().map(|value| firsts.get(&Key(value)).copied()).collect())
}

/// Applies `search` to a vector, or to one value as a vector of it.
fn each(
    session: &mut Session,
    x: &Value,
    search: impl FnOnce(&mut Session, &Column) -> Result<Column>,
) -> Result<Value> {
    match x {
        Value::Vector(items) => search(session, items).map(Value::Vector),
        _ => append_all(session, std::slice::from_ref(x))
            .and_then(|one| search(session, &one))
            .map(|found| found.value(0)),
    }
}

fn find(session: &mut Session, args: &[Value]) -> Result<Value> {
    match args {
        [Value::Str(_), Value::Str(_)] => session.builtin(Builtin::StrFind, args),
        // A vector that is itself an item of the list is found whole.
        [Value::Vector(items), y @ Value::Vector(wanted)]
            if is_list(items)
                && !items.is_empty()
                && !is_list(wanted)
                && items.iter().all(|item| as_vector(&item).is_some()) =>
        {
            Ok(items.iter().position(|item| same(&item, y)).map(|row| row as i64).into())
        }
        _ => {
            each(session, &args[1], |session, wanted| positions(session, vector(&args[0])?, wanted))
        }
    }
}

/// No vector is an item of a vector, so among atoms the search descends into `x`.
fn membership(session: &mut Session, x: &Value, set: &Value) -> Result<Value> {
    match as_list(x)
        .filter(|list| as_list(set).is_none() && list.iter().any(|item| as_vector(&item).is_some()))
    {
        Some(list) => list
            .iter()
            .map(|item| membership(session, &item, set))
            .collect::<Result<Vec<_>>>()
            .map(Value::list),
        None => contains(session, x, set),
    }
}

fn contains(session: &mut Session, x: &Value, set: &Value) -> Result<Value> {
    if let (Value::Vector(items), Value::Vector(set)) = (x, set)
        && let Some(found) = session.small.contains(items, set)
    {
        return found.map(Value::Vector);
    }
    let set = match set {
        Value::Table(table) if let [only] = table.columns()? => only.clone(),
        Value::Dict(_) | Value::Table(_) | Value::Function(_) | Value::Handle(_) => {
            return Err(expected("an atom or a vector", set));
        }
        _ => append_all(session, std::slice::from_ref(set))?,
    };
    each(session, x, |session, items| {
        let is_quick = items.len() > SCANNED
            && set.len() <= SCANNED
            && !is_list(items)
            && !is_list(&set)
            && are_comparable(items, &set);
        let found = match is_quick {
            true => session
                .planned(Term::Call(Builtin::In), &[items.clone().into(), set.clone().into()])?,
            false => {
                let positions = positions(session, &set, items)?.into();
                session
                    .builtin(Builtin::IsNull, &[positions])
                    .and_then(|missing| negated(session, missing))?
            }
        };
        vector(&found).cloned()
    })
}

fn distinct(session: &mut Session, x: &Value) -> Result<Value> {
    let of_table = |session: &mut Session, table: Frame| {
        session.options.run(&Relation::scan(table).then(Step::Distinct(Vec::new())))
    };
    match x {
        Value::Table(table) if table.columns()?.iter().any(is_list) => {
            let firsts =
                first_positions(session, &tables::rows_as_lists(session, table.columns()?)?)?;
            rearranged(x, |items| session.gather(items, &firsts))
        }
        Value::Table(table) => of_table(session, table.clone()).map(Value::Table),
        Value::Vector(_) | Value::Str(_) => {
            rearranged(x, |items| match session.small.keys(items) {
                Some(keys) => {
                    let mut firsts = Vec::with_capacity(keys.len());
                    lists::pick(Builtin::Distinct, 0, &keys, &mut firsts);
                    session.small.gather(items, &firsts).unwrap_or_else(|| Ok(items.clone()))
                }
                None if is_list(items) => first_positions(session, items)
                    .and_then(|firsts| session.gather(items, &firsts)),
                None => Ok(of_table(session, Frame::new([("x".into(), items.clone())])?)?
                    .columns()?[0]
                    .clone()),
            })
        }
        _ => Err(expected("a vector or a table", x)),
    }
}

fn first_positions(session: &mut Session, items: &Column) -> Result<Column> {
    let firsts = positions(session, items, items)?;
    Ok(firsts
        .iter()
        .zip(0..)
        .filter(|(first, row)| first.as_i64() == Some(*row))
        .map(|(_, row)| row)
        .collect::<Vec<i64>>()
        .into())
}

fn diverse(session: &mut Session, args: &[Value]) -> Result<Value> {
    let Some(len) = sequences::length(&args[0]) else { return Ok(Value::B8(true)) };
    Ok(Value::B8(sequences::length(&distinct(session, &args[0])?) == Some(len)))
}

fn union(session: &mut Session, args: &[Value]) -> Result<Value> {
    let both = match args {
        [Value::Table(_), Value::Table(_)] | [Value::Str(_), Value::Str(_)] => {
            concat(session, &args[0], &args[1])?
        }
        _ => {
            let (x, y) = (append_all(session, &args[..1])?, append_all(session, &args[1..])?);
            let both = append_all(session, args)?;
            if is_list(&x) || is_list(&y) || !is_list(&both) {
                both
            } else {
                super::building::widened(&both)?
            }
            .into()
        }
    };
    distinct(session, &both)
}

fn sift(session: &mut Session, args: &[Value], keeps_found: bool) -> Result<Value> {
    let (x, y): (Value, Value) = match args {
        [Value::Table(a), Value::Table(b)] => {
            let same_order = a
                .fields()
                .iter()
                .map(|field| tables::column(b, &field.name).cloned())
                .collect::<Result<Vec<_>>>()?;
            (
                tables::rows_as_lists(session, a.columns()?)?.into(),
                tables::rows_as_lists(session, &same_order)?.into(),
            )
        }
        [Value::Str(a), Value::Str(b)] => (characters(a).into(), characters(b).into()),
        _ => (vector(&args[0])?.clone().into(), args[1].clone()),
    };
    let found = contains(session, &x, &y)?;
    let mask = if keeps_found { found } else { negated(session, found)? };
    keep(session, &args[0], &mask)
}

pub(super) fn group(session: &mut Session, items: &Column) -> Result<Dict> {
    let keys = if is_list(items) { positions(session, items, items)? } else { items.clone() };
    if let Some(keys) = session.small.keys(&keys).filter(|keys| keys.len() <= SCANNED / 8) {
        let mut firsts = Vec::new();
        lists::pick(Builtin::Distinct, 0, &keys, &mut firsts);
        let members = firsts.iter().map(|&first| {
            Column::from(Vec::from_iter(
                (0..keys.len()).filter(|&row| keys[row] == keys[first]).map(|row| row as i64),
            ))
        });
        let firsts = firsts.iter().map(|&row| row as i64).collect::<Vec<_>>().into();
        return Dict::new(
            session.gather(items, &firsts)?,
            Column::from_list(members.map(Value::Vector)),
        );
    }
    let rows = vectors::row_numbers_below(&session.context(), items.len())?;
    let outputs = vec![
        ("first".into(), Expr::call(Builtin::First, vec![Expr::name("row")])),
        ("rows".into(), Expr::name("row")),
    ];
    let select = crate::plan::Select {
        by: vec![("key".into(), Expr::name("key"))],
        outputs,
        ..Default::default()
    };
    let groups =
        session.select(Frame::new([("key".into(), keys), ("row".into(), rows)])?, select)?;
    Dict::new(session.gather(items, &groups.columns()?[1])?, groups.columns()?[2].clone())
}

/// How many items are at most `passed` against each y, plus `offset`.
fn bisect(session: &mut Session, args: &[Value], passed: Ordering, offset: i64) -> Result<Value> {
    let Some(items) = as_vector(&args[0]).filter(|items| !is_list(items)) else {
        return Err(expected("a vector", &args[0]));
    };
    if as_list(&args[1]).is_some() || args[1].dtype() == DataType::Any {
        return Err(expected("an atom or a vector", &args[1]));
    }
    each(session, &args[1], |session, wanted| {
        if !are_comparable(items, wanted) {
            bail!(Type, "cannot compare `{}` with `{}`", items.dtype(), wanted.dtype());
        }
        Column::from_fn(&session.context(), wanted.len(), |row| {
            let (wanted, mut low, mut high) = (wanted.value(row), 0, items.len());
            while low < high {
                let middle = low.midpoint(high);
                if order(&items.value(middle), &wanted) <= passed {
                    low = middle + 1
                } else {
                    high = middle
                }
            }
            low as i64 + offset
        })
    })
}
