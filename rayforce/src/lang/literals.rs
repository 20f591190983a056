//! The parser's literals and errors, as the engine's.

use rayforce_syntax::{ByteSpan, ErrorClass, Literal, SyntaxError, vector_literal};

use super::Node;
use crate::data::{Column, Date, Time, Timespan, Timestamp, Value};
use crate::runtime::{ErrorKind, RayError, Result};

pub(super) fn atom(literal: &Literal) -> Value {
    match *literal {
        Literal::Null(dtype) => Value::Null(dtype),
        Literal::B8(b) => b.into(),
        Literal::U8(n) => n.into(),
        Literal::I16(n) => n.into(),
        Literal::I32(n) => n.into(),
        Literal::I64(n) => n.into(),
        Literal::F64(x) => x.into(),
        Literal::Decimal(decimal) => decimal.into(),
        Literal::Date(days) => Date::from_unix_days(days).into(),
        Literal::Time(millis) => Time::from_millis(millis).into(),
        Literal::Timestamp(nanos) => Timestamp::from_unix_nanos(nanos).into(),
        Literal::Timespan(nanos) => Timespan::from_nanos(nanos).into(),
        Literal::Sym(ref text) => Value::Sym(text.into()),
        Literal::Str(ref text) => text.as_str().into(),
    }
}

/// The inverse of [`atom`], for a value that has a literal.
pub(super) fn of(value: &Value) -> Option<Literal> {
    Some(match *value {
        Value::Null(dtype) => Literal::Null(dtype),
        Value::B8(b) => Literal::B8(b),
        Value::U8(n) => Literal::U8(n),
        Value::I16(n) => Literal::I16(n),
        Value::I32(n) => Literal::I32(n),
        Value::I64(n) => Literal::I64(n),
        Value::F64(x) => Literal::F64(x),
        Value::Decimal(decimal) => Literal::Decimal(decimal),
        Value::Date(date) => Literal::Date(date.unix_days()),
        Value::Time(time) => Literal::Time(time.millis()),
        Value::Timestamp(instant) => Literal::Timestamp(instant.unix_nanos()),
        Value::Timespan(length) => Literal::Timespan(length.nanos()),
        Value::Sym(ref text) => Literal::Sym(text.to_string()),
        Value::Str(ref text) => Literal::Str(text.to_string()),
        _ => return None,
    })
}

pub(super) fn vector(items: &[Node]) -> Result<Value> {
    let (dtype, atoms) = vector_literal(items)?;
    Column::from_values(dtype, atoms.iter().map(atom)).map(Value::Vector)
}

#[doc(hidden)]
impl From<SyntaxError<ByteSpan>> for RayError {
    fn from(error: SyntaxError<ByteSpan>) -> RayError {
        let kind = match error.class {
            ErrorClass::Parse => ErrorKind::Parse,
            ErrorClass::Arity => ErrorKind::Arity,
            ErrorClass::Length => ErrorKind::Length,
            ErrorClass::Domain => ErrorKind::Domain,
            ErrorClass::Limit => ErrorKind::Limit,
        };
        RayError::new(kind, error.message)
    }
}
