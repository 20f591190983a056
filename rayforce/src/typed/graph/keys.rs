//! The types that keys, weights and the arguments of graph steps can have.

use std::marker::PhantomData;

use super::Node;
use crate::data::{Date, Decimal, Guid, Sym, Time, Timespan, Timestamp};
use crate::plan::Expr;
use crate::typed::atoms::Null;
use crate::typed::cell::{NotNull, Nullability, Nullable, Present};
use crate::typed::expr::{Operands, Typed};
use crate::typed::lookup::{Hit, Missing};
use crate::typed::record::Record;
use crate::typed::tag::Meets;
use crate::typed::update::Same;

/// A kind that keys can have. Those of one family find each other, as in `Nodes::can_find`.
pub trait KeyKind {
    /// The kind that stands for its family.
    type Family;
}

/// The kind of an integer or a float.
pub trait NumberKind {}

macro_rules! kinds {
    (keys: $($family:ty = [$($key:ty),*]),*; numbers: $($number:ty),*) => {
        $($(impl KeyKind for $key {
            type Family = $family;
        })*)*
        $(impl NumberKind for $number {})*
    };
}

kinds! {
    keys: i64 = [u8, i16, i32, i64, u64], Sym = [Sym, String], bool = [bool], Guid = [Guid],
        Date = [Date], Time = [Time], Timestamp = [Timestamp], Timespan = [Timespan];
    numbers: u8, i16, i32, i64, u64, f32, f64
}

impl<const SCALE: u8> KeyKind for Decimal<SCALE> {
    type Family = Self;
}

/// The kind of a weight.
pub trait WeightKind {}

impl<K: NumberKind> WeightKind for K {}
impl<const SCALE: u8> WeightKind for Decimal<SCALE> {}

/// A type that a `#[key]` field can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the key of a node",
    label = "a key is no float, list or `Option`"
)]
pub trait NodeKey: Present {
    /// That of its kind.
    type Family;
}

#[diagnostic::do_not_recommend]
impl<T: Present<Kind: KeyKind>> NodeKey for T {
    type Family = <T::Kind as KeyKind>::Family;
}

/// A kind whose values can be looked up among the keys of a family.
pub trait FindsIn<Family> {}

impl<K: KeyKind<Family: Same<Family>>, Family> FindsIn<Family> for K {}
impl<Family> FindsIn<Family> for Null {}

/// A type whose values can name an `N`.
#[diagnostic::on_unimplemented(
    message = "`{N}` nodes have keys of `{Key}`, not of `{Self}`",
    label = "wrong type here"
)]
pub trait Names<N, Key> {}

#[diagnostic::do_not_recommend]
impl<T, N, Key: NodeKey> Names<N, Key> for T where
    T: Present<Kind: FindsIn<Key::Family>, Tag: Meets<Key::Tag>>
{
}

/// The type of a field that holds an end of each edge.
#[diagnostic::on_unimplemented(
    message = "`{N}` nodes have keys of `{Key}`, not of `{Self}`",
    label = "an end has the type of its node's `#[key]`"
)]
pub trait EndAt<N, Key> {}

#[diagnostic::do_not_recommend]
impl<N, Key> EndAt<N, Key> for Key {}

/// A row type's key. One that has none is reported elsewhere, so any `T` will do for it.
pub trait KeyOr<T> {
    /// Its type.
    type Key;
}

impl<T> KeyOr<T> for Missing {
    type Key = T;
}

impl<T, N: Node, Name, P> KeyOr<T> for Hit<(N, Name), P> {
    type Key = N::Key;
}

/// Checks a `#[from(N)]` or `#[to(N)]` field.
pub const fn end<T: EndAt<N, <N::Keyed as KeyOr<T>>::Key>, N: Record<Keyed: KeyOr<T>>>() {}

/// An integer or a float that is never null.
#[diagnostic::on_unimplemented(
    message = "expected an integer or a float, found `{Self}`",
    label = "wrong type here"
)]
pub trait Number {}

#[diagnostic::do_not_recommend]
impl<T: Present<Kind: NumberKind>> Number for T {}

/// A type that a `#[weight]` field can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the weight of an edge",
    label = "expected a number that is not an `Option`"
)]
pub trait Weight {}

#[diagnostic::do_not_recommend]
impl<T: Present<Kind: WeightKind>> Weight for T {}

/// Checks a `#[weight]` field.
pub const fn weight<T: Weight>() {}

/// An integer that is never null.
#[diagnostic::on_unimplemented(
    message = "expected an integer, found `{Self}`",
    label = "wrong type here"
)]
pub trait Integer {}

#[diagnostic::do_not_recommend]
impl<T: NodeKey<Family: Same<i64>>> Integer for T {}

/// An `A`, and the type that it is checked against.
pub struct Against<A, B>(pub(super) A, PhantomData<B>);

/// Pairs them, so that rustc infers neither from the other.
pub fn against<A, B>(value: A, _: &B) -> Against<A, B> {
    Against(value, PhantomData)
}

/// An argument of a graph step, whose type is a `C`.
pub struct Setting<C>(Expr, PhantomData<C>);

/// An argument that must not be null. Its `Option` stays in its type, for the check to refuse.
pub fn setting<T: Present, N: Nullability>(value: Operands<(T,), (N,)>) -> Setting<N::Of<T>> {
    Setting(value.only(), PhantomData)
}

/// An argument that may be null.
pub fn setting_or_null<T, N>(value: Operands<(T,), N>) -> Setting<T> {
    Setting(value.only(), PhantomData)
}

/// The plan of a depth, a count or a seed.
pub fn integer<T: Integer>(value: Setting<T>) -> Expr {
    value.0
}

/// The plan of a number, or of an estimate.
pub fn number<T: Number>(value: Setting<T>) -> Expr {
    value.0
}

/// The plan of a key of `N`.
pub fn node<T: Names<N, N::Key>, N: Node>(value: Against<Setting<T>, PhantomData<N>>) -> Expr {
    value.0.0
}

/// Stands for a column of `T`s that a step gives.
pub fn gives<T>() -> Typed<T, NotNull> {
    Typed::new(Expr::name(""))
}

/// Stands for a column of keys of `N`.
pub fn gives_key<N: Node>(_: PhantomData<N>) -> Typed<N::Key, NotNull> {
    gives()
}

/// Stands for a column of keys of `N` and nulls.
pub fn gives_key_or_null<N: Node>(node: PhantomData<N>) -> Typed<N::Key, Nullable> {
    Typed::new(gives_key(node).plan())
}
