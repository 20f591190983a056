//! Follows each edge of some nodes.

use std::ops::Range;

use rayforce_syntax::Direction;

use super::super::Run;
use super::super::stream::Stream;
use super::local::passing;
use super::{Starts, numbers};
use crate::data::ranges;
use crate::graph::Bitmap;
use crate::plan::ColumnId;
use crate::plan::graph::{Hop, Local};
use crate::runtime::Result;

const STARTS_PER_TASK: usize = 4 << 10;

pub(super) fn run(
    run: &Run,
    starts: Starts,
    hop: Hop,
    [node, edge]: [ColumnId; 2],
    ahead: &[(Hop, Local)],
) -> Result<Stream> {
    let (layers, direction) = (&run.inputs.graphs[hop.graph].layers, hop.direction);
    let tasks: Vec<Range<usize>> = ranges(0..starts.nodes.len(), STARTS_PER_TASK).collect();
    let total = |count: &(dyn Fn(u32) -> usize + Sync)| {
        run.ctx.map(&tasks, |task| {
            Ok(starts.nodes[task.clone()].iter().map(|&start| count(start)).sum::<usize>())
        })
    };
    let mut counts = total(&|start| layers.degree(start, direction))?;
    let useful = useful_nodes(run, ahead, counts.iter().sum())?;
    let is_useful = |target| useful.as_ref().is_none_or(|useful| useful.has(target));
    if useful.is_some() || direction == Direction::Both {
        counts = total(&|start| {
            let mut count = 0;
            layers.visit(start, direction, |target, _| count += usize::from(is_useful(target)));
            count
        })?;
    }

    let len: usize = counts.iter().sum();
    let is_wanted =
        [starts.has_columns(), starts.wanted.contains(&node), starts.wanted.contains(&edge)];
    let [origins, nodes, edges] =
        is_wanted.map(|is_wanted| run.ctx.scratch::<u32>(if is_wanted { len } else { 0 }));
    let mut all = [origins?, nodes?, edges?];
    let mut unclaimed = all.each_mut().map(|rows| &mut **rows);
    let claims = counts.iter().map(|&count| {
        unclaimed.each_mut().map(|rest| rest.split_off_mut(..count).unwrap_or_default())
    });
    let tasks = tasks.iter().zip(claims).filter(|_| is_wanted.contains(&true));
    run.ctx.sized_for(len).map(tasks, |(task, [origins, nodes, edges])| {
        let mut at = 0;
        for origin in task.clone() {
            let first = at;
            layers.visit(starts.nodes[origin], direction, |target, edge| {
                // Writing before the test spares a branch that is hard to predict.
                nodes.get_mut(at).into_iter().for_each(|slot| *slot = target);
                edges.get_mut(at).into_iter().for_each(|slot| *slot = edge);
                at += usize::from(is_useful(target));
            });
            origins.get_mut(first..at).unwrap_or_default().fill(origin as u32);
        }
        Ok(())
    })?;
    let [origins, nodes, edges] = all.map(numbers);
    starts.repeated(&run.ctx, len, origins, [(node, nodes), (edge, edges)])
}

/// The nodes from which the conditions ahead can be met, if finding them costs less than it may save.
/// The first hop gives `rows`.
fn useful_nodes(run: &Run, ahead: &[(Hop, Local)], rows: usize) -> Result<Option<Bitmap>> {
    let network = |hop: &Hop| &run.inputs.graphs[hop.graph];
    let fan_out = |hop: &Hop| {
        network(hop).edges.len() as f64 / network(hop).nodes[hop.sides()[0]].len().max(1) as f64
    };
    let at_stake =
        ahead.iter().skip(1).fold(rows as f64, |rows, (hop, _)| rows * fan_out(hop).max(1.0));
    let mut useful: Option<Bitmap> = None;
    for (index, (hop, filter)) in ahead.iter().enumerate().rev() {
        let (network, [near, far]) = (network(hop), hop.sides());
        // A scan tests a node for about a quarter of what a gather costs.
        let is_cheap = network.nodes[far].len() as f64 <= 4.0 * at_stake;
        let own = if is_cheap { passing(run, &network.nodes[far].table, filter)? } else { None };
        if let Some((useful, own)) = useful.as_mut().zip(own.as_ref()) {
            useful.intersect(own);
        }
        useful = useful.or(own);
        if index == 0 {
            break;
        }
        let back = hop.direction.reversed();
        let cost =
            |ends: &Bitmap| ends.iter().map(|end| network.layers.degree(end, back)).sum::<usize>();
        useful = useful.filter(|ends| (cost(ends) as f64) < at_stake).map(|ends| {
            let mut starts = Bitmap::empty(network.nodes[near].len());
            ends.iter().for_each(|end| {
                network.layers.visit(end, back, |start, _| starts.set(start, true))
            });
            starts
        });
    }
    Ok(useful)
}
