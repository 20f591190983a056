//! Prints results.

use std::io::{self, BufWriter, Write};

use rayforce::{Column, CsvOptions, DataType, ErrorKind, RayError, Result, Table, Value};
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
            (Format::Csv, _) => return write_csv(out, value),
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

/// A table has a header. A dict is two columns, a vector one, and an atom one cell.
fn write_csv(out: impl Write, value: &Value) -> Result<()> {
    let columns = match value {
        Value::Table(frame) => {
            return Table::from(frame.clone()).write_csv_to(out, &CsvOptions::new());
        }
        Value::Dict(dict) => vec![dict.keys().clone(), dict.values().clone()],
        Value::Vector(items) => vec![items.clone()],
        atom => vec![Column::from_values(DataType::Any, [atom.clone()])?],
    };
    let table = Table::from_columns(["first", "second"].into_iter().zip(columns))?;
    table.write_csv_to(out, &CsvOptions::new().header(false))
}
