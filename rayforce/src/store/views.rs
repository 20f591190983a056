//! Sources that are made of another.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::data::{Block, Column, ColumnType, DataType, Field, Frame, Source, Unread, Value, Zone};
use crate::runtime::{Context, Result};

/// Converts and checks what is read of a column, given the column's place in the view.
pub(crate) type Conform = dyn Fn(usize, Column) -> Result<Column> + Send + Sync;

struct Conformed {
    base: Arc<dyn Source>,
    columns: Vec<Chosen>,
    conform: Box<Conform>,
}

struct Chosen {
    position: usize,
    from: DataType,
    to: DataType,
    /// For each block, whether it is known to need nothing.
    passed: Vec<AtomicBool>,
}

/// The columns of `frame` at these positions, as these fields.
pub(crate) fn conformed(
    frame: &Frame,
    unread: &Unread,
    fields: Vec<Field>,
    positions: Vec<usize>,
    conform: Box<Conform>,
) -> Frame {
    let base = unread.source.clone();
    let columns = positions.into_iter().zip(&fields).map(|(position, field)| Chosen {
        position,
        from: frame.fields()[position].ty.dtype,
        to: field.ty.dtype,
        passed: base.blocks().iter().map(|_| AtomicBool::new(false)).collect(),
    });
    let columns = columns.collect();
    Frame::of_source(fields.into(), Arc::new(Conformed { base, columns, conform }))
}

impl Source for Conformed {
    fn blocks(&self) -> &[Block] {
        self.base.blocks()
    }

    fn partitions(&self) -> Option<&Column> {
        self.base.partitions()
    }

    fn zone(&self, column: usize, block: usize) -> Zone {
        let Chosen { position, from, to, .. } = self.columns[column];
        let zone = self.base.zone(position, block);
        let has_same_words =
            (from.is_integer() && to.is_integer()) || (from.is_float() && to.is_float());
        let bound = |bound: Value| match bound.word() {
            _ if from == to || to.is_text() => Some(bound),
            word => Some(Value::from_word(to, word.filter(|_| has_same_words)?)),
        };
        Zone { range: zone.range.and_then(|(min, max)| bound(min).zip(bound(max))), ..zone }
    }

    fn load(&self, ctx: &Context, column: usize, blocks: &[usize]) -> Result<Column> {
        let Chosen { position, from, to, passed } = &self.columns[column];
        let loaded = self.base.load(ctx, *position, blocks)?;
        if from == to && blocks.iter().all(|&block| passed[block].load(Relaxed)) {
            return Ok(loaded);
        }
        let conformed = (self.conform)(column, loaded)?;
        blocks.iter().for_each(|&block| passed[block].store(true, Relaxed));
        Ok(conformed)
    }
}

struct Numbered {
    base: Arc<dyn Source>,
    column: usize,
}

/// With a last column of row numbers, which skipping blocks does not change.
pub(crate) fn numbered(frame: &Frame, name: &str) -> Option<Frame> {
    let (base, column) = (frame.unread()?.source.clone(), frame.fields().len());
    let number = Field { name: name.into(), ty: ColumnType::new(DataType::I64, false) };
    let fields = frame.fields().iter().cloned().chain([number]).collect();
    Some(Frame::of_source(fields, Arc::new(Numbered { base, column })))
}

impl Source for Numbered {
    fn blocks(&self) -> &[Block] {
        self.base.blocks()
    }

    fn zone(&self, column: usize, block: usize) -> Zone {
        match column == self.column {
            true => Zone { range: None, may_have_nulls: false, may_have_values: true },
            false => self.base.zone(column, block),
        }
    }

    fn load(&self, ctx: &Context, column: usize, blocks: &[usize]) -> Result<Column> {
        if column != self.column {
            return self.base.load(ctx, column, blocks);
        }
        let rows = || blocks.iter().map(|&block| self.blocks()[block].rows.clone());
        let mut numbers = rows().flatten();
        Column::from_fn(ctx, rows().map(|rows| rows.len()).sum(), |_| {
            numbers.next().unwrap_or(0) as i64
        })
    }
}

struct Extended {
    base: Arc<dyn Source>,
    /// The rows after those of `base`.
    tail: Vec<Column>,
    blocks: Vec<Block>,
    keys: Column,
}

/// A parted table followed by `rows`, which are in memory and of its last partition or a later one.
pub(crate) fn extended(ctx: &Context, frame: &Frame, rows: &Frame) -> Result<Frame> {
    let Some(source) = frame.unread().map(|unread| &unread.source).filter(|_| rows.len() > 0)
    else {
        return Ok(frame.clone());
    };
    let (base, tail) = match (&**source as &dyn Any).downcast_ref() {
        Some(Extended { base, tail, .. }) => {
            let longer = tail.iter().zip(rows.columns()?).map(|(old, new)| old.append_in(ctx, new));
            (base.clone(), longer.collect::<Result<_>>()?)
        }
        None => (source.clone(), rows.columns()?.to_vec()),
    };
    let (key, mut blocks) = (rows.slice(0, 0..1)?, source.blocks().to_vec());
    let mut keys = source.partitions().cloned().unwrap_or_else(|| key.slice(0..0));
    if keys.iter().next_back() != key.get(0) {
        keys = keys.append_in(ctx, &key)?;
    }
    let (partition, is_in_tail) = (keys.len() - 1, blocks.len() > base.blocks().len());
    let last = blocks.pop_if(|last| is_in_tail && last.partition == partition);
    blocks.push(Block {
        rows: last.map_or(frame.len(), |last| last.rows.start)..frame.len() + rows.len(),
        partition,
    });
    let fields = frame.fields().iter().zip(rows.fields().iter()).map(|(old, new)| Field {
        name: old.name.clone(),
        ty: ColumnType { nullable: old.ty.nullable || new.ty.nullable, ..old.ty },
    });
    Ok(Frame::of_source(fields.collect(), Arc::new(Extended { base, tail, blocks, keys })))
}

impl Extended {
    fn in_tail(&self, column: usize, block: usize) -> Column {
        let (start, rows) =
            (self.blocks[self.base.blocks().len()].rows.start, &self.blocks[block].rows);
        self.tail[column].slice(rows.start - start..rows.end - start)
    }
}

impl Source for Extended {
    fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn partitions(&self) -> Option<&Column> {
        Some(&self.keys)
    }

    fn zone(&self, column: usize, block: usize) -> Zone {
        if block < self.base.blocks().len() {
            return self.base.zone(column, block);
        }
        let rows = self.in_tail(column, block);
        let (range, nulls) = (rows.stats().range.clone(), rows.null_count());
        Zone { range, may_have_nulls: nulls > 0, may_have_values: nulls < rows.len() }
    }

    fn load(&self, ctx: &Context, column: usize, blocks: &[usize]) -> Result<Column> {
        let (stored, later) =
            blocks.split_at(blocks.partition_point(|&block| block < self.base.blocks().len()));
        let later: Vec<Column> = later.iter().map(|&block| self.in_tail(column, block)).collect();
        self.base.load(ctx, column, stored)?.chain(ctx, &later)
    }
}
