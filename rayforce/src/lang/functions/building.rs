//! Makes vectors and lists out of other values.

use rayforce_syntax::{Builtin, Rule};

use super::arguments::{self, as_vector, check_lengths, integer, integers, is_list, vector};
use super::{ANY, natives, storage, tables, variables};
use crate::data::{Column, DataType, MORSEL, Value};
use crate::kernel::constant;
use crate::lang::limits::ITEM_BYTES;
use crate::lang::{Session, code, query};
use crate::plan::Term;
use crate::runtime::{Result, bail};

natives! {
    "list" [0 to ANY] |_, args| Ok(Value::list(args.iter().cloned())), "`(list x ..)`: a list of any values.";
    "enlist" [0 to ANY] |_, args| Ok(enlist(args.to_vec()).into()), "`(enlist x ..)`: a vector if the atoms share a type, else a list.";
    "concat" [2] |session, args| concat(session, &args[0], &args[1]),
        "`(concat x y)`: y appended to x; strings join, tables append by name, and dicts merge. In a query it joins text row by row.";
    "raze" [1] raze, "`(raze list)`: `concat` of all its items.";
    "cross" [2] cross, "`(cross x y)`: every pair, with x varying slowest.";
    "insert" [2 to 3] insert, "`(insert x [i] y)`: x with y appended, or put before i; for a table, y is rows, and i a partition if it is parted. `'name` rebinds it.";
    "rand" [2] rand, "`(rand n m)`: n random integers from 0 to m - 1.";
    "guid" [1] guid, "`(guid n)`: n random guids.";
}

/// A vector if the items are atoms of one type, and otherwise a list.
pub(in crate::lang) fn collapse(items: Vec<Value>) -> Column {
    let typed = items
        .iter()
        .map(Value::dtype)
        .find(|&dtype| dtype != DataType::Null)
        .filter(|dtype| dtype.is_atom());
    match typed
        .filter(|&dtype| items.iter().all(|item| [dtype, DataType::Null].contains(&item.dtype())))
    {
        Some(dtype) => Column::from_values(dtype, items).expect("the items have the column's type"),
        None => Column::from_list(items),
    }
}

/// Like [`collapse`], where `i64` also joins `f64`.
pub(in crate::lang) fn enlist(mut items: Vec<Value>) -> Column {
    let has = |dtype| items.iter().any(|item| item.dtype() == dtype);
    if has(DataType::Null) {
        return Column::from_list(items);
    }
    if has(DataType::F64)
        && items.iter().all(|item| matches!(item.dtype(), DataType::I64 | DataType::F64))
    {
        items.iter_mut().for_each(|item| *item = item.as_f64().into());
    }
    collapse(items)
}

/// A list of atoms of one kind, as a vector of the type that holds them all.
pub(super) fn widened(list: &Column) -> Result<Column> {
    match list.iter().try_fold(DataType::Null, |all, item| Rule::Fill.result(&[all, item.dtype()]))
    {
        Some(DataType::Null) => Column::from_values(DataType::I64, list.iter()),
        Some(dtype) if dtype.is_atom() => {
            let cast = |item: Value| {
                if item.dtype().is_text() { Ok(item) } else { constant::cast(&item, dtype) }
            };
            Column::from_values(dtype, list.iter().map(cast).collect::<Result<Vec<_>>>()?)
        }
        _ => Ok(list.clone()),
    }
}

/// A list as a table holds it: like atoms are a vector, and like vectors are typed lists.
pub(in crate::lang) fn as_column(items: Column) -> Column {
    if items.dtype() != DataType::Any || items.is_empty() {
        return items;
    }
    let is_telling = |item: &Value| {
        as_vector(item).is_none_or(|items| !items.is_empty()) && *item != Value::NULL
    };
    let dtype = items.iter().find(is_telling).unwrap_or_else(|| items.value(0)).dtype();
    match dtype != DataType::Null
        && items.iter().filter(is_telling).all(|item| item.dtype() == dtype)
    {
        true => Column::from_values(dtype, items.iter()).unwrap_or(items),
        false => items,
    }
}

/// The items of vectors, and the atoms, in turn. It is a vector if they are of one type.
pub(in crate::lang) fn append_all(session: &mut Session, values: &[Value]) -> Result<Column> {
    let column =
        |value: &Value| as_vector(value).cloned().unwrap_or_else(|| collapse(vec![value.clone()]));
    let mut columns: Vec<Column> = values.iter().map(column).collect();
    let len = columns.iter().map(Column::len).fold(0, usize::saturating_add);
    // `[]` has no type to disagree with.
    if len > 0 {
        columns.retain(|column| !(column.is_empty() && column.dtype() == DataType::I64));
    }
    match &columns[..] {
        [first, rest @ ..] if rest.iter().all(|other| other.dtype() == first.dtype()) => {
            session.reserve(len, 1)?;
            rest.iter().try_fold(first.clone(), |all, more| all.append_in(&session.context(), more))
        }
        _ => session
            .reserve(len, ITEM_BYTES)
            .map(|()| Column::from_list(columns.iter().flat_map(Column::iter))),
    }
}

pub(super) fn concat(session: &mut Session, x: &Value, y: &Value) -> Result<Value> {
    let is_strings =
        |value: &Value| as_vector(value).is_some_and(|items| items.dtype() == DataType::Str);
    match (x, y) {
        (Value::Vector(a), Value::Vector(b))
            if a.dtype() == b.dtype()
                && a.len() + b.len() <= MORSEL / 16
                && let (Some(first), Some(second)) = (a.plain_words(), b.plain_words()) =>
        {
            Ok(Column::from_word_vec(a.dtype(), [first, second].concat()).into())
        }
        (Value::Str(a), Value::Str(b)) => {
            session.reserve(a.len() + b.len(), 1).map(|()| [&**a, b].concat().into())
        }
        (Value::Str(_), other) | (other, Value::Str(_)) if is_strings(other) => {
            session.pervade(&Term::Call(Builtin::Concat), &[x.clone(), y.clone()])
        }
        (Value::Table(a), Value::Table(b)) => {
            let same_names = a.fields().len() == b.fields().len()
                && b.fields().iter().all(|field| a.position(&field.name).is_some());
            if !same_names {
                bail!(Value, "`concat` needs tables with the same column names");
            }
            insert(session, &[x.clone(), y.clone()])
        }
        (Value::Dict(a), Value::Dict(b)) => tables::merged(session, a, b).map(Value::Dict),
        (Value::Table(_) | Value::Dict(_), other) | (other, Value::Table(_) | Value::Dict(_))
            if arguments::as_list(other).is_none() =>
        {
            bail!(Type, "cannot concat `{}` and `{}`", super::type_name(x), super::type_name(y))
        }
        _ => append_all(session, &[x.clone(), y.clone()]).map(Value::Vector),
    }
}

fn raze(session: &mut Session, args: &[Value]) -> Result<Value> {
    let Some(list) = arguments::as_list(&args[0]).filter(|list| !list.is_empty()) else {
        return Ok(args[0].clone());
    };
    session.reserve(list.len(), ITEM_BYTES)?;
    let items: Vec<Value> = list.iter().collect();
    if items.iter().all(|item| matches!(item, Value::Str(_))) {
        session.reserve(items.iter().map(super::sequences::count).sum(), 1)?;
        return Ok(items.iter().filter_map(Value::as_str).collect::<String>().into());
    }
    match items.iter().all(|item| matches!(item, Value::Table(_) | Value::Dict(_))) {
        true => {
            items[1..].iter().try_fold(items[0].clone(), |all, more| concat(session, &all, more))
        }
        false => append_all(session, &items).map(Value::Vector),
    }
}

fn cross(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (xs, ys) = (append_all(session, &args[..1])?, append_all(session, &args[1..])?);
    session.reserve(xs.len().saturating_mul(ys.len()), 8 * ITEM_BYTES)?;
    let pairs = xs.iter().flat_map(|x| ys.iter().map(move |y| Value::list([x.clone(), y])));
    pairs.map(|pair| session.tick().map(|()| pair)).collect::<Result<Vec<_>>>().map(Value::list)
}

/// `y` as items for `target`. In a list, it is one item unless `is_several`.
pub(super) fn fitted(
    session: &mut Session,
    target: &Column,
    y: &Value,
    is_several: bool,
) -> Result<Column> {
    let (to, from) = (target.dtype(), as_vector(y).map_or(y.dtype(), Column::dtype));
    if is_list(target) {
        return Ok(as_vector(y).filter(|_| is_several).map_or_else(
            || Column::from_list([y.clone()]),
            |items| Column::from_list(items.iter()),
        ));
    }
    if !rayforce_syntax::can_assign(from, to) || (from != to && from.is_text()) {
        bail!(Type, "a vector of `{to}` cannot hold `{}`", super::type_name(y));
    }
    let cast = if from == to {
        y.clone()
    } else {
        session.pervade(&Term::Cast(to), std::slice::from_ref(y))?
    };
    append_all(session, &[cast])
}

pub(in crate::lang) fn insert(session: &mut Session, args: &[Value]) -> Result<Value> {
    if variables::is_table(session, &args[0]) {
        if let [target, key, rows] = args {
            return variables::changing(session, target, |session, table| {
                storage::insert_parted(session, arguments::table(table)?, key, rows)
            });
        }
        let (call, source) = code::call_of("insert", args);
        return query::run(session, &call, &source, &[]);
    }
    variables::changing(session, &args[0], |session, target| {
        let (items, y) = (vector(target)?, &args[args.len() - 1]);
        let (len, positions) = (items.len(), args.get(1).filter(|_| args.len() == 3));
        let position = |value: &Value| match usize::try_from(integer(value)?) {
            Ok(position) if position <= len => Ok(position),
            _ => bail!(Range, "cannot insert at {value} among {len} items"),
        };
        let Some(positions) = positions.filter(|positions| as_vector(positions).is_some()) else {
            let (at, new) =
                (positions.map_or(Ok(len), position)?, fitted(session, items, y, false)?);
            return append_all(
                session,
                &[items.slice(0..at), new, items.slice(at..len)].map(Value::Vector),
            )
            .map(Value::Vector);
        };
        let (positions, new) = (integers(positions)?, fitted(session, items, y, true)?);
        if as_vector(y).is_some() {
            check_lengths(positions.len(), new.len())?;
        }
        // A new item sorts before the old one at its position.
        let new_items = positions
            .iter()
            .enumerate()
            .map(|(index, at)| Ok((position(&at)?, len + index.min(new.len() - 1))));
        let mut order =
            new_items.chain((0..len).map(|at| Ok((at, at)))).collect::<Result<Vec<_>>>()?;
        order.sort_by_key(|&(at, _)| at);
        let all = append_all(session, &[items.clone().into(), new.into()])?;
        session
            .gather(
                &all,
                &order.into_iter().map(|(_, item)| item as i64).collect::<Vec<_>>().into(),
            )
            .map(Value::Vector)
    })
}

fn rand(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (count, bound) = (arguments::count(&args[0])?, integer(&args[1])?);
    if bound < 1 {
        bail!(Domain, "there is no integer from 0 to below {bound}");
    }
    let mut random = session.random.fork();
    Column::from_fn(&session.context(), count, |_| random.i64(0..bound)).map(Value::Vector)
}

fn guid(session: &mut Session, args: &[Value]) -> Result<Value> {
    let count = arguments::count(&args[0])?;
    session.reserve(count, 16)?;
    let guids = (0..count).map(|_| crate::data::Guid(uuid::Uuid::new_v4().into_bytes()));
    Ok(Value::Vector(guids.collect()))
}
