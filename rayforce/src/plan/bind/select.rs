//! Binds `select`: filters, then groups and outputs, then the sort, then `take:`.

use hashbrown::HashSet;

use super::scope::{Level, Scope, Shape};
use super::{Binder, Names, Rows};
use crate::data::Sym;
use crate::plan::{ColumnId, Expr, ExprId, Named, Op, Select, SortKey};
use crate::runtime::{Result, bail};

pub(super) fn check_unique<'n>(named: impl IntoIterator<Item = &'n Named>) -> Result<()> {
    let mut seen = HashSet::new();
    match named.into_iter().find(|(name, _)| !seen.insert(name)) {
        Some((name, _)) => bail!(Domain, "two columns of the result are named `{name}`"),
        None => Ok(()),
    }
}

impl Binder<'_> {
    pub(super) fn select(&mut self, mut rows: Rows, select: &Select) -> Result<Rows> {
        check_unique(select.by.iter().chain(&select.outputs))?;
        for condition in &select.filters {
            rows = self.filter(rows, condition)?;
        }
        let (mut rows, hidden) = self.outputs(rows, &select.by, &select.outputs)?;
        if !select.order.is_empty() {
            let names = [&rows.names[..], &rows.extra, &hidden].concat();
            rows.node = self.sort(Rows::new(rows.node, names), &select.order)?.node;
        }
        if let Some(take) = select.take {
            self.push(&mut rows, Op::Take(take));
        }
        Ok(rows)
    }

    fn filter(&mut self, rows: Rows, condition: &Expr) -> Result<Rows> {
        let mut scope = Scope::new(self, rows);
        let (condition, mut rows) = (scope.on_rows(condition)?, scope.rows);
        self.push(&mut rows, Op::Filter(vec![self.condition(condition)?]));
        Ok(rows)
    }

    fn sort(&mut self, rows: Rows, order: &[SortKey]) -> Result<Rows> {
        let mut scope = Scope::new(self, rows);
        let (keys, mut rows) = (scope.order(order)?, scope.rows);
        self.push(&mut rows, Op::Sort { keys, limit: None });
        Ok(rows)
    }

    /// The result's rows, and the source columns that a sort may still name.
    fn outputs(&mut self, rows: Rows, by: &[Named], outputs: &[Named]) -> Result<(Rows, Names)> {
        let mut scope = Scope::new(self, rows);
        for (name, key) in by {
            let key = scope.on_rows(key)?;
            let ty = scope.binder.plan[scope.binder.key(key)?].ty;
            let column = scope.binder.plan.add_column(name.clone(), ty);
            scope.keys.push((name.clone(), (column, key)));
            scope.over.partition.push(key);
        }
        scope.may_be_empty = by.is_empty();
        if outputs.is_empty() {
            let (rows, keys) = (scope.rows, scope.keys);
            let keys = keys.into_iter().map(|(name, (_, key))| (name, key));
            return Ok((self.first_rows(rows, keys.collect()), Names::new()));
        }

        let shapes = outputs.iter().map(|(name, expr)| scope.declare(name, expr));
        let shapes = shapes.collect::<Result<Vec<_>>>()?;
        let widest = shapes.iter().max();
        let is_grouped = !by.is_empty() || matches!(widest, Some(Shape::One | Shape::Collection));
        let level = if is_grouped { Level::Groups } else { Level::Rows };
        let bound = outputs
            .iter()
            .enumerate()
            .map(|(index, (name, _))| Ok((name.clone(), scope.output(index, level)?)));
        let bound = bound.collect::<Result<Vec<_>>>()?;

        let Scope { mut rows, keys, aggregates, after_groups, .. } = scope;
        let mut hidden = std::mem::take(&mut rows.names);
        hidden.append(&mut rows.extra);
        if is_grouped {
            hidden.clear();
            rows.names = keys.iter().map(|(name, (column, _))| (name.clone(), *column)).collect();
            self.push(
                &mut rows,
                Op::Group { keys: keys.into_iter().map(|(_, key)| key).collect(), aggregates },
            );
        }
        self.join_subqueries(&mut rows, after_groups);
        let names = self.compute(&mut rows, bound);
        rows.names.extend(names);
        if is_grouped && by.is_empty() {
            let lists = rows.names.iter().zip(shapes).filter(|(_, shape)| *shape > Shape::One);
            let lists: Vec<ColumnId> = lists.map(|((_, column), _)| *column).collect();
            rows = self.ungroup(rows, &lists);
        }
        Ok((rows, hidden))
    }

    /// `by:` with no outputs: the keys, then the rest of each group's first row.
    fn first_rows(&mut self, mut rows: Rows, keys: Vec<(Sym, ExprId)>) -> Rows {
        if keys.is_empty() {
            return rows;
        }
        let mut names = self.compute(&mut rows, keys);
        let keys = names.iter().map(|(_, column)| self.plan.column_expr(*column)).collect();
        self.push(&mut rows, Op::Distinct(keys));
        rows.names.retain(|(name, _)| names.iter().all(|(key, _)| key != name));
        names.append(&mut rows.names);
        Rows { names, ..rows }
    }

    /// Gives each expression a column. One that is a column already needs only its name.
    pub(super) fn compute(&mut self, rows: &mut Rows, exprs: Vec<(Sym, ExprId)>) -> Names {
        let mut definitions = Vec::new();
        let named = exprs.into_iter().map(|(name, expr)| {
            let column = self.plan.as_column(expr).unwrap_or_else(|| {
                let column = self.plan.add_column(name.clone(), self.plan[expr].ty);
                definitions.push((column, expr));
                column
            });
            (name, column)
        });
        let names = named.collect();
        if !definitions.is_empty() {
            self.push(rows, Op::Compute(definitions));
        }
        names
    }
}
