//! Keeps a range of rows.

use super::stream::{Rows, Stream};
use crate::data::MORSEL;
use crate::plan::Take;
use crate::runtime::{Context, Result};

pub(super) fn run(ctx: &Context, input: Stream, take: Take) -> Result<Stream> {
    let mut input = input.in_order(ctx)?;
    if !input.rows.filters.is_empty() {
        input = enough_rows(ctx, input, take)?;
    }
    let range = &mut input.rows.range;
    let (start, count) = match take {
        Take::Range { start, count } => (start.min(range.len()), count),
        Take::Last(count) => (range.len().saturating_sub(count), count),
    };
    range.start += start;
    range.end = range.start + count.min(range.len());
    Ok(input)
}

/// Filters ever longer stretches from the end that is wanted, until they hold enough rows. The
/// stretches do not depend on the threads, so neither does which errors are met.
fn enough_rows(ctx: &Context, input: Stream, take: Take) -> Result<Stream> {
    let (wanted, from_end) = match take {
        Take::Range { start, count } => (start.saturating_add(count), false),
        Take::Last(count) => (count, true),
    };
    let (mut rest, mut size) = (input.rows.range.clone(), wanted.max(4 * MORSEL));
    let (mut found, mut count) = (Vec::new(), 0);
    while found.is_empty() || (count < wanted && !rest.is_empty()) {
        let len = size.min(rest.len());
        let range = if from_end { rest.end - len..rest.end } else { rest.start..rest.start + len };
        rest = if from_end { rest.start..range.start } else { range.end..rest.end };
        let numbers = Rows { range, filters: input.rows.filters.clone() }
            .column(ctx, &input.rows.numbers())?;
        (count, size) = (count + numbers.len(), size.saturating_mul(4));
        found.insert(if from_end { 0 } else { found.len() }, numbers);
    }
    let numbers = found[0].chain(ctx, &found[1..])?;
    input.only(ctx, numbers)
}
