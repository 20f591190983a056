//! Writers and readers at once.

use std::sync::atomic::{AtomicBool, Ordering};

use rayforce::{Store, Table, Value, col};

use super::table;

#[test]
fn a_snapshot_outlives_the_files_that_it_has_not_yet_read() {
    let (dir, rows) = (tempfile::tempdir().unwrap(), table("(table [s n] (list [a b] [1 2]))"));
    rows.save_splayed(&dir, None).unwrap();
    let snapshot = Table::load_splayed(&dir, None).unwrap();
    snapshot.query().head(1).run().unwrap().save_splayed(&dir, None).unwrap();
    let unread = Table::load_splayed(&dir, None).unwrap();
    unread.save_splayed(&dir, None).unwrap();
    let untouched = Table::load_splayed(&dir, None).unwrap();
    drop(dir);
    assert_eq!((snapshot, untouched), (rows.clone(), rows.query().head(1).run().unwrap()));
}

#[test]
fn concurrent_writers_lose_nothing_and_readers_see_whole_commits() {
    const BATCHES: i64 = 25;
    let dir = tempfile::tempdir().unwrap();
    // These share one symbol file, and have a lock each.
    let stores = || {
        [
            Store::parted(&dir, "t"),
            Store::splayed(dir.path().join("flat")).symbols(dir.path().join(".sym")),
        ]
    };
    let batch = |id: i64| {
        let names = Value::sym_vec(&[id.to_string(), id.to_string()]);
        Table::new(
            &["part", "n", "name"],
            &[Value::vec(&[id % 3, 3]), Value::vec(&[id, -id]), names],
        )
        .unwrap()
    };
    stores().iter().for_each(|store| store.save(&batch(0)).unwrap());
    let is_done = AtomicBool::new(false);
    let check = |store: &Store| {
        let rows = store.query().unwrap();
        let named = rows.filter(
            col("name")
                .cast(rayforce::DataType::Str)
                .cast(rayforce::DataType::I64)
                .eq(col("n").abs()),
        );
        let sums =
            named.select([("sum", col("n").sum()), ("count", rayforce::count())]).run().unwrap();
        assert_eq!(sums.column("sum").unwrap().get(0), Some(Value::I64(0)));
        sums.column("count").unwrap().get(0).unwrap()
    };
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                stores().iter().for_each(|store| drop(check(store)));
            }
        });
        let writers = [0, 1, 2, 3].map(|writer| {
            let (store, batch) = (stores()[writer % 2].clone(), &batch);
            scope.spawn(move || {
                (1..=BATCHES).try_for_each(|n| store.append(&batch(writer as i64 * BATCHES + n)))
            })
        });
        let outcomes = writers.map(|writer| writer.join());
        is_done.store(true, Ordering::Relaxed);
        outcomes.into_iter().for_each(|outcome| outcome.unwrap().unwrap());
        reader.join().unwrap();
    });
    stores().iter().for_each(|store| assert_eq!(check(store), Value::I64(2 + 4 * BATCHES)));
}
