//! Lazy queries, and the steps that build them at run time.

use std::marker::PhantomData;

use super::Dynamic;
use crate::data::Sym;
use crate::plan::{Expr, Named, Relation, Select, SortKey, Step, Take};
use crate::runtime::error;

/// A query whose rows are of type `S`. Nothing is read until it is run. It holds snapshots of its
/// tables, and is cheap to clone and to build on.
///
/// ```
/// use rayforce::{Table, Value, col};
///
/// let sales = Table::new(
///     &["shop", "amount"],
///     &[Value::sym_vec(&["north", "south", "north"]), Value::vec(&[5_i64, 7, 4])],
/// )?;
/// let best = sales
///     .query()
///     .filter(col("amount").gt(0))
///     .group_by(["shop"])
///     .aggregate([("total", col("amount").sum())])
///     .sort([col("total").desc()])
///     .head(1);
/// assert_eq!(best.run()?.column("total")?.as_slice::<i64>()?, [9]);
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[must_use = "a query does nothing until it is run"]
pub struct Query<S = Dynamic> {
    relation: Relation,
    rows: PhantomData<fn() -> S>,
}

/// A query with its group keys, waiting for [`Grouped::aggregate`].
#[must_use]
pub struct Grouped {
    input: Relation,
    by: Vec<Named>,
}

pub(super) fn named(exprs: impl IntoIterator<Item = (impl Into<Sym>, Expr)>) -> Vec<Named> {
    exprs.into_iter().map(|(name, expr)| (name.into(), expr)).collect()
}

fn columns(names: impl IntoIterator<Item = impl Into<Sym>>) -> Vec<Named> {
    names.into_iter().map(Into::into).map(|name| (name.clone(), Expr::name(name))).collect()
}

impl<S> Query<S> {
    /// The caller vouches that the relation's columns are those of `S`.
    pub(crate) fn from_relation(relation: Relation) -> Query<S> {
        Query { relation, rows: PhantomData }
    }

    pub(crate) fn relation(&self) -> &Relation {
        &self.relation
    }

    pub(super) fn then<T>(&self, step: Step) -> Query<T> {
        Query::from_relation(self.relation.clone().then(step))
    }

    /// The same query, without the row type.
    pub fn to_dynamic(&self) -> Query {
        Query::from_relation(self.relation.clone())
    }

    /// Keeps the rows where `condition` is true.
    pub fn filter(&self, condition: Expr) -> Query<S> {
        self.then(Step::Select(Select { filters: vec![condition], ..Select::default() }))
    }

    /// Computes these named columns, of which each may use the earlier ones. If all of them are
    /// aggregates, the result is one row; otherwise an aggregate repeats in every row.
    pub fn select(&self, outputs: impl IntoIterator<Item = (impl Into<Sym>, Expr)>) -> Query {
        match named(outputs) {
            none if none.is_empty() => {
                self.then(Step::Invalid(error!(Domain, "no column is selected")))
            }
            outputs => self.then(Step::Select(Select { outputs, ..Select::default() })),
        }
    }

    /// Keeps these columns, in this order.
    pub fn select_columns(&self, names: impl IntoIterator<Item = impl Into<Sym>>) -> Query {
        self.select(columns(names))
    }

    /// Groups by these columns. Groups come in order of first appearance, and null is a key.
    pub fn group_by(&self, names: impl IntoIterator<Item = impl Into<Sym>>) -> Grouped {
        self.group_by_exprs(columns(names))
    }

    /// Groups by these named expressions.
    pub fn group_by_exprs(
        &self,
        keys: impl IntoIterator<Item = (impl Into<Sym>, Expr)>,
    ) -> Grouped {
        Grouped { input: self.relation.clone(), by: named(keys) }
    }

    /// Keeps the first of each set of equal rows.
    pub fn distinct(&self) -> Query<S> {
        self.then(Step::Distinct(Vec::new()))
    }

    /// Keeps the first row for each combination of these columns' values.
    pub fn distinct_by(&self, names: impl IntoIterator<Item = impl Into<Sym>>) -> Query<S> {
        self.then(Step::Distinct(names.into_iter().map(Into::into).collect()))
    }

    /// Sorts by these keys, the first ranking highest. Ties keep their order.
    pub fn sort(&self, keys: impl IntoIterator<Item = SortKey>) -> Query<S> {
        self.then(Step::Select(Select { order: keys.into_iter().collect(), ..Select::default() }))
    }

    /// Keeps the first `count` rows.
    pub fn head(&self, count: usize) -> Query<S> {
        self.slice(0, count)
    }

    /// Keeps the last `count` rows.
    pub fn tail(&self, count: usize) -> Query<S> {
        self.take(Take::Last(count))
    }

    /// Skips `start` rows and keeps the next `count`.
    pub fn slice(&self, start: usize, count: usize) -> Query<S> {
        self.take(Take::Range { start, count })
    }

    /// The page of this number, counting from 0, where each has `size` rows.
    pub fn page(&self, number: usize, size: usize) -> Query<S> {
        self.slice(number.saturating_mul(size), size)
    }

    fn take(&self, take: Take) -> Query<S> {
        self.then(Step::Select(Select { take: Some(take), ..Select::default() }))
    }

    /// Makes a row for each item of the list columns, repeating the other columns. A row's lists
    /// must be equally long.
    pub fn ungroup(&self) -> Query {
        self.then(Step::Ungroup)
    }
}

impl Grouped {
    /// The keys, then these named columns, with a row for each group. An expression that is not an
    /// aggregate gives a list of its group's values.
    pub fn aggregate(self, outputs: impl IntoIterator<Item = (impl Into<Sym>, Expr)>) -> Query {
        let select = Select { by: self.by, outputs: named(outputs), ..Select::default() };
        Query::from_relation(self.input.then(Step::Select(select)))
    }
}

impl<S> Clone for Query<S> {
    fn clone(&self) -> Self {
        Query::from_relation(self.relation.clone())
    }
}
