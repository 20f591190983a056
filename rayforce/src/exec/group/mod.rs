//! Groups rows by key and reduces each group.
//!
//! With few enough groups, each thread keeps its own table and they are [`merged`]. With many, or
//! when a part needs all of a group's values, the rows are first [`partitioned`] by key. A sorted
//! key with many values needs neither, since its groups are [`clustered`].

mod clustered;

mod folding;
pub(super) mod lists;
mod merged;
mod partitioned;
mod shares;
mod table;

pub(super) use folding::Folding;

use super::aggregate::Recipe;
use super::flow::Flow;
use super::keys::Packer;
use super::stream::{Rows, Stream};
use super::{Run, sort};
use crate::data::{Column, DataType, Layout};
use crate::kernel::aggregate::FoldKind;
use crate::kernel::summary::Summary;
use crate::plan::{Aggregate, Definition, ExprId};
use crate::runtime::{Context, Result};

/// Something to compute of each group. Rows in which an input is null are skipped.
pub(super) enum Part {
    /// The rows; or those in which a flow is not null.
    Count(Option<Flow>),
    Fold(FoldKind, Vec<Flow>),
    /// A summary of the group's words or, with none, the list of them in row order.
    List(Option<Summary>, Flow),
}

impl Part {
    pub(super) fn is(&self, other: &Part) -> bool {
        match (self, other) {
            (Part::Count(a), Part::Count(b)) => {
                a.as_ref().map(Flow::id) == b.as_ref().map(Flow::id)
            }
            (Part::Fold(kind, a), Part::Fold(same, b)) => {
                kind == same && a.iter().map(Flow::id).eq(b.iter().map(Flow::id))
            }
            (Part::List(summary, a), Part::List(same, b)) => summary == same && a.id() == b.id(),
            _ => false,
        }
    }
}

/// The groups, in order of first appearance.
pub(super) struct Groups {
    pub(super) rows: Rows,
    /// Each group's first row in the source. The one group of no rows has none.
    pub(super) first_rows: Column,
    /// Each part's outputs.
    pub(super) results: Vec<Vec<Flow>>,
}

/// What a strategy gives: a flow for each output of the [`Folding`].
struct Reduced {
    len: usize,
    first_rows: Column,
    outputs: Vec<Flow>,
}

/// So many fit the cache in any order.
const FEW_GROUPS: usize = 16 << 10;

/// So few are quicker in one table on one thread than in partitions.
const ONE_TABLE_ROWS: usize = 256 << 10;

/// Whether it pays to keep four bytes for each word below `domain`, instead of hashing.
fn is_dense(ctx: &Context, rows: &Rows, domain: usize) -> bool {
    const WORDS_PER_ROW: usize = 16;
    const MOST_WORDS: usize = 256 << 20;
    domain <= MOST_WORDS && (domain / WORDS_PER_ROW) as f64 <= rows.estimate(ctx)
}

/// A key's column, if it is sorted and its runs are short enough to share among threads.
fn sorted_column(key: &Flow) -> Option<&Column> {
    const SAMPLES: usize = 32;
    let column =
        key.as_column().filter(|_| key.layout == Layout::Words && key.dictionary.is_none())?;
    let sample = |index: usize| column.value(index * (column.len() - 1) / SAMPLES);
    (column.stats().sorted && (0..SAMPLES).all(|index| sample(index) != sample(index + 1)))
        .then_some(column)
}

pub(super) fn reduce(ctx: &Context, rows: &Rows, keys: &Packer, parts: &[Part]) -> Result<Groups> {
    let ctx = &ctx.sized_for(rows.range.len());
    let folding = Folding::new(rows, keys, parts);
    let has_many = rows.range.len().min(keys.domain().unwrap_or(usize::MAX)) > FEW_GROUPS;
    let direct = keys.domain().filter(|&domain| merged::is_direct(ctx, rows, &folding, domain));
    let dense = || keys.domain().filter(|&domain| is_dense(ctx, rows, domain));
    let sorted = || keys.keys.iter().filter(|_| has_many).find_map(sorted_column);
    let Reduced { len, first_rows, outputs } = if !folding.lists.is_empty() {
        partitioned::reduce(ctx, rows, &folding, dense())?
    } else if let Some(key) = sorted() {
        clustered::by_sorted(ctx, rows, &folding, key, keys.keys.len() == 1)?
    } else if let Some(domain) = direct.is_none().then(dense).flatten() {
        match rows.range.len() {
            ..ONE_TABLE_ROWS => clustered::whole(ctx, rows, &folding, domain)?,
            _ => partitioned::reduce(ctx, rows, &folding, Some(domain))?,
        }
    } else if let Some(reduced) = merged::reduce(ctx, rows, &folding, direct)? {
        reduced
    } else {
        partitioned::reduce(ctx, rows, &folding, None)?
    };
    Ok(Groups { rows: Rows::all(len), first_rows, results: folding.results(&outputs) })
}

/// `ordered` says whether anything can tell the order of the groups.
pub(super) fn run(
    run: &Run,
    mut input: Stream,
    keys: &[Definition],
    aggregates: &[Aggregate],
    ordered: bool,
) -> Result<Stream> {
    // Rows that are out of order can stay so, if each group keeps the least of their ranks.
    let mut ranks = sort::pack_ascending(&input.ranks);
    if aggregates.iter().any(Aggregate::sees_order) || ranks.len() > 2 {
        (input, ranks) = (input.in_order(&run.ctx)?, Vec::new());
    }
    let ranks: Vec<Flow> =
        ranks.into_iter().map(|word| word.flow).filter(|_| ordered && !keys.is_empty()).collect();

    let mut lowering = run.lowering(&input);
    let key_flows = lowering.all(keys.iter().map(|(_, expr)| *expr))?;
    let packed = Packer::for_equality(&run.ctx, &key_flows);
    let mut recipe =
        Recipe::new(run, &mut lowering, &input.rows, &packed, keys.is_empty(), aggregates)?;
    let least_rank =
        (!ranks.is_empty()).then(|| recipe.add(Part::Fold(FoldKind::LeastPair, ranks.clone())));
    let groups = reduce(&run.ctx, &input.rows, &packed, &recipe.parts)?;
    let results = recipe.finish(&run.ctx, &groups)?;

    // A group's keys are those of its first row, so packed words never need unpacking.
    let columns = keys.iter().map(|(column, _)| *column).zip(key_flows).collect();
    let mut output = Stream { rows: input.rows.clone(), columns, ranks: Vec::new() }
        .only(&run.ctx, groups.first_rows)?;
    output.rows = groups.rows;
    output.columns.extend(aggregates.iter().map(|aggregate| aggregate.column).zip(results));
    if let Some(part) = least_rank {
        output.ranks.extend(
            groups.results[part][..ranks.len()].iter().map(|word| word.read_as(DataType::U64)),
        );
    }
    Ok(output)
}

pub(super) fn distinct(run: &Run, input: Stream, keys: &[ExprId]) -> Result<Stream> {
    let input = input.in_order(&run.ctx)?;
    let keys = Packer::for_equality(&run.ctx, &run.lowering(&input).all(keys.iter().copied())?);
    let groups = reduce(&run.ctx, &input.rows, &keys, &[])?;
    input.only(&run.ctx, groups.first_rows)
}
