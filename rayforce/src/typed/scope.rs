//! The columns that a query can name.
//!
//! A name in a query is a field access on a struct of [`Col`]s, so rustc finds it, or suggests
//! another. Each such struct derefs to the `Next`, which lets a scope of several tables be a chain.

use std::marker::PhantomData;

use super::Cell;

/// The columns of a row type, or of a step that has no row type of its own.
#[diagnostic::on_unimplemented(
    message = "the columns of `{Self}` rows are not known at compile time",
    label = "this needs a row type",
    note = "a struct needs `#[derive(Table)]`, and a dynamic table needs `.typed::<Row>()`"
)]
pub trait Scope {
    /// `Self`. For a type that is no scope this is unknown, which silences later checks.
    type This: Scope;
    /// A struct with a [`Col`] for each column, seen from the place `P`.
    type Cols<P, Next: Columns>: Columns;
    /// What `ungroup` makes of it.
    type Ungrouped: Scope;
    /// Its columns, in order.
    const NAMES: &'static [Name];
}

/// What one column is called.
pub struct Name {
    /// In Rust and in `rayfall!`.
    pub field: &'static str,
    /// In the table.
    pub column: &'static str,
}

/// A link of a chain of [`Scope::Cols`].
pub trait Columns {
    /// Its only value.
    const ALL: Self;
}

impl Columns for () {
    const ALL: () = ();
}

/// Stands for a column of `T`s, as in [`Table::slice`](crate::Table::slice).
pub struct Col<T, P = ()> {
    pub(super) position: usize,
    types: PhantomData<fn() -> (T, P)>,
}

impl<T, P> Col<T, P> {
    #[doc(hidden)]
    pub const fn at(position: usize) -> Self {
        Col { position, types: PhantomData }
    }
}

impl<T, P> Clone for Col<T, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, P> Copy for Col<T, P> {}

/// The steps between a table and the query that names its columns.
pub trait Place {
    /// What those steps make of a column of `T`s.
    type View<T: Cell>: Cell;
}

impl Place for () {
    type View<T: Cell> = T;
}

/// Under an `ungroup`, which is at `P`.
pub struct Flat<P>(PhantomData<P>);

impl<P: Place> Place for Flat<P> {
    type View<T: Cell> = P::View<T::Item>;
}

/// A scope with a column whose field name hashes to `NAME`. `into:` finds columns this way, since
/// the macro cannot see the names that it leaves out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no field of this name",
    label = "not a field of `{Self}`"
)]
pub trait Has<const NAME: u64> {
    /// The field's type.
    type Cell;
    /// The way to it in [`Target::Fields`](super::into::Target::Fields).
    type Path;
}

/// The rows of `S` after `ungroup`. They need outputs or an `into:` to become Rust values.
pub struct Ungrouped<S>(PhantomData<S>);

#[diagnostic::do_not_recommend]
impl<S: Scope> Scope for Ungrouped<S> {
    type This = Self;
    type Cols<P, Next: Columns> = S::Cols<Flat<P>, Next>;
    type Ungrouped = Ungrouped<Self>;
    const NAMES: &'static [Name] = S::NAMES;
}

#[diagnostic::do_not_recommend]
impl<const NAME: u64, S: Has<NAME, Cell: Cell>> Has<NAME> for Ungrouped<S> {
    type Cell = <S::Cell as Cell>::Item;
    type Path = ();
}
