//! Times stored tables: one day's query in stores of 1 and 365 days, and then the writes.
//!
//! `cargo bench --bench storage -- 1000 100000` gives the rows of a day to try.

use std::time::{Duration, Instant};

use rayforce::lang::Session;
use rayforce::prelude::*;
use rayforce::{Store, Value, col};

#[derive(Table)]
struct Trade {
    date: Date,
    id: i64,
    sym: Sym,
    price: f64,
    qty: i64,
}

const DAYS: i32 = 365;
const CHOSEN: i32 = 200;

fn date(day: i32) -> Date {
    Date::from_unix_days(20_000 + day)
}

fn trades(day: i32, rows: usize) -> Table<Trade> {
    let mut random = fastrand::Rng::with_seed(day as u64);
    let syms: Vec<Sym> = (0..500).map(|n| format!("S{n}").into()).collect();
    let trade = |id| Trade {
        date: date(day),
        id,
        sym: syms[random.usize(..syms.len())].clone(),
        price: random.f64() * 100.0,
        qty: random.i64(1..1000),
    };
    (0..rows as i64).map(trade).collect()
}

fn once<R>(work: impl FnOnce() -> R) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

/// The median of a third of a second of runs.
fn median<R>(mut work: impl FnMut() -> R) -> Duration {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || start.elapsed() < Duration::from_millis(300) {
        times.push(once(&mut work));
    }
    times.sort();
    times[times.len() / 2]
}

/// Opening, the first query, and then later ones through each interface.
fn read(root: &std::path::Path) -> [Duration; 5] {
    let (store, day) = (Trade::parted(root, "trades"), date(CHOSEN));
    let all = store.query().unwrap();
    let typed =
        || rayfall!((select {from: all where: (== date #day) by: sym total: (sum (* price qty)) }));
    let built = || {
        let rows = all.filter(col("date").eq(day));
        rows.group_by(["sym"]).aggregate([("total", (col("price") * col("qty")).sum())])
    };
    let mut session = Session::new();
    session.set("t", Table::load_parted(root, "trades").unwrap());
    session.set("day", Value::Date(day));
    let text = "(select {from: t where: (== date day) by: sym total: (sum (* price qty))})";
    [
        median(|| store.query().unwrap()),
        once(|| typed().run().unwrap()),
        median(|| typed().run().unwrap()),
        median(|| built().run().unwrap()),
        median(|| session.eval(text).unwrap()),
    ]
}

fn main() {
    let sizes: Vec<usize> = std::env::args().filter_map(|arg| arg.parse().ok()).collect();
    let dir = tempfile::tempdir().unwrap();
    for rows in if sizes.is_empty() { vec![1_000, 100_000] } else { sizes } {
        let [one, year] = ["one", "year"].map(|name| dir.path().join(format!("{name}-{rows}")));
        Trade::parted(&one, "trades").save(&trades(CHOSEN, rows)).unwrap();
        let store = Trade::parted(&year, "trades");
        (0..DAYS).for_each(|day| store.append(&trades(day, rows)).unwrap());

        println!("{rows} rows a day{:>12}{:>12}", "1 day", "365 days");
        let names = ["open", "first query", "rayfall!", "builder", "text"];
        for (name, (one, year)) in names.iter().zip(read(&one).into_iter().zip(read(&year))) {
            println!("  {name:12}{one:12.1?}{year:12.1?}{:8.2}x", year.div_duration_f64(one));
        }
        let (batch, day, mut id) = (trades(CHOSEN, 100), date(CHOSEN), 0);
        println!("  append 100 rows {:.1?}", median(|| store.append(&batch).unwrap()));
        let fix =
            |price| Table::from_iter([Trade { date: day, id: 7, sym: "S1".into(), price, qty: 1 }]);
        let upsert = || store.upsert(|c| (c.date, c.id), &fix(fastrand::f64())).unwrap();
        println!("  upsert 1 row    {:.1?}", median(upsert));
        let delete = || {
            id += 1;
            store
                .change(
                    |all| rayfall!((delete {from: all where: (and (== date #day) (== id #id))})),
                )
                .unwrap();
        };
        println!("  delete 1 row    {:.1?}", median(delete));
    }

    let (held, store): (_, Store<Trade>) =
        (trades(0, 10_000_000), Trade::splayed(dir.path().join("flat")));
    println!("10M rows, splayed\n  save {:.1?}", median(|| store.save(&held).unwrap()));
    println!("  map and check {:.1?}", median(|| store.load().unwrap()));
    for (name, all) in [("in memory", held.query()), ("mapped", store.query().unwrap())] {
        let totals = rayfall!((select {from: all by: sym total: (sum (* price qty))}));
        println!("  group-by {name} {:.1?}", median(|| totals.run().unwrap()));
    }
}
