//! Makes columns of arrays, sharing the buffers whose layout is ours.

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteViewType, Int16Type, Int32Type, Int64Type, StringViewType};
use arrow_array::{Array, GenericStringArray, OffsetSizeTrait, StringViewArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::{DataType as Arrow, Field as ArrowField};

use super::subject;
use super::symbols::KnownDictionary;
use super::types::{column_type, unsupported};
use crate::data::bytes::values;
use crate::data::text::{TextBuilder, TextViews};
use crate::data::word::Width;
use crate::data::{Chunk, Column, DataType, MORSEL, Value, Values};
use crate::runtime::{Context, RayError, Result, bail, error};

/// Imports the arrays of one column.
pub(crate) struct Importer<'a> {
    pub(super) ctx: Context<'a>,
    name: &'a str,
    /// That of the last array, which the next is likely to share.
    pub(super) dictionary: Option<KnownDictionary>,
}

impl Column {
    /// The values of an Arrow array. Fails on a type or a value that it cannot hold exactly.
    ///
    /// ```
    /// use rayforce::{Column, arrow_array::Int64Array};
    ///
    /// let column = Column::from_arrow(&Int64Array::from(vec![3, 4]))?;
    /// assert_eq!(column.as_slice::<i64>()?, [3, 4]);
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn from_arrow(array: &dyn Array) -> Result<Column> {
        Column::from_arrow_field(&ArrowField::new("", array.data_type().clone(), true), array)
    }

    /// Like [`Self::from_arrow`], and heeds the metadata that [`Self::arrow_field`] gives.
    pub fn from_arrow_field(field: &ArrowField, array: &dyn Array) -> Result<Column> {
        let ty = column_type(field, None).ok_or_else(|| unsupported(field))?;
        check_type(field, array)?;
        Importer::new(Context::global(), field.name()).column(array, ty.dtype)
    }
}

pub(super) fn check_type(field: &ArrowField, array: &dyn Array) -> Result<()> {
    let (declared, found) = (field.data_type(), array.data_type());
    if declared != found {
        bail!(Schema, "{} is `{declared}`, but has an array of `{found}`", subject(field.name()));
    }
    Ok(())
}

impl<'a> Importer<'a> {
    pub(crate) fn new(ctx: Context<'a>, name: &'a str) -> Importer<'a> {
        Importer { ctx, name, dictionary: None }
    }

    /// `dtype` is one that [`column_type`] gives for the array's field.
    pub(crate) fn column(&mut self, array: &dyn Array, dtype: DataType) -> Result<Column> {
        self.masked(array, dtype, None)
    }

    /// Rows outside `used` become null, so that what they hold cannot fail the import.
    pub(super) fn masked(
        &mut self,
        array: &dyn Array,
        dtype: DataType,
        used: Option<&NullBuffer>,
    ) -> Result<Column> {
        if array.is_empty() {
            return Column::from_values(dtype, []);
        }
        let (len, mut nulls) = (array.len(), NullBuffer::union(array.nulls(), used));
        let valid = nulls.as_ref();
        let is_valid = |row: usize| valid.is_none_or(|valid| valid.is_valid(row));
        let values = match array.data_type() {
            Arrow::Dictionary(..) if dtype == DataType::Sym => return self.symbols(array, nulls),
            Arrow::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                let keys = Column::from_arrow(dictionary.keys())?;
                let key = |row| keys.word(row).filter(|_| is_valid(row)).map(|key| key as usize);
                return self.picked(dictionary.values(), dtype, (0..len).map(key));
            }
            Arrow::RunEndEncoded(ends, _) => {
                macro_rules! expanded {
                    ($End:ty) => {{
                        let runs = array.as_run::<$End>();
                        let run = |row| is_valid(row).then(|| runs.get_physical_index(row));
                        self.picked(runs.values(), dtype, (0..len).map(run))
                    }};
                }
                return match ends.data_type() {
                    Arrow::Int16 => expanded!(Int16Type),
                    Arrow::Int32 => expanded!(Int32Type),
                    _ => expanded!(Int64Type),
                };
            }
            _ if dtype == DataType::Sym => {
                return Ok(self.masked(array, DataType::Str, used)?.into_text(dtype));
            }
            _ if dtype == DataType::Any => return self.mixed(array, used),
            _ if let DataType::List(item) = dtype => self.lists(array, *item, valid)?,
            Arrow::Null => {
                let zeros = self.ctx.filled(len, 0_u8)?.freeze();
                nulls = Some(NullBuffer::new_null(len));
                Values::Words(Width::U8, zeros)
            }
            Arrow::Boolean => Values::Bits(array.as_boolean().values().clone()),
            Arrow::Utf8 => Values::Texts(viewed(array.as_string::<i32>())),
            Arrow::LargeUtf8 => Values::Texts(viewed(array.as_string::<i64>())),
            Arrow::Utf8View => Values::Texts(views(array.as_string_view())),
            Arrow::FixedSizeBinary(_) => {
                Values::Guids(array.as_fixed_size_binary().values().slice_with_length(0, 16 * len))
            }
            _ => self.words(array, dtype, valid)?,
        };
        Ok(Column::from_chunks(dtype, None, [Chunk::new(len, values, nulls)]))
    }

    /// These rows of an array, where `None` gives a null.
    fn picked(
        &mut self,
        array: &dyn Array,
        dtype: DataType,
        rows: impl Iterator<Item = Option<usize>> + Clone,
    ) -> Result<Column> {
        let mut used = BooleanBufferBuilder::new(array.len());
        used.append_n(array.len(), false);
        for row in rows.clone().flatten() {
            if row >= array.len() {
                return Err(self.stray_key());
            }
            used.set_bit(row, true);
        }
        let values = self.masked(array, dtype, Some(&used.finish().into()))?;
        Column::from_values(dtype, rows.map(|row| row.map_or(Value::NULL, |row| values.value(row))))
    }

    /// Values of any type, each serialized.
    fn mixed(&mut self, array: &dyn Array, used: Option<&NullBuffer>) -> Result<Column> {
        let serialized = self.masked(array, DataType::U8.list(), used)?;
        let value = |row: Value| match row {
            Value::Vector(bytes) => {
                values::decode(bytes.as_slice()?, &mut |_| Err(values::malformed()))
                    .map_err(|_| error!(Parse, "{} holds a malformed value", self.subject()))
            }
            _ => Ok(Value::NULL),
        };
        serialized.iter().map(value).collect::<Result<Vec<_>>>().map(Column::from_list)
    }

    pub(super) fn subject(&self) -> String {
        subject(self.name)
    }

    pub(super) fn stray_key(&self) -> RayError {
        error!(Index, "{} holds a key that is not in its dictionary", self.subject())
    }
}

/// Views into the array's own bytes, if their offsets can reach all of them.
fn viewed<O: OffsetSizeTrait>(strings: &GenericStringArray<O>) -> TextViews
where
    StringViewArray: for<'s> From<&'s GenericStringArray<O>>,
{
    if strings.value_offsets()[strings.len()].as_usize() <= i32::MAX as usize {
        let (views, buffers, _) = StringViewArray::from(strings).into_parts();
        return TextViews::new(views, buffers);
    }
    let mut copy = TextBuilder::default();
    strings.iter().for_each(|text| copy.push(text.unwrap_or_default().as_bytes()));
    copy.finish()
}

/// Kernels follow the view of a null too, which another library may have left pointing anywhere.
fn views(strings: &StringViewArray) -> TextViews {
    let (mut views, buffers, nulls) = strings.clone().into_parts();
    let is_sound = |view| view == 0 || StringViewType::validate(&[view], &buffers).is_ok();
    if let Some(nulls) = nulls
        && !(!nulls.inner()).set_indices().all(|row| is_sound(views[row]))
    {
        views = views.iter().zip(&nulls).map(|(&view, valid)| view * u128::from(valid)).collect();
    }
    TextViews::new(views, buffers)
}

/// Pieces of one type, end to end. They are copied only if they are too short to scan well.
pub(crate) fn concatenated(ctx: &Context, dtype: DataType, pieces: &[Column]) -> Result<Column> {
    let Some((first, rest)) = pieces.split_first() else { return Column::from_values(dtype, []) };
    let whole = first.chain(ctx, rest)?;
    if whole.len() < whole.chunk_count() * MORSEL { whole.contiguous(ctx) } else { Ok(whole) }
}

/// A column of one chunk, with its integers in the least width that holds them.
#[cfg(feature = "parquet")]
pub(crate) fn narrowed(ctx: &Context, column: Column) -> Result<Column> {
    let width = column.least_width();
    let Some(chunk) = column.only_chunk().filter(|_| column.width() > Some(width)) else {
        return Ok(column);
    };
    let words = Values::Words(width, column.copy_words(ctx, width)?);
    let narrow = Chunk::new(chunk.len, words, chunk.nulls.clone());
    let narrow = Chunk { stats: chunk.stats.clone(), ..narrow };
    Ok(Column::from_chunks(column.dtype(), column.dictionary().cloned(), [narrow]))
}
