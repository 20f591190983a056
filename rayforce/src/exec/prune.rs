//! Finds the blocks in which a filter may keep a row.
//!
//! Each condition becomes a test on a table with a row for each block. The kernels that compare
//! rows compare the bounds too, so the two cannot disagree about types. A test errs towards true.

use rayforce_syntax::Builtin;

use super::Run;
use super::flow::Flow;
use super::stream::{Rows, Stream};
use crate::data::{Column, DataType, Unread, Value, Zones};
use crate::plan::{ColumnId, ExprId, Scalar};
use crate::runtime::Result;

/// A larger set is tested by its least and greatest items.
const LARGEST_SET: usize = 32;
/// A larger condition is not tested, since its shared parts could repeat without end.
const LARGEST_CONDITION: usize = 1000;

pub(super) fn blocks_where(
    run: &Run,
    table: &Unread,
    columns: &[(ColumnId, usize)],
    conditions: &[ExprId],
) -> Result<Vec<usize>> {
    let pruner = Pruner { run, table, columns };
    let conditions =
        conditions.iter().filter(|&&condition| run.plan[condition].size <= LARGEST_CONDITION);
    let mut tests: Vec<Flow> =
        conditions.filter_map(|&condition| pruner.may_hold(condition)).collect();
    let passing = |filters: Vec<Flow>| {
        let rows = Rows { filters, ..Rows::all(table.source.blocks().len()) };
        rows.column(&run.ctx, &rows.numbers())
    };
    let blocks = passing(tests.clone()).or_else(|_| {
        // A test may fail on a bound that an earlier condition would have shielded it from.
        tests.retain(|test| passing(vec![test.clone()]).is_ok());
        passing(tests)
    })?;
    Ok((0..blocks.len()).filter_map(|row| Some(blocks.word(row)? as usize)).collect())
}

struct Pruner<'p> {
    run: &'p Run<'p>,
    table: &'p Unread,
    columns: &'p [(ColumnId, usize)],
}

/// An expression of one column, computed on that column's bounds.
struct Span<'z> {
    low: Flow,
    high: Flow,
    zones: &'z Zones,
}

fn or(a: &Flow, b: &Flow) -> Flow {
    Flow::apply(Builtin::Or, &[a, b])
}

/// True unless the comparison is known to hold. A NaN or an unknown bound leaves it open.
fn unless(comparison: Builtin, bound: &Flow, value: &Flow) -> Option<Flow> {
    comparison.signature().rule.result(&[bound.dtype, value.dtype])?;
    Some(Flow::apply(comparison, &[bound, value]).not().or_else(true))
}

impl Span<'_> {
    fn may_have_nulls(&self) -> Flow {
        Flow::column(self.zones.may_have_nulls.clone())
    }

    fn may_have_values(&self) -> Flow {
        Flow::column(self.zones.may_have_values.clone())
    }

    fn may_be_within(&self, low: &Flow, high: &Flow) -> Option<Flow> {
        let overlaps =
            unless(Builtin::Gt, &self.low, high)?.and(Some(&unless(Builtin::Lt, &self.high, low)?));
        Some(self.may_have_values().and(Some(&overlaps)))
    }

    fn may_equal(&self, value: &Value) -> Option<Flow> {
        let constant = Flow::constant(value.clone());
        if value.is_null() {
            Some(self.may_have_nulls())
        } else {
            self.may_be_within(&constant, &constant)
        }
    }

    fn may_be_in(&self, set: &Column) -> Option<Flow> {
        if set.len() <= LARGEST_SET {
            return set.iter().try_fold(Flow::constant(false), |any, item| {
                Some(or(&any, &self.may_equal(&item)?))
            });
        }
        let (low, high) = set.stats().range.clone()?;
        let within = self.may_be_within(&Flow::constant(low), &Flow::constant(high))?;
        Some(if set.null_count() > 0 { or(&within, &self.may_have_nulls()) } else { within })
    }
}

impl Pruner<'_> {
    /// `None` if it may hold in every block.
    fn may_hold(&self, condition: ExprId) -> Option<Flow> {
        let expr = &self.run.plan[condition];
        let part = |index: usize| self.may_hold(expr.args[index]);
        match expr.scalar {
            Scalar::Call(Builtin::And) => match (part(0), part(1)) {
                (Some(a), b) => Some(a.and(b.as_ref())),
                (None, b) => b,
            },
            _ if let Some(constant) = self.constant(condition) => Some(constant.cast(DataType::B8)),
            Scalar::Call(Builtin::Or) => Some(or(&part(0)?, &part(1)?)),
            Scalar::Call(builtin) if let Some(test) = self.compared(builtin, &expr.args) => {
                Some(test)
            }
            _ => self.where_constant(condition),
        }
    }

    fn compared(&self, builtin: Builtin, args: &[ExprId]) -> Option<Flow> {
        use Builtin::*;
        let (builtin, subject, other) = match (builtin, args) {
            (IsNull, &[subject]) => return Some(self.span(subject)?.may_have_nulls()),
            (Within, &[subject, low, high]) => {
                return self
                    .span(subject)?
                    .may_be_within(&self.constant(low)?, &self.constant(high)?);
            }
            (Eq | In | Lt | Le | Gt | Ge, &[a, b]) if self.constant(b).is_some() => (builtin, a, b),
            (Eq, &[a, b]) => (Eq, b, a),
            (Lt, &[a, b]) => (Gt, b, a),
            (Le, &[a, b]) => (Ge, b, a),
            (Gt, &[a, b]) => (Lt, b, a),
            (Ge, &[a, b]) => (Le, b, a),
            _ => return None,
        };
        let (span, other) = (self.span(subject)?, self.constant(other)?);
        let test = match (builtin, other.as_constant()?) {
            (In, Value::Vector(set)) => return span.may_be_in(set),
            (Eq | In, value) => return span.may_equal(value),
            (Lt, _) => unless(Ge, &span.low, &other),
            (Le, _) => unless(Gt, &span.low, &other),
            (Gt, _) => unless(Le, &span.high, &other),
            _ => unless(Lt, &span.high, &other),
        };
        Some(span.may_have_values().and(Some(&test?)))
    }

    /// Any condition on one column is known in a block where that has one value, as a partition's
    /// key does.
    fn where_constant(&self, condition: ExprId) -> Option<Flow> {
        let (column, zones) = self.only_column(condition)?;
        // Equal floats, such as the two zeros, may still differ to a condition.
        Some(self.run.plan[column].ty.dtype)
            .filter(|dtype| dtype.is_atom() && !dtype.is_float())?;
        let (min, max) = (Flow::column(zones.min.clone()), Flow::column(zones.max.clone()));
        let varies = or(
            &Flow::apply(Builtin::Lt, &[&min, &max]).or_else(true),
            &Flow::column(zones.may_have_nulls.clone()),
        );
        Some(or(
            &varies,
            &self.computed(condition, [(column, zones.min.clone())])?.cast(DataType::B8),
        ))
    }

    fn span(&self, expr: ExprId) -> Option<Span<'_>> {
        let (column, zones) = self.only_column(expr).filter(|_| self.keeps_order(expr))?;
        let at = |bound: &Column| self.computed(expr, [(column, bound.clone())]);
        Some(Span { low: at(&zones.min)?, high: at(&zones.max)?, zones })
    }

    /// Whether a greater value of its column never gives less, and only a null gives null.
    fn keeps_order(&self, expr: ExprId) -> bool {
        let (plan, expr) = (self.run.plan, &self.run.plan[expr]);
        match (&expr.scalar, &expr.args[..]) {
            (Scalar::Column(_), _) => expr.ty.dtype.is_atom(),
            (Scalar::Cast, &[arg]) => {
                let kinds = [
                    |t: DataType| t.is_number() && t != DataType::B8,
                    DataType::is_instant,
                    DataType::is_duration,
                    DataType::is_text,
                ];
                kinds.iter().any(|kind| kind(plan[arg].ty.dtype) && kind(expr.ty.dtype))
                    && self.keeps_order(arg)
            }
            (Scalar::Call(Builtin::Date | Builtin::Year | Builtin::Must), &[arg])
            | (Scalar::Call(Builtin::Trunc), &[_, arg]) => self.keeps_order(arg),
            _ => false,
        }
    }

    fn only_column(&self, expr: ExprId) -> Option<(ColumnId, &Zones)> {
        let mut read = self.run.plan.reads([expr]);
        let first = read.next().filter(|&first| read.all(|other| other == first))?;
        let &(_, position) = self.columns.iter().find(|(column, _)| *column == first)?;
        Some((first, self.table.zones(position).ok()?))
    }

    fn constant(&self, expr: ExprId) -> Option<Flow> {
        self.run.plan.reads([expr]).next().is_none().then(|| self.computed(expr, []))?
    }

    /// `None` if it calls a Rust function, which is owed just the rows that it is written for.
    fn computed(
        &self,
        expr: ExprId,
        columns: impl IntoIterator<Item = (ColumnId, Column)>,
    ) -> Option<Flow> {
        if self.run.plan.parts([expr]).any(|part| matches!(part.scalar, Scalar::Function(_))) {
            return None;
        }
        let zones = Stream::of_columns(self.table.source.blocks().len(), columns);
        self.run.lowering(&zones).all([expr]).ok()?.pop()
    }
}
