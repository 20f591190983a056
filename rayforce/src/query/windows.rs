//! The builder's windows and pivots.

use rayforce_syntax::Builtin;

use super::Query;
use super::builder::named;
use crate::data::Sym;
use crate::plan::{Expr, SortKey, Step, Window, WindowFrame};

/// The rows that [`Query::window`] computes on. By default they are all rows, in row order.
///
/// ```
/// use rayforce::{Over, Table, Value, WindowFrame, col, rank};
///
/// let sales = Table::new(&["shop", "n"], &[Value::sym_vec(&["a", "b", "a"]), Value::vec(&[5_i64, 7, 4])])?;
/// let over = Over::new().partition([col("shop")]).order([col("n").asc()]).frame(WindowFrame::RUNNING);
/// let ranked = sales.query().window(over, [("so_far", col("n").sum()), ("place", rank())]).run()?;
/// assert_eq!(ranked.column("so_far")?.as_slice::<i64>()?, [9, 7, 4]);
/// assert_eq!(ranked.column("place")?.as_slice::<i64>()?, [2, 1, 1]);
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Over {
    partition: Vec<Expr>,
    order: Vec<SortKey>,
    frame: Option<WindowFrame>,
}

impl Over {
    /// One partition, in row order, with the whole of it as every row's frame.
    pub fn new() -> Over {
        Over::default()
    }

    /// Computes each set of rows with equal keys alone.
    pub fn partition(self, keys: impl IntoIterator<Item = Expr>) -> Over {
        Over { partition: keys.into_iter().collect(), ..self }
    }

    /// The order within a partition. Ties keep their row order.
    pub fn order(self, keys: impl IntoIterator<Item = SortKey>) -> Over {
        Over { order: keys.into_iter().collect(), ..self }
    }

    /// The rows that aggregates cover.
    pub fn frame(self, frame: WindowFrame) -> Over {
        Over { frame: Some(frame), ..self }
    }
}

/// The row's place in its window's order, from 1.
pub fn row_number() -> Expr {
    Expr::call(Builtin::RowNumber, Vec::new())
}

/// The place of the first row that ties with this one in its window's order.
pub fn rank() -> Expr {
    Expr::call(Builtin::Rank, Vec::new())
}

/// Like [`rank`], with no gaps after ties.
pub fn dense_rank() -> Expr {
    Expr::call(Builtin::DenseRank, Vec::new())
}

/// Which of `parts` parts the row is in, from 1. Earlier parts have a row more if they must.
pub fn ntile(parts: impl Into<Expr>) -> Expr {
    Expr::call(Builtin::Ntile, vec![parts.into()])
}

macro_rules! moving {
    ($($(#[$doc:meta])* $method:ident $builtin:ident)*) => {
        impl Expr {$(
            $(#[$doc])*
            pub fn $method(self, rows: impl Into<Expr>) -> Expr {
                Expr::call(Builtin::$builtin, vec![rows.into(), self])
            }
        )*}
    };
}

moving! {
    /// The total of the last `rows` rows.
    moving_sum Msum
    /// The mean of the last `rows` rows.
    moving_avg Mavg
    /// The least of the last `rows` rows.
    moving_min Mmin
    /// The greatest of the last `rows` rows.
    moving_max Mmax
    /// The values that are not null among the last `rows` rows.
    moving_count Mcount
    /// The population variance of the last `rows` rows.
    moving_var Mvar
    /// The population standard deviation of the last `rows` rows.
    moving_stddev Mdev
}

impl<S> Query<S> {
    /// Keeps every row in its place, and adds these columns or replaces those of the same name. An
    /// aggregate in them covers the row's frame.
    pub fn window(
        &self,
        over: Over,
        outputs: impl IntoIterator<Item = (impl Into<Sym>, Expr)>,
    ) -> Query {
        let Over { partition, order, frame } = over;
        let frame = frame.unwrap_or(WindowFrame::WHOLE);
        self.then(Step::Window(Window { partition, order, frame, outputs: named(outputs) }))
    }

    /// A row for each value of the `index` columns, and a column for each value of `across`, both in
    /// order of first appearance. A cell holds the aggregate `value`; an empty one holds 0 for a sum
    /// or a count, and otherwise null.
    ///
    /// Since its columns depend on the data, `explain` and `fields` compute the cells too.
    pub fn pivot(
        &self,
        index: impl IntoIterator<Item = impl Into<Sym>>,
        across: &str,
        value: Expr,
    ) -> Query {
        let index = index.into_iter().map(Into::into).collect();
        Query::from_relation(self.relation().clone().pivot(index, across.into(), value))
    }
}
