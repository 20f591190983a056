//! A part of a query that the engine cannot compute. It is evaluated first, once for each group,
//! with the columns that it names as variables, and goes into the plan as a vector.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use rayforce_syntax::{Builtin, NodeKind};

use super::Lowering;
use super::exprs::Rows;
use crate::data::{Column, DataType, Frame, Sym, Value};
use crate::lang::callable::{Callee, Lambda};
use crate::lang::vm::{self, VectorTest};
use crate::lang::{Node, Session, functions};
use crate::plan::{Expr, Named, Select, Step, Update};
use crate::runtime::{Result, bail};

/// Names that no text can spell.
const ROW: &str = "row number";
const ONE: &str = "one group";

/// Where a variable's value for a group comes from.
enum Binding {
    /// A value for each row.
    Column(Column),
    /// A value for each group.
    Output(Column),
}

impl Lowering<'_> {
    pub(super) fn opaque(&mut self, node: &Node, rows: &Rows) -> Result<Expr> {
        if rows.is_planned {
            bail!(
                Domain,
                "a window or a join can call only builtins, and lambdas that are made of them"
            );
        }
        let mut names: Vec<Sym> = vm::mentions(node).into_iter().map(Sym::new).collect();
        names.sort();
        names.dedup();
        let is_grouped = !rows.by.is_empty() || !rows.kept.is_empty();
        let is_shadowed = |name: &Sym| !is_grouped && rows.has_output(name);
        let (columns, others): (Vec<Sym>, _) =
            names.into_iter().partition(|name| !is_shadowed(name) && self.is_column(name, rows));
        let outputs: Vec<Sym> = others.into_iter().filter(|name| rows.has_output(name)).collect();

        let select =
            |select| self.session.options.run(&rows.relation.clone().then(Step::Select(select)));
        let named = columns
            .iter()
            .map(|name| (name.clone(), Expr::name(name)))
            .chain([(ONE.into(), Expr::literal(Value::B8(true)))]);
        let table = select(Select { outputs: named.collect(), ..Select::default() })?;
        let mut bindings: Vec<Binding> =
            table.columns()?[..columns.len()].iter().cloned().map(Binding::Column).collect();
        if !outputs.is_empty() {
            let earlier: Vec<Named> = rows
                .earlier
                .iter()
                .cloned()
                .chain(is_grouped.then(|| (ONE.into(), Expr::literal(Value::B8(true)))))
                .collect();
            let results =
                select(Select { by: rows.by.clone(), outputs: earlier, ..Select::default() })?;
            let each = outputs
                .iter()
                .filter_map(|name| Some(results.held()[results.position(name)?].clone()));
            let is_reduced = is_grouped || (results.len() == 1 && table.len() != 1);
            bindings.extend(each.map(if is_reduced { Binding::Output } else { Binding::Column }));
        }

        let call = Call::new(self, node, [columns, outputs].concat());
        if !is_grouped {
            let args: Vec<Value> = bindings
                .iter()
                .map(|binding| match binding {
                    Binding::Column(column) => column.clone().into(),
                    Binding::Output(column) => column.value(0),
                })
                .collect();
            return Ok(match call.on(self.session, &args)? {
                Value::Vector(items) => Expr::literal(functions::as_column(items).into()),
                // As an aggregate, which has its value even if there are no rows.
                atom if rows.reduces => Expr::call(
                    Builtin::Fill,
                    vec![Expr::literal(atom.clone()), first(Expr::literal(atom))],
                ),
                atom => Expr::literal(atom),
            });
        }
        let members = self.members(rows, &table)?;
        let results = members.iter().enumerate().map(|(group, members)| {
            let args = bindings.iter().map(|binding| match binding {
                Binding::Column(column) => self.session.gather(column, members).map(Value::Vector),
                Binding::Output(column) => Ok(column.value(group)),
            });
            let args = args.collect::<Result<Vec<_>>>()?;
            call.on(self.session, &args)
        });
        let results = results.collect::<Result<Vec<_>>>()?;
        spread(self.session, results, &members, table.len(), rows.reduces)
    }

    /// The numbers of each group's rows.
    fn members(&mut self, rows: &Rows, table: &Frame) -> Result<Vec<Column>> {
        let numbers = Expr::literal(
            crate::exec::vectors::row_numbers_below(&self.session.context(), table.len())?.into(),
        );
        let numbered = rows.relation.clone().then(Step::Update(Update {
            assignments: vec![(ROW.into(), numbers)],
            ..Update::default()
        }));
        let by =
            rows.by.iter().cloned().chain([(ONE.into(), Expr::literal(Value::B8(true)))]).collect();
        // Each condition of an `update` sees all rows.
        let filters = (!rows.kept.is_empty())
            .then(|| Expr::call(Builtin::And, rows.kept.clone()))
            .into_iter()
            .collect();
        let groups = Select {
            filters,
            by,
            outputs: vec![(ROW.into(), Expr::name(ROW))],
            ..Select::default()
        };
        let groups = self.session.options.run(&numbered.then(Step::Select(groups)))?;
        Ok(groups.columns()?[rows.by.len() + 1]
            .iter()
            .filter_map(|list| functions::as_vector(&list).cloned())
            .collect())
    }
}

fn first(expr: Expr) -> Expr {
    Expr::call(Builtin::First, vec![expr])
}

/// Puts each group's result on its rows: item by item if every result has one for each, and
/// otherwise whole.
fn spread(
    session: &mut Session,
    results: Vec<Value>,
    members: &[Column],
    len: usize,
    reduces: bool,
) -> Result<Expr> {
    let pairs = || {
        results.iter().zip(members).map(|(result, rows)| {
            functions::as_vector(result).map(|items| items.len() == rows.len())
        })
    };
    let is_row_wise = !results.is_empty() && pairs().all(|fits| fits == Some(true));
    if !is_row_wise && !reduces && pairs().any(|fits| fits.is_some()) {
        bail!(Length, "a group's vector must have an item for each of its rows");
    }
    let (mut positions, mut next) = (vec![-1_i64; len], 0);
    for (group, rows) in members.iter().enumerate() {
        for &row in rows.as_slice::<i64>()? {
            positions[row as usize] = if is_row_wise { next } else { group as i64 };
            next += 1;
        }
    }
    let values = match is_row_wise {
        true => functions::as_column(functions::append_all(session, &results)?),
        false if results.is_empty() => Column::from_values(DataType::I64, [])?,
        false => functions::as_column(functions::enlist(results)),
    };
    let on_rows = Expr::literal(session.gather(&values, &positions.into())?.into());
    Ok(if reduces && !is_row_wise { first(on_rows) } else { on_rows })
}

/// The part, as a lambda of the columns that it names.
struct Call {
    lambda: Value,
    /// Whether the lambda gives a function and its arguments, and not yet the result.
    is_staged: bool,
}

impl Call {
    fn new(lowering: &Lowering<'_>, node: &Node, params: Vec<Sym>) -> Call {
        let mut body = node.clone();
        let is_staged =
            node.as_call().is_none_or(|(head, _)| !vm::is_special(head) && !super::is_form(head));
        if let (NodeKind::Call(items), true) = (&mut body.kind, is_staged) {
            items.insert(
                0,
                Node { kind: NodeKind::Host(lowering.source.hosts.len()), span: node.span },
            );
        }
        let hosts = lowering.source.hosts.iter().cloned().chain(functions::named("list")).collect();
        let (captures, captured): (_, Vec<_>) =
            lowering.locals.iter().filter(|(name, _)| !params.contains(name)).cloned().unzip();
        let lambda = Lambda {
            params,
            captures,
            body: vec![body],
            source: lowering.source.with_hosts(hosts),
            code: OnceLock::new(),
        };
        Call { lambda: Callee::closure(Arc::new(lambda), captured.into()).into(), is_staged }
    }

    fn on(&self, session: &mut Session, columns: &[Value]) -> Result<Value> {
        let staged = session.apply(&self.lambda, columns)?;
        let Some(items) = functions::as_vector(&staged).filter(|_| self.is_staged) else {
            return Ok(staged);
        };
        let (function, args) = (items.value(0), items.iter().skip(1).collect::<Vec<_>>());
        let Some(len) = args.iter().find_map(functions::as_vector).map(Column::len) else {
            return session.apply(&function, &args);
        };
        // In a query, `format` and `if` work row by row.
        match session.on_columns(true, |session| session.apply(&function, &args)) {
            Err(error) if error.source().is_some_and(|cause| cause.is::<VectorTest>()) => {}
            whole => return whole,
        }
        let each = (0..len).map(|row| {
            let item = |arg: &Value| {
                functions::as_vector(arg)
                    .filter(|items| items.len() == len)
                    .map_or_else(|| arg.clone(), |items| items.value(row))
            };
            let args: Vec<Value> = args.iter().map(item).collect();
            session.on_columns(false, |session| session.apply(&function, &args))
        });
        Ok(functions::enlist(each.collect::<Result<_>>()?).into())
    }
}
