//! Inner joins of any number of inputs, in an order chosen from their sizes.
//!
//! At each turn the two parts whose join promises the fewest rows are joined, and the smaller is the
//! one stored. Sizes come from running each part's filters on a sample, so they follow this run's
//! data. Rows that come out of order carry their inputs' row numbers, to be put back if it shows.

use super::{Matches, Paired, index, key_flows, pass_sideways};
use crate::data::Layout;
use crate::exec::Run;
use crate::exec::stream::Stream;
use crate::plan::{ExprId, Matching};
use crate::runtime::Result;

/// Storing the left side costs its order, so it must be this much the smaller.
const FLIP_RATIO: f64 = 1.5;

/// Some inputs, joined.
struct Part {
    stream: Stream,
    inputs: Vec<usize>,
    /// The input that each of the stream's ranks orders, if order is being kept.
    ranked: Vec<usize>,
    is_in_order: bool,
    estimate: f64,
}

/// An equality between two inputs.
#[derive(Clone, Copy)]
struct Key {
    exprs: [ExprId; 2],
    inputs: [usize; 2],
    /// The most values that both sides can share.
    values: f64,
}

pub(super) fn run(
    run: &Run,
    streams: Vec<Stream>,
    join: &Matching,
    ordered: bool,
) -> Result<Stream> {
    let input_of = |column| streams.iter().position(|stream| stream.columns.contains_key(&column));
    let inputs_of = |expr| run.plan.reads([expr]).filter_map(input_of).collect::<Vec<_>>();
    let mut conditions: Vec<(ExprId, Vec<usize>)> =
        join.conditions.iter().map(|&expr| (expr, inputs_of(expr))).collect();
    let sizes: Vec<f64> =
        streams.iter().map(|stream| stream.rows.range.len().max(1) as f64).collect();
    let keys = join.keys.iter().map(|&exprs| {
        let inputs = exprs.map(|expr| inputs_of(expr)[0]);
        let mut values = sizes[inputs[0]].min(sizes[inputs[1]]);
        for side in (0..2).filter(|_| streams.len() > 2) {
            let flow = key_flows(run, &streams[inputs[side]], &[exprs], side)?.remove(0);
            if flow.layout == Layout::Words {
                values = values.min(flow.bounds().span() as f64 + 1.0);
            }
        }
        Ok(Key { exprs, inputs, values })
    });
    let keys = keys.collect::<Result<Vec<_>>>()?;

    let parts = streams.into_iter().enumerate().map(|(input, mut stream)| {
        let is_in_order = stream.ranks.is_empty();
        if ordered && join.reorders && is_in_order {
            stream.ranks.push(stream.rows.numbers());
        }
        let estimate = if join.reorders { stream.rows.estimate(&run.ctx) } else { 0.0 };
        Part {
            ranked: vec![input; stream.ranks.len()],
            stream,
            inputs: vec![input],
            is_in_order,
            estimate,
        }
    });
    let mut parts: Vec<Part> = parts.collect();
    while parts.len() > 1 {
        let (first, second) = if join.reorders { next_pair(&parts, &keys, &sizes) } else { (0, 1) };
        let (right, left) = (parts.remove(second), parts.remove(first));
        let mut part = match left.estimate * FLIP_RATIO < right.estimate {
            true => right.join(run, left, &keys, false)?,
            false => left.join(run, right, &keys, join.passes_sideways)?,
        };
        // One that can fail waits for every join, and for the conditions before it.
        let is_ready = |(expr, inputs): &mut (ExprId, Vec<usize>)| {
            parts.is_empty()
                || (!run.plan[*expr].can_fail
                    && inputs.iter().all(|input| part.inputs.contains(input)))
        };
        let ready: Vec<ExprId> =
            conditions.extract_if(.., is_ready).map(|(expr, _)| expr).collect();
        part.stream.filter(run, &ready)?;
        if part.stream.is_deep() {
            part.stream = part.stream.flattened(&run.ctx)?;
        }
        part.estimate = if parts.is_empty() { 0.0 } else { part.stream.rows.estimate(&run.ctx) };
        parts.insert(first, part);
    }

    let Part { mut stream, ranked, is_in_order, .. } = parts.remove(0);
    let mut ranks: Vec<_> = ranked.into_iter().zip(stream.ranks).filter(|_| !is_in_order).collect();
    ranks.sort_by_key(|(input, _)| *input);
    stream.ranks = ranks.into_iter().map(|(_, rank)| rank).collect();
    Ok(stream)
}

/// The keys between two parts, each with the first part's side first.
fn between<'k>(a: &'k Part, b: &'k Part, keys: &'k [Key]) -> impl Iterator<Item = Key> + 'k {
    let flipped = |&Key { exprs: [x, y], inputs: [i, j], values }| Key {
        exprs: [y, x],
        inputs: [j, i],
        values,
    };
    let either_way = keys.iter().copied().chain(keys.iter().map(flipped));
    either_way.filter(|key| a.inputs.contains(&key.inputs[0]) && b.inputs.contains(&key.inputs[1]))
}

/// The two parts, in order, whose join promises the fewest rows. Parts that share no key go last.
fn next_pair(parts: &[Part], keys: &[Key], sizes: &[f64]) -> (usize, usize) {
    let promise = |&(a, b): &(usize, usize)| {
        let mut links: Vec<Key> = between(&parts[a], &parts[b], keys).collect();
        links.sort_by_key(|key| key.inputs);
        // Several keys between two inputs are one key, with no more values than rows.
        let values = links.chunk_by(|a, b| a.inputs == b.inputs).map(|keys| {
            let [i, j] = keys[0].inputs;
            keys.iter().map(|key| key.values).product::<f64>().min(sizes[i]).min(sizes[j])
        });
        (links.is_empty(), parts[a].estimate * parts[b].estimate / values.product::<f64>())
    };
    let pairs = (0..parts.len())
        .flat_map(|b| (0..b).map(move |a| (a, b)))
        .map(|pair| (promise(&pair), pair));
    let best = pairs.min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    best.map_or((0, 1), |(_, pair)| pair)
}

impl Part {
    /// Streams this part past `build`.
    fn join(self, run: &Run, build: Part, keys: &[Key], passes_sideways: bool) -> Result<Part> {
        let links: Vec<Key> = between(&self, &build, keys).collect();
        let exprs: Vec<_> = links.iter().map(|key| key.exprs).collect();
        let (probe, stored) = match passes_sideways {
            true => pass_sideways(run, self.stream, build.stream, &exprs)?,
            false => (self.stream, build.stream),
        };
        let mut stored = stored.compacted(&run.ctx)?;
        let matches = Matches::new(&run.ctx, index(run, &probe, &stored, &exprs)?)?;

        // A lone match is decided by the inputs that hold its key, so it adds nothing to their order.
        let deciding =
            links.iter().map(|key| key.inputs[0]).max().filter(|_| matches.only_row().is_some());
        let matters = |input: &usize| deciding.is_none_or(|deciding| *input < deciding);
        let (ranked, ranks): (Vec<usize>, _) =
            build.ranked.into_iter().zip(stored.ranks).filter(|(input, _)| matters(input)).unzip();
        stored.ranks = ranks;
        let follows = build.is_in_order && self.ranked.iter().max() < ranked.iter().min();
        Ok(Part {
            stream: Paired::new(run, &probe, &stored, &matches)?.stream,
            inputs: [self.inputs, build.inputs].concat(),
            is_in_order: self.is_in_order && (ranked.is_empty() || follows),
            ranked: [self.ranked, ranked].concat(),
            estimate: 0.0,
        })
    }
}
