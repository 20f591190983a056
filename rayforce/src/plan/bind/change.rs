//! Binds the steps that change a table: `update`, `delete`, `insert`, `upsert` and `union-all`.

use rayforce_syntax::Builtin;

use super::join::as_domain;
use super::scope::Scope;
use super::select::check_unique;
use super::{Binder, Rows};
use crate::data::{ColumnType, Sym, Value};
use crate::plan::{ColumnId, Expr, ExprId, Merged, Op, Update, suggestion};
use crate::runtime::{Result, bail};

impl Scope<'_, '_> {
    /// True where all the conditions are, and never null.
    fn all_hold(&mut self, conditions: &[Expr]) -> Result<ExprId> {
        let mut tests = Vec::new();
        for condition in conditions {
            let test = self.on_rows(condition)?;
            tests.push(self.binder.or_else(self.binder.condition(test)?, Value::B8(false))?);
        }
        if let [only] = tests[..] { Ok(only) } else { self.binder.call(Builtin::And, &tests) }
    }
}

impl Binder<'_> {
    pub(super) fn update(&mut self, rows: Rows, update: &Update) -> Result<Rows> {
        check_unique(&update.assignments)?;
        let mut scope = Scope::new(self, rows);
        let kept =
            (!update.filters.is_empty()).then(|| scope.all_hold(&update.filters)).transpose()?;
        let mut partition = scope.keys_on_rows(&update.by)?;
        if let Some(kept) = kept {
            for key in &mut partition {
                *key = if scope.binder.plan[*key].can_fail {
                    scope.binder.only_if(kept, *key)?
                } else {
                    *key
                };
            }
            partition.push(kept);
        }
        (scope.over.partition, scope.kept, scope.may_be_empty) = (partition, kept, false);

        let assigned = update.assignments.iter().map(|(name, expr)| {
            let (mut value, old) = (scope.on_rows(expr)?, scope.rows.find(name));
            let binder = &mut *scope.binder;
            let is_constant = binder.plan.reads([value]).next().is_none();
            if let Some(old) = old.filter(|_| kept.is_some() || is_constant) {
                value = binder.fitted(value, name, old)?;
            }
            if let Some(kept) = kept {
                let old = old.map(|old| binder.plan.column_expr(old));
                let old = old.unwrap_or_else(|| binder.plan.literal_expr(Value::NULL));
                value = binder.call(Builtin::If, &[kept, value, old])?;
            }
            Ok((name.clone(), value))
        });
        let (assigned, mut rows) = (assigned.collect::<Result<_>>()?, scope.rows);
        self.compute(&mut rows, assigned)
            .into_iter()
            .for_each(|(name, column)| rows.set(name, column));
        Ok(rows)
    }

    /// A value as the type of the column that it goes into. An integer that is out of range fails.
    fn fitted(&mut self, value: ExprId, name: &str, column: ColumnId) -> Result<ExprId> {
        let (from, to) = (self.plan[value].ty.dtype, self.plan[column].ty.dtype);
        match from {
            _ if from == to => Ok(value),
            _ if rayforce_syntax::can_assign(from, to) => self.cast(value, to),
            _ => bail!(Type, "the column `{name}` holds `{to}`, not `{from}`"),
        }
    }

    pub(super) fn delete(&mut self, rows: Rows, filters: &[Expr]) -> Result<Rows> {
        if filters.is_empty() {
            bail!(Domain, "`delete` needs a `where:`");
        }
        let mut scope = Scope::new(self, rows);
        let (doomed, mut rows) = (scope.all_hold(filters)?, scope.rows);
        let kept = self.call(Builtin::Not, &[doomed])?;
        self.push(&mut rows, Op::Filter(vec![kept]));
        Ok(rows)
    }

    pub(super) fn union(&mut self, first: Rows, second: Rows, by_name: bool) -> Result<Rows> {
        let described = |rows: &Rows| {
            let fields = rows
                .names
                .iter()
                .map(|(name, column)| format!("{name} {}", self.plan[*column].ty.dtype));
            fields.collect::<Vec<_>>()
        };
        if !by_name
            && let (ours, theirs) = (described(&first), described(&second))
            && ours != theirs
        {
            bail!(
                Type,
                "`union-all` needs the same columns, not [{}] and [{}]",
                ours.join(", "),
                theirs.join(", ")
            );
        }
        let columns = self.merged(&first, &second)?;
        Ok(self.merge(first, &second, Op::Union(columns)))
    }

    pub(super) fn upsert(&mut self, first: Rows, second: Rows, keys: &[Sym]) -> Result<Rows> {
        if keys.is_empty() {
            bail!(Domain, "`upsert` needs a key");
        }
        let position = |key: &Sym| {
            let column = first.column(key).map_err(as_domain)?;
            match first.names.iter().position(|(name, _)| name == key) {
                Some(position) if second.has(key) && self.plan[column].ty.dtype.is_atom() => {
                    Ok(position)
                }
                Some(_) if second.has(key) => {
                    bail!(Type, "the list column `{key}` cannot be a key")
                }
                _ => bail!(Value, "the new rows have no key `{key}`"),
            }
        };
        let keys = keys.iter().map(position).collect::<Result<_>>()?;
        let absent = (0..first.names.len())
            .filter(|&position| !second.has(&first.names[position].0))
            .collect();
        let columns = self.merged(&first, &second)?;
        Ok(self.merge(first, &second, Op::Upsert { columns, keys, absent }))
    }

    /// Each column of `first`, with the column of that name in `second`, or else with nulls.
    fn merged(&mut self, first: &Rows, second: &Rows) -> Result<Vec<Merged>> {
        if let Some((name, _)) = second.names.iter().find(|(name, _)| !first.has(name)) {
            let known = first.names.iter().map(|(name, _)| name.as_str());
            bail!(Value, "the table has no column `{name}`{}", suggestion(name, known));
        }
        let merge = |(name, old): &(Sym, ColumnId)| {
            let new = match second.find(name).filter(|_| second.has(name)) {
                Some(new) => self.plan.column_expr(new),
                None => self.plan.literal_expr(Value::NULL),
            };
            let exprs = [self.plan.column_expr(*old), self.fitted(new, name, *old)?];
            let [a, b] = exprs.map(|expr| self.plan[expr].ty);
            let ty = ColumnType {
                nullable: a.nullable || b.nullable,
                nullable_items: a.nullable_items || b.nullable_items,
                ..a
            };
            Ok((self.plan.add_column(name.clone(), ty), exprs))
        };
        first.names.iter().map(merge).collect()
    }

    fn merge(&mut self, first: Rows, second: &Rows, op: Op) -> Rows {
        let names = first.names.into_iter().map(|(name, _)| name).zip(op.defined()).collect();
        Rows::new(self.plan.add_node(op, vec![first.node, second.node]), names)
    }
}

impl Rows {
    /// Whether a column of this name comes out.
    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|(known, _)| known == name)
    }
}
