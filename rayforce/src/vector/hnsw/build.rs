//! Links new nodes into the graph, from several threads at once.
//!
//! A list is changed under a lock, and read without one: whatever a reader sees there is a node.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::beam::{Beam, Candidate, Goal};
use super::codes::{Room, Space};
use super::links::{Link, Links, Lists, NONE};
use crate::data::ranges;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result};

const LOCKS: usize = 256;
const NODES_PER_TASK: usize = 64;

struct Builder<'b> {
    space: Space<'b>,
    lists: Lists<'b, AtomicU32>,
    width: usize,
    locks: [Mutex<()>; LOCKS],
}

/// `width` is how many candidates are sought for each node's links.
pub(super) fn link(
    ctx: &Context,
    space: Space,
    links: &mut Links,
    nodes: Range<usize>,
    width: usize,
    beam: &mut Beam,
) -> Result<()> {
    let mut entry = (nodes.start > 0).then_some(links.entry);
    let builder = Builder {
        space,
        lists: links.grow(ctx, nodes.clone())?,
        width,
        locks: [const { Mutex::new(()) }; LOCKS],
    };
    // The tallest goes first, so that the entry stays put for the others.
    let Some(tallest) =
        nodes.clone().map(|node| node as u32).max_by_key(|&node| builder.lists.top(node))
    else {
        return Ok(());
    };
    entry.into_iter().for_each(|entry| builder.insert(beam, entry, tallest));
    let entry = *entry.insert(
        entry
            .filter(|&old| builder.lists.top(old) >= builder.lists.top(tallest))
            .unwrap_or(tallest),
    );
    let insert = |beam: &mut Beam, task: Range<usize>| {
        task.map(|node| node as u32)
            .filter(|&node| node != tallest)
            .for_each(|node| builder.insert(beam, entry, node));
        Ok(())
    };
    // Nodes that go in at once cannot find each other, which matters while there are few.
    let alone = nodes.end.min(nodes.start + 4 * NODES_PER_TASK);
    insert(beam, nodes.start..alone)?;
    ctx.map_with(ranges(alone..nodes.end, NODES_PER_TASK), || Ok(Beam::default()), insert)?;
    links.entry = entry;
    Ok(())
}

impl Builder<'_> {
    fn insert(&self, beam: &mut Beam, entry: u32, node: u32) {
        let (space, lists, mut room) = (self.space, &self.lists, Room::new());
        let code = space.code(node, &mut room);
        let goal =
            Goal { code, width: self.width, is_wanted: |_| true, absent: Some(node), patience: 0 };
        let top = lists.top(node).min(lists.top(entry));
        vectorized!({
            beam.descend(space, lists, code, entry, top, goal.absent);
            let mut chosen = Vec::new();
            for layer in (0..=top).rev() {
                beam.widen(space, lists, layer, &goal);
                chosen.push(self.diverse(&beam.found, lists.most));
            }
            // A search that can reach it in some layer must find its links in the lower ones.
            for (layer, chosen) in chosen.iter().rev().enumerate() {
                self.add(node, layer, chosen);
                for other in chosen {
                    self.add(other.node(), layer, &[Candidate::new(other.distance(), node)]);
                }
            }
        })
    }

    /// The nearest of some sorted candidates, leaving out each that is nearer to one already chosen.
    #[inline(always)]
    fn diverse(&self, candidates: &[Candidate], most: usize) -> Vec<Candidate> {
        let (mut chosen, mut room) = (Vec::<Candidate>::with_capacity(most), Room::new());
        'next: for &candidate in candidates {
            // Copies of one vector must not fill a list, or a search could never leave them.
            let ties =
                chosen.iter().rev().take_while(|other| other.distance() == candidate.distance());
            if ties.count() > most / 4 {
                continue;
            }
            let code = self.space.code(candidate.node(), &mut room);
            for other in &chosen {
                if self.space.distance(code, other.node()) < candidate.distance() {
                    continue 'next;
                }
            }
            chosen.push(candidate);
            if chosen.len() == most {
                break;
            }
        }
        chosen
    }

    /// Adds links to a node's list, and thins that if they do not fit.
    #[inline(always)]
    fn add(&self, node: u32, layer: usize, new: &[Candidate]) {
        let _lock =
            self.locks[node as usize % LOCKS].lock().unwrap_or_else(PoisonError::into_inner);
        let list = self.lists.of(node, layer);
        let old = &list[..list.iter().position(|link| link.get() == NONE).unwrap_or(list.len())];
        let new = new.iter().filter(|new| old.iter().all(|link| link.get() != new.node()));
        let mut all: Vec<Candidate> = new.copied().collect();
        if old.len() + all.len() <= list.len() {
            return list[old.len()..]
                .iter()
                .zip(all)
                .for_each(|(link, new)| link.store(new.node(), Relaxed));
        }
        old.iter().for_each(|link| self.space.prefetch(link.get()));
        let mut room = Room::new();
        let code = self.space.code(node, &mut room);
        for link in old.iter().map(Link::get) {
            all.push(Candidate::new(self.space.distance(code, link), link));
        }
        all.sort_unstable();
        let kept = self.diverse(&all, list.len());
        list.iter().enumerate().for_each(|(at, link)| {
            link.store(kept.get(at).map_or(NONE, |kept| kept.node()), Relaxed)
        });
    }
}
