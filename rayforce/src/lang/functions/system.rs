//! Types, errors, code and output.

use std::error::Error;
use std::fmt;
use std::io::Write;

use super::arguments::{string, type_name};
use super::text::{format, write_value};
use super::{ANY, natives, sequences};
use crate::data::{Column, ColumnBuilder, Dict, Field, Sym, Value, cut_short};
use crate::lang::{Script, Session, code};
use crate::plan::suggestion;
use crate::runtime::{ErrorKind, RayError, Result, bail};

natives! {
    "type" [1] |_, args| Ok(Value::Sym(type_name(&args[0]).into())), "`(type x)`: the name of its type; upper case unless it is an atom.";
    "meta" [1] meta, "`(meta x)`: a dict of its type and length and, for a table, its columns' types.";
    "raise" [1] |_, args| Err(RayError::caused_by(ErrorKind::Domain, "raised", Raised(args[0].clone()))), "`(raise x)`: fails, handing x to the nearest `try`.";
    "parse" [1] parse, "`(parse text)`: the text's code, as a value.";
    "eval" [1] eval, "`(eval code)`: the value of quoted or parsed code.";
    "println" [0 to ANY] |session, args| print(session, args, "\n"), "`(println x ..)`: `print`, then a new line.";
    "print" [0 to ANY] |session, args| print(session, args, ""), "`(print x ..)`: writes each, with strings bare; a first string with `%` is a `format`.";
    "show" [0 to ANY] show, "`(show x ..)`: writes each as the prompt does.";
    "help" [0 to 1] help, "`(help [f])`: how a function is called; with none, all their names.";
}

/// The cause of the error that `raise` gives.
#[derive(Debug)]
struct Raised(Value);

impl fmt::Display for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&cut_short(format_args!("{}", self.0), 200))
    }
}

impl Error for Raised {}

pub(super) fn record<const N: usize>(entries: [(&str, Value); N]) -> Value {
    let (keys, values): (Vec<Sym>, Vec<Value>) =
        entries.into_iter().map(|(key, value)| (Sym::new(key), value)).unzip();
    Value::Dict(
        Dict::new(keys.into_iter().collect(), Column::from_list(values))
            .expect("each key has a value"),
    )
}

/// What a `try`'s handler is given.
pub(in crate::lang) fn caught(error: &RayError) -> Value {
    match error.source().and_then(|cause| cause.downcast_ref()) {
        Some(Raised(value)) => value.clone(),
        None => record([
            ("class", Value::Sym(error.kind().to_string().into())),
            ("message", error.message().into()),
        ]),
    }
}

fn meta(_: &mut Session, args: &[Value]) -> Result<Value> {
    let (x, name) = (&args[0], ("type", Value::Sym(type_name(&args[0]).into())));
    Ok(match x {
        Value::Table(table) => {
            let empty = |field: &Field| ColumnBuilder::new(field.ty.dtype).finish().into();
            let types =
                table.fields().iter().map(|field| Value::Sym(type_name(&empty(field)).into()));
            record([
                name,
                ("len", Value::I64(table.fields().len() as i64)),
                ("columns", super::tables::dict_of(table, types)?),
            ])
        }
        Value::Vector(_) | Value::Dict(_) => {
            record([name, ("len", Value::I64(sequences::count(x) as i64))])
        }
        _ => record([name]),
    })
}

fn parse(_: &mut Session, args: &[Value]) -> Result<Value> {
    let mut script = Script::new("parse", string(&args[0])?);
    let all = std::iter::from_fn(|| script.next())
        .map(|next| next.and_then(|(node, source)| code::quote(&node, &source)));
    let mut all = all.collect::<Result<Vec<_>>>()?;
    Ok(match all.len() {
        0 => Value::NULL,
        1 => all.remove(0),
        _ => Value::list([Value::Name("do".into())].into_iter().chain(all)),
    })
}

fn eval(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (node, source) = code::unquote(&args[0]);
    session.evaluate(&node, &source, &[])
}

pub(in crate::lang) fn cannot_print(cause: std::io::Error) -> RayError {
    RayError::caused_by(ErrorKind::Io, "cannot print", cause)
}

fn write(session: &mut Session, text: &str) -> Result<Value> {
    session
        .output
        .write_all(text.as_bytes())
        .and_then(|()| session.output.flush())
        .map(|()| Value::NULL)
        .map_err(cannot_print)
}

/// The values with a space between them; with `is_bare`, strings have no quotes.
fn spaced(session: &Session, values: &[Value], is_bare: bool) -> Result<String> {
    let mut line = String::new();
    for (index, value) in values.iter().enumerate() {
        line.push_str(if index == 0 { "" } else { " " });
        match is_bare {
            true => write_value(session, &mut line, format_args!("{value:#}"))?,
            false => write_value(session, &mut line, format_args!("{value}"))?,
        }
    }
    Ok(line)
}

fn print(session: &mut Session, args: &[Value], end: &str) -> Result<Value> {
    let line = match args {
        [Value::Str(template), ..] if template.contains('%') => format(session, args)?,
        _ => spaced(session, args, true)?,
    };
    write(session, &(line + end))
}

fn show(session: &mut Session, args: &[Value]) -> Result<Value> {
    write(session, &(spaced(session, args, false)? + "\n"))
}

fn help(session: &mut Session, args: &[Value]) -> Result<Value> {
    let Some(asked) = args.first() else {
        return write(session, &(super::names().join(" ") + "\n"));
    };
    let name = asked
        .as_str()
        .or_else(|| crate::lang::callable::Callee::of(asked)?.builtin_name())
        .unwrap_or_default();
    match super::help(name) {
        Some(help) => write(session, &format!("{help}\n")),
        None => bail!(
            Name,
            "there is no help on {asked:#40}{}",
            suggestion(name, super::names().into_iter())
        ),
    }
}
