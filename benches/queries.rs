//! Times `rayfall!` queries, planning included, on 1,000 and 10 million rows.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use rayforce::prelude::*;

#[derive(Table)]
struct Trade {
    time: Timestamp,
    sym: Sym,
    account: i64,
    price: f64,
    qty: i64,
    fee: Option<f64>,
    note: String,
}

fn trades(rows: usize) -> Table<Trade> {
    let syms: Vec<Sym> = (0..500).map(|n| format!("S{n}").into()).collect();
    let notes = ["open", "close", "block trade, reported late", "auction"];
    let mut state = 7_u64;
    let mut below = move |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let trade = |row| Trade {
        time: Timestamp::from_unix_nanos(1_700_000_000_000_000_000 + row as i64 * 2_000_000),
        sym: syms[below(syms.len())].clone(),
        account: below(rows / 50) as i64 * 1_000_003,
        price: 10.0 + below(100_000) as f64 / 100.0,
        qty: 1 + below(5_000) as i64,
        fee: (below(10) > 0).then(|| below(500) as f64 / 100.0),
        note: notes[below(notes.len())].into(),
    };
    (0..rows).map(trade).collect()
}

fn queries(criterion: &mut Criterion) {
    for rows in [1_000, 10_000_000] {
        let t = trades(rows);
        let mut group = criterion.benchmark_group("rayfall");
        group.throughput(Throughput::Elements(rows as u64)).sample_size(10);
        group.warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
        macro_rules! time {
            ($name:literal, $query:expr) => {
                group.bench_function(BenchmarkId::new($name, rows), |timer| {
                    timer.iter(|| $query.run().unwrap())
                });
            };
        }
        let floor = 500.0;
        time!(
            "filter-sum",
            rayfall!((select {from: t where: (> price #floor) v: (sum (* price qty))}))
        );
        time!("filter", rayfall!((select {from: t where: (< qty 50)})));
        time!("project", rayfall!((select {from: t net: (- (* price qty) (fill 0.0 fee))})));
        time!(
            "by-symbol",
            rayfall!((select {from: t where: (> price #floor) by: sym n: (count) v: (sum qty)}))
        );
        time!(
            "by-sparse-key",
            rayfall!((select {from: t by: account fees: (avg fee) high: (max price)}))
        );
        time!("by-string", rayfall!((select {from: t by: note n: (count)})));
        time!(
            "bars",
            rayfall!((select {from: t by: {sym: sym bar: (xbar time 0D00:05:00)} v: (wavg qty price)}))
        );
        time!("median", rayfall!((select {from: t by: sym mid: (med price)})));
        time!("top", rayfall!((select {from: t desc: price take: 10})));
        time!("sort", rayfall!((select {from: t sym: sym price: price asc: sym desc: price})));
        group.bench_function(BenchmarkId::new("rows-out", rows), |timer| {
            timer.iter(|| t.rows().map(|trade| trade.qty).sum::<i64>())
        });
        group.finish();
    }
}

criterion_group!(benches, queries);
criterion_main!(benches);
