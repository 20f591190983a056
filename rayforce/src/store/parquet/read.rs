//! A Parquet file as a source of columns, whose blocks are its row groups.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{TimestampNanosecondType, TimestampSecondType};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType as Arrow;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as Physical;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use rayforce_syntax::calendar::NANOS_PER_SECOND;

use super::input::{Input, Pages};
use super::schema::{Layout, Leaf};
use super::zones;
use crate::data::arrow::{Importer, concatenated, narrowed, unsupported};
use crate::data::{Block, Column, ColumnType, DataType, Field, Frame, Source, Zone};
use crate::runtime::{Context, Result, error};

/// The most rows that are decoded at once, and so in one chunk.
const BATCH_ROWS: usize = 1 << 20;

pub(crate) struct ParquetFile {
    input: Input,
    layout: Layout,
    fields: Arc<[Field]>,
    blocks: Vec<Block>,
    /// For each block, its row group. An empty row group is no block.
    groups: Vec<usize>,
}

impl ParquetFile {
    /// Reads the footer. Columns that could be read as several types follow `wanted`.
    pub(crate) fn open(path: &Path, wanted: &[Field]) -> Result<Arc<ParquetFile>> {
        let (input, footer) = Input::open(path)?;
        let (groups, blocks) =
            blocks_of(&footer).ok_or_else(|| input.damaged("its counts of rows disagree"))?;
        let layout = input.decoding(|| Layout::new(footer, wanted))?;
        let file = ParquetFile { input, layout, fields: Arc::default(), blocks, groups };
        let fields: Arc<[Field]> =
            (0..file.layout.columns.len()).map(|at| file.field(at)).collect();
        let no_rows = Column::from_list([]);
        Frame::new(fields.iter().map(|field| (field.name.clone(), no_rows.clone())))
            .map_err(|repeated| file.input.named(repeated))?;
        Ok(Arc::new(ParquetFile { fields, ..file }))
    }

    /// A frame that reads its columns when they are wanted.
    pub(crate) fn frame(self: &Arc<Self>) -> Frame {
        Frame::of_source(self.fields.clone(), self.clone())
    }

    /// The columns with the chosen names, in memory.
    pub(crate) fn read(&self, ctx: &Context, is_chosen: impl Fn(&str) -> bool) -> Result<Frame> {
        let chosen = (0..self.fields.len()).filter(|&at| is_chosen(&self.fields[at].name));
        let (chosen, len) = (Vec::from_iter(chosen), self.blocks.last().map_or(0, |b| b.rows.end));
        let blocks = Vec::from_iter(0..self.blocks.len());
        let columns = self.columns(&ctx.sized_for(len), &chosen, &blocks)?;
        let fields = chosen.iter().map(|&column| self.fields[column].clone()).collect();
        Ok(Frame::from_parts(fields, columns, len))
    }

    /// Most writers declare every column optional, so its counts decide whether it is nullable.
    fn field(&self, column: usize) -> Field {
        let ty = match self.layout.columns[column] {
            Some(Leaf { ty, .. }) => {
                let mut counts = (0..self.blocks.len()).map(|block| self.nulls(column, block));
                ColumnType { nullable: counts.any(|count| count != Some(0)), ..ty }
            }
            None => ColumnType::undeclared(DataType::Any, true),
        };
        Field { name: self.layout.field(column).name().as_str().into(), ty }
    }

    fn group(&self, block: usize) -> &RowGroupMetaData {
        self.layout.footer().row_group(self.groups[block])
    }

    fn nulls(&self, column: usize, block: usize) -> Option<u64> {
        zones::null_count(self.layout.columns[column]?, self.group(block))
    }

    fn columns(&self, ctx: &Context, columns: &[usize], blocks: &[usize]) -> Result<Vec<Column>> {
        let leaves = columns.iter().map(|&column| {
            let refusal = || self.input.named(unsupported(self.layout.field(column)));
            self.layout.columns[column].ok_or_else(refusal)
        });
        let leaves = leaves.collect::<Result<Vec<_>>>()?;
        let tasks = columns
            .iter()
            .zip(&leaves)
            .flat_map(|(&column, &leaf)| blocks.iter().map(move |&block| (column, leaf, block)));
        let serial = ctx.serial();
        let pieces =
            ctx.map(tasks, |(column, leaf, block)| self.pieces(&serial, column, leaf, block))?;
        ctx.map(leaves.iter().enumerate(), |(index, leaf)| {
            let pieces = pieces[index * blocks.len()..][..blocks.len()].concat();
            concatenated(&serial, leaf.ty.dtype, &pieces)
        })
    }

    /// One column of one row group.
    fn pieces(
        &self,
        ctx: &Context,
        column: usize,
        leaf: Leaf,
        block: usize,
    ) -> Result<Vec<Column>> {
        let (name, input) = (&self.fields[column].name, &self.input);
        let pages = input.pages(ctx, self.group(block).column(leaf.index))?;
        let arrays = self.arrays(ctx, &self.layout.decoder, &pages, leaf, block)?;
        if let Some(decoder) = &self.layout.in_seconds
            && self.layout.descriptor(leaf).physical_type() == Physical::INT96
            && let seconds = self.arrays(ctx, decoder, &pages, leaf, block)?
            && arrays.iter().zip(&seconds).any(|(nanos, seconds)| has_wrapped(nanos, seconds))
        {
            let message = "holds an instant that `timestamp` cannot hold";
            return Err(input.named(error!(Overflow, "the column `{name}` {message}")));
        }
        let mut importer = Importer::new(*ctx, name);
        let import = |array: ArrayRef| narrowed(ctx, importer.column(&array, leaf.ty.dtype)?);
        let pieces = arrays.into_iter().map(import).collect::<Result<Vec<_>>>();
        let pieces = pieces.map_err(|error| input.named(error))?;
        // The plan has relied on the footer's word that there are no nulls.
        let has_nulls = pieces.iter().any(|piece| piece.null_count() > 0);
        if has_nulls && self.nulls(column, block) == Some(0) {
            return Err(input.damaged(format!("the column `{name}` has nulls that it denies")));
        }
        Ok(pieces)
    }

    fn arrays(
        &self,
        ctx: &Context,
        decoder: &ArrowReaderMetadata,
        pages: &Pages,
        leaf: Leaf,
        block: usize,
    ) -> Result<Vec<ArrayRef>> {
        let rows = self.blocks[block].rows.len();
        let mut batches = self.input.decoding(|| {
            ParquetRecordBatchReaderBuilder::new_with_metadata(pages.clone(), decoder.clone())
                .with_projection(ProjectionMask::leaves(decoder.parquet_schema(), [leaf.index]))
                .with_row_groups(vec![self.groups[block]])
                .with_batch_size(rows.min(BATCH_ROWS))
                .build()
        })?;
        let (mut arrays, mut decoded) = (Vec::new(), 0);
        while decoded <= rows
            && let Some(batch) = self.input.decoding(|| batches.next().transpose())?
        {
            ctx.check_cancelled()?;
            decoded += batch.num_rows();
            arrays.extend_from_slice(batch.columns());
        }
        if decoded != rows {
            let path = self.layout.descriptor(leaf).path();
            return Err(self.input.damaged(format!("{path} does not have the rows of its group")));
        }
        Ok(arrays)
    }
}

impl Source for ParquetFile {
    fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn counts_nulls(&self) -> bool {
        let is_counted = |column| (0..self.blocks.len()).all(|at| self.nulls(column, at).is_some());
        (0..self.fields.len()).all(is_counted)
    }

    fn zone(&self, column: usize, block: usize) -> Zone {
        let nulls = self.nulls(column, block);
        Zone {
            range: zones::range(&self.layout, column, self.group(block)),
            may_have_nulls: nulls != Some(0),
            may_have_values: nulls != Some(self.blocks[block].rows.len() as u64),
        }
    }

    fn load(&self, ctx: &Context, column: usize, blocks: &[usize]) -> Result<Column> {
        Ok(self.columns(ctx, &[column], blocks)?.remove(0))
    }
}

/// The row groups that have rows, and those rows, unless the footer contradicts itself.
fn blocks_of(footer: &ParquetMetaData) -> Option<(Vec<usize>, Vec<Block>)> {
    let (mut groups, mut blocks, mut end) = (Vec::new(), Vec::new(), 0_usize);
    for (index, group) in footer.row_groups().iter().enumerate() {
        let (start, rows) = (end, group.num_rows());
        end = start.checked_add(rows.try_into().ok()?)?;
        if group.columns().iter().any(|chunk| chunk.num_values() < rows) {
            return None;
        }
        if rows > 0 {
            groups.push(index);
            blocks.push(Block { rows: start..end, partition: 0 });
        }
    }
    (footer.file_metadata().num_rows().try_into() == Ok(end)).then_some((groups, blocks))
}

/// Whether INT96 instants, decoded in two units, show that the nanoseconds overflowed.
fn has_wrapped(nanos: &ArrayRef, seconds: &ArrayRef) -> bool {
    match nanos.data_type() {
        Arrow::List(_) => {
            has_wrapped(nanos.as_list::<i32>().values(), seconds.as_list::<i32>().values())
        }
        Arrow::LargeList(_) => {
            has_wrapped(nanos.as_list::<i64>().values(), seconds.as_list::<i64>().values())
        }
        _ => {
            let nanos = nanos.as_primitive_opt::<TimestampNanosecondType>().into_iter().flatten();
            let seconds = seconds.as_primitive_opt::<TimestampSecondType>().into_iter().flatten();
            let mut pairs = nanos.flatten().zip(seconds.flatten());
            pairs.any(|(nanos, seconds)| (nanos / NANOS_PER_SECOND).abs_diff(seconds) > 1)
        }
    }
}
