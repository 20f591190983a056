//! Binds the joins, and names their columns.

use hashbrown::{HashMap, HashSet};
use rayforce_syntax::{Builtin, Rule};

use super::scope::{Level, Scope};
use super::select::check_unique;
use super::{Binder, Names, Rows};
use crate::data::{ColumnType, Sym};
use crate::plan::{
    ColumnId, Expr, ExprId, Join, JoinKind, JoinOp, Keys, Matching, NodeId, Op, WindowJoin,
};
use crate::runtime::{ErrorKind, RayError, Result, bail};

impl Rows {
    /// The names of a join: the left's, then the right's other than its keys.
    fn beside(
        &self,
        right: &Rows,
        keys: &Keys,
        node: NodeId,
        qualified: &HashSet<Sym>,
    ) -> Result<Rows> {
        let mut joined = Rows { node, ..self.clone() };
        let mut taken: HashSet<Sym> = self.names.iter().map(|(name, _)| name.clone()).collect();
        for (name, column) in &right.names {
            if keys.iter().any(|(_, key)| key == name) {
                joined.extra.push((name.clone(), *column));
                continue;
            }
            let mut free = name.clone();
            while taken.contains(&free) || (free != *name && right.find(&free).is_some()) {
                free = format!("{free}_right").into();
            }
            taken.insert(free.clone());
            joined.names.push((free, *column));
        }
        let is_repeated =
            |(name, _): &&(Sym, ColumnId)| qualified.contains(name) && self.find(name).is_some();
        if let Some((name, _)) = right.extra.iter().find(is_repeated) {
            bail!(Domain, "`{name}` is on both sides of a join; give them different aliases");
        }
        joined.extra.extend_from_slice(&right.extra);
        Ok(joined)
    }
}

/// Outside a query's expressions, an unknown column is a `domain` error.
pub(super) fn as_domain(error: RayError) -> RayError {
    if error.kind() == ErrorKind::Schema {
        RayError::new(ErrorKind::Domain, error.message())
    } else {
        error
    }
}

impl Binder<'_> {
    pub(super) fn aliased(&mut self, mut rows: Rows, alias: &str) -> Rows {
        let qualify =
            |(name, column): &(Sym, ColumnId)| (format!("{alias}.{name}").into(), *column);
        let qualified: Names = rows.names.iter().map(qualify).collect();
        self.qualified.extend(qualified.iter().map(|(name, _)| name.clone()));
        rows.extra.splice(0..0, qualified);
        rows
    }

    pub(super) fn join(&mut self, left: Rows, right: Rows, join: &Join) -> Result<Rows> {
        let Join { kind, keys, on } = join;
        let may_be_null =
            |rows: &Rows, key: &Sym| rows.find(key).is_some_and(|key| self.plan[key].ty.nullable);
        let null_keys: Vec<bool> =
            keys.iter().map(|(a, b)| may_be_null(&left, a) || may_be_null(&right, b)).collect();
        let left = if *kind == JoinKind::Full { self.renewed(left, true) } else { left };
        let right = self.apart_from(&left, right, matches!(kind, JoinKind::Left | JoinKind::Full));
        let pairs = self.key_pairs(&left, &right, keys).map_err(as_domain)?;
        let conditions = self.join_condition(&left, &right, keys, on.as_ref())?;
        let op = Op::Join(Matching::new(JoinOp::Plain(*kind), pairs.clone(), conditions));
        let node = self.plan.add_node(op, vec![left.node, right.node]);
        if let JoinKind::Semi | JoinKind::Anti = kind {
            return Ok(Rows { node, ..left });
        }
        let mut rows = left.beside(&right, keys, node, &self.qualified)?;
        if *kind == JoinKind::Full {
            // Each row has a key from one side or the other.
            let either =
                keys.iter().zip(pairs).zip(null_keys).map(|(((name, _), [a, b]), nullable)| {
                    let either = self.call(Builtin::Fill, &[b, a])?;
                    self.plan[either].ty.nullable = nullable;
                    Ok((name.clone(), either))
                });
            let either = either.collect::<Result<_>>()?;
            self.compute(&mut rows, either)
                .into_iter()
                .for_each(|(name, column)| rows.set(name, column));
        }
        Ok(rows)
    }

    pub(super) fn asof_join(
        &mut self,
        left: Rows,
        right: Rows,
        keys: &Keys,
        inner: bool,
    ) -> Result<Rows> {
        let right = self.apart_from(&left, right, !inner);
        let pairs = self.key_pairs(&left, &right, keys)?;
        self.check_time(&pairs)?;
        let node =
            self.plan.add_node(Op::AsofJoin { keys: pairs, inner }, vec![left.node, right.node]);
        left.beside(&right, keys, node, &self.qualified)
    }

    pub(super) fn window_join(
        &mut self,
        left: Rows,
        right: Rows,
        join: &WindowJoin,
    ) -> Result<Rows> {
        check_unique(&join.outputs)?;
        let right = self.apart_from(&left, right, false);
        let keys = self.key_pairs(&left, &right, &join.keys).map_err(as_domain)?;
        let time = self.check_time(&keys)?;
        let mut scope = Scope::new(self, left);
        let (bounds, mut rows) =
            ([scope.on_rows(&join.bounds[0])?, scope.on_rows(&join.bounds[1])?], scope.rows);
        self.result_type(Builtin::Within, &[time, bounds[0], bounds[1]], false)?;

        let mut scope = Scope::new(self, right);
        let outputs = join.outputs.iter().enumerate().map(|(index, (name, expr))| {
            scope.declare(name, expr)?;
            Ok((name.clone(), scope.output(index, Level::Groups)?))
        });
        let outputs = outputs.collect::<Result<_>>().map_err(as_domain)?;
        let Scope { rows: right, aggregates, after_groups, .. } = scope;
        let op = Op::WindowJoin { keys, bounds, prevailing: join.prevailing, aggregates };
        rows.node = self.plan.add_node(op, vec![rows.node, right.node]);
        self.join_subqueries(&mut rows, after_groups);
        self.compute(&mut rows, outputs)
            .into_iter()
            .for_each(|(name, column)| rows.set(name, column));
        Ok(rows)
    }

    /// The right side's time, which is the last key.
    fn check_time(&self, keys: &[[ExprId; 2]]) -> Result<ExprId> {
        let Some(&[_, time]) = keys.last() else {
            bail!(Domain, "this join needs a time as its last key")
        };
        match self.plan[time].ty.dtype {
            dtype if dtype.is_numeric() || dtype.is_temporal() => Ok(time),
            other => {
                bail!(Type, "the last key of this join must be a number or a time, not `{other}`")
            }
        }
    }

    pub(super) fn key_pairs(
        &mut self,
        left: &Rows,
        right: &Rows,
        keys: &Keys,
    ) -> Result<Vec<[ExprId; 2]>> {
        let pair = |(a, b): &(Sym, Sym)| {
            let columns = [left.column(a)?, right.column(b)?];
            let [from, to] = columns.map(|column| self.plan[column].ty.dtype);
            if Rule::Compare.result(&[from, to]).is_none() {
                bail!(Type, "the join key `{a}` is `{from}` on the left but `{to}` on the right");
            }
            Ok(columns.map(|column| self.plan.column_expr(column)))
        };
        keys.iter().map(pair).collect()
    }

    pub(super) fn join_condition(
        &mut self,
        left: &Rows,
        right: &Rows,
        keys: &Keys,
        on: Option<&Expr>,
    ) -> Result<Vec<ExprId>> {
        let Some(on) = on else { return Ok(Vec::new()) };
        let both = left.beside(right, keys, left.node, &self.qualified)?;
        let mut scope = Scope::new(self, both);
        let condition = scope.on_rows(on)?;
        if scope.rows.node != left.node {
            bail!(
                Domain,
                "a join's condition sees one pair of rows, so it can hold no aggregate or subquery"
            );
        }
        Ok(vec![self.condition(condition)?])
    }

    /// `right`, with columns that `left` does not have, and that may be null if it is `outer`.
    pub(super) fn apart_from(&mut self, left: &Rows, right: Rows, outer: bool) -> Rows {
        let ours: HashSet<ColumnId> = self.plan[left.node].columns.iter().copied().collect();
        let overlaps = self.plan[right.node].columns.iter().any(|column| ours.contains(column));
        if outer || overlaps { self.renewed(right, outer) } else { right }
    }

    /// The same rows, under new column ids.
    fn renewed(&mut self, rows: Rows, nullable: bool) -> Rows {
        let (mut new_ids, mut definitions) = (HashMap::new(), Vec::new());
        let mut renew = |names: Names| -> Names {
            let renewed = names.into_iter().map(|(name, old)| {
                let new = *new_ids.entry(old).or_insert_with(|| {
                    let ty = self.plan[old].ty;
                    let new = self.plan.add_column(
                        name.clone(),
                        ColumnType { nullable: nullable || ty.nullable, ..ty },
                    );
                    definitions.push((new, self.plan.column_expr(old)));
                    new
                });
                (name, new)
            });
            renewed.collect()
        };
        let (names, extra) = (renew(rows.names), renew(rows.extra));
        let columns = definitions.iter().map(|(column, _)| *column).collect();
        let node = self.plan.add_node(Op::Compute(definitions), vec![rows.node]);
        self.plan[node].columns = columns;
        Rows { node, names, extra }
    }
}
