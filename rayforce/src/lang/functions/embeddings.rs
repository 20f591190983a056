//! Distances, searches and indexes.

use rayforce_syntax::{Measure, Metric};

use super::arguments::{self, expected, integer, symbol, vector};
use super::files::{count, readable, writable};
use super::natives;
use super::system::record;
use crate::data::{Column, Frame, Handle, Value};
use crate::exec::measure;
use crate::lang::Session;
use crate::query::{IndexOptions, VectorIndex};
use crate::runtime::{Result, error};
use crate::store::tables::Holding;
use crate::vector::{Neighbour, Probe, Vectors, exact};

natives! {
    "norm" [1] |session, args| measure::of(&session.context(), Measure::Norm, args), "`(norm x)`: the Euclidean length of a vector, or of each in a list.";
    "l2-dist" [2] |session, args| measure::of(&session.context(), Measure::L2, args), "`(l2-dist a b)`: the Euclidean distance; either may be a list of vectors.";
    "cos-dist" [2] |session, args| measure::of(&session.context(), Measure::Cosine, args), "`(cos-dist a b)`: 1 less the cosine of the angle; either may be a list of vectors.";
    "inner-prod" [2] |session, args| measure::of(&session.context(), Measure::Dot, args), "`(inner-prod a b)`: the inner product; either may be a list of vectors.";
    "knn" [3 to 4] knn, "`(knn vectors q k ['cosine|'l2|'ip])`: the `_rowid` and `_dist` of the k nearest.";
    "ann" [3 to 4] ann, "`(ann index q k [ef])`: `knn` through an index, which keeps ef candidates.";
    "hnsw-build" [1 to 4] build, "`(hnsw-build vectors [metric [M [efc]]])`: an index, with 16 links and 200 candidates by default.";
    "hnsw-insert" [2] insert, "`(hnsw-insert index vectors)`: the index with these rows after its own.";
    "hnsw-delete" [2] delete, "`(hnsw-delete index rows)`: the index, which never finds these rows.";
    "hnsw-info" [1] info, "`(hnsw-info index)`: a dict of its sizes and settings.";
    "hnsw-save" [2] |session, args| index(&args[0])?.save_in(session.context(), writable(session, &args[1])?).map(|()| Value::NULL), "`(hnsw-save index dir)`: stores an index and its vectors.";
    "hnsw-load" [1] |session, args| open(session, &args[0], Holding::Copied), "`(hnsw-load dir)`: a stored index, read into memory.";
    "hnsw-map" [1] |session, args| open(session, &args[0], Holding::Mapped), "`(hnsw-map dir)`: a stored index, mapped.";
    "hnsw-free" [1] |_, args| arguments::free(&args[0], KIND), "`(hnsw-free index)`: releases an index now; using it afterwards is an error.";
}

const KIND: &str = "index";

impl<V> From<VectorIndex<V>> for Value {
    fn from(index: VectorIndex<V>) -> Value {
        Value::Handle(Handle::new(KIND, <VectorIndex>::of(index.hnsw)))
    }
}

pub(in crate::lang) fn index(value: &Value) -> Result<VectorIndex> {
    arguments::held(value, KIND)
}

pub(in crate::lang) fn metric(name: Option<&str>) -> Result<Metric> {
    name.map_or(Some(Metric::default()), Metric::from_name)
        .ok_or_else(|| error!(Domain, "{}", Metric::USAGE))
}

fn metric_argument(name: Option<&Value>) -> Result<Metric> {
    metric(name.map(symbol).transpose()?.map(|name| &**name))
}

fn table(found: Vec<Neighbour>) -> Result<Value> {
    let (rows, distances): (Vec<i64>, Vec<f64>) =
        found.iter().map(|found| (found.row as i64, found.distance)).unzip();
    Frame::new([("_rowid".into(), rows.into()), ("_dist".into(), distances.into())])
        .map(Value::Table)
}

fn knn(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (ctx, metric) = (session.context(), metric_argument(args.get(3))?);
    let vectors = Vectors::new(&ctx, vector(&args[0])?)?;
    table(exact::nearest(
        &ctx,
        &vectors,
        None,
        &Probe::query(&args[1])?,
        metric,
        count(&args[2], 1)?,
    )?)
}

fn ann(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (index, width) = (index(&args[0])?, args.get(3).map(|width| count(width, 1)).transpose()?);
    table(index.hnsw.search(
        &session.context(),
        &Probe::query(&args[1])?,
        count(&args[2], 1)?,
        width,
        None,
    )?)
}

fn build(session: &mut Session, args: &[Value]) -> Result<Value> {
    let options = IndexOptions::new()
        .with_options(session.options.clone())
        .metric(metric_argument(args.get(1))?);
    let [links, candidates] =
        [2, 3].map(|at| args.get(at).map(|setting| count(setting, 1)).transpose());
    let options = candidates?
        .into_iter()
        .fold(links?.into_iter().fold(options, IndexOptions::links), IndexOptions::candidates);
    VectorIndex::build(vector(&args[0])?, &options).map(Value::from)
}

fn insert(session: &mut Session, args: &[Value]) -> Result<Value> {
    let (ctx, mut index, vectors) = (session.context(), index(&args[0])?, vector(&args[1])?);
    index.change(&ctx, |hnsw| hnsw.insert(&ctx, vectors)).map(|()| index.into())
}

fn delete(session: &mut Session, args: &[Value]) -> Result<Value> {
    let rows = arguments::as_vector(&args[1])
        .map_or(vec![args[1].clone()], |rows: &Column| rows.iter().collect());
    let rows = rows
        .iter()
        .map(|row| usize::try_from(integer(row)?).map_err(|_| expected("a row number", row)));
    let (mut index, rows) = (index(&args[0])?, rows.collect::<Result<Vec<_>>>()?);
    index.change(&session.context(), |hnsw| hnsw.delete(&rows)).map(|()| index.into())
}

fn info(_: &mut Session, args: &[Value]) -> Result<Value> {
    let (hnsw, number) = (index(&args[0])?.hnsw, |count: usize| Value::I64(count as i64));
    Ok(record([
        ("nrows", number(hnsw.live_count())),
        ("dim", number(hnsw.width())),
        ("metric", Value::Sym(hnsw.settings.metric.name().into())),
        ("nlayers", number(hnsw.layer_count())),
        ("M", number(hnsw.settings.links)),
        ("efc", number(hnsw.settings.build_width)),
    ]))
}

fn open(session: &Session, dir: &Value, holding: Holding) -> Result<Value> {
    VectorIndex::open(&session.context(), readable(session, dir)?, holding).map(Value::from)
}
