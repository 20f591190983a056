//! Describes each node of a plan in a line of text.

use std::fmt::{self, Display, Formatter, from_fn};

use hashbrown::HashMap;

use super::nearest::{Method, VectorOp};
use super::{
    Aggregate, ColumnId, Definition, ExprId, Inputs, JoinOp, Matching, Merged, Node, NodeId, Op,
    Operator, Order, Outline, Over, Plan, Scalar, Take, WindowFrame,
};
use crate::data::Value;

/// Larger parts are left out, since one with shared parts could print without end.
const LARGEST_SHOWN: usize = 1000;
const LONGEST_VECTOR: usize = 20;

pub(super) struct Explain<'p> {
    plan: &'p Plan,
    pub(super) inputs: &'p Inputs,
    /// For columns that share a name, which of them each is.
    ordinals: HashMap<ColumnId, usize>,
}

impl Plan {
    /// Its nodes, in the order of [`Self::bottom_up`], and then its result.
    pub(crate) fn outline(&self, inputs: &Inputs) -> Outline {
        let (mut seen, mut ordinals) = (HashMap::new(), HashMap::new());
        for column in self.bottom_up().into_iter().flat_map(|node| self[node].op.defined()) {
            let count = seen.entry(&self[column].name).or_insert(0);
            ordinals.entry(column).or_insert_with(|| {
                *count += 1;
                *count
            });
        }
        let explain = Explain { plan: self, inputs, ordinals };
        let (mut operators, mut positions) = (Vec::new(), self.by_node(0));
        for node in self.bottom_up() {
            let Node { inputs, fused, .. } = &self[node];
            let is_stored = !fused && !inputs.is_empty() && node != self.root;
            let action = from_fn(|f| explain.node(f, node));
            let label = format!("{action}{}", if is_stored { " [stored]" } else { "" });
            positions[node] = operators.len();
            operators
                .push(Operator::new(label, inputs.iter().map(|&input| positions[input]).collect()));
        }
        operators.push(Operator::new(explain.result(), vec![positions[self.root]]));
        Outline { operators }
    }
}

pub(super) fn list<T: Copy, D: Display>(items: &[T], show: impl Fn(T) -> D) -> impl Display {
    from_fn(move |f| {
        let mut items = items.iter().enumerate();
        items.try_for_each(|(i, item)| {
            write!(f, "{}{}", if i == 0 { "" } else { ", " }, show(*item))
        })
    })
}

/// An end of a frame, or nothing if it has no limit.
fn open(end: &Option<impl Display>) -> impl Display {
    from_fn(move |f| end.iter().try_for_each(|end| write!(f, "{end}")))
}

impl Explain<'_> {
    fn result(&self) -> String {
        let plan = self.plan;
        let result =
            plan.result.iter().map(|(name, column)| match self.column(*column).to_string() {
                shown if *name == *shown => format!("{name} {}", plan[*column].ty),
                shown => format!("{name} {} = {shown}", plan[*column].ty),
            });
        format!("result {}", result.collect::<Vec<_>>().join(", "))
    }

    fn node(&self, f: &mut Formatter<'_>, node: NodeId) -> fmt::Result {
        let exprs = |exprs| list(exprs, |expr| self.expr(expr));
        let definitions = |all| list(all, |definition| self.definition(definition));
        match &self.plan[node].op {
            Op::Scan { table, .. } => {
                let columns = list(&self.plan[node].columns, |column| self.column(column));
                write!(f, "scan {} rows: {columns}", self.inputs.tables[*table].len())
            }
            Op::Filter(conditions) => write!(f, "filter {}", exprs(conditions)),
            Op::Compute(all) => write!(f, "compute {}", definitions(all)),
            Op::Attach { column, param } => write!(f, "attach {} = ${param}", self.column(*column)),
            Op::Group { keys, aggregates } => {
                write!(f, "group by [{}]", definitions(keys))?;
                self.aggregates(f, aggregates)?;
                f.write_str(if self.plan[node].factorizes { " [factorized]" } else { "" })
            }
            Op::Window { over: Over { partition, order, frame }, aggregates } => {
                write!(f, "window by [{}]", exprs(partition))?;
                if !order.is_empty() {
                    write!(f, " order [{}]", list(order, |key| self.order(key)))?;
                }
                match frame {
                    WindowFrame::Rows(None, None) => {}
                    WindowFrame::Rows(start, end) => {
                        write!(f, " rows {}..{}", open(start), open(end))?
                    }
                    WindowFrame::Range(start, end) => {
                        write!(f, " range {}..{}", open(start), open(end))?
                    }
                }
                self.aggregates(f, aggregates)
            }
            Op::Join(join) => self.join(f, join),
            Op::AsofJoin { keys, inner } => {
                write!(
                    f,
                    "{} as-of join on [{}]",
                    if *inner { "inner" } else { "left" },
                    self.pairs(keys)
                )
            }
            Op::WindowJoin { keys, bounds, prevailing, aggregates } => {
                let reach = if *prevailing { " from the prevailing row" } else { "" };
                write!(
                    f,
                    "window join on [{}] within [{}]{reach}",
                    self.pairs(keys),
                    exprs(bounds)
                )?;
                self.aggregates(f, aggregates)
            }
            Op::Union(columns) => {
                write!(f, "union {}", list(columns, |merged| self.merged(merged)))
            }
            Op::Upsert { columns, keys, .. } => {
                let keys = list(keys, |key| self.column(columns[key].0));
                write!(f, "upsert by [{keys}] {}", list(columns, |merged| self.merged(merged)))
            }
            Op::Pivot { index, head, value, .. } => {
                write!(
                    f,
                    "pivot {} by [{}] across {}",
                    self.expr(*value),
                    definitions(index),
                    self.expr(*head)
                )
            }
            Op::Distinct(keys) => write!(f, "distinct {}", exprs(keys)),
            Op::Sort { keys, limit } => {
                limit.map_or(Ok(()), |limit| write!(f, "top {limit} of "))?;
                write!(f, "sort {}", list(keys, |key| self.order(key)))
            }
            Op::Take(Take::Range { start: 0, count }) => write!(f, "take {count}"),
            Op::Take(Take::Range { start, count }) => write!(f, "take {count} from {start}"),
            Op::Take(Take::Last(count)) => write!(f, "take last {count}"),
            Op::Vector(VectorOp::Number { row, .. }) => write!(f, "number {}", self.column(*row)),
            Op::Vector(VectorOp::Nearest { method, subject, query, count, distance }) => {
                write!(f, "nearest {count} to ${query} of {}, ", self.expr(*subject))?;
                match *method {
                    Method::Exact(metric) => write!(f, "exact by {}", metric.name())?,
                    Method::Indexed { index, width } => {
                        let index = &self.inputs.indexes[index];
                        write!(
                            f,
                            "hnsw by {} with ef {}",
                            index.settings.metric.name(),
                            width.unwrap_or(index.search_width)
                        )?
                    }
                }
                write!(f, ": {}", self.column(*distance))
            }
            Op::Graph(op) => self.graph(f, op),
            Op::Ungroup(lists) => write!(f, "ungroup {}", definitions(lists)),
        }
    }

    fn join(&self, f: &mut Formatter<'_>, join: &Matching) -> fmt::Result {
        match join.op {
            JoinOp::Plain(kind) => write!(f, "{} join", format!("{kind:?}").to_lowercase())?,
            JoinOp::Mark { column, .. } => write!(f, "mark join {}", self.column(column))?,
            JoinOp::Sieve => f.write_str("sieve join")?,
            JoinOp::Scalar => return f.write_str("scalar join"),
        }
        write!(f, " on [{}]", self.pairs(&join.keys))?;
        join.conditions
            .iter()
            .try_for_each(|&condition| write!(f, ", {}", self.expr(condition)))?;
        f.write_str(if join.reorders { " [ordered by size]" } else { "" })?;
        f.write_str(if join.passes_sideways { " [passes keys sideways]" } else { "" })
    }

    fn pairs(&self, keys: &[[ExprId; 2]]) -> impl Display {
        list(keys, move |[a, b]| from_fn(move |f| write!(f, "{} = {}", self.expr(a), self.expr(b))))
    }

    fn merged(&self, (column, [first, second]): Merged) -> impl Display {
        from_fn(move |f| {
            write!(f, "{} = {} | {}", self.column(column), self.expr(first), self.expr(second))
        })
    }

    fn aggregates(&self, f: &mut Formatter<'_>, aggregates: &[Aggregate]) -> fmt::Result {
        aggregates.iter().try_for_each(|Aggregate { column, builtin, args }| {
            write!(f, ", {} = ", self.column(*column))?;
            self.call(f, builtin.name(), args)
        })
    }

    pub(super) fn column(&self, column: ColumnId) -> impl Display {
        from_fn(move |f| match self.ordinals.get(&column) {
            Some(ordinal @ 2..) => write!(f, "{}#{ordinal}", self.plan[column].name),
            _ => write!(f, "{}", self.plan[column].name),
        })
    }

    fn definition(&self, (column, expr): Definition) -> impl Display {
        from_fn(move |f| write!(f, "{} = {}", self.column(column), self.expr(expr)))
    }

    fn order(&self, Order { expr, descending, nulls_first }: Order) -> impl Display {
        from_fn(move |f| {
            write!(f, "{} {}", self.expr(expr), if descending { "desc" } else { "asc" })?;
            f.write_str(match (descending, nulls_first) {
                (true, true) => " nulls first",
                (false, false) => " nulls last",
                _ => "",
            })
        })
    }

    pub(super) fn expr(&self, expr: ExprId) -> impl Display {
        let expr = &self.plan[expr];
        from_fn(move |f| match &expr.scalar {
            _ if expr.size > LARGEST_SHOWN => write!(f, "({} operations)", expr.size),
            Scalar::Column(column) => write!(f, "{}", self.column(*column)),
            Scalar::Literal(Value::Sym(sym)) => write!(f, "'{sym}"),
            Scalar::Literal(Value::Vector(items)) if items.len() > LONGEST_VECTOR => {
                write!(f, "[{} items]", items.len())
            }
            Scalar::Literal(value) => write!(f, "{value}"),
            Scalar::Param(slot) => write!(f, "${slot}"),
            Scalar::Call(builtin) => self.call(f, builtin.name(), &expr.args),
            Scalar::Measure(measure) => self.call(f, measure.name(), &expr.args),
            Scalar::Cast => self.call(f, &format!("as '{}", expr.ty.dtype), &expr.args),
            Scalar::Function(slot) => {
                self.call(f, &format!("#{}", self.inputs.functions[*slot].name), &expr.args)
            }
        })
    }

    fn call(&self, f: &mut Formatter<'_>, head: &str, args: &[ExprId]) -> fmt::Result {
        write!(f, "({head}")?;
        args.iter().try_for_each(|&arg| write!(f, " {}", self.expr(arg)))?;
        f.write_str(")")
    }
}
