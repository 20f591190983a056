//! The builder's changes to a table. Each gives a new table, and leaves the old one as it was.

use super::Query;
use super::builder::named;
use crate::data::Sym;
use crate::plan::{self, Expr, Step};

/// The clauses of [`Query::update`].
///
/// ```
/// use rayforce::{Table, Update, Value, col};
///
/// let stock = Table::new(&["n"], &[Value::vec(&[5_i64, -7])])?;
/// let fixed = stock.query().update(Update::set([("n", 0.into())]).filter(col("n").lt(0))).run()?;
/// assert_eq!(fixed.column("n")?.as_slice::<i64>()?, [5, 0]);
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[must_use]
pub struct Update(plan::Update);

impl Update {
    /// Replaces these columns in place, or appends them. Every expression sees the old table.
    pub fn set(assignments: impl IntoIterator<Item = (impl Into<Sym>, Expr)>) -> Update {
        Update(plan::Update { assignments: named(assignments), ..plan::Update::default() })
    }

    /// Changes only the rows where this holds, and aggregates cover only those. The others keep
    /// their value, or are null in a new column, so a value must fit its column's type.
    pub fn filter(mut self, condition: Expr) -> Update {
        self.0.filters.push(condition);
        self
    }

    /// Computes aggregates and running functions within each set of rows with equal keys.
    pub fn by(mut self, keys: impl IntoIterator<Item = Expr>) -> Update {
        self.0.by.extend(keys);
        self
    }
}

impl<S> Query<S> {
    /// The same rows, with some columns changed or added.
    pub fn update(&self, update: Update) -> Query {
        self.then(Step::Update(update.0))
    }

    /// Drops the rows where `condition` is true.
    pub fn delete(&self, condition: Expr) -> Query<S> {
        self.then(Step::Delete(vec![condition]))
    }

    /// These rows, then `other`'s. The names, order and types of their columns must agree.
    pub fn union_all(&self, other: &Query<S>) -> Query<S> {
        self.with(other, Step::Union { by_name: false })
    }

    /// Appends `rows`, whose columns are matched by name. Numbers widen to fit, a column that
    /// `rows` lacks is null, and one that this lacks is an error.
    pub fn insert(&self, rows: &Query<S>) -> Query<S> {
        self.with(rows, Step::Union { by_name: true })
    }

    /// Each of `rows` in turn replaces the first row with equal `keys`, or is appended. Null equals
    /// null. Columns are matched as by [`Self::insert`]; one that `rows` lacks keeps its value.
    ///
    /// The first upsert by some keys reads them all, to build an index of 12 bytes a row. The table
    /// keeps it, as do the results of inserts and of upserts by the same keys, so that the cost of
    /// a later one follows the size of `rows`.
    pub fn upsert(
        &self,
        keys: impl IntoIterator<Item = impl Into<Sym>>,
        rows: &Query<S>,
    ) -> Query<S> {
        self.with(rows, Step::Upsert(keys.into_iter().map(Into::into).collect()))
    }
}
