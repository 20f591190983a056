//! Hands a graph and its arguments to an algorithm.

use rayforce_syntax::{Algorithm, Takes};

use super::super::Run;
use super::super::flow::Flow;
use super::super::program::Program;
use super::super::stream::{Rows, Stream};
use super::local::topology;
use super::{locate, setting};
use crate::data::{Column, MORSEL, Value};
use crate::graph::{Network, Nodes, algorithms};
use crate::plan::ExprId;
use crate::plan::graph::{Local, Role};
use crate::runtime::{Result, bail};

pub(super) fn run(
    run: &Run,
    algorithm: Algorithm,
    network: &Network,
    edges: &Local,
    args: &[(Takes, ExprId)],
    estimate: &Local,
) -> Result<Vec<Column>> {
    let nodes = &network.nodes[0];
    let args = args.iter().map(|&(takes, arg)| argument(run, nodes, takes, setting(run, arg)?));
    let args = args.collect::<Result<Vec<_>>>()?;

    let goal = args.get(1).and_then(Value::as_i64).unwrap_or(0) as usize;
    let columns = estimate.columns.iter().map(|&(column, role, position)| {
        let values = &nodes.table.held()[position];
        (
            column,
            if role == Role::Goal {
                Flow::first_of(&values.slice(goal..goal + 1))
            } else {
                Flow::column(values.clone())
            },
        )
    });
    let stream =
        Stream { rows: Rows::all(nodes.len()), columns: columns.collect(), ranks: Vec::new() };
    let program = Program::new(&[], &run.lowering(&stream).all(estimate.exprs.iter().copied())?);
    // A search meets few of the nodes, so estimates are computed a stretch at a time.
    const STRETCH: usize = MORSEL / 8;
    let (mut machine, mut known) = (program.machine(&run.ctx, STRETCH), Vec::<Vec<f64>>::new());
    let mut estimate = |node: u32| {
        known.resize(nodes.len().div_ceil(STRETCH), Vec::new());
        let (stretch, start) =
            (&mut known[node as usize / STRETCH], node as usize / STRETCH * STRETCH);
        if stretch.is_empty() {
            machine.run(start..nodes.len().min(start + STRETCH), &mut |morsel| {
                let values = morsel.output(0);
                // Where nothing is known, 0 is a lower bound.
                stretch.extend(
                    values
                        .words::<f64>()
                        .iter()
                        .enumerate()
                        .map(|(lane, &x)| if values.valid.get(lane) { x } else { 0.0 }),
                );
                Ok(())
            })?;
        }
        Ok(stretch[node as usize - start])
    };
    algorithms::run(&run.ctx, &*topology(run, network, edges)?, algorithm, &args, &mut estimate)
}

fn argument(run: &Run, nodes: &Nodes, takes: Takes, value: Value) -> Result<Value> {
    match takes {
        Takes::NodeOrNull if value.is_null() => Ok(value),
        Takes::Node | Takes::NodeOrNull => {
            let node =
                locate(&run.ctx, nodes, &Column::from_values(value.dtype(), [value.clone()])?)?
                    .value(0);
            if node.is_null() { bail!(Range, "there is no node {value:60}") } else { Ok(node) }
        }
        _ if value.is_null() => bail!(Domain, "expected a number, found a null"),
        _ => Ok(value),
    }
}
