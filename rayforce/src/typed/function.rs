//! Rust functions and closures in a query.

use std::error::Error;
use std::sync::Arc;

use super::cell::{Cell, Nullability, Param, Present};
use super::codec::{Lane, to_value};
use super::expr::Typed;
use super::shape::Shape;
use crate::data::{Value, Vector};
use crate::kernel::UserFunction;
use crate::plan::{Expr, Term};
use crate::runtime::{ErrorKind, RayError, Result};

type Failure = Box<dyn Error + Send + Sync>;
type Body = dyn Fn(&[&Vector<'_>], usize) -> Result<Value, Failure> + Send + Sync;

/// What a function in a query can return.
#[diagnostic::on_unimplemented(
    message = "a function in a query cannot return `{Self}`",
    label = "expected a column type, or an `Option` or a `Result` of one"
)]
pub trait Outcome {
    /// The type of its column.
    type Cell: Cell;

    /// Its value, or why there is none.
    fn into_value(self) -> Result<Value, Failure>;
}

#[diagnostic::do_not_recommend]
impl<T: Param> Outcome for T {
    type Cell = T::Cell;

    fn into_value(self) -> Result<Value, Failure> {
        Ok(to_value(&self)?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Param, E: Into<Failure>> Outcome for Result<T, E> {
    type Cell = T::Cell;

    fn into_value(self) -> Result<Value, Failure> {
        self.map_err(Into::into)?.into_value()
    }
}

fn apply(name: &'static str, args: Vec<(Expr, Shape)>, result: Shape, body: Box<Body>) -> Expr {
    let (args, params) = args.into_iter().map(|(arg, shape)| (arg, shape.dtype)).unzip();
    let failed = move |cause| RayError::caused_by(ErrorKind::Function, format!("`{name}`"), cause);
    let function = UserFunction {
        name: name.into(),
        params,
        result: result.column_type(),
        body: Box::new(move |args, lane| body(args, lane).map_err(failed)),
    };
    Expr::new(Term::Function(Arc::new(function)), args)
}

macro_rules! any_null {
    ($last:ty) => { $last };
    ($first:ty, $($rest:ty),*) => { <$first as Nullability>::Or<any_null!($($rest),*)> };
}

/// One function for each number of arguments, since only a plain `Fn` bound lets rustc infer the
/// parameters of a closure.
macro_rules! apply {
    ([$($earlier:tt)*]) => {};
    ([$($earlier:tt)*] $apply:ident $next:tt $($later:tt)*) => {
        apply!(@define $apply $($earlier)* $next);
        apply!([$($earlier)* $next] $($later)*);
    };
    (@define $apply:ident $(($at:tt $A:ident $N:ident))*) => {
        /// Calls `function` on each row where no argument is null.
        #[allow(clippy::type_complexity)]
        pub fn $apply<$($A: Present, $N: Nullability,)* R: Outcome>(
            name: &'static str,
            args: ($(Typed<$A, $N>,)*),
            function: impl for<'v> Fn($($A::Argument<'v>),*) -> R + Send + Sync + 'static,
        ) -> Typed<<R::Cell as Cell>::Base, any_null!($($N,)* <R::Cell as Cell>::Nulls)> {
            let body: Box<Body> = Box::new(move |vectors, lane| {
                let at = |index: usize| Lane::new(vectors[index], None, lane);
                function($($A::argument(at($at))),*).into_value()
            });
            let args = vec![$((args.$at.plan(), $A::PRESENT)),*];
            Typed::new(apply(name, args, R::Cell::SHAPE, body))
        }
    };
}

apply! {
    []
    apply1 (0 A0 N0) apply2 (1 A1 N1) apply3 (2 A2 N2) apply4 (3 A3 N3)
    apply5 (4 A4 N4) apply6 (5 A5 N5) apply7 (6 A6 N6) apply8 (7 A7 N7)
    apply9 (8 A8 N8) apply10 (9 A9 N9) apply11 (10 A10 N10) apply12 (11 A11 N11)
}
