//! The way into a step and out of it.
//!
//! The macro has decided which column each name means, so the binder must have no choice: on the
//! way in, a column that is named like one of the step's outputs is renamed. On the way out, the
//! columns get the names and order of the result's [`Layout`]. Renaming adds nothing to the plan.

use std::marker::PhantomData;
use std::sync::Arc;

use super::cell::Cell;
use super::expr::{Typed, TypedAs};
use super::layout::{Layout, free_name};
use super::lookup::{At, ColumnOf, HasAlias, Place};
use super::scope::{Columns, Scope};
use crate::data::Sym;
use crate::plan::{Expr, Relation, Select, Step};
use crate::query::Query;

/// The rows that a step reads, or the part `S` of them that is at the place `P`.
pub struct Input<S, P = At<0>>(pub(super) Arc<Wiring>, PhantomData<fn() -> (S, P)>);

/// An [`Input`] without its types.
pub(super) struct Wiring {
    pub(super) relation: Relation,
    pub(super) layout: Layout,
    /// The relation's name for each position of the layout.
    pub(super) names: Vec<Sym>,
}

impl<S, P> Input<S, P> {
    pub(super) fn new(wiring: impl Into<Arc<Wiring>>) -> Self {
        Input(wiring.into(), PhantomData)
    }
}

impl Wiring {
    pub(super) fn new(relation: &Relation, layout: Layout, taken: &[&str]) -> Wiring {
        let (mut names, mut relation) = (layout.columns(), relation.clone());
        if names.iter().any(|name| taken.contains(&name.as_str())) {
            let columns = names.clone();
            for position in (0..names.len()).filter(|&at| taken.contains(&columns[at].as_str())) {
                let is_taken = |name: &Sym| taken.contains(&name.as_str()) || names.contains(name);
                names[position] = free_name(&names[position], "'", is_taken);
            }
            relation = project(relation, &layout, &names, &columns);
        }
        Wiring { relation, layout, names }
    }

    fn grouped(relation: &Relation, layout: Layout, keys: &[&str], others: &[&str]) -> Wiring {
        match keys.iter().all(|key| layout.is_named_as_field(key)) {
            true => Wiring::new(relation, layout, others),
            false => Wiring::new(relation, layout, &[keys, others].concat()),
        }
    }

    /// The relation's name for the column that a bare name means.
    pub(super) fn name_of(&self, field: &str) -> Option<&Sym> {
        self.layout.find(field).map(|position| &self.names[position])
    }

    /// The relation's columns, in its order.
    pub(super) fn present(&self) -> Vec<Sym> {
        self.layout.order().map(|position| self.names[position].clone()).collect()
    }

    /// Ends a step that gives its input's columns.
    pub(super) fn keeping<S>(&self, result: Relation) -> Query<S> {
        Query::from_relation(arrange(result, &self.layout, &self.names, &self.present()))
    }
}

fn project(input: Relation, layout: &Layout, new: &[Sym], old: &[Sym]) -> Relation {
    let outputs = layout.order().map(|at| (new[at].clone(), Expr::name(&old[at]))).collect();
    input.then(Step::Select(Select { outputs, ..Select::default() }))
}

pub(super) fn arrange(
    result: Relation,
    layout: &Layout,
    names: &[Sym],
    present: &[Sym],
) -> Relation {
    let columns = layout.columns();
    match columns == names && layout.order().map(|position| &names[position]).eq(present) {
        true => result,
        false => project(result, layout, &columns, names),
    }
}

/// Ends a step. `names` has the `result`'s name for each position of `R`, and `present` all of its
/// columns in order, or none if they are not known.
pub(super) fn leave<R: Scope>(result: Relation, names: &[Sym], present: &[Sym]) -> Query<R> {
    Query::from_relation(arrange(result, &R::layout(), names, present))
}

/// Starts a step that has these outputs.
pub fn enter<S: Scope>(query: &Query<S>, outputs: &[&str]) -> Input<S::This> {
    Input::new(Wiring::new(query.relation(), S::layout(), outputs))
}

/// Starts a `select` with these keys that are bare columns, and these other keys and outputs. A key
/// that is the column of its own name leaves the binder no choice.
pub fn enter_select<S: Scope>(query: &Query<S>, keys: &[&str], others: &[&str]) -> Input<S::This> {
    Input::new(Wiring::grouped(query.relation(), S::layout(), keys, others))
}

/// Starts the right side of a join that has these outputs.
pub fn enter_beside<S: Scope, L>(
    query: &Query<S>,
    outputs: &[&str],
    left: &Input<L>,
) -> Input<S::This> {
    let taken = left.0.names.iter().map(Sym::as_str).chain(outputs.iter().copied());
    Input::new(Wiring::new(query.relation(), S::layout(), &taken.collect::<Vec<_>>()))
}

/// The columns that a step can name.
pub fn columns<S: Scope, P>(_: &Input<S, P>) -> S::Cols<()> {
    Columns::ALL
}

/// The table that an alias names.
pub fn side<Name, S: HasAlias<Name>>(input: &Input<S>) -> Input<S::Scope, S::Place> {
    Input::new(input.0.clone())
}

/// The column for a field of type `T` at the place `P`.
pub struct Located<T, P>(pub(super) Sym, PhantomData<fn() -> (T, P)>);

/// The column that a name means.
pub fn locate<Name, Field: ColumnOf<S, Name>, S, P: Place>(
    _: Field,
    input: &Input<S, P>,
) -> Located<Field::Cell, (P, Field::Place)> {
    Located(input.0.names[<(P, Field::Place)>::OFFSET].clone(), PhantomData)
}

/// A column's values.
pub fn column<T: Cell, P: Place>(column: &Located<T, P>) -> TypedAs<P::View<T>> {
    Typed::new(Expr::name(&column.0))
}
