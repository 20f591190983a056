//! The expressions of a query. What the engine can compute goes into the plan; a part that reads no
//! column is evaluated first; and any other function is called on whole columns.

use rayforce_syntax::{self as syntax, Builtin, ByteSpan, Class, Form, NodeKind, Output};

use super::{Lowering, children};
use crate::data::{Sym, Value};
use crate::lang::callable::Callee;
use crate::lang::{Node, functions, literals, vm};
use crate::plan::{Expr, Join, JoinKind, Keys, Named, Relation, Select, Step, Subquery, Term};
use crate::runtime::{Result, bail};

pub(super) type Resolved<'n> = syntax::Resolved<'n, ByteSpan>;

/// What an expression is computed on.
pub(super) struct Rows {
    pub(super) relation: Relation,
    /// The conditions of an `update`.
    pub(super) kept: Vec<Expr>,
    pub(super) by: Vec<Named>,
    /// The outputs before it.
    pub(super) earlier: Vec<Named>,
    /// Whether one value for a group makes one row, as in `select`, and is not repeated.
    pub(super) reduces: bool,
    /// Whether only the engine knows which rows a function would see.
    pub(super) is_planned: bool,
}

impl Rows {
    pub(super) fn of(relation: &Relation) -> Rows {
        Rows {
            relation: relation.clone(),
            kept: Vec::new(),
            by: Vec::new(),
            earlier: Vec::new(),
            reduces: false,
            is_planned: false,
        }
    }

    pub(super) fn planned(relation: &Relation) -> Rows {
        Rows { is_planned: true, ..Rows::of(relation) }
    }

    pub(super) fn has_output(&self, name: &str) -> bool {
        self.by.iter().chain(&self.earlier).any(|(known, _)| known == name)
    }
}

pub(super) fn is_collection(expr: &Resolved<'_>) -> bool {
    matches!(expr.form, Form::Call(builtin, _) if builtin.signature().class == Class::Collection)
}

/// The names that an expression reads, outside any query of its own and the heads of its calls.
fn reads(node: &Node) -> Vec<&str> {
    match &node.kind {
        NodeKind::Name(name) => vec![name],
        NodeKind::Call(items)
            if node.as_call().is_none_or(|(head, _)| head != "quote") && !node.is_query() =>
        {
            items
                .iter()
                .enumerate()
                .filter(|(index, item)| *index > 0 || item.as_name().is_none())
                .flat_map(|(_, item)| reads(item))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The part of a written name that a name, or a temporal suffix of it, stands for.
fn dotted_name<'n>(expr: &Resolved<'n>) -> Option<&'n str> {
    let (written, Form::Call(_, args)) = (expr.node.as_name()?, &expr.form) else {
        return if let Form::Name(name) = expr.form { Some(name) } else { None };
    };
    let suffix_start = dotted_name(&args[0])?.len() + 1;
    Some(written[suffix_start..].find('.').map_or(written, |len| &written[..suffix_start + len]))
}

fn has_vector(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Vector(_)) || children(node).any(has_vector)
}

impl Lowering<'_> {
    pub(super) fn exprs(&mut self, exprs: &[Resolved<'_>], rows: &Rows) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr, rows)).collect()
    }

    pub(super) fn named(
        &mut self,
        outputs: &[Output<'_, ByteSpan>],
        rows: &Rows,
    ) -> Result<Vec<Named>> {
        outputs
            .iter()
            .map(|output| Ok((Sym::new(output.name), self.expr(&output.expr, rows)?)))
            .collect()
    }

    /// A key that is a variable holding the names of columns stands for those columns.
    pub(super) fn keys(
        &mut self,
        keys: &[Output<'_, ByteSpan>],
        rows: &Rows,
    ) -> Result<Vec<Named>> {
        if let [Output { name, expr: Resolved { form: Form::Name(written), .. }, .. }] = keys
            && let Some(value) = self.variable(written).filter(|_| name == written).cloned()
            && !self.is_column(written, rows)
        {
            match functions::symbols(&value) {
                Ok(names) if names.iter().all(|name| self.is_column(name, rows)) => {
                    return Ok(names
                        .into_iter()
                        .map(|name| (name.clone(), Expr::name(name)))
                        .collect());
                }
                _ if functions::as_vector(&value).is_none() => {
                    bail!(Schema, "`{name}` is {value:#}, which is no column")
                }
                _ => {}
            }
        }
        self.named(keys, rows)
    }

    pub(super) fn join_condition(
        &mut self,
        on: &Resolved<'_>,
        keys: &Keys,
        sides: &[Relation],
    ) -> Result<Expr> {
        let pairs = Relation::new(
            Step::Join(Join { kind: JoinKind::Inner, keys: keys.clone(), on: None }),
            sides.to_vec(),
        );
        self.expr(on, &Rows::planned(&pairs))
    }

    pub(super) fn is_column(&self, name: &str, rows: &Rows) -> bool {
        let probe =
            Select { outputs: vec![(Sym::default(), Expr::name(name))], ..Select::default() };
        self.session.options.fields(&rows.relation.clone().then(Step::Select(probe))).is_ok()
    }

    pub(super) fn reads_rows(&self, node: &Node, rows: &Rows) -> bool {
        let is_of_rows = |name: &str| rows.has_output(name) || self.is_column(name, rows);
        // `ts.hh` reads the column `ts`, and `q.ts.hh` the column `q.ts`.
        let stems =
            |name| std::iter::successors(Some(name), |name: &&str| Some(name.rsplit_once('.')?.0));
        reads(node).into_iter().flat_map(stems).any(is_of_rows)
    }

    pub(super) fn expr(&mut self, expr: &Resolved<'_>, rows: &Rows) -> Result<Expr> {
        self.try_expr(expr, rows).map_err(|error| self.source.blame(error, expr.node.span))
    }

    fn try_expr(&mut self, expr: &Resolved<'_>, rows: &Rows) -> Result<Expr> {
        let node = expr.node;
        let term = match &expr.form {
            Form::Literal(literal) => Term::Literal(literals::atom(literal)),
            Form::Vector(_) | Form::Host(_) => Term::Literal(self.value(node)?),
            Form::Name(name) => {
                Term::Name { name: Sym::new(name), otherwise: self.dotted_variable(name) }
            }
            // After an alias, `q.time` is a column and not a field of `q`.
            Form::Call(..)
                if let Some(name) = dotted_name(expr).filter(|name| self.is_column(name, rows)) =>
            {
                return Ok(Expr::name(name));
            }
            Form::Subquery(query, asked) => self.subquery(query, asked, rows)?,
            Form::Other => return self.other(node, rows),
            _ if self.is_on_variables(expr, rows) => Term::Literal(self.value(node)?),
            Form::Call(builtin, args)
                if args.iter().any(is_collection)
                    || (builtin.ends_with_setting()
                        && self.reads_rows(args[args.len() - 1].node, rows)) =>
            {
                return self.opaque(node, rows);
            }
            Form::Cast(_, arg) if is_collection(arg) => return self.opaque(node, rows),
            Form::Call(builtin, _) => Term::Call(*builtin),
            Form::Cast(dtype, _) => Term::Cast(*dtype),
        };
        let args =
            if let Term::Literal(_) = term { Vec::new() } else { self.exprs(expr.args(), rows)? };
        Ok(Expr::new(term, args))
    }

    fn dotted_variable(&mut self, name: &str) -> Option<Value> {
        let mut parts = name.split('.');
        let whole = self.variable(parts.next()?)?.clone();
        parts.try_fold(whole, |whole, part| self.session.field(&whole, part).ok())
    }

    /// Whether a call is about variables, vectors or the clock, and not the rows. `(avg prices)` must
    /// not pair a variable's items with the rows.
    fn is_on_variables(&self, expr: &Resolved<'_>, rows: &Rows) -> bool {
        fn counts_rows(expr: &Resolved<'_>) -> bool {
            let own = matches!(expr.form, Form::Call(builtin, _) if builtin.takes_no_argument() && expr.args().is_empty());
            own || matches!(expr.form, Form::Subquery(..) | Form::Call(Builtin::Ntile, _))
                || expr.args().iter().any(counts_rows)
        }
        let is_clock = matches!(&expr.form, Form::Call(Builtin::Date | Builtin::Time, args) if matches!(args[0].form, Form::Literal(syntax::Literal::I64(_))));
        let names = reads(expr.node);
        let are_variables = names
            .iter()
            .all(|name| self.variable(name.split('.').next().unwrap_or(name)).is_some());
        let is_row_wise = matches!(expr.form, Form::Call(Builtin::If | Builtin::Concat, _));
        is_clock
            || (are_variables
                && !is_row_wise
                && (!names.is_empty() || has_vector(expr.node))
                && !counts_rows(expr)
                && !self.reads_rows(expr.node, rows))
    }

    fn subquery(
        &mut self,
        query: &Node,
        asked: &syntax::Subquery<'_, ByteSpan>,
        rows: &Rows,
    ) -> Result<Term> {
        let relation = self.relation(query)?;
        let asked = match asked {
            syntax::Subquery::In(_) => Subquery::In,
            syntax::Subquery::Scalar => Subquery::Scalar,
            syntax::Subquery::Exists(keys, on) => {
                let (keys, sides) =
                    (self.key_pairs(keys)?, [rows.relation.clone(), relation.clone()]);
                Subquery::Exists {
                    on: on.as_ref().map(|on| self.join_condition(on, &keys, &sides)).transpose()?,
                    keys,
                }
            }
        };
        Ok(Term::Subquery(relation, asked))
    }

    /// Anything but a plain call of a builtin.
    fn other(&mut self, node: &Node, rows: &Rows) -> Result<Expr> {
        if !self.reads_rows(node, rows) {
            return self.value(node).map(Expr::literal);
        }
        match (node.as_call(), &node.kind) {
            (Some(("within", [x, bounds])), _) if !self.reads_rows(bounds, rows) => {
                let bounds = functions::pair("`within`", &self.value(bounds)?)?.map(Expr::literal);
                Ok(Expr::call(
                    Builtin::Within,
                    [self.written(x, rows)?].into_iter().chain(bounds).collect(),
                ))
            }
            (Some((head, _)), _) if vm::is_special(head) => self.opaque(node, rows),
            (call, NodeKind::Call(items))
                if call.is_some()
                    || items[0].as_call().is_some_and(|(head, _)| head == "fn")
                    || !self.reads_rows(&items[0], rows) =>
            {
                let function = self.value(&items[0])?;
                self.call(&function, node, rows)
            }
            _ => self.opaque(node, rows),
        }
    }

    fn written(&mut self, node: &Node, rows: &Rows) -> Result<Expr> {
        self.expr(&syntax::resolve(node)?, rows)
    }

    /// A call whose head has this value.
    pub(super) fn call(&mut self, function: &Value, node: &Node, rows: &Rows) -> Result<Expr> {
        let NodeKind::Call(items) = &node.kind else { return self.opaque(node, rows) };
        match Callee::of(function) {
            Some(Callee::Closure { lambda, captured, .. }) => {
                let args: Vec<Resolved<'_>> =
                    items[1..].iter().map(syntax::resolve).collect::<Result<_, _>>()?;
                // An argument that the engine cannot compute would be evaluated twice.
                if args.iter().all(super::inline::is_plain) {
                    let args = self.exprs(&args, rows)?;
                    if let Some(inlined) =
                        super::inline::lambda(self.session, lambda, captured, args)
                    {
                        return Ok(inlined);
                    }
                }
            }
            Some(callee)
                if let Some(measure) =
                    callee.builtin_name().and_then(syntax::Measure::from_name)
                    && items.len() == 1 + measure.arity() =>
            {
                return self.measure(measure, &items[1..], rows);
            }
            // A builtin under another name.
            Some(callee)
                if let Some(name) =
                    callee.builtin_name().filter(|name| Builtin::from_name(name).is_some()) =>
            {
                let mut direct = node.clone();
                if let NodeKind::Call(items) = &mut direct.kind {
                    items[0].kind = NodeKind::Name(name.into());
                }
                if let Ok(expr @ Resolved { form: Form::Call(..), .. }) = syntax::resolve(&direct) {
                    return self.expr(&expr, rows);
                }
            }
            _ => {}
        }
        self.opaque(node, rows)
    }
}
