//! Binds a query inside an expression as a join that adds one column to the rows.

use rayforce_syntax::Builtin;

use super::scope::{Level, Place, Scope};
use super::{Binder, Rows};
use crate::data::{ColumnType, DataType, Value};
use crate::plan::{ColumnId, Expr, ExprId, JoinOp, Matching, NodeId, Op, Relation, Subquery};
use crate::runtime::{Result, bail};

/// Which values of a test let a row through to a branch.
#[derive(Clone, Copy)]
pub(super) enum Passes {
    IfTrue,
    UnlessTrue,
    UnlessFalse,
}

impl Scope<'_, '_> {
    pub(super) fn subquery(
        &mut self,
        relation: &Relation,
        asked: &Subquery,
        args: &[Expr],
        place: Place,
    ) -> Result<ExprId> {
        let x = args.first().map(|x| self.bind(x, place)).transpose()?;
        let right = self.binder.relation(relation)?;
        let right = self.binder.apart_from(&self.rows, right, matches!(asked, Subquery::Scalar));
        let (join, column) = match (asked, x) {
            (Subquery::Exists { keys, on }, _) => {
                let pairs = self.binder.key_pairs(&self.rows, &right, keys)?;
                let mut conditions =
                    self.binder.join_condition(&self.rows, &right, keys, on.as_ref())?;
                if conditions.iter().any(|&condition| self.binder.plan[condition].can_fail) {
                    conditions.splice(0..0, self.reached()?);
                }
                self.mark("exists", pairs, conditions, false)
            }
            (_, Some(mut x)) => {
                let item = self.binder.plan.column_expr(only_column(&right)?);
                self.binder.result_type(Builtin::Eq, &[x, item], false)?;
                // A join reads its key in every row, so a branch must shield it here.
                if self.binder.plan[x].can_fail
                    && let Some(reached) = self.reached()?
                {
                    x = self.binder.only_if(reached, x)?;
                }
                self.mark("in", vec![[x, item]], Vec::new(), true)
            }
            _ => (Matching::new(JoinOp::Scalar, Vec::new(), Vec::new()), only_column(&right)?),
        };
        match place.level {
            Level::Groups => self.after_groups.push((join, right.node)),
            _ => self.binder.join_subqueries(&mut self.rows, vec![(join, right.node)]),
        }
        Ok(self.binder.plan.column_expr(column))
    }

    fn mark(
        &mut self,
        name: &str,
        keys: Vec<[ExprId; 2]>,
        conditions: Vec<ExprId>,
        nulls_match: bool,
    ) -> (Matching, ColumnId) {
        let column = self.binder.plan.add_column(name.into(), ColumnType::new(DataType::B8, false));
        (Matching::new(JoinOp::Mark { column, nulls_match }, keys, conditions), column)
    }

    /// Whether a row reaches the expression being bound, if it is in a branch.
    fn reached(&mut self) -> Result<Option<ExprId>> {
        let mut tests = Vec::from_iter(self.kept);
        for &(test, passes) in &self.branches {
            let test = self.binder.call(Builtin::And, &[test])?;
            let known =
                self.binder.or_else(test, Value::B8(matches!(passes, Passes::UnlessFalse)))?;
            tests.push(if let Passes::UnlessTrue = passes {
                self.binder.call(Builtin::Not, &[known])?
            } else {
                known
            });
        }
        (!tests.is_empty()).then(|| self.binder.call(Builtin::And, &tests)).transpose()
    }
}

fn only_column(rows: &Rows) -> Result<ColumnId> {
    match rows.names[..] {
        [(_, column)] => Ok(column),
        _ => bail!(Schema, "this subquery must give one column, not {}", rows.names.len()),
    }
}

impl Binder<'_> {
    pub(super) fn join_subqueries(&mut self, rows: &mut Rows, joins: Vec<(Matching, NodeId)>) {
        for (join, right) in joins {
            rows.node = self.plan.add_node(Op::Join(join), vec![rows.node, right]);
        }
    }
}
