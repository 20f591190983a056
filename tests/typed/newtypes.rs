use rayforce::prelude::*;

use crate::fixtures::{Side, quantities, run, trades};

#[derive(Column, Clone, Copy, Debug, PartialEq)]
struct Cents(i64);

#[derive(Column, Clone, Copy, Debug, PartialEq)]
struct Tenant(u32);

#[derive(Table)]
struct Charge {
    tenant: Tenant,
    amount: Cents,
    refund: Option<Cents>,
}

fn charges() -> Table<Charge> {
    let charge =
        |(amount, refund)| Charge { tenant: Tenant(u32::MAX), amount: Cents(amount), refund };
    [(5, None), (7, Some(Cents(2)))].map(charge).into_iter().collect()
}

#[test]
fn a_newtype_survives_what_it_can_hold() {
    let (t, mine) = (charges(), Tenant(u32::MAX));
    let query = rayfall!((select {from: t where: (== tenant #mine) by: tenant
        net: (sum (- amount (fill 0 refund))) lo: (min amount) end: (last refund) hi: (max tenant)
        all: (collect amount)}));
    let row = run(query).rows().next().unwrap();
    assert_eq!((row.tenant, row.hi), (mine, mine));
    assert_eq!((row.net, row.lo, row.end), (Cents(10), Cents(5), Some(Cents(2))));
    assert_eq!(row.all, [Cents(5), Cents(7)]);
}

#[test]
fn a_newtype_falls_away_from_other_results() {
    let t = charges();
    let query = rayfall!((select {from: t by: {k: 0}
        wide: (sum tenant) mean: (avg amount) real: (first (+ amount 0.5)) bare: (max (as 'i64 amount))}));
    let row = run(query).rows().next().unwrap();
    assert_eq!(
        (row.wide, row.mean, row.real, row.bare),
        (2 * i64::from(u32::MAX), 6.0, 5.5, 7_i64)
    );
}

#[test]
fn enums_meet_literals_and_parameters() {
    let t = trades();
    assert_eq!(quantities(rayfall!((select {from: t where: (== side 'sell)}))), [2, 3]);
    assert_eq!(quantities(rayfall!((select {from: t where: (!= "Buy" side)}))), [2, 3]);
    assert_eq!(quantities(rayfall!((select {from: t where: (== side #Side::Sell)}))), [2, 3]);
    assert_eq!(quantities(rayfall!((select {from: t where: (not-in side [Buy])}))), [2, 3]);

    let query = rayfall!((select {from: t take: 1
        known: (if (> qty 1) side 'sell) any: (if (> qty 1) side sym)}));
    let row = run(query).rows().next().unwrap();
    assert_eq!((row.known, row.any), (Side::Sell, Sym::new("A")));
}
