//! `select`, and what the other steps share with it.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use super::cell::{Cell, Present};
use super::compound::Extended;
use super::expr::Operands;
use super::input::{Input, Located, Wiring, enter, leave};
use super::private::rules::Ordered;
use super::record::Record;
use super::scope::Scope;
use super::update::with_columns;
use crate::data::Sym;
use crate::plan::nearest::Nearest;
use crate::plan::{Expr, Relation, Select, SortKey, Step, Take};
use crate::query::{Query, Table};
use crate::runtime::{RayError, error};

/// What `from:` can read.
#[diagnostic::on_unimplemented(
    message = "`rayfall!` cannot read from `{Self}`",
    label = "expected a `Table<Row>` or a `Query<Row>`",
    note = "rows become a table with `.collect()`"
)]
pub trait Source {
    /// Its row type.
    type Row;

    /// A query of all its rows.
    fn to_query(&self) -> Query<Self::Row>;
}

#[diagnostic::do_not_recommend]
impl<S> Source for Table<S> {
    type Row = S;

    fn to_query(&self) -> Query<S> {
        self.query()
    }
}

#[diagnostic::do_not_recommend]
impl<S> Source for Query<S> {
    type Row = S;

    fn to_query(&self) -> Query<S> {
        self.clone()
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Source> Source for $pointer {
            type Row = T::Row;

            fn to_query(&self) -> Query<T::Row> {
                (**self).to_query()
            }
        }
    )*};
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

/// `from: table`.
pub fn source<T: Source<Row: Scope>>(table: &T) -> Query<<T::Row as Scope>::This> {
    Query::from_relation(table.to_query().relation().clone())
}

/// `(ungroup table)`.
pub fn ungroup<S: Scope>(table: &Query<S>) -> Query<S::Ungrouped> {
    let input = enter(table, &[]).0;
    // A list that an update has replaced must make no rows.
    let blank = |at: usize| (input.names[at].clone(), Expr::name(&input.names[at]).is_null());
    let blanks = input.layout.nameless().map(blank).collect();
    input.keeping(with_columns(input.relation.clone(), blanks).then(Step::Ungroup))
}

/// `(distinct table)`.
pub fn distinct<S: Scope>(table: &Query<S>) -> Query<S> {
    let layout = S::layout();
    let columns = layout.columns();
    table.distinct_by(layout.shown().iter().map(|&position| &columns[position]))
}

/// A type that `where:` takes.
#[diagnostic::on_unimplemented(
    message = "expected a condition, found `{Self}`",
    label = "`where:` needs `true` or `false` for each row"
)]
pub trait Truth {}

/// The kind of such a type.
pub trait TruthKind {}

impl TruthKind for bool {}

#[diagnostic::do_not_recommend]
impl<T: Present<Kind: TruthKind>> Truth for T {}

/// The plan of a `where:`.
pub fn condition<T: Truth, N>(test: Operands<(T,), N>) -> Expr {
    test.only()
}

/// The plan of a key to group or sort by.
pub fn key<T: Ordered, N>(key: Operands<(T,), N>) -> Expr {
    key.only()
}

/// The name of a column that is a key.
pub fn key_name<T: Cell<Base: Ordered>, P>(key: Located<T, P>) -> Sym {
    key.0
}

/// A number of rows.
#[diagnostic::on_unimplemented(message = "a number of rows needs an integer, not `{Self}`")]
pub trait RowCount {
    /// Its value.
    fn widen(&self) -> i128;
}

macro_rules! row_counts {
    ($($integer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl RowCount for $integer {
            fn widen(&self) -> i128 {
                *self as i128
            }
        }
    )*};
}

row_counts!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

#[diagnostic::do_not_recommend]
impl<T: RowCount> RowCount for &T {
    fn widen(&self) -> i128 {
        (**self).widen()
    }
}

/// A parameter of `take:` or `frame:`.
pub fn row_count<T: RowCount>(count: &T) -> i64 {
    count.widen().try_into().unwrap_or(i64::MAX)
}

/// The clauses of one `select`, or those that another step shares with it.
#[derive(Default)]
pub struct Clauses {
    pub(super) select: Select,
    pub(super) nearest: Option<Nearest>,
    pub(super) error: Option<RayError>,
}

impl Clauses {
    /// `where:`.
    pub fn filter(&mut self, condition: Expr) {
        self.select.filters.push(condition);
    }

    /// One key of `by:`.
    pub fn by(&mut self, name: &str, key: Expr) {
        self.select.by.push((name.into(), key));
    }

    /// One output.
    pub fn output(&mut self, name: &str, value: Expr) {
        self.select.outputs.push((name.into(), value));
    }

    /// One key of `asc:` or `desc:`.
    pub fn sort(&mut self, key: Expr, descending: bool) {
        self.select.order.push(SortKey::new(key, descending));
    }

    /// `take: count`.
    pub fn take(&mut self, count: i64) {
        self.select.take = Some(Take::signed(count));
    }

    /// `take: [start count]`.
    pub fn take_range(&mut self, start: i64, count: i64) {
        let size = |n: i64| usize::try_from(n).unwrap_or(usize::MAX);
        if start < 0 || count < 0 {
            self.error = Some(error!(Domain, "`take: [{start} {count}]` has a negative number"));
        }
        self.select.take = Some(Take::Range { start: size(start), count: size(count) });
    }

    /// The result, and its columns in order if they are known.
    pub(super) fn apply(mut self, input: &Wiring) -> (Relation, Vec<Sym>) {
        let Select { by, outputs, .. } = &self.select;
        let present = match (&by[..], &outputs[..]) {
            ([], []) => input.present(),
            (_, []) => Vec::new(),
            _ => by.iter().chain(outputs).map(|(name, _)| name.clone()).collect(),
        };
        let mut rows = input.relation.clone();
        if let Some(nearest) = self.nearest {
            let filters = std::mem::take(&mut self.select.filters);
            rows =
                rows.then(Step::Select(Select { filters, ..Select::default() })).nearest(nearest);
        }
        (rows.then(self.error.map_or(Step::Select(self.select), Step::Invalid)), present)
    }
}

pub(super) fn field_names<R: Record>() -> Vec<Sym> {
    R::NAMES.iter().map(|name| Sym::of_static(name.field)).collect()
}

/// A `select` with no outputs, which keeps its source's type.
pub fn select_rows<S: Scope>(input: &Input<S>, clauses: Clauses) -> Query<S> {
    let (result, present) = clauses.apply(&input.0);
    leave(result, &input.0.names, &present)
}

/// A `select` whose keys and outputs are the fields of `R`.
pub fn select<S, R: Record>(input: &Input<S>, clauses: Clauses, _row: PhantomData<R>) -> Query<R> {
    let (result, present) = clauses.apply(&input.0);
    leave(result, &field_names::<R>(), &present)
}

/// The result of a step that adds columns to rows of `S`, before it has a row type.
pub struct Widened<S> {
    pub(super) input: Arc<Wiring>,
    pub(super) result: Relation,
    rows: PhantomData<S>,
}

impl<S> Widened<S> {
    pub(super) fn new(input: Arc<Wiring>, result: Relation) -> Self {
        Widened { input, result, rows: PhantomData }
    }
}

/// Pairs each row with its new columns, which are the fields of `New`.
pub fn extend<S: Scope, New: Record>(
    step: Widened<S>,
    _new: PhantomData<New>,
) -> Query<Extended<S, New>> {
    leave(step.result, &[&step.input.names[..], &field_names::<New>()].concat(), &[])
}
