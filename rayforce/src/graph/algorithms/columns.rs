//! Buffers as the columns of a result.

use bytemuck::Pod;

use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::runtime::{Context, Result, Scratch, bail};

const ROWS_PER_TASK: usize = 32 << 10;

/// A buffer of `item(row)` for each row.
pub(super) fn tabulated<T: Pod + Send>(
    ctx: &Context,
    len: usize,
    item: impl Fn(usize) -> T + Sync,
) -> Result<Scratch<T>> {
    let mut items = ctx.scratch(len)?;
    ctx.map(items.chunks_mut(ROWS_PER_TASK).enumerate(), |(task, items)| {
        items.iter_mut().zip(task * ROWS_PER_TASK..).for_each(|(slot, row)| *slot = item(row));
        Ok(())
    })?;
    Ok(items)
}

pub(super) fn copied<T: Pod + Send + Sync>(ctx: &Context, items: &[T]) -> Result<Scratch<T>> {
    tabulated(ctx, items.len(), |row| items[row])
}

/// Each must fit an `i32`, as a node's number does.
pub(super) fn integers(items: Scratch<u32>) -> Column {
    Column::from_words(DataType::I64, Width::I32, items.freeze())
}

pub(super) fn wide_integers(items: Scratch<i64>) -> Column {
    Column::from_words(DataType::I64, Width::Full, items.freeze())
}

pub(super) fn floats(items: Scratch<f64>) -> Column {
    Column::from_words(DataType::F64, Width::Full, items.freeze())
}

/// Sums of weights, which must have stayed finite.
pub(super) fn distances(items: Scratch<f64>) -> Result<Column> {
    if items.contains(&f64::INFINITY) {
        bail!(Overflow, "the weights along a path add up to more than an `f64` holds");
    }
    Ok(floats(items))
}

/// The integers from 0.
pub(super) fn counting(ctx: &Context, len: usize) -> Result<Column> {
    tabulated(ctx, len, |row| row as u32).map(integers)
}

/// Every node beside its value.
pub(super) fn by_node(ctx: &Context, values: Column) -> Result<Vec<Column>> {
    Ok(vec![counting(ctx, values.len())?, values])
}
