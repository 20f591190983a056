//! Sorts by packed keys. Only row numbers move; the columns are read at them later.

use super::collect::collect;
use super::flow::Flow;
use super::keys::{Packer, order_key};
use super::stream::{Rows, Stream};
use super::{Run, top};
use crate::data::word::Width;
use crate::data::{Column, DataType, Layout, MORSEL};
use crate::kernel::sort::{self, SortColumn};
use crate::plan::Order;
use crate::runtime::{Context, RayError, Result, Scratch, bail};

/// The most rows that an operator can number in 32 bits.
const MAX_ROWS: usize = i32::MAX as usize;

/// A flow to sort by: a word, or text.
pub(super) struct SortFlow {
    pub(super) flow: Flow,
    /// Only for text. A word has its direction packed in.
    pub(super) descending: bool,
}

pub(super) fn run(
    run: &Run,
    mut input: Stream,
    keys: &[Order],
    limit: Option<usize>,
) -> Result<Stream> {
    let ctx = &run.ctx;
    let packed = |input: &Stream| {
        let flows = run.lowering(input).all(keys.iter().map(|key| key.expr))?;
        rank_symbols(ctx, &flows)?;
        let is_done = input.ranks.is_empty() && is_sorted(&flows, keys);
        // Ties keep their promised order.
        let directions = keys
            .iter()
            .map(|key| (key.descending, key.nulls_first))
            .chain(std::iter::repeat(ASCENDING));
        Ok::<_, RayError>(
            (!is_done).then(|| pack_directed(&[&flows[..], &input.ranks].concat(), directions)),
        )
    };
    let Some(mut words) = packed(&input)? else { return Ok(input) };
    if let Some(limit) = limit.filter(|limit| limit.saturating_mul(16) < input.rows.range.len()) {
        let rows = match keys.first() {
            Some(key) => {
                let flow = run.lowering(&input).all([key.expr])?.remove(0);
                top::thinned(
                    ctx,
                    &input.rows,
                    &words,
                    &SortFlow { flow, descending: key.descending },
                    limit,
                )?
            }
            None => input.rows.clone(),
        };
        let candidates = top::candidates(ctx, &rows, &words, limit)?;
        input = input.only(ctx, candidates)?;
        words = packed(&input)?.unwrap_or_default();
    }
    input.ranks.clear();
    let order = order(ctx, &input.rows, &words)?;
    let len = limit.unwrap_or(usize::MAX).min(order.1);
    input.at(ctx, Rows::all(len), &order.0, len)
}

/// Ranks large dictionaries now, on all threads and under the query's limits.
pub(super) fn rank_symbols(ctx: &Context, flows: &[Flow]) -> Result<()> {
    let mut large = flows
        .iter()
        .filter_map(|flow| flow.dictionary.as_ref())
        .filter(|all| all.len() > 16 * MORSEL);
    large.try_for_each(|symbols| {
        symbols.rank_by(|| {
            let codes = Rows::all(symbols.len());
            let texts = Flow::texts_of(symbols, &codes.numbers());
            let sorted = order(ctx, &codes, &pack_ascending(&[texts]))?.0;
            Ok(codes.column(ctx, &sorted)?.copy_words(ctx, Width::Full)?.typed_data().to_vec())
        })
    })
}

/// Whether statistics show the rows to be in this order already.
pub(super) fn is_sorted(flows: &[Flow], keys: &[Order]) -> bool {
    let [flow] = flows else { return flows.is_empty() };
    let ascends = !keys[0].descending && (keys[0].nulls_first || !flow.nullable);
    ascends
        && flow.dtype != DataType::Sym
        && flow.as_column().is_some_and(|column| {
            // Most columns show their disorder at once, which spares reading them.
            (column.len() < 16 * MORSEL || column.slice(0..64).stats().sorted)
                && column.stats().sorted
        })
}

/// Not descending, with nulls first.
const ASCENDING: (bool, bool) = (false, true);

impl SortFlow {
    pub(super) fn words(packer: Packer) -> Vec<SortFlow> {
        packer.words.into_iter().map(|flow| SortFlow { flow, descending: false }).collect()
    }
}

pub(super) fn pack(flows: &[Flow], keys: &[Order]) -> Vec<SortFlow> {
    pack_directed(flows, keys.iter().map(|key| (key.descending, key.nulls_first)))
}

pub(super) fn pack_ascending(flows: &[Flow]) -> Vec<SortFlow> {
    pack_directed(flows, std::iter::repeat(ASCENDING))
}

pub(super) fn pack_directed(
    flows: &[Flow],
    directions: impl Iterator<Item = (bool, bool)>,
) -> Vec<SortFlow> {
    let (mut packed, mut packer) = (Vec::new(), Packer::default());
    for (flow, (descending, nulls_first)) in flows.iter().zip(directions) {
        if flow.layout == Layout::Bytes {
            packer.push_nulls(flow, nulls_first);
            packed.extend(SortFlow::words(std::mem::take(&mut packer)));
            packed.push(SortFlow { flow: flow.clone(), descending });
        } else {
            packer.push(&order_key(&flow.as_key(), descending), nulls_first);
        }
    }
    packed.extend(SortFlow::words(packer));
    packed
}

/// The source's row numbers in sorted order, and how many there are.
pub(super) fn order(ctx: &Context, rows: &Rows, keys: &[SortFlow]) -> Result<(Flow, usize)> {
    let has_gaps = !rows.filters.is_empty() || rows.range.start > 0;
    let flows = keys.iter().map(|key| key.flow.clone()).chain(has_gaps.then(|| rows.numbers()));
    let (columns, len) = collect(ctx, rows, &flows.collect::<Vec<_>>())?;
    check_row_limit(len)?;
    let columns =
        columns.iter().map(|column| column.contiguous(ctx)).collect::<Result<Vec<_>>>()?;
    let words = keys.iter().zip(&columns).map(|(key, column)| {
        (key.flow.layout == Layout::Words).then(|| column.copy_words(ctx, Width::Full)).transpose()
    });
    let words = words.collect::<Result<Vec<_>>>()?;
    let sort_columns =
        keys.iter().zip(&columns).zip(&words).map(|((key, column), words)| match words {
            Some(words) => SortColumn::Words(bytemuck::cast_slice(words)),
            None => SortColumn::Texts { column, descending: key.descending },
        });
    let order = sort::order(&ctx.sized_for(len), &sort_columns.collect::<Vec<_>>(), len)?;
    let order = Flow::column(row_numbers(order));
    Ok((
        columns
            .get(keys.len())
            .map_or_else(|| order.clone(), |numbers| Flow::gather(numbers.clone(), &order)),
        len,
    ))
}

pub(super) fn check_row_limit(rows: usize) -> Result<()> {
    if rows > MAX_ROWS {
        bail!(Limit, "a sort, a join or a partitioned group may hold {MAX_ROWS} rows, not {rows}");
    }
    Ok(())
}

/// A column of numbers that [`check_row_limit`] has passed.
pub(super) fn row_numbers(numbers: Scratch<u32>) -> Column {
    Column::from_words(DataType::I64, Width::I32, numbers.freeze())
}
