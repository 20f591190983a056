//! Turns query forms into relations. A query inside another stays lazy, so they share one plan.

use rayforce_syntax::{Builtin, ByteSpan, Clauses, Form, NodeKind, Output, Resolved};

use super::{Node, Session, literals};
use crate::data::{Sym, Value};
use crate::plan::{Expr, Named, Relation, Select, SortKey, Step, Take, Term};
use crate::runtime::{Result, bail};

/// The calls that are always queries.
pub(super) const FORMS: &[&str] = &["select", "ungroup"];

impl Session {
    pub(super) fn relation(&mut self, node: &Node) -> Result<Relation> {
        match node.as_call() {
            Some(("select", args)) => self.select(&Clauses::parse(args, node.span)?),
            Some(("ungroup", [table])) => Ok(self.relation(table)?.then(Step::Ungroup)),
            Some(("distinct", [table])) => {
                Ok(self.relation(table)?.then(Step::Distinct(Vec::new())))
            }
            Some((form, args)) if FORMS.contains(&form) => {
                bail!(Arity, "`{form}` does not take {} arguments", args.len())
            }
            _ => match self.value(node)? {
                Value::Table(frame) => Ok(Relation::scan(frame)),
                other => bail!(Type, "expected a table, found `{}`", other.dtype()),
            },
        }
    }

    fn select(&mut self, clauses: &Clauses<'_, ByteSpan>) -> Result<Relation> {
        if clauses.into.is_some() {
            bail!(
                Domain,
                "`into:` belongs to `rayfall!`; write `\"into\":` for a column of that name"
            );
        }
        let from = self.relation(clauses.from)?;
        let order =
            clauses.order.iter().map(|key| SortKey::new(Expr::name(key.name), key.descending));
        let select = Select {
            filters: self.exprs(&clauses.filters)?,
            by: self.named(&clauses.by)?,
            outputs: self.named(&clauses.outputs)?,
            order: order.collect(),
            take: clauses.take.map(|take| self.take(take)).transpose()?,
        };
        Ok(from.then(Step::Select(select)))
    }

    fn take(&mut self, node: &Node) -> Result<Take> {
        let size = |value: Value| usize::try_from(value.as_i64()?).ok();
        match self.value(node)? {
            Value::Vector(pair)
                if let (2, Some(start), Some(count)) =
                    (pair.len(), pair.get(0).and_then(size), pair.get(1).and_then(size)) =>
            {
                Ok(Take::Range { start, count })
            }
            value if let Some(count) = value.as_i64() => Ok(Take::signed(count)),
            other => bail!(Domain, "`take:` wants a count or `[start count]`, not {other}"),
        }
    }

    fn named(&mut self, outputs: &[Output<'_, ByteSpan>]) -> Result<Vec<Named>> {
        outputs.iter().map(|output| Ok((Sym::new(output.name), self.expr(&output.expr)?))).collect()
    }

    fn exprs(&mut self, exprs: &[Resolved<'_, ByteSpan>]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr(&mut self, expr: &Resolved<'_, ByteSpan>) -> Result<Expr> {
        let term = match &expr.form {
            Form::Literal(literal) => Term::Literal(literals::atom(literal)),
            Form::Name(name) => {
                Term::Name { name: Sym::new(name), otherwise: self.globals.get(*name).cloned() }
            }
            Form::Call(builtin, _) => Term::Call(*builtin),
            Form::Cast(dtype, _) => Term::Cast(*dtype),
            Form::Other if let Some(("within", [x, bounds])) = expr.node.as_call() => {
                let x = self.expr(&rayforce_syntax::resolve(x)?)?;
                return match self.value(bounds)? {
                    Value::Vector(pair) if pair.len() == 2 => Ok(Expr::call(
                        Builtin::Within,
                        [x].into_iter().chain(pair.iter().map(Expr::literal)).collect(),
                    )),
                    _ => bail!(Length, "`within` takes two bounds, as in `[1 9]`"),
                };
            }
            // Anything else sees no columns, and is evaluated before the query runs.
            _ => Term::Evaluated { value: self.value(expr.node)?, variables: variables(expr.node) },
        };
        Ok(Expr::new(term, self.exprs(expr.args())?))
    }
}

/// The variables that an expression reads, outside any query of its own.
fn variables(node: &Node) -> Vec<Sym> {
    match &node.kind {
        NodeKind::Name(name) => name.split('.').take(1).map(Sym::new).collect(),
        NodeKind::Call(items) => items.iter().skip(1).flat_map(variables).collect(),
        _ => Vec::new(),
    }
}
