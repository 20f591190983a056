//! Writes a frame as a Parquet file, a few row groups at a time.

use std::error::Error;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_schema::{Field as ArrowField, SchemaRef};
use hashbrown::HashSet;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions,
    compute_leaves,
};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, LogicalType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::{ParquetCodec, ParquetOptions, WRITER};
use crate::data::arrow::{contained, export, read_span, schema_of, spans};
use crate::data::{Column, DataType, Frame, ranges};
use crate::runtime::{Context, ErrorKind, RayError, Result, bail};
use crate::store::destination;

pub(crate) fn write(
    ctx: &Context,
    frame: &Frame,
    path: &Path,
    options: &ParquetOptions,
) -> Result<()> {
    let group_rows = options.row_group_rows;
    if group_rows == 0 {
        bail!(Domain, "a row group needs at least one row");
    }
    if frame.fields().is_empty() {
        bail!(Domain, "a Parquet file needs at least one column");
    }
    let (ctx, schema) = (ctx.sized_for(frame.len()), schema_of(ctx, frame)?);
    // So many rows keep every thread busy.
    let wave_rows = group_rows.saturating_mul((4 * ctx.threads()).div_ceil(frame.fields().len()));
    let waves = match frame.unread() {
        Some(_) => spans(frame, wave_rows),
        None => ranges(0..frame.len(), wave_rows.min(frame.len()).max(1)).collect(),
    };
    destination::with_file(path, &|cause| unwritable(path, cause), |file| {
        let mut waves = waves.into_iter().map(|rows| read_span(&ctx, frame, rows));
        let first = waves.next().transpose()?;
        let sample = first.as_deref().unwrap_or_default();
        let mut output = encoding(path, || Output::new(file, path, schema, sample, options.codec))?;
        for columns in first.map(Ok).into_iter().chain(waves) {
            let columns = columns?;
            let len = columns[0].len();
            output.add(&ctx, &columns, ranges(0..len, group_rows.min(len)).collect())?;
        }
        encoding(path, || output.file.close()).map(drop)
    })
}

fn unwritable(path: &Path, cause: impl Into<Box<dyn Error + Send + Sync>>) -> RayError {
    RayError::caused_by(ErrorKind::Io, format!("cannot write {}", path.display()), cause)
}

fn encoding<T>(path: &Path, work: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let panicked = |panic: RayError| unwritable(path, panic.message());
    contained("parquet", panicked, || work().map_err(|cause| unwritable(path, cause)))
}

struct Output<'a> {
    path: &'a Path,
    schema: SchemaRef,
    file: SerializedFileWriter<&'a mut File>,
    encoders: ArrowRowGroupWriterFactory,
}

impl<'a> Output<'a> {
    fn new(
        file: &'a mut File,
        path: &'a Path,
        schema: SchemaRef,
        sample: &[Column],
        codec: ParquetCodec,
    ) -> Result<Output<'a>, ParquetError> {
        // Coercion gives the items of lists the name that the format asks for.
        let leaves = ArrowSchemaConverter::new().with_coerce_types(true).convert(&schema)?;
        let leaves = SchemaDescriptor::new(with_uuids(&leaves.root_schema_ptr())?);
        let mut properties = WriterProperties::builder()
            .set_created_by(format!("{WRITER}{}", env!("CARGO_PKG_VERSION")))
            .set_compression(compression(codec));
        for (leaf, column) in leaves.columns().iter().zip(sample) {
            properties =
                properties.set_column_dictionary_enabled(leaf.path().clone(), repeats(column));
        }
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_parquet_schema(leaves);
        let writer = ArrowWriter::try_new_with_options(file, schema.clone(), options)?;
        let (file, encoders) = writer.into_serialized_writer()?;
        Ok(Output { path, schema, file, encoders })
    }

    /// Adds a row group for each of these ranges of the columns' rows.
    fn add(&mut self, ctx: &Context, columns: &[Column], groups: Vec<Range<usize>>) -> Result<()> {
        let (path, mut tasks) = (self.path, Vec::new());
        for (number, rows) in (self.file.flushed_row_groups().len()..).zip(&groups) {
            let encoders = encoding(path, || self.encoders.create_column_writers(number))?;
            let slices = columns.iter().map(|column| column.slice(rows.clone()));
            tasks.extend(encoders.into_iter().zip(slices).zip(self.schema.fields()));
        }
        let chunks = ctx.map(tasks, |((encoder, column), field)| {
            encode(&ctx.serial(), path, encoder, &column, field)
        });
        let mut chunks = chunks?.into_iter();
        encoding(path, || {
            groups.iter().try_for_each(|_| {
                let mut group = self.file.next_row_group()?;
                for chunk in chunks.by_ref().take(columns.len()) {
                    chunk.append_to_row_group(&mut group)?;
                }
                group.close().map(drop)
            })
        })
    }
}

fn encode(
    ctx: &Context,
    path: &Path,
    mut encoder: ArrowColumnWriter,
    column: &Column,
    field: &ArrowField,
) -> Result<ArrowColumnChunk> {
    let array = export(ctx, column, field)?;
    encoding(path, || {
        compute_leaves(field, &array)?.iter().try_for_each(|leaf| encoder.write(leaf))?;
        encoder.close()
    })
}

fn compression(codec: ParquetCodec) -> Compression {
    match codec {
        ParquetCodec::Uncompressed => Compression::UNCOMPRESSED,
        ParquetCodec::Snappy => Compression::SNAPPY,
        ParquetCodec::Lz4 => Compression::LZ4_RAW,
        ParquetCodec::Zstd => Compression::ZSTD(Default::default()),
        ParquetCodec::Gzip => Compression::GZIP(Default::default()),
        ParquetCodec::Brotli => Compression::BROTLI(Default::default()),
    }
}

/// Whether its first values repeat enough to repay a dictionary. The encoder would find that out
/// only after it had hashed a megabyte of each row group.
fn repeats(column: &Column) -> bool {
    const SAMPLE_ROWS: usize = 8 << 10;
    if !column.dtype().is_atom() || column.dtype() == DataType::Sym {
        return true;
    }
    let sample = column.slice(0..SAMPLE_ROWS);
    let values = (0..sample.len()).filter_map(|row| sample.word(row).zip(sample.bytes(row)));
    4 * values.collect::<HashSet<_>>().len() <= 3 * (sample.len() - sample.null_count())
}

/// Marks guids as UUIDs, for readers that ignore the Arrow schema. Nothing else has 16 fixed bytes.
fn with_uuids(node: &TypePtr) -> Result<TypePtr, ParquetError> {
    let (name, info) = (node.name(), node.get_basic_info());
    Ok(Arc::new(match &**node {
        Type::GroupType { fields, .. } => Type::GroupType {
            basic_info: info.clone(),
            fields: fields.iter().map(with_uuids).collect::<Result<_, _>>()?,
        },
        Type::PrimitiveType { type_length: 16, .. } => {
            Type::primitive_type_builder(name, Physical::FIXED_LEN_BYTE_ARRAY)
                .with_length(16)
                .with_repetition(info.repetition())
                .with_logical_type(Some(LogicalType::Uuid))
                .build()?
        }
        Type::PrimitiveType { .. } => return Ok(node.clone()),
    }))
}
