//! The columns that a query can name.
//!
//! A name in a query is a field access on a struct of [`Col`]s, so rustc finds it, or suggests
//! another. Each such struct derefs to the `Next`, which lets a scope of several tables be a chain.
//! Which of the columns of that name is meant is for [`Find`](super::lookup::Find) to say.

use std::marker::PhantomData;

use super::layout::Layout;

/// The columns of a row type, or of a step that has no struct of its own.
#[diagnostic::on_unimplemented(
    message = "the columns of `{Self}` rows are not known at compile time",
    label = "this needs a row type",
    note = "a struct needs `#[derive(Table)]`, and a dynamic table needs `.typed::<Row>()`"
)]
pub trait Scope {
    /// `Self`. For a type that is no scope this is unknown, which silences later checks.
    type This: Scope;
    /// A struct with a [`Col`] for each column.
    type Cols<Next: Columns>: Columns;
    /// What `ungroup` makes of it.
    type Ungrouped: Scope;
    /// The number of its columns.
    const WIDTH: usize;

    /// How a table holds them.
    fn layout() -> Layout;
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
pub struct Col<T> {
    pub(super) position: usize,
    cell: PhantomData<fn() -> T>,
}

impl<T> Col<T> {
    #[doc(hidden)]
    pub const fn at(position: usize) -> Self {
        Col { position, cell: PhantomData }
    }
}

impl<T> Clone for Col<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Col<T> {}
