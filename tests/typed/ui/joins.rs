#![allow(dead_code, unused_must_use)]

use rayforce::prelude::*;

#[derive(Column)]
struct UserId(i64);

#[derive(Column)]
struct OrderId(i64);

#[derive(Table)]
struct Order {
    id: OrderId,
    user: UserId,
    sym: Sym,
    price: f64,
}

#[derive(Table)]
struct User {
    id: UserId,
    sym: Sym,
    credit: f64,
}

#[derive(Table)]
struct Credit {
    credit: f64,
}

fn keys(o: Table<Order>, u: Table<User>, k: Vec<Sym>) {
    rayfall!((inner-join {sym: credit} o u)); //~ is `Sym` on the left but `f64` on the right
    rayfall!((full-join [id] o u)); //~ is `OrderId` on the left but `UserId` on the right
    rayfall!((inner-join [price] o u)); //~ no field `price`
    rayfall!((asof-join [sym] o u)); //~ expected a number or a time, found `Sym`
    rayfall!((inner-join #k o u)); //~ must be written out
    rayfall!((left-join [sym] o)); //~ `left-join` is called as
}

fn names(o: Table<Order>, u: Table<User>) {
    let both = rayfall!((left-join [sym] (alias 'o o) u));
    rayfall!((select {from: both x: (max id)})); //~ on more than one side of a join
    rayfall!((select {from: both x: (+ credt 1)})); //~ no field `credt`
    rayfall!((select {from: both x: (+ o.credit 1)})); //~ no field `credit`
    rayfall!((select {from: both x: (+ u.credit 1)})); //~ alias of exactly one table
    rayfall!((select {from: (cross-join both (alias 'o u)) x: o.sym})); //~ alias of exactly one table
    rayfall!((select {from: both into: Credit})); //~ no column `credit` of type `f64`
    rayfall!((select {from: (semi-join [sym] o u) x: credit})); //~ no field `credit`
}

fn conditions(o: Table<Order>, u: Table<User>) {
    rayfall!((inner-join [sym] o u {on: (- price credit)})); //~ expected a condition, found `f64`
    rayfall!((inner-join [sym] o u {on: (> price (avg credit))})); //~ sees one pair of rows
}

fn window_joins(o: Table<Order>, u: Table<User>) {
    rayfall!((window-join {price: credit} (list sym price) o u {n: (count)})); //~ with the bounds `Sym` and `f64`
    rayfall!((window-join {price: credit} (list 0 price) o u {n: credit})); //~ needs an aggregate
}

fn subqueries(o: Table<Order>, u: Table<User>) {
    rayfall!((select {from: o where: (in user u)})); //~ exactly one column
    rayfall!((select {from: o where: (in id (select {from: u id: id}))})); //~ cannot compare `OrderId` with `UserId`
    rayfall!((select {from: o where: (> price (select {from: u x: (max credit)}))})); //~ a table belongs in
}

fn chains(o: Table<Order>) {
    rayfall!((-> o (select {from: o}))); //~ reads the step before
}

fn main() {}
