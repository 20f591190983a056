//! Checks the arguments of functions.

use crate::data::{Column, Frame, Sym, Value};
use crate::runtime::{RayError, Result, bail, error};

/// Lower case for an atom, and upper case for anything else.
pub(in crate::lang) fn type_name(value: &Value) -> String {
    match value {
        Value::Vector(items) => items.dtype().name().to_uppercase(),
        Value::Dict(_) => "DICT".into(),
        Value::Table(_) => "TABLE".into(),
        Value::Handle(handle) => handle.kind().into(),
        Value::Function(_) => "function".into(),
        atom => atom.dtype().name().into(),
    }
}

pub(super) fn expected(what: &str, found: &Value) -> RayError {
    error!(Type, "expected {what}, found `{}`", type_name(found))
}

pub(in crate::lang) fn as_vector(value: &Value) -> Option<&Column> {
    if let Value::Vector(items) = value { Some(items) } else { None }
}

/// Whether its items may be of any type.
pub(super) fn is_list(items: &Column) -> bool {
    !items.dtype().is_atom()
}

pub(super) fn as_list(value: &Value) -> Option<&Column> {
    as_vector(value).filter(|items| is_list(items))
}

pub(super) fn vector(value: &Value) -> Result<&Column> {
    as_vector(value).ok_or_else(|| expected("a vector", value))
}

pub(super) fn table(value: &Value) -> Result<&Frame> {
    if let Value::Table(table) = value { Ok(table) } else { Err(expected("a table", value)) }
}

pub(super) fn text(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| expected("text", value))
}

pub(super) fn string(value: &Value) -> Result<&str> {
    if let Value::Str(text) = value { Ok(text) } else { Err(expected("a string", value)) }
}

pub(in crate::lang) fn integer(value: &Value) -> Result<i64> {
    match value {
        Value::Null(dtype) if dtype.is_integer() => {
            bail!(Domain, "expected an integer, found a null")
        }
        _ => value.as_i64().ok_or_else(|| expected("an integer", value)),
    }
}

pub(super) fn count(value: &Value) -> Result<usize> {
    usize::try_from(integer(value)?).map_err(|_| error!(Domain, "expected a count, found {value}"))
}

pub(super) fn integers(value: &Value) -> Result<&Column> {
    let is_integer =
        |items: &&Column| items.dtype().is_integer() && items.dtype() != crate::data::DataType::B8;
    as_vector(value).filter(is_integer).ok_or_else(|| expected("integers", value))
}

pub(in crate::lang) fn symbol(value: &Value) -> Result<&Sym> {
    value.as_sym().ok_or_else(|| expected("a symbol", value))
}

/// One name or several.
pub(in crate::lang) fn symbols(value: &Value) -> Result<Vec<Sym>> {
    let name = |item: &Value| item.as_str().map(Sym::new).ok_or_else(|| expected("symbols", value));
    as_vector(value).map_or_else(
        || Ok(vec![symbol(value)?.clone()]),
        |items| items.iter().map(|item| name(&item)).collect(),
    )
}

pub(in crate::lang) fn pair(taker: &str, value: &Value) -> Result<[Value; 2]> {
    match vector(value)? {
        ends if ends.len() == 2 => Ok([ends.value(0), ends.value(1)]),
        ends => bail!(Length, "{taker} takes two bounds, not {}", ends.len()),
    }
}

/// `[start count]`, neither negative.
pub(in crate::lang) fn start_and_count(value: &Value) -> Option<(usize, usize)> {
    let [start, count] = pair("", value).ok()?.map(|size| usize::try_from(size.as_i64()?).ok());
    start.zip(count)
}

pub(super) fn check_lengths(a: usize, b: usize) -> Result<()> {
    if a != b {
        bail!(Length, "{a} items do not pair up with {b}");
    }
    Ok(())
}

/// The object behind a handle of this kind.
pub(super) fn held<T: Clone + 'static>(value: &Value, kind: &str) -> Result<T> {
    match value {
        Value::Handle(handle) if handle.kind() == kind => {
            handle.get().ok_or_else(|| error!(Type, "this {kind} has been freed"))
        }
        other => Err(expected(&format!("`{kind}`"), other)),
    }
}

pub(super) fn free(value: &Value, kind: &str) -> Result<Value> {
    match value {
        Value::Handle(handle) if handle.kind() == kind && handle.free() => Ok(Value::NULL),
        other => held(other, kind),
    }
}
