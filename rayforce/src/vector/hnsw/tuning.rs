//! Fits an index to its data, by searching for some of its own vectors.

use rayforce_syntax::Metric;

use super::Hnsw;
use super::codes::{Codes, Room};
use crate::runtime::{Context, Result};
use crate::vector::{Neighbour, Probe, Vectors, exact};

const TRIALS: usize = 48;
/// The neighbours that a trial should find, and those that it is told of.
const SOUGHT: usize = 10;
const KNOWN: usize = 100;
/// Above the 0.95 that is promised, since the trials are few.
const RECALL: f64 = 0.985;
/// What the codes alone must allow, so that the walk has some misses left to make.
const RECALL_OF_CODES: f64 = 0.995;
pub(super) const LEAST_WIDTH: usize = 48;

/// A row, and the nearest of the others.
pub(super) struct Trial {
    row: usize,
    nearest: Vec<Neighbour>,
}

pub(super) fn trials(ctx: &Context, vectors: &Vectors, metric: Metric) -> Result<Vec<Trial>> {
    let mut random = fastrand::Rng::with_seed(vectors.len() as u64);
    let rows =
        (0..if vectors.len() > KNOWN { TRIALS } else { 0 }).map(|_| random.usize(..vectors.len()));
    ctx.map(rows, |row| {
        let mut nearest = exact::nearest(
            &ctx.serial(),
            vectors,
            None,
            &Probe::new(vectors.row(row)),
            metric,
            KNOWN,
        )?;
        nearest.retain(|other| other.row != row);
        Ok(Trial { row, nearest })
    })
}

/// Whether what `find` gives for each trial is mostly as near as the best.
fn are_met(
    trials: &[Trial],
    recall: f64,
    mut find: impl FnMut(&Trial) -> Result<Vec<Neighbour>>,
) -> Result<bool> {
    let mut hits = 0;
    for trial in trials {
        hits += find(trial)?
            .iter()
            .filter(|found| found.distance <= trial.nearest[SOUGHT - 1].distance)
            .count()
            .min(SOUGHT);
    }
    Ok(hits as f64 >= recall * (trials.len() * SOUGHT) as f64)
}

/// Whether the codes rank near rows well enough for the exact measuring to put them right.
pub(super) fn are_fine_enough(codes: &Codes, trials: &[Trial]) -> Result<bool> {
    let (space, mut room) = (codes.space(), Room::new());
    are_met(trials, RECALL_OF_CODES, |Trial { row, nearest }| {
        // Ties go to the farther, so that codes which tell nothing apart fail.
        let mut ranked: Vec<Neighbour> = nearest.iter().rev().copied().collect();
        let code = space.code(*row as u32, &mut room);
        ranked.sort_by_cached_key(|other| space.distance(code, other.row as u32));
        ranked.truncate(codes.coder.grain.shortlist(SOUGHT));
        Ok(ranked)
    })
}

/// The narrowest search that meets the trials, each as if its own row were not there.
pub(super) fn width(ctx: &Context, index: &Hnsw, trials: &[Trial]) -> Result<usize> {
    let mut width = LEAST_WIDTH;
    let find = |width, trial: &Trial| {
        let query = Probe::new(index.vectors.row(trial.row));
        Ok(index
            .walk(ctx, &query, SOUGHT, width, None, Some(trial.row as u32))?
            .unwrap_or_default())
    };
    while super::is_worth_walking(index.len(), index.len(), width)
        && !are_met(trials, RECALL, |trial| find(width, trial))?
    {
        width += width / 2;
    }
    Ok(width)
}
