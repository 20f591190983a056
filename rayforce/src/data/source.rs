//! Tables whose rows stay in files until something reads them.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Column, DataType, Field, Value};
use crate::runtime::{Context, Result};

/// The rows of a table, cut into blocks that all of its columns share.
pub(crate) trait Source: Any + Send + Sync {
    /// Its blocks, in row order. None is empty.
    fn blocks(&self) -> &[Block];

    /// If it is parted, the key of each partition. Its first column then repeats them.
    fn partitions(&self) -> Option<&Column> {
        None
    }

    /// Whether a column that it declares nullable surely holds a null.
    fn counts_nulls(&self) -> bool {
        true
    }

    /// What is known of a column in one block, without reading it.
    fn zone(&self, column: usize, block: usize) -> Zone;

    /// A column's rows in these ascending blocks. It fails if their bytes are not sound.
    fn load(&self, ctx: &Context, column: usize, blocks: &[usize]) -> Result<Column>;
}

#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) rows: Range<usize>,
    /// A position in [`Source::partitions`], or 0.
    pub(crate) partition: usize,
}

/// What a block may hold.
pub(crate) struct Zone {
    /// Bounds of its values in sort order, where NaN is greatest, if any are known.
    pub(crate) range: Option<(Value, Value)>,
    pub(crate) may_have_nulls: bool,
    pub(crate) may_have_values: bool,
}

/// A column's zones, with a row for each block. An unknown bound is null, and symbols are strings.
pub(crate) struct Zones {
    pub(crate) min: Column,
    pub(crate) max: Column,
    pub(crate) may_have_nulls: Column,
    pub(crate) may_have_values: Column,
}

/// A source, and what has been read of it for good.
pub(crate) struct Unread {
    pub(crate) source: Arc<dyn Source>,
    fields: Arc<[Field]>,
    zones: Vec<OnceLock<Zones>>,
    columns: Vec<OnceLock<Column>>,
    all: OnceLock<Vec<Column>>,
}

impl Unread {
    pub(super) fn new(fields: Arc<[Field]>, source: Arc<dyn Source>) -> Unread {
        let zones = fields.iter().map(|_| OnceLock::new()).collect();
        let columns = fields.iter().map(|_| OnceLock::new()).collect();
        Unread { source, fields, zones, columns, all: OnceLock::new() }
    }

    pub(crate) fn zones(&self, column: usize) -> Result<&Zones> {
        get_or_try(&self.zones[column], || {
            let blocks = 0..self.source.blocks().len();
            let zones: Vec<Zone> = blocks.map(|block| self.source.zone(column, block)).collect();
            let dtype = self.fields[column].ty.dtype;
            let dtype = if dtype.is_text() { DataType::Str } else { dtype };
            let bound = |pick: fn(&(Value, Value)) -> &Value| {
                let bounds = zones.iter().map(|zone| zone.range.as_ref().map(pick));
                Column::from_values(
                    dtype,
                    bounds.map(|bound| bound.cloned().unwrap_or(Value::NULL)),
                )
            };
            Ok(Zones {
                min: bound(|(min, _)| min)?,
                max: bound(|(_, max)| max)?,
                may_have_nulls: zones.iter().map(|zone| zone.may_have_nulls).collect(),
                may_have_values: zones.iter().map(|zone| zone.may_have_values).collect(),
            })
        })
    }

    /// A column's rows in these ascending blocks.
    pub(crate) fn load(&self, ctx: &Context, column: usize, blocks: &[usize]) -> Result<Column> {
        match self.columns[column].get() {
            Some(whole) if blocks.len() == self.source.blocks().len() => Ok(whole.clone()),
            _ => self.source.load(ctx, column, blocks),
        }
    }

    /// The blocks that hold any of these rows.
    pub(crate) fn blocks_of(&self, rows: &Range<usize>) -> Range<usize> {
        let blocks = self.source.blocks();
        let start = blocks.partition_point(|block| block.rows.end <= rows.start);
        let end = blocks.partition_point(|block| block.rows.start < rows.end);
        start..if rows.is_empty() { start } else { end }
    }

    /// Some rows of a column, for which only their blocks are read.
    pub(super) fn slice(&self, column: usize, rows: Range<usize>) -> Result<Column> {
        let blocks = self.blocks_of(&rows);
        let first = self.source.blocks().get(blocks.start).map_or(0, |block| block.rows.start);
        let loaded = self.load(&Context::global(), column, &Vec::from_iter(blocks))?;
        Ok(loaded.slice(rows.start - first..rows.end - first))
    }

    pub(super) fn column(&self, column: usize) -> Result<&Column> {
        get_or_try(&self.columns[column], || self.slice(column, 0..usize::MAX))
    }

    pub(super) fn columns(&self) -> Result<&[Column]> {
        let all = || (0..self.fields.len()).map(|column| self.column(column).cloned()).collect();
        get_or_try(&self.all, all).map(Vec::as_slice)
    }
}

/// An error is not kept, so the next call tries again. Two threads may both do the work.
pub(crate) fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}
