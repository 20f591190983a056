//! `update`, `delete`, and the ways to add rows.

use rayforce::prelude::*;

use crate::fixtures::{Side, Trade, json, pairs, quantities, run, trade_rows, trades};

#[derive(Table, Clone, Debug, PartialEq)]
struct Stock {
    #[table(rename = "Shop")]
    shop: Sym,
    item: i64,
    #[table(rename = "In Stock")]
    left: i32,
}

fn stock(shop: &str, item: i64, left: i32) -> Stock {
    Stock { shop: shop.into(), item, left }
}

#[test]
fn an_update_pairs_the_old_row_with_what_was_set() {
    let t = trades();
    let updated = rayfall!((update {from: t where: (> qty 1) by: sym qty: (sum qty) was: qty}));
    let rows = pairs(updated.clone());
    assert!(rows.iter().map(|(old, _)| old).eq(&trade_rows()));
    let new: Vec<_> = rows.into_iter().map(|(_, new)| (new.qty, new.was)).collect();
    assert_eq!(new, [(1, None), (2, Some(2)), (8, Some(3)), (4, Some(4)), (8, Some(5))]);
    let table = updated.run().unwrap();
    assert_eq!(table.column("qty").unwrap().as_slice::<i64>().unwrap(), [1, 2, 8, 4, 8]);
    assert_eq!(quantities(rayfall!((select {from: table into: Trade}))), [1, 2, 8, 4, 8]);
}

#[test]
fn an_update_into_its_own_struct_keeps_the_type() {
    let t = trades();
    let sold = run(rayfall!((update {from: t where: (== sym 'A)
        side: 'sell price: 0 venue: null into: Trade})));
    let first = Trade { side: Side::Sell, price: 0.0, venue: None, ..trade_rows()[0].clone() };
    assert_eq!(sold.rows().take(2).collect::<Vec<_>>(), [first, trade_rows()[1].clone()]);

    let s = Table::from_iter([stock("a", 1, 5)]);
    assert!(run(rayfall!((update {from: s left: 0 into: Stock}))).rows().eq([stock("a", 1, 0)]));
    let halved = rayfall!((update {from: s left: (/ left 2)})).run().unwrap();
    assert_eq!(halved.column("In Stock").unwrap().as_slice::<f64>().unwrap(), [2.5]);
}

#[test]
fn replaced_values_count_for_neither_distinct_nor_ungroup() {
    let t = trades();
    let flat = rayfall!((-> t (select {sym: sym qty: qty}) (update {qty: 0}) (distinct)));
    assert_eq!(flat.run().unwrap().nrows(), 3);
    assert_eq!(
        json(rayfall!((-> t (select {by: sym n: (collect qty)}) (update {n: (strlen sym)})
            (ungroup) (select {n: n})))),
        "[{n:1},{n:1},{n:1}]"
    );
}

#[test]
fn rows_are_deleted_and_added() {
    let t = trades();
    let big = rayfall!((delete {from: t where: (< qty 4)}));
    assert_eq!(quantities(big.clone()), [4, 5]);
    assert_eq!(quantities(rayfall!((insert big t))), [4, 5, 1, 2, 3, 4, 5]);
    assert_eq!(quantities(rayfall!((union-all big big big))), [4, 5, 4, 5, 4, 5]);
    assert_eq!(quantities(rayfall!((upsert big [sym] (select {from: t take: 2})))), [4, 1, 2]);
    assert_eq!(
        json(rayfall!((union-all (select {from: t n: (count)}) (select {from: t n: (sum qty)})))),
        "[{n:5},{n:15}]"
    );
}

#[test]
fn a_table_changes_in_place_and_its_clones_do_not() {
    let mut table = Table::<Stock>::default();
    table.push(stock("a", 1, 5)).unwrap();
    table.insert(&[stock("b", 1, 6), stock("a", 2, 7)]).unwrap();
    let before = table.clone();
    table.upsert(|c| (c.shop, c.item), [stock("b", 1, 0), stock("b", 2, 9)]).unwrap();
    assert_eq!(table.values(|c| c.left), [5, 0, 7, 9]);
    assert_eq!(table.fields(), Stock::fields());
    assert_eq!(before.values(|c| c.left), [5, 6, 7]);
    let again = rayfall!((upsert table [shop item] before));
    assert_eq!(run(again).values(|c| c.left), [5, 6, 7, 9]);
}
