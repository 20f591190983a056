//! Indexing and slicing. Each function is one rearrangement of a column, and so works alike on
//! vectors, lists, strings, dicts and tables.

use rayforce_syntax::Builtin;

use super::arguments::{
    self, as_vector, check_lengths, expected, integer, integers, is_list, start_and_count,
};
use super::building::enlist;
use super::{natives, tables};
use crate::data::{Column, DataType, Dict, MORSEL, Value};
use crate::exec::vectors;
use crate::lang::Session;
use crate::lang::limits::ITEM_BYTES;
use crate::plan::Term;
use crate::runtime::{Result, bail};

natives! {
    "til" [1] til, "`(til n)`: the integers from 0 to n - 1.";
    "at" [2] |session, args| at(session, &args[0], &args[1]), "`(at x i)`: the item, character, value, column or row at i, or those at each i.";
    "get" [2] |session, args| at(session, &args[0], &args[1]), "`(get x key)`: the same as `at`.";
    "take" [2] take, "`(take x n)`: the first n, or the last -n, cycling past the end; `[start count]` slices.";
    "drop" [2] drop, "`(drop x n)`: x without its first n, or its last -n.";
    "reverse" [1] reverse, "`(reverse x)`: x, last first.";
    "rotate" [2] rotate, "`(rotate x n)`: x moved n places to the left, around its ends.";
    "cut" [2] cut, "`(cut x positions)`: the pieces of x, split before each position.";
    "where" [1] |session, args| session.positions_where(&args[0]).map(Value::Vector), "`(where b)`: the positions at which b is true.";
    "filter" [2] filter, "`(filter x b)`: the items or rows of x at which b is true.";
}

/// A string counts its bytes.
pub(super) fn count(x: &Value) -> usize {
    match x {
        Value::Str(text) => text.len(),
        _ => length(x).unwrap_or(1),
    }
}

/// A string counts its characters.
pub(super) fn length(x: &Value) -> Option<usize> {
    match x {
        Value::Vector(items) => Some(items.len()),
        Value::Dict(dict) => Some(dict.keys().len()),
        Value::Table(table) => Some(table.len()),
        Value::Str(text) => Some(text.chars().count()),
        _ => None,
    }
}

fn sequence_length(x: &Value) -> Result<usize> {
    length(x).ok_or_else(|| expected("a vector, a string, a dict or a table", x))
}

pub(super) fn characters(text: &str) -> Column {
    text.chars().map(|c| c as i32).collect::<Vec<_>>().into()
}

pub(super) fn rearranged(
    x: &Value,
    mut rearrange: impl FnMut(&Column) -> Result<Column>,
) -> Result<Value> {
    Ok(match x {
        Value::Vector(items) => rearrange(items)?.into(),
        Value::Dict(dict) => {
            Value::Dict(Dict::new(rearrange(dict.keys())?, rearrange(dict.values())?)?)
        }
        Value::Table(table) => Value::Table(tables::map_columns(table, rearrange)?),
        Value::Str(text) => {
            let codes = rearrange(&characters(text))?;
            codes
                .iter()
                .map(|code| char::from_u32(code.as_i64()? as u32))
                .collect::<Option<String>>()
                .into()
        }
        _ => return Err(expected("a vector, a string, a dict or a table", x)),
    })
}

impl Session {
    /// The items at these positions; null for one that is null or out of range.
    pub(in crate::lang) fn gather(&mut self, items: &Column, positions: &Column) -> Result<Column> {
        if positions.len() <= MORSEL {
            let rows = positions.plain_words().map(bytemuck::cast_slice::<u64, usize>);
            if let Some(gathered) = rows
                .filter(|rows| rows.iter().all(|&row| row < items.len()))
                .and_then(|rows| self.small.gather(items, rows))
            {
                return gathered;
            }
            let position = |row| {
                positions
                    .word(row)
                    .map(|word| word as usize)
                    .filter(|&position| position < items.len())
            };
            let rows: Option<Vec<usize>> = (0..positions.len()).map(position).collect();
            if let Some(gathered) = rows.and_then(|rows| self.small.gather(items, &rows)) {
                return gathered;
            }
        }
        self.reserve(positions.len(), if is_list(items) { ITEM_BYTES } else { 1 })?;
        vectors::gather(&self.context(), items, positions)
    }

    /// `len` items, from the positions that `position` gives, which are in range.
    pub(super) fn gather_by(
        &mut self,
        items: &Column,
        len: usize,
        position: impl Fn(usize) -> usize + Copy + Send + Sync + 'static,
    ) -> Result<Column> {
        if len <= MORSEL
            && let Some(gathered) =
                self.small.gather(items, &(0..len).map(position).collect::<Vec<_>>())
        {
            return gathered;
        }
        self.reserve(len, if items.width().is_some() { 1 } else { ITEM_BYTES })?;
        vectors::gather_by(&self.context(), items, len, position)
    }

    pub(super) fn positions_where(&mut self, mask: &Value) -> Result<Column> {
        match as_vector(mask).filter(|mask| mask.dtype() == DataType::B8) {
            Some(mask) if mask.len() <= MORSEL => {
                Ok(Column::from_word_vec(DataType::I64, mask.true_rows()))
            }
            Some(mask) => vectors::positions_where(&self.context(), mask),
            None => Err(expected("a vector of booleans", mask)),
        }
    }
}

fn til(session: &mut Session, args: &[Value]) -> Result<Value> {
    match arguments::count(&args[0])? {
        len if len <= MORSEL => {
            Ok(Column::from_word_vec(DataType::I64, (0..len as u64).collect()).into())
        }
        len => vectors::row_numbers_below(&session.context(), len).map(Value::Vector),
    }
}

pub(super) fn at(session: &mut Session, x: &Value, index: &Value) -> Result<Value> {
    match (x, index) {
        (Value::Dict(dict), _) => tables::look_up(session, dict, index),
        (Value::Table(table), _) => tables::at(session, table, index),
        (Value::Vector(_) | Value::Str(_), Value::Vector(indices)) if is_list(indices) => indices
            .iter()
            .map(|index| at(session, x, &index))
            .collect::<Result<Vec<_>>>()
            .map(Value::list),
        (Value::Vector(items), _)
            if index.dtype().is_integer() && index.dtype() != DataType::B8 =>
        {
            let item = index.as_i64().and_then(|index| items.get(usize::try_from(index).ok()?));
            Ok(item.unwrap_or(Value::Null(if is_list(items) {
                DataType::I64
            } else {
                items.dtype()
            })))
        }
        (Value::Vector(_) | Value::Str(_), _) => {
            let positions = if as_vector(index).is_some() {
                index.clone()
            } else {
                enlist(vec![index.clone()]).into()
            };
            rearranged(x, |items| session.gather(items, integers(&positions)?))
        }
        _ => Err(expected("a vector, a string, a dict or a table", x)),
    }
}

fn take(session: &mut Session, args: &[Value]) -> Result<Value> {
    let x = if length(&args[0]).is_some() {
        args[0].clone()
    } else {
        enlist(vec![args[0].clone()]).into()
    };
    if as_vector(&args[1]).is_some() {
        let (len, start_and_count) = (integers(&args[1])?.len(), start_and_count(&args[1]));
        let Some((start, count)) = start_and_count else {
            bail!(Domain, "`take` wants a count or `[start count]`, not these {len} numbers");
        };
        return rearranged(&x, |items| Ok(items.slice(start..start.saturating_add(count))));
    }
    let n = integer(&args[1])?;
    rearranged(&x, |items| match (items.len(), n.unsigned_abs() as usize) {
        (len, count) if count <= len => {
            Ok(items.slice(if n < 0 { len - count..len } else { 0..count }))
        }
        (0, count) => bail!(Length, "cannot take {count} items from none"),
        (len, count) => {
            let first = if n < 0 { len - count % len } else { 0 };
            session.gather_by(items, count, move |row| first.wrapping_add(row) % len)
        }
    })
}

fn drop(_: &mut Session, args: &[Value]) -> Result<Value> {
    let n = integer(&args[1])?;
    let count = n.unsigned_abs() as usize;
    rearranged(&args[0], |items| {
        Ok(items.slice(if n < 0 {
            0..items.len().saturating_sub(count)
        } else {
            count..items.len()
        }))
    })
}

fn reverse(session: &mut Session, args: &[Value]) -> Result<Value> {
    let Some(len) = length(&args[0]) else { return Ok(args[0].clone()) };
    rearranged(&args[0], |items| {
        session.gather_by(items, len, move |row| len.wrapping_sub(row).wrapping_sub(1))
    })
}

fn rotate(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (len, n) = (sequence_length(&args[0])?, integer(&args[1])?);
    let first = n.rem_euclid(len.max(1) as i64) as usize;
    rearranged(&args[0], |items| {
        items.slice(first..len).append_in(&session.context(), &items.slice(0..first))
    })
}

fn cut(session: &mut Session, args: &[Value]) -> Result<Value> {
    let len = sequence_length(&args[0])?;
    let positions = if as_vector(&args[1]).is_some() {
        args[1].clone()
    } else {
        enlist(vec![args[1].clone()]).into()
    };
    session.reserve(integers(&positions)?.len(), ITEM_BYTES)?;
    let mut ends = integers(&positions)?
        .iter()
        .map(|position| arguments::count(&position))
        .collect::<Result<Vec<_>>>()?;
    if ends.first() != Some(&0) {
        ends.insert(0, 0);
    }
    ends.push(len);
    if !ends.is_sorted() {
        bail!(Domain, "the positions of `cut` must ascend, and be at most {len}");
    }
    if let Value::Str(text) = &args[0] {
        let offsets: Vec<usize> =
            text.char_indices().map(|(offset, _)| offset).chain([text.len()]).collect();
        return Ok(Value::list(
            ends.windows(2).map(|ends| text[offsets[ends[0]]..offsets[ends[1]]].into()),
        ));
    }
    let pieces =
        ends.windows(2).map(|ends| rearranged(&args[0], |items| Ok(items.slice(ends[0]..ends[1]))));
    pieces.collect::<Result<Vec<_>>>().map(Value::list)
}

fn filter(session: &mut Session, args: &[Value]) -> Result<Value> {
    keep(session, &args[0], &args[1])
}

pub(super) fn keep(session: &mut Session, x: &Value, mask: &Value) -> Result<Value> {
    let Some(bits) = as_vector(mask).filter(|mask| mask.dtype() == DataType::B8) else {
        return Err(expected("a vector of booleans", mask));
    };
    check_lengths(sequence_length(x)?, bits.len())?;
    if bits.len() > MORSEL {
        return rearranged(x, |items| vectors::filter(&session.context(), items, bits));
    }
    let rows = bits.true_rows();
    rearranged(x, |items| {
        let quickly = session.small.gather(items, bytemuck::cast_slice(&rows));
        quickly.unwrap_or_else(|| {
            session.gather(items, &Column::from_word_vec(DataType::I64, rows.clone()))
        })
    })
}

pub(super) fn negated(session: &mut Session, mask: Value) -> Result<Value> {
    session.pervade(&Term::Call(Builtin::Not), &[mask])
}
