//! Makes arrays of columns, sharing the buffers whose layout is Arrow's.

use std::sync::Arc;

use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, Decimal128Array, DictionaryArray,
    FixedSizeBinaryArray, Int32Array, LargeBinaryArray, LargeListArray, NullArray, PrimitiveArray,
    StringArray, StringViewArray, downcast_primitive, new_empty_array,
};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, DataType as Arrow, Field as ArrowField};

use super::subject;
use super::types::{EIGHTEEN_DIGITS, ONE_DAY};
use crate::data::bytes::values;
use crate::data::text::TextViews;
use crate::data::word::Width;
use crate::data::{Column, DataType, Dictionary, Function, Value, Values};
use crate::runtime::{Context, ErrorKind, RayError, Result, bail};

impl Column {
    /// Its values as an Arrow array. It copies only what is in several chunks or another layout.
    pub fn to_arrow(&self) -> Result<ArrayRef> {
        export(&Context::global(), self, &self.arrow_field("")?)
    }
}

/// `field` is the one that describes the column, or a longer one that it is a slice of.
pub(crate) fn export(ctx: &Context, column: &Column, field: &ArrowField) -> Result<ArrayRef> {
    Exporter::default().array(ctx, &column.clone().without_stale_symbols(ctx)?, field)
}

/// Exports the slices of one column.
#[derive(Default)]
pub(super) struct Exporter {
    /// That of the last slice, and its texts, which the next is likely to share.
    dictionary: Option<(Arc<Dictionary>, ArrayRef)>,
}

impl Exporter {
    pub(super) fn array(
        &mut self,
        ctx: &Context,
        column: &Column,
        field: &ArrowField,
    ) -> Result<ArrayRef> {
        self.typed(ctx, column, field.data_type()).map_err(|error| {
            let (subject, message) = (subject(field.name()), error.message());
            RayError::new(error.kind(), format!("cannot export {subject}: {message}"))
        })
    }

    fn typed(&mut self, ctx: &Context, column: &Column, arrow: &Arrow) -> Result<ArrayRef> {
        // Words are widened and merged in one pass.
        if column.width().is_some() {
            return self.words(ctx, column, arrow);
        }
        let column = column.contiguous(ctx)?;
        let Some(chunk) = column.only_chunk() else { return Ok(new_empty_array(arrow)) };
        let nulls = chunk.nulls.clone();
        Ok(match &chunk.values {
            Values::Bits(bits) => Arc::new(BooleanArray::new(bits.clone(), nulls)),
            Values::Guids(bytes) => {
                Arc::new(FixedSizeBinaryArray::try_new(16, bytes.clone(), nulls).map_err(refused)?)
            }
            // Whoever gets the array can read, or send on, all of its buffers.
            Values::Texts(texts) if texts.hides_rows => {
                Arc::new(strings(&TextViews::copying([texts].into_iter(), chunk.len), nulls)?)
            }
            Values::Texts(texts) => Arc::new(strings(texts, nulls)?),
            Values::Lists { offsets, items } => {
                let (first, last) = (offsets[0], offsets[chunk.len]);
                let items = items.slice(first as usize..last as usize);
                let offsets = OffsetBuffer::new(match first {
                    0 => offsets.clone(),
                    _ => offsets.iter().map(|offset| offset - first).collect(),
                });
                let Arrow::LargeList(item) = arrow else {
                    return binary(ctx, offsets, &items, nulls);
                };
                let items = self.typed(ctx, &items, item.data_type())?;
                let lists = LargeListArray::try_new(item.clone(), offsets, items, nulls);
                Arc::new(lists.map_err(refused)?)
            }
            Values::Mixed(_) | Values::Words(..) | Values::Scaled(..) => {
                Arc::new(serialized(ctx, &column)?)
            }
        })
    }

    fn words(&mut self, ctx: &Context, column: &Column, arrow: &Arrow) -> Result<ArrayRef> {
        let nulls = match column.only_chunk() {
            Some(chunk) => chunk.nulls.clone(),
            None => column.merge_nulls(),
        };
        // The type was chosen by the statistics of a file, which its values need not respect.
        let allowed = match arrow {
            Arrow::Decimal64(..) => Some(EIGHTEEN_DIGITS),
            Arrow::Time32(_) => Some(ONE_DAY),
            _ => None,
        };
        if allowed.is_some_and(|allowed| !column.stays_within(allowed)) {
            bail!(Overflow, "a value is out of the range of `{arrow}`");
        }
        let width = match arrow {
            Arrow::Null => return Ok(Arc::new(NullArray::new(column.len()))),
            Arrow::Dictionary(..) => Width::I32,
            Arrow::Duration(_) => Width::Full,
            _ => Width::natural(column.dtype()),
        };
        let words = column.copy_words(ctx, width)?;
        macro_rules! of_type {
            ($T:ty) => {
                primitive::<$T>(words, nulls, arrow)
            };
        }
        Ok(match (arrow, column.dictionary()) {
            (_, Some(symbols)) => {
                let (keys, texts) = (Int32Array::new(words.into(), nulls), self.texts(symbols)?);
                Arc::new(DictionaryArray::<Int32Type>::try_new(keys, texts).map_err(refused)?)
            }
            (Arrow::Decimal128(..), _) => {
                let units = ScalarBuffer::<i64>::from(words);
                let units = units.iter().map(|&units| i128::from(units)).collect();
                Arc::new(Decimal128Array::new(units, nulls).with_data_type(arrow.clone()))
            }
            _ => downcast_primitive! {
                arrow => (of_type),
                _ => bail!(Type, "`{arrow}` cannot hold `{}`", column.dtype())
            },
        })
    }

    fn texts(&mut self, symbols: &Arc<Dictionary>) -> Result<ArrayRef> {
        if let Some((known, texts)) = &self.dictionary
            && Arc::ptr_eq(known, symbols)
        {
            return Ok(texts.clone());
        }
        if symbols.iter().map(|sym| sym.len()).sum::<usize>() > i32::MAX as usize {
            bail!(Limit, "its symbols take 2 GiB or more");
        }
        let texts: Vec<&str> = symbols.iter().map(|sym| sym.as_str()).collect();
        let texts = Arc::new(StringArray::from(texts));
        Ok(self.dictionary.insert((symbols.clone(), texts)).1.clone())
    }
}

fn refused(cause: ArrowError) -> RayError {
    RayError::caused_by(ErrorKind::Domain, "Arrow refuses it", cause)
}

fn primitive<T: ArrowPrimitiveType>(
    words: Buffer,
    nulls: Option<NullBuffer>,
    arrow: &Arrow,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(words.into(), nulls).with_data_type(arrow.clone()))
}

fn strings(texts: &TextViews, nulls: Option<NullBuffer>) -> Result<StringViewArray> {
    let is_too_long = |len: usize| len > i32::MAX as usize;
    if texts.buffers.iter().any(|buffer| is_too_long(buffer.len()))
        && (0..texts.views.len()).any(|row| is_too_long(texts.get(row).len()))
    {
        bail!(Limit, "a string takes 2 GiB or more");
    }
    StringViewArray::try_new(texts.views.clone(), texts.buffers.clone(), nulls).map_err(refused)
}

fn binary(
    ctx: &Context,
    offsets: OffsetBuffer<i64>,
    bytes: &Column,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    if bytes.null_count() > 0 {
        bail!(Domain, "a binary value cannot hold a null");
    }
    let binary = LargeBinaryArray::try_new(offsets, bytes.copy_words(ctx, Width::U8)?, nulls);
    Ok(Arc::new(binary.map_err(refused)?))
}

/// A null that has a type is serialized like any value, to keep that.
fn serialized(ctx: &Context, column: &Column) -> Result<LargeBinaryArray> {
    let refuse = |_: &Function| bail!(Type, "it holds a function");
    let mut array = LargeBinaryBuilder::new();
    for value in column.iter() {
        match value {
            Value::Null(DataType::Null) => array.append_null(),
            _ => array.append_value(&*values::encode(ctx, &value, &refuse)?),
        }
    }
    Ok(array.finish())
}
