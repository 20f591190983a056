//! Turns query forms into relations. A query inside another stays lazy, so they share one plan.

mod arguments;
mod changes;
mod exprs;
mod graph;
mod inline;
mod nearest;
mod opaque;

use std::borrow::Cow;
use std::io::Write;

use exprs::Rows;
pub(super) use graph::MAKERS;
use rayforce_syntax::{
    self as syntax, Argument, ByteSpan, Clauses, NodeKind, TABLE_FORMS, TableForm,
};

use super::script::Source;
use super::{Locals, Node, Session, code, functions};
use crate::data::{Sym, Value};
use crate::plan::{Expr, Join, JoinKind, Relation, Select, SortKey, Step, Window, WindowJoin};
use crate::runtime::{Result, bail};

/// Whether a call of this name is always a query. `distinct` and `insert` take vectors too.
pub(super) fn is_form(name: &str) -> bool {
    matches!(name, "explain" | ".db.splayed.delete" | ".db.parted.delete")
        || (name.starts_with(".graph.")
            && MAKERS.iter().copied().chain(syntax::graph_forms()).any(|(form, _)| form == name))
        || (!matches!(name, "distinct" | "insert")
            && TABLE_FORMS.iter().any(|(form, _)| *form == name))
}

/// Evaluates a query form. Given a table's name, a change rebinds it and gives the name.
pub(super) fn run(
    session: &mut Session,
    node: &Node,
    source: &Source,
    locals: &Locals,
) -> Result<Value> {
    session.nested(|session| {
        let mut lowering = Lowering { session, source, locals };
        match node.as_call() {
            Some(("explain", [query, form @ ..])) if form.len() <= 1 => {
                let relation = lowering.relation(query)?;
                let form = form.first().map(|form| lowering.value(form)).transpose()?;
                let options = &session.options;
                let plan = match form.as_ref().map(|form| form.as_str().unwrap_or_default()) {
                    None => options.explain(&relation)?,
                    Some("analyze") => options.analyze(&relation)?.to_string(),
                    Some("graphviz") => options.outline(&relation)?.graphviz(),
                    Some("mermaid") => options.outline(&relation)?.mermaid(),
                    Some(_) => bail!(Domain, "`explain` takes 'analyze, 'graphviz or 'mermaid"),
                };
                write!(session.output, "{plan}")
                    .map(|()| Value::NULL)
                    .map_err(functions::cannot_print)
            }
            Some(("explain", args)) => {
                bail!(Arity, "`explain` takes 1 or 2 arguments, not {}", args.len())
            }
            Some((".db.splayed.delete" | ".db.parted.delete", _)) => {
                functions::delete_stored(session, node, source, locals)
            }
            Some((head, _)) if MAKERS.iter().any(|(maker, _)| *maker == head) => {
                lowering.make_graph(node)
            }
            _ => match lowering.form(node)? {
                Lowered::Rows(relation) => session.options.run(&relation).map(Value::Table),
                Lowered::Value(value) => Ok(value),
            },
        }
    })
}

pub(super) fn lower(
    session: &mut Session,
    node: &Node,
    source: &Source,
    locals: &Locals,
) -> Result<Relation> {
    Lowering { session, source, locals }.relation(node)
}

struct Lowering<'l> {
    session: &'l mut Session,
    source: &'l Source,
    locals: &'l Locals,
}

enum Lowered {
    Rows(Relation),
    Value(Value),
}

fn refuse_into(into: Option<&Node>) -> Result<()> {
    if into.is_some() {
        bail!(Domain, "`into:` belongs to `rayfall!`; write `\"into\":` for a column of that name");
    }
    Ok(())
}

impl Lowering<'_> {
    fn value(&mut self, node: &Node) -> Result<Value> {
        match (&node.kind, node.as_name().and_then(|name| self.variable(name))) {
            (NodeKind::Literal(literal), _) => Ok(super::literals::atom(literal)),
            (_, Some(value)) => Ok(value.clone()),
            _ => self.session.evaluate(node, self.source, self.locals),
        }
    }

    fn variable(&self, name: &str) -> Option<&Value> {
        let local = self.locals.iter().rfind(|(known, _)| known == name).map(|(_, value)| value);
        local.or_else(|| self.session.get(name))
    }

    fn relation(&mut self, node: &Node) -> Result<Relation> {
        let lowered = self.form(node).and_then(|lowered| match lowered {
            Lowered::Rows(relation) => Ok(relation),
            Lowered::Value(value) => self.table(&value),
        });
        lowered.map_err(|error| self.source.blame(error, node.span))
    }

    /// A table, or the global that a symbol names.
    fn table(&self, value: &Value) -> Result<Relation> {
        match value.as_sym().map_or(Ok(value), |name| self.session.named(name))? {
            Value::Table(frame) => Ok(Relation::scan(frame.clone())),
            other => bail!(Type, "expected a table, found `{}`", functions::type_name(other)),
        }
    }

    fn form(&mut self, node: &Node) -> Result<Lowered> {
        let head = node.as_call().map_or("", |(head, _)| head);
        let node = if node.is_query() || head == "->" {
            self.unhidden(node)
        } else {
            return self.value(node).map(Lowered::Value);
        };
        match node.as_call() {
            // Its clauses were built at run time.
            Some(("select" | "update" | "delete" | "window", [clauses]))
                if !matches!(clauses.kind, NodeKind::Dict(_)) =>
            {
                let clauses @ Value::Dict(_) = self.value(clauses)? else {
                    bail!(Type, "`{head}` takes a dict")
                };
                let (node, source) =
                    code::unquote(&Value::list([Value::Name(head.into()), clauses]));
                if !matches!(node.as_call(), Some((_, [Node { kind: NodeKind::Dict(_), .. }]))) {
                    bail!(Type, "the keys of a query's dict are names");
                }
                return Lowering { session: self.session, source: &source, locals: self.locals }
                    .form(&node);
            }
            Some(("insert", args)) if args.len() != 2 => {
                return self.value(&node).map(Lowered::Value);
            }
            _ => {}
        }
        match TableForm::parse(&node, node.span)
            .map_err(|error| self.source.blame(error.clone(), error.span))?
        {
            Some(form) => self.parsed(form),
            None => self.value(&node).map(Lowered::Value),
        }
    }

    /// Rewrites each call that the parser would take for a builtin of queries, but that means a
    /// variable's function or the `rank` of a vector, so that its head is evaluated.
    fn unhidden<'n>(&self, node: &'n Node) -> Cow<'n, Node> {
        let is_hidden = |node: &Node| {
            node.as_call().is_some_and(|(head, args)| {
                let is_rebound = matches!(self.variable(head), Some(Value::Function(_)))
                    && functions::named(head).is_some();
                is_rebound || (head == "rank" && args.len() == 1)
            })
        };
        fn any(node: &Node, test: &dyn Fn(&Node) -> bool) -> bool {
            test(node) || children(node).any(|child| any(child, test))
        }
        fn rewrite(node: &mut Node, test: &dyn Fn(&Node) -> bool) {
            let is_hidden = test(node);
            match &mut node.kind {
                NodeKind::Call(items) => {
                    items.iter_mut().for_each(|item| rewrite(item, test));
                    if is_hidden {
                        let block = Node { kind: NodeKind::Name("do".into()), span: items[0].span };
                        items[0].kind = NodeKind::Call(vec![block, items[0].clone()]);
                    }
                }
                NodeKind::Dict(entries) => {
                    entries.iter_mut().for_each(|entry| rewrite(&mut entry.value, test))
                }
                _ => {}
            }
        }
        let mut node = Cow::Borrowed(node);
        if any(&node, &is_hidden) {
            rewrite(node.to_mut(), &is_hidden);
        }
        node
    }

    fn parsed(&mut self, form: TableForm<'_, ByteSpan>) -> Result<Lowered> {
        Ok(Lowered::Rows(match form {
            TableForm::Graph(form) => self.graph(&form)?,
            TableForm::Select(clauses) => self.select(&clauses)?,
            TableForm::Ungroup(table) => {
                changes::with_typed_lists(self.relation(table)?)?.then(Step::Ungroup)
            }
            TableForm::Distinct(table) => self.relation(table)?.then(Step::Distinct(Vec::new())),
            TableForm::Alias(alias, table) => {
                self.relation(table)?.then(Step::Alias(self.name(&alias)?))
            }
            TableForm::Join(join) => self.join(&join)?,
            TableForm::WindowJoin(join) => self.window_join(&join)?,
            TableForm::Window(window) => self.window(&window)?,
            TableForm::Pivot(pivot) => self.pivot(&pivot)?,
            TableForm::UnionAll(tables) => {
                let mut tables =
                    tables.iter().map(|table| self.relation(table)).collect::<Result<Vec<_>>>()?;
                // In batches, so that many tables are not many steps deep.
                let union =
                    |all, more| Relation::new(Step::Union { by_name: false }, vec![all, more]);
                while tables.len() > 1 {
                    tables = tables
                        .chunks(16)
                        .flat_map(|batch| batch.iter().cloned().reduce(union))
                        .collect();
                }
                tables.remove(0)
            }
            TableForm::Chain(node) => return self.form(&node),
            TableForm::Update(update) => return self.update(&update),
            TableForm::Delete(delete) => return self.delete(&delete),
            TableForm::Insert(table, rows) => return self.insert(table, rows),
            TableForm::Upsert(table, keys, rows) => return self.upsert(table, &keys, rows),
        }))
    }

    fn select(&mut self, clauses: &Clauses<'_, ByteSpan>) -> Result<Relation> {
        refuse_into(clauses.into)?;
        let from = self.relation(clauses.from)?;
        let (mut rows, mut filters) = (Rows::of(&from), Vec::new());
        for filter in &clauses.filters {
            filters.push(self.expr(filter, &rows)?);
            let kept =
                Select { filters: filters[filters.len() - 1..].to_vec(), ..Select::default() };
            rows.relation = rows.relation.then(Step::Select(kept));
        }
        let (mut from, mut take) = (from, clauses.take);
        if let Some(nearest) = &clauses.nearest {
            let nearest = self.nearest(nearest, take.take(), &rows)?;
            let kept = Select { filters: std::mem::take(&mut filters), ..Select::default() };
            from = from.then(Step::Select(kept)).nearest(nearest);
            rows.relation = from.clone();
        }
        (rows.by, rows.reduces) = (self.keys(&clauses.by, &rows)?, true);
        for output in &clauses.outputs {
            let expr = self.expr(&output.expr, &rows)?;
            rows.earlier.push((output.name.into(), expr));
        }
        let take = take.map(|take| self.take(take)).transpose()?;
        Ok(from.then(Step::Select(Select {
            filters,
            by: rows.by,
            outputs: rows.earlier,
            order: order(&clauses.order),
            take,
        })))
    }

    fn window(&mut self, window: &syntax::Window<'_, ByteSpan>) -> Result<Relation> {
        refuse_into(window.into)?;
        let from = self.relation(window.from)?;
        let partition = self
            .keys(&window.partition, &Rows::of(&from))?
            .into_iter()
            .map(|(_, key)| key)
            .collect();
        let (frame, outputs) =
            (self.frame(window.frame)?, self.named(&window.outputs, &Rows::planned(&from))?);
        Ok(from.then(Step::Window(Window {
            partition,
            order: order(&window.order),
            frame,
            outputs,
        })))
    }

    fn join(&mut self, join: &syntax::Join<'_, ByteSpan>) -> Result<Relation> {
        let (keys, sides) = match &join.keys {
            Argument::Computed(first) => match self.form(first)? {
                Lowered::Value(keys) if !matches!(keys, Value::Table(_)) => (
                    arguments::key_pairs(&keys)?,
                    vec![self.relation(join.left)?, self.relation(join.right)?],
                ),
                // The keys come last.
                left => {
                    let left = match left {
                        Lowered::Rows(relation) => relation,
                        Lowered::Value(table) => self.table(&table)?,
                    };
                    let sides = vec![left, self.relation(join.left)?];
                    (arguments::key_pairs(&self.value(join.right)?)?, sides)
                }
            },
            written => (
                self.key_pairs(written)?,
                vec![self.relation(join.left)?, self.relation(join.right)?],
            ),
        };
        let kind = match join.kind {
            syntax::JoinKind::Inner | syntax::JoinKind::Cross => JoinKind::Inner,
            syntax::JoinKind::Left => JoinKind::Left,
            syntax::JoinKind::Full => JoinKind::Full,
            syntax::JoinKind::Semi => JoinKind::Semi,
            syntax::JoinKind::Anti => JoinKind::Anti,
            kind => {
                return Ok(Relation::new(
                    Step::AsofJoin { keys, inner: kind == syntax::JoinKind::InnerAsof },
                    sides,
                ));
            }
        };
        let on = join.on.as_ref().map(|on| self.join_condition(on, &keys, &sides)).transpose()?;
        Ok(Relation::new(Step::Join(Join { kind, keys, on }), sides))
    }

    fn window_join(&mut self, join: &syntax::WindowJoin<'_, ByteSpan>) -> Result<Relation> {
        let (keys, left, right) =
            (self.key_pairs(&join.keys)?, self.relation(join.left)?, self.relation(join.right)?);
        let bounds = match &join.bounds {
            Argument::Written([low, high]) => {
                [self.expr(low, &Rows::of(&left))?, self.expr(high, &Rows::of(&left))?]
            }
            Argument::Computed(node) => {
                functions::pair("a window join", &self.value(node)?)?.map(Expr::literal)
            }
        };
        let outputs = self.named(&join.outputs, &Rows::planned(&right))?;
        Ok(Relation::new(
            Step::WindowJoin(WindowJoin { keys, bounds, prevailing: join.prevailing, outputs }),
            vec![left, right],
        ))
    }

    fn pivot(&mut self, pivot: &syntax::Pivot<'_, ByteSpan>) -> Result<Relation> {
        refuse_into(pivot.into)?;
        let (from, index) = (self.relation(pivot.from)?, self.names(&pivot.index)?);
        let (across, values) = (self.name(&pivot.across)?, self.name(&pivot.values)?);
        let mut rows = Rows { reduces: true, ..Rows::of(&from) };
        if let Some(name) =
            index.iter().chain([&across, &values]).find(|name| !self.is_column(name, &rows))
        {
            bail!(Domain, "there is no column `{name}`");
        }
        let keys = index.iter().chain([&across]).enumerate();
        rows.by = keys
            .map(|(position, name)| (Sym::from(format!("key {position}")), Expr::name(name)))
            .collect();
        let (function, span) = (self.value(pivot.function)?, pivot.function.span);
        let values = Node { kind: NodeKind::Name(values.to_string()), span };
        let call = Node { kind: NodeKind::Call(vec![pivot.function.clone(), values]), span };
        Ok(from.pivot(index, across, self.call(&function, &call, &rows)?))
    }
}

fn order(keys: &[syntax::Order<'_, ByteSpan>]) -> Vec<SortKey> {
    keys.iter().map(|key| SortKey::new(Expr::name(key.name), key.descending)).collect()
}

fn children(node: &Node) -> impl Iterator<Item = &Node> {
    let (items, entries) = match &node.kind {
        NodeKind::Call(items) => (&items[..], &[][..]),
        NodeKind::Dict(entries) => (&[][..], &entries[..]),
        _ => (&[][..], &[][..]),
    };
    items.iter().chain(entries.iter().map(|entry| &entry.value))
}
