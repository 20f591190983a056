//! The Rayforce side of `peers/vectors.py`, which makes its files and reads its lines.
//!
//! Its arguments are a metric, a width, and files of little-endian `f32` vectors, queries and the
//! `i32` rows of each query's ten nearest.

use std::time::Instant;

use rayforce::{
    Column, DataType, IndexOptions, Metric, Neighbour, Options, Runtime, Table, Value, VectorIndex,
    col,
};

fn numbers<T>(path: &str, number: fn([u8; 4]) -> T) -> Vec<T> {
    std::fs::read(path).unwrap().as_chunks().0.iter().map(|&bytes| number(bytes)).collect()
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let [metric, width, vectors, queries, truth] = &args[..] else {
        return println!("run benches/peers/vectors.py");
    };
    let (metric, width) = (Metric::from_name(metric).unwrap(), width.parse().unwrap());
    let (vectors, queries) =
        (numbers(vectors, f32::from_le_bytes), numbers(queries, f32::from_le_bytes));
    let vectors =
        Column::from_values(DataType::F32.list(), vectors.chunks(width).map(Value::vec)).unwrap();
    let truth = numbers(truth, i32::from_le_bytes);

    let start = Instant::now();
    let index = VectorIndex::build(&vectors, &IndexOptions::new().metric(metric)).unwrap();
    println!("build {}", start.elapsed().as_secs_f64());

    // The best of three passes over some of the queries.
    let time = |name: &str, count: usize, search: &dyn Fn(&[f32]) -> Vec<usize>| {
        let (mut seconds, mut found) = (f64::MAX, Vec::new());
        for _ in 0..3 {
            let start = Instant::now();
            found = queries.chunks(width).take(count).map(search).collect();
            seconds = seconds.min(start.elapsed().as_secs_f64());
        }
        let hits = found
            .iter()
            .zip(truth.chunks(10))
            .flat_map(|(found, truth)| found.iter().filter(|&&row| truth.contains(&(row as i32))));
        println!(
            "{name} {} {}",
            hits.count() as f64 / (10 * found.len()) as f64,
            found.len() as f64 / seconds
        );
    };
    let rows = |found: rayforce::Result<Vec<Neighbour>>| {
        found.unwrap().iter().map(|found| found.row).collect()
    };
    for candidates in std::iter::successors(Some(10), |count| Some(count + count / 4))
        .take_while(|&count| count < 400)
    {
        time("search", usize::MAX, &|query| rows(index.search_with(query, 10, candidates)));
    }
    time("default", usize::MAX, &|query| rows(index.search(query, 10)));

    let table = Table::from_columns([
        ("row", Column::from_iter(0..vectors.len() as i64)),
        ("vector", vectors),
    ])
    .unwrap();
    let one_thread = Options::new().runtime(&Runtime::builder().threads(1).build().unwrap());
    let run = |query: rayforce::Query| {
        let found = query.select_columns(["row"]).run_with(&one_thread).unwrap();
        found.column("row").unwrap().iter().map(|row| row.as_i64().unwrap() as usize).collect()
    };
    time("query", usize::MAX, &|query| run(table.query().nearest_by(&index, query, 10)));
    time("exact", 20, &|query| run(table.query().nearest(col("vector"), query, 10, metric)));
}
