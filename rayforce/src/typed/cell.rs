//! The traits of the Rust types that columns and parameters can have.

use super::codec::{Lane, RowWriter, Sink};
use super::shape::Shape;

/// A Rust value that a query can take as `#x`: any [`Cell`], a `str`, a slice, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "a query cannot take a value of type `{Self}`",
    label = "not a number, text, time or other column type",
    note = "a newtype or a fieldless enum needs `#[derive(Column)]`",
    note = "a `rust_decimal::Decimal` needs a scale, as in `(as 'dec2 #x)`, unless it is only compared"
)]
pub trait Param {
    /// The type of a column that holds it.
    type Cell: Cell;

    #[doc(hidden)]
    fn write<S: Sink>(&self, sink: S) -> S::Out;
}

/// A type that a table's field can have: an integer of up to 64 bits, a float, `bool`, `String`,
/// [`Sym`](crate::Sym), a [`Decimal`](crate::Decimal), a time type, [`Guid`](crate::Guid), a type with
/// [`#[derive(Column)]`](derive@crate::Column), or an `Option`, `Vec` or array of these.
#[diagnostic::on_unimplemented(
    message = "a column cannot hold `{Self}`",
    label = "not a column type",
    note = "give a newtype or a fieldless enum `#[derive(Column)]`, or leave the field out with `#[table(skip)]`",
    note = "a `rust_decimal::Decimal` needs `#[table(scale = 2)]`"
)]
pub trait Cell: Param + Sized + 'static {
    /// The type without its `Option`.
    #[doc(hidden)]
    type Base: Present;
    #[doc(hidden)]
    type Nulls: Nullability;
    /// What `ungroup` makes of it.
    #[doc(hidden)]
    type Item: Cell;
    #[doc(hidden)]
    const SHAPE: Shape;

    #[doc(hidden)]
    fn read(lane: Lane<'_>) -> Self;

    #[doc(hidden)]
    #[inline]
    fn write_to_column(&self, row: &mut RowWriter<'_>, position: usize) {
        row.put(position, Ok(self));
    }
}

/// A [`Cell`] that is not an `Option`.
#[diagnostic::on_unimplemented(
    message = "a newtype cannot wrap `{Self}`",
    label = "not a column type, or an `Option`",
    note = "for nulls, put the newtype inside the `Option`"
)]
pub trait Present: Param + Sized + 'static {
    /// The Rust type that stands for its `DataType` in the typing rules.
    type Kind;
    /// Which newtype it is, if any.
    type Tag;
    /// The tag of a newtype `T` around it.
    type Wrap<T>;
    /// The enum whose variants a literal beside it must spell, or else `AnyText`.
    type Variants;
    /// The type of its items if it is a list, and otherwise `Whole`.
    type ItemOr<Whole: Cell>: Cell;
    /// How it reaches a Rust function.
    type Argument<'v>;
    /// Its description.
    const PRESENT: Shape;

    /// Reads a lane that is not null.
    fn decode(lane: Lane<'_>) -> Self;
    /// Reads such a lane for a Rust function.
    fn argument(lane: Lane<'_>) -> Self::Argument<'_>;
}

/// A field's type, or a tree of them, whose every value a column can hold.
pub trait Holdable {}

impl Holdable for () {}
impl<A: Holdable, B: Holdable> Holdable for (A, B) {}
impl<T: Holdable> Holdable for Option<T> {}
impl<T: Newtype<Inner: Holdable>> Holdable for T {}

/// A struct around one column type.
pub trait Newtype: Param + Sized + 'static {
    /// What it wraps.
    type Inner: Present;

    /// Wraps a value.
    fn wrap(inner: Self::Inner) -> Self;
    /// The wrapped value.
    fn inner(&self) -> &Self::Inner;

    /// [`Param::write`], here so that a wrong inner type is reported only once.
    fn write_inner<S: Sink>(&self, sink: S) -> S::Out {
        self.inner().write(sink)
    }
}

/// Whether an expression may be null, as a type.
pub trait Nullability {
    /// The field type for values of type `T`.
    type Of<T: Present>: Cell;
    /// Nullable if either is.
    type Or<N: Nullability>: Nullability;
    /// The same, as a value.
    const NULLABLE: bool;
}

/// Never null.
pub enum NotNull {}

/// Perhaps null.
pub enum Nullable {}

impl Nullability for NotNull {
    type Of<T: Present> = T;
    type Or<N: Nullability> = N;
    const NULLABLE: bool = false;
}

impl Nullability for Nullable {
    type Of<T: Present> = Option<T>;
    type Or<N: Nullability> = Nullable;
    const NULLABLE: bool = true;
}

#[diagnostic::do_not_recommend]
impl<T: Present> Cell for T {
    type Base = T;
    type Nulls = NotNull;
    type Item = T::ItemOr<T>;
    const SHAPE: Shape = T::PRESENT;

    #[inline]
    fn read(lane: Lane<'_>) -> T {
        T::decode(lane)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Present> Cell for Option<T> {
    type Base = T;
    type Nulls = Nullable;
    type Item = T::ItemOr<Option<T>>;
    const SHAPE: Shape = T::PRESENT.or_null();

    #[inline]
    fn read(lane: Lane<'_>) -> Option<T> {
        lane.is_valid().then(|| T::decode(lane))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Param> Param for Option<T> {
    type Cell = Option<<T::Cell as Cell>::Base>;

    #[inline]
    fn write<S: Sink>(&self, sink: S) -> S::Out {
        match self {
            Some(value) => value.write(sink),
            None => sink.null(),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Param + ?Sized> Param for &T {
    type Cell = T::Cell;

    #[inline]
    fn write<S: Sink>(&self, sink: S) -> S::Out {
        (**self).write(sink)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Newtype> Present for T {
    type Kind = <T::Inner as Present>::Kind;
    type Tag = <T::Inner as Present>::Wrap<T>;
    type Wrap<Outer> = <T::Inner as Present>::Wrap<Outer>;
    type Variants = <T::Inner as Present>::Variants;
    type ItemOr<Whole: Cell> = <T::Inner as Present>::ItemOr<Whole>;
    type Argument<'v> = T;
    const PRESENT: Shape = T::Inner::PRESENT;

    #[inline]
    fn decode(lane: Lane<'_>) -> T {
        T::wrap(T::Inner::decode(lane))
    }

    #[inline]
    fn argument(lane: Lane<'_>) -> T {
        T::decode(lane)
    }
}
