//! Conditions, orders and pages that are chosen at run time, and keep their row type.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Not;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use super::expr::slot;
use super::input::Input;
use super::layout::Name;
use super::record::Record;
use super::scope::Columns;
use super::update::Key;
use crate::data::{Field, Frame, Value};
use crate::plan::{Expr, SortKey, unknown_column};
use crate::query::{Query, Table, col, lit};
use crate::runtime::{RayError, Result, bail, error};

/// A test of a row of type `S`. Write one as `rayfall!((condition S test))`.
///
/// ```
/// use rayforce::{Condition, Table, rayfall};
///
/// #[derive(Table)]
/// struct Flat { rooms: i64, rent: f64 }
///
/// let flats = Table::from_iter([Flat { rooms: 1, rent: 700.0 }, Flat { rooms: 3, rent: 900.0 }]);
/// let (least_rooms, most_rent) = (Some(2), None::<f64>);
/// let wanted = Condition::always()
///     .and(least_rooms.map(|least| rayfall!((condition Flat (>= rooms #least)))))
///     .and(most_rent.map(|most| rayfall!((condition Flat (<= rent #most)))));
/// assert_eq!(flats.query().matching(&wanted).run()?.values(|c| c.rooms), [3]);
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[must_use]
pub struct Condition<S>(Expr, PhantomData<fn() -> S>);

impl<S> Condition<S> {
    /// True of every row: the start of a chain of [`Self::and`].
    pub fn always() -> Self {
        Condition(lit(true), PhantomData)
    }

    /// True of no row: the start of a chain of [`Self::or`].
    pub fn never() -> Self {
        Condition(lit(false), PhantomData)
    }

    /// Both; or just this, if the other is `None`.
    pub fn and(self, other: impl Into<Option<Self>>) -> Self {
        Condition(other.into().into_iter().fold(self.0, |a, b| a.and(b.0)), PhantomData)
    }

    /// Either; or just this, if the other is `None`.
    pub fn or(self, other: impl Into<Option<Self>>) -> Self {
        Condition(other.into().into_iter().fold(self.0, |a, b| a.or(b.0)), PhantomData)
    }
}

/// Where a test is null, so is its negation, and neither keeps the row.
impl<S> Not for Condition<S> {
    type Output = Self;

    fn not(self) -> Self {
        Condition(!self.0, PhantomData)
    }
}

impl<S> Clone for Condition<S> {
    fn clone(&self) -> Self {
        Condition(self.0.clone(), PhantomData)
    }
}

/// `(condition S test)`.
pub fn condition_of<S: Record>(_: &Input<S>, test: Expr) -> Condition<S> {
    Condition(test, PhantomData)
}

/// Columns of `S` to sort by. Null sorts lowest. The default has none, and keeps rows in order.
///
/// It parses and deserializes from names of fields, such as `-rent,rooms`, where `-` is descending.
///
/// ```
/// use rayforce::{Order, Table};
///
/// #[derive(Table)]
/// struct Flat { rooms: i64, rent: f64 }
///
/// assert_eq!("-rent,rooms".parse::<Order<Flat>>()?, Order::<Flat>::new().desc(|c| c.rent).asc(|c| c.rooms));
/// assert!("owner".parse::<Order<Flat>>().is_err());
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[must_use]
pub struct Order<S>(Keys, PhantomData<fn() -> S>);

/// Positions of columns, each once, and whether each descends.
#[derive(Clone, Debug, Default, PartialEq)]
struct Keys(Vec<(usize, bool)>);

impl Keys {
    /// A repeated key could break no tie.
    fn then(mut self, keys: impl IntoIterator<Item = usize>, descending: bool) -> Keys {
        for position in keys {
            if self.0.iter().all(|(earlier, _)| *earlier != position) {
                self.0.push((position, descending));
            }
        }
        self
    }

    fn parse(text: &str, names: &[Name], fields: &[Field]) -> Result<Keys> {
        let mut written = text.split(',').map(str::trim).filter(|key| !key.is_empty());
        written.try_fold(Keys::default(), |keys, key| {
            let name = key.strip_prefix('-').unwrap_or(key);
            let Some(position) = names.iter().position(|known| known.field == name) else {
                let known: Vec<_> = names.iter().map(|known| known.field.into()).collect();
                return Err(unknown_column(name, known.iter()));
            };
            if !fields[position].ty.dtype.is_atom() {
                bail!(Type, "`{name}` holds lists, which have no order");
            }
            Ok(keys.then([position], name != key))
        })
    }

    fn sort_keys(&self, names: &[Name]) -> Vec<SortKey> {
        self.0
            .iter()
            .map(|&(at, descending)| SortKey::new(col(names[at].column), descending))
            .collect()
    }

    /// Whether a row sorts after the only row of `last`.
    fn after(&self, last: &Frame) -> Expr {
        if self.0.is_empty() {
            return Expr::invalid(error!(Domain, "`after` needs an order with a key"));
        }
        self.0.iter().rev().fold(lit(false), |by_later_keys, &(position, descending)| {
            let (field, value) = (&last.fields()[position], last.held()[position].value(0));
            let (below, tied, above) = comparisons(field, value);
            (if descending { below } else { above }).or(tied.and(by_later_keys))
        })
    }
}

/// Whether a column's value sorts below, with or above this one: null first, and NaN last.
fn comparisons(field: &Field, value: Value) -> (Expr, Expr, Expr) {
    let x = || col(field.name.clone());
    let is_nan = || if field.ty.dtype.is_float() { x().ne(x()) } else { lit(false) };
    if value.is_null() {
        return (lit(false), x().is_null(), !x().is_null());
    } else if value.as_f64().is_some_and(f64::is_nan) {
        return (!is_nan(), is_nan(), lit(false));
    }
    let value = slot(Ok((value, field.ty)));
    (x().lt(value.clone()).or(x().is_null()), x().eq(value.clone()), x().gt(value).or(is_nan()))
}

impl<S: Record> Order<S> {
    /// One with no keys yet.
    pub fn new() -> Self {
        Order::default()
    }

    /// Then by this column, or this tuple of columns, from the least.
    pub fn asc<K: Key>(self, key: impl FnOnce(S::Cols<()>) -> K) -> Self {
        Order(self.0.then(key(Columns::ALL).positions(), false), PhantomData)
    }

    /// Then by this column, or this tuple of columns, from the greatest.
    pub fn desc<K: Key>(self, key: impl FnOnce(S::Cols<()>) -> K) -> Self {
        Order(self.0.then(key(Columns::ALL).positions(), true), PhantomData)
    }
}

impl<S: Record> FromStr for Order<S> {
    type Err = RayError;

    fn from_str(text: &str) -> Result<Self> {
        Keys::parse(text, S::NAMES, &S::fields()).map(|keys| Order(keys, PhantomData))
    }
}

impl<'de, S: Record> Deserialize<'de> for Order<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl<S> Default for Order<S> {
    fn default() -> Self {
        Order(Keys::default(), PhantomData)
    }
}

impl<S> Clone for Order<S> {
    fn clone(&self) -> Self {
        Order(self.0.clone(), PhantomData)
    }
}

impl<S> PartialEq for Order<S> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<S: Record> fmt::Debug for Order<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = |&(at, descending): &(usize, bool)| {
            format!("{}{}", if descending { "-" } else { "" }, S::NAMES[at].field)
        };
        f.debug_list().entries(self.0.0.iter().map(key)).finish()
    }
}

impl<S: Record> Query<S> {
    /// Keeps the rows where the condition is true.
    pub fn matching(&self, condition: &Condition<S>) -> Query<S> {
        self.filter(condition.0.clone())
    }

    /// Sorts in this order. Ties keep theirs.
    pub fn order_by(&self, order: &Order<S>) -> Query<S> {
        self.sort(order.0.sort_keys(S::NAMES))
    }

    /// The rows that sort after `last`, in this order. With [`Self::head`] it gives the next page,
    /// and skips or repeats no row when others are added or removed meanwhile. The order should end
    /// with a unique key, since rows that tie with `last` are left out.
    pub fn after(&self, order: &Order<S>, last: &S) -> Query<S> {
        let is_later = Table::<S>::from_rows([last]).map(|last| order.0.after(last.frame()));
        self.filter(is_later.unwrap_or_else(Expr::invalid)).order_by(order)
    }
}
