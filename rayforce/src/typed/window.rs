//! `window` and `pivot`.

use std::marker::PhantomData;

use super::cell::Param;
use super::codec::to_value;
use super::expr::Typed;
use super::input::Input;
use super::private::rules::{Bucket, Sound};
use super::record::Record;
use super::select::{Clauses, Widened};
use crate::data::{Sym, Value};
use crate::plan::{Expr, Relation, Select, Step, Window, WindowFrame};
use crate::query::Query;
use crate::runtime::Result;

/// An order key whose values can be a `D` apart.
#[diagnostic::on_unimplemented(message = "`{D}` is no distance between two values of `{Self}`")]
pub trait Spans<D> {}

#[diagnostic::do_not_recommend]
impl<T: Bucket<D, Verdict = Sound>, D> Spans<D> for T {}

/// An end of `range:`, and the type of the order key.
pub struct RangeEnd<T, D>(Result<Value>, PhantomData<(T, D)>);

/// Pairs them, so that rustc infers neither from the other.
pub fn range_end<T, N, D: Param + ?Sized>(_: &Typed<T, N>, end: &D) -> RangeEnd<T, D::Cell> {
    RangeEnd(to_value(end), PhantomData)
}

/// The value of an end of `range:`.
pub fn distance<T: Spans<D>, D>(end: RangeEnd<T, D>) -> Result<Value> {
    end.0
}

/// The frame between two such ends.
pub fn range(start: Option<Result<Value>>, end: Option<Result<Value>>) -> Result<WindowFrame> {
    Ok(WindowFrame::Range(start.transpose()?, end.transpose()?))
}

/// `window`, with its partition as the keys of `clauses`.
pub fn window<S>(input: &Input<S>, clauses: Clauses, frame: Result<WindowFrame>) -> Widened<S> {
    let Select { by, order, outputs, .. } = clauses.select;
    let partition = by.into_iter().map(|(_, key)| key).collect();
    let step = frame.map_or_else(Step::Invalid, |frame| {
        Step::Window(Window { partition, order, frame, outputs })
    });
    Widened::new(input.0.clone(), input.0.relation.clone().then(step))
}

/// `pivot`.
pub fn pivot<S>(input: &Input<S>, index: &[Sym], across: Sym, value: Expr) -> Query {
    Query::from_relation(input.0.relation.clone().pivot(index.to_vec(), across, value))
}

/// `{into: R}` of a pivot. Its columns depend on the data, so a misfit fails the query.
pub fn pivot_into<R: Record>(pivot: &Query) -> Query<R> {
    pivot.typed().unwrap_or_else(|error| Query::from_relation(Relation::invalid(error)))
}
