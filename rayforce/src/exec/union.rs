//! One input's rows, then the other's. Their chunks are shared, not copied.

use super::Run;
use super::collect::collect_as;
use super::stream::Stream;
use crate::data::Column;
use crate::plan::Merged;
use crate::runtime::Result;

pub(super) fn run(run: &Run, inputs: [Stream; 2], columns: &[Merged]) -> Result<Stream> {
    let [(first, first_len), (second, second_len)] = both_sides(run, inputs, columns)?;
    let appended =
        first.iter().zip(&second).map(|(first, second)| first.append_in(&run.ctx, second));
    let appended = appended.collect::<Result<Vec<_>>>()?;
    Ok(Stream::of_columns(first_len + second_len, columns.iter().map(|(id, _)| *id).zip(appended)))
}

/// Each input's part of the merged columns, and its number of rows.
pub(super) fn both_sides(
    run: &Run,
    inputs: [Stream; 2],
    columns: &[Merged],
) -> Result<[(Vec<Column>, usize); 2]> {
    let store = |input: Stream, side: usize| {
        let input = input.in_order(&run.ctx)?;
        let flows = run.lowering(&input).all(columns.iter().map(|(_, exprs)| exprs[side]))?;
        let types = columns.iter().map(|(id, _)| run.plan[*id].ty.dtype);
        collect_as(&run.ctx, &input.rows, &flows.into_iter().zip(types).collect::<Vec<_>>())
    };
    let [first, second] = inputs;
    Ok([store(first, 0)?, store(second, 1)?])
}
