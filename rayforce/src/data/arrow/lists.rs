//! Imports every kind of list, and binary values as lists of bytes. Our nulls have no items, and
//! Arrow's may.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, GenericBinaryArray, GenericListViewArray, LargeBinaryArray, OffsetSizeTrait, UInt8Array,
};
use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBuffer};
use arrow_schema::DataType as Arrow;

use super::import::Importer;
use crate::data::{Column, DataType, Values};
use crate::runtime::Result;

type Ranges<'a> = Box<dyn Iterator<Item = Range<usize>> + 'a>;

fn between<O: OffsetSizeTrait>(offsets: &[O]) -> Ranges<'_> {
    Box::new(offsets.windows(2).map(|ends| ends[0].as_usize()..ends[1].as_usize()))
}

fn evenly(len: usize, size: usize) -> Ranges<'static> {
    Box::new((0..len).map(move |row| row * size..(row + 1) * size))
}

fn viewed<O: OffsetSizeTrait>(lists: &GenericListViewArray<O>) -> (&dyn Array, Ranges<'_>) {
    let views = lists.offsets().iter().zip(lists.sizes());
    let range =
        |(start, len): (&O, &O)| start.as_usize()..start.as_usize().saturating_add(len.as_usize());
    (lists.values(), Box::new(views.map(range)))
}

fn bytes(buffer: &Buffer) -> UInt8Array {
    UInt8Array::new(buffer.clone().into(), None)
}

impl Importer<'_> {
    pub(super) fn lists(
        &mut self,
        array: &dyn Array,
        item: DataType,
        valid: Option<&NullBuffer>,
    ) -> Result<Values> {
        let (items, ranges): (&dyn Array, Ranges) = match array.data_type() {
            Arrow::List(_) => {
                let lists = array.as_list::<i32>();
                (lists.values(), between(lists.offsets()))
            }
            Arrow::LargeList(_) => {
                let lists = array.as_list::<i64>();
                let offsets = lists.offsets().inner();
                let is_empty = |row: usize| offsets[row] == offsets[row + 1];
                if offsets[0] == 0
                    && valid.is_none_or(|valid| (!valid.inner()).set_indices().all(is_empty))
                {
                    let items = lists.values().slice(0, offsets[array.len()] as usize);
                    let items = self.column(&items, item)?;
                    return Ok(Values::Lists { offsets: offsets.clone(), items });
                }
                (lists.values(), between(offsets))
            }
            Arrow::FixedSizeList(_, size) => {
                (array.as_fixed_size_list().values(), evenly(array.len(), *size as usize))
            }
            Arrow::ListView(_) => viewed(array.as_list_view::<i32>()),
            Arrow::LargeListView(_) => viewed(array.as_list_view::<i64>()),
            Arrow::FixedSizeBinary(size) => {
                (&bytes(array.as_fixed_size_binary().values()), evenly(array.len(), *size as usize))
            }
            Arrow::Binary => return self.binary(array.as_binary::<i32>(), valid),
            Arrow::LargeBinary => return self.binary(array.as_binary::<i64>(), valid),
            _ => return self.binary(&LargeBinaryArray::from_iter(array.as_binary_view()), valid),
        };
        self.gathered(items, item, ranges, valid)
    }

    fn binary<O: OffsetSizeTrait>(
        &mut self,
        array: &GenericBinaryArray<O>,
        valid: Option<&NullBuffer>,
    ) -> Result<Values> {
        self.gathered(&bytes(array.values()), DataType::U8, between(array.offsets()), valid)
    }

    /// Lists of these ranges of `items`, which are copied only if the ranges are not end to end.
    fn gathered(
        &mut self,
        items: &dyn Array,
        dtype: DataType,
        ranges: Ranges,
        valid: Option<&NullBuffer>,
    ) -> Result<Values> {
        let (mut offsets, mut end, mut runs) = (vec![0], 0, Vec::<Range<usize>>::new());
        for (row, range) in ranges.enumerate() {
            if !range.is_empty() && valid.is_none_or(|valid| valid.is_valid(row)) {
                end += range.len() as i64;
                match runs.last_mut() {
                    Some(run) if run.end == range.start => run.end = range.end,
                    _ => runs.push(range),
                }
            }
            offsets.push(end);
        }
        let first = runs.iter().map(|run| run.start).min().unwrap_or(0);
        let last = runs.iter().map(|run| run.end).max().unwrap_or(0);
        let items = items.slice(first, last - first);
        if runs.len() <= 1 {
            let items = self.column(&items, dtype)?;
            return Ok(Values::Lists { offsets: offsets.into(), items });
        }
        runs.iter_mut().for_each(|run| *run = run.start - first..run.end - first);
        let mut used = BooleanBufferBuilder::new(items.len());
        used.append_n(items.len(), false);
        runs.iter().cloned().flatten().for_each(|item| used.set_bit(item, true));
        let items = self.masked(&items, dtype, Some(&used.finish().into()))?;
        let pieces: Vec<Column> = runs.into_iter().map(|run| items.slice(run)).collect();
        let items = Column::joined(dtype, &pieces).contiguous(&self.ctx)?;
        Ok(Values::Lists { offsets: offsets.into(), items })
    }
}
