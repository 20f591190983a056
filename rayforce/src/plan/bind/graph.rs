//! Binds traversals, patterns and graph algorithms. Each gives row numbers, and then fetches columns.

use rayforce_syntax::{Algorithm, Direction, Gives, Takes, Walk};

use super::scope::Scope;
use super::{Binder, Names, Rows};
use crate::data::{ColumnType, DataType, Frame, Sym};
use crate::graph::Nodes;
use crate::plan::graph::{
    GraphKind, GraphOp, GraphStep, Hop, Local, PathColumns, Pattern, PatternVariable, Role,
    RoleScope, View, edge_scope, estimate_scope, frame_of, hop_scope,
};
use crate::plan::{ColumnId, Expr, ExprId, NodeId, Op};
use crate::runtime::{Result, bail};

/// The most variables of a pattern.
const MOST_VARIABLES: usize = 32;

/// A step's own names: those that come out, and the dotted ones.
#[derive(Default)]
struct Made {
    node: NodeId,
    names: Names,
    dotted: Names,
}

impl Binder<'_> {
    pub(super) fn graph(&mut self, input: Option<Rows>, step: &GraphStep) -> Result<Rows> {
        let mut input = input.unwrap_or_else(|| Rows::new(NodeId::default(), Names::new()));
        let Made { node, mut names, dotted } = match &step.kind {
            GraphKind::Walk { walk, view, direction, column, depths, filters } => {
                let hop = self.hop(view, *direction, walk.has_depths())?;
                let (node, from) = self.start(&mut input, hop, column.as_deref())?;
                self.walk(
                    Made { node, ..Made::default() },
                    from,
                    *walk,
                    (hop, view),
                    depths,
                    filters,
                )?
            }
            GraphKind::Algorithm(algorithm, view, args) => {
                self.algorithm(*algorithm, view, args)?
            }
            GraphKind::Match(links) => self.pattern(links)?,
        };
        if let Some(prefix) = &step.prefix {
            names.extend(dotted);
            let own =
                names.into_iter().map(|(name, column)| (format!("{prefix}{name}").into(), column));
            return Ok(Rows::new(node, input.names.into_iter().chain(own).collect()));
        }
        let aliased = dotted.iter().filter(|_| matches!(step.kind, GraphKind::Match(_)));
        self.qualified.extend(aliased.map(|(name, _)| name.clone()));
        input.extra.retain(|(name, _)| self.qualified.contains(name));
        Ok(Rows { node, names, extra: [dotted, input.extra].concat() })
    }

    fn hop(&mut self, view: &View, direction: Direction, repeats: bool) -> Result<Hop> {
        if (repeats || direction == Direction::Both) && !view.network.has_one_set() {
            bail!(Type, "this needs edges within one table of nodes, but these go between two");
        }
        self.inputs.graphs.push(view.network.clone());
        Ok(Hop { graph: self.inputs.graphs.len() - 1, direction })
    }

    fn nodes(&self, graph: usize, side: usize) -> Nodes {
        self.inputs.graphs[graph].nodes[side].clone()
    }

    fn number(&mut self, name: &str) -> ColumnId {
        self.plan.add_column(name.into(), ColumnType::new(DataType::I64, false))
    }

    fn add(&mut self, made: &mut Made, op: GraphOp) {
        let inputs = if let GraphOp::Algorithm { .. } | GraphOp::Match(_) = op {
            Vec::new()
        } else {
            vec![made.node]
        };
        made.node = self.plan.add_node(Op::Graph(op), inputs);
    }

    /// The input with a column of the nodes that a hop starts from.
    fn start(
        &mut self,
        rows: &mut Rows,
        hop: Hop,
        column: Option<&str>,
    ) -> Result<(NodeId, ColumnId)> {
        let nodes = self.nodes(hop.graph, hop.sides()[0]);
        let own = (!self.inputs.graphs[hop.graph].is_bare).then_some(&*nodes.key_field().name);
        let implied = || {
            ["_dst", "_end", "_node"].into_iter().chain(own).find(|name| rows.find(name).is_some())
        };
        let Some(name) = column.or_else(implied) else {
            bail!(Schema, "these rows are at no node; name their column of keys with `.graph.at`")
        };
        let key = rows.column(name)?;
        match self.keys.get(&key) {
            Some((known, node))
                if known.is(&nodes) && self.plan[rows.node].columns.contains(node) =>
            {
                return Ok((rows.node, *node));
            }
            Some((known, _))
                if column.is_none() && own.is_some() && is_another_table(known, &nodes) =>
            {
                bail!(Type, "these rows are at nodes of another table than the edges start from");
            }
            _ => {}
        }
        let (found, wanted) = (self.plan[key].ty.dtype, nodes.keys().dtype());
        if !Nodes::can_find(found, wanted) {
            bail!(Type, "the nodes have keys of `{wanted}`, not of `{found}`");
        }
        let (mut made, node) = (Made { node: rows.node, ..Made::default() }, self.number("node"));
        let key = self.plan.column_expr(key);
        self.add(&mut made, GraphOp::Locate { hop, key, node });
        Ok((made.node, node))
    }

    /// Some columns of a table, at the rows that a column gives.
    fn fetch(
        &mut self,
        made: &mut Made,
        table: &Frame,
        row: ColumnId,
        names: impl IntoIterator<Item = (usize, Sym)>,
    ) -> Names {
        let (mut fetched, mut columns) = (Names::new(), Vec::new());
        for (position, name) in names {
            let ty = table.fields()[position].ty;
            let ty = ColumnType { nullable: ty.nullable || self.plan[row].ty.nullable, ..ty };
            let column = self.plan.add_column(name.clone(), ty);
            fetched.push((name, column));
            columns.push((column, position));
        }
        self.inputs.tables.push(table.clone());
        let (table, row) = (self.inputs.tables.len() - 1, self.plan.column_expr(row));
        self.add(made, GraphOp::Fetch { table, row, columns });
        fetched
    }

    fn fetch_all(&mut self, made: &mut Made, table: &Frame, row: ColumnId, prefix: &str) -> Names {
        let names = table.fields().iter().map(|field| format!("{prefix}{}", field.name).into());
        self.fetch(made, table, row, names.enumerate())
    }

    fn fetch_key(&mut self, made: &mut Made, nodes: &Nodes, node: ColumnId, name: &str) {
        let key = self.fetch(made, &nodes.table, node, [(nodes.key, name.into())]).remove(0);
        self.keys.insert(key.1, (nodes.clone(), node));
        made.names.push(key);
    }

    /// The columns of a node that has a table. One that is named like a standard column gets `_right`.
    fn fetch_node(
        &mut self,
        made: &mut Made,
        graph: usize,
        side: usize,
        node: ColumnId,
        prefix: &str,
    ) -> Names {
        let nodes = self.nodes(graph, side);
        if self.inputs.graphs[graph].is_bare {
            return Names::new();
        }
        let mut fetched = self.fetch_all(made, &nodes.table, node, prefix);
        self.keys.insert(fetched[nodes.key].1, (nodes.clone(), node));
        for (name, _) in &mut fetched {
            let own = name.clone();
            while made.names.iter().any(|(taken, _)| taken == name)
                || (*name != own && nodes.table.position(name).is_some())
            {
                *name = format!("{name}_right").into();
            }
        }
        fetched
    }

    /// Binds expressions that see only these rows.
    fn within(&mut self, rows: Rows, exprs: &[Expr]) -> Result<Vec<ExprId>> {
        let node = rows.node;
        let mut scope = Scope::new(self, rows);
        let bound = exprs.iter().map(|expr| scope.on_rows(expr)).collect::<Result<_>>()?;
        if scope.rows.node != node {
            bail!(
                Domain,
                "an expression in a graph step sees one edge or node, so it can hold no aggregate or subquery"
            );
        }
        Ok(bound)
    }

    fn local(&mut self, scope: &RoleScope, exprs: &[Expr]) -> Result<Local> {
        if exprs.is_empty() {
            return Ok(Local::default());
        }
        // The scan only names the columns: nothing reads it, so it needs no table.
        let rows = self.scan_of(frame_of(scope).fields(), usize::MAX);
        let places = scope.iter().flat_map(|(role, _, table)| {
            (0..table.fields().len()).map(|position| (*role, position))
        });
        let mut columns: Vec<_> = rows
            .names
            .iter()
            .zip(places)
            .map(|((_, column), (role, position))| (*column, role, position))
            .collect();
        let exprs = self.within(rows, exprs)?;
        let read: Vec<ColumnId> = self.plan.reads(exprs.iter().copied()).collect();
        columns.retain(|(column, ..)| read.contains(column));
        Ok(Local { columns, exprs })
    }

    fn conditions(&mut self, scope: &RoleScope, conditions: &[Expr]) -> Result<Local> {
        let Local { columns, exprs } = self.local(scope, conditions)?;
        let exprs =
            exprs.into_iter().map(|expr| self.condition(expr)).collect::<Result<Vec<_>>>()?;
        Ok(Local {
            columns,
            exprs: exprs.into_iter().flat_map(|expr| self.plan.conjuncts(expr)).collect(),
        })
    }

    /// An argument, which is one value for the whole step.
    fn setting(&mut self, expr: &Expr, takes: Takes, nodes: &Nodes) -> Result<ExprId> {
        let bound = self.local(&RoleScope::new(), std::slice::from_ref(expr))?.exprs[0];
        let (found, key) = (self.plan[bound].ty.dtype, nodes.keys().dtype());
        match takes {
            Takes::Node | Takes::NodeOrNull if Nodes::can_find(found, key) => Ok(bound),
            Takes::Node | Takes::NodeOrNull => {
                bail!(Type, "the nodes have keys of `{key}`, not of `{found}`")
            }
            Takes::Integer if found.is_integer() && found != DataType::B8 => {
                self.cast(bound, DataType::I64)
            }
            Takes::Integer => bail!(Type, "expected an integer, found `{found}`"),
            Takes::Number | Takes::Estimate => self.as_float(bound),
        }
    }

    fn as_float(&mut self, expr: ExprId) -> Result<ExprId> {
        match self.plan[expr].ty.dtype {
            found if found.is_number() => self.cast(expr, DataType::F64),
            found => bail!(Type, "expected a number, found `{found}`"),
        }
    }

    fn walk(
        &mut self,
        mut made: Made,
        start: ColumnId,
        walk: Walk,
        (hop, view): (Hop, &View),
        depths: &[Expr],
        filters: &[Expr],
    ) -> Result<Made> {
        let (network, [near, far]) = (&*view.network, hop.sides());
        let (from, nodes) = (self.plan.column_expr(start), &network.nodes);
        let (node, edge, depth) = (self.number("node"), self.number("edge"), self.number("_depth"));
        let depths = depths
            .iter()
            .map(|depth| self.setting(depth, Takes::Integer, &nodes[0]))
            .collect::<Result<Vec<_>>>()?;
        let mut filter = self.conditions(&edge_scope(network), &view.filters)?;
        let own = self.conditions(&hop_scope(network, walk, hop.direction), filters)?;
        filter.columns.extend(own.columns);
        filter.exprs.extend(own.exprs);

        // Each standard column is a node on one side, or a number.
        let (reached, side, standard) = match walk {
            Walk::At => (start, near, vec![(start, Some(near))]),
            Walk::Expand => {
                self.add(&mut made, GraphOp::Expand { hop, from, node, edge, ahead: Vec::new() });
                self.filter_hop(
                    &mut made,
                    filter,
                    [(&nodes[far].table, node), (&network.edges, edge)],
                );
                (node, far, vec![(start, Some(near)), (node, Some(far))])
            }
            Walk::Reach => {
                self.add(
                    &mut made,
                    GraphOp::Reach {
                        hop,
                        from,
                        depths: [depths[0], depths[1]],
                        filter,
                        node,
                        depth,
                    },
                );
                (node, far, vec![(start, Some(near)), (node, Some(far)), (depth, None)])
            }
            Walk::Paths | Walk::Rings => {
                let [id, end, step, before] =
                    ["_path_id", "end", "_step", "before"].map(|name| self.number(name));
                let (outputs, rings) =
                    (PathColumns { id, end, depth, step, before, node, edge }, walk == Walk::Rings);
                self.add(
                    &mut made,
                    GraphOp::Paths {
                        hop,
                        from,
                        depths: [depths[0], depths[1]],
                        filter,
                        rings,
                        outputs,
                    },
                );
                let is_node = Some(far);
                (
                    node,
                    far,
                    vec![
                        (id, None),
                        (start, is_node),
                        (end, is_node),
                        (depth, None),
                        (step, None),
                        (before, is_node),
                        (node, is_node),
                    ],
                )
            }
        };
        for (name, (column, side)) in walk.columns().iter().zip(standard) {
            match side {
                Some(side) => self.fetch_key(&mut made, &nodes[side], column, name),
                None => made.names.push(((*name).into(), column)),
            }
        }
        let own = self.fetch_node(&mut made, hop.graph, side, reached, "");
        made.names.extend(own);
        if !matches!(walk, Walk::At | Walk::Reach) {
            made.dotted = self.fetch_all(&mut made, &network.edges, edge, "_edge.");
        }
        Ok(made)
    }

    /// One hop's conditions are an ordinary filter, which the optimizer can see.
    fn filter_hop(
        &mut self,
        made: &mut Made,
        filter: Local,
        [nodes, edges]: [(&Frame, ColumnId); 2],
    ) {
        if filter.exprs.is_empty() {
            return;
        }
        for (role, (table, row)) in [(Role::Node, nodes), (Role::Edge, edges)] {
            let columns = filter.columns.iter().filter(|(_, own, _)| *own == role);
            let columns = columns.map(|&(column, _, position)| (column, position)).collect();
            self.inputs.tables.push(table.clone());
            let (table, row) = (self.inputs.tables.len() - 1, self.plan.column_expr(row));
            self.add(made, GraphOp::Fetch { table, row, columns });
        }
        made.node = self.plan.add_node(Op::Filter(filter.exprs), vec![made.node]);
    }

    fn algorithm(&mut self, algorithm: Algorithm, view: &View, given: &[Expr]) -> Result<Made> {
        let (signature, network) = (algorithm.signature(), &*view.network);
        let (graph, nodes) = (self.hop(view, Direction::Out, true)?.graph, &network.nodes[0]);
        if signature.is_weighted && network.weights.is_none() {
            bail!(Schema, "`{}` needs weights, and these edges have none", signature.name);
        }
        let (mut args, mut estimate) = (Vec::new(), Local::default());
        for (&takes, arg) in signature.takes.iter().zip(given) {
            if takes == Takes::Estimate {
                estimate = self.local(&estimate_scope(network), std::slice::from_ref(arg))?;
                estimate.exprs[0] = self.as_float(estimate.exprs[0])?;
            } else {
                args.push((takes, self.setting(arg, takes, nodes)?));
            }
        }
        let output = |&(name, gives): &(&str, Gives)| match gives {
            Gives::Node | Gives::NodeOrNull => self.plan.add_column(
                "node".into(),
                ColumnType::new(DataType::I64, gives == Gives::NodeOrNull),
            ),
            Gives::Integer => self.number(name),
            Gives::Number => {
                self.plan.add_column(name.into(), ColumnType::new(DataType::F64, false))
            }
        };
        let (outputs, mut made): (Vec<ColumnId>, _) =
            (signature.gives.iter().map(output).collect(), Made::default());
        let edges = self.conditions(&edge_scope(network), &view.filters)?;
        self.add(
            &mut made,
            GraphOp::Algorithm {
                algorithm,
                graph,
                edges,
                args,
                estimate,
                outputs: outputs.clone(),
            },
        );
        for (&(name, gives), &column) in signature.gives.iter().zip(&outputs) {
            match gives {
                Gives::Node | Gives::NodeOrNull => self.fetch_key(&mut made, nodes, column, name),
                Gives::Integer | Gives::Number => made.names.push((name.into(), column)),
            }
        }
        if let Some(position) = signature.gives.iter().position(|(name, _)| *name == "_node") {
            let own = self.fetch_node(&mut made, graph, 0, outputs[position], "");
            made.names.extend(own);
        }
        Ok(made)
    }

    fn pattern(&mut self, written: &[(View, [Sym; 2], Direction)]) -> Result<Made> {
        let (mut names, mut pattern) = (
            Vec::<&Sym>::new(),
            Pattern { variables: Vec::new(), links: Vec::new(), counted: None },
        );
        if written.len() > MOST_VARIABLES * MOST_VARIABLES {
            bail!(Limit, "a pattern may have {} edges", MOST_VARIABLES * MOST_VARIABLES);
        }
        let mut waiting: Vec<_> = written.iter().collect();
        while !waiting.is_empty() {
            // A variable with no link to an earlier one would try every node.
            let is_linked =
                waiting.iter().position(|(_, ends, _)| ends.iter().any(|end| names.contains(&end)));
            let (view, ends, direction) = waiting.remove(is_linked.unwrap_or(0));
            let (hop, mut places) = (self.hop(view, *direction, false)?, [0; 2]);
            for ((name, side), place) in ends.iter().zip(hop.sides()).zip(&mut places) {
                *place = names.iter().position(|known| *known == name).unwrap_or(names.len());
                let nodes = &view.network.nodes[side];
                let is_kin = |variable: &PatternVariable| {
                    self.nodes(variable.set.0, variable.set.1).has_keys_of(nodes)
                };
                match pattern.variables.get(*place) {
                    Some(known) if is_kin(known) => continue,
                    Some(_) => bail!(
                        Type,
                        "`{name}` is a node of two different tables; build both graphs on one"
                    ),
                    None => {}
                }
                let (kin, key) =
                    (pattern.variables.iter().position(is_kin).unwrap_or(*place), nodes.key);
                let (node, set) = (self.number("node"), (hop.graph, side));
                pattern.variables.push(PatternVariable {
                    node,
                    set,
                    key,
                    kin,
                    filter: Local::default(),
                    orders: Vec::new(),
                });
                names.push(name);
            }
            pattern.links.push((
                hop,
                self.conditions(&edge_scope(&view.network), &view.filters)?,
                places,
            ));
        }
        if !(1..=MOST_VARIABLES).contains(&names.len()) {
            bail!(Limit, "a pattern has 1 to {MOST_VARIABLES} variables, not {}", names.len());
        }
        let mut made = Made::default();
        self.add(&mut made, GraphOp::Match(pattern.clone()));
        let mut variables: Vec<_> = names.into_iter().zip(pattern.variables).collect();
        variables.sort_by_key(|(name, _)| {
            written.iter().flat_map(|(_, ends, _)| ends).position(|end| end == *name)
        });
        for (name, PatternVariable { node, set: (graph, side), .. }) in variables {
            self.fetch_key(&mut made, &self.nodes(graph, side), node, name);
            let own = self.fetch_node(&mut made, graph, side, node, &format!("{name}."));
            made.dotted.extend(own);
        }
        Ok(made)
    }
}

/// A table that has only grown, or been copied, has the same columns.
fn is_another_table(a: &Nodes, b: &Nodes) -> bool {
    let names =
        |nodes: &Nodes| Vec::from_iter(nodes.table.fields().iter().map(|field| field.name.clone()));
    names(a) != [Nodes::BARE_KEY] && names(a) != names(b)
}
