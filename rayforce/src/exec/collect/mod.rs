//! The sink that stores flows as columns, each in the cheapest way.

mod tasks;
mod writer;

use super::flow::{Flow, Source};
use super::stream::Rows;
use crate::data::{Column, DataType, Scale};
use crate::runtime::{Context, Result};

/// A flow, and the type to store it as.
type Typed = (Flow, DataType);

/// Reading several columns of this many rows at once would overflow the cache.
const LONG_COLUMN: usize = 1 << 20;

/// Stores each flow as its own type, and counts the rows.
pub(super) fn collect(ctx: &Context, rows: &Rows, flows: &[Flow]) -> Result<(Vec<Column>, usize)> {
    collect_as(ctx, rows, &flows.iter().map(|flow| (flow.clone(), flow.dtype)).collect::<Vec<_>>())
}

/// Like [`collect`], where a flow of text may be stored as symbols.
pub(super) fn collect_as(
    ctx: &Context,
    rows: &Rows,
    flows: &[Typed],
) -> Result<(Vec<Column>, usize)> {
    let (ctx, mut computed) = (&ctx.sized_for(rows.range.len()), Vec::new());
    let ways = Vec::from_iter(flows.iter().map(|flow| Way::of(rows, flow, &mut computed)));
    let (computed, len) = match computed.is_empty() && rows.filters.is_empty() {
        true => (Vec::new(), rows.range.len()),
        false => tasks::compute(ctx, rows, &computed)?,
    };
    let columns = ways.into_iter().map(|way| way.finish(ctx, &computed));
    Ok((columns.collect::<Result<_>>()?, len))
}

/// How a flow becomes a column.
enum Way {
    Shared(Column),
    /// The flow at this position among those that are computed.
    Computed(usize),
    /// Strings, at the rows that the other way gives. None is read.
    TextsAt(Column, Box<Way>),
    /// Other values, at the rows that the other way gives, in a pass of their own.
    ValuesAt(Column, Box<Way>),
    Scaled(Box<Way>, Scale),
}

impl Way {
    fn of(rows: &Rows, typed @ (flow, dtype): &Typed, computed: &mut Vec<Typed>) -> Way {
        let is_as_stored =
            flow.origin().is_some_and(|column| [flow.dtype, *dtype] == [column.dtype(); 2]);
        let mut picks = || {
            Box::new(Way::plain(
                rows,
                &(flow.args[0].read_as(DataType::I64), DataType::I64),
                computed,
            ))
        };
        let is_long = |values: &Column| {
            rows.filters.is_empty() && values.len().min(rows.range.len()) >= LONG_COLUMN
        };
        match &flow.source {
            Source::Gather(_) if is_as_stored && let Some((units, scale)) = flow.in_units() => {
                Way::Scaled(Box::new(Way::of(rows, &(units, DataType::I64), computed)), scale)
            }
            Source::Gather(texts) if is_as_stored && texts.can_share_texts() => {
                Way::TextsAt(texts.clone(), picks())
            }
            Source::Gather(values)
                if is_as_stored && is_long(values) && flow.args[0].origin().is_some() =>
            {
                Way::ValuesAt(values.clone(), picks())
            }
            _ => Way::plain(rows, typed, computed),
        }
    }

    fn plain(rows: &Rows, (flow, dtype): &Typed, computed: &mut Vec<Typed>) -> Way {
        if let Some(column) =
            flow.as_column().filter(|column| column.dtype() == *dtype && rows.filters.is_empty())
        {
            return Way::Shared(column.slice(rows.range.clone()));
        }
        let is_it = |(known, typed): &Typed| {
            (known.id(), known.dtype, *typed) == (flow.id(), flow.dtype, *dtype)
                && flow.dictionary.is_none()
        };
        Way::Computed(computed.iter().position(is_it).unwrap_or_else(|| {
            computed.push((flow.clone(), *dtype));
            computed.len() - 1
        }))
    }

    fn finish(self, ctx: &Context, computed: &[Column]) -> Result<Column> {
        Ok(match self {
            Way::Shared(column) => column,
            Way::Computed(at) => computed[at].clone(),
            Way::TextsAt(texts, picks) => texts.texts_at(ctx, &picks.finish(ctx, computed)?)?,
            Way::ValuesAt(values, picks) => {
                let (picks, dtype) = (picks.finish(ctx, computed)?, values.dtype());
                let (rows, flow) =
                    (Rows::all(picks.len()), Flow::gather(values, &Flow::column(picks)));
                tasks::compute(ctx, &rows, &[(flow, dtype)])?.0.remove(0)
            }
            Way::Scaled(units, scale) => units.finish(ctx, computed)?.scaled_by(scale),
        })
    }
}
