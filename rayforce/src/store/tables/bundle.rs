//! Several tables that are saved and opened as one: the partitions of a parted table.
//!
//! The first holds a value of the caller's, and each other table with no rows. So a table's columns
//! are known even when it is empty, and has no partition.

use std::path::Path;

use super::format::{Heading, damaged};
use super::{Holding, Key, Place, Start, SymbolFiles, Transaction, open};
use crate::data::{Column, DataType, Frame, Value};
use crate::runtime::{Context, Result};

const HEAD: &str = "head";

/// The stored name of a column, which no other table's has.
fn stored_name(table: usize, column: usize) -> String {
    format!("{table}.{column}")
}

/// `kind` names the parted table in `dir`.
pub(crate) fn save(
    ctx: Context,
    dir: &Path,
    kind: &str,
    head: Value,
    tables: &[Frame],
) -> Result<()> {
    let (place, symbols) =
        (Place::Parted { root: dir.into(), name: kind.into() }, SymbolFiles::default());
    let mut transaction = Transaction::begin(ctx, &place, &symbols, Start::Empty)?;
    transaction.declare(Heading { name: "part".into(), dtype: DataType::I64 }, Vec::new());
    let shapes = tables.iter().map(|table| {
        Ok(Value::list([Value::I64(table.len() as i64), Value::Table(table.rows(0..0)?)]))
    });
    let head = [Ok(head)].into_iter().chain(shapes).collect::<Result<Vec<_>>>()?;
    transaction.append(
        Some(Key::Integer(0)),
        &Frame::new([(HEAD.into(), Column::from_list([Value::list(head)]))])?,
    )?;
    for (table, number) in tables.iter().zip(1..) {
        let columns = table
            .columns()?
            .iter()
            .enumerate()
            .map(|(position, column)| (stored_name(number, position).into(), column.clone()));
        transaction.append(Some(Key::Integer(number as i64)), &Frame::new(columns)?)?;
    }
    transaction.commit()
}

/// What [`save`] was given, with every column checked.
pub(crate) fn load(
    ctx: &Context,
    dir: &Path,
    kind: &str,
    holding: Holding,
) -> Result<(Value, Vec<Frame>)> {
    let all = open(ctx, &Place::Parted { root: dir.into(), name: kind.into() }, None, holding)?;
    let unfit = || damaged(dir, format_args!("it does not hold a whole {kind}"));
    let stored = |name: &str| all.position(name).ok_or_else(unfit);
    let Some(Value::Vector(head)) = all.slice(stored(HEAD)?, 0..1)?.get(0) else {
        return Err(unfit());
    };
    let (mut tables, mut start) = (Vec::new(), 1);
    for (shape, number) in head.iter().skip(1).zip(1..) {
        let Value::Vector(shape) = shape else { return Err(unfit()) };
        let (Some(Value::I64(len @ 0..)), Some(Value::Table(empty))) = (shape.get(0), shape.get(1))
        else {
            return Err(unfit());
        };
        let rows = start..start + len as usize;
        start = rows.end;
        if rows.end > all.len() {
            return Err(unfit());
        }
        let columns =
            empty.fields().iter().zip(empty.held()).enumerate().map(|(position, (field, none))| {
                let column = if len == 0 {
                    none.clone()
                } else {
                    all.slice(stored(&stored_name(number, position))?, rows.clone())?
                };
                if column.dtype() == field.ty.dtype {
                    Ok((field.name.clone(), column))
                } else {
                    Err(unfit())
                }
            });
        tables.push(Frame::new(columns.collect::<Result<Vec<_>>>()?)?);
    }
    Ok((head.get(0).filter(|_| start == all.len()).ok_or_else(unfit)?, tables))
}
