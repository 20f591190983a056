//! Binds vector searches and measures.

use std::sync::Arc;

use rayforce_syntax::Measure;

use super::scope::Scope;
use super::{Binder, Rows};
use crate::data::{ColumnType, DataType};
use crate::plan::nearest::{Method, Nearest, Search, VectorOp};
use crate::plan::{ExprId, Op, Scalar};
use crate::runtime::{Result, bail};
use crate::vector::Hnsw;

/// The name of an index's row numbers.
const ROW: &str = "_rowid";

fn may_hold_vectors(dtype: DataType) -> bool {
    matches!(dtype, DataType::Any | DataType::List(DataType::Any))
        || matches!(dtype, DataType::List(item) if item.is_number() && *item != DataType::B8)
}

impl Binder<'_> {
    fn check_vectors(&self, expr: ExprId) -> Result<ExprId> {
        match self.plan[expr].ty.dtype {
            dtype if may_hold_vectors(dtype) => Ok(expr),
            dtype => bail!(Type, "expected vectors of numbers, found `{dtype}`"),
        }
    }

    pub(super) fn measure(&mut self, measure: Measure, args: Vec<ExprId>) -> Result<ExprId> {
        args.iter().try_for_each(|&arg| self.check_vectors(arg).map(drop))?;
        let nullable =
            args.iter().any(|&arg| self.plan[arg].ty.nullable || self.plan[arg].ty.nullable_items);
        self.expr(Scalar::Measure(measure), args, ColumnType::new(DataType::F64, nullable))
    }

    fn index_slot(&mut self, index: &Arc<Hnsw>) -> usize {
        self.inputs.indexes.push(index.clone());
        self.inputs.indexes.len() - 1
    }

    pub(super) fn numbered(&mut self, mut rows: Rows, index: &Arc<Hnsw>) -> Rows {
        let lists = rows
            .names
            .iter()
            .map(|(_, column)| *column)
            .filter(|&column| may_hold_vectors(self.plan[column].ty.dtype));
        let columns =
            Vec::from_iter(lists).into_iter().map(|column| self.plan.column_expr(column)).collect();
        let (index, row) = (
            self.index_slot(index),
            self.plan.add_column(ROW.into(), ColumnType::new(DataType::I64, false)),
        );
        self.push(&mut rows, Op::Vector(VectorOp::Number { index, columns, row }));
        rows.extra.insert(0, (ROW.into(), row));
        rows
    }

    pub(super) fn nearest(
        &mut self,
        rows: Rows,
        Nearest { search, query, count, distance: (name, is_shown) }: &Nearest,
    ) -> Result<Rows> {
        let positive = |what: &str, count: i64| match usize::try_from(count) {
            Ok(count @ 1..) => Ok(count),
            _ => bail!(Domain, "{what} must be at least 1, not {count}"),
        };
        let mut scope = Scope::new(self, rows);
        let (method, subject) = match search {
            Search::Exact(vectors, metric) => (
                Method::Exact(*metric),
                scope.on_rows(vectors).and_then(|vectors| scope.binder.check_vectors(vectors))?,
            ),
            Search::Indexed(index, width) => {
                let (_, row) = scope
                    .rows
                    .extra
                    .iter()
                    .find(|(name, _)| name == ROW)
                    .expect("the rows were numbered");
                let (row, width) = (
                    scope.binder.plan.column_expr(*row),
                    width.map(|width| positive("ef", width)).transpose()?,
                );
                (Method::Indexed { index: scope.binder.index_slot(index), width }, row)
            }
        };
        let (mut rows, distance) =
            (scope.rows, self.plan.add_column(name.clone(), ColumnType::new(DataType::F64, false)));
        let (query, count) = (self.param(query), positive("the number of rows to find", *count)?);
        self.push(
            &mut rows,
            Op::Vector(VectorOp::Nearest { method, subject, query, count, distance }),
        );
        match *is_shown || rows.names.iter().any(|(known, _)| known == name) {
            true => rows.set(name.clone(), distance),
            false => rows.extra.insert(0, (name.clone(), distance)),
        }
        Ok(rows)
    }
}
