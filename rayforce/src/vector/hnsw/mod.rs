//! A hierarchical navigable small-world index over one column of vectors.

mod array;
mod beam;
mod build;
mod codes;
mod links;
mod tables;
mod tuning;

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayforce_syntax::Metric;

use self::beam::{Beam, Goal};
use self::codes::{Coder, Codes, Grain, Room};
use self::links::Links;
use super::{Neighbour, Probe, Vectors, exact};
use crate::data::Column;
use crate::graph::{Bitmap, MOST};
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, bail};

/// The most numbers in a vector, whose codes' products then fit an `i32`.
const MOST_NUMBERS: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) metric: Metric,
    /// M.
    pub(crate) links: usize,
    /// How many candidates are sought for a new node's links.
    pub(crate) build_width: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { metric: Metric::Cosine, links: 16, build_width: 200 }
    }
}

/// A node is a row of its vectors.
pub(crate) struct Hnsw {
    pub(crate) settings: Settings,
    vectors: Vectors,
    codes: Codes,
    links: Links,
    /// The rows that are not deleted, and their number. Deleted ones still lead the way.
    live: (Bitmap, usize),
    /// How many candidates a search keeps unless it is told, and the rows there were when that was fitted.
    pub(crate) search_width: usize,
    fitted_rows: usize,
    idle_beams: Mutex<Vec<Beam>>,
    /// The last column that was found to hold its vectors.
    matched: Mutex<Option<Column>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A walk measures about ten nodes for each wanted one that it keeps, and more as those get rare.
fn is_worth_walking(wanted: usize, rows: usize, width: usize) -> bool {
    (wanted as f64).powi(2) > 5.0 * width as f64 * rows as f64
}

impl Hnsw {
    pub(crate) fn build(ctx: &Context, column: &Column, settings: Settings) -> Result<Hnsw> {
        let mut index = Hnsw::empty(Vectors::new(ctx, &column.slice(0..0))?, settings)?;
        index.insert(ctx, column).map(|()| index)
    }

    fn empty(vectors: Vectors, settings: Settings) -> Result<Hnsw> {
        if !(2..=512).contains(&settings.links) || !(1..=100_000).contains(&settings.build_width) {
            bail!(
                Domain,
                "M is from 2 to 512 and efc from 1 to 100000, not {} and {}",
                settings.links,
                settings.build_width
            );
        }
        let (codes, links) =
            (Codes::new(Coder::fitted(&vectors, settings.metric)), Links::new(settings.links));
        let (live, idle_beams, matched) = Default::default();
        Ok(Hnsw {
            settings,
            vectors,
            codes,
            links,
            live,
            search_width: tuning::LEAST_WIDTH,
            fitted_rows: 0,
            idle_beams,
            matched,
        })
    }

    pub(crate) fn copy(&self, ctx: &Context) -> Result<Hnsw> {
        let (Codes { coder, bytes, terms }, Links { lowest, higher, starts, .. }) =
            (&self.codes, &self.links);
        let [lowest, higher, starts] =
            [lowest, higher, starts].map(|array| array.copy(ctx, array.len()));
        Ok(Hnsw {
            vectors: self.vectors.clone(),
            codes: Codes {
                coder: coder.clone(),
                bytes: bytes.copy(ctx, bytes.len())?,
                terms: terms.copy(ctx, terms.len())?,
            },
            links: Links { lowest: lowest?, higher: higher?, starts: starts?, ..self.links },
            live: self.live.clone(),
            idle_beams: Mutex::default(),
            matched: Mutex::default(),
            ..*self
        })
    }

    /// The rows that it knows, deleted ones included.
    pub(crate) fn len(&self) -> usize {
        self.vectors.len()
    }

    pub(crate) fn live_count(&self) -> usize {
        self.live.1
    }

    pub(crate) fn width(&self) -> usize {
        self.vectors.width()
    }

    pub(crate) fn layer_count(&self) -> usize {
        if self.len() == 0 { 0 } else { 1 + self.links.lists().top(self.links.entry) }
    }

    /// Adds rows after its own. It is left as it was by any error but a cancellation.
    pub(crate) fn insert(&mut self, ctx: &Context, column: &Column) -> Result<()> {
        let new = Vectors::new(ctx, column)?;
        codes::check_finite(&new)?;
        let (vectors, nodes) =
            (self.vectors.extended(ctx, &new)?, self.len()..self.len() + new.len());
        if nodes.end > MOST || vectors.width() > MOST_NUMBERS {
            bail!(Limit, "an index may have {MOST} vectors of {MOST_NUMBERS} numbers");
        }
        self.links.reserve(ctx, nodes.clone())?;
        // What was fitted to less than half of the rows is fitted again.
        let trials = (nodes.end > 2 * self.fitted_rows)
            .then(|| tuning::trials(ctx, &vectors, self.settings.metric))
            .transpose()?;
        match &trials {
            Some(trials) => self.codes = fitted_codes(ctx, &vectors, self.settings.metric, trials)?,
            None => self.codes.extend(ctx, &vectors)?,
        }
        self.vectors = vectors;
        *lock(&self.matched) = None;
        self.live.0.grow(nodes.end);
        nodes.clone().for_each(|node| self.live.0.set(node as u32, true));
        self.live.1 += nodes.len();

        let (mut beam, width) = (
            lock(&self.idle_beams).pop().unwrap_or_default(),
            self.settings.build_width.max(self.settings.links),
        );
        build::link(ctx, self.codes.space(), &mut self.links, nodes, width, &mut beam)?;
        lock(&self.idle_beams).push(beam);
        if let Some(trials) = trials {
            (self.search_width, self.fitted_rows) =
                (tuning::width(ctx, self, &trials)?, self.len());
        }
        Ok(())
    }

    /// No search finds these rows again. The others keep their numbers.
    pub(crate) fn delete(&mut self, rows: &[usize]) -> Result<()> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.len()) {
            bail!(Range, "there is no row {row} among the {} of the index", self.len());
        }
        for &row in rows {
            self.live.1 -= usize::from(self.live.0.has(row as u32));
            self.live.0.set(row as u32, false);
        }
        Ok(())
    }

    /// Whether a column holds just its vectors, in their order.
    pub(crate) fn is_of(&self, ctx: &Context, column: &Column) -> bool {
        let is_known = |known: &Column| known.identity() == column.identity();
        if is_known(&self.vectors.column) || lock(&self.matched).as_ref().is_some_and(is_known) {
            return true;
        }
        let is_same = column.len() == self.len()
            && Vectors::new(ctx, column).is_ok_and(|vectors| vectors.is(&self.vectors));
        if is_same {
            *lock(&self.matched) = Some(column.clone());
        }
        is_same
    }

    /// About the `count` nearest of these ascending rows, or of all; and always that many if there are.
    pub(crate) fn search(
        &self,
        ctx: &Context,
        query: &Probe,
        count: usize,
        width: Option<usize>,
        rows: Option<&[u32]>,
    ) -> Result<Vec<Neighbour>> {
        let shortlist = self.codes.coder.grain.shortlist(count);
        let width = width.unwrap_or(self.search_width.max(shortlist)).max(count);
        let kept = rows
            .map(|rows| Vec::from_iter(rows.iter().copied().filter(|&row| self.live.0.has(row))));
        let wanted = kept.as_ref().map_or(self.live.1, Vec::len);
        if is_worth_walking(wanted, self.len(), width) {
            let marked = kept.as_ref().map(|rows| Bitmap::of(self.len(), rows));
            let filter =
                (wanted < self.len()).then(|| (marked.as_ref().unwrap_or(&self.live.0), wanted));
            if let Some(found) = self
                .walk(ctx, query, count, width, filter, None)?
                .filter(|found| found.len() == count)
            {
                return Ok(found);
            }
        }
        let rows = kept.or_else(|| (wanted < self.len()).then(|| self.live.0.iter().collect()));
        exact::nearest(ctx, &self.vectors, rows.as_deref(), query, self.settings.metric, count)
    }

    /// `None` if the wanted nodes, and their number, prove too far away for a walk to be trusted.
    fn walk(
        &self,
        ctx: &Context,
        query: &Probe,
        count: usize,
        width: usize,
        wanted: Option<(&Bitmap, usize)>,
        absent: Option<u32>,
    ) -> Result<Option<Vec<Neighbour>>> {
        query.check_finite().and_then(|()| query.check_len(self.width()))?;
        let (space, lists, coder) = (self.codes.space(), &self.links.lists(), &self.codes.coder);
        let (mut idle, mut room) = (lock(&self.idle_beams).pop().unwrap_or_default(), Room::new());
        let (beam, room) = (&mut idle, &mut room);
        let has_finished = vectorized!({
            let code = coder.code_of(query, room);
            beam.descend(space, lists, code, self.links.entry, 0, absent);
            match wanted {
                None => beam.widen(
                    space,
                    lists,
                    0,
                    &Goal { code, width, is_wanted: |_| true, absent, patience: 0 },
                ),
                Some((nodes, count)) => {
                    // Far fewer wanted nodes here than elsewhere mean that those lie far away, in any direction.
                    let (spacing, is_wanted) = (self.len().div_ceil(count), |node| nodes.has(node));
                    beam.widen(
                        space,
                        lists,
                        0,
                        &Goal { code, width, is_wanted, absent, patience: 3 * width * spacing },
                    ) && beam.found.iter().take(12 * spacing).any(|found| is_wanted(found.node()))
                }
            }
        });
        let found = idle.found.iter().map(|found| found.node());
        let best: Vec<u32> = found
            .filter(|&node| wanted.is_none_or(|(nodes, _)| nodes.has(node)) && Some(node) != absent)
            .take(coder.grain.shortlist(count))
            .collect();
        lock(&self.idle_beams).push(idle);
        has_finished
            .then(|| {
                exact::nearest(ctx, &self.vectors, Some(&best), query, self.settings.metric, count)
            })
            .transpose()
    }
}

fn fitted_codes(
    ctx: &Context,
    vectors: &Vectors,
    metric: Metric,
    trials: &[tuning::Trial],
) -> Result<Codes> {
    let mut coder = Coder::fitted(vectors, metric);
    // Up to this width, bytes too fit one cache line.
    let mut grains = Grain::ALL.into_iter().skip(usize::from(vectors.width() <= 64));
    loop {
        coder.grain = grains.next().unwrap_or(Grain::Float);
        let mut codes = Codes::new(coder.clone());
        codes.extend(ctx, vectors)?;
        if coder.grain == Grain::Float || tuning::are_fine_enough(&codes, trials)? {
            return Ok(codes);
        }
    }
}
