//! The row types of graph steps, and what a step needs to know of the rows before it: the node that
//! they are at, and the aliases that they hand on.

use std::marker::PhantomData;

use crate::data::DataType;
use crate::typed::codec::RowReader;
use crate::typed::compound::{
    Aliased, Either, Extended, Inside, Joined, Optional, RightKeys, Ungrouped,
};
use crate::typed::into::NoColumns;
use crate::typed::layout::Layout;
use crate::typed::lookup::{
    After, Alias, At, Clash, Digit, Entry, Find, Found, Missing, Or, Outer, Place,
};
use crate::typed::record::{Readable, Record};
use crate::typed::scope::{Columns, Scope};

/// What comes before the dot in `_edge.column`, or in a pattern's `variable.column`.
pub trait Prefix {
    /// As a query finds it.
    type Name;
    /// As the binder spells it, with its dot.
    const TEXT: &'static str;
}

/// The columns of `S`, which only a name with the prefix `P` means.
pub struct Dotted<S, P>(PhantomData<(S, P)>);

/// The columns of `S`, which only its aliases reach.
pub struct Hidden<S>(PhantomData<S>);

/// The result of a graph step: its `Own` columns, and the aliases that it has `Kept`. `Here` is the
/// [`Trail::Reached`].
pub struct Stepped<Own, Kept, Here>(PhantomData<(Own, Kept, Here)>);

#[diagnostic::do_not_recommend]
impl<S: Scope, P: Prefix> Scope for Dotted<S, P> {
    type This = Self;
    type Cols<Next: Columns> = Next;
    type Ungrouped = Ungrouped<Self>;
    const WIDTH: usize = S::WIDTH;

    fn layout() -> Layout {
        S::layout().hidden(P::TEXT)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Scope> Scope for Hidden<S> {
    type This = Self;
    type Cols<Next: Columns> = Next;
    type Ungrouped = Ungrouped<Self>;
    const WIDTH: usize = S::WIDTH;

    fn layout() -> Layout {
        S::layout().hidden("")
    }
}

#[diagnostic::do_not_recommend]
impl Scope for NoColumns {
    type This = Self;
    type Cols<Next: Columns> = Next;
    type Ungrouped = Self;
    const WIDTH: usize = 0;

    fn layout() -> Layout {
        Layout::of(&[])
    }
}

#[diagnostic::do_not_recommend]
impl<Own: Scope, Kept: Scope, Here> Scope for Stepped<Own, Kept, Here> {
    type This = Self;
    type Cols<Next: Columns> = Own::Cols<Next>;
    type Ungrouped = Ungrouped<Self>;
    const WIDTH: usize = Own::WIDTH + Kept::WIDTH;

    fn layout() -> Layout {
        Own::layout().joined(Kept::layout(), &[])
    }
}

impl<Name, S, P: Prefix> Find<Name> for Dotted<S, P>
where
    Entry<P::Name, S, At<0>>: Find<Name>,
{
    type Found = <Entry<P::Name, S, At<0>> as Find<Name>>::Found;
}

impl<const N: u8, Rest, S> Find<Digit<N, Rest>> for Hidden<S> {
    type Found = Missing;
}

impl<Name, S: Find<Alias<Name>>> Find<Alias<Name>> for Hidden<S> {
    type Found = S::Found;
}

impl<Name, Own: Scope + Find<Name>, Kept: Find<Name>, Here> Find<Name>
    for Stepped<Own, Kept, Here>
{
    type Found = Or<Own::Found, Inside<Kept::Found, After<Own>>>;
}

#[diagnostic::do_not_recommend]
impl<S: Readable, P: Prefix> Readable for Dotted<S, P> {
    type Row = S::Row;

    fn dtypes() -> Vec<DataType> {
        S::dtypes()
    }

    #[inline]
    fn read_row(row: RowReader<'_>) -> S::Row {
        S::read_row(row)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Readable> Readable for Hidden<S> {
    type Row = ();

    fn dtypes() -> Vec<DataType> {
        S::dtypes()
    }

    fn read_row(_: RowReader<'_>) {}
}

#[diagnostic::do_not_recommend]
impl Readable for NoColumns {
    type Row = ();

    fn dtypes() -> Vec<DataType> {
        Vec::new()
    }

    fn read_row(_: RowReader<'_>) {}
}

#[diagnostic::do_not_recommend]
impl<Own: Readable, Kept: Readable, Here> Readable for Stepped<Own, Kept, Here> {
    type Row = Own::Row;

    fn dtypes() -> Vec<DataType> {
        [Own::dtypes(), Kept::dtypes()].concat()
    }

    #[inline]
    fn read_row(row: RowReader<'_>) -> Own::Row {
        Own::read_row(row)
    }
}

/// Rows that a traversal can follow. A node is found as a pair: its type, and its key's name.
pub trait Trail: Scope {
    /// The node that a graph step has brought them to.
    type Reached: Found;
    /// The node that they are, by a `#[key]`.
    type Keyed: Found;
    /// Their columns that have an alias.
    type Kept: Scope;

    /// The positions of those.
    fn kept() -> Vec<usize>;
}

fn after(offset: usize, positions: Vec<usize>) -> impl Iterator<Item = usize> {
    positions.into_iter().map(move |position| offset + position)
}

impl<R: Record> Trail for R {
    type Reached = Missing;
    type Keyed = R::Keyed;
    type Kept = NoColumns;

    fn kept() -> Vec<usize> {
        Vec::new()
    }
}

impl<S: Trail, Name> Trail for Aliased<S, Name> {
    type Reached = S::Reached;
    type Keyed = S::Keyed;
    type Kept = Hidden<Self>;

    fn kept() -> Vec<usize> {
        (0..S::WIDTH).collect()
    }
}

impl<S: Trail> Trail for Optional<S> {
    type Reached = S::Reached;
    type Keyed = S::Keyed;
    type Kept = Optional<S::Kept>;

    fn kept() -> Vec<usize> {
        (0..Outer::OFFSET).chain(after(Outer::OFFSET, S::kept())).collect()
    }
}

type Only<A, B> = Either<A, Either<B, Clash, A>, B>;

impl<A: Trail, B: Trail, Keys: RightKeys> Trail for Joined<A, B, Keys> {
    type Reached = Only<A::Reached, B::Reached>;
    type Keyed = Only<A::Keyed, B::Keyed>;
    type Kept = Joined<A::Kept, B::Kept, ()>;

    fn kept() -> Vec<usize> {
        A::kept().into_iter().chain(after(A::WIDTH, B::kept())).collect()
    }
}

impl<S: Trail, New: Scope, const PAIRED: bool> Trail for Extended<S, New, PAIRED> {
    type Reached = S::Reached;
    type Keyed = S::Keyed;
    type Kept = S::Kept;

    fn kept() -> Vec<usize> {
        S::kept()
    }
}

impl<S: Trail> Trail for Ungrouped<S> {
    type Reached = S::Reached;
    type Keyed = S::Keyed;
    type Kept = NoColumns;

    fn kept() -> Vec<usize> {
        Vec::new()
    }
}

impl<Own: Scope, Kept: Scope, Here: Found> Trail for Stepped<Own, Kept, Here> {
    type Reached = Here;
    type Keyed = Missing;
    type Kept = Kept;

    fn kept() -> Vec<usize> {
        (Own::WIDTH..Self::WIDTH).collect()
    }
}
