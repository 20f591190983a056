//! Finds the nearest rows by measuring each.

use rayforce_syntax::Metric;

use super::distance::distance;
use super::{Neighbour, Probe, Vectors};
use crate::data::ranges;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, bail};

const NUMBERS_PER_TASK: usize = 512 << 10;
/// About how many numbers ahead the memory is asked for.
const NUMBERS_AHEAD: usize = 768;

/// Up to `count` of these rows, or of all, nearest first and then by number.
pub(crate) fn nearest(
    ctx: &Context,
    vectors: &Vectors,
    rows: Option<&[u32]>,
    query: &Probe,
    metric: Metric,
    count: usize,
) -> Result<Vec<Neighbour>> {
    query.check_finite()?;
    if vectors.len() > 0 {
        query.check_len(vectors.width())?;
    }
    let (len, width) = (rows.map_or(vectors.len(), <[u32]>::len), vectors.width().max(1));
    let (row, ahead) =
        (move |at: usize| rows.map_or(at, |rows| rows[at] as usize), NUMBERS_AHEAD.div_ceil(width));
    let start = || Ok((Vec::new(), f64::INFINITY));
    let (bests, _) = ctx.map_with(
        ranges(0..len, NUMBERS_PER_TASK.div_ceil(width)),
        start,
        |(best, limit), task| {
            vectorized!({
                (task.start..task.end.min(task.start + ahead))
                    .for_each(|at| vectors.prefetch(row(at)));
                for at in task.clone() {
                    let soon = vectors.bytes(row((at + ahead).min(task.end - 1)));
                    let found = Neighbour {
                        row: row(at),
                        distance: distance(metric, vectors.row(row(at)), query, soon),
                    };
                    if !found.distance.is_finite() {
                        bail!(Domain, "the vector in row {} holds NaN or an infinity", found.row);
                    }
                    if found.distance <= *limit {
                        best.push(found);
                        if best.len() > count.saturating_mul(2).max(64) {
                            *limit = best.select_nth_unstable_by(count, order).1.distance;
                            best.truncate(count);
                        }
                    }
                }
                Ok(())
            })
        },
    )?;
    let mut best: Vec<Neighbour> = bests.into_iter().flat_map(|(best, _)| best).collect();
    if count < best.len() {
        best.select_nth_unstable_by(count, order);
        best.truncate(count);
    }
    ctx.check_cancelled()?;
    best.sort_unstable_by(order);
    Ok(best)
}

fn order(a: &Neighbour, b: &Neighbour) -> std::cmp::Ordering {
    a.distance.total_cmp(&b.distance).then(a.row.cmp(&b.row))
}
