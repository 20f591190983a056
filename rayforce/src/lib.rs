//! An embedded analytics engine whose queries are checked at compile time.
//!
//! Declare a table with [`#[derive(Table)]`](derive@Table) and query it with [`rayfall!`]. A wrong
//! column or type fails the build. For queries made at run time, start from [`Table::query`].
//!
//! ```
//! use rayforce::{Sym, Table, rayfall};
//!
//! #[derive(Table)]
//! struct Trade { sym: Sym, price: f64, qty: i64, venue: Option<String> }
//!
//! fn main() -> rayforce::Result<()> {
//!     let trades: Table<Trade> = [
//!         Trade { sym: "AAPL".into(), price: 190.0, qty: 10, venue: None },
//!         Trade { sym: "MSFT".into(), price: 410.0, qty: 5, venue: Some("XNAS".into()) },
//!     ].into_iter().collect();
//!
//!     let floor = 100.0;
//!     let query = rayfall!((select {from: trades where: (> price #floor) by: sym
//!                                   total: (sum (* price qty)) desc: total take: 3}));
//!     println!("{}", query.explain());
//!     for row in query.run()?.rows() {
//!         println!("{} {}", row.sym, row.total);
//!     }
//!     Ok(())
//! }
//! ```

#![deny(missing_docs)]

mod data;
mod exec;
mod graph;
mod kernel;
pub mod lang;
mod optimize;
mod plan;
mod query;
mod runtime;
mod store;
mod typed;
mod vector;

pub use data::{
    AnyDecimal, Column, ColumnType, DataType, Date, Decimal, Dict, Field, Frame, Function, Guid,
    Handle, Primitive, Stats, Sym, Time, Timespan, Timestamp, Value,
};
pub use query::*;
pub use runtime::{
    CancelToken, ErrorKind, Location, Progress, RayError, Result, Runtime, RuntimeBuilder,
};
#[cfg(feature = "parquet")]
pub use typed::ReadParquet;
#[doc(hidden)]
pub use typed::private as __private;
pub use typed::{
    AlwaysFits, Cell, Col, Condition, Edge, EdgeType, Embedding, ForeignKey, Key, Node, Order,
    Param, ReadCsv, Readable, Record, Rows, Stored,
};

/// Each field must be a [`Cell`], and becomes a column of its name.
///
/// | Attribute | Effect |
/// |---|---|
/// | `#[table(rename = "Unit Price")]` | Names the column in files and dynamic tables. `rayfall!` still uses the field's name. |
/// | `#[table(scale = 2)]` | States the digits after the point of a `rust_decimal::Decimal`, which queries see as a [`Decimal`]. |
/// | `#[key]` | The field identifies its row, which makes the struct a [`Node`]. It is no float, list or `Option`. |
/// | `#[table(skip)]` | The field has no column, and is `Default::default()` in rows that come out. |
///
/// ```
/// use rayforce::Table;
///
/// #[derive(Table, Debug, PartialEq)]
/// struct Item { #[table(rename = "Unit Price")] price: f64, tags: Vec<String> }
///
/// let items = [Item { price: 2.5, tags: vec!["new".into()] }];
/// let table: Table<Item> = items.iter().collect();
/// assert_eq!(table.fields()[0].name, "Unit Price");
/// assert!(table.rows().eq(items));
/// ```
pub use rayforce_macros::Table;

/// The struct also needs `#[derive(Table)]`. Each row is an edge of a [`Graph`].
///
/// | Attribute | Effect |
/// |---|---|
/// | `#[from(Person)]` | The field holds the `#[key]` of the [`Node`] that the edge starts at, and has its type. |
/// | `#[to(Product)]` | The same, for the node that it ends at. |
/// | `#[weight]` | The field is a number, which the weighted algorithms use. At most one has this. |
///
/// ```
/// use rayforce::prelude::*;
///
/// #[derive(Table)]
/// struct Town { #[key] name: Sym }
///
/// #[derive(Table, Edge)]
/// struct Road { #[from(Town)] start: Sym, #[to(Town)] end: Sym, #[weight] km: f64 }
///
/// let towns = Table::from_iter(["Ayr", "Ely"].map(|name| Town { name: name.into() }));
/// let roads = Table::from_iter([Road { start: "Ayr".into(), end: "Ely".into(), km: 560.0 }]);
/// let map = Graph::build(&roads, &towns, &towns)?;
/// let next = rayfall!((select {from: (.graph.expand map 'Ayr) name: name km: _edge.km})).run()?;
/// assert_eq!(next.values(|c| c.km), [560.0]);
/// # Ok::<(), rayforce::RayError>(())
/// ```
pub use rayforce_macros::Edge;

/// A newtype is stored as what it wraps, and a query cannot mix it with another newtype. An enum is
/// stored as symbols, named after its variants or by `#[column(rename = "..")]`, and a query's
/// literals are checked against them.
///
/// ```
/// use rayforce::{Column, Table, rayfall};
///
/// #[derive(Column, Debug, PartialEq)]
/// struct Cents(i64);
///
/// #[derive(Column)]
/// enum Side { Buy, Sell }
///
/// #[derive(Table)]
/// struct Fill { side: Side, fee: Cents }
///
/// let fills = Table::from_iter([Fill { side: Side::Buy, fee: Cents(3) }]);
/// let fees = rayfall!((select {from: fills where: (== side 'Buy) total: (sum fee)})).run()?;
/// assert_eq!(fees.values(|c| c.total), [Cents(3)]);
/// # Ok::<(), rayforce::RayError>(())
/// ```
pub use rayforce_macros::Column;

/// It gives a lazy [`Query`], which borrows nothing. `from:` names a table or a query with a row
/// type, or holds another query: a `select`, a join, a `window`, an `update`, a graph step
/// such as `.graph.expand`, and so on.
/// `#x` and `#(expr)` pass a [`Param`], and
/// `(#f x)` calls a Rust function. The result's rows are those of the source if there are no
/// outputs, the struct named by `into:`, or else a new struct with a field for each key and output.
///
/// ```
/// use rayforce::{Query, Sym, Table, rayfall};
///
/// #[derive(Table)]
/// struct Sale { shop: Sym, amount: i64 }
///
/// #[derive(Table, Debug, PartialEq)]
/// struct Takings { shop: Sym, total: i64 }
///
/// fn takings(sales: &Table<Sale>, least: i64) -> Query<Takings> {
///     rayfall!((select {from: sales where: (>= amount #least) by: shop
///                       total: (sum amount) into: Takings}))
/// }
///
/// let sales = [5, 1, 7].map(|amount| Sale { shop: "north".into(), amount }).into_iter().collect();
/// let first = takings(&sales, 2).run()?.rows().next();
/// assert_eq!(first, Some(Takings { shop: "north".into(), total: 12 }));
/// # Ok::<(), rayforce::RayError>(())
/// ```
pub use rayforce_macros::rayfall;

/// What most programs import: the macros, the column types and the traits with methods.
pub mod prelude {
    #[cfg(feature = "parquet")]
    pub use crate::ReadParquet;
    pub use crate::{
        Column, Date, Decimal, Edge, Graph, Guid, Query, ReadCsv, Record, Shared, Stored, Sym,
        Table, Time, Timespan, Timestamp, rayfall,
    };
}
