//! A filter and a group-by on 1,000 rows, from writing the query to its result. If `C_ENGINE` names
//! that engine's binary, it runs the same query on the same rows.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use rayforce::lang::Session;
use rayforce::{Table, col, param};

use crate::{Trade, small_query, trades};

const TEXT: &str = "(select {from: t where: (> price floor) by: sym total: (sum qty)})";
const RUNS: usize = 10_000;
const ROUNDS: usize = 15;

/// The least of several rounds' means, in microseconds.
fn best(mut round: impl FnMut()) -> f64 {
    let timed = (0..ROUNDS).map(|_| {
        let start = Instant::now();
        round();
        start.elapsed()
    });
    timed.min().unwrap().as_secs_f64() * 1e6 / RUNS as f64
}

fn in_c_engine(binary: &str, table: &Table<Trade>) -> f64 {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("trades.csv");
    table.write_csv(&file).unwrap();
    let script = format!(
        "(set t (.csv.read [I64 SYM F64 I64 STR] {file:?}))\n(set floor 50.0)\n(set query (fn [] {TEXT}))\n\
         (println (min (map (fn [round] (timeit (times {RUNS} (query)))) (til {ROUNDS}))))\n"
    );
    let mut engine =
        Command::new(binary).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    engine.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = String::from_utf8(engine.wait_with_output().unwrap().stdout).unwrap();
    let millis = output.lines().rev().find_map(|line| line.trim().parse::<f64>().ok());
    millis.unwrap_or_else(|| panic!("{output}")) * 1e3 / RUNS as f64
}

pub fn run() {
    println!("| Symbols | `rayfall!` (µs) | Builder | Text | C engine |\n|--:|--:|--:|--:|--:|");
    for symbols in [10, 100] {
        let table = trades(1000, symbols);
        let typed = best(|| (0..RUNS).for_each(|_| drop(small_query(&table, 50.0).run().unwrap())));
        let built = best(|| {
            for _ in 0..RUNS {
                let dear = table.query().filter(col("price").gt(param(50.0)));
                dear.group_by(["sym"]).aggregate([("total", col("qty").sum())]).run().unwrap();
            }
        });
        let mut session = Session::new();
        session.set("t", table.clone());
        session.eval(&format!("(set floor 50.0) (set query (fn [] {TEXT}))")).unwrap();
        let text = best(|| drop(session.eval(&format!("(times {RUNS} (query))")).unwrap()));
        let peer = std::env::var("C_ENGINE").map(|binary| in_c_engine(&binary, &table));
        let peer = peer.map_or(String::new(), |micros| format!("{micros:.1}"));
        println!("| {symbols} | {typed:.1} | {built:.1} | {text:.1} | {peer} |");
    }
}
