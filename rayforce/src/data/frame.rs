//! Named columns of one length: a table without its Rust row type.

use std::fmt;
use std::sync::Arc;

use hashbrown::HashSet;

use super::{Column, DataType, Sym};
use crate::runtime::{Result, bail};

/// A column's type, and where it may hold nulls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColumnType {
    /// The type of its values.
    pub dtype: DataType,
    /// Whether a value may be null.
    pub nullable: bool,
    /// Whether an item of one of its lists may be null.
    pub nullable_items: bool,
}

impl ColumnType {
    /// A type whose list items, if it has any, are never null.
    pub const fn new(dtype: DataType, nullable: bool) -> ColumnType {
        ColumnType { dtype, nullable, nullable_items: false }
    }

    /// The type of a column that nothing else is declared of.
    pub(crate) fn of(column: &Column) -> ColumnType {
        let dtype = column.dtype();
        let nullable_items = matches!(dtype, DataType::List(_) | DataType::Any);
        ColumnType { dtype, nullable: column.null_count() > 0, nullable_items }
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.dtype, if self.nullable { "?" } else { "" })
    }
}

/// A column's name and type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name.
    pub name: Sym,
    /// Its type.
    pub ty: ColumnType,
}

/// The columns of a table, as a [`Value`](super::Value) holds them.
#[derive(Clone)]
pub struct Frame {
    fields: Arc<[Field]>,
    columns: Arc<[Column]>,
    len: usize,
}

impl Frame {
    /// Fails on a repeated name or on unequal lengths.
    pub(crate) fn new(columns: impl IntoIterator<Item = (Sym, Column)>) -> Result<Frame> {
        let described =
            |(name, column): (Sym, Column)| (Field { name, ty: ColumnType::of(&column) }, column);
        let (fields, columns): (Vec<Field>, Vec<Column>) =
            columns.into_iter().map(described).unzip();
        let len = columns.first().map_or(0, Column::len);
        let mut names = HashSet::new();
        for (Field { name, .. }, column) in fields.iter().zip(&columns) {
            if !names.insert(name.clone()) {
                bail!(Domain, "two columns are named `{name}`");
            }
            if column.len() != len {
                bail!(
                    Domain,
                    "`{name}` has {} rows, but `{}` has {len}",
                    column.len(),
                    fields[0].name
                );
            }
        }
        Ok(Frame::from_parts(fields.into(), columns, len))
    }

    /// For a caller that knows the columns to fit the fields and the length.
    pub(crate) fn from_parts(fields: Arc<[Field]>, columns: Vec<Column>, len: usize) -> Frame {
        debug_assert_eq!(fields.len(), columns.len());
        for (field, column) in fields.iter().zip(&columns) {
            debug_assert_eq!(
                (field.ty.dtype, len),
                (column.dtype(), column.len()),
                "{}",
                field.name
            );
            debug_assert!(field.ty.nullable || column.null_count() == 0, "{}", field.name);
        }
        Frame { fields, columns: columns.into(), len }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The name and type of each column.
    pub fn fields(&self) -> &Arc<[Field]> {
        &self.fields
    }

    /// Its columns, in the order of its fields.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }
}

/// Frames are equal when their names, types and values are.
impl PartialEq for Frame {
    fn eq(&self, other: &Frame) -> bool {
        let same_names =
            self.fields.iter().map(|f| &f.name).eq(other.fields.iter().map(|f| &f.name));
        same_names && self.len == other.len && self.columns == other.columns
    }
}
