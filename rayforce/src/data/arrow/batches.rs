//! Frames from and to record batches.

use std::fmt;
use std::ops::Range;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, RecordBatchReader};
use arrow_schema::{ArrowError, Field as ArrowField, Schema, SchemaRef};

use super::export::{Exporter, export};
use super::import::{Importer, check_type, concatenated};
use super::types::{column_type, schema_of, unsupported};
use crate::data::{Column, ColumnType, Field, Frame};
use crate::runtime::{Context, ErrorKind, RayError, Result, bail};

/// Shorter chunks are copied together, since each batch has a cost of its own.
const LEAST_BATCH_ROWS: usize = 8 << 10;

/// The rows of these batches, whose columns must be those of `schema`.
pub(crate) fn frame_of(ctx: &Context, schema: &Schema, batches: &[RecordBatch]) -> Result<Frame> {
    fn names(schema: &Schema) -> Vec<&String> {
        schema.fields().iter().map(|field| field.name()).collect()
    }
    let ours = names(schema);
    if let Some(theirs) = batches.iter().map(|b| names(b.schema_ref())).find(|all| *all != ours) {
        bail!(Schema, "a batch has the columns {theirs:?}, not {ours:?}");
    }
    let len = batches.iter().map(RecordBatch::num_rows).fold(0, usize::saturating_add);
    let import = |(position, field): (usize, &ArrowField)| {
        let declared = column_type(field, None).ok_or_else(|| unsupported(field))?;
        let mut importer = Importer::new(ctx.serial(), field.name());
        let pieces = batches.iter().map(|batch| {
            check_type(field, batch.column(position))?;
            importer.column(batch.column(position), declared.dtype)
        });
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        let column = concatenated(&ctx.serial(), declared.dtype, &pieces)?;
        // Arrow does not hold a field to its word where nulls lie in a dictionary.
        let ty = ColumnType {
            nullable: declared.nullable || column.null_count() > 0,
            nullable_items: declared.nullable_items || has_null_items(&column),
            ..declared
        };
        Ok((Field { name: field.name().as_str().into(), ty }, column))
    };
    let fields = schema.fields().iter().map(|field| &**field).enumerate();
    let (fields, columns): (Vec<_>, Vec<_>) =
        ctx.sized_for(len).map(fields, import)?.into_iter().unzip();
    Frame::new(fields.iter().map(|field| field.name.clone()).zip(columns.iter().cloned()))?;
    Ok(Frame::from_parts(fields.into(), columns, len))
}

pub(crate) fn frame_of_reader(reader: impl RecordBatchReader) -> Result<Frame> {
    let failed = |cause| RayError::caused_by(ErrorKind::Io, "cannot read a record batch", cause);
    let schema = reader.schema();
    frame_of(&Context::global(), &schema, &reader.collect::<Result<Vec<_>, _>>().map_err(failed)?)
}

fn has_null_items(column: &Column) -> bool {
    column.list_chunks().any(|(_, items)| items.null_count() > 0 || has_null_items(items))
}

pub(crate) fn whole_batch(ctx: &Context, frame: &Frame) -> Result<RecordBatch> {
    let (ctx, schema) = (ctx.sized_for(frame.len()), schema_of(ctx, frame)?);
    let columns = read_span(&ctx, frame, 0..frame.len())?;
    let arrays = ctx.map(columns.iter().zip(schema.fields()), |(column, field)| {
        export(&ctx.serial(), column, field)
    });
    batch(schema.clone(), arrays?, frame.len())
}

fn batch(schema: SchemaRef, arrays: Vec<ArrayRef>, len: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(len));
    RecordBatch::try_new_with_options(schema, arrays, &options)
        .map_err(|cause| RayError::caused_by(ErrorKind::Schema, "cannot make a batch", cause))
}

/// Cuts the rows where a chunk or a stored block ends, into spans of at least `least` rows but for
/// the last.
pub(crate) fn spans(frame: &Frame, least: usize) -> Vec<Range<usize>> {
    let mut ends: Vec<usize> = match frame.unread() {
        Some(unread) => unread.source.blocks().iter().map(|block| block.rows.end).collect(),
        None => frame.held().iter().flat_map(Column::parts).map(|part| part.rows().end).collect(),
    };
    ends.push(frame.len());
    ends.sort_unstable();
    let (mut spans, mut start) = (Vec::new(), 0);
    for end in ends {
        if end > start && (end - start >= least || end == frame.len()) {
            spans.push(start..end);
            start = end;
        }
    }
    spans
}

/// The columns of one of [`spans`], or of several in a row. The frame keeps nothing that is read.
pub(crate) fn read_span(ctx: &Context, frame: &Frame, rows: Range<usize>) -> Result<Vec<Column>> {
    let Some(unread) = frame.unread() else {
        return Ok(frame.held().iter().map(|column| column.slice(rows.clone())).collect());
    };
    let blocks = Vec::from_iter(unread.blocks_of(&rows));
    ctx.map(0..frame.fields().len(), |position| unread.load(&ctx.serial(), position, &blocks))
}

/// The rows of a table as Arrow record batches, each made when it is asked for.
///
/// It is a [`RecordBatchReader`]. An error is an [`ArrowError::ExternalError`] that holds a
/// [`RayError`], and ends the batches.
pub struct ArrowBatches {
    frame: Frame,
    schema: SchemaRef,
    spans: std::vec::IntoIter<Range<usize>>,
    exporters: Vec<Exporter>,
}

impl ArrowBatches {
    pub(crate) fn new(frame: &Frame) -> Result<ArrowBatches> {
        Ok(ArrowBatches {
            frame: frame.clone(),
            schema: schema_of(&Context::global(), frame)?,
            spans: spans(frame, LEAST_BATCH_ROWS).into_iter(),
            exporters: frame.fields().iter().map(|_| Exporter::default()).collect(),
        })
    }

    fn batch(&mut self, rows: Range<usize>) -> Result<RecordBatch> {
        let ctx = Context::global().sized_for(rows.len());
        let columns = read_span(&ctx, &self.frame, rows.clone())?;
        let tasks = self.exporters.iter_mut().zip(columns).zip(self.schema.fields());
        let arrays = ctx.map(tasks, |((exporter, column), field)| {
            exporter.array(&ctx.serial(), &column, field)
        });
        batch(self.schema.clone(), arrays?, rows.len())
    }
}

impl Iterator for ArrowBatches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let rows = self.spans.next()?;
        Some(self.batch(rows).map_err(|error| {
            self.spans = Default::default();
            ArrowError::ExternalError(Box::new(error))
        }))
    }
}

impl RecordBatchReader for ArrowBatches {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl fmt::Debug for ArrowBatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArrowBatches").field("schema", &self.schema).finish_non_exhaustive()
    }
}
