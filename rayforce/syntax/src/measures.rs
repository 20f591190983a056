//! The functions of embeddings, and the `nearest:` clause.

use crate::error::refuse;
use crate::forms::name;
use crate::{Argument, Name, Node, Resolved, Span, SyntaxError, resolve};

/// A number that one or two vectors give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// `norm`.
    Norm,
    /// `l2-dist`.
    L2,
    /// `cos-dist`.
    Cosine,
    /// `inner-prod`.
    Dot,
}

impl Measure {
    /// Its name in Rayfall.
    pub fn name(self) -> &'static str {
        ["norm", "l2-dist", "cos-dist", "inner-prod"][self as usize]
    }

    /// The measure of this name.
    pub fn from_name(name: &str) -> Option<Measure> {
        [Measure::Norm, Measure::L2, Measure::Cosine, Measure::Dot]
            .into_iter()
            .find(|measure| measure.name() == name)
    }

    /// The number of its vectors.
    pub fn arity(self) -> usize {
        if self == Measure::Norm { 1 } else { 2 }
    }
}

/// What a search means by near.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Metric {
    /// One less the cosine of the angle. A zero vector is at 1 from all.
    #[default]
    Cosine,
    /// The Euclidean distance.
    L2,
    /// The inner product, negated.
    InnerProduct,
}

impl Metric {
    /// What to say of a name that is no metric.
    pub const USAGE: &str = "a metric is `'cosine`, `'l2` or `'ip`";

    /// Its name in Rayfall.
    pub fn name(self) -> &'static str {
        ["cosine", "l2", "ip"][self as usize]
    }

    /// The metric of this name.
    pub fn from_name(name: &str) -> Option<Metric> {
        [Metric::Cosine, Metric::L2, Metric::InnerProduct]
            .into_iter()
            .find(|metric| metric.name() == name)
    }
}

/// The value of `nearest:`.
#[derive(Clone, Debug)]
pub struct Nearest<'n, S> {
    /// How the rows are found.
    pub search: Search<'n, S>,
    /// The vector that they are near.
    pub query: &'n Node<S>,
}

/// The two ways to search.
#[derive(Clone, Debug)]
pub enum Search<'n, S> {
    /// `(knn vectors query [metric])`.
    Exact(Resolved<'n, S>, Option<Argument<'n, S, Name<'n, S>>>),
    /// `(ann index query [ef])`.
    Indexed(&'n Node<S>, Option<&'n Node<S>>),
}

impl<'n, S: Span> Nearest<'n, S> {
    /// The rows that it keeps when there is no `take:`.
    pub const COUNT: i64 = 10;

    pub(crate) fn parse(node: &'n Node<S>) -> Result<Self, SyntaxError<S>> {
        let (search, query) = match node.as_call() {
            Some(("knn", [vectors, query, rest @ ..])) if rest.len() < 2 => {
                (Search::Exact(resolve(vectors)?, rest.first().map(name)), query)
            }
            Some(("ann", [index, query, rest @ ..])) if rest.len() < 2 => {
                (Search::Indexed(index, rest.first()), query)
            }
            _ => refuse!(
                Domain,
                node.span,
                "`nearest:` takes `(knn column query [metric])` or `(ann index query [ef])`"
            ),
        };
        Ok(Nearest { search, query })
    }
}
