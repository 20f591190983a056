//! Chooses the type of each column of a file, and the Arrow type that is decoded on the way to it.

use std::sync::Arc;

use arrow_schema::{DataType as Arrow, Field as ArrowField, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::{ConvertedType, Encoding, LogicalType, TimeUnit as Unit, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::ColumnDescriptor;

use super::WRITER;
use crate::data::arrow::{column_type, item_field};
use crate::data::{ColumnType, DataType, Field};

pub(super) struct Layout {
    /// The footer, with the Arrow types to decode.
    pub(super) decoder: ArrowReaderMetadata,
    /// The same with INT96 instants in seconds, which cannot overflow, if there are any.
    pub(super) in_seconds: Option<ArrowReaderMetadata>,
    /// `None` for a column that no type holds.
    pub(super) columns: Vec<Option<Leaf>>,
}

/// A column that can be read, which is one column of values in the file.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub(super) index: usize,
    pub(super) ty: ColumnType,
}

impl Layout {
    /// A column takes the type of its field in `wanted` where [`column_type`] allows that.
    pub(super) fn new(footer: ParquetMetaData, wanted: &[Field]) -> Result<Layout, ParquetError> {
        let footer = Arc::new(footer);
        let stated = ArrowReaderMetadata::try_new(footer.clone(), ArrowReaderOptions::new())?;
        let (leaves, stated) = (stated.parquet_schema(), stated.schema().fields());
        if stated.len() != leaves.root_schema().get_fields().len() {
            return Err(ParquetError::General("a group of columns is empty".into()));
        }
        let mut columns = vec![None; stated.len()];
        for (index, descriptor) in leaves.columns().iter().enumerate() {
            let position = leaves.get_column_root_idx(index);
            let field = with_leaf(&stated[position], &|arrow| meant(arrow, descriptor));
            let wanted = wanted.iter().find(|wanted| wanted.name == field.name().as_str());
            let dtype = wanted.map(|wanted| wanted.ty.dtype);
            let dtype = dtype.or_else(|| repeats_text(&footer, index).then_some(DataType::Sym));
            columns[position] = column_type(&field, dtype).map(|ty| Leaf { index, ty });
        }
        let decoder = |instants: TimeUnit| {
            let fields = stated.iter().zip(&columns).map(|(field, leaf)| match leaf {
                Some(Leaf { index, ty }) => with_leaf(field, &|arrow| {
                    let descriptor = leaves.column(*index);
                    quickest(meant(arrow, &descriptor), &descriptor, ty.dtype, instants)
                }),
                None => ArrowField::clone(field),
            });
            let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
            let options = ArrowReaderOptions::new().with_schema(schema);
            ArrowReaderMetadata::try_new(footer.clone(), options)
        };
        let has_int96 = leaves.columns().iter().any(|leaf| leaf.physical_type() == Physical::INT96);
        let in_seconds = has_int96.then(|| decoder(TimeUnit::Second)).transpose()?;
        Ok(Layout { decoder: decoder(TimeUnit::Nanosecond)?, in_seconds, columns })
    }

    pub(super) fn footer(&self) -> &ParquetMetaData {
        self.decoder.metadata()
    }

    pub(super) fn field(&self, column: usize) -> &ArrowField {
        self.decoder.schema().field(column)
    }

    pub(super) fn descriptor(&self, leaf: Leaf) -> &ColumnDescriptor {
        &self.decoder.parquet_schema().columns()[leaf.index]
    }
}

/// The field with another type for its values, inside any lists.
fn with_leaf(field: &ArrowField, change: &dyn Fn(&Arrow) -> Arrow) -> ArrowField {
    let item = item_field(field.data_type()).map(|item| Arc::new(with_leaf(item, change)));
    field.clone().with_data_type(match (item, field.data_type()) {
        (Some(item), Arrow::LargeList(_)) => Arrow::LargeList(item),
        (Some(item), _) => Arrow::List(item),
        (None, arrow) => change(arrow),
    })
}

/// What the file means, where the library would read it as something else.
fn meant(arrow: &Arrow, leaf: &ColumnDescriptor) -> Arrow {
    let is_in_nanos = matches!(
        leaf.logical_type_ref(),
        Some(LogicalType::Timestamp(instant)) if instant.unit == Unit::NANOS
    );
    match arrow {
        Arrow::Binary if leaf.converted_type() == ConvertedType::ENUM => Arrow::Utf8,
        // It would take the unit of the writer's Arrow schema, and not convert to that.
        Arrow::Timestamp(_, zone) if is_in_nanos => {
            Arrow::Timestamp(TimeUnit::Nanosecond, zone.clone())
        }
        _ => arrow.clone(),
    }
}

/// The Arrow type that is nearest to the layout of `dtype`.
fn quickest(arrow: Arrow, leaf: &ColumnDescriptor, dtype: DataType, instants: TimeUnit) -> Arrow {
    let physical = leaf.physical_type();
    match (arrow, dtype) {
        (arrow, DataType::List(item)) => quickest(arrow, leaf, *item, instants),
        (_, DataType::Sym) => Arrow::Dictionary(Box::new(Arrow::Int32), Box::new(Arrow::LargeUtf8)),
        (_, DataType::Str) => Arrow::Utf8View,
        (Arrow::Dictionary(_, values), _) => quickest(meant(&values, leaf), leaf, dtype, instants),
        (Arrow::Binary | Arrow::BinaryView, _) => Arrow::LargeBinary,
        (Arrow::Timestamp(..), _) if physical == Physical::INT96 => {
            Arrow::Timestamp(instants, None)
        }
        (
            Arrow::Decimal128(digits @ ..=18, scale) | Arrow::Decimal256(digits @ ..=18, scale),
            _,
        ) if matches!(physical, Physical::INT32 | Physical::INT64) => {
            Arrow::Decimal64(digits, scale)
        }
        (arrow, _) => arrow,
    }
}

/// Whether a column is mostly codes into small dictionaries. We write symbols as such, so the
/// strings of our own files stay strings.
fn repeats_text(footer: &ParquetMetaData, leaf: usize) -> bool {
    /// Text outside a dictionary takes four bytes for its length alone.
    const MOST_BYTES_PER_VALUE: i128 = 3;
    let chunks = || footer.row_groups().iter().map(|group| group.column(leaf));
    let bytes: i128 = chunks().map(|chunk| i128::from(chunk.uncompressed_size())).sum();
    let values = chunks().map(|chunk| {
        let nulls = chunk.statistics().and_then(|known| known.null_count_opt());
        i128::from(chunk.num_values()) - i128::from(nulls.unwrap_or(0))
    });
    let is_coded = |used| matches!(used, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
    !footer.file_metadata().created_by().is_some_and(|writer| writer.starts_with(WRITER))
        && chunks().any(|chunk| chunk.encodings().any(is_coded))
        && bytes <= MOST_BYTES_PER_VALUE * values.sum::<i128>()
}
