//! Hands a pattern, with its filters computed, to the worst-case optimal join.

use arrow_buffer::ScalarBuffer;

use super::super::stream::Stream;
use super::super::{Run, vectors};
use super::local::{passing, topology};
use crate::data::word::Width;
use crate::graph::pattern::{Variable, matches};
use crate::plan::graph::{Pattern, PatternVariable};
use crate::runtime::Result;

pub(super) fn run(run: &Run, Pattern { variables, links, counted }: &Pattern) -> Result<Stream> {
    let (ctx, graphs) = (&run.ctx, &run.inputs.graphs);
    let nodes = |variable: &PatternVariable| &graphs[variable.set.0].nodes[variable.set.1];
    let edges = links.iter().map(|(hop, filter, _)| topology(run, &graphs[hop.graph], filter));
    let edges = edges.collect::<Result<Vec<_>>>()?;
    let allowed =
        variables.iter().map(|variable| passing(run, &nodes(variable).table, &variable.filter));
    let allowed = allowed.collect::<Result<Vec<_>>>()?;
    let ranks = variables.iter().map(|variable| match nodes(variable).keys() {
        keys if variable.orders.is_empty() || keys.stats().sorted => Ok(None),
        keys => Ok(Some(
            vectors::inverse(ctx, &vectors::order(ctx, keys, false)?)?
                .copy_words(ctx, Width::I32)?
                .into(),
        )),
    });
    let ranks: Vec<Option<ScalarBuffer<u32>>> = ranks.collect::<Result<_>>()?;

    let described = variables.iter().enumerate().map(|(place, variable)| {
        let own = links.iter().zip(&edges).filter_map(|((hop, _, [from, to]), edges)| {
            match hop.direction {
                _ if *from.max(to) != place => None,
                direction if *to == place => Some((*from, &**edges, direction)),
                direction => Some((*to, &**edges, direction.reversed())),
            }
        });
        Variable {
            node_count: nodes(variable).len(),
            links: own.collect(),
            differs_from: (0..place)
                .filter(|&other| variables[other].kin == variable.kin)
                .collect(),
            orders: variable.orders.clone(),
            ranks: ranks[place].as_deref(),
            allowed: allowed[place].as_ref(),
        }
    });
    let listed = counted.map_or(variables.len(), |(listed, _)| listed);
    let columns = matches(ctx, &described.collect::<Vec<_>>(), listed)?;
    let ids = variables[..listed]
        .iter()
        .map(|variable| variable.node)
        .chain(counted.map(|(_, count)| count));
    Ok(Stream::of_columns(columns[0].len(), ids.zip(columns)))
}
