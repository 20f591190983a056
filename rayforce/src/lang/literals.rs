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
        Literal::Date(days) => Date::from_unix_days(days).into(),
        Literal::Time(millis) => Time::from_millis(millis).into(),
        Literal::Timestamp(nanos) => Timestamp::from_unix_nanos(nanos).into(),
        Literal::Timespan(nanos) => Timespan::from_nanos(nanos).into(),
        Literal::Sym(ref text) => Value::Sym(text.into()),
        Literal::Str(ref text) => text.as_str().into(),
    }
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
