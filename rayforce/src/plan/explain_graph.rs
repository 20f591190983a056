//! Graph operators as text.

use std::fmt::{self, Display, Formatter, from_fn};

use super::explain::{Explain, list};
use super::graph::{GraphOp, Hop, Local, Pattern};
use super::{ColumnId, ExprId};

impl Explain<'_> {
    pub(super) fn graph(&self, f: &mut Formatter<'_>, op: &GraphOp) -> fmt::Result {
        let columns = |all: &[ColumnId]| list(all, |column| self.column(column)).to_string();
        let defined = columns(&op.defined());
        match op {
            GraphOp::Locate { key, .. } => write!(f, "locate {defined} = {}", self.expr(*key)),
            GraphOp::Fetch { row, .. } => write!(f, "fetch {defined} at {}", self.expr(*row)),
            GraphOp::Expand { hop, from, ahead, .. } => {
                write!(f, "expand {}: {defined}", self.hop(*hop, *from))?;
                for (later, (_, filter)) in
                    ahead.iter().enumerate().filter(|(_, (_, filter))| !filter.exprs.is_empty())
                {
                    let hops = format!(" from {later} hop{} on", if later == 1 { "" } else { "s" });
                    write!(
                        f,
                        " [bitmap{} of {}]",
                        if later == 0 { "" } else { &hops },
                        self.exprs(&filter.exprs)
                    )?;
                }
                Ok(())
            }
            GraphOp::Reach { hop, from, depths, filter, .. }
            | GraphOp::Paths { hop, from, depths, filter, .. } => {
                let name = match op {
                    GraphOp::Paths { rings: true, .. } => "rings",
                    GraphOp::Paths { .. } => "paths",
                    _ => "var-expand",
                };
                write!(
                    f,
                    "{name} {} within [{}]{}: {defined}",
                    self.hop(*hop, *from),
                    self.exprs(depths),
                    self.local(filter)
                )
            }
            GraphOp::Algorithm { algorithm, graph, edges, args, estimate, .. } => {
                let args: Vec<ExprId> = args
                    .iter()
                    .map(|(_, arg)| *arg)
                    .chain(estimate.exprs.iter().copied())
                    .collect();
                let (name, count) =
                    (algorithm.signature().name, self.inputs.graphs[*graph].edges.len());
                write!(
                    f,
                    "{name} [{}] on {count} edges{}: {defined}",
                    self.exprs(&args),
                    self.local(edges)
                )
            }
            GraphOp::Match(Pattern { variables, links, counted }) => {
                let node = |place: usize| self.column(variables[place].node);
                f.write_str("leapfrog join")?;
                for (hop, edges, [from, to]) in links {
                    let arrow = ["->", "<-", "--"][hop.direction as usize];
                    write!(f, " ({} {arrow} {}{})", node(*from), node(*to), self.local(edges))?;
                }
                for (place, variable) in variables.iter().enumerate() {
                    write!(f, "{}", self.local(&variable.filter))?;
                    for &(order, other) in &variable.orders {
                        write!(
                            f,
                            " where {} {} {}",
                            node(place),
                            if order.is_lt() { "<" } else { ">" },
                            node(other)
                        )?;
                    }
                }
                write!(f, ": {defined}{}", if counted.is_some() { " [factorized]" } else { "" })
            }
        }
    }

    fn exprs(&self, all: &[ExprId]) -> impl Display {
        list(all, |expr| self.expr(expr))
    }

    fn hop(&self, hop: Hop, from: ExprId) -> impl Display {
        let (direction, count) = (
            format!("{:?}", hop.direction).to_lowercase(),
            self.inputs.graphs[hop.graph].edges.len(),
        );
        from_fn(move |f| write!(f, "{direction} from {} on {count} edges", self.expr(from)))
    }

    fn local(&self, local: &Local) -> impl Display {
        from_fn(move |f| {
            if local.exprs.is_empty() {
                Ok(())
            } else {
                write!(f, " where {}", self.exprs(&local.exprs))
            }
        })
    }
}
