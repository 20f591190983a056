//! Writes to a store do what the same changes do in memory, and touch little.

use std::fs;

use rayforce::{Column, CsvOptions, ErrorKind, Query, Store, Sym, Table, Update, col};

use super::{column_files, fails, files, table};
use crate::random::Random;

fn batch(random: &mut Random) -> Table {
    let len = random.below(6);
    let mut column = |value: &dyn Fn(usize) -> Option<i64>| {
        (0..len).map(|_| value(random.below(60))).collect::<Vec<_>>()
    };
    let (part, id) = (column(&|n| Some(n as i64 % 4 - 1)), column(&|n| Some(n as i64 % 5)));
    let n = column(&|n| (n % 7 > 0).then_some(n as i64 * 1000));
    let name = n.iter().map(|n| n.map(|n| Sym::from(n.to_string()))).collect();
    Table::from_columns([
        ("part", part.into_iter().collect()),
        ("id", id.into_iter().collect()),
        ("n", n.into_iter().collect::<Column>()),
        ("name", name),
    ])
    .unwrap()
}

#[test]
fn random_writes_agree_with_a_table_in_memory() {
    for seed in 0..6 {
        let (mut random, dir, is_parted) = (Random::new(seed), super::quick_dir(), seed % 2 == 0);
        let store = if is_parted { Store::parted(&dir, "t") } else { Store::splayed(&dir) };
        let mut model = batch(&mut random).query().sort([col("part").asc()]).run().unwrap();
        store.save(&model).unwrap();
        for step in 0..60 {
            let (rows, cut, before) =
                (batch(&mut random), random.between(-1, 4), store.query().unwrap());
            let doomed =
                random.pick(&[col("part").eq(cut), col("id").eq(cut), col("n").gt(col("n").avg())]);
            let moved = |rows: Query| {
                rows.update(Update::set([("part", col("id") % 2)]).filter(col("id").eq(cut)))
            };
            let (written, expected) = match random.below(20) {
                0 => (store.save(&rows), rows.query()),
                1 | 2 => (store.delete(doomed.clone()), model.query().delete(doomed)),
                3 => (store.change(moved), moved(model.query())),
                4..8 => (
                    store.upsert(["part", "id"], &rows),
                    model.query().upsert(["part", "id"], &rows.query()),
                ),
                _ => (store.append(&rows), model.query().insert(&rows.query())),
            };
            written.unwrap();
            assert_eq!(
                before.run().unwrap(),
                model,
                "seed {seed}: the snapshot from before step {step}"
            );
            model = if is_parted { expected.sort([col("part").asc()]) } else { expected }
                .run()
                .unwrap();
            assert_eq!(store.load().unwrap(), model, "seed {seed}, step {step}");
        }
        store.save(&batch(&mut random).query().head(0).run().unwrap()).unwrap();
        assert!(files(dir.path()).len() <= 3, "{:?}", files(dir.path()));
    }
}

#[test]
fn a_write_replaces_only_the_files_that_change() {
    let dir = super::quick_dir();
    let store = Store::parted(&dir, "t");
    store
        .save(&table("(table [part id a s] (list [1 1 2 2] [1 2 3 4] [5 6 7 8] [w x y z]))"))
        .unwrap();
    let changes = |write: &dyn Fn() -> rayforce::Result<()>| {
        let before = column_files(dir.path());
        write().unwrap();
        let after = column_files(dir.path());
        let missing =
            |all: &Vec<_>, from: &Vec<_>| all.iter().filter(|path| !from.contains(*path)).count();
        (missing(&before, &after), missing(&after, &before))
    };
    assert_eq!(
        changes(&|| store.append(&table("(table [part id a s] (list [2] [5] [9] [v]))"))),
        (0, 3)
    );
    assert_eq!(
        changes(&|| store.upsert(["part", "id"], &table("(table [part id a] (list [1] [2] [0]))"))),
        (1, 1)
    );
    assert_eq!(
        changes(&|| store
            .change(|rows| rows.update(Update::set([("a", 1.into())]).filter(col("id").eq(5))))),
        (1, 1)
    );
    assert_eq!(changes(&|| store.delete(col("id").eq(3))), (3, 3));
    assert_eq!(changes(&|| store.delete(col("part").eq(1))), (3, 0));
    assert!(!dir.path().join("1").exists());
    assert_eq!(
        store.load().unwrap(),
        table("(table [part id a s] (list [2 2] [4 5] [8 1] [z v]))")
    );
}

#[test]
fn many_small_appends_leave_few_files() {
    let dir = super::quick_dir();
    let store = Store::splayed(&dir);
    (0..200).for_each(|n| store.append(&table(&format!("(table [n] (list [{n}]))"))).unwrap());
    assert_eq!(store.load().unwrap(), table("(table [n] (list (til 200)))"));
    assert!(column_files(dir.path()).len() < 20);
}

#[test]
fn rows_that_do_not_fit_are_refused_and_change_nothing() {
    let (dir, rows) = (super::quick_dir(), table("(table [date qty] (list [2024.01.01] [1i]))"));
    let store = Store::parted(&dir, "t");
    fails(store.delete(col("qty").eq(1)), ErrorKind::Io, "there is no table `t`");
    store.save(&rows).unwrap();
    let before = files(dir.path());
    for (text, kind, complaint) in [
        ("[date qty] (list [2024.01.02] [1.5])", ErrorKind::Schema, "`qty` holds `i32`, not `f64`"),
        ("[date qty] (list [2024.01.02] [9000000000])", ErrorKind::Overflow, "i32"),
        (
            "[date qyt] (list [2024.01.02] [1i])",
            ErrorKind::Schema,
            "new column `qyt`, but lack the stored `qty`",
        ),
        ("[date qty] (list [2024.01.02 0Nd] [1i 2i])", ErrorKind::Domain, "a null in `date`"),
        ("[qty] (list [1i])", ErrorKind::Schema, "`date`"),
        (
            "[date qty f] (list [2024.01.02 2024.01.03] [1i 2i] (list 1 sum))",
            ErrorKind::Type,
            "a function cannot be stored",
        ),
    ] {
        fails(store.append(&table(&format!("(table {text})"))), kind, complaint);
    }
    fails(store.upsert(["qty"], &rows), ErrorKind::Domain, "must include `date`");
    fails(store.clone().by("qty").append(&rows), ErrorKind::Schema, "parted by `date`");
    fails(
        store.partition(rayforce::Date::new(2024, 1, 2).unwrap()).save(&rows),
        ErrorKind::Domain,
        "does not belong",
    );
    fails(
        store.change(|rows| rows.select_columns(["date"])),
        ErrorKind::Schema,
        "lose the stored column `qty`",
    );
    let nested = |all| {
        fails(store.append(&rows), ErrorKind::Domain, "from inside a change");
        all
    };
    store.change(nested).unwrap();
    assert_eq!((store.load().unwrap(), files(dir.path())), (rows, before));
}

#[test]
fn a_csv_file_is_stored_whole_or_not_at_all() {
    let dir = super::quick_dir();
    let (path, store) =
        (dir.path().join("in.csv"), Store::parted(dir.path().join("db"), "t").by("year"));
    fs::write(&path, "x,year\n1,2025\n2,2024\n0.5,2025\n").unwrap();
    store.save_csv(&path, &CsvOptions::new()).unwrap();
    let expected = table("(table [year x] (list [2024 2025 2025] [2.0 1.0 0.5]))");
    assert_eq!(store.load().unwrap(), expected);
    fs::write(&path, "x,year\n1,2025\n2\n").unwrap();
    fails(store.save_csv(&path, &CsvOptions::new()), ErrorKind::Parse, "line 3");
    assert_eq!(store.load().unwrap(), expected);
}
