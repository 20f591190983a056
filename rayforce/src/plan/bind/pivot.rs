//! Binds `pivot`. Its columns depend on the data, so its cells are computed while it is bound.

use super::join::as_domain;
use super::{Binder, Rows};
use crate::data::{ColumnType, Sym, Value};
use crate::plan::{Op, Relation, Step};
use crate::runtime::{Result, bail};

const MAX_COLUMNS: usize = 10_000;

impl Binder<'_> {
    /// `cells` has the index columns, then the head and the value of each cell.
    pub(super) fn pivot(&mut self, cells: &Relation, fills_with_zero: bool) -> Result<Rows> {
        let cells = (self.run)(cells).map_err(as_domain)?;
        let mut rows = self.scan(&cells);
        let [(head_name, head), (_, value)] =
            [&rows.names[rows.names.len() - 2], &rows.names[rows.names.len() - 1]]
                .map(Clone::clone);
        let heads = (self.run)(&Relation::scan(cells).then(Step::Distinct(vec![head_name])))?;
        if heads.len() > MAX_COLUMNS {
            bail!(Limit, "a pivot may make {MAX_COLUMNS} columns, not {}", heads.len());
        }
        rows.names.truncate(rows.names.len() - 2);

        let mut index = Vec::new();
        for (name, column) in &mut rows.names {
            let source = self.plan.column_expr(*column);
            *column = self.plan.add_column(name.clone(), self.plan[source].ty);
            index.push((*column, source));
        }
        let ty = ColumnType { nullable: true, ..self.plan[value].ty };
        let names: Vec<Sym> =
            heads.columns()?[index.len()].iter().map(|head| format!("{head:#}").into()).collect();
        let cells: Vec<_> =
            names.iter().map(|name| self.plan.add_column(name.clone(), ty)).collect();
        let (head, value) = (self.plan.column_expr(head), self.plan.column_expr(value));
        self.push(&mut rows, Op::Pivot { index, head, value, cells: cells.clone() });

        let mut filled = Vec::new();
        for (name, cell) in names.into_iter().zip(cells) {
            let cell = self.plan.column_expr(cell);
            filled.push((
                name,
                if fills_with_zero {
                    self.or_else(cell, Value::from_word(ty.dtype, 0))?
                } else {
                    cell
                },
            ));
        }
        let filled = self.compute(&mut rows, filled);
        rows.names.extend(filled);
        let mut seen = hashbrown::HashSet::new();
        if let Some((name, _)) = rows.names.iter().find(|(name, _)| !seen.insert(name.clone())) {
            bail!(Domain, "two columns of the pivot are named `{name}`");
        }
        Ok(rows)
    }
}
