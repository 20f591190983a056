//! `into: Struct`.
//!
//! The struct's fields are a balanced tree of types. Each output strikes its field from the tree,
//! and the source must supply those that are left.

use std::marker::PhantomData;

use super::cell::Cell;
use super::input::{Input, Wiring, leave};
use super::layout::Name;
use super::lookup::{Find, Hit, Missing, Place};
use super::record::Record;
use super::select::{Clauses, Widened, select};
use crate::data::Sym;
use crate::plan::Expr;
use crate::query::Query;

/// A struct that `into:` can name.
#[diagnostic::on_unimplemented(
    message = "`into:` needs a struct with `#[derive(Table)]`, and `{Self}` is not one"
)]
pub trait Target {
    /// The struct itself. If it is no target this is unknown, which silences later checks.
    type Row: Record;
    /// Nested pairs, with a marker type for each field.
    type Fields;
}

/// A struct with a field whose name hashes to `NAME`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no field of this name",
    label = "not a field of `{Self}`"
)]
pub trait Has<const NAME: u64> {
    /// The field's type.
    type Cell;
    /// The way to it in [`Target::Fields`].
    type Path;
}

/// The way into the first half of a tree, then `Rest`. A way ends with `()`.
pub struct FirstHalf<Rest>(PhantomData<Rest>);

/// The way into the second half.
pub struct SecondHalf<Rest>(PhantomData<Rest>);

/// A tree with a field at the end of `Path`.
pub trait Strike<Path> {
    /// The tree with `()` in that field's place.
    type Rest;
}

impl<Field> Strike<()> for Field {
    type Rest = ();
}

impl<A: Strike<Path>, B, Path> Strike<FirstHalf<Path>> for (A, B) {
    type Rest = (A::Rest, B);
}

impl<A, B: Strike<Path>, Path> Strike<SecondHalf<Path>> for (A, B) {
    type Rest = (A, B::Rest);
}

/// A column type that a field of type `Field` can hold.
#[diagnostic::on_unimplemented(
    message = "this column is `{Self}` but the field is `{Field}`",
    note = "`fill` and `must` remove an `Option`, and `as` converts"
)]
pub trait Fits<Field> {}

#[diagnostic::do_not_recommend]
impl<T> Fits<T> for T {}

#[diagnostic::do_not_recommend]
impl<T> Fits<Option<T>> for T {}

/// The outcome of a search that has found a column for a field of type `Field`.
pub trait Supplies<Field> {}

impl<T: Cell, P: Place<View<T>: Fits<Field>>, Field> Supplies<Field> for Hit<T, P> {}

/// A tree whose remaining fields are all supplied by `S`. The derive implements it for each
/// field's marker, so that the error can name the field.
pub trait FilledBy<S> {}

#[diagnostic::do_not_recommend]
impl<S> FilledBy<S> for () {}

impl<S, A: FilledBy<S>, B: FilledBy<S>> FilledBy<S> for (A, B) {}

/// What is left of the source beside aggregates.
pub enum NoColumns {}

impl<Name> Find<Name> for NoColumns {
    type Found = Missing;
}

/// A struct `R`, and the tree of its fields that have no column yet.
pub struct Unfilled<R, Fields>(PhantomData<(R, Fields)>);

/// Starts to fill `R`.
pub fn target<R: Target>() -> Unfilled<R::Row, R::Fields> {
    Unfilled(PhantomData)
}

/// An output of type `C` for a field of type `T`, which is at `Path`.
pub struct Assignment<C, T, Path>(PhantomData<(C, T, Path)>);

/// Finds the field for an output.
pub fn into_field<const NAME: u64, R: Has<NAME>, Fields, C>(
    _: &Unfilled<R, Fields>,
    _: PhantomData<C>,
) -> Assignment<C, R::Cell, R::Path> {
    Assignment(PhantomData)
}

/// Gives a field its output.
pub fn assign<C: Fits<T>, T, Path, R, Fields: Strike<Path>>(
    _: &Unfilled<R, Fields>,
    _: Assignment<C, T, Path>,
) -> Unfilled<R, Fields::Rest> {
    Unfilled(PhantomData)
}

/// A `select` whose keys and outputs must be all the fields of `R`.
pub fn select_exactly<Fields: FilledBy<NoColumns>, S, R: Record>(
    input: &Input<S>,
    clauses: Clauses,
    _: Unfilled<R, Fields>,
) -> Query<R> {
    select(input, clauses, PhantomData)
}

/// A `select` whose source fills the fields of `R` that it does not list.
pub fn select_filling<Fields: FilledBy<S>, S, R: Record>(
    input: &Input<S>,
    mut clauses: Clauses,
    _: Unfilled<R, Fields>,
) -> Query<R> {
    let outputs = &mut clauses.select.outputs;
    let listed: Vec<&str> = outputs.iter().map(|(name, _)| name.as_str()).collect();
    let names = sources(R::NAMES, &listed, &input.0);
    // With no outputs, every column comes out already.
    if !listed.is_empty() {
        let unlisted = names.iter().filter(|name| !listed.contains(&name.as_str()));
        let unlisted: Vec<_> = unlisted.map(|name| (name.clone(), Expr::name(name))).collect();
        outputs.extend(unlisted);
    }
    let (result, present) = clauses.apply(&input.0);
    leave(result, &names, &present)
}

/// A step that has added the `listed` columns, and whose source fills the other fields of `R`.
pub fn extend_into<Fields: FilledBy<S>, S, R: Record>(
    step: Widened<S>,
    listed: &[&str],
    _: Unfilled<R, Fields>,
) -> Query<R> {
    leave(step.result, &sources(R::NAMES, listed, &step.input), &[])
}

/// The output or the source column for each field.
fn sources(fields: &[Name], listed: &[&str], input: &Wiring) -> Vec<Sym> {
    let source = |&Name { field, .. }: &Name| match input.name_of(field) {
        Some(column) if !listed.contains(&field) => column.clone(),
        _ => field.into(),
    };
    fields.iter().map(source).collect()
}
