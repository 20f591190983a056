//! Finds a pattern's matches by Leapfrog Triejoin.
//!
//! Variables are bound one at a time. A variable's candidates are the intersection of its bound
//! neighbours' sorted lists, in which the shortest leads and the others seek ahead to it. So the work
//! is bounded by the most matches that graphs of these sizes could have, and not by their paths.

use std::cmp::Ordering;

use rayforce_syntax::Direction;

use super::{Bitmap, Topology};
use crate::data::word::Width;
use crate::data::{Column, DataType, ranges};
use crate::runtime::{Context, Result};

/// What a variable's node must satisfy. Other variables are named by place, and come before it.
pub(crate) struct Variable<'p> {
    /// The size of its set of nodes.
    pub(crate) node_count: usize,
    /// It is a neighbour of each of these variables' nodes. One that is itself asks for a self-loop.
    pub(crate) links: Vec<(usize, &'p Topology, Direction)>,
    /// It is none of these variables' nodes.
    pub(crate) differs_from: Vec<usize>,
    /// Its key compares so with each of these variables' keys.
    pub(crate) orders: Vec<(Ordering, usize)>,
    /// Each node's place in the order of keys, unless that is its number.
    pub(crate) ranks: Option<&'p [u32]>,
    /// The nodes that it may be, if it may not be any.
    pub(crate) allowed: Option<&'p Bitmap>,
}

/// Testing a bit is about this many times quicker than seeking in a list.
const SEEK_COST: usize = 12;
/// How many candidates are tried between two checks for cancellation.
const WORK_PER_CHECK: usize = 1 << 18;

type Lists<'p> = Box<dyn Fn(u32) -> &'p [u32] + Sync + 'p>;

/// A column of nodes for each of the first `listed` variables, in lexicographic order. If those are not
/// all, a last `i64` column counts the matches that start so, and is never 0. Parallel edges count once.
pub(crate) fn matches(ctx: &Context, variables: &[Variable], listed: usize) -> Result<Vec<Column>> {
    let links =
        variables.iter().enumerate().map(|(place, variable)| links_of(ctx, place, variable));
    let links = links.collect::<Result<Vec<_>>>()?;
    let count = variables[0].node_count;
    let start = || Ok(Search::new(*ctx, variables, &links, listed));
    // A few nodes of high degree may be most of the work, so tasks are small.
    let tasks = ranges(0..count, (count / 1024).max(64));
    let (_, found) = ctx.map_with(tasks, start, |search, firsts| search.run(firsts))?;

    let column = |place: usize| {
        let mut all =
            ctx.scratch::<u32>(found.iter().map(|found| found.nodes[place].len()).sum())?;
        let nodes = found.iter().flat_map(|found| &found.nodes[place]);
        all.iter_mut().zip(nodes).for_each(|(slot, &node)| *slot = node);
        Ok(Column::from_words(DataType::I64, Width::I32, all.freeze()))
    };
    let mut columns = (0..listed).map(column).collect::<Result<Vec<_>>>()?;
    if listed < variables.len() {
        let mut counts: Vec<i64> = found.iter().flat_map(|found| &found.counts).copied().collect();
        if listed == 0 && !counts.is_empty() {
            counts = vec![counts.iter().sum()];
        }
        columns.push(counts.into());
    }
    Ok(columns)
}

/// Each earlier variable that it is linked to, earliest first, and the lists of that link.
fn links_of<'p>(
    ctx: &Context,
    place: usize,
    variable: &Variable<'p>,
) -> Result<Vec<(usize, Lists<'p>)>> {
    let mut links = Vec::<(usize, Lists)>::new();
    for &(other, edges, direction) in variable.links.iter().filter(|(other, ..)| *other != place) {
        links.push((
            other,
            match direction {
                Direction::Out => Box::new(|node| edges.forward.neighbours(node)),
                Direction::In => Box::new(|node| edges.reverse.neighbours(node)),
                Direction::Both => {
                    let rows = edges.undirected(ctx)?;
                    Box::new(|node| rows.neighbours(node))
                }
            },
        ));
    }
    links.sort_by_key(|(other, _)| *other);
    Ok(links)
}

#[derive(Default)]
struct Found {
    nodes: Vec<Vec<u32>>,
    counts: Vec<i64>,
}

struct Search<'s, 'p> {
    ctx: Context<'s>,
    variables: &'s [Variable<'s>],
    links: &'s [Vec<(usize, Lists<'p>)>],
    listed: usize,
    bound: Vec<u32>,
    candidates: Vec<Vec<u32>>,
    anchors: Vec<Anchor<'s>>,
    lists: Vec<&'s [u32]>,
    found: Found,
    work: usize,
}

/// A variable's list from its earliest link, which stays while later variables change. Once enough
/// has been spent on seeking in it, it becomes a bitmap.
#[derive(Default)]
struct Anchor<'s> {
    list: &'s [u32],
    spent: usize,
    is_marked: bool,
    marks: Bitmap,
}

impl<'s> Anchor<'s> {
    /// Its bitmap, if that is worth having for `probes` more tests.
    fn marks(&mut self, list: &'s [u32], probes: usize, node_count: usize) -> Option<&Bitmap> {
        if !std::ptr::eq(self.list, list) {
            if self.is_marked {
                self.list.iter().for_each(|&node| self.marks.set(node, false));
            }
            (self.list, self.spent, self.is_marked) = (list, 0, false);
        }
        self.spent += probes * SEEK_COST;
        if !self.is_marked && self.spent >= list.len() {
            self.marks.grow(node_count);
            list.iter().for_each(|&node| self.marks.set(node, true));
            self.is_marked = true;
        }
        self.is_marked.then_some(&self.marks)
    }
}

/// Drops the items of a sorted list that are below `node`, in time that follows the log of their number.
#[inline]
fn seek(list: &mut &[u32], node: u32) {
    let mut end = 1;
    while end < list.len() && list[end - 1] < node {
        end *= 4;
    }
    *list = &list[list[..end.min(list.len())].partition_point(|&item| item < node)..];
}

/// Keeps the items that pass, with no branch on the outcome.
#[inline]
fn keep(items: &mut Vec<u32>, mut passes: impl FnMut(u32) -> bool) {
    let mut len = 0;
    for at in 0..items.len() {
        items[len] = items[at];
        len += usize::from(passes(items[at]));
    }
    items.truncate(len);
}

impl<'s, 'p> Search<'s, 'p> {
    fn new(
        ctx: Context<'s>,
        variables: &'s [Variable<'s>],
        links: &'s [Vec<(usize, Lists<'p>)>],
        listed: usize,
    ) -> Self {
        let (bound, candidates) = (vec![0; variables.len()], vec![Vec::new(); variables.len()]);
        let anchors = variables.iter().map(|_| Anchor::default()).collect();
        Search {
            ctx,
            variables,
            links,
            listed,
            bound,
            candidates,
            anchors,
            lists: Vec::new(),
            found: Found::default(),
            work: 0,
        }
    }

    fn run(&mut self, firsts: std::ops::Range<usize>) -> Result<Found> {
        self.found = Found { nodes: vec![Vec::new(); self.listed], counts: Vec::new() };
        let count = self.extend(0, firsts.start as u32..firsts.end as u32)?;
        self.found.counts.extend((self.listed == 0 && count > 0).then_some(count));
        Ok(std::mem::take(&mut self.found))
    }

    /// Counts the ways to bind this variable and the later ones. It recurses once for each variable.
    fn extend(&mut self, place: usize, within: std::ops::Range<u32>) -> Result<i64> {
        let mut candidates = std::mem::take(&mut self.candidates[place]);
        self.intersect(place, within, &mut candidates)?;
        let (next, mut total) = (self.variables.get(place + 1), 0);
        if next.is_none() && place >= self.listed {
            total = candidates.len() as i64;
            candidates.clear();
        }
        for &node in &candidates {
            self.bound[place] = node;
            let count =
                next.map_or(Ok(1), |next| self.extend(place + 1, 0..next.node_count as u32))?;
            if place + 1 == self.listed && count > 0 {
                self.found
                    .nodes
                    .iter_mut()
                    .zip(&self.bound)
                    .for_each(|(nodes, &node)| nodes.push(node));
                self.found.counts.extend(next.map(|_| count));
            }
            total += count;
        }
        self.candidates[place] = candidates;
        Ok(total)
    }

    /// The nodes that a variable may be, given the earlier ones, in ascending order.
    fn intersect(
        &mut self,
        place: usize,
        mut within: std::ops::Range<u32>,
        out: &mut Vec<u32>,
    ) -> Result<()> {
        let (variable, bound) = (&self.variables[place], &self.bound);
        for &(order, other) in variable.orders.iter().filter(|_| variable.ranks.is_none()) {
            match order {
                Ordering::Less => within.end = within.end.min(bound[other]),
                _ => within.start = within.start.max(bound[other] + 1),
            }
        }
        let links = &self.links[place];
        self.lists.clear();
        self.lists.extend(links.iter().map(|(other, lists)| lists(bound[*other])));
        let anchor = self.lists.first().copied().unwrap_or_default();
        for list in self.lists.iter_mut().filter(|_| !variable.orders.is_empty()) {
            seek(list, within.start);
            *list = &list[..list.partition_point(|&node| node < within.end)];
        }

        out.clear();
        // The anchor is cheaper to test than to follow, so it leads only if it is much the shortest.
        let cost = |at: &usize| self.lists[*at].len() * if *at == 0 { SEEK_COST } else { 1 };
        match (0..self.lists.len()).min_by_key(cost) {
            None => out.extend(within),
            Some(leader) => {
                let leading = self.lists[leader];
                self.work += leading.len();
                let marks = (leader > 0)
                    .then(|| self.anchors[place].marks(anchor, leading.len(), variable.node_count))
                    .flatten();
                out.extend_from_slice(leading);
                marks.into_iter().for_each(|marks| keep(out, |node| marks.has(node)));
                out.dedup();
                let sought = self.lists.iter_mut().enumerate().skip(usize::from(marks.is_some()));
                for (_, list) in sought.filter(|(at, _)| *at != leader) {
                    keep(out, |node| {
                        seek(list, node);
                        list.first() == Some(&node)
                    });
                }
            }
        }
        self.work += out.len() + 1;
        variable.sift(place, bound, out);
        if self.work > WORK_PER_CHECK {
            self.work = 0;
            self.ctx.check_room::<u32>(self.found.nodes.iter().map(Vec::len).sum())?;
            self.ctx.check_cancelled()?;
        }
        Ok(())
    }
}

impl Variable<'_> {
    /// Applies all but its links to other variables.
    fn sift(&self, place: usize, bound: &[u32], nodes: &mut Vec<u32>) {
        self.allowed.into_iter().for_each(|allowed| keep(nodes, |node| allowed.has(node)));
        for &other in &self.differs_from {
            nodes.binary_search(&bound[other]).into_iter().for_each(|at| _ = nodes.remove(at));
        }
        for (ranks, &(order, other)) in self
            .ranks
            .into_iter()
            .flat_map(|ranks| self.orders.iter().map(move |order| (ranks, order)))
        {
            keep(nodes, |node| ranks[node as usize].cmp(&ranks[bound[other] as usize]) == order);
        }
        for (_, edges, _) in self.links.iter().filter(|(other, ..)| *other == place) {
            keep(nodes, |node| edges.forward.neighbours(node).binary_search(&node).is_ok());
        }
    }
}
