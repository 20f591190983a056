//! The walk through one layer, which building and searching share.

use super::codes::{Code, Space};
use super::links::{Link, Lists, NONE};
use crate::runtime::hints::prefetch;

const AHEAD: usize = 4;

/// A distance, a node and whether its links have been followed, in an integer that sorts by the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate(u64);

impl Candidate {
    #[inline(always)]
    pub(super) fn new(distance: u32, node: u32) -> Candidate {
        Candidate(u64::from(distance) << 32 | u64::from(node) << 1)
    }

    #[inline(always)]
    pub(super) fn node(self) -> u32 {
        self.0 as u32 >> 1
    }

    #[inline(always)]
    pub(super) fn distance(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Beam {
    /// The nearest nodes so far, in order. Those that are not wanted stay while they lead the way.
    pub(super) found: Vec<Candidate>,
    /// For each node, the walk that last met it.
    met: Vec<u8>,
    walk: u8,
    fresh: Vec<u32>,
}

/// What a walk is to find.
pub(super) struct Goal<'g, F> {
    pub(super) code: Code<'g>,
    /// How many wanted nodes to keep.
    pub(super) width: usize,
    pub(super) is_wanted: F,
    /// A node to pass by, as if it were not there.
    pub(super) absent: Option<u32>,
    /// The walk gives up when it holds this many nodes that are not wanted.
    pub(super) patience: usize,
}

impl Beam {
    /// Goes down from the entry to the nearest node that it can find in the layer above `layer`.
    #[inline(always)]
    pub(super) fn descend<L: Link>(
        &mut self,
        space: Space,
        lists: &Lists<L>,
        code: Code,
        entry: u32,
        layer: usize,
        absent: Option<u32>,
    ) {
        let mut best = Candidate::new(space.distance(code, entry), entry);
        for layer in (layer + 1..=lists.top(entry)).rev() {
            loop {
                let from = best;
                let links = || {
                    lists
                        .of(from.node(), layer)
                        .iter()
                        .map(Link::get)
                        .take_while(|&link| link != NONE)
                };
                links().for_each(|link| space.approach(link));
                links().for_each(|link| space.prefetch(link));
                for link in links().filter(|&link| Some(link) != absent) {
                    best = best.min(Candidate::new(space.distance(code, link), link));
                }
                if best == from {
                    break;
                }
            }
        }
        self.found.clear();
        self.found.push(best);
    }

    /// Widens from the nodes that it has found to the nearest wanted ones. Tells whether it finished.
    #[inline(always)]
    pub(super) fn widen<L: Link>(
        &mut self,
        space: Space,
        lists: &Lists<L>,
        layer: usize,
        goal: &Goal<impl Fn(u32) -> bool>,
    ) -> bool {
        self.walk = self.walk.wrapping_add(1);
        if self.walk == 0 {
            self.met.fill(0);
            self.walk = 1;
        }
        self.met.resize(lists.len().max(self.met.len()), 0);
        self.fresh.resize(2 * lists.most, 0);
        let (walk, met, found, fresh) =
            (self.walk, &mut self.met[..], &mut self.found, &mut self.fresh[..]);
        found.iter_mut().for_each(|start| start.0 &= !1);
        found
            .iter()
            .map(|start| start.node())
            .chain(goal.absent)
            .for_each(|node| met[node as usize] = walk);
        let mut wanted = found.iter().filter(|start| (goal.is_wanted)(start.node())).count();
        let mut next = 0;
        while let Some(from) = found.get_mut(next) {
            next += 1;
            if from.0 & 1 == 1 {
                continue;
            }
            from.0 |= 1;
            let mut count = 0;
            for link in
                lists.of(from.node(), layer).iter().map(Link::get).take_while(|&link| link != NONE)
            {
                fresh[count] = link;
                count += usize::from(std::mem::replace(&mut met[link as usize], walk) != walk);
            }
            // Asking for every line at once would overflow the processor's queue of loads.
            let fresh = &fresh[..count];
            fresh.iter().for_each(|&node| space.approach(node));
            fresh.iter().take(AHEAD).for_each(|&node| space.prefetch(node));
            for (at, &node) in fresh.iter().enumerate() {
                if let Some(&soon) = fresh.get(at + AHEAD) {
                    space.prefetch(soon);
                }
                let candidate = Candidate::new(space.distance(goal.code, node), node);
                if wanted >= goal.width && candidate > found[found.len() - 1] {
                    continue;
                }
                let (place, links) =
                    (found.partition_point(|&known| known < candidate), lists.of(node, layer));
                found.insert(place, candidate);
                [0, 16].into_iter().for_each(|link| prefetch(links, link));
                (next, wanted) = (next.min(place), wanted + usize::from((goal.is_wanted)(node)));
                while wanted >= goal.width
                    && let Some(last) =
                        found.pop_if(|last| wanted > goal.width || !(goal.is_wanted)(last.node()))
                {
                    wanted -= usize::from((goal.is_wanted)(last.node()));
                }
            }
            if found.len() - wanted > goal.patience {
                return false;
            }
        }
        true
    }
}
