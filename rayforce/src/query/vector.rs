//! Searches among embeddings.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use rayforce_syntax::Measure;
pub use rayforce_syntax::Metric;

use super::{Dynamic, Options, Query};
use crate::data::{Column, Value};
use crate::plan::Expr;
use crate::plan::nearest::{Nearest, Search};
use crate::runtime::{Context, Result, error};
use crate::store::tables::{Holding, bundle};
pub use crate::vector::Neighbour;
use crate::vector::distance::Numbers;
use crate::vector::{Hnsw, Probe, Settings, Vectors, exact};

/// How to build a [`VectorIndex`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct IndexOptions {
    settings: Settings,
    options: Options,
}

impl IndexOptions {
    /// Cosine distance, 16 links and 200 candidates.
    pub fn new() -> IndexOptions {
        IndexOptions::default()
    }

    /// Measures by this instead.
    pub fn metric(mut self, metric: Metric) -> IndexOptions {
        self.settings.metric = metric;
        self
    }

    /// HNSW's M, from 2 to 512: the links of each vector. In the lowest layer it may have twice as many.
    pub fn links(mut self, links: usize) -> IndexOptions {
        self.settings.links = links;
        self
    }

    /// HNSW's efc: how many candidates are sought for each vector's links.
    pub fn candidates(mut self, count: usize) -> IndexOptions {
        self.settings.build_width = count;
        self
    }

    /// Builds with these threads, memory and cancellation.
    pub fn with_options(self, options: Options) -> IndexOptions {
        IndexOptions { options, ..self }
    }
}

/// An HNSW index of a column of vectors of type `V`. Any number of threads may search it at once.
///
/// A clone is a cheap snapshot. The first change while one is alive copies the index.
///
/// ```
/// use rayforce::{Column, DataType, IndexOptions, Metric, Value, VectorIndex};
///
/// let points = [[0.0_f32, 0.0], [3.0, 4.0], [9.0, 9.0]].map(|point| Value::vec(&point));
/// let points = Column::from_values(DataType::F32.list(), points)?;
/// let index = VectorIndex::build(&points, &IndexOptions::new().metric(Metric::L2))?;
/// let nearest = index.search(&[3.0, 3.0], 1)?[0];
/// assert_eq!((nearest.row, nearest.distance), (1, 1.0));
/// # Ok::<(), rayforce::RayError>(())
/// ```
pub struct VectorIndex<V = Dynamic> {
    pub(crate) hnsw: Arc<Hnsw>,
    vectors: PhantomData<fn() -> V>,
}

const KIND: &str = "hnsw";

impl VectorIndex {
    /// Indexes a column of lists of numbers, in parallel. Fails, naming the row, on a vector that is
    /// null, holds a null, NaN or an infinity, or is of another length than the first.
    pub fn build(vectors: &Column, options: &IndexOptions) -> Result<VectorIndex> {
        Hnsw::build(&options.options.started().context(), vectors, options.settings)
            .map(|hnsw| VectorIndex::of(hnsw.into()))
    }

    /// Reads and checks an index that [`Self::save`] wrote.
    pub fn load(dir: impl AsRef<Path>) -> Result<VectorIndex> {
        VectorIndex::open(&Context::global(), dir.as_ref(), Holding::Copied)
    }

    /// Like [`Self::load`], but maps its files.
    pub fn map(dir: impl AsRef<Path>) -> Result<VectorIndex> {
        VectorIndex::open(&Context::global(), dir.as_ref(), Holding::Mapped)
    }

    pub(crate) fn open(ctx: &Context, dir: &Path, holding: Holding) -> Result<VectorIndex> {
        let (head, tables) = bundle::load(ctx, dir, KIND, holding)?;
        let hnsw = Hnsw::from_tables(ctx, &head, &tables);
        Ok(VectorIndex::of(
            hnsw.ok_or_else(|| {
                error!(Io, "{} is damaged: its tables do not make an index", dir.display())
            })?
            .into(),
        ))
    }
}

impl<V> VectorIndex<V> {
    /// The caller vouches that its vectors are of type `V`.
    pub(crate) fn of(hnsw: Arc<Hnsw>) -> VectorIndex<V> {
        VectorIndex { hnsw, vectors: PhantomData }
    }

    /// The number of rows that it knows, deleted ones included.
    pub fn nrows(&self) -> usize {
        self.hnsw.len()
    }

    /// About the `count` nearest rows, nearest first, with exact distances. It gives that many if it
    /// has them. How widely it looks was fitted to the data, for a recall above 0.95.
    pub fn search(&self, query: &[f32], count: usize) -> Result<Vec<Neighbour>> {
        self.search_among(query, count, None)
    }

    /// Like [`Self::search`], but keeps this many candidates, HNSW's ef. More are slower and surer.
    pub fn search_with(
        &self,
        query: &[f32],
        count: usize,
        candidates: usize,
    ) -> Result<Vec<Neighbour>> {
        self.search_among(query, count, Some(candidates))
    }

    fn search_among(
        &self,
        query: &[f32],
        count: usize,
        candidates: Option<usize>,
    ) -> Result<Vec<Neighbour>> {
        self.hnsw.search(
            &Context::global(),
            &Probe::new(Numbers::Single(query)),
            count,
            candidates.map(|count| count.max(1)),
            None,
        )
    }

    pub(crate) fn change(
        &mut self,
        ctx: &Context,
        change: impl FnOnce(&mut Hnsw) -> Result<()>,
    ) -> Result<()> {
        if Arc::get_mut(&mut self.hnsw).is_none() {
            self.hnsw = self.hnsw.copy(ctx)?.into();
        }
        change(Arc::get_mut(&mut self.hnsw).expect("nothing else has the copy"))
    }

    /// Adds the vectors of rows that were appended to its table. If it fails, it adds none.
    pub fn insert(&mut self, vectors: &Column) -> Result<()> {
        self.change(&Context::global(), |hnsw| hnsw.insert(&Context::global(), vectors))
    }

    /// No search finds these rows again. They stay in its table, and the others keep their numbers.
    pub fn delete(&mut self, rows: impl IntoIterator<Item = usize>) -> Result<()> {
        self.change(&Context::global(), |hnsw| hnsw.delete(&Vec::from_iter(rows)))
    }

    /// Saves it and its vectors in a directory, as a stored table is saved.
    pub fn save(&self, dir: impl AsRef<Path>) -> Result<()> {
        self.save_in(Context::global(), dir.as_ref())
    }

    pub(crate) fn save_in(&self, ctx: Context, dir: &Path) -> Result<()> {
        let (head, tables) = self.hnsw.to_tables()?;
        bundle::save(ctx, dir, KIND, head, &tables)
    }
}

impl<V> Clone for VectorIndex<V> {
    fn clone(&self) -> Self {
        VectorIndex::of(self.hnsw.clone())
    }
}

impl<V> fmt::Debug for VectorIndex<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<index of {} vectors of {} numbers>", self.nrows(), self.hnsw.width())
    }
}

impl Column {
    /// The `count` rows of a column of vectors that are nearest, nearest first, by measuring each.
    pub fn nearest(&self, query: &[f32], count: usize, metric: Metric) -> Result<Vec<Neighbour>> {
        let ctx = Context::global();
        exact::nearest(
            &ctx,
            &Vectors::new(&ctx, self)?,
            None,
            &Probe::new(Numbers::Single(query)),
            metric,
            count,
        )
    }
}

impl<S> Query<S> {
    /// Keeps the `count` rows whose `vectors` are nearest, nearest first, and adds their `_dist`.
    pub fn nearest(&self, vectors: Expr, query: &[f32], count: usize, metric: Metric) -> Query {
        self.searched(Search::Exact(vectors, metric), query, count)
    }

    /// Like [`Self::nearest`], through an index. This must be the index's table, or filters of it.
    pub fn nearest_by<V>(&self, index: &VectorIndex<V>, query: &[f32], count: usize) -> Query {
        self.searched(Search::Indexed(index.hnsw.clone(), None), query, count)
    }

    fn searched(&self, search: Search, query: &[f32], count: usize) -> Query {
        let (query, count) = (Value::vec(query), count.try_into().unwrap_or(i64::MAX));
        Query::from_relation(self.relation().clone().nearest(Nearest {
            search,
            query,
            count,
            distance: ("_dist".into(), true),
        }))
    }
}

/// A literal vector stands for itself here, and not for an item in each row.
impl Expr {
    /// The Euclidean length of each vector.
    pub fn norm(self) -> Expr {
        Expr::measure(Measure::Norm, vec![self])
    }

    /// The Euclidean distance between two vectors.
    pub fn l2_dist(self, other: Expr) -> Expr {
        Expr::measure(Measure::L2, vec![self, other])
    }

    /// One less the cosine of the angle between two vectors; 1 if either is zero.
    pub fn cos_dist(self, other: Expr) -> Expr {
        Expr::measure(Measure::Cosine, vec![self, other])
    }

    /// The inner product of two vectors.
    pub fn inner_prod(self, other: Expr) -> Expr {
        Expr::measure(Measure::Dot, vec![self, other])
    }
}
