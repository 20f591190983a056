//! Times changes of one row, planning included, to tables of 100,000 and 10 million rows. Each
//! change is made to the result of the one before.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use rayforce::{Column, Query, Sym, Table, col};

const BATCH: usize = 100_000;

/// The rows with these ids. Both `id` and the pair of `desk` and `name` are keys.
fn accounts(ids: impl Iterator<Item = usize> + Clone) -> Table {
    let columns: [(&str, Column); 5] = [
        ("id", ids.clone().map(|id| id as i64 * 1_000_003).collect()),
        ("desk", ids.clone().map(|id| Sym::from(format!("D{}", id % 100))).collect()),
        ("name", ids.clone().map(|id| format!("account number {}", id / 100)).collect()),
        ("balance", ids.clone().map(|id| id as f64 / 8.0).collect()),
        ("limit", ids.map(|id| (id % 10 > 0).then_some(id as i64 % 5_000)).collect()),
    ];
    Table::from_columns(columns).unwrap()
}

fn one(id: usize) -> Query {
    accounts(id..id + 1).query()
}

/// A row below `len`, far from that of the step before.
fn scattered(step: usize, len: usize) -> usize {
    step.wrapping_mul(2_654_435_761) % len
}

fn changes(criterion: &mut Criterion) {
    for rows in [100_000, 10_000_000] {
        let base = accounts(0..rows);
        let mut group = criterion.benchmark_group("changes");
        group.sample_size(10);
        group.warm_up_time(Duration::from_secs(2)).measurement_time(Duration::from_secs(1));
        let mut time = |name: &str, change: &dyn Fn(&Table, usize) -> Query| {
            // The first change builds the index.
            let (mut table, mut step) = (change(&base, 0).run().unwrap(), 0);
            group.bench_function(BenchmarkId::new(name, rows), |timer| {
                timer.iter(|| {
                    step += 1;
                    table = change(&table, step).run().unwrap();
                })
            });
            table
        };
        let insert = |table: &Table, _| table.query().insert(&one(table.nrows()));
        let replace = |table: &Table, step, keys: &[&str]| {
            table.query().upsert(keys.iter().copied(), &one(scattered(step, table.nrows())))
        };
        time("insert", &insert);
        time("upsert-new", &|table, _| table.query().upsert(["id"], &one(table.nrows())));
        let changed = time("upsert-known", &|table, step| replace(table, step, &["id"]));
        time("upsert-two-keys", &|table, step| replace(table, step, &["desk", "name"]));
        time("alternate", &|table, step| match step % 2 {
            0 => replace(table, step, &["id"]),
            _ => insert(table, step),
        });
        let batch = accounts((0..BATCH).map(|step| scattered(step, 2 * rows))).query();
        time("upsert-batch", &|_, _| base.query().upsert(["id"], &batch));
        // A computed key has no index yet.
        let unindexed = base.query().select([("id", col("id") + 1)]);
        time("first-upsert", &|_, _| unindexed.upsert(["id"], &one(0).select_columns(["id"])));
        for (name, table) in [("scan-unchanged", &base), ("scan-changed", &changed)] {
            let totals = [("balance", col("balance").sum()), ("limit", col("limit").sum())];
            time(name, &|_, _| table.query().select(totals.clone()));
        }

        let (mut column, row) = (base.column("balance").unwrap().clone(), Column::from(vec![1.0]));
        group.bench_function(BenchmarkId::new("column-append", rows), |timer| {
            timer.iter(|| column = column.append(&row).unwrap())
        });
        group.finish();
    }
}

criterion_group!(benches, changes);
criterion_main!(benches);
