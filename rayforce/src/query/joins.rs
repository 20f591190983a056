//! The builder's joins and subqueries.

use super::Query;
use super::builder::named;
use crate::data::Sym;
use crate::plan::{Expr, Join, JoinKind, Keys, Relation, Step, Subquery, Term, WindowJoin};

/// What makes a left row and a right row match: equal keys, and perhaps a further condition.
///
/// ```
/// use rayforce::{JoinKind, On, Table, Value, col};
///
/// let orders = Table::new(&["customer", "total"], &[Value::vec(&[1_i64, 2]), Value::vec(&[50_i64, 9])])?;
/// let customers = Table::new(&["id", "credit"], &[Value::vec(&[2_i64, 1]), Value::vec(&[20_i64, 30])])?;
/// let on = On::pairs([("customer", "id")]).and(col("total").gt(col("credit")));
/// let over = orders.query().join(&customers.query(), JoinKind::Inner, on).run()?;
/// assert_eq!(over.column("customer")?.as_slice::<i64>()?, [1]);
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct On {
    keys: Keys,
    condition: Option<Expr>,
}

fn same_names(names: impl IntoIterator<Item = impl Into<Sym>>) -> Keys {
    names.into_iter().map(Into::into).map(|name| (name.clone(), name)).collect()
}

impl On {
    /// Keys that have the same name on both sides. A null key matches nothing.
    pub fn keys(names: impl IntoIterator<Item = impl Into<Sym>>) -> On {
        On { keys: same_names(names), condition: None }
    }

    /// Pairs of a left key and a right key.
    pub fn pairs(names: impl IntoIterator<Item = (impl Into<Sym>, impl Into<Sym>)>) -> On {
        On {
            keys: names.into_iter().map(|(left, right)| (left.into(), right.into())).collect(),
            condition: None,
        }
    }

    /// No keys: every pair of rows matches.
    pub fn all() -> On {
        On::default()
    }

    /// This must hold too. It names columns as the result of an inner join does.
    pub fn and(self, condition: Expr) -> On {
        let condition = match self.condition {
            Some(earlier) => earlier.and(condition),
            None => condition,
        };
        On { condition: Some(condition), ..self }
    }

    /// The keys of a join that takes no condition.
    fn only_keys(self, step: impl FnOnce(Keys) -> Step) -> Step {
        match self.condition {
            Some(_) => Step::Invalid(crate::runtime::error!(
                Domain,
                "a time-series join takes no condition"
            )),
            None => step(self.keys),
        }
    }
}

/// Where the window of [`Query::window_join`] starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowStart {
    /// At its lower bound, as in `window-join1`.
    Bound,
    /// At the last right row at or before its lower bound, if there is one, as in `window-join`.
    Prevailing,
}

impl<S> Query<S> {
    pub(super) fn with<T, R>(&self, other: &Query<T>, step: Step) -> Query<R> {
        Query::from_relation(Relation::new(
            step,
            vec![self.relation().clone(), other.relation().clone()],
        ))
    }

    /// Lets later steps call each column `alias.column` too, until one of them selects outputs.
    pub fn alias(&self, alias: &str) -> Query<S> {
        self.then(Step::Alias(alias.into()))
    }

    /// The left columns, then the right's other than its keys. A name that is on both sides gets
    /// `_right` on the right.
    pub fn join<T>(&self, right: &Query<T>, kind: JoinKind, on: On) -> Query {
        self.with(right, Step::Join(Join { kind, keys: on.keys, on: on.condition }))
    }

    /// Each left row with each right row.
    pub fn cross_join<T>(&self, right: &Query<T>) -> Query {
        self.join(right, JoinKind::Inner, On::all())
    }

    /// Each left row with the latest right row of equal keys, or nulls. The last key is the time,
    /// which must not be later on the right; of ties, the last row wins. Neither side need be sorted.
    pub fn asof_join<T>(&self, right: &Query<T>, on: On) -> Query {
        self.with(right, on.only_keys(|keys| Step::AsofJoin { keys, inner: false }))
    }

    /// Like [`Self::asof_join`], without the left rows that have no match.
    pub fn inner_asof_join<T>(&self, right: &Query<T>, on: On) -> Query {
        self.with(right, on.only_keys(|keys| Step::AsofJoin { keys, inner: true }))
    }

    /// Adds to each left row aggregates of the right rows of equal keys whose time, the last key,
    /// is within `bounds`. The bounds are computed on the left row, and both are included.
    pub fn window_join<T>(
        &self,
        right: &Query<T>,
        on: On,
        bounds: [Expr; 2],
        start: WindowStart,
        outputs: impl IntoIterator<Item = (impl Into<Sym>, Expr)>,
    ) -> Query {
        let (prevailing, outputs) = (start == WindowStart::Prevailing, named(outputs));
        self.with(
            right,
            on.only_keys(|keys| Step::WindowJoin(WindowJoin { keys, bounds, prevailing, outputs })),
        )
    }

    /// The value in its one column and row, for another query to use. With no row it is null, and
    /// with several that query fails.
    pub fn scalar(&self) -> Expr {
        Expr::new(Term::Subquery(self.relation().clone(), Subquery::Scalar), Vec::new())
    }

    /// For each row of another query, which is the left side, whether a row of this one matches.
    pub fn exists(&self, on: On) -> Expr {
        let asked = Subquery::Exists { keys: on.keys, on: on.condition };
        Expr::new(Term::Subquery(self.relation().clone(), asked), Vec::new())
    }
}

impl Expr {
    /// Whether this equals a value in the one column of `query`. Null equals null.
    pub fn in_query<T>(self, query: &Query<T>) -> Expr {
        Expr::new(Term::Subquery(query.relation().clone(), Subquery::In), vec![self])
    }
}
