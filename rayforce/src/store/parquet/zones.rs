//! What the statistics of a row group prove, which is less than they say.

use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::{ColumnOrder, SortOrder, Type as Physical};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;

use super::schema::{Layout, Leaf};
use crate::data::arrow::{Importer, contained};
use crate::data::{DataType, Value};
use crate::runtime::Context;

/// How many rows of a column are null, if that is known.
pub(super) fn null_count(leaf: Leaf, group: &RowGroupMetaData) -> Option<u64> {
    match leaf.ty.dtype {
        DataType::Null => group.num_rows().try_into().ok(),
        _ if !leaf.ty.nullable => Some(0),
        // The count of a list includes its items, and that of mixed values misses typed nulls.
        DataType::List(_) | DataType::Any => None,
        _ => group.column(leaf.index).statistics()?.null_count_opt(),
    }
}

/// Bounds of a column's values, in which NaN is greatest. Text that was cut short still gives
/// bounds, since the format has the writer round its maximum up.
pub(super) fn range(
    layout: &Layout,
    column: usize,
    group: &RowGroupMetaData,
) -> Option<(Value, Value)> {
    let leaf = layout.columns[column].filter(|leaf| leaf.ty.dtype.is_atom())?;
    let statistics = group.column(leaf.index).statistics()?;
    if !is_in_our_order(layout, leaf, statistics) {
        return None;
    }
    let (field, schema) = (layout.field(column), layout.decoder.parquet_schema());
    let converter = StatisticsConverter::from_column_index(leaf.index, field, schema).ok()?;
    let ends = || Ok([converter.row_group_mins([group]), converter.row_group_maxes([group])]);
    let dtype = if leaf.ty.dtype.is_text() { DataType::Str } else { leaf.ty.dtype };
    let [min, max] = contained("parquet", |panic| panic, ends).ok()?.map(|end| {
        let end = Importer::new(Context::global(), "").column(&end.ok()?, dtype).ok()?.get(0)?;
        Some(end).filter(|end| !end.is_null() && !end.as_f64().is_some_and(f64::is_nan))
    });
    let (min, max) = min.zip(max).filter(|(min, max)| min.order(max).is_le())?;
    let may_have_nan = dtype.is_float() && statistics.nan_count_opt() != Some(0);
    Some((min, if may_have_nan { Value::from_word(dtype, f64::NAN.to_bits()) } else { max }))
}

fn is_in_our_order(layout: &Layout, leaf: Leaf, statistics: &Statistics) -> bool {
    let (file, descriptor) = (layout.footer().file_metadata(), layout.descriptor(leaf));
    let order = file.column_orders().and_then(|orders| orders.get(leaf.index));
    let is_legacy =
        statistics.is_min_max_deprecated() || matches!(order, None | Some(ColumnOrder::UNDEFINED));
    let is_old_cpp = file.created_by().is_some_and(|writer| writer.starts_with("parquet-cpp "));
    match (descriptor.physical_type(), order) {
        (Physical::INT96, _) | (_, Some(ColumnOrder::UNKNOWN)) => false,
        (Physical::BOOLEAN | Physical::FLOAT | Physical::DOUBLE, _) => true,
        // Legacy writers compared everything as signed, even the bytes of text.
        (Physical::INT32 | Physical::INT64, _) => {
            !is_legacy || descriptor.sort_order() == SortOrder::SIGNED
        }
        // This writer compared the bytes of decimals wrongly.
        _ if is_old_cpp && matches!(leaf.ty.dtype, DataType::Decimal(_)) => false,
        _ => !is_legacy,
    }
}
