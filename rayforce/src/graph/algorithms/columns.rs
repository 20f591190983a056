//! Buffers as the columns of a result.

use bytemuck::Pod;

use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::runtime::{Context, Result, Scratch, bail};

const ROWS_PER_TASK: usize = 64 << 10;

/// A buffer of `item(row)` for each row.
pub(super) fn tabulated<T: Pod + Send>(
    ctx: &Context,
    len: usize,
    item: impl Fn(usize) -> T + Sync,
) -> Result<Scratch<T>> {
    written(ctx, len, |first, items| {
        items.iter_mut().enumerate().for_each(|(at, slot)| *slot = item(first + at));
    })
}

/// A buffer of `item` of each pair, as long as the first slice. With no indexing, it is vectorized.
pub(super) fn combined<T: Pod + Send>(
    ctx: &Context,
    [left, right]: [&[u32]; 2],
    item: impl Fn(u32, u32) -> T + Sync,
) -> Result<Scratch<T>> {
    written(ctx, left.len(), |first, items| {
        let pairs = left[first..].iter().zip(&right[first..]);
        items.iter_mut().zip(pairs).for_each(|(slot, (&left, &right))| *slot = item(left, right));
    })
}

/// `write` is given each piece of the buffer, and the row that it starts at.
fn written<T: Pod + Send>(
    ctx: &Context,
    len: usize,
    write: impl Fn(usize, &mut [T]) + Sync,
) -> Result<Scratch<T>> {
    let mut items = ctx.scratch(len)?;
    ctx.map(items.chunks_mut(ROWS_PER_TASK).enumerate(), |(task, items)| {
        write(task * ROWS_PER_TASK, items);
        Ok(())
    })?;
    Ok(items)
}

pub(super) fn copied<T: Pod + Send + Sync>(ctx: &Context, items: &[T]) -> Result<Scratch<T>> {
    written(ctx, items.len(), |first, to| to.copy_from_slice(&items[first..][..to.len()]))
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
