use std::error::Error;
use std::num::ParseIntError;

use rayforce::ErrorKind;
use rayforce::prelude::*;

use crate::fixtures::{Side, json, quantities, run, trades};

fn with_tax(price: f64) -> f64 {
    price * 1.5
}

#[test]
fn functions_and_closures_are_called() {
    let (t, fee) = (trades(), 2.0);
    let query = rayfall!((select {from: t take: 2
        gross: (#with_tax price)
        net: (#(move |p, q, side| if side == Side::Buy { p * q as f64 + fee } else { 0.0 }) price qty side)
        name: (#(|s| s.to_lowercase()) sym)}));
    assert_eq!(json(query), "[{gross:15.0,net:12.0,name:a},{gross:30.0,net:0.0,name:b}]");
    let query = rayfall!((select {from: t by: sym x: (#with_tax (sum (#f64::abs price))) take: 1}));
    assert_eq!(json(query), "[{sym:A,x:135.0}]");
}

#[test]
fn nulls_go_in_and_come_out() {
    let t = trades();
    let odd = |qty: i64| (qty % 2 == 1).then_some(Side::Sell);
    let table = run(rayfall!((select {from: t take: 2 len: (#str::len venue) odd: (#odd qty)})));
    assert_eq!(table.values(|c| c.len), [Some(1_usize), None]);
    assert_eq!(table.values(|c| c.odd), [Some(Side::Sell), None]);
}

#[test]
fn lists_go_in_and_come_out() {
    let t = trades();
    let lists =
        rayfall!((select {from: t take: 2 xs: (#(|n| vec![Sym::new("x"); n as usize]) qty)}));
    assert_eq!(json(rayfall!((select {from: lists n: (#(|xs| xs.len()) xs)}))), "[{n:1},{n:2}]");
}

#[test]
fn an_error_fails_the_query() {
    let t = trades();
    let parse = |text: &str| text.parse::<i64>();
    let error = rayfall!((select {from: t n: (#parse sym)})).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Function);
    assert_eq!(error.message(), "`parse`: invalid digit found in string");
    assert!(error.source().unwrap().is::<ParseIntError>());

    let small = |qty: i64| if qty < 3 { Ok(true) } else { Err("too large") };
    let guarded = rayfall!((select {from: t where: (< qty 3) where: (#small qty)}));
    assert_eq!(quantities(guarded), [1, 2]);
}
