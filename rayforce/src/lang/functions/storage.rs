//! Splayed and parted tables.

use std::path::Path;

use super::arguments::{self, symbol, symbols, vector};
use super::files::{readable, writable};
use super::natives;
use crate::data::{Column, Frame, Sym, Value};
use crate::lang::{Locals, Node, Session, Source, code, query};
use crate::plan::Step;
use crate::query::{Store, Table};
use crate::runtime::{Result, bail};
use crate::store::tables::{Key, partitions_lacking, single, table_names};
use crate::store::views;

natives! {
    ".db.splayed.get" [1 to 2] |session, args| splayed(session, readable, &args[0], args.get(1))?.open().map(Value::from), "`(.db.splayed.get dir [symfile])`: a snapshot of a splayed table, whose columns are read when wanted.";
    ".db.splayed.set" [2 to 3] |session, args| write(splayed(session, writable, &args[0], args.get(2))?, &args[1], Store::save), "`(.db.splayed.set dir t [symfile])`: replaces a splayed table, and gives t.";
    ".db.splayed.append" [2 to 3] |session, args| write(splayed(session, writable, &args[0], args.get(2))?, &args[1], Store::append), "`(.db.splayed.append dir t [symfile])`: adds t's rows to a splayed table, and gives t.";
    ".db.splayed.upsert" [3] |session, args| upsert(splayed(session, writable, &args[0], None)?, &args[1], &args[2]), "`(.db.splayed.upsert dir keys t)`: `upsert` on a splayed table; gives t.";
    ".db.parted.get" [2] |session, args| parted(session, readable, args, None)?.open().map(Value::from), "`(.db.parted.get root 'name)`: a snapshot of a parted table, with its keys first.";
    ".db.parted.set" [3 to 4] |session, args| write(parted(session, writable, args, args.get(3))?, &args[2], Store::save), "`(.db.parted.set root 'name t ['by])`: replaces a parted table, and gives t.";
    ".db.parted.append" [3 to 4] |session, args| write(parted(session, writable, args, args.get(3))?, &args[2], Store::append), "`(.db.parted.append root 'name t ['by])`: adds t's rows to their partitions, and gives t.";
    ".db.parted.upsert" [4] |session, args| upsert(parted(session, writable, args, None)?, &args[2], &args[3]), "`(.db.parted.upsert root 'name keys t)`: `upsert` on a parted table, whose key must be among the keys; gives t.";
    ".db.parted.tables" [1] |session, args| Ok(symbol_vector(table_names(readable(session, &args[0])?)?)), "`(.db.parted.tables root)`: the names of the tables in the last partition.";
    ".db.parted.fill" [1] fill, "`(.db.parted.fill root)`: adds an empty table wherever a partition lacks one, and gives those partitions.";
    ".db.column.get" [1] |session, args| single::map(&session.context(), readable(session, &args[0])?).map(Value::Vector), "`(.db.column.get path)`: the vector in a `.col` file, mapped.";
    ".db.column.set" [2] |session, args| single::save(&session.context(), vector(&args[1])?, writable(session, &args[0])?).map(|()| args[1].clone()), "`(.db.column.set path v)`: replaces a `.col` file, and gives v.";
}

type Permit = for<'p> fn(&Session, &'p Value) -> Result<&'p Path>;

fn splayed(
    session: &Session,
    permit: Permit,
    dir: &Value,
    symbols: Option<&Value>,
) -> Result<Store> {
    let store = Store::splayed(permit(session, dir)?).with_options(session.options.clone());
    Ok(symbols
        .map(|path| permit(session, path))
        .transpose()?
        .into_iter()
        .fold(store, Store::symbols))
}

/// The first two arguments are the root and the name.
fn parted(session: &Session, permit: Permit, args: &[Value], by: Option<&Value>) -> Result<Store> {
    let store = Store::parted(permit(session, &args[0])?, symbol(&args[1])?)
        .with_options(session.options.clone());
    Ok(by.map(symbol).transpose()?.into_iter().fold(store, |store, column| store.by(column)))
}

fn write(
    store: Store,
    rows: &Value,
    how: impl FnOnce(&Store, &Table) -> Result<()>,
) -> Result<Value> {
    how(&store, &arguments::table(rows)?.clone().into()).map(|()| rows.clone())
}

fn upsert(store: Store, keys: &Value, rows: &Value) -> Result<Value> {
    write(store, rows, |store, rows| store.upsert(symbols(keys)?, rows))
}

fn symbol_vector(names: Vec<String>) -> Value {
    Value::Vector(names.into_iter().map(Sym::from).collect())
}

/// A parted table's other columns, with no rows.
fn unkeyed(table: &Frame) -> Result<Frame> {
    table.rows(0..0)?.without(table.fields().first().map(|key| &*key.name))
}

fn fill(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (root, mut changed) = (writable(session, &args[0])?, Vec::new());
    for name in table_names(root)? {
        let empty = unkeyed(Store::parted(root, &name).open()?.frame())?.into();
        for (key, dir) in partitions_lacking(root, &name)? {
            // An append cannot undo what another writer has just put there.
            Store::splayed(dir).symbols(root.join(".sym")).append(&empty)?;
            changed.push(key);
        }
    }
    changed.sort_unstable();
    changed.dedup();
    Ok(symbol_vector(changed.iter().map(Key::to_string).collect()))
}

/// `(.db.splayed.delete dir {where: p})` and `(.db.parted.delete root 'name {where: p})`.
pub(in crate::lang) fn delete_stored(
    session: &mut Session,
    node: &Node,
    source: &Source,
    locals: &Locals,
) -> Result<Value> {
    let (head, args) = node.as_call().unwrap_or_default();
    let is_parted = head == ".db.parted.delete";
    let Some((clauses, place)) =
        args.split_last().filter(|(_, place)| place.len() == 1 + usize::from(is_parted))
    else {
        bail!(Domain, "wrong number of arguments: {}", super::help(head).unwrap_or(head))
    };
    let place = place
        .iter()
        .map(|arg| session.evaluate(arg, source, locals))
        .collect::<Result<Vec<_>>>()?;
    let store = if is_parted {
        parted(session, writable, &place, None)
    } else {
        splayed(session, writable, &place[0], None)
    }?;
    store.try_change(|rows| {
        let Step::Scan(table) = rows.step() else { unreachable!("a change starts from a scan") };
        let (delete, source) =
            code::form_on("delete", Value::Table(table.clone()), clauses, source)?;
        match query::lower(session, &delete, &source, locals)?.step() {
            Step::Delete(conditions) => Ok(rows.clone().then(Step::Delete(conditions.clone()))),
            _ => unreachable!("`delete` lowers to its step"),
        }
    })?;
    Ok(Value::NULL)
}

/// `(insert parted key rows)`, which adds rows in memory only.
pub(super) fn insert_parted(
    session: &mut Session,
    table: &Frame,
    key: &Value,
    rows: &Value,
) -> Result<Value> {
    let Some(keys) = table.unread().and_then(|unread| unread.source.partitions()) else {
        bail!(Arity, "rows go at the end of a table that is not parted, as in `(insert t rows)`")
    };
    let Some(key) = Key::of(key)?.value(keys.dtype()) else {
        bail!(Type, "the keys are `{}`, which {key} is not", keys.dtype())
    };
    if let Some(last) = keys.iter().next_back().filter(|last| key.order(last).is_lt()) {
        bail!(Domain, "rows go into the last partition, {last}, or a later one; not into {key}");
    }
    let rows = super::insert(session, &[Value::Table(unkeyed(table)?), rows.clone()])?;
    let rows = arguments::table(&rows)?;
    let key = Column::from_values(keys.dtype(), std::iter::repeat_n(key, rows.len()))?;
    let names = table.fields().iter().map(|field| field.name.clone());
    let rows = Frame::new(names.zip([key].into_iter().chain(rows.held().iter().cloned())))?;
    views::extended(&session.context(), table, &rows).map(Value::Table)
}
