//! Dicts and tables as values.

use super::arguments::{
    self, as_vector, check_lengths, expected, integer, integers, is_list, symbol, symbols, vector,
};
use super::building::{append_all, as_column, collapse};
use super::natives;
use super::search::{group, positions};
use super::sequences::{keep, rearranged};
use crate::data::{Column, DataType, Dict, Frame, Sym, Value};
use crate::lang::Session;
use crate::lang::limits::ITEM_BYTES;
use crate::plan::suggestion;
use crate::runtime::{Result, bail, error};

natives! {
    "dict" [2] dict, "`(dict keys values)`: a dict; an atom for the values repeats.";
    "key" [1] |_, args| keys(&args[0]), "`(key x)`: a dict's keys, or a table's column names.";
    "cols" [1] |_, args| arguments::table(&args[0]).and_then(|_| keys(&args[0])), "`(cols t)`: the names of the columns.";
    "value" [1] values, "`(value x)`: a list of a dict's values, or of a table's columns.";
    "remove" [2] |session, args| remove(session, &args[0], &args[1]), "`(remove x k)`: a dict without these keys, or a vector without these positions.";
    "table" [2] |_, args| table(&args[0], vector(&args[1])?), "`(table names columns)`: a table of a list of vectors.";
    "row" [2] |session, args| integer(&args[1]).and_then(|_| at(session, arguments::table(&args[0])?, &args[1])), "`(row t i)`: a row, as a dict.";
    "xcol" [2] xcol, "`(xcol t names)`: t with all its columns renamed.";
    "xcols" [2] xcols, "`(xcols t names)`: only these columns, in this order.";
    "xkey" [2] xkey, "`(xkey t columns)`: a dict from each key to the rest of its row.";
    "xgroup" [2] xgroup, "`(xgroup t columns)`: a dict from each key to a table of its rows.";
    "modify" [3] modify, "`(modify t 'column f)`: t with a column replaced by f of it.";
}

fn names(table: &Frame) -> impl Iterator<Item = Sym> {
    table.fields().iter().map(|field| field.name.clone())
}

pub(super) fn column<'t>(table: &'t Frame, name: &str) -> Result<&'t Column> {
    let known = table.fields().iter().map(|field| field.name.as_str());
    let unknown = || error!(Domain, "there is no column `{name}`{}", suggestion(name, known));
    table.column(table.position(name).ok_or_else(unknown)?)
}

pub(super) fn map_columns(
    table: &Frame,
    map: impl FnMut(&Column) -> Result<Column>,
) -> Result<Frame> {
    Frame::new(names(table).zip(table.columns()?.iter().map(map).collect::<Result<Vec<_>>>()?))
}

/// A dict from the column names to these values.
pub(super) fn dict_of(table: &Frame, values: impl Iterator<Item = Value>) -> Result<Value> {
    Dict::new(names(table).collect(), Column::from_list(values)).map(Value::Dict)
}

pub(super) fn row(table: &Frame, row: usize) -> Result<Value> {
    let value = |position| Ok(table.slice(position, row..row + 1)?.value(0));
    dict_of(table, (0..table.fields().len()).map(value).collect::<Result<Vec<_>>>()?.into_iter())
}

/// A list with a list of each row's values.
pub(super) fn rows_as_lists(session: &Session, columns: &[Column]) -> Result<Column> {
    let len = columns.first().map_or(0, Column::len);
    session.reserve(len, (columns.len() + 8) * ITEM_BYTES)?;
    Ok(Column::from_list(
        (0..len).map(|row| Value::list(columns.iter().map(|column| column.value(row)))),
    ))
}

pub(super) fn table(names: &Value, columns: &Column) -> Result<Value> {
    let names = vector(names).and_then(|_| symbols(names))?;
    if names.len() != columns.len() {
        bail!(Domain, "{} names do not fit {} columns", names.len(), columns.len());
    }
    // Atoms alone make one row.
    let is_one_row = columns.iter().all(|column| as_vector(&column).is_none());
    let columns = columns.iter().map(|column| {
        Ok(as_column(if is_one_row { collapse(vec![column]) } else { vector(&column)?.clone() }))
    });
    Frame::new(names.into_iter().zip(columns.collect::<Result<Vec<_>>>()?)).map(Value::Table)
}

pub(super) fn at(session: &mut Session, table: &Frame, index: &Value) -> Result<Value> {
    let check = |index: &Value| match usize::try_from(integer(index)?) {
        Ok(row) if row < table.len() => Ok(row),
        _ => bail!(Domain, "there is no row {index} among {}", table.len()),
    };
    match index {
        _ if let Some(name) = index.as_sym() => Ok(column(table, name)?.clone().into()),
        Value::Vector(names) if names.dtype() == DataType::Sym => symbols(index)?
            .iter()
            .map(|name| Ok(column(table, name)?.clone().into()))
            .collect::<Result<Vec<_>>>()
            .map(Value::list),
        Value::Vector(_) => {
            let (rows, stats) = (integers(index)?, integers(index)?.stats());
            let null = (stats.null_count > 0).then(|| Value::Null(rows.dtype()));
            stats
                .range
                .iter()
                .flat_map(|(min, max)| [min, max])
                .chain(&null)
                .try_for_each(|row| check(row).map(drop))?;
            map_columns(table, |column| session.gather(column, rows)).map(Value::Table)
        }
        _ => row(table, check(index)?),
    }
}

fn dict(session: &mut Session, args: &[Value]) -> Result<Value> {
    let keys = vector(&args[0])?;
    let values = match as_vector(&args[1]) {
        Some(values) => values.clone(),
        None => session.gather_by(&collapse(vec![args[1].clone()]), keys.len(), |_| 0)?,
    };
    Dict::new(keys.clone(), values).map(Value::Dict)
}

fn keys(x: &Value) -> Result<Value> {
    match x {
        Value::Dict(dict) => Ok(dict.keys().clone().into()),
        Value::Table(table) => Ok(Value::Vector(names(table).collect())),
        _ => Err(expected("a dict or a table", x)),
    }
}

fn values(session: &mut Session, args: &[Value]) -> Result<Value> {
    match &args[0] {
        Value::Dict(dict) => session
            .reserve(dict.values().len(), ITEM_BYTES)
            .map(|()| Value::list(dict.values().iter())),
        Value::Table(table) => Ok(Value::list(table.columns()?.iter().cloned().map(Value::Vector))),
        other => Err(expected("a dict or a table", other)),
    }
}

/// Where each of these keys is. A key of another kind is absent.
fn key_positions(session: &mut Session, dict: &Dict, keys: &Column) -> Result<Column> {
    match positions(session, dict.keys(), keys) {
        Err(error) if error.kind() == crate::runtime::ErrorKind::Type => {
            Ok(keys.iter().map(|_| None::<i64>).collect())
        }
        found => found,
    }
}

/// A vector is several keys, unless the dict's keys are vectors themselves.
fn several<'k>(dict: &Dict, key: &'k Value) -> Option<&'k Column> {
    let has_vectors = dict.keys().get(0).is_some_and(|first| as_vector(&first).is_some());
    as_vector(key).filter(|keys| {
        !has_vectors || (is_list(keys) && keys.iter().all(|key| as_vector(&key).is_some()))
    })
}

pub(super) fn look_up(session: &mut Session, dict: &Dict, key: &Value) -> Result<Value> {
    let value = |position: Value| {
        position.as_i64().map_or(Value::Null(crate::data::DataType::I64), |position| {
            dict.values().value(position as usize)
        })
    };
    match several(dict, key) {
        Some(keys) => {
            session.reserve(keys.len(), ITEM_BYTES)?;
            Ok(Value::list(key_positions(session, dict, keys)?.iter().map(value)))
        }
        None => Ok(value(key_positions(session, dict, &collapse(vec![key.clone()]))?.value(0))),
    }
}

pub(super) fn remove(session: &mut Session, x: &Value, which: &Value) -> Result<Value> {
    let one = || collapse(vec![which.clone()]);
    let (mut kept, doomed) = match x {
        Value::Dict(dict) => (
            vec![true; dict.keys().len()],
            key_positions(session, dict, &several(dict, which).cloned().unwrap_or_else(one))?,
        ),
        Value::Vector(items) => (
            vec![true; items.len()],
            integers(&as_vector(which).cloned().unwrap_or_else(one).into())?.clone(),
        ),
        _ => return Err(expected("a dict or a vector", x)),
    };
    for position in doomed.iter().filter_map(|position| position.as_i64()) {
        match usize::try_from(position).ok().and_then(|position| kept.get_mut(position)) {
            Some(kept) => *kept = false,
            None => bail!(Index, "there is no item {position} to remove"),
        }
    }
    keep(session, x, &Value::Vector(kept.into_iter().collect()))
}

/// `a`'s entries with `b`'s values where they share a key, then `b`'s others.
pub(super) fn merged(session: &mut Session, a: &Dict, b: &Dict) -> Result<Dict> {
    let (mut values, mut added) = (a.values().iter().collect::<Vec<_>>(), Vec::new());
    for (index, position) in key_positions(session, a, b.keys())?.iter().enumerate() {
        match position.as_i64() {
            Some(position) => values[position as usize] = b.values().value(index),
            None => {
                values.push(b.values().value(index));
                added.push(index as i64);
            }
        }
    }
    let added = session.gather(b.keys(), &added.into())?;
    let keys = if a.keys().is_empty() {
        added
    } else {
        append_all(session, &[a.keys().clone().into(), added.into()])?
    };
    Dict::new(keys, Column::from_list(values))
}

fn xcol(_: &mut Session, args: &[Value]) -> Result<Value> {
    let (table, names) = (arguments::table(&args[0])?, symbols(&args[1])?);
    check_lengths(names.len(), table.fields().len())?;
    Frame::new(names.into_iter().zip(table.columns()?.iter().cloned())).map(Value::Table)
}

fn chosen(table: &Frame, names: Vec<Sym>) -> Result<Frame> {
    Frame::new(
        names
            .into_iter()
            .map(|name| Ok((name.clone(), column(table, &name)?.clone())))
            .collect::<Result<Vec<_>>>()?,
    )
}

fn xcols(_: &mut Session, args: &[Value]) -> Result<Value> {
    chosen(arguments::table(&args[0])?, symbols(&args[1])?).map(Value::Table)
}

/// Each row's key: its value in one column, or a list of its values in several.
fn row_keys(session: &Session, table: &Frame, names: &Value) -> Result<Column> {
    match chosen(table, symbols(names)?)?.columns()? {
        [] => bail!(Domain, "a key needs at least one column"),
        [only] => session.reserve(only.len(), ITEM_BYTES).map(|()| Column::from_list(only.iter())),
        several => rows_as_lists(session, several),
    }
}

fn xkey(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (table, key_names) = (arguments::table(&args[0])?, symbols(&args[1])?);
    let keys = row_keys(session, table, &args[1])?;
    if let Some((_, row)) = positions(session, &keys, &keys)?
        .iter()
        .zip(0..)
        .find(|(first, row)| first.as_i64() != Some(*row))
    {
        bail!(Domain, "the key {} is repeated", keys.value(row as usize));
    }
    let rest = chosen(table, names(table).filter(|name| !key_names.contains(name)).collect())?;
    session.reserve(keys.len(), (rest.fields().len() + 16) * ITEM_BYTES)?;
    let rows = (0..keys.len()).map(|index| row(&rest, index)).collect::<Result<Vec<_>>>()?;
    Dict::new(keys, Column::from_list(rows)).map(Value::Dict)
}

fn xgroup(session: &mut Session, args: &[Value]) -> Result<Value> {
    let keys = row_keys(session, arguments::table(&args[0])?, &args[1])?;
    let groups = group(session, &keys)?;
    let tables = groups
        .values()
        .iter()
        .map(|rows| rearranged(&args[0], |column| session.gather(column, vector(&rows)?)));
    Dict::new(groups.keys().clone(), Column::from_list(tables.collect::<Result<Vec<_>>>()?))
        .map(Value::Dict)
}

fn modify(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (table, name) = (arguments::table(&args[0])?, symbol(&args[1])?);
    let new = match session.apply(&args[2], &[column(table, name)?.clone().into()])? {
        Value::Vector(items) => {
            check_lengths(items.len(), table.len()).map(|()| as_column(items))?
        }
        atom => session.gather_by(&collapse(vec![atom]), table.len(), |_| 0)?,
    };
    let columns = names(table)
        .zip(table.columns()?)
        .map(|(known, old)| (known.clone(), if known == *name { &new } else { old }.clone()));
    Frame::new(columns).map(Value::Table)
}
