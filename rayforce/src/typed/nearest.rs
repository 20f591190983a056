//! Embeddings with Rust types.

use rayforce_syntax::{Measure, Metric};

use super::cell::{NotNull, Nullability};
use super::expr::{Operands, Typed};
use super::record::Record;
use super::scope::Col;
use super::select::Clauses;
use crate::plan::nearest::{Nearest, Search};
use crate::plan::{Expr, Term};
use crate::query::{IndexOptions, Table, VectorIndex};
use crate::runtime::{Result, bail};

/// The plan's name for `_dist`, which no field has.
const DISTANCE: &str = "_dist'";

/// A type that holds a vector of floats: `[f32; N]`, `[f64; N]`, or a `Vec` of either.
#[diagnostic::on_unimplemented(
    message = "expected a vector of floats, found `{Self}`",
    label = "this needs a type such as `[f32; 384]`"
)]
pub trait Embedding {
    /// Its length, if the type says.
    const WIDTH: Option<usize>;
}

/// A vector that can be compared with an `Other`.
#[diagnostic::on_unimplemented(
    message = "cannot compare `{Self}` with `{Other}`",
    label = "expected two vectors of floats, of one length"
)]
pub trait SameWidth<Other> {}

macro_rules! embeddings {
    ($($float:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const N: usize> Embedding for [$float; N] {
            const WIDTH: Option<usize> = Some(N);
        }

        #[diagnostic::do_not_recommend]
        impl Embedding for Vec<$float> {
            const WIDTH: Option<usize> = None;
        }
    )*};
}

embeddings!(f32, f64);

#[diagnostic::do_not_recommend]
impl<A, B, const N: usize> SameWidth<[B; N]> for [A; N]
where
    Self: Embedding,
    [B; N]: Embedding,
{
}

#[diagnostic::do_not_recommend]
impl<A, B, const N: usize> SameWidth<Vec<B>> for [A; N]
where
    Self: Embedding,
    Vec<B>: Embedding,
{
}

#[diagnostic::do_not_recommend]
impl<A, Other: Embedding> SameWidth<Other> for Vec<A> where Self: Embedding {}

/// `(norm x)`.
pub fn norm_of<A: Embedding, N>(vector: Operands<(A,), (N,)>) -> Typed<f64, N> {
    Typed::new(Expr::measure(Measure::Norm, vector.0))
}

/// A measure of two vectors.
pub fn measure_of<A: SameWidth<B>, B, N: Nullability, M: Nullability>(
    measure: Measure,
    vectors: Operands<(A, B), (N, M)>,
) -> Typed<f64, N::Or<M>> {
    Typed::new(Expr::measure(measure, vectors.0))
}

/// `_dist`.
pub fn found_distance() -> Typed<f64, NotNull> {
    Typed::new(Expr::name(DISTANCE))
}

/// Stands for the vectors of an index, so that a query vector can be checked against them.
pub fn indexed_vectors<V>(_: &VectorIndex<V>) -> Typed<V, NotNull> {
    Typed::new(Expr::name(DISTANCE))
}

/// The vectors that are searched, and the one that is sought.
pub fn searchable<A: SameWidth<B>, B, N>(vectors: Operands<(A, B), N>) -> Vec<Expr> {
    vectors.0
}

impl Clauses {
    /// `nearest: (knn ..)`.
    pub fn exact(&mut self, vectors: &[Expr], metric: Metric, count: i64) {
        self.search(Search::Exact(vectors[0].clone(), metric), &vectors[1], count);
    }

    /// `nearest: (ann ..)`.
    pub fn indexed<V>(
        &mut self,
        vectors: &[Expr],
        index: &VectorIndex<V>,
        width: Option<i64>,
        count: i64,
    ) {
        self.search(Search::Indexed(index.hnsw.clone(), width), &vectors[1], count);
    }

    fn search(&mut self, search: Search, query: &Expr, count: i64) {
        match query.term() {
            Term::Param(query, _) => {
                self.nearest = Some(Nearest {
                    search,
                    query: query.clone(),
                    count,
                    distance: (DISTANCE.into(), false),
                })
            }
            Term::Invalid(error) => self.error = Some(error.clone()),
            _ => unreachable!("the macro passes a parameter"),
        }
    }
}

impl<S: Record> Table<S> {
    /// [`VectorIndex::build`] for a column that is chosen by its field.
    pub fn index<V: Embedding>(
        &self,
        field: impl FnOnce(S::Cols<()>) -> Col<V>,
        options: &IndexOptions,
    ) -> Result<VectorIndex<V>> {
        VectorIndex::build(self.chosen(field), options)?.typed()
    }
}

impl VectorIndex {
    /// The same index, for `rayfall!`. Fails if its vectors are not as long as a `V`.
    pub fn typed<V: Embedding>(self) -> Result<VectorIndex<V>> {
        match V::WIDTH.filter(|&width| self.nrows() > 0 && width != self.hnsw.width()) {
            Some(width) => {
                bail!(Length, "the index has vectors of {} numbers, not {width}", self.hnsw.width())
            }
            None => Ok(VectorIndex::of(self.hnsw)),
        }
    }
}
