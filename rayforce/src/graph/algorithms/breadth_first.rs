//! Direction-optimizing breadth-first search.
//!
//! A small frontier pushes along its edges on one thread, so a long, thin graph pays nothing for each
//! level. Once the frontier has a large share of the edges, the unseen nodes look for a neighbour in
//! it instead, in parallel. Each stops at its first, so most edges are never read.

use std::ops::Range;

use rayforce_syntax::Direction;

use super::Topology;
use super::marks::{Marks, ones};
use super::pace::Pace;
use crate::graph::Csr;
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result};

/// Pulling pays when the frontier has this share of the unseen nodes and their edges.
const PULL_SHARE: usize = 12;
const WORDS_PER_TASK: usize = 128;
const LOOK_AHEAD: usize = 8;

/// The nodes other than `start` that are within `most` hops of it, by least depth and then by number;
/// and for each depth from 1, where its nodes end.
pub(crate) fn levels(
    ctx: &Context,
    graph: &Topology,
    start: u32,
    most: usize,
    direction: Direction,
) -> Result<(Vec<u32>, Vec<usize>)> {
    let (forward, reverse, count) = (&graph.forward, &graph.reverse, graph.node_count());
    let (ahead, behind): (&[&Csr], &[&Csr]) = match direction {
        Direction::Out => (&[forward], &[reverse]),
        Direction::In => (&[reverse], &[forward]),
        Direction::Both => (&[forward, reverse], &[forward, reverse]),
    };
    let (ctx, mut pace) = (&ctx.sized_for(count), Pace::new(ctx));
    let (queue, mut unseen) = (&mut *ctx.scratch(count + 1)?, Marks::all(ctx, count)?);
    queue[0] = start;
    unseen.remove(start);
    let (mut frontier, mut ends) = (0..1, Vec::new());
    let mut edges_left = ahead.len() * graph.edge_count();
    while ends.len() < most {
        let degrees = |rows: &&Csr| -> usize {
            queue[frontier.clone()].iter().map(|&node| rows.span(node).len()).sum()
        };
        let edges = ahead.iter().map(degrees).sum();
        pace.step(edges)?;
        edges_left -= edges;
        // The last term is for the bitmaps, which a pull reads however few nodes are left.
        let end = match edges > (edges_left + count - frontier.end) / PULL_SHARE + count / 64 {
            true => pull(ctx, behind, &mut unseen, queue, frontier.end)?,
            false => ahead.iter().fold(frontier.end, |len, rows| {
                push(rows, &mut unseen, queue, frontier.clone(), len)
            }),
        };
        if end == frontier.end {
            break;
        }
        frontier = frontier.end..end;
        ends.push(end - 1);
    }
    Ok((sorted_by_level(ctx, &queue[1..frontier.end], &ends, count)?, ends))
}

/// Adds the frontier's unseen neighbours to the `len` nodes of the queue, and gives its new length.
fn push(
    rows: &Csr,
    unseen: &mut Marks,
    queue: &mut [u32],
    frontier: Range<usize>,
    mut len: usize,
) -> usize {
    for place in frontier.clone() {
        let soon = queue[(place + LOOK_AHEAD).min(frontier.end - 1)];
        prefetch(&rows.targets, rows.offsets[soon as usize] as usize);
        for &node in rows.neighbours(queue[place]) {
            queue[len] = node;
            len += usize::from(unseen.has(node));
            unseen.remove(node);
        }
    }
    len
}

/// Adds the unseen nodes that have a seen neighbour, which can only be in the frontier.
fn pull(
    ctx: &Context,
    behind: &[&Csr],
    unseen: &mut Marks,
    queue: &mut [u32],
    mut len: usize,
) -> Result<usize> {
    let mut found = Marks::none(ctx, unseen.0.len() * 64)?;
    ctx.map(found.0.chunks_mut(WORDS_PER_TASK).enumerate(), |(task, words)| {
        for (word, at) in words.iter_mut().zip(task * WORDS_PER_TASK..) {
            for rows in behind {
                for bit in ones(unseen.0.get(at + 1).copied().unwrap_or(0)) {
                    prefetch(&rows.targets, rows.offsets[(at + 1) * 64 + bit as usize] as usize);
                }
                for bit in ones(unseen.0[at] & !*word) {
                    let neighbours = rows.neighbours(at as u32 * 64 + bit);
                    *word |= u64::from(neighbours.iter().any(|&node| !unseen.has(node))) << bit;
                }
            }
        }
        Ok(())
    })?;
    for (at, (unseen, &found)) in unseen.0.iter_mut().zip(&found.0).enumerate() {
        *unseen &= !found;
        for bit in ones(found) {
            queue[len] = at as u32 * 64 + bit;
            len += 1;
        }
    }
    Ok(len)
}

/// One counting sort costs less than a sort of each level.
fn sorted_by_level(
    ctx: &Context,
    reached: &[u32],
    ends: &[usize],
    node_count: usize,
) -> Result<Vec<u32>> {
    ctx.check_room::<u32>(reached.len())?;
    let (mut sorted, mut next) = (reached.to_vec(), Vec::new());
    let level_of = &mut *ctx.scratch::<u32>(node_count)?;
    let mut unsorted = Marks::none(ctx, node_count)?;
    for (&first, &end) in [0].iter().chain(ends).zip(ends) {
        if !reached[first..end].is_sorted() {
            for &node in &reached[first..end] {
                level_of[node as usize] = next.len() as u32;
                unsorted.add(node);
            }
            next.push(first);
        }
    }
    for (at, &word) in unsorted.0.iter().enumerate() {
        for node in ones(word).map(|bit| at as u32 * 64 + bit) {
            let place = &mut next[level_of[node as usize] as usize];
            sorted[*place] = node;
            *place += 1;
        }
    }
    Ok(sorted)
}
