//! Builds list results from what the groups collected.

use std::hash::Hash;

use rayforce_syntax::Builtin;

use crate::data::word::Width;
use crate::data::{Column, DataType, Layout, ranges};
use crate::exec::collect::{collect, collect_as};
use crate::exec::flow::{Flow, Mover, Source};
use crate::exec::keys::order_key;
use crate::exec::stream::Rows;
use crate::kernel::lists;
use crate::runtime::{Context, Result};

/// Where each list starts among the items, then the end.
pub(in crate::exec) type Offsets = Vec<i64>;

pub(in crate::exec) fn offsets_of(lengths: impl Iterator<Item = usize>) -> Offsets {
    let ends = lengths.scan(0, |end, len| {
        *end += len as i64;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

fn item_rows(offsets: &Offsets) -> Rows {
    Rows::all(offsets[offsets.len() - 1] as usize)
}

/// A list column of type `dtype`.
pub(in crate::exec) fn assemble(
    ctx: &Context,
    offsets: Offsets,
    items: &Flow,
    dtype: DataType,
) -> Result<Flow> {
    let item = if let DataType::List(item) = dtype { *item } else { items.dtype };
    let (mut items, _) = collect_as(ctx, &item_rows(&offsets), &[(items.clone(), item)])?;
    Ok(Flow::column(Column::from_lists(offsets.into(), items.remove(0))))
}

/// For each row, a list of its first `count` values among `columns`.
pub(in crate::exec) fn from_prefixes(
    ctx: &Context,
    rows: &Rows,
    columns: &[Flow],
    count: &Flow,
) -> Result<(Offsets, Column)> {
    let (stored, _) = collect(ctx, rows, &[columns, std::slice::from_ref(count)].concat())?;
    let stored = stored
        .iter()
        .map(|column| column.copy_words(ctx, Width::Full))
        .collect::<Result<Vec<_>>>()?;
    let mut columns: Vec<&[i64]> = stored.iter().map(|words| bytemuck::cast_slice(words)).collect();
    let counts = columns.pop().unwrap_or_default();
    let lengths = counts.iter().map(|&count| columns.len().min(count as usize));
    let (offsets, mut items) = (offsets_of(lengths.clone()), Vec::new());
    lengths
        .enumerate()
        .for_each(|(row, len)| items.extend(columns[..len].iter().map(|column| column[row])));
    Ok((offsets, items.into()))
}

/// The words of a list part, group after group.
pub(in crate::exec) fn flatten(
    ctx: &Context,
    rows: &Rows,
    lists: &Flow,
) -> Result<(Offsets, Column)> {
    let stored = lists.origin().expect("a list part is stored").contiguous(ctx)?;
    let Some((starts, words)) = stored.lists() else {
        return Ok((vec![0], Vec::<i64>::new().into()));
    };
    let order =
        if let Source::Gather(_) = lists.source { lists.args[0].clone() } else { rows.numbers() };
    let (order, words) = (
        rows.column(ctx, &order)?.copy_words(ctx, Width::Full)?,
        words.copy_words(ctx, Width::Full)?,
    );
    let (order, words): (&[u64], &[i64]) =
        (bytemuck::cast_slice(&order), bytemuck::cast_slice(&words));
    let runs = order
        .iter()
        .map(|&list| &words[starts[list as usize] as usize..starts[list as usize + 1] as usize]);
    let offsets = offsets_of(runs.clone().map(<[i64]>::len));
    let mut flat = ctx.scratch::<i64>(item_rows(&offsets).range.len())?;
    for (run, &start) in runs.zip(&offsets) {
        ctx.check_cancelled()?;
        flat[start as usize..][..run.len()].copy_from_slice(run);
    }
    Ok((offsets, Column::from_words(DataType::I64, Width::Full, flat.freeze())))
}

/// What a builtin picks from each list: a list, or one value if `result` is no list.
pub(in crate::exec) fn pick(
    ctx: &Context,
    builtin: Builtin,
    count: usize,
    offsets: Offsets,
    items: &Flow,
    result: DataType,
) -> Result<Flow> {
    if builtin == Builtin::Collect {
        return assemble(ctx, offsets, items, result);
    }
    let rows = item_rows(&offsets);
    let stored = rows.column(ctx, items)?.contiguous(ctx)?;
    let items = Flow::column(stored.clone());
    let (lengths, positions) = match items.layout {
        _ if builtin == Builtin::Reverse => positions(ctx, builtin, count, &offsets, &|_| Some(0))?,
        Layout::Bytes => positions(ctx, builtin, count, &offsets, &|item| stored.bytes(item))?,
        _ => {
            let keys = rows.column(ctx, &order_key(&items, false))?;
            positions(ctx, builtin, count, &offsets, &|item| keys.word(item).map(|key| key as i64))?
        }
    };
    if let DataType::List(_) = result {
        let picked = Mover::new(ctx, &Flow::column(positions.into()), 0).apply(&items)?;
        return assemble(ctx, offsets_of(lengths.into_iter()), &picked, result);
    }
    let mut positions = positions.into_iter();
    let picks: Column =
        lengths.into_iter().map(|len| positions.by_ref().take(len).next()).collect();
    Mover::new(ctx, &Flow::column(picks), 0).apply(&items)
}

/// How many items are picked from each list, and their positions among all items.
fn positions<K: Ord + Hash + Copy>(
    ctx: &Context,
    builtin: Builtin,
    count: usize,
    offsets: &Offsets,
    key: &(dyn Fn(usize) -> Option<K> + Sync),
) -> Result<(Vec<usize>, Vec<i64>)> {
    let (lists, ctx) = (offsets.len() - 1, ctx.sized_for(item_rows(offsets).range.len()));
    let picked = ctx.map(ranges(0..lists, lists.div_ceil(16 * ctx.threads()).max(1)), |lists| {
        let (mut lengths, mut positions, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for list in lists {
            ctx.check_cancelled()?;
            let (start, before) = (offsets[list] as usize, positions.len());
            keys.clear();
            keys.extend((start..offsets[list + 1] as usize).map(key));
            lists::pick(builtin, count, &keys, &mut positions);
            positions[before..].iter_mut().for_each(|position| *position += start);
            lengths.push(positions.len() - before);
        }
        Ok((lengths, positions))
    })?;
    let positions = picked
        .iter()
        .flat_map(|(_, positions)| positions)
        .map(|&position| position as i64)
        .collect();
    Ok((picked.into_iter().flat_map(|(lengths, _)| lengths).collect(), positions))
}
