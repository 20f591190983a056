//! The value that names a partition.

use std::fmt;

use crate::data::{DataType, Date, Value};
use crate::runtime::{Result, bail};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Date(Date),
    Integer(i64),
}

impl Key {
    /// The key that a directory is named for.
    pub(super) fn of_name(name: &str) -> Option<Key> {
        name.parse().map(Key::Integer).ok().or_else(|| name.parse().map(Key::Date).ok())
    }

    pub(crate) fn of(value: &Value) -> Result<Key> {
        let key = if let Value::Date(date) = value {
            Some(Key::Date(*date))
        } else {
            value.as_i64().map(Key::Integer)
        };
        match key.filter(|&key| Key::of_name(&key.to_string()) == Some(key)) {
            Some(key) => Ok(key),
            None if key.is_some() || value.is_null() => {
                bail!(Domain, "{value} cannot name a partition")
            }
            None => bail!(Type, "a partition is named by a date or an integer, not by {value:40}"),
        }
    }

    /// The name and type of its column, unless the table says otherwise.
    pub(super) fn default_column(self) -> (&'static str, DataType) {
        match self {
            Key::Date(_) => ("date", DataType::Date),
            Key::Integer(_) => ("part", DataType::I64),
        }
    }

    /// `None` if the type has no such value.
    pub(crate) fn value(self, dtype: DataType) -> Option<Value> {
        let value = match self {
            Key::Date(date) => Value::Date(date),
            Key::Integer(n) => Value::from_word(dtype, n as u64),
        };
        (value.dtype() == dtype && Key::of(&value).ok() == Some(self)).then_some(value)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Date(date) => date.fmt(f),
            Key::Integer(n) => n.fmt(f),
        }
    }
}
