//! What a service asks of the engine. Name some parts to run only those:
//! `cargo bench --bench service -- small stopping`.

mod load;
mod memory;
mod small;
mod stopping;

use std::time::Duration;

use rayforce::prelude::*;

#[derive(Table)]
struct Trade {
    id: i64,
    sym: Sym,
    price: f64,
    qty: i64,
    note: String,
}

fn trade(random: &mut fastrand::Rng, id: usize, symbols: usize) -> Trade {
    const SYMBOLS: [&str; 10] = ["A", "B", "C", "D", "E", "F", "G", "H", "I", "J"];
    let sym = match random.usize(..symbols) {
        few @ ..10 => SYMBOLS[few].into(),
        many => format!("S{many}").into(),
    };
    let (price, qty) = (random.f64() * 100.0, random.i64(1..1000));
    Trade { id: id as i64, sym, price, qty, note: ["open", "close"][id % 2].into() }
}

fn trades(rows: usize, symbols: usize) -> Table<Trade> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..rows).map(|id| trade(&mut random, id, symbols)).collect()
}

fn small_query(trades: &Table<Trade>, floor: f64) -> Query {
    rayfall!((select {from: trades where: (> price #floor) by: sym total: (sum qty)})).to_dynamic()
}

/// The median, the 99th percentile and the greatest.
fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |share: usize| times[(times.len() - 1) * share / 100];
    format!("median {:.1?}, p99 {:.1?}, worst {:.1?}", at(50), at(99), at(100))
}

/// A size that Linux reports of this process, such as `VmRSS`, in MiB.
fn mebibytes(name: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this needs Linux");
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let parts: [(&str, fn()); 5] = [
        ("memory", memory::run),
        ("small", small::run),
        ("appends", load::appends),
        ("latency", load::latency),
        ("stopping", stopping::run),
    ];
    for (name, run) in parts {
        if args.is_empty() || args.iter().any(|arg| arg == name) {
            println!("\n{name}");
            run();
        }
    }
}
