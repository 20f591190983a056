//! Prints results.

use std::io::{self, BufWriter, Write};

use rayforce::{Column, DataType, ErrorKind, RayError, Result, Value};
use terminal_size::{Width, terminal_size_of};

#[derive(Clone, Copy)]
pub enum Format {
    Table,
    Csv,
    Json,
}

pub struct Printer(Format);

impl Printer {
    pub fn new(format: Format) -> Printer {
        Printer(format)
    }

    /// The untyped null, which `println` and the like give, prints as nothing.
    pub fn print(&self, value: &Value) -> Result<()> {
        if matches!(value, Value::Null(DataType::Null)) {
            return Ok(());
        }
        // A trial run, so that a dict whose keys JSON cannot hold leaves no half-written line.
        if matches!(self.0, Format::Json) && may_hold_dict(value) {
            serde_json::to_writer(io::sink(), value).map_err(|cause| {
                RayError::caused_by(ErrorKind::Type, "cannot print as JSON", cause)
            })?;
        }
        let mut out = BufWriter::new(io::stdout().lock());
        let written = match (self.0, terminal_size_of(io::stdout())) {
            (Format::Table, Some((Width(room), _))) => {
                writeln!(out, "{value:room$}", room = room.into())
            }
            (Format::Table, None) => writeln!(out, "{value}"),
            (Format::Csv, _) => write_csv(&mut out, value).map_err(io_error),
            (Format::Json, _) => serde_json::to_writer(&mut out, value)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(out)),
        };
        written
            .and_then(|()| out.flush())
            .map_err(|cause| RayError::caused_by(ErrorKind::Io, "cannot print", cause))
    }
}

fn may_hold_dict(value: &Value) -> bool {
    let is_nested = |dtype| matches!(dtype, DataType::Any | DataType::List(_));
    match value {
        Value::Table(table) => table.fields().iter().any(|field| is_nested(field.ty.dtype)),
        Value::Vector(items) => is_nested(items.dtype()),
        _ => true,
    }
}

/// The crate's own conversion hides the kind, which tells a closed pipe from a fault.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

/// A table has a header. A dict is two columns, a vector one, and an atom one cell.
fn write_csv(out: impl Write, value: &Value) -> csv::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let columns: Vec<&Column> = match value {
        Value::Table(table) => {
            writer.write_record(
                table.fields().iter().map(|field| cell(&Value::Sym(field.name.clone()))),
            )?;
            table.columns().map_err(io::Error::other)?.iter().collect()
        }
        Value::Dict(dict) => vec![dict.keys(), dict.values()],
        Value::Vector(items) => vec![items],
        atom => {
            writer.write_record([cell(atom)])?;
            Vec::new()
        }
    };
    for row in 0..columns.first().map_or(0, |column| column.len()) {
        writer.write_record(
            columns.iter().flat_map(|column| column.get(row)).map(|value| cell(&value)),
        )?;
    }
    Ok(writer.flush()?)
}

/// Text that a spreadsheet would run as a formula gets a leading apostrophe, so that it stays text.
fn cell(value: &Value) -> String {
    match (value, value.as_str()) {
        (Value::Null(_), _) => String::new(),
        (Value::U8(byte), _) => byte.to_string(),
        (_, Some(text)) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => format!("'{text}"),
        (Value::Date(date), _) => format!("{date:#}"),
        (Value::Timestamp(instant), _) => format!("{instant:#}"),
        _ => format!("{value:#}"),
    }
}
