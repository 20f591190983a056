//! Sorts and ranks. All are stable, and null sorts lowest.

use rayforce_syntax::Builtin;

use super::arguments::{self, expected, integer, is_list, symbols, table};
use super::building::widened;
use super::sequences::{characters, rearranged};
use super::{natives, tables};
use crate::data::{Column, Frame, Sym, Value};
use crate::exec::vectors;
use crate::kernel::lists;
use crate::lang::Session;
use crate::plan::{Expr, Select, SortKey, Take};
use crate::runtime::{Result, bail};

natives! {
    "asc" [1] |session, args| sorted(session, &args[0], false), "`(asc v)`: v, least first.";
    "desc" [1] |session, args| sorted(session, &args[0], true), "`(desc v)`: v, greatest first.";
    "iasc" [1] |session, args| order(session, &sortable(&args[0])?, false).map(Value::Vector), "`(iasc v)`: the positions that sort v, least first.";
    "idesc" [1] |session, args| order(session, &sortable(&args[0])?, true).map(Value::Vector), "`(idesc v)`: the positions that sort v, greatest first.";
    "rank" [1] |session, args| ranks(session, &args[0]).map(Value::Vector),
        "`(rank v)`: each item's position in ascending order, from 0. In a window, `(rank)` is the place of the row's first tie, from 1.";
    "xrank" [2] xrank, "`(xrank n v)`: which of n buckets, by rank, each item is in.";
    "top" [2] |session, args| best(session, args, true), "`(top v n)`: the n greatest values that are not null.";
    "bot" [2] |session, args| best(session, args, false), "`(bot v n)`: the n least values that are not null.";
    "xasc" [2] |session, args| sorted_table(session, args, false), "`(xasc t columns)`: t sorted by these columns, least first.";
    "xdesc" [2] |session, args| sorted_table(session, args, true), "`(xdesc t columns)`: t sorted by these columns, greatest first.";
}

fn sortable(x: &Value) -> Result<Column> {
    let items = match x {
        Value::Str(text) => characters(text),
        Value::Vector(list) if is_list(list) => widened(list)?,
        _ => arguments::vector(x)?.clone(),
    };
    if is_list(&items) { Err(expected("values of one kind", x)) } else { Ok(items) }
}

fn small_order(session: &mut Session, items: &Column, descending: bool) -> Option<Vec<usize>> {
    let keys = session.small.keys(items)?;
    let mut order = Vec::with_capacity(keys.len());
    lists::pick(if descending { Builtin::Desc } else { Builtin::Asc }, 0, &keys, &mut order);
    Some(order)
}

fn order(session: &mut Session, items: &Column, descending: bool) -> Result<Column> {
    match small_order(session, items, descending) {
        Some(order) => Ok(order.into_iter().map(|row| row as i64).collect::<Vec<_>>().into()),
        None => vectors::order(&session.context(), items, descending),
    }
}

fn sorted(session: &mut Session, x: &Value, descending: bool) -> Result<Value> {
    if x.dtype().is_atom() && !matches!(x, Value::Str(_)) {
        return Ok(x.clone());
    }
    let keys = sortable(x)?;
    rearranged(x, |items| {
        let quickly = small_order(session, &keys, descending)
            .and_then(|order| session.small.gather(items, &order));
        quickly.unwrap_or_else(|| {
            order(session, &keys, descending).and_then(|order| session.gather(items, &order))
        })
    })
}

fn ranks(session: &mut Session, x: &Value) -> Result<Column> {
    let order = order(session, &sortable(x)?, false)?;
    vectors::inverse(&session.context(), &order)
}

fn xrank(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (buckets, ranks) = (integer(&args[0])?, ranks(session, &args[1])?);
    if buckets < 1 {
        bail!(Domain, "`xrank` needs at least 1 bucket, not {buckets}");
    }
    let ranks = ranks.as_slice::<i64>()?;
    let bucket =
        |row: usize| (i128::from(ranks[row]) * i128::from(buckets) / ranks.len() as i128) as i64;
    Column::from_fn(&session.context(), ranks.len(), bucket).map(Value::Vector)
}

fn best(session: &mut Session, args: &[Value], descending: bool) -> Result<Value> {
    let (items, count) = (
        arguments::vector(&args[0]).and_then(|_| sortable(&args[0]))?,
        arguments::count(&args[1])?,
    );
    if let Some(keys) = session.small.keys(&items) {
        let mut rows = Vec::new();
        lists::pick(if descending { Builtin::Top } else { Builtin::Bot }, count, &keys, &mut rows);
        if let Some(picked) = session.small.gather(&items, &rows) {
            return picked.map(Value::Vector);
        }
    }
    let x = || Expr::name("x");
    let select = Select {
        filters: vec![Expr::call(Builtin::Not, vec![Expr::call(Builtin::IsNull, vec![x()])])],
        order: vec![SortKey::new(x(), descending)],
        take: Some(Take::Range { start: 0, count }),
        ..Select::default()
    };
    Ok(session.select(Frame::new([("x".into(), items)])?, select)?.columns()?[0].clone().into())
}

fn sorted_table(session: &mut Session, args: &[Value], descending: bool) -> Result<Value> {
    let table = table(&args[0])?;
    let key = |name: Sym| {
        tables::column(table, &name).map(|_| SortKey::new(Expr::name(&name), descending))
    };
    let order = symbols(&args[1])?.into_iter().map(key).collect::<Result<_>>()?;
    session.select(table.clone(), Select { order, ..Select::default() }).map(Value::Table)
}
