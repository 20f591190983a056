//! Traversals, patterns, graph algorithms, and the forms that make graphs.

use rayforce_syntax::{
    Algorithm, Argument, ByteSpan, Direction, Edges, GraphForm, NodeKind, Takes, resolve,
};

use super::exprs::{Resolved, Rows};
use super::{Lowered, Lowering};
use crate::data::{Frame, Sym, Value};
use crate::lang::Node;
use crate::lang::functions::{self, graphs};
use crate::plan::graph::{
    GraphKind, GraphStep, RoleScope, View, edge_scope, estimate_scope, frame_of, hop_scope,
};
use crate::plan::{Expr, Relation, Step, Update};
use crate::query::{Graph, Seeds, Table, grown};
use crate::runtime::{Result, bail};

/// The forms that give a graph, and their help.
pub(in crate::lang) const MAKERS: &[(&str, &str)] = &[
    (
        ".graph.build",
        "`(.graph.build t 'src 'dst ['weight] [{from: nodes to: nodes}])`: a graph with an edge for each row; a table of nodes has its key first.",
    ),
    (
        ".graph.append",
        "`(.graph.append g t [{from: nodes to: nodes}])`: g with more edges, and more nodes.",
    ),
    (".graph.where", "`(.graph.where g p)`: a view of the edges where p holds."),
];

impl Lowering<'_> {
    fn on_scope(&mut self, scope: &RoleScope, exprs: &[Resolved<'_>]) -> Result<Vec<Expr>> {
        self.exprs(exprs, &Rows::planned(&Relation::scan(frame_of(scope))))
    }

    fn view(&mut self, edges: &Edges<'_, ByteSpan>) -> Result<View> {
        let mut view = graphs::view(&self.value(edges.graph)?)?;
        view.filters.extend(self.on_scope(&edge_scope(&view.network), &edges.filters)?);
        Ok(view)
    }

    fn direction(&mut self, direction: &Argument<'_, ByteSpan, Direction>) -> Result<Direction> {
        match direction {
            Argument::Written(direction) => Ok(*direction),
            Argument::Computed(node) => {
                match Direction::from_number(functions::integer(&self.value(node)?)?) {
                    Some(direction) => Ok(direction),
                    None => bail!(Domain, "{}", Direction::USAGE),
                }
            }
        }
    }

    fn setting(&mut self, node: &Node) -> Result<Expr> {
        match self.value(node)? {
            value if value.dtype().is_atom() || value.is_null() => Ok(Expr::literal(value)),
            other => bail!(Type, "expected an atom, found `{}`", functions::type_name(&other)),
        }
    }

    pub(super) fn graph(&mut self, form: &GraphForm<'_, ByteSpan>) -> Result<Relation> {
        let step =
            |kind, inputs| Relation::new(Step::Graph(GraphStep { kind, prefix: None }), inputs);
        Ok(match form {
            GraphForm::Walk { walk, edges, from, column, depths, direction, filters } => {
                let view = self.view(edges)?;
                let rows = match self.form(from)? {
                    Lowered::Rows(rows) => rows,
                    Lowered::Value(keys) => Seeds::from(keys).into_relation(),
                };
                let column = column.as_ref().map(|column| self.name(column)).transpose()?;
                let depths =
                    depths.iter().map(|depth| self.setting(depth)).collect::<Result<_>>()?;
                let direction = self.direction(direction)?;
                let filters =
                    self.on_scope(&hop_scope(&view.network, *walk, direction), filters)?;
                step(
                    GraphKind::Walk { walk: *walk, view, direction, column, depths, filters },
                    vec![rows],
                )
            }
            GraphForm::Algorithm(algorithm, edges, nodes) => {
                let (view, mut args) = (self.view(edges)?, Vec::new());
                for (takes, node) in algorithm.signature().takes.iter().zip(*nodes) {
                    match takes {
                        Takes::Estimate => args.extend(
                            self.on_scope(&estimate_scope(&view.network), &[resolve(node)?])?,
                        ),
                        _ => args.push(self.setting(node)?),
                    }
                }
                let key = view.network.nodes[0].keys().dtype();
                let rows = step(GraphKind::Algorithm(*algorithm, view, args), Vec::new());
                // The language marks the root so, wherever the keys have a -1.
                match crate::kernel::constant::cast(&Value::I64(-1), key) {
                    Ok(none)
                        if *algorithm == Algorithm::Dfs
                            && key.is_integer()
                            && none.as_i64() == Some(-1) =>
                    {
                        let assignments = vec![(
                            "_parent".into(),
                            Expr::name("_parent").fill_null(Expr::literal(none)),
                        )];
                        rows.then(Step::Update(Update { assignments, ..Update::default() }))
                    }
                    _ => rows,
                }
            }
            GraphForm::Match(links) => {
                let links = links.iter().map(|link| {
                    Ok((
                        self.view(&link.edges)?,
                        link.ends.map(|end| Sym::new(end.text)),
                        self.direction(&link.direction)?,
                    ))
                });
                step(GraphKind::Match(links.collect::<Result<_>>()?), Vec::new())
            }
        })
    }

    fn whole_table(&mut self, table: &Node) -> Result<Frame> {
        match self.form(table)? {
            Lowered::Value(Value::Table(frame)) => Ok(frame),
            Lowered::Value(other) => self.session.options.run(&self.table(&other)?),
            Lowered::Rows(rows) => self.session.options.run(&rows),
        }
    }

    /// The tables in a last argument `{from: nodes to: nodes}`, and the arguments before it.
    fn node_tables<'n>(&mut self, args: &'n [Node]) -> Result<(Vec<Frame>, &'n [Node])> {
        let Some((Node { kind: NodeKind::Dict(entries), .. }, rest)) = args.split_last() else {
            return Ok((Vec::new(), args));
        };
        if entries.is_empty()
            || !entries
                .iter()
                .map(|entry| &*entry.key)
                .eq(["from", "to"].into_iter().take(entries.len()))
        {
            bail!(
                Domain,
                "nodes are given as `{{from: nodes}}`, or as `{{from: nodes to: nodes}}`"
            );
        }
        Ok((
            entries.iter().map(|entry| self.whole_table(&entry.value)).collect::<Result<_>>()?,
            rest,
        ))
    }

    /// One of the [`MAKERS`].
    pub(super) fn make_graph(&mut self, node: &Node) -> Result<Value> {
        let (head, args) = node.as_call().unwrap_or_default();
        if head == ".graph.where" {
            return self.view(&Edges::parse(node)?).map(graphs::handle);
        }
        let view = match (head, self.node_tables(args)?) {
            (".graph.append", (nodes, [graph, edges])) => {
                let (view, edges) = (graphs::view(&self.value(graph)?)?, self.whole_table(edges)?);
                grown(&self.session.options, &view, &edges, &nodes.iter().collect::<Vec<_>>())?
            }
            (".graph.build", (nodes, [edges, names @ ..])) if matches!(names.len(), 2 | 3) => {
                let edges = Table::from(self.whole_table(edges)?);
                let names = names
                    .iter()
                    .map(|name| functions::symbol(&self.value(name)?).cloned())
                    .collect::<Result<Vec<_>>>()?;
                let builder = Graph::builder(&edges, &names[0], &names[1])
                    .with_options(self.session.options.clone());
                let builder = names
                    .get(2)
                    .into_iter()
                    .fold(builder, |builder, weight| builder.weight(weight));
                let nodes: Vec<Table> = nodes.into_iter().map(Table::from).collect();
                let keyed: Vec<_> = nodes
                    .iter()
                    .map(|table| (table, table.fields().first().map_or("", |key| &*key.name)))
                    .collect();
                let builder = match keyed[..] {
                    [(table, key)] => builder.nodes(table, key),
                    [from, to] => builder.between(from, to),
                    _ => builder,
                };
                builder.build()?.view().clone()
            }
            _ => {
                bail!(Arity, "wrong number of arguments: {}", functions::help(head).unwrap_or(head))
            }
        };
        Ok(graphs::handle(view))
    }
}
