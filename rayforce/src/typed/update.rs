//! `update`, `delete`, and the steps that add rows.

use std::borrow::Borrow;

use super::atoms::Null;
use super::cell::{Cell, Nullability, Present};
use super::codec::{Destination, RowWriter};
use super::expr::{Operands, Typed, TypedAs};
use super::input::Input;
use super::lookup::{Find, Hit, Missing, Place};
use super::private::rules::{Ordered, kinds};
use super::record::Record;
use super::scope::{Col, Columns};
use super::select::{Clauses, Widened};
use super::tag::{Labels, Meets};
use crate::data::{Sym, Value};
use crate::plan::{Expr, Named, Relation, Select, Step, Update};
use crate::query::{Query, Table};
use crate::runtime::{Context, Result};

pub(super) fn with_columns(input: Relation, assignments: Vec<Named>) -> Relation {
    match assignments.is_empty() {
        true => input,
        false => input.then(Step::Update(Update { assignments, ..Update::default() })),
    }
}

/// The outcome of a search for a column to assign to.
#[diagnostic::on_unimplemented(
    message = "this column name is on more than one side of a join",
    label = "this could be either side's"
)]
pub trait Assignable {
    /// What the column holds now.
    type Cell: Cell;
}

#[diagnostic::do_not_recommend]
impl Assignable for Missing {
    type Cell = Option<Null>;
}

#[diagnostic::do_not_recommend]
impl<T: Cell, P: Place> Assignable for Hit<T, P> {
    type Cell = P::View<T>;
}

/// Stands for what a column held before an assignment, which is null if it is new.
pub fn previous<Name, S: Find<Name, Found: Assignable>>(
    _: &Input<S>,
) -> TypedAs<<S::Found as Assignable>::Cell> {
    Typed::new(Expr::literal(Value::NULL))
}

/// A type whose values can go into a column of `Old`s.
#[diagnostic::on_unimplemented(
    message = "a column of `{Old}` cannot take `{Self}`",
    label = "a constant, or any value under `where:`, must fit its column"
)]
pub trait GoesInto<Old> {
    /// The type of the column afterwards.
    type Out;
}

type Stored<New, Old> = <<New as Present>::Kind as kinds::GoesInto<<Old as Present>::Kind>>::Out;

#[diagnostic::do_not_recommend]
impl<New: Present, Old: Present> GoesInto<Old> for New
where
    New::Kind: kinds::GoesInto<Old::Kind>,
    New::Tag: Meets<Old::Tag, Tag: Labels<Stored<New, Old>>>,
{
    type Out = <<New::Tag as Meets<Old::Tag>>::Tag as Labels<Stored<New, Old>>>::Chosen;
}

/// A constant that replaces all of a column.
pub fn replacing_all<New: GoesInto<Old>, Old, N, M>(
    values: Operands<(New, Old), (N, M)>,
) -> Typed<New::Out, N> {
    Typed::new(values.only())
}

/// A value that replaces a column under `where:`.
pub fn replacing_some<New: GoesInto<Old>, Old, N: Nullability, M: Nullability>(
    values: Operands<(New, Old), (N, M)>,
) -> Typed<New::Out, N::Or<M>> {
    Typed::new(values.only())
}

/// `update`.
pub fn update<S>(input: &Input<S>, clauses: Clauses) -> Widened<S> {
    let Select { filters, by, outputs: assignments, .. } = clauses.select;
    // Each assignment goes to a copy of its column, so that the old row can still be read.
    let copy = |(name, _): &Named| Some((name.clone(), Expr::name(input.0.name_of(name)?)));
    let copied =
        with_columns(input.0.relation.clone(), assignments.iter().filter_map(copy).collect());
    let by = by.into_iter().map(|(_, key)| key).collect();
    Widened::new(input.0.clone(), copied.then(Step::Update(Update { filters, by, assignments })))
}

/// `delete`.
pub fn delete<S>(input: &Input<S>, clauses: Clauses) -> Query<S> {
    input.0.keeping(input.0.relation.clone().then(Step::Delete(clauses.select.filters)))
}

/// A row type that can be added to a table of `S`.
#[diagnostic::on_unimplemented(
    message = "rows of `{Self}` cannot be added to a table of `{S}`",
    label = "expected the same fields, in the same order and of the same types",
    note = "`(select {{from: rows into: Struct}})` gives rows a struct's type"
)]
pub trait SameFields<S> {
    /// The rows, with the column names of `S`.
    fn conform(rows: &Query<Self>) -> Query<S>
    where
        Self: Sized;
}

/// Holds if two types are one.
pub trait Same<T> {}

impl<T> Same<T> for T {}

#[diagnostic::do_not_recommend]
impl<S: Record, T: Record<Entries: Same<S::Entries>>> SameFields<S> for T {
    fn conform(rows: &Query<T>) -> Query<S> {
        let names = T::layout().columns();
        super::input::leave(rows.relation().clone(), &names, &names)
    }
}

/// The two tables of `insert`, `upsert` or `union-all`.
pub struct Addition<S, T>(Query<S>, Query<T>);

/// Pairs them, so that rustc infers neither from the other.
pub fn addition<S, T>(table: &Query<S>, rows: &Query<T>) -> Addition<S, T> {
    Addition(table.clone(), rows.clone())
}

/// `insert`.
pub fn insert<S, T: SameFields<S>>(Addition(table, rows): Addition<S, T>) -> Query<S> {
    table.insert(&T::conform(&rows))
}

/// `union-all`.
pub fn union_all<S, T: SameFields<S>>(Addition(table, rows): Addition<S, T>) -> Query<S> {
    table.union_all(&T::conform(&rows))
}

/// `upsert`.
pub fn upsert<S, T: SameFields<S>>(
    Addition(table, rows): Addition<S, T>,
    keys: &[Sym],
) -> Query<S> {
    table.upsert(keys, &T::conform(&rows))
}

/// The key of [`Table::upsert`]: a [`Col`], or a tuple of up to six. None may be a list.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a key",
    label = "expected a column that is not a list, or a tuple of such columns"
)]
pub trait Key {
    #[doc(hidden)]
    fn positions(&self) -> Vec<usize>;
}

#[diagnostic::do_not_recommend]
impl<T: Cell<Base: Ordered>> Key for Col<T> {
    fn positions(&self) -> Vec<usize> {
        vec![self.position]
    }
}

macro_rules! tuple_keys {
    ($(($($at:tt $part:ident)*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Key),*> Key for ($($part,)*) {
            fn positions(&self) -> Vec<usize> {
                [$(self.$at.positions()),*].concat()
            }
        }
    )*};
}

tuple_keys! {
    (0 A 1 B) (0 A 1 B 2 C) (0 A 1 B 2 C 3 D) (0 A 1 B 2 C 3 D 4 E) (0 A 1 B 2 C 3 D 4 E 5 F)
}

/// These change the table in place. Earlier clones and queries keep the rows that they had, and so
/// does the table if a call fails, for want of memory or on a value that its column cannot hold.
impl<S: Record> Table<S> {
    /// Appends a row, or a reference to one.
    pub fn push(&mut self, row: impl Borrow<S>) -> Result<()> {
        let row = row.borrow();
        let is_added = self.contents.push(&|cells| {
            let mut fits = true;
            row.write(&mut RowWriter(Destination::Cells(cells, &mut fits)));
            fits
        });
        // This names the value that was refused.
        if is_added { Ok(()) } else { self.insert([row]) }
    }

    /// Appends rows, or references to them.
    pub fn insert(&mut self, rows: impl IntoIterator<Item = impl Borrow<S>>) -> Result<()> {
        let rows = Table::<S>::from_rows(rows)?;
        *self = Table::from_frame(self.frame().append(&Context::global(), rows.frame())?);
        Ok(())
    }

    /// Each of `rows` in turn replaces the first row with an equal key, or is appended. Null equals
    /// null.
    ///
    /// ```
    /// use rayforce::Table;
    ///
    /// #[derive(Table)]
    /// struct Stock { item: i64, left: i64 }
    ///
    /// let mut stock = Table::<Stock>::default();
    /// stock.push(Stock { item: 1, left: 5 })?;
    /// let before = stock.clone();
    /// stock.upsert(|c| c.item, [Stock { item: 1, left: 4 }, Stock { item: 2, left: 9 }])?;
    /// assert_eq!(stock.values(|c| c.left), [4, 9]);
    /// assert_eq!(before.values(|c| c.left), [5]);
    /// # Ok::<(), rayforce::RayError>(())
    /// ```
    pub fn upsert<K: Key>(
        &mut self,
        key: impl FnOnce(S::Cols<()>) -> K,
        rows: impl IntoIterator<Item = impl Borrow<S>>,
    ) -> Result<()> {
        let keys = key(Columns::ALL).positions().into_iter().map(|at| S::NAMES[at].column);
        *self = self.query().upsert(keys, &Table::from_rows(rows)?.query()).run()?;
        Ok(())
    }
}
