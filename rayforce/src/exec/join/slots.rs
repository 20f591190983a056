//! Gives the keys of two sides the same small numbers.
//!
//! Keys in a narrow range are their own numbers. Others are hashed: in one table while it fits the
//! cache, and otherwise by [`radix`] partitions.

use std::sync::Arc;

use rayforce_syntax::Builtin;

use super::radix;
use crate::data::word::{Bounds, KeyMap, Width};
use crate::data::{Column, DataType, Dictionary, Layout, MORSEL, Value};
use crate::exec::collect::collect;
use crate::exec::flow::Flow;
use crate::exec::keys::{Packer, order_key, text_words, words_of_texts};
use crate::exec::program::Program;
use crate::exec::sort::{check_row_limit, row_numbers};
use crate::exec::stream::Rows;
use crate::kernel::MAX_ARGS;
use crate::kernel::exact::are_alike;
use crate::kernel::hash::KeyTable;
use crate::kernel::keys::Digit;
use crate::kernel::lookup::{self, Bitmap};
use crate::kernel::text_ids::TextIds;
use crate::runtime::{Context, Result};

/// A bitmap of a range costs a bit for each slot, so it pays up to this many slots for each row.
const SLOTS_PER_ROW: usize = 32;
const MAX_SLOTS: usize = 1 << 30;
/// The most keys in a table that is probed where it lies.
const UNPARTITIONED_KEYS: usize = 256 << 10;

/// A slot that is null, or not below `count`, matches nothing.
pub(in crate::exec) struct Slots {
    pub(in crate::exec) probe: Flow,
    pub(in crate::exec) build: Flow,
    pub(in crate::exec) count: usize,
    pub(super) build_len: usize,
    /// How many slots have a row, if only those are ever probed.
    hashed: Option<usize>,
    /// A cheap test that most probing rows with no match fail.
    hint: Option<Flow>,
}

/// Which slots have a row of the stored side.
pub(in crate::exec) struct Occupancy {
    /// Keep the probing rows that have a match. The last would alone, but for a higher cost.
    pub(super) filters: Vec<Flow>,
    pub(super) keys: usize,
}

impl Slots {
    /// The stored side has `build_len` rows, numbered from 0.
    pub(in crate::exec) fn new(
        ctx: &Context,
        probe_rows: &Rows,
        probe: &[Flow],
        build_len: usize,
        build: &[Flow],
    ) -> Result<Slots> {
        check_row_limit(build_len)?;
        let build_rows = Rows::all(build_len);
        let mut pairs = Vec::with_capacity(build.len());
        for (probe, build) in probe.iter().zip(build) {
            match words_of_texts(build).filter(|_| probe.layout == Layout::Bytes) {
                Some(count) => pairs.extend(text_words(probe, count).zip(text_words(build, count))),
                None => pairs.push(comparable(ctx, probe, build, build_len)?),
            }
        }
        let (probe, build): (Vec<Flow>, Vec<Flow>) = pairs.into_iter().unzip();
        let build: Vec<Flow> =
            collect(ctx, &build_rows, &build)?.0.into_iter().map(Flow::column).collect();

        let room = (SLOTS_PER_ROW * (build_len + probe_rows.range.len() / 4)).clamp(64, MAX_SLOTS);
        let direct = |probe, build, count| {
            Ok(Slots { probe, build, count, build_len, hashed: None, hint: None })
        };
        let mut hint = None;
        let (probe, build) = match (&probe[..], &build[..]) {
            ([], _) => return direct(Flow::constant(0_i64), Flow::constant(0_i64), 1),
            ([probe], [build]) if build.bounds().span() < room as u64 => {
                let bounds = build.bounds();
                let least = if Packer::is_near_zero(bounds) { 0 } else { bounds.min };
                let slot = |key: &Flow| match least {
                    0 => key.read_as(DataType::I64),
                    _ => {
                        let shifted = |n: i64| n.checked_sub(least);
                        let Bounds { min, max } = key.bounds();
                        let bounds =
                            shifted(min).zip(shifted(max)).map(|(min, max)| Bounds::new(min, max));
                        Flow::kernel(lookup::minus(least).bounded(bounds), &[key], DataType::I64)
                    }
                };
                return direct(slot(probe), slot(build), bounds.max.abs_diff(least) as usize + 1);
            }
            ([_], _) => (probe, build),
            _ => {
                hint = sparsest_key(ctx, probe_rows, &probe, build_len, &build)?;
                let ((probe, _), (build, domain)) =
                    (packed(&probe, &build), packed(&build, &build));
                if let Some(count) = domain.filter(|&count| count <= room) {
                    return direct(probe[0].clone(), build[0].clone(), count)
                        .map(|slots| Slots { hint, ..slots });
                }
                (probe, build)
            }
        };
        if build_len > UNPARTITIONED_KEYS || build.len() > MAX_ARGS {
            let mut rows = probe_rows.clone();
            rows.filters.extend(hint);
            let (probe, build, keys) = radix::slots(ctx, &rows, &probe, build_len, &build)?;
            return Ok(Slots {
                probe,
                build,
                count: build_len,
                build_len,
                hashed: Some(keys),
                hint: None,
            });
        }
        let (table, build) = number(ctx, build_len, &build)?;
        let count = table.len();
        let probe =
            Flow::kernel(lookup::find(table), &probe.iter().collect::<Vec<_>>(), DataType::I64);
        Ok(Slots { probe, build, count, build_len, hashed: Some(count), hint })
    }

    /// Whether each stored row's slot is its own number.
    pub(super) fn are_rows(&self) -> bool {
        self.hashed == Some(self.build_len)
    }

    /// Finds the slots that are in use. If they are few of the range, it renumbers them densely.
    pub(in crate::exec) fn occupy(&mut self, ctx: &Context) -> Result<Occupancy> {
        if let Some(keys) = self.hashed {
            let found = Flow::apply(Builtin::Ge, &[&self.probe, &Flow::constant(0_i64)]);
            return Ok(Occupancy {
                filters: self.hint.take().into_iter().chain([found]).collect(),
                keys,
            });
        }
        let set = bitmap(ctx, &Rows::all(self.build_len), &self.build, self.count)?;
        let keys = set.count();
        let (wanted, had) = (self.probe.bounds(), self.build.bounds());
        let all_match = !self.probe.nullable && had.covers(wanted) && had.span() < keys as u64;
        let found =
            (!all_match).then(|| Flow::kernel(set.contains(), &[&self.probe], DataType::B8));
        if self.count > 4 * keys + 64 {
            let mut before = ctx.scratch::<u32>(set.0.len())?;
            before.iter_mut().zip(&*set.0).fold(0, |count, (before, word)| {
                *before = count;
                count + word.count_ones()
            });
            let before = Arc::new(before);
            for side in [&mut self.probe, &mut self.build] {
                *side = Flow::kernel(set.rank(&before), &[side], DataType::I64);
            }
            self.count = keys;
        }
        Ok(Occupancy {
            filters: self.hint.take().filter(|_| !all_match).into_iter().chain(found).collect(),
            keys,
        })
    }
}

/// The values that a flow has in these rows. Each is null or below `count`.
pub(super) fn bitmap(
    ctx: &Context,
    rows: &Rows,
    slots: &Flow,
    count: usize,
) -> Result<Arc<Bitmap>> {
    let (rows, words) = (rows.clone().without_nulls(&[slots]), Bitmap::words_for(count));
    // Each thread fills a whole bitmap, which pays only if the rows outnumber its words.
    let ctx = ctx.sized_for(rows.range.len().saturating_sub(words * ctx.threads()));
    let program = Program::new(&rows.filters, [slots]);
    let start = || Ok((program.machine(&ctx, rows.range.len()), ctx.filled(words, 0_u64)?));
    let (threads, _) = ctx.map_with(rows.tasks(&ctx), start, |(machine, set), range| {
        let set = &mut **set;
        machine.run(range, &mut |morsel| {
            let slots = morsel.output(0).words::<usize>();
            slots.iter().for_each(|slot| set[slot / 64] |= 1 << (slot % 64));
            Ok(())
        })
    })?;
    let union = threads.into_iter().map(|(_, set)| set).reduce(|mut all, more| {
        all.iter_mut().zip(&*more).for_each(|(all, more)| *all |= more);
        all
    });
    Ok(Arc::new(Bitmap(union.map_or_else(|| ctx.filled(words, 0), Ok)?)))
}

/// A test of the one of several keys that rules out most rows, if that spares enough work.
fn sparsest_key(
    ctx: &Context,
    rows: &Rows,
    probe: &[Flow],
    build_len: usize,
    build: &[Flow],
) -> Result<Option<Flow>> {
    if rows.range.len() < 8 * build_len.max(4 * MORSEL) {
        return Ok(None);
    }
    let (mut best, mut least) = (None, rows.estimate(ctx) / 2.0);
    for (probe, build) in
        probe.iter().zip(build).filter(|(_, build)| build.bounds().span() < rows.range.len() as u64)
    {
        let [probe, build] = [probe, build].map(std::slice::from_ref);
        let (mut kept, before) = (rows.clone(), rows.filters.len());
        kept.filters.extend(Slots::new(ctx, rows, probe, build_len, build)?.occupy(ctx)?.filters);
        let estimate = kept.estimate(ctx);
        if estimate < least {
            (best, least) = (kept.filters.get(before).cloned(), estimate);
        }
    }
    Ok(best)
}

/// Two integers that are equal exactly when the keys are. One is null if it can equal nothing.
fn comparable(ctx: &Context, probe: &Flow, build: &Flow, build_len: usize) -> Result<(Flow, Flow)> {
    let nothing = || Flow::constant(Value::Null(DataType::I64));
    Ok(match (&probe.dictionary, &build.dictionary) {
        _ if [probe.dtype, build.dtype].contains(&DataType::Null) => (nothing(), nothing()),
        (Some(ours), Some(theirs)) if Arc::ptr_eq(ours, theirs) => (probe.clone(), build.clone()),
        (Some(ours), Some(theirs)) if theirs.len() <= build_len => {
            let codes: Column =
                theirs.iter().map(|sym| Some(ours.find(sym.as_bytes())? as i64)).collect();
            (probe.clone(), Flow::gather(codes, build))
        }
        (Some(ours), _) => (probe.clone(), code_in(ours, build)),
        (_, Some(theirs)) => (code_in(theirs, probe), build.clone()),
        _ if probe.layout == Layout::Bytes => {
            let ids = TextIds::new(ctx);
            let learnt = Rows::all(build_len)
                .column(ctx, &Flow::kernel(ids.kernel(true), &[build], DataType::I64))?;
            (Flow::kernel(ids.kernel(false), &[probe], DataType::I64), Flow::column(learnt))
        }
        _ => {
            let [probe, build] = [probe, build].map(|key| {
                if key.dtype == DataType::B8 { key.cast(DataType::I64) } else { key.clone() }
            });
            let to = build.dtype;
            let probe = match are_alike(probe.dtype, to) {
                true => probe,
                false => Flow::kernel(
                    lookup::converted(probe.dtype, move |key| key.word_in(to)),
                    &[&probe],
                    to,
                ),
            };
            (as_key(&probe), as_key(&build))
        }
    })
}

/// Its order key. An integer keeps its type, so that a stored column is shared and not copied.
pub(in crate::exec) fn as_key(flow: &Flow) -> Flow {
    if KeyMap::of(flow.dtype) == KeyMap::Signed && flow.layout == Layout::Words {
        flow.clone()
    } else {
        order_key(flow, false)
    }
}

fn code_in(dictionary: &Arc<Dictionary>, texts: &Flow) -> Flow {
    Flow::kernel(lookup::code_in(dictionary.clone()), &[&texts.decoded()], DataType::I64)
}

/// Packs keys by the stored side's bounds. The first word is null for a key outside them.
fn packed(keys: &[Flow], build: &[Flow]) -> (Vec<Flow>, Option<usize>) {
    let mut packer = Packer::default();
    let within = keys.iter().zip(build).map(|(key, build)| {
        let bounds = build.bounds();
        let key = match bounds.covers(key.bounds()) {
            true => key.clone(),
            false => Flow::kernel(lookup::only_within(bounds), &[key], DataType::I64),
        };
        packer.push_digit(&key, Digit { bounds, step: 1, nulls_first: None });
        key
    });
    let within: Vec<Flow> = within.collect();
    packer.words[0] = within.iter().fold(packer.words[0].clone(), |word, key| word.masked_by(key));
    let domain = packer.domain();
    (packer.words, domain)
}

/// A table of the stored keys, and each row's number in it.
fn number(ctx: &Context, len: usize, words: &[Flow]) -> Result<(KeyTable, Flow)> {
    let rows = Rows::all(len).without_nulls(&[&words[0]]);
    let program = Program::new(&rows.filters, words.iter().chain([&rows.numbers()]));
    let (mut table, mut slots) =
        (KeyTable::new(ctx, words.len(), len.max(64))?, ctx.filled(len, lookup::MISSING as u32)?);
    let mut numbers = Vec::new();
    program.machine(ctx, len).run(0..len, &mut |morsel| {
        let keys: Vec<&[u64]> = (0..words.len()).map(|word| morsel.output(word).words()).collect();
        numbers.resize(morsel.len(), 0);
        table.number(ctx, &keys, &mut numbers)?;
        let rows = morsel.output(words.len()).words::<usize>();
        rows.iter().zip(&numbers).for_each(|(&row, &number)| slots[row] = number as u32);
        Ok(())
    })?;
    Ok((table, Flow::column(row_numbers(slots))))
}

/// A flow of slots as 32-bit numbers, with `other` for those that match nothing.
pub(in crate::exec) fn stored_slots(
    ctx: &Context,
    rows: &Rows,
    slots: &Flow,
    count: usize,
    other: usize,
) -> Result<arrow_buffer::ScalarBuffer<u32>> {
    let flow = Flow::kernel(lookup::or_other(count, other), &[slots], DataType::I32);
    Ok(rows.column(ctx, &flow)?.copy_words(ctx, Width::I32)?.into())
}
