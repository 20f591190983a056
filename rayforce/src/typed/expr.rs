//! Expressions with Rust types.
//!
//! Every check takes its operands as one [`Operands`]. With two arguments, rustc would infer the
//! second from the first and report a bare mismatch; with one, it reports our words, at the operator.

use std::collections::{BTreeSet, HashSet};
use std::marker::PhantomData;

use rayforce_syntax::Builtin;

use super::cell::{Cell, NotNull, Nullability, Param, Present};
use super::codec::to_value;
use super::private::rules::{CastsTo, NullRule};
use super::tag::HasVariant;
use crate::data::{ColumnType, Sym, Value};
use crate::plan::{Expr, Term};
use crate::runtime::Result;

/// An expression whose values are `T`s, with the [`Nullability`] `N`.
pub struct Typed<T, N>(Expr, PhantomData<fn() -> (T, N)>);

/// The expression for a field of type `C`.
pub type TypedAs<C> = Typed<<C as Cell>::Base, <C as Cell>::Nulls>;

impl<T, N> Clone for Typed<T, N> {
    fn clone(&self) -> Self {
        Typed::new(self.plan())
    }
}

impl<T, N> Typed<T, N> {
    pub(super) fn new(expr: Expr) -> Self {
        Typed(expr, PhantomData)
    }

    /// The expression without its types.
    pub fn plan(&self) -> Expr {
        self.0.clone()
    }

    /// A mention of this expression by the name of its output.
    pub fn named(&self, name: &str) -> Self {
        Typed::new(Expr::name(name))
    }
}

/// The arguments of a call. `N` is a tuple of their nullabilities, and `T` one of their types until
/// a rule has replaced it with the type of the result.
pub struct Operands<T, N>(pub(super) Vec<Expr>, PhantomData<fn() -> (T, N)>);

impl<T, N> Operands<T, N> {
    pub(super) fn giving<Out>(self) -> Operands<Out, N> {
        Operands(self.0, PhantomData)
    }

    pub(super) fn only(mut self) -> Expr {
        self.0.remove(0)
    }
}

/// One operand.
pub fn one<A, N>(a: Typed<A, N>) -> Operands<(A,), (N,)> {
    Operands(vec![a.0], PhantomData)
}

/// Two operands.
pub fn two<A, B, N, M>(a: Typed<A, N>, b: Typed<B, M>) -> Operands<(A, B), (N, M)> {
    Operands(vec![a.0, b.0], PhantomData)
}

/// Three operands.
pub fn three<A, B, C, N, M, O>(
    a: Typed<A, N>,
    b: Typed<B, M>,
    c: Typed<C, O>,
) -> Operands<(A, B, C), (N, M, O)> {
    Operands(vec![a.0, b.0, c.0], PhantomData)
}

/// Calls a builtin whose rule took these operands. `R` is its rule for nulls, and `Empty` says
/// whether there may be no rows.
pub fn call<R: NullRule<N, Empty>, Empty, T, N>(
    builtin: Builtin,
    operands: Operands<T, N>,
) -> Typed<T, R::Out> {
    Typed::new(unchecked_call(builtin, operands.0))
}

/// The plan of a call.
pub fn unchecked_call(builtin: Builtin, args: Vec<Expr>) -> Expr {
    Expr::call(builtin, args)
}

/// A builtin with no argument, such as `(count)` or `(rank)`.
pub fn count_rows(builtin: Builtin) -> Typed<i64, NotNull> {
    Typed::new(Expr::call(builtin, Vec::new()))
}

/// `(as 'to x)`.
pub fn cast<To: Cell, A: CastsTo<To>, N>(x: Operands<(A,), (N,)>) -> Typed<To, N> {
    Typed::new(x.only().cast(To::SHAPE.dtype))
}

/// A collection under `by:`, typed as the list of its items.
pub fn listed<T: Present, N: Nullability>(items: Typed<T, N>) -> Typed<Vec<N::Of<T>>, NotNull> {
    Typed::new(items.0)
}

/// The field type for an output.
pub fn cell<T: Present, N: Nullability>(_: &Typed<T, N>) -> PhantomData<N::Of<T>> {
    PhantomData
}

/// A literal atom.
pub fn literal<T: Param + ?Sized>(value: &T) -> TypedAs<T::Cell> {
    Typed::new(to_value(value).map_or_else(Expr::invalid, Expr::literal))
}

/// `#value`.
pub fn param<T: Param + ?Sized>(value: &T) -> TypedAs<T::Cell> {
    Typed::new(slot(to_value(value).map(|value| (value, T::Cell::SHAPE.column_type()))))
}

/// A parameter of this type. One that no column can hold fails the query.
pub(super) fn slot(param: Result<(Value, ColumnType)>) -> Expr {
    let term = param.map_or_else(Term::Invalid, |(value, ty)| Term::Param(value, ty));
    Expr::new(term, Vec::new())
}

/// A [`Param`], or a decimal whose scale is not in its type.
#[diagnostic::on_unimplemented(
    message = "a query cannot take a value of type `{Self}`",
    label = "not a number, text, time or other column type",
    note = "a newtype or a fieldless enum needs `#[derive(Column)]`"
)]
pub trait AnyScale {
    /// The type of a column that holds it, but for the scale.
    type Cell: Cell;

    /// The parameter.
    fn plan(&self) -> Expr;
}

#[diagnostic::do_not_recommend]
impl<T: Param + ?Sized> AnyScale for T {
    type Cell = T::Cell;

    fn plan(&self) -> Expr {
        param(self).0
    }
}

/// `#value`, where its scale does not shape the result.
pub fn param_of_any_scale<T: AnyScale + ?Sized>(value: &T) -> TypedAs<T::Cell> {
    Typed::new(value.plan())
}

/// What `in` can search.
#[diagnostic::on_unimplemented(
    message = "`in` cannot search `{Self}`",
    label = "expected a slice, an array, a `Vec` or a set of a column type"
)]
pub trait ValueSet {
    /// The type of its items.
    type Item: Cell;

    /// The parameter.
    fn plan(&self) -> Expr;
}

macro_rules! value_sets {
    ($([$($generics:tt)*] $set:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Param, $($generics)*> ValueSet for $set {
            type Item = T::Cell;

            fn plan(&self) -> Expr {
                param(self).0
            }
        }
    )*};
}

value_sets! {
    [] [T];
    [] Vec<T>;
    [const N: usize] [T; N];
    [] BTreeSet<T>;
    [H] HashSet<T, H>;
}

#[diagnostic::do_not_recommend]
impl<S: ValueSet + ?Sized> ValueSet for &S {
    type Item = S::Item;

    fn plan(&self) -> Expr {
        S::plan(self)
    }
}

/// `[item ..]` as the set of `in`, typed by its items.
pub fn literal_set<T: Param>(items: &[T]) -> TypedAs<T::Cell> {
    Typed::new(literal(items).0)
}

/// `#items` as the set of `in`, typed by its items.
pub fn param_set<S: ValueSet + ?Sized>(items: &S) -> TypedAs<S::Item> {
    Typed::new(items.plan())
}

/// Checks a text literal that hashes to `NAME` against the operand beside it, and gives the type
/// that it has there as a symbol.
pub fn variant<const NAME: u64, T: Present<Variants = E>, E: HasVariant<NAME>, N>(
    _: &Typed<T, N>,
) -> PhantomData<E::Literal<T, Sym>> {
    PhantomData
}

/// A symbol, with the type that [`variant`] found.
pub fn as_variant<T>(symbol: Typed<Sym, NotNull>, _: PhantomData<T>) -> Typed<T, NotNull> {
    Typed::new(symbol.0)
}

/// The nullability that `count` takes.
#[diagnostic::on_unimplemented(
    message = "`count` of a column that may be null would count its nulls too",
    label = "this may be null",
    note = "write `(count)` for the rows, or `(count-valid x)` for the values"
)]
pub trait Countable {}

#[diagnostic::do_not_recommend]
impl Countable for NotNull {}

/// Refuses to count what may be null.
pub fn countable<T, N: Countable>(x: Operands<(T,), (N,)>) -> Typed<T, N> {
    Typed::new(x.only())
}

/// The nullability of a parameter that `==` and `!=` take.
#[diagnostic::on_unimplemented(
    message = "comparing with an `Option` would match the null rows when it is `None`",
    label = "this is an `Option`",
    note = "write `(nil? x)` to find nulls, or `(or (nil? #p) (== x (must #p)))` for an optional filter"
)]
pub trait Definite {}

#[diagnostic::do_not_recommend]
impl Definite for NotNull {}

/// Refuses to test equality with an optional parameter.
pub fn definite<T, N: Definite>(x: Operands<(T,), (N,)>) -> Typed<T, N> {
    Typed::new(x.only())
}
