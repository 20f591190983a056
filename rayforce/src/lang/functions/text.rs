//! Splitting, joining and formatting text.

use std::fmt::Write;

use super::arguments::{as_vector, expected, string, text, vector};
use super::{ANY, natives};
use crate::data::Value;
use crate::lang::Session;
use crate::lang::limits::ITEM_BYTES;
use crate::lang::vm::VectorTest;
use crate::runtime::{ErrorKind, RayError, Result, error};

natives! {
    "split" [2] |session, args| split(session, &args[0], text(&args[1])?), "`(split s separator)`: a list of the pieces of s, empty ones included.";
    "str-join" [2] join, "`(str-join texts separator)`: one string of them all.";
    "format" [1 to ANY] format_value, "`(format text x ..)`: text with each `%` replaced by the next x; `%%` is a `%`.";
}

fn split(session: &mut Session, x: &Value, separator: &str) -> Result<Value> {
    match (x.as_str(), as_vector(x)) {
        (Some(text), _) if separator.is_empty() => {
            session.reserve(text.len(), ITEM_BYTES)?;
            Ok(Value::list(text.matches(|_| true).map(Value::from)))
        }
        (Some(text), _) => session
            .reserve(text.matches(separator).count(), ITEM_BYTES)
            .map(|()| Value::list(text.split(separator).map(Value::from))),
        (_, Some(texts)) => texts
            .iter()
            .map(|text| split(session, &text, separator))
            .collect::<Result<Vec<_>>>()
            .map(Value::list),
        _ if x.dtype().is_text() => Ok(Value::NULL),
        _ => Err(expected("text", x)),
    }
}

fn join(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (texts, separator, mut joined) = (vector(&args[0])?, text(&args[1])?, String::new());
    for (index, item) in texts.iter().enumerate() {
        if item.is_null() && item.dtype().is_text() {
            return Ok(None::<String>.into());
        }
        Bounded { text: &mut joined, session, outcome: Ok(()) }
            .push([if index == 0 { "" } else { separator }, text(&item)?])?;
    }
    Ok(joined.into())
}

/// A string that asks the session before it grows large.
struct Bounded<'b> {
    text: &'b mut String,
    session: &'b Session,
    /// What `Write` cannot return.
    outcome: Result<()>,
}

impl Bounded<'_> {
    fn push(&mut self, pieces: [&str; 2]) -> Result<()> {
        let needed = self.text.len() + pieces[0].len() + pieces[1].len();
        if needed > self.text.capacity() {
            self.session.context().check_cancelled()?;
            self.session.reserve(needed, 2)?;
        }
        self.text.extend(pieces);
        Ok(())
    }
}

impl Write for Bounded<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.outcome = self.push([text, ""]);
        self.outcome.clone().map_err(|_| std::fmt::Error)
    }
}

/// Appends a value as it prints, within the session's limits.
pub(super) fn write_value(
    session: &Session,
    text: &mut String,
    value: std::fmt::Arguments<'_>,
) -> Result<()> {
    let mut bounded = Bounded { text, session, outcome: Ok(()) };
    bounded
        .write_fmt(value)
        .or_else(|_| bounded.outcome.and(Err(error!(Io, "this value cannot be read"))))
}

pub(super) fn format(session: &Session, args: &[Value]) -> Result<String> {
    let (mut rest, mut values, mut text) = (string(&args[0])?, args[1..].iter(), String::new());
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        // Two in a row are two places if there are values enough for every `%`.
        let places = || rest.matches('%').count();
        rest = match after.strip_prefix('%').filter(|_| values.len() < places()) {
            Some(after) => {
                text.push('%');
                after
            }
            None => {
                match values.next() {
                    Some(value) => write_value(session, &mut text, format_args!("{value:#}"))?,
                    None => text.push('%'),
                }
                after
            }
        };
    }
    Ok(text + rest)
}

fn format_value(session: &mut Session, args: &[Value]) -> Result<Value> {
    if session.vm.is_on_columns && args.iter().any(|arg| matches!(arg, Value::Vector(_))) {
        return Err(RayError::caused_by(
            ErrorKind::Type,
            "`format` was given a column",
            VectorTest,
        ));
    }
    format(session, args).map(Value::from)
}
