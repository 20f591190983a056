//! The row types that steps make of other row types.

use std::marker::PhantomData;

use super::codec::RowReader;
use super::layout::Layout;
use super::lookup::{After, At, Clash, Entry, Find, Flat, Found, Or, Outer, Place};
use super::record::{Readable, Record};
use super::scope::{Columns, Scope};
use crate::data::DataType;

type FoundIn<S, Name> = <S as Find<Name>>::Found;
pub(super) type Inside<F, P> = <F as Found>::Inside<P>;
pub(super) type Either<F, Yes, No> = <F as Found>::Either<Yes, No>;

/// The rows of `S`, whose columns may also be called `alias.column`.
pub struct Aliased<S, Alias>(PhantomData<(S, Alias)>);

#[diagnostic::do_not_recommend]
impl<S: Scope, Alias> Scope for Aliased<S, Alias> {
    type This = Self;
    type Cols<Next: Columns> = S::Cols<Next>;
    type Ungrouped = Ungrouped<Self>;
    const WIDTH: usize = S::WIDTH;

    fn layout() -> Layout {
        S::layout()
    }
}

impl<Name, S: Find<Name>, Alias> Find<Name> for Aliased<S, Alias>
where
    Entry<Alias, S, At<0>>: Find<Name>,
{
    type Found = Or<FoundIn<Entry<Alias, S, At<0>>, Name>, S::Found>;
}

#[diagnostic::do_not_recommend]
impl<S: Readable, Alias> Readable for Aliased<S, Alias> {
    type Row = S::Row;

    fn dtypes() -> Vec<DataType> {
        S::dtypes()
    }

    #[inline]
    fn read_row(row: RowReader<'_>) -> S::Row {
        S::read_row(row)
    }
}

/// The outer side of a join. Its first column is null where there was no match.
pub struct Optional<S>(PhantomData<S>);

#[diagnostic::do_not_recommend]
impl<S: Scope> Scope for Optional<S> {
    type This = Self;
    type Cols<Next: Columns> = S::Cols<Next>;
    type Ungrouped = Ungrouped<Self>;
    const WIDTH: usize = Outer::OFFSET + S::WIDTH;

    fn layout() -> Layout {
        S::layout().optional()
    }
}

impl<Name, S: Find<Name>> Find<Name> for Optional<S> {
    type Found = Inside<S::Found, Outer>;
}

#[diagnostic::do_not_recommend]
impl<S: Readable> Readable for Optional<S> {
    type Row = Option<S::Row>;

    fn dtypes() -> Vec<DataType> {
        [vec![DataType::B8], S::dtypes()].concat()
    }

    #[inline]
    fn read_row(row: RowReader<'_>) -> Option<S::Row> {
        row.at(0).is_valid().then(|| S::read_row(row.skip(Outer::OFFSET)))
    }
}

/// A list of a join's right keys. One that is called like its left key has that name in the list.
pub trait RightKeys {
    /// Their positions in the right side.
    fn positions() -> Vec<usize>;
}

impl RightKeys for () {
    fn positions() -> Vec<usize> {
        Vec::new()
    }
}

impl<Earlier: RightKeys, Name, P: Place> RightKeys for (Earlier, Entry<Name, (), P>) {
    fn positions() -> Vec<usize> {
        [Earlier::positions(), vec![P::OFFSET]].concat()
    }
}

/// Pairs of an `A` and a `B`.
pub struct Joined<A, B, Keys>(PhantomData<(A, B, Keys)>);

#[diagnostic::do_not_recommend]
impl<A: Scope, B: Scope, Keys: RightKeys> Scope for Joined<A, B, Keys> {
    type This = Self;
    type Cols<Next: Columns> = A::Cols<B::Cols<Next>>;
    type Ungrouped = Ungrouped<Self>;
    const WIDTH: usize = A::WIDTH + B::WIDTH;

    fn layout() -> Layout {
        A::layout().joined(B::layout(), &Keys::positions())
    }
}

/// A name that both sides have is a clash, unless it is a key, which is the left's.
impl<Name, A, B, Keys> Find<Name> for Joined<A, B, Keys>
where
    A: Scope + Find<Name>,
    B: Find<Name>,
    Keys: Find<Name>,
{
    type Found = Either<
        A::Found,
        Either<B::Found, Either<Keys::Found, A::Found, Clash>, A::Found>,
        Inside<B::Found, After<A>>,
    >;
}

#[diagnostic::do_not_recommend]
impl<A: Readable, B: Readable, Keys: RightKeys> Readable for Joined<A, B, Keys> {
    type Row = (A::Row, B::Row);

    fn dtypes() -> Vec<DataType> {
        [A::dtypes(), B::dtypes()].concat()
    }

    #[inline]
    fn read_row(row: RowReader<'_>) -> Self::Row {
        (A::read_row(row), B::read_row(row.skip(A::WIDTH)))
    }
}

/// The rows of `S` with the columns of `New`, which hide any of the same name. They come out as
/// pairs if `PAIRED`; a full join's keys, which each side has already, do not.
pub struct Extended<S, New, const PAIRED: bool = true>(PhantomData<(S, New)>);

#[diagnostic::do_not_recommend]
impl<S: Scope, New: Scope, const PAIRED: bool> Scope for Extended<S, New, PAIRED> {
    type This = Self;
    type Cols<Next: Columns> = New::Cols<S::Cols<Next>>;
    type Ungrouped = Ungrouped<Self>;
    const WIDTH: usize = S::WIDTH + New::WIDTH;

    fn layout() -> Layout {
        S::layout().extended(New::layout())
    }
}

impl<Name, S, New, const PAIRED: bool> Find<Name> for Extended<S, New, PAIRED>
where
    S: Scope + Find<Name>,
    New: Find<Name>,
{
    type Found = Or<Inside<New::Found, After<S>>, S::Found>;
}

#[diagnostic::do_not_recommend]
impl<S: Readable, New: Record> Readable for Extended<S, New> {
    type Row = (S::Row, New);

    fn dtypes() -> Vec<DataType> {
        [S::dtypes(), New::dtypes()].concat()
    }

    #[inline]
    fn read_row(row: RowReader<'_>) -> Self::Row {
        (S::read_row(row), New::read(row.skip(S::WIDTH)))
    }
}

#[diagnostic::do_not_recommend]
impl<S: Readable, Keys: Record> Readable for Extended<S, Keys, false> {
    type Row = S::Row;

    fn dtypes() -> Vec<DataType> {
        [S::dtypes(), Keys::dtypes()].concat()
    }

    #[inline]
    fn read_row(row: RowReader<'_>) -> S::Row {
        S::read_row(row)
    }
}

/// The rows of `S` after `ungroup`. They need outputs or an `into:` to become Rust values.
pub struct Ungrouped<S>(PhantomData<S>);

#[diagnostic::do_not_recommend]
impl<S: Scope> Scope for Ungrouped<S> {
    type This = Self;
    type Cols<Next: Columns> = S::Cols<Next>;
    type Ungrouped = Ungrouped<Self>;
    const WIDTH: usize = S::WIDTH;

    fn layout() -> Layout {
        S::layout()
    }
}

impl<Name, S: Find<Name>> Find<Name> for Ungrouped<S> {
    type Found = Inside<S::Found, Flat>;
}
