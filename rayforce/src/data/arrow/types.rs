//! Which of our types holds an Arrow type, and which Arrow type holds one of ours.

use std::sync::Arc;

use arrow_schema::{DataType as Arrow, Field as ArrowField, FieldRef, Schema, TimeUnit};
use rayforce_syntax::calendar::{NANOS_PER_DAY, NANOS_PER_MILLI};

use super::subject;
use crate::data::word::Bounds;
use crate::data::{Column, ColumnType, DataType, Frame};
use crate::runtime::{Context, RayError, Result, error};

/// Field metadata that names our type, where the Arrow type alone would give another.
const OUR_TYPE: &str = "rayforce:type";
const MOST_SCALE: i8 = 18;
pub(super) const MILLIS_PER_DAY: i64 = NANOS_PER_DAY / NANOS_PER_MILLI;

/// The values that Arrow allows in a time of day.
pub(super) const ONE_DAY: Bounds = Bounds { min: 0, max: MILLIS_PER_DAY - 1 };
/// The units that Arrow allows in a 64-bit decimal. Ours may have one more digit.
pub(super) const EIGHTEEN_DIGITS: Bounds =
    Bounds { min: 1 - 10_i64.pow(18), max: 10_i64.pow(18) - 1 };

/// The type that a field is read as, if any holds it. That is `wanted` if it is only another way
/// to hold the same values: symbols for strings, another scale, or a time for a finer time.
pub(crate) fn column_type(field: &ArrowField, wanted: Option<DataType>) -> Option<ColumnType> {
    let dtype = dtype_of_field(field, wanted)?;
    let mut levels = std::iter::successors(Some(field), |list| {
        item_field(decoded(list.data_type())).map(|item| &**item)
    });
    let is_open = |level: &ArrowField| {
        level.is_nullable()
            || matches!(dtype_of_field(level, None), Some(DataType::Any | DataType::Null))
    };
    let nullable = levels.next().is_some_and(is_open);
    let nullable_items = levels.any(is_open) || dtype == DataType::Any;
    Some(ColumnType { dtype, nullable, nullable_items })
}

pub(crate) fn unsupported(field: &ArrowField) -> RayError {
    error!(Type, "{} is `{}`, which no type here holds", subject(field.name()), field.data_type())
}

/// The field of the items, for any kind of list.
pub(crate) fn item_field(arrow: &Arrow) -> Option<&FieldRef> {
    match arrow {
        Arrow::List(item)
        | Arrow::LargeList(item)
        | Arrow::FixedSizeList(item, _)
        | Arrow::ListView(item)
        | Arrow::LargeListView(item) => Some(item),
        _ => None,
    }
}

/// The type of the values behind a dictionary or runs.
fn decoded(arrow: &Arrow) -> &Arrow {
    match arrow {
        Arrow::Dictionary(_, values) => decoded(values),
        Arrow::RunEndEncoded(_, values) => decoded(values.data_type()),
        _ => arrow,
    }
}

fn dtype_of_field(field: &ArrowField, wanted: Option<DataType>) -> Option<DataType> {
    match (field.metadata().get(OUR_TYPE).map(String::as_str), field.data_type()) {
        (Some("any"), Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView) => {
            Some(DataType::Any)
        }
        (Some("time"), Arrow::Duration(_)) => Some(DataType::Time),
        (_, arrow) => dtype_of(arrow, wanted),
    }
}

fn dtype_of(arrow: &Arrow, wanted: Option<DataType>) -> Option<DataType> {
    use DataType::*;
    let text = |default| wanted.filter(|wanted| wanted.is_text()).unwrap_or(default);
    Some(match arrow {
        Arrow::Null => Null,
        Arrow::Boolean => B8,
        Arrow::UInt8 => U8,
        Arrow::Int8 | Arrow::Int16 => I16,
        Arrow::UInt16 | Arrow::Int32 => I32,
        Arrow::UInt32 | Arrow::Int64 => I64,
        Arrow::UInt64 => U64,
        Arrow::Float16 | Arrow::Float32 => F32,
        Arrow::Float64 => F64,
        Arrow::Decimal32(_, scale)
        | Arrow::Decimal64(_, scale)
        | Arrow::Decimal128(_, scale)
        | Arrow::Decimal256(_, scale) => match wanted {
            Some(Decimal(scale)) => Decimal(scale),
            _ => Decimal((*scale).clamp(0, MOST_SCALE) as u8),
        },
        Arrow::Date32 | Arrow::Date64 => Date,
        Arrow::Time32(_) => Time,
        Arrow::Time64(_) if wanted == Some(Time) => Time,
        Arrow::Time64(_) | Arrow::Duration(_) => Timespan,
        Arrow::Timestamp(..) => Timestamp,
        Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => text(Str),
        Arrow::FixedSizeBinary(16) if wanted != Some(U8.list()) => Guid,
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView | Arrow::FixedSizeBinary(_) => {
            U8.list()
        }
        Arrow::Dictionary(_, values) => match dtype_of(values, wanted)? {
            Str | Sym => text(Sym),
            other => other,
        },
        Arrow::RunEndEncoded(_, values) => dtype_of_field(values, wanted)?,
        _ => {
            let wanted = if let Some(List(item)) = wanted { Some(*item) } else { None };
            let item = dtype_of_field(item_field(arrow)?, wanted)?;
            // Lists that nest too deep lose the type of their items.
            return Some(item.list()).filter(|list| matches!(list, List(kept) if **kept == item));
        }
    })
}

/// The schema that a frame is exported with. It may read columns of times and of decimals.
pub(crate) fn schema_of(ctx: &Context, frame: &Frame) -> Result<Arc<Schema>> {
    let fields = frame.fields().iter().enumerate().map(|(position, field)| {
        field_of(&field.name, field.ty, &|bounds| stays_within(ctx, frame, position, bounds))
    });
    Ok(Arc::new(Schema::new(fields.collect::<Result<Vec<_>>>()?)))
}

impl Column {
    /// The Arrow field that describes [`Self::to_arrow`], under this name.
    pub fn arrow_field(&self, name: &str) -> Result<ArrowField> {
        field_of(name, ColumnType::of(self), &|bounds| Ok(self.stays_within(bounds)))
    }

    /// Whether its integers, or those in its lists, are all within `bounds`.
    pub(super) fn stays_within(&self, bounds: Bounds) -> bool {
        match self.dtype() {
            DataType::List(_) => self.list_chunks().all(|(offsets, items)| {
                let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
                items.slice(first as usize..last as usize).stays_within(bounds)
            }),
            _ => bounds.covers(self.key_bounds()),
        }
    }
}

fn stays_within(ctx: &Context, frame: &Frame, position: usize, bounds: Bounds) -> Result<bool> {
    let Some(unread) = frame.unread() else {
        return Ok(frame.held()[position].stays_within(bounds));
    };
    for block in 0..unread.source.blocks().len() {
        let range = unread.source.zone(position, block).range;
        let known = range.and_then(|(min, max)| min.word().zip(max.word()));
        if !known.is_some_and(|(min, max)| bounds.covers(Bounds::new(min as i64, max as i64)))
            && !unread.load(ctx, position, &[block])?.stays_within(bounds)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn field_of(
    name: &str,
    ty: ColumnType,
    stays_within: &dyn Fn(Bounds) -> Result<bool>,
) -> Result<ArrowField> {
    use DataType::*;
    let field = |arrow| ArrowField::new(name, arrow, ty.nullable || ty.dtype == Null);
    let marked = |arrow, key: &str, value: &str| {
        let mut field = field(arrow);
        field.metadata_mut().insert(key, value);
        Ok(field)
    };
    Ok(field(match ty.dtype {
        Null => Arrow::Null,
        B8 => Arrow::Boolean,
        U8 => Arrow::UInt8,
        I16 => Arrow::Int16,
        I32 => Arrow::Int32,
        I64 => Arrow::Int64,
        U64 => Arrow::UInt64,
        F32 => Arrow::Float32,
        F64 => Arrow::Float64,
        Decimal(scale) if stays_within(EIGHTEEN_DIGITS)? => Arrow::Decimal64(18, scale as i8),
        Decimal(scale) => Arrow::Decimal128(19, scale as i8),
        Date => Arrow::Date32,
        Time if stays_within(ONE_DAY)? => Arrow::Time32(TimeUnit::Millisecond),
        Time => return marked(Arrow::Duration(TimeUnit::Millisecond), OUR_TYPE, "time"),
        Timestamp => Arrow::Timestamp(TimeUnit::Nanosecond, Some("UTC".into())),
        Timespan => Arrow::Duration(TimeUnit::Nanosecond),
        Guid => return marked(Arrow::FixedSizeBinary(16), "ARROW:extension:name", "arrow.uuid"),
        Sym => Arrow::Dictionary(Box::new(Arrow::Int32), Box::new(Arrow::Utf8)),
        Str => Arrow::Utf8View,
        List(U8) if !ty.nullable_items => Arrow::LargeBinary,
        List(&dtype) => {
            let item = ColumnType { dtype, nullable: ty.nullable_items || dtype == Any, ..ty };
            Arrow::LargeList(Arc::new(field_of("item", item, stays_within)?))
        }
        _ => return marked(Arrow::LargeBinary, OUR_TYPE, "any"),
    }))
}
