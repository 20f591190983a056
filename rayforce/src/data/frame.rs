//! Named columns of one length: a table without its Rust row type.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashSet;

use super::{Column, DataType, Source, Sym, Unread};
use crate::runtime::{Context, Result, bail};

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
        ColumnType::undeclared(column.dtype(), column.null_count() > 0)
    }

    pub(crate) fn undeclared(dtype: DataType, nullable: bool) -> ColumnType {
        let nullable_items = matches!(dtype, DataType::List(_) | DataType::Any);
        ColumnType { dtype, nullable, nullable_items }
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
    columns: Columns,
    len: usize,
}

#[derive(Clone)]
enum Columns {
    Held(Arc<[Column]>),
    Unread(Arc<Unread>),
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
        Frame { fields, columns: Columns::Held(columns.into()), len }
    }

    /// A frame that reads its columns from `source` when they are wanted.
    pub(crate) fn of_source(fields: Arc<[Field]>, source: Arc<dyn Source>) -> Frame {
        let len = source.blocks().last().map_or(0, |block| block.rows.end);
        let columns = Columns::Unread(Arc::new(Unread::new(fields.clone(), source)));
        Frame { fields, columns, len }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The name and type of each column.
    pub fn fields(&self) -> &Arc<[Field]> {
        &self.fields
    }

    /// Its columns, in the order of its fields. Fails only if they are in a file that is damaged.
    pub fn columns(&self) -> Result<&[Column]> {
        match &self.columns {
            Columns::Held(columns) => Ok(columns),
            Columns::Unread(unread) => unread.columns(),
        }
    }

    /// Like [`Self::columns`], but reads just one.
    pub(crate) fn column(&self, position: usize) -> Result<&Column> {
        match &self.columns {
            Columns::Held(columns) => Ok(&columns[position]),
            Columns::Unread(unread) => unread.column(position),
        }
    }

    /// Like [`Self::column`], but reads just these rows.
    pub(crate) fn slice(&self, position: usize, rows: Range<usize>) -> Result<Column> {
        match &self.columns {
            Columns::Held(columns) => Ok(columns[position].slice(rows)),
            Columns::Unread(unread) => unread.slice(position, rows),
        }
    }

    /// These rows, which exist, in memory or mapped.
    pub(crate) fn rows(&self, rows: Range<usize>) -> Result<Frame> {
        let columns = (0..self.fields.len()).map(|position| self.slice(position, rows.clone()));
        Ok(Frame::from_parts(self.fields.clone(), columns.collect::<Result<_>>()?, rows.len()))
    }

    /// With no column of this name.
    pub(crate) fn without(&self, name: Option<&str>) -> Result<Frame> {
        let columns = self.fields.iter().cloned().zip(self.columns()?.iter().cloned());
        let (fields, columns): (Vec<_>, Vec<_>) =
            columns.filter(|(field, _)| Some(&*field.name) != name).unzip();
        Ok(Frame::from_parts(fields.into(), columns, self.len))
    }

    /// The columns that are in memory: all of them, unless it has a source.
    pub(crate) fn held(&self) -> &[Column] {
        if let Columns::Held(columns) = &self.columns { columns } else { &[] }
    }

    /// True of clones, and false of any other frames that are alive.
    pub(crate) fn is(&self, other: &Frame) -> bool {
        match (&self.columns, &other.columns) {
            (Columns::Held(ours), Columns::Held(theirs)) => Arc::ptr_eq(ours, theirs),
            (Columns::Unread(ours), Columns::Unread(theirs)) => Arc::ptr_eq(ours, theirs),
            _ => false,
        }
    }

    /// These rows and then `other`'s, whose fields must be the same.
    pub(crate) fn append(&self, ctx: &Context, other: &Frame) -> Result<Frame> {
        let pairs = self.columns()?.iter().zip(other.columns()?);
        let columns =
            pairs.map(|(ours, theirs)| ours.append_in(ctx, theirs)).collect::<Result<_>>();
        Ok(Frame::from_parts(self.fields.clone(), columns?, self.len + other.len))
    }

    pub(crate) fn unread(&self) -> Option<&Unread> {
        if let Columns::Unread(unread) = &self.columns { Some(unread) } else { None }
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }
}

/// Frames are equal when their names, types and values are. One that cannot be read equals none.
impl PartialEq for Frame {
    fn eq(&self, other: &Frame) -> bool {
        let same_names =
            self.fields.iter().map(|f| &f.name).eq(other.fields.iter().map(|f| &f.name));
        same_names
            && self.len == other.len
            && matches!((self.columns(), other.columns()), (Ok(ours), Ok(theirs)) if ours == theirs)
    }
}
