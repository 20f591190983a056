//! The cost of reaching every node, by delta-stepping.
//!
//! Nodes wait in buckets of like distance, which are cheaper than a heap, and a bucket's nodes are
//! scanned together. Threads only read: they list the improvements, which are then applied in order.
//! A bucket with few edges stays on one thread. Some weights make nodes improve again and again within
//! a bucket; once that has wasted too much work, a heap does the job instead.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::NONE;
use super::best_first::{Cost, Search};
use super::columns::tabulated;
use super::marks::Marks;
use super::pace::Pace;
use crate::graph::topology::Weighted;
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result, Scratch};

/// How many buckets are kept at a time.
const WINDOW: usize = 4096;
const PROBES: usize = 255;
const EDGES_PER_TASK: usize = 8 << 10;
const LEAST_PARALLEL_EDGES: usize = 2 * EDGES_PER_TASK;
/// Improvements are applied at least this often, so that few of those listed are out of date.
const TASKS_PER_WAVE: usize = 64;
const MOST_SCANS_PER_EDGE: usize = 4;
const LOOK_AHEAD: usize = 6;

/// For each node. One that is not reached has [`NONE`] hops.
pub(super) struct Costs {
    pub(super) distances: Scratch<f64>,
    pub(super) hops: Scratch<u32>,
}

impl Costs {
    pub(super) fn from_start(ctx: &Context, count: usize, start: u32) -> Result<Costs> {
        let (mut distances, mut hops) =
            (ctx.filled(count, f64::INFINITY)?, ctx.filled(count, NONE)?);
        (distances[start as usize], hops[start as usize]) = (0.0, 0);
        Ok(Costs { distances, hops })
    }

    #[inline]
    pub(super) fn of(&self, node: u32) -> Option<Cost> {
        let (distance, hops) = (self.distances[node as usize], self.hops[node as usize]);
        (hops != NONE).then_some(Cost { distance, hops })
    }
}

/// No weight may be negative.
pub(super) fn costs(ctx: &Context, rows: Weighted, start: u32) -> Result<Costs> {
    let count = rows.node_count();
    let mut costs = Costs::from_start(ctx, count, start)?;
    let (distances, hops) = (&mut *costs.distances, &mut *costs.hops);
    let mut stepper = Stepper { rows, distances, hops, buckets: Buckets::new(ctx, rows)? };
    let mut round = vec![Offer::new(start, Cost::ZERO)];
    let mut allowance = MOST_SCANS_PER_EDGE * (count + rows.targets.len());
    let mut pace = Pace::new(ctx);
    loop {
        let edges = stepper.keep_current(&mut round);
        let Some(left) = allowance.checked_sub(edges + round.len()) else {
            return by_heap(ctx, rows, start);
        };
        allowance = left;
        pace.step_holding(
            edges,
            (stepper.buckets.len + stepper.buckets.beyond.len()) * size_of::<Offer>(),
        )?;
        match edges < LEAST_PARALLEL_EDGES {
            true => stepper.scan(&round),
            false => stepper.scan_in_parallel(ctx, &round)?,
        }
        if !stepper.buckets.take_nearest(&mut round) {
            return Ok(costs);
        }
    }
}

fn by_heap(ctx: &Context, rows: Weighted, start: u32) -> Result<Costs> {
    let mut search = Search::new(ctx, rows)?;
    search.begin(start, &[]);
    while let Some((node, _)) = search.next() {
        search.settle(node, |_, cost| Ok(Some(cost)))?;
    }
    let cost = |node: usize| search.cost(node as u32).unwrap_or(Cost::UNREACHED);
    Ok(Costs {
        distances: tabulated(ctx, rows.node_count(), |node| cost(node).distance)?,
        hops: tabulated(ctx, rows.node_count(), |node| cost(node).hops)?,
    })
}

/// A node, and the cost of a path to it.
#[derive(Clone, Copy)]
struct Offer {
    distance: f64,
    hops: u32,
    node: u32,
}

impl Offer {
    #[inline]
    fn new(node: u32, Cost { distance, hops }: Cost) -> Offer {
        Offer { distance, hops, node }
    }

    #[inline]
    fn cost(self) -> Cost {
        Cost { distance: self.distance, hops: self.hops }
    }
}

struct Stepper<'s> {
    rows: Weighted<'s>,
    distances: &'s mut [f64],
    hops: &'s mut [u32],
    buckets: Buckets,
}

impl Stepper<'_> {
    /// Drops the offers that have been bettered, and counts the edges of the rest.
    fn keep_current(&self, round: &mut Vec<Offer>) -> usize {
        let mut len = 0;
        for at in 0..round.len() {
            let offer @ Offer { distance, hops, node } = round[at];
            round[len] = offer;
            len += usize::from(
                (self.distances[node as usize] == distance) & (self.hops[node as usize] == hops),
            );
        }
        round.truncate(len);
        round.iter().map(|offer| self.rows.span(offer.node).len()).sum()
    }

    #[inline]
    fn improves(&self, offer: Offer) -> bool {
        let known = self.distances[offer.node as usize];
        offer.distance <= known
            && (offer.distance < known || offer.hops < self.hops[offer.node as usize])
    }

    #[inline(always)]
    fn accept(&mut self, offer: Offer) {
        if self.improves(offer) {
            self.distances[offer.node as usize] = offer.distance;
            self.hops[offer.node as usize] = offer.hops;
            self.buckets.push(offer);
        }
    }

    fn scan(&mut self, round: &[Offer]) {
        for offer in prefetched(self.rows, round) {
            for (target, weight) in self.rows.edges(offer.node) {
                self.accept(Offer::new(target, offer.cost().after(weight)));
            }
        }
    }

    fn scan_in_parallel(&mut self, ctx: &Context, round: &[Offer]) -> Result<()> {
        let mut edges = 0;
        let tasks = Vec::from_iter(round.split_inclusive(|offer| {
            edges = if edges < EDGES_PER_TASK { edges } else { 0 };
            edges += 1 + self.rows.span(offer.node).len();
            edges >= EDGES_PER_TASK
        }));
        for wave in tasks.chunks(TASKS_PER_WAVE) {
            let (rows, distances) = (self.rows, &*self.distances);
            let found = ctx.map(wave, |task| Ok(no_dearer(rows, distances, task)))?;
            for found in &found {
                for (at, &offer) in found.iter().enumerate() {
                    if let Some(soon) = found.get(at + 2 * LOOK_AHEAD) {
                        prefetch(self.distances, soon.node as usize);
                        prefetch(self.hops, soon.node as usize);
                    }
                    self.accept(offer);
                }
            }
        }
        Ok(())
    }
}

/// Each of these offers, while the edges of a later one are loaded.
#[inline]
fn prefetched<'o>(rows: Weighted<'o>, offers: &'o [Offer]) -> impl Iterator<Item = Offer> {
    /// A row's first edges. The processor finds the rest of a long one itself.
    const LOADED_EDGES: usize = 64;
    offers.iter().enumerate().map(move |(at, &offer)| {
        if let Some(later) = offers.get(at + 2 * LOOK_AHEAD) {
            prefetch(rows.offsets, later.node as usize);
        }
        if let Some(soon) = offers.get(at + LOOK_AHEAD) {
            for edge in rows.span(soon.node).take(LOADED_EDGES).step_by(8) {
                prefetch(rows.targets, edge);
                prefetch(rows.weights, edge);
            }
        }
        offer
    })
}

/// The paths one edge longer than these that are no dearer than what is known. It does not branch on
/// that, so many distances load at once.
fn no_dearer(rows: Weighted, distances: &[f64], offers: &[Offer]) -> Vec<Offer> {
    const BATCH: usize = 256;
    let (mut found, mut batch) = (Vec::new(), [Offer::new(0, Cost::ZERO); 2 * BATCH]);
    let mut len = 0;
    for offer in prefetched(rows, offers) {
        let span = rows.span(offer.node);
        let pieces = rows.targets[span.clone()].chunks(BATCH).zip(rows.weights[span].chunks(BATCH));
        for (targets, weights) in pieces {
            for (&target, &weight) in targets.iter().zip(weights) {
                let cost = offer.cost().after(weight);
                batch[len % batch.len()] = Offer::new(target, cost);
                len += usize::from(cost.distance <= distances[target as usize]);
            }
            if len >= BATCH {
                found.extend_from_slice(&batch[..std::mem::take(&mut len)]);
            }
        }
    }
    found.extend_from_slice(&batch[..len]);
    found
}

struct Buckets {
    per_unit: f64,
    /// The number of the window's first bucket, and the place in it of the last that was taken.
    first: u64,
    current: u32,
    window: Vec<Vec<Offer>>,
    occupied: Marks,
    /// The keys of the offers past the window.
    beyond: BinaryHeap<Reverse<u128>>,
    len: usize,
}

impl Buckets {
    /// A bucket is a typical weight over a typical edge's count of siblings, so that a node seldom has
    /// an edge into its own bucket.
    fn new(ctx: &Context, rows: Weighted) -> Result<Buckets> {
        let probes = (0..rows.targets.len()).step_by(rows.targets.len().div_ceil(PROBES) | 1);
        let mut degrees =
            Vec::from_iter(probes.clone().map(|at| rows.span(rows.targets[at]).len()));
        let mut weights = Vec::from_iter(probes.map(|at| rows.weights[at]).filter(|&w| w > 0.0));
        degrees.sort_unstable();
        weights.sort_unstable_by(f64::total_cmp);
        let degree =
            degrees.get(degrees.len() / 2).map_or(1, |&median| median.clamp(1, WINDOW / 8));
        let weight = weights.get(weights.len() / 2).copied().unwrap_or(1.0);
        Ok(Buckets {
            per_unit: (degree as f64 / weight).min(f64::MAX),
            first: 0,
            current: 0,
            window: vec![Vec::new(); WINDOW],
            occupied: Marks::none(ctx, WINDOW)?,
            beyond: BinaryHeap::new(),
            len: 0,
        })
    }

    #[inline]
    fn number(&self, distance: f64) -> u64 {
        (distance * self.per_unit) as u64
    }

    #[inline]
    fn push(&mut self, offer: Offer) {
        let place = self.number(offer.distance) - self.first;
        if place < WINDOW as u64 {
            self.window[place as usize].push(offer);
            self.occupied.add(place as u32);
            self.len += 1;
        } else {
            self.beyond.push(Reverse(offer.cost().key(offer.node)));
        }
    }

    /// Replaces `round` with the nearest bucket, if there is one.
    fn take_nearest(&mut self, round: &mut Vec<Offer>) -> bool {
        if self.len == 0 {
            self.move_window();
        }
        let Some(place) = self.occupied.take_from(self.current) else { return false };
        self.current = place;
        *round = std::mem::take(&mut self.window[place as usize]);
        self.len -= round.len();
        true
    }

    fn move_window(&mut self) {
        while let Some(&Reverse(key)) = self.beyond.peek() {
            let offer = Offer::new(key as u32, Cost::of_key(key));
            let number = self.number(offer.distance);
            if self.len == 0 {
                (self.first, self.current) = (number, 0);
            } else if number - self.first >= WINDOW as u64 {
                break;
            }
            self.beyond.pop();
            self.push(offer);
        }
    }
}
