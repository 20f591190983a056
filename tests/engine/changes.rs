//! Long runs of inserts and upserts, each made to the result of the one before.

use std::collections::HashMap;

use rayforce::{Column, DataType, Options, Runtime, Sym, Table, Value, col};

use crate::random::Random;

const COLUMNS: [&str; 8] = ["id", "desk", "n", "note", "tag", "flag", "guid", "words"];

/// The row that a key has in a version.
fn row((id, version): (i64, i64)) -> [Value; 8] {
    let n = id + version * 1_000;
    let note = format!("{n} {}", "long ".repeat([0, 4, 120][(n % 3) as usize]));
    [
        (id / 3).into(),
        Sym::from(format!("D{}", id % 3)).into(),
        (n % 97 != 96).then_some(n).into(),
        (n % 7 > 0).then_some(note.as_str()).into(),
        Sym::from(format!("tag{version}")).into(),
        (n % 2 == 0).into(),
        rayforce::Guid(i128::from(n).to_le_bytes()).into(),
        Value::Vector((0..n % 3).map(|word| format!("word {word} of the row {n}")).collect()),
    ]
}

fn table(rows: &[(i64, i64)]) -> Table {
    let rows: Vec<_> = rows.iter().copied().map(row).collect();
    let types = self::row((1, 0)).map(|value| value.dtype());
    let column = |at: usize| Column::from_values(types[at], rows.iter().map(|row| row[at].clone()));
    Table::from_columns((0..COLUMNS.len()).map(|at| (COLUMNS[at], column(at).unwrap()))).unwrap()
}

fn numbers<const N: usize>(columns: [(&str, Vec<i64>); N]) -> Table {
    Table::from_columns(columns.map(|(name, items)| (name, items.into()))).unwrap()
}

#[test]
fn changes_leave_snapshots_untouched_and_statistics_true() {
    let mut random = Random::new(3);
    let mut plain: Vec<(i64, i64)> = (0..20_000).map(|id| (id, 0)).collect();
    let mut firsts: HashMap<i64, usize> = (0..).zip(0..plain.len()).collect();
    let (mut current, mut snapshots) = (table(&plain), Vec::new());
    for version in 1..=400 {
        let len = if version % 150 == 0 { 3_000 } else { random.pick(&[0, 1, 1, 1, 1, 2, 9]) };
        let batch: Vec<_> = (0..len).map(|n| (random.between(0, 30_000), version + n)).collect();
        let is_insert = random.one_in(4);
        for &new in &batch {
            match *firsts.entry(new.0).or_insert(plain.len()) {
                first if first < plain.len() && !is_insert => plain[first] = new,
                _ => plain.push(new),
            }
        }
        let (old, new) = (current.query(), table(&batch).query());
        let changed = if is_insert { old.insert(&new) } else { old.upsert(["id", "desk"], &new) };
        current = changed.run().unwrap();
        // Statistics that are known must not outlive a change.
        current.column("n").unwrap().stats();
        if version % 133 == 0 {
            snapshots.push((current.clone(), plain.clone()));
        }
    }
    for (snapshot, plain) in snapshots {
        let expected = table(&plain);
        for name in COLUMNS {
            let [found, expected] = [&snapshot, &expected].map(|table| table.column(name).unwrap());
            assert!(found == expected, "{name}");
            assert_eq!(found.stats(), expected.stats(), "{name}");
            assert_eq!(found.null_count(), expected.null_count(), "{name}");
        }
        let sorted = |table: &Table| {
            table.query().select_columns(["note", "n", "tag"]).sort([col("n").asc()]).run().unwrap()
        };
        assert!(sorted(&snapshot) == sorted(&expected));
    }
}

#[test]
fn every_morsel_of_a_long_column_may_be_replaced() {
    const LEN: i64 = 400_000;
    let mut plain: Vec<i64> = (0..LEN).collect();
    let mut current = numbers([("id", plain.clone()), ("n", plain.clone())]);
    for step in 0..1_500 {
        let id = step * 104_729 % LEN;
        plain[id as usize] = -step;
        let new = numbers([("id", vec![id]), ("n", vec![-step])]);
        current = current.query().upsert(["id"], &new.query()).run().unwrap();
    }
    assert!(current.column("n").unwrap().as_slice::<i64>().unwrap() == plain);
    let total = current.query().filter(col("n").lt(0)).select([("n", col("n").sum())]);
    assert_eq!(total.run().unwrap(), numbers([("n", vec![-(0..1_500).sum::<i64>()])]));
}

#[test]
fn an_index_serves_only_the_columns_that_it_was_built_for() {
    let upserted = |table: &Table, keys: [&str; 2], [a, b]: [i64; 2]| {
        let new = numbers([("a", vec![a]), ("b", vec![b])]);
        table.query().upsert(keys, &new.query()).run().unwrap()
    };
    let base = numbers([("a", vec![1, 2]), ("b", vec![3, 4])]);
    let [left, right] = [[5, 6], [7, 8]].map(|key| upserted(&base, ["a", "b"], key));
    assert_eq!(upserted(&left, ["a", "b"], [7, 8]).nrows(), 4);
    assert_eq!(upserted(&right, ["a", "b"], [7, 8]).nrows(), 3);
    let [a, b] =
        [(&left, "a"), (&right, "b")].map(|(from, name)| from.column(name).unwrap().clone());
    let mixed = Table::from_columns([("a", a), ("b", b)]).unwrap();
    assert_eq!(upserted(&mixed, ["a", "b"], [5, 8]).nrows(), 3);
    assert_eq!(upserted(&mixed, ["b", "a"], [5, 8]).nrows(), 3);
    let replaced = upserted(&mixed, ["b", "b"], [9, 8]);
    assert_eq!(upserted(&replaced, ["a", "a"], [9, 0]).nrows(), 3);
}

#[test]
fn only_the_first_upsert_builds_an_index() {
    let no_room = Options::new().runtime(&Runtime::builder().memory_limit(1).build().unwrap());
    let mut current = numbers([("id", (0..50_000).collect()), ("n", vec![0; 50_000])]);
    let new = |id| numbers([("id", vec![id]), ("n", vec![1])]).query();
    let first = current.query().upsert(["id"], &new(0));
    assert_eq!(first.run_with(&no_room).unwrap_err().kind(), rayforce::ErrorKind::Memory);
    first.run().unwrap();
    for id in 50_000..50_200 {
        let changed = current.query().insert(&new(id)).upsert(["id"], &new(id / 2));
        current = changed.upsert(["id"], &new(-id)).run_with(&no_room).unwrap();
    }
    assert_eq!(current.nrows(), 50_400);
}

#[test]
fn a_list_of_any_values_is_replaced_like_an_atom() {
    let table = |ids: Vec<i64>, items: Vec<Value>| {
        let items = Column::from_values(DataType::Any, items).unwrap();
        Table::from_columns([("id", ids.into()), ("item", items)]).unwrap()
    };
    let old = table(vec![1, 2], vec![1.5.into(), "a".into()]).query();
    let new = table(vec![3, 1], vec![true.into(), Value::NULL]).query();
    let expected = table(vec![1, 2, 3], vec![Value::NULL, "a".into(), true.into()]);
    assert_eq!(old.upsert(["id"], &new).run().unwrap(), expected);
}
