//! A value whose type is known at run time.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt::Display;
use std::sync::Arc;

use super::word::KeyMap;
use super::{
    AnyDecimal, Column, DataType, Date, Frame, Guid, Handle, Primitive, Sym, Time, Timespan,
    Timestamp,
};
use crate::runtime::{Result, bail};

/// Any Rayfall value. Clones share their contents.
///
/// Values are equal when their types and contents are; all NaNs are equal, and so are both zeros.
#[derive(Clone)]
#[non_exhaustive]
pub enum Value {
    /// The null of a type.
    Null(DataType),
    /// A boolean.
    B8(bool),
    /// A byte.
    U8(u8),
    /// A 16-bit integer.
    I16(i16),
    /// A 32-bit integer.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// An unsigned 64-bit integer.
    U64(u64),
    /// A 32-bit float.
    F32(f32),
    /// A 64-bit float.
    F64(f64),
    /// An exact decimal.
    Decimal(AnyDecimal),
    /// A calendar day.
    Date(Date),
    /// A time of day.
    Time(Time),
    /// An instant.
    Timestamp(Timestamp),
    /// A length of time.
    Timespan(Timespan),
    /// An identifier.
    Guid(Guid),
    /// A symbol.
    Sym(Sym),
    /// A string.
    Str(Arc<str>),
    /// A vector or, if its items are mixed or are vectors themselves, a list.
    Vector(Column),
    /// Values by key.
    Dict(Dict),
    /// A table.
    Table(Frame),
    /// A builtin, a lambda or a Rust function.
    Function(Function),
    /// A graph or an index.
    Handle(Handle),
    /// A name in quoted code. It is a symbol to everything but `eval`, which looks it up.
    Name(Sym),
}

/// Something that a session of the language can call.
#[derive(Clone)]
pub struct Function(pub(crate) Arc<dyn Callable>);

/// Lets values hold functions, which a later module defines.
pub(crate) trait Callable: Any + Display + Send + Sync {
    /// As [`Value::nesting`], through the values that it holds.
    fn nesting(&self) -> usize;
}

/// Keys and as many values, in order.
#[derive(Clone, PartialEq)]
pub struct Dict {
    keys: Column,
    values: Column,
}

impl Dict {
    /// Pairs keys with values. Fails if their numbers differ.
    pub fn new(keys: Column, values: Column) -> Result<Dict> {
        if keys.len() != values.len() {
            bail!(Length, "a dict of {} keys cannot have {} values", keys.len(), values.len());
        }
        Ok(Dict { keys, values })
    }

    /// Its keys.
    pub fn keys(&self) -> &Column {
        &self.keys
    }

    /// Its values.
    pub fn values(&self) -> &Column {
        &self.values
    }
}

impl Value {
    /// The untyped null.
    pub const NULL: Value = Value::Null(DataType::Null);

    /// A vector of numbers or temporal values.
    pub fn vec<T: Primitive>(items: &[T]) -> Value {
        Value::Vector(items.to_vec().into())
    }

    /// A vector of symbols.
    pub fn sym_vec(items: &[impl AsRef<str>]) -> Value {
        Value::Vector(items.iter().map(|item| Sym::new(item.as_ref())).collect())
    }

    /// A list of any values.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Vector(Column::from_list(items))
    }

    /// The type of a column that holds it.
    pub fn dtype(&self) -> DataType {
        match self {
            Value::Null(dtype) => *dtype,
            Value::B8(_) => DataType::B8,
            Value::U8(_) => DataType::U8,
            Value::I16(_) => DataType::I16,
            Value::I32(_) => DataType::I32,
            Value::I64(_) => DataType::I64,
            Value::U64(_) => DataType::U64,
            Value::F32(_) => DataType::F32,
            Value::F64(_) => DataType::F64,
            Value::Decimal(decimal) => decimal.dtype(),
            Value::Date(_) => DataType::Date,
            Value::Time(_) => DataType::Time,
            Value::Timestamp(_) => DataType::Timestamp,
            Value::Timespan(_) => DataType::Timespan,
            Value::Guid(_) => DataType::Guid,
            Value::Sym(_) | Value::Name(_) => DataType::Sym,
            Value::Str(_) => DataType::Str,
            Value::Vector(items) => items.dtype().list(),
            Value::Dict(_) | Value::Table(_) | Value::Function(_) | Value::Handle(_) => {
                DataType::Any
            }
        }
    }

    /// Whether it is a null of any type.
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null(_))
    }

    /// The value of an integer that fits an `i64`.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Value::U64(n) => i64::try_from(*n).ok(),
            Value::U8(_) | Value::I16(_) | Value::I32(_) | Value::I64(_) => {
                Some(self.word()? as i64)
            }
            _ => None,
        }
    }

    /// The nearest float to a number.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Value::F32(_) | Value::F64(_) => self.word().map(f64::from_bits),
            Value::U64(n) => Some(*n as f64),
            _ => self.as_i64().map(|n| n as f64),
        }
    }

    /// The text of a string or symbol.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::Sym(sym) | Value::Name(sym) => Some(sym),
            Value::Str(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn as_sym(&self) -> Option<&Sym> {
        if let Value::Sym(sym) | Value::Name(sym) = self { Some(sym) } else { None }
    }

    /// How many containers deep it is. Dropping and printing it recurse that far.
    pub(crate) fn nesting(&self) -> usize {
        match self {
            Value::Vector(items) => 1 + items.nesting(),
            Value::Dict(dict) => 1 + dict.keys.nesting().max(dict.values.nesting()),
            Value::Table(table) => 2 + table.held().iter().map(Column::nesting).max().unwrap_or(0),
            Value::Function(function) => function.0.nesting(),
            _ => 0,
        }
    }

    /// A boolean, number or temporal value as kernels see it: an integer, or the bits of an `f64`.
    #[inline]
    pub(crate) fn word(&self) -> Option<u64> {
        Some(match *self {
            Value::B8(b) => b.into(),
            Value::U8(n) => n.into(),
            Value::I16(n) => n as u64,
            Value::I32(n) => n as u64,
            Value::I64(n) => n as u64,
            Value::U64(n) => n,
            Value::F32(x) => f64::from(x).to_bits(),
            Value::F64(x) => x.to_bits(),
            Value::Decimal(decimal) => decimal.units() as u64,
            Value::Date(date) => date.unix_days() as u64,
            Value::Time(time) => time.millis() as u64,
            Value::Timestamp(instant) => instant.unix_nanos() as u64,
            Value::Timespan(length) => length.nanos() as u64,
            _ => return None,
        })
    }

    /// The inverse of [`Self::word`].
    #[inline]
    pub(crate) fn from_word(dtype: DataType, word: u64) -> Value {
        match dtype {
            DataType::B8 => Value::B8(word != 0),
            DataType::U8 => Value::U8(word as u8),
            DataType::I16 => Value::I16(word as i16),
            DataType::I32 => Value::I32(word as i32),
            DataType::I64 => Value::I64(word as i64),
            DataType::U64 => Value::U64(word),
            DataType::F32 => Value::F32(f64::from_bits(word) as f32),
            DataType::F64 => Value::F64(f64::from_bits(word)),
            DataType::Decimal(scale) => {
                AnyDecimal::new(word as i64, scale).map_or(Value::Null(dtype), Value::Decimal)
            }
            DataType::Date => Value::Date(Date::from_unix_days(word as i32)),
            DataType::Time => Value::Time(Time::from_millis(word as i32)),
            DataType::Timestamp => Value::Timestamp(Timestamp::from_unix_nanos(word as i64)),
            DataType::Timespan => Value::Timespan(Timespan::from_nanos(word as i64)),
            _ => Value::Null(dtype),
        }
    }

    /// The bytes of a string, symbol or guid.
    #[inline]
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        match self {
            Value::Guid(guid) => Some(&guid.0),
            _ => self.as_str().map(str::as_bytes),
        }
    }

    /// The inverse of [`Self::bytes`].
    pub(crate) fn from_bytes(dtype: DataType, bytes: &[u8]) -> Value {
        match dtype {
            DataType::Guid => Value::Guid(Guid(bytes.try_into().unwrap_or_default())),
            DataType::Sym => Value::Sym(Sym::new(&String::from_utf8_lossy(bytes))),
            _ => Value::Str(String::from_utf8_lossy(bytes).into()),
        }
    }

    /// The sort order of two atoms of one type.
    pub(crate) fn order(&self, other: &Value) -> Ordering {
        let key = |value: &Value| value.word().map(|word| KeyMap::of(value.dtype()).key(word));
        (key(self), self.bytes()).cmp(&(key(other), other.bytes()))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Vector(a), Value::Vector(b)) => a == b,
            (Value::Dict(a), Value::Dict(b)) => a == b,
            (Value::Table(a), Value::Table(b)) => a == b,
            (Value::Handle(a), Value::Handle(b)) => a == b,
            (Value::Function(a), Value::Function(b)) => Arc::ptr_eq(&a.0, &b.0),
            (Value::Sym(a) | Value::Name(a), Value::Sym(b) | Value::Name(b)) => a == b,
            _ => {
                std::mem::discriminant(self) == std::mem::discriminant(other)
                    && self.dtype() == other.dtype()
                    && self.order(other).is_eq()
            }
        }
    }
}
