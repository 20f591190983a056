//! Spreads cells, each with an index and a head, over a row for each index.

use super::Run;
use super::flow::{Flow, Mover};
use super::group;
use super::join::or_null;
use super::keys::Packer;
use super::sort::check_row_limit;
use super::stream::Stream;
use super::window::whole::group_numbers;
use crate::data::word::Width;
use crate::data::{Column, DataType};
use crate::kernel::lookup::MISSING;
use crate::plan::{ColumnId, Definition, ExprId};
use crate::runtime::Result;

pub(super) fn run(
    run: &Run,
    input: Stream,
    index: &[Definition],
    [head, value]: [ExprId; 2],
    cells: &[ColumnId],
) -> Result<Stream> {
    let (ctx, input) = (&run.ctx, input.in_order(&run.ctx)?.renumbered(&run.ctx)?);
    let (len, mut lowering) = (input.rows.range.len(), run.lowering(&input));
    check_row_limit(len)?;
    let (keys, value) =
        (lowering.all(index.iter().map(|(_, expr)| *expr))?, lowering.all([value])?.remove(0));
    let number = |keys: &[Flow]| {
        let keys = Packer::for_equality(ctx, keys);
        let first_rows = group::reduce(ctx, &input.rows, &keys, &[])?.first_rows;
        let numbers = input.rows.column(ctx, &group_numbers(ctx, len, &keys, &first_rows)?)?;
        Ok::<_, crate::runtime::RayError>((numbers.copy_words(ctx, Width::I32)?, first_rows))
    };
    let ((rows, first_rows), (heads, _)) = (number(&keys)?, number(&lowering.all([head])?)?);

    // For each head in turn, the cell of each row.
    let height = first_rows.len();
    let mut grid = ctx.filled(height * cells.len(), MISSING as u32)?;
    let places =
        bytemuck::cast_slice::<u8, u32>(&rows).iter().zip(bytemuck::cast_slice::<u8, u32>(&heads));
    let cell_of = &mut *grid;
    ctx.each(places.zip(0..), |((&row, &head), cell)| {
        cell_of[head as usize * height + row as usize] = cell
    })?;
    let grid = Column::from_words(DataType::I64, Width::I32, grid.freeze());

    let value = Flow::column(input.rows.column(ctx, &value)?.contiguous(ctx)?);
    let columns = index.iter().map(|(column, _)| *column).zip(keys).collect();
    let mut output = Stream { columns, ..input }.only(ctx, first_rows)?;
    for (head, &column) in cells.iter().enumerate() {
        let cell = or_null(&Flow::column(grid.slice(head * height..(head + 1) * height)), len);
        output.columns.insert(column, Mover::new(ctx, &cell, height).apply(&value)?);
    }
    Ok(output)
}
