//! Joins and subqueries.

use std::marker::PhantomData;
use std::sync::Arc;

use super::cell::{Cell, NotNull, Nullability, Nullable, Present};
use super::compound::{Aliased, Extended, Joined, Optional, RightKeys};
use super::expr::{Operands, Typed};
use super::input::{Input, Located, Wiring, leave};
use super::layout::free_name;
use super::lookup::{Entry, Outer, Place};
use super::private::rules::{Sound, kinds};
use super::record::Record;
use super::scope::Scope;
use super::select::{Clauses, Widened};
use super::tag::{Labels, Meets};
use super::update::with_columns;
use crate::data::Sym;
use crate::plan::{Expr, Join, JoinKind, Keys, Relation, Step, Subquery, Term, WindowJoin};
use crate::query::Query;

/// `(alias 'name table)`.
pub fn alias<Name, S: Scope>(table: &Query<S>) -> Query<Aliased<S::This, Name>> {
    Query::from_relation(table.relation().clone())
}

/// A type of left key that a right key of type `Right` can match.
#[diagnostic::on_unimplemented(
    message = "this join key is `{Self}` on the left but `{Right}` on the right",
    label = "the keys cannot be compared"
)]
pub trait JoinsWith<Right> {
    /// The type that holds the keys of both sides.
    type Either;
}

#[diagnostic::do_not_recommend]
impl<A: Present, B: Present> JoinsWith<B> for A
where
    A::Kind: kinds::Extreme<B::Kind, Verdict = Sound>,
    A::Tag: Meets<B::Tag, Tag: Labels<Common<A, B>>>,
{
    type Either = <<A::Tag as Meets<B::Tag>>::Tag as Labels<Common<A, B>>>::Chosen;
}

type Common<A, B> = <<A as Present>::Kind as kinds::Extreme<<B as Present>::Kind>>::Out;

/// Checks the two columns of a key. The result stands for the key of a full join, which is from
/// whichever side has the row.
pub fn join_key<A: JoinsWith<B>, B, N: Nullability, M: Nullability>(
    keys: Operands<(A, B), (N, M)>,
) -> Typed<A::Either, N::Or<M>> {
    Typed::new(keys.only())
}

/// The two sides of a join, and what makes their rows match.
pub struct Matching<A, B, K> {
    sides: Sides,
    types: PhantomData<(A, B, K)>,
}

struct Sides {
    inputs: [Arc<Wiring>; 2],
    keys: Keys,
    on: Option<Expr>,
}

/// Starts a join, in which every pair of rows matches.
pub fn matching<A, B>(left: &Input<A>, right: &Input<B>) -> Matching<A, B, ()> {
    let sides = Sides { inputs: [left.0.clone(), right.0.clone()], keys: Keys::new(), on: None };
    Matching { sides, types: PhantomData }
}

impl Sides {
    fn plain(&self, kind: JoinKind) -> Step {
        Step::Join(Join { kind, keys: self.keys.clone(), on: self.on.clone() })
    }

    fn asof(&self, inner: bool) -> Step {
        Step::AsofJoin { keys: self.keys.clone(), inner }
    }

    fn relations(&self) -> Vec<Relation> {
        self.inputs.iter().map(|input| input.relation.clone()).collect()
    }

    /// The join, and the names of both sides' columns. Each `outer` side gains one that is null
    /// only where it had no match.
    fn paired(&self, step: Step, outer: [bool; 2], from: Vec<Relation>) -> (Relation, Vec<Sym>) {
        let (mut names, mut inputs) = (Vec::new(), Vec::new());
        for ((input, mut relation), is_outer) in self.inputs.iter().zip(from).zip(outer) {
            if is_outer {
                let is_taken = |name: &Sym| self.inputs.iter().any(|it| it.names.contains(name));
                let flag = free_name(&format!("matched {}", inputs.len()).into(), "'", is_taken);
                relation = with_columns(relation, vec![(flag.clone(), true.into())]);
                names.push(flag);
            }
            names.extend_from_slice(&input.names);
            inputs.push(relation);
        }
        (Relation::new(step, inputs), names)
    }

    fn pairs<R: Scope>(&self, step: Step, is_outer: bool) -> Query<R> {
        let (joined, names) = self.paired(step, [false, is_outer], self.relations());
        leave(joined, &names, &[])
    }
}

/// The keys `K` of a right side that has become [`Optional`].
pub trait OuterKeys {
    /// The same list.
    type Keys: RightKeys;
}

impl OuterKeys for () {
    type Keys = ();
}

impl<K: OuterKeys, Name, P: Place> OuterKeys for (K, Entry<Name, (), P>) {
    type Keys = (K::Keys, Entry<Name, (), (Outer, P)>);
}

type LeftJoined<A, B, K> = Joined<A, Optional<B>, <K as OuterKeys>::Keys>;
type FullJoined<A, B, K, Merged> = Extended<LeftJoined<Optional<A>, B, K>, Merged, false>;
type WithKey<K, Name, P> = (K, Entry<Name, (), P>);

impl<A, B, K> Matching<A, B, K> {
    /// Adds a key. `Name` is what both sides call it, or else a name that no column has.
    pub fn key<Name, T, P, U, Q>(
        mut self,
        left: Located<T, P>,
        right: Located<U, Q>,
    ) -> Matching<A, B, WithKey<K, Name, Q>> {
        self.sides.keys.push((left.0, right.0));
        Matching { sides: self.sides, types: PhantomData }
    }

    /// `on:`.
    pub fn on(mut self, condition: Expr) -> Self {
        self.sides.on = Some(condition);
        self
    }
}

impl<A: Scope, B: Scope, K: RightKeys + OuterKeys> Matching<A, B, K> {
    /// What `on:` can name.
    pub fn pair(&self) -> Input<Joined<A, B, K>> {
        let sides = &self.sides;
        let (relation, names) =
            sides.paired(sides.plain(JoinKind::Inner), [false; 2], sides.relations());
        Input::new(Wiring { relation, layout: Joined::<A, B, K>::layout(), names })
    }

    /// `inner-join` and `cross-join`.
    pub fn inner(self) -> Query<Joined<A, B, K>> {
        self.sides.pairs(self.sides.plain(JoinKind::Inner), false)
    }

    /// `left-join`.
    pub fn left(self) -> Query<LeftJoined<A, B, K>> {
        self.sides.pairs(self.sides.plain(JoinKind::Left), true)
    }

    /// `asof-join`.
    pub fn asof(self) -> Query<LeftJoined<A, B, K>> {
        self.sides.pairs(self.sides.asof(false), true)
    }

    /// `inner-asof-join`.
    pub fn inner_asof(self) -> Query<Joined<A, B, K>> {
        self.sides.pairs(self.sides.asof(true), false)
    }

    /// `full-join`. `Merged` has a field for each left key, for the value from either side.
    pub fn full<Merged: Record>(
        mut self,
        _: PhantomData<Merged>,
    ) -> Query<FullJoined<A, B, K, Merged>> {
        // The join overwrites its left keys, so it is given copies.
        let copies = Merged::NAMES.iter().zip(&mut self.sides.keys).map(|(name, (key, _))| {
            (Sym::new(name.field), Expr::name(std::mem::replace(key, name.field.into())))
        });
        let (copies, mut inputs) = (copies.collect(), self.sides.relations());
        inputs[0] = with_columns(inputs[0].clone(), copies);
        let (joined, mut names) =
            self.sides.paired(self.sides.plain(JoinKind::Full), [true; 2], inputs);
        names.extend(self.sides.keys.into_iter().map(|(key, _)| key));
        leave(joined, &names, &[])
    }

    /// `semi-join`.
    pub fn semi(self) -> Query<A> {
        self.filter(JoinKind::Semi)
    }

    /// `anti-join`.
    pub fn anti(self) -> Query<A> {
        self.filter(JoinKind::Anti)
    }

    fn filter(self, kind: JoinKind) -> Query<A> {
        self.sides.inputs[0].keeping(Relation::new(self.sides.plain(kind), self.sides.relations()))
    }

    /// `window-join` and `window-join1`, with the outputs in `clauses`.
    pub fn window(self, bounds: [Expr; 2], prevailing: bool, clauses: Clauses) -> Widened<A> {
        let (inputs, outputs) = (self.sides.relations(), clauses.select.outputs);
        let join = WindowJoin { keys: self.sides.keys, bounds, prevailing, outputs };
        let [left, _] = self.sides.inputs;
        Widened::new(left, Relation::new(Step::WindowJoin(join), inputs))
    }

    /// `exists`.
    pub fn exists(self) -> Typed<bool, NotNull> {
        let Sides { inputs: [_, right], keys, on } = self.sides;
        let term = Term::Subquery(right.relation.clone(), Subquery::Exists { keys, on });
        Typed::new(Expr::new(term, Vec::new()))
    }
}

/// A row type with one column.
#[diagnostic::on_unimplemented(
    message = "this subquery must give exactly one column",
    label = "select one output, as in `(select {{from: t id: id}})`"
)]
pub trait OneColumn {
    /// Its type.
    type Cell: Cell;
}

/// A tree of one leaf.
pub trait Leaf {
    /// What is in it.
    type Cell: Cell;
}

impl<Name, T: Cell, P> Leaf for Entry<Name, T, P> {
    type Cell = T;
}

#[diagnostic::do_not_recommend]
impl<R: Record<Entries: Leaf>> OneColumn for R {
    type Cell = <R::Entries as Leaf>::Cell;
}

/// `(scalar query)`.
pub fn scalar<S: OneColumn>(query: &Query<S>) -> Typed<<S::Cell as Cell>::Base, Nullable> {
    Typed::new(query.scalar())
}

/// `(in x query)`, where the operands are `x` and the query's [`scalar`], and have been compared.
pub fn in_query<S, N>(operands: Operands<bool, N>, query: &Query<S>) -> Typed<bool, NotNull> {
    Typed::new(operands.only().in_query(query))
}
