//! Distances, exact search and the index, against plain loops.

use rayforce::lang::Session;
use rayforce::{
    Column, DataType, ErrorKind, IndexOptions, Metric, Neighbour, Table, Value, VectorIndex, col,
    lit,
};

use crate::random::Random;

const METRICS: [Metric; 3] = [Metric::Cosine, Metric::L2, Metric::InnerProduct];
const CLUSTERS: usize = 20;

fn noise(random: &mut Random, width: usize) -> Vec<f32> {
    (0..width).map(|_| random.between(-1000, 1000) as f32 / 1000.0).collect()
}

/// Row `i` is near the centre `i % CLUSTERS`.
fn clustered(seed: u64, count: usize, width: usize, spread: f32) -> Vec<Vec<f32>> {
    let (mut fixed, mut random) = (Random::new(0), Random::new(seed));
    let centres: Vec<_> = (0..CLUSTERS).map(|_| noise(&mut fixed, width)).collect();
    let near = |row: usize| {
        centres[row % CLUSTERS]
            .iter()
            .zip(noise(&mut random, width))
            .map(|(x, offset)| x + spread * offset)
            .collect()
    };
    (0..count).map(near).collect()
}

fn column(vectors: &[Vec<f32>]) -> Column {
    Column::from_values(DataType::F32.list(), vectors.iter().map(|vector| Value::vec(vector)))
        .unwrap()
}

fn plain(metric: Metric, a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| {
        a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
    };
    match metric {
        Metric::L2 => a
            .iter()
            .zip(b)
            .map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2))
            .sum::<f64>()
            .sqrt(),
        Metric::InnerProduct => -dot(a, b),
        Metric::Cosine if dot(a, a) * dot(b, b) == 0.0 => 1.0,
        Metric::Cosine => 1.0 - dot(a, b) / (dot(a, a).sqrt() * dot(b, b).sqrt()),
    }
}

fn floats(table: &Table, name: &str) -> Vec<f64> {
    table.column(name).unwrap().iter().map(|value| value.as_f64().unwrap()).collect()
}

#[test]
fn measures_and_exact_searches_agree_with_plain_loops() {
    for (seed, width) in [1, 3, 16, 37, 100].into_iter().enumerate() {
        for scale in [1.0, 1e-30, 1e30] {
            let mut random = Random::new(seed as u64);
            let mut vectors: Vec<Vec<f32>> = (0..90)
                .map(|_| noise(&mut random, width).iter().map(|x| x * scale).collect())
                .collect();
            vectors[7].fill(0.0);
            let (query, all) = (
                vectors.pop().unwrap(),
                column(&vectors[..70]).append(&column(&vectors[70..])).unwrap(),
            );
            let rows =
                Table::from_columns([("v", all.clone()), ("q", column(&vec![query.clone(); 89]))])
                    .unwrap();
            for metric in METRICS {
                let mut expected: Vec<f64> =
                    vectors.iter().map(|vector| plain(metric, vector, &query)).collect();
                let size = expected
                    .iter()
                    .fold(if metric == Metric::Cosine { 1.0 } else { 0.0 }, |size: f64, x| {
                        size.max(x.abs())
                    });
                let agree = |found: &[f64], expected: &[f64]| {
                    assert!(
                        found.len() == expected.len()
                            && found
                                .iter()
                                .zip(expected)
                                .all(|(a, b)| (a - b).abs() <= 1e-5 * size),
                        "{metric:?} {width} {scale}"
                    );
                };
                let measured = |other| match metric {
                    Metric::Cosine => col("v").cos_dist(other),
                    Metric::L2 => col("v").l2_dist(other),
                    Metric::InnerProduct => col("v").inner_prod(other) * -1,
                };
                let both = rows
                    .query()
                    .select([
                        ("stored", measured(lit(Value::vec(&query)))),
                        ("boxed", measured(col("q"))),
                    ])
                    .run()
                    .unwrap();
                agree(&floats(&both, "stored"), &expected);
                assert_eq!(floats(&both, "boxed"), floats(&both, "stored"));
                expected.sort_by(f64::total_cmp);
                agree(
                    &Vec::from_iter(
                        all.nearest(&query, 9, metric).unwrap().iter().map(|found| found.distance),
                    ),
                    &expected[..9],
                );
            }
        }
    }
}

/// The share of the true ten that searches find, among the rows that a condition keeps.
fn recall(
    table: &Table,
    index: &VectorIndex,
    metric: Metric,
    queries: &[Vec<f32>],
    [asked, meant]: [rayforce::Expr; 2],
) -> f64 {
    let (mut hits, mut all) = (0, 0);
    for query in queries {
        let truth =
            table.query().filter(meant.clone()).nearest(col("v"), query, 10, metric).run().unwrap();
        let found = table.query().filter(asked.clone()).nearest_by(index, query, 10);
        assert_eq!(found.filter(meant.clone()).run().unwrap().nrows(), truth.nrows());
        let farthest = *floats(&truth, "_dist").last().unwrap();
        hits += floats(&found.run().unwrap(), "_dist")
            .iter()
            .filter(|&&distance| distance <= farthest)
            .count();
        all += truth.nrows();
    }
    hits as f64 / all as f64
}

fn numbered(vectors: Column) -> Table {
    Table::from_columns([("id", Column::from_iter(0..vectors.len() as i64)), ("v", vectors)])
        .unwrap()
}

#[test]
fn default_searches_find_most_neighbours_under_any_filter_and_after_deletes() {
    const ROWS: usize = 10_000;
    let table = numbered(column(&clustered(1, ROWS, 16, 0.6)));
    // These are all near the first ten centres.
    let queries: Vec<_> = clustered(2, 50, 16, 0.6)
        .into_iter()
        .enumerate()
        .filter(|(row, _)| row % CLUSTERS < 10)
        .map(|(_, query)| query)
        .collect();
    let (scattered, cluster) = (col("id") * 7919 % 10_007, col("id") % CLUSTERS as i64);
    for metric in METRICS {
        let mut index =
            VectorIndex::build(table.column("v").unwrap(), &IndexOptions::new().metric(metric))
                .unwrap();
        for (name, kept) in [
            ("all", lit(true)),
            ("50%", scattered.clone().lt(5000)),
            ("20%", scattered.clone().lt(2000)),
            ("1%", scattered.clone().lt(100)),
            ("0.01%", scattered.clone().lt(1)),
            ("50%, far", cluster.clone().ge(10)),
            ("1%, far", cluster.clone().eq(15).and(scattered.clone().lt(2000))),
            ("0.01%, far", cluster.clone().eq(15).and(col("id").lt(40))),
        ] {
            let recall = recall(&table, &index, metric, &queries, [kept.clone(), kept]);
            assert!(recall >= 0.95, "{metric:?}, {name}: {recall}");
        }
        let before = index.clone();
        index.delete((0..ROWS).filter(|row| row * 7919 % 10_007 >= 5000)).unwrap();
        assert!(
            recall(&table, &index, metric, &queries, [lit(true), scattered.clone().lt(5000)])
                >= 0.95,
            "{metric:?}"
        );
        assert!(
            recall(&table, &before, metric, &queries, [lit(true), lit(true)]) >= 0.95,
            "{metric:?}"
        );
    }
}

#[test]
fn default_searches_fit_awkward_data() {
    let uniform = |seed, count| {
        Vec::from_iter(
            std::iter::repeat_n((), count)
                .scan(Random::new(seed), |random, ()| Some(noise(random, 96))),
        )
    };
    let shifted = |seed, count| {
        Vec::from_iter(
            clustered(seed, count, 8, 0.5)
                .iter()
                .map(|vector| vector.iter().map(|x| x + 5000.0).collect()),
        )
    };
    for (name, vectors, queries) in [
        ("no structure", uniform(1, 6000), uniform(2, 30)),
        ("wide enough for half bytes", clustered(1, 3000, 130, 0.8), clustered(2, 30, 130, 0.8)),
        (
            "clusters too tight for bytes",
            clustered(1, 4000, 16, 0.001),
            clustered(2, 30, 16, 0.001),
        ),
        ("far from the origin", shifted(1, 4000), shifted(2, 30)),
        (
            "many copies",
            clustered(1, 40, 8, 0.5).into_iter().cycle().take(4000).collect(),
            clustered(2, 30, 8, 0.5),
        ),
    ] {
        let table = numbered(column(&vectors));
        let index =
            VectorIndex::build(table.column("v").unwrap(), &IndexOptions::new().metric(Metric::L2))
                .unwrap();
        let recall = recall(&table, &index, Metric::L2, &queries, [lit(true), lit(true)]);
        assert!(recall >= 0.95, "{name}: {recall}");
    }
}

#[test]
fn an_index_grows_is_stored_and_serves_many_threads() {
    let (vectors, queries, dir) =
        (clustered(1, 3000, 12, 0.5), clustered(2, 20, 12, 0.5), tempfile::tempdir().unwrap());
    let mut index = VectorIndex::build(&column(&[]), &IndexOptions::new()).unwrap();
    assert_eq!(index.search(&queries[0], 3).unwrap(), []);
    vectors[..1500]
        .iter()
        .for_each(|vector| index.insert(&column(std::slice::from_ref(vector))).unwrap());
    index.delete([3, 3, 8]).and_then(|()| index.save(&dir)).unwrap();
    let answers = |index: &VectorIndex| -> Vec<Vec<Neighbour>> {
        queries.iter().map(|query| index.search_with(query, 5, 8).unwrap()).collect()
    };
    let (expected, mut mapped) = (answers(&index), VectorIndex::map(&dir).unwrap());
    std::thread::scope(|scope| {
        for index in [&mapped, &mapped, &mapped] {
            scope.spawn(|| assert_eq!(answers(index), expected));
        }
    });
    mapped.insert(&column(&vectors[1500..])).unwrap();
    assert_eq!(answers(&VectorIndex::load(&dir).unwrap()), expected);
    let live = col("id").ne(3).and(col("id").ne(8));
    assert!(
        recall(&numbered(column(&vectors)), &mapped, Metric::Cosine, &queries, [lit(true), live])
            >= 0.95
    );
    assert_eq!(mapped.search(&queries[0], usize::MAX).unwrap().len(), 2998);

    std::fs::remove_dir_all(dir.path().join("5")).unwrap();
    assert_eq!(VectorIndex::load(&dir).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn unfit_vectors_and_other_tables_are_named() {
    let mut session = Session::new();
    let setup = "(set e (list [1.0 0.0] [0.0 1.0] [1.0 1.0])) (set t (table [id v] (list [1 2 3] e))) (set h (hnsw-build e))
        (set near (fn [rows] (select {from: rows nearest: (ann h [1.0 0.0]) take: 1})))
        (set gaps (table [id v] (list [1 2 3] (list [1.0 0.0] null [1.0]))))";
    session.eval(setup).unwrap();
    for (text, kind, complaint) in [
        ("(near (xdesc t 'id))", ErrorKind::Domain, "another table"),
        ("(near (take t 2))", ErrorKind::Domain, "another table"),
        ("(near (union-all t t))", ErrorKind::Domain, "has changed"),
        (
            "(near (table [v] (list (list [1.0 0.0] [0.0 1.0] [1.0 1.5]))))",
            ErrorKind::Domain,
            "another table",
        ),
        ("(hnsw-build (list [1.0 0.0] (/ [0.0 1.0] 0)))", ErrorKind::Domain, "row 1 holds NaN"),
        ("(knn (list [1.0 0.0] (/ [0.0 1.0] 0)) [1 1] 1)", ErrorKind::Domain, "row 1 holds NaN"),
        ("(knn e (/ [0.0 1.0] 0) 1)", ErrorKind::Domain, "query vector may not hold NaN"),
        ("(ann h [1.0 0Nf] 1)", ErrorKind::Domain, "may not be null"),
        ("(hnsw-build (list [1.0 0.0] [1.0 0Nf]))", ErrorKind::Domain, "row 1 holds a null"),
        ("(hnsw-build gaps.v)", ErrorKind::Domain, "row 1 is null"),
        ("(knn (list [1.0 0.0] [1.0]) [1 1] 1)", ErrorKind::Type, "row 1 has 1 numbers"),
        ("(hnsw-insert h (list [1.0]))", ErrorKind::Type, "new vectors are 1"),
        ("(hnsw-delete h 3)", ErrorKind::Range, "no row 3"),
        ("(hnsw-build e 'l2 1)", ErrorKind::Domain, "M is from 2"),
        ("(select {from: t nearest: (knn id [1])})", ErrorKind::Type, "expected vectors"),
        ("(select {from: t nearest: (knn v [1 1]) take: 0})", ErrorKind::Domain, "at least 1"),
    ] {
        let error = session.eval(text).unwrap_err();
        assert!(error.kind() == kind && error.message().contains(complaint), "{text}: {error}");
    }
    for (text, expected) in [
        ("(at (select {from: gaps where: (== id 1) nearest: (knn v [1 1])}) 'id)", "[1]"),
        ("(at (select {from: gaps where: (< id 3) d: (norm v)}) 'd)", "[1.0 0Nf]"),
        ("(norm [3 0Nl])", "0Nf"),
        ("(at (near (update {from: t id: (* id 10)})) 'id)", "[10]"),
        (
            "(at (select {from: t where: (in id (select {from: t where: (> id 1) id: id})) nearest: (ann h [1.0 0.0])}) 'id)",
            "[3 2]",
        ),
        ("(at (ann (hnsw-delete (hnsw-insert h (list [2.0 0.1])) 0) [1 0] 2) '_rowid)", "[3 2]"),
    ] {
        assert_eq!(session.eval(text).unwrap(), session.eval(expected).unwrap(), "{text}");
    }
}
