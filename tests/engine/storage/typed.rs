//! Stores of a row type.

use rayforce::prelude::*;
use rayforce::{CsvOptions, ErrorKind, Store};

use super::{fails, table};

#[derive(Column, Clone, Copy, Debug, PartialEq)]
enum Side {
    Buy,
    Sell,
}

#[derive(Table, Clone, Debug, PartialEq)]
struct Fill {
    id: u32,
    #[table(rename = "trade year")]
    year: u16,
    side: Side,
    levels: [f32; 2],
}

#[derive(Table, Debug, PartialEq)]
struct Brief {
    id: i64,
    side: String,
}

fn fill(id: u32, year: u16, side: Side) -> Fill {
    Fill { id, year, side, levels: [id as f32, 0.5] }
}

fn fills(rows: &[Fill]) -> Table<Fill> {
    rows.iter().collect()
}

#[test]
fn typed_rows_are_saved_queried_and_corrected() {
    let dir = tempfile::tempdir().unwrap();
    let store = Fill::parted(&dir, "fills").by("trade year");
    store.save(&fills(&[fill(1, 2024, Side::Buy), fill(2, 2025, Side::Sell)])).unwrap();
    store.append(&fills(&[fill(3, 2024, Side::Buy)])).unwrap();
    store
        .upsert(|c| (c.year, c.id), &fills(&[fill(1, 2024, Side::Sell), fill(4, 2026, Side::Buy)]))
        .unwrap();
    store.change(|all| rayfall!((delete {from: all where: (== id 2)}))).unwrap();
    let expected = [fill(1, 2024, Side::Sell), fill(3, 2024, Side::Buy), fill(4, 2026, Side::Buy)];
    assert!(Fill::load_parted(&dir, "fills").unwrap().rows().eq(expected.clone()));
    assert!(
        Table::load_parted(&dir, "fills").unwrap().typed::<Fill>().unwrap().rows().eq(expected)
    );

    let (all, wanted) = (store.query().unwrap(), 2024);
    let buys = rayfall!((select {from: all where: (and (== year #wanted) (== side 'Buy)) id: id}));
    assert!(
        buys.explain().contains("3 of 4 columns, 1 of 2 partitions, 1 of 3 blocks"),
        "{}",
        buys.explain()
    );
    assert_eq!(buys.run().unwrap().values(|c| c.id), [3]);

    // A struct with fewer fields reads and deletes, but may not rewrite.
    let brief = Brief::parted(&dir, "fills");
    brief.change(|all| rayfall!((delete {from: all where: (== side "Buy")}))).unwrap();
    assert!(brief.change(|all| rayfall!((select {from: all take: 0}))).is_err());
    assert!(store.load().unwrap().rows().eq([fill(1, 2024, Side::Sell)]));
}

#[derive(Table, Debug, PartialEq)]
struct Order {
    side: Side,
    qty: u16,
    note: Option<String>,
}

#[test]
fn a_store_that_does_not_fit_the_struct_names_the_column() {
    let dir = tempfile::tempdir().unwrap();
    for (rows, complaint, is_known_at_once) in [
        ("[side qty] (list [Buy] [1i])", "`note`", true),
        ("[side qty note] (list [Buy] [1.5] [a])", "`qty` is `f64`", true),
        ("[side qty note] (list [Buy] [0Ni] [a])", "`qty` holds a null", true),
        ("[side qty note] (list [Buy] [-1h] [a])", "`qty` holds -1", false),
        ("[side qty note] (list [Hold] [1i] [a])", "`side` holds \"Hold\"", false),
    ] {
        Store::splayed(&dir).save(&table(&format!("(table {rows})"))).unwrap();
        assert_eq!(Order::splayed(&dir).query().is_err(), is_known_at_once);
        fails(Order::load_splayed(&dir, None), ErrorKind::Schema, complaint);
    }
}

#[test]
fn a_new_optional_field_is_null_in_the_old_rows() {
    let dir = tempfile::tempdir().unwrap();
    let (path, store) = (dir.path().join("new.csv"), Order::splayed(dir.path().join("t")));
    table("(table [side qty] (list [Buy] [1i]))").save_splayed(dir.path().join("t"), None).unwrap();
    std::fs::write(&path, "note,qty,side\nlate,2,Sell\n").unwrap();
    store.append_csv(&path, &CsvOptions::new()).unwrap();
    assert_eq!(store.load().unwrap().values(|c| c.note), [None, Some("late".into())]);
}
