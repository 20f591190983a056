//! Finds a name in a scope, in the type system.
//!
//! A name is a list of the digits of its hash. Unlike a trait with an impl for each name, that
//! lets a search also answer "nowhere" and "twice", which joins and updates need.

use std::marker::PhantomData;

use super::Record;
use super::cell::Cell;
use super::scope::{Col, Scope};

/// A hexadecimal digit of a name, then the `Rest`. A name ends with `()`.
pub struct Digit<const N: u8, Rest>(PhantomData<Rest>);

/// Four digits of a name.
pub type Digits<const A: u8, const B: u8, const C: u8, const D: u8, Rest = ()> =
    Digit<A, Digit<B, Digit<C, Digit<D, Rest>>>>;

/// The name of an alias. It is no column's, and it outlasts a graph step.
pub struct Alias<Name>(PhantomData<Name>);

/// Compares two names, as far as their first difference.
pub trait SameName<Other> {
    /// `Yes` if they are the same, and otherwise [`Missing`].
    type Then<Yes: Found>: Found;
}

impl SameName<()> for () {
    type Then<Yes: Found> = Yes;
}

impl<A: SameName<B>, B> SameName<Alias<B>> for Alias<A> {
    type Then<Yes: Found> = A::Then<Yes>;
}

impl<A, const N: u8, B> SameName<Digit<N, B>> for Alias<A> {
    type Then<Yes: Found> = Missing;
}

impl<const N: u8, A, B> SameName<Alias<B>> for Digit<N, A> {
    type Then<Yes: Found> = Missing;
}

macro_rules! compare_digits {
    () => {};
    ($digit:literal $($later:literal)*) => {
        impl<A: SameName<B>, B> SameName<Digit<$digit, B>> for Digit<$digit, A> {
            type Then<Yes: Found> = A::Then<Yes>;
        }
        $(
            impl<A, B> SameName<Digit<$later, B>> for Digit<$digit, A> {
                type Then<Yes: Found> = Missing;
            }
            impl<A, B> SameName<Digit<$digit, B>> for Digit<$later, A> {
                type Then<Yes: Found> = Missing;
            }
        )*
        compare_digits!($($later)*);
    };
}

compare_digits!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// Something that can be searched for a column or an alias.
pub trait Find<Name> {
    /// The outcome.
    type Found: Found;
}

/// The outcome of a search.
pub trait Found {
    /// `Yes`, unless it is [`Missing`].
    type Either<Yes: Found, No: Found>: Found;
    /// The same, seen from outside the place `P`.
    type Inside<P: Place>: Found;
}

/// `A`, or else `B`.
pub type Or<A, B> = <A as Found>::Either<A, B>;

/// Nothing has the name.
pub enum Missing {}

/// Both sides of a join have it.
pub enum Clash {}

/// It is a column of `T`s, or the alias of a scope `T`, at the place `P`.
pub struct Hit<T, P>(PhantomData<(T, P)>);

impl Found for Missing {
    type Either<Yes: Found, No: Found> = No;
    type Inside<P: Place> = Missing;
}

impl Found for Clash {
    type Either<Yes: Found, No: Found> = Yes;
    type Inside<P: Place> = Clash;
}

impl<T, Q: Place> Found for Hit<T, Q> {
    type Either<Yes: Found, No: Found> = Yes;
    type Inside<P: Place> = Hit<T, (P, Q)>;
}

/// A [`Hit`].
pub trait Single {
    /// What was found.
    type Item;
    /// Where.
    type Place: Place;
}

impl<T, P: Place> Single for Hit<T, P> {
    type Item = T;
    type Place = P;
}

/// A leaf of a tree of pairs: the `T` at the place `P` is called `Name`.
pub struct Entry<Name, T, P>(PhantomData<(Name, T, P)>);

impl<Name, Own: SameName<Name>, T, P: Place> Find<Name> for Entry<Own, T, P> {
    type Found = Own::Then<Hit<T, P>>;
}

impl<Name> Find<Name> for () {
    type Found = Missing;
}

impl<Name, A: Find<Name>, B: Find<Name>> Find<Name> for (A, B) {
    type Found = Or<A::Found, B::Found>;
}

/// A tuple of sixteen trees holds each name in the one for its first digit, so a search skips the
/// others.
macro_rules! buckets {
    ([$($all:ident)*]) => {
        impl<Name, $($all),*> Find<Alias<Name>> for ($($all),*) {
            type Found = Missing;
        }
    };
    ([$($earlier:ident)*] $digit:literal $bucket:ident $($next:literal $later:ident)*) => {
        impl<Rest, $($earlier,)* $bucket: Find<Digit<$digit, Rest>>, $($later),*>
            Find<Digit<$digit, Rest>> for ($($earlier,)* $bucket, $($later),*)
        {
            type Found = $bucket::Found;
        }
        buckets!([$($earlier)* $bucket] $($next $later)*);
    };
}

buckets!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L 12 M 13 N 14 O 15 P);

impl<Name, R: Record<Entries: Find<Name>>> Find<Name> for R {
    type Found = <R::Entries as Find<Name>>::Found;
}

/// The steps between a struct's field and the query that names it.
pub trait Place {
    /// What those steps make of a column of `T`s.
    type View<T: Cell>: Cell;
    /// The number of columns that they put before it.
    const OFFSET: usize;
}

/// A field of a struct.
pub struct At<const POSITION: usize>;

impl<const POSITION: usize> Place for At<POSITION> {
    type View<T: Cell> = T;
    const OFFSET: usize = POSITION;
}

/// Behind the columns of `S`.
pub struct After<S>(PhantomData<S>);

impl<S: Scope> Place for After<S> {
    type View<T: Cell> = T;
    const OFFSET: usize = S::WIDTH;
}

/// On the outer side of a join, behind the column that tells whether there was a match.
pub struct Outer;

impl Place for Outer {
    type View<T: Cell> = Option<T::Base>;
    const OFFSET: usize = 1;
}

/// Under an `ungroup`.
pub struct Flat;

impl Place for Flat {
    type View<T: Cell> = T::Item;
    const OFFSET: usize = 0;
}

/// At `Q`, which is inside `P`.
impl<P: Place, Q: Place> Place for (P, Q) {
    type View<T: Cell> = P::View<Q::View<T>>;
    const OFFSET: usize = P::OFFSET + Q::OFFSET;
}

/// A place that an alias reaches into. It does not pass `ungroup`, which drops replaced lists.
pub trait Reachable: Place {}

impl<const POSITION: usize> Reachable for At<POSITION> {}
impl<S: Scope> Reachable for After<S> {}
impl Reachable for Outer {}
impl<P: Reachable, Q: Reachable> Reachable for (P, Q) {}

/// The result of a field access whose name means one column of `S`. The bound is on that result so
/// that an unknown name, which has failed there, gives no second error.
#[diagnostic::on_unimplemented(
    message = "this column name is on more than one side of a join",
    label = "this could be either side's",
    note = "name a side with `(alias 't table)` and write `t.column`"
)]
pub trait ColumnOf<S, Name> {
    /// The type of the struct's field.
    type Cell: Cell;
    /// Where it is.
    type Place: Place;
}

#[diagnostic::do_not_recommend]
impl<Name, T, S: Find<Name, Found: Single<Item: Cell>>> ColumnOf<S, Name> for Col<T> {
    type Cell = <S::Found as Single>::Item;
    type Place = <S::Found as Single>::Place;
}

/// A scope with one table of this alias.
#[diagnostic::on_unimplemented(
    message = "the name before this dot must be the alias of exactly one table",
    label = "no table has this alias here, or more than one has",
    note = "name a table with `(alias 't table)`; an alias lasts until outputs or `ungroup`",
    note = "the fields of a time are yyyy, mm, dd, dow, doy, hh, minute, ss, date and time"
)]
pub trait HasAlias<Name> {
    /// That table's scope.
    type Scope: Scope;
    /// Where it is.
    type Place: Place;
}

#[diagnostic::do_not_recommend]
impl<Name, S: Find<Name, Found: Single<Item: Scope, Place: Reachable>>> HasAlias<Name> for S {
    type Scope = <S::Found as Single>::Item;
    type Place = <S::Found as Single>::Place;
}
