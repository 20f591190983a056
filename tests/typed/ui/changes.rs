#![allow(dead_code, unused_must_use)]

use rayforce::prelude::*;

#[derive(Column)]
enum Side {
    Buy,
    Sell,
}

#[derive(Table)]
struct Fill {
    side: Side,
    qty: i64,
    tags: Vec<Sym>,
}

#[derive(Table)]
struct Other {
    qty: i64,
}

fn updates(t: Table<Fill>) {
    rayfall!((update {from: t qty: 0.5})); //~ a column of `i64` cannot take `f64`
    rayfall!((update {from: t where: (> qty 1) qty: side})); //~ a column of `i64` cannot take `Side`
    rayfall!((update {from: t side: 'Bye})); //~ no variant of this name
    rayfall!((update {from: t qty: (/ qty 2) into: Fill})); //~ this column is `f64` but the field is `i64`
    rayfall!((update {from: t qyt: 1 into: Fill})); //~ `Fill` has no field of this name
    rayfall!((update {from: t qty: (top qty 2)})); //~ this gives a list
    rayfall!((update {from: t})); //~ needs a column to set
    rayfall!((delete {from: t})); //~ needs a `where:`
}

fn additions(mut t: Table<Fill>, other: Table<Other>) {
    rayfall!((insert t other)); //~ rows of `Other` cannot be added to a table of `Fill`
    rayfall!((union-all t t other)); //~ rows of `Other` cannot be added to a table of `Fill`
    rayfall!((upsert t [id] t)); //~ no field `id`
    t.upsert(|c| c.tags, Vec::<Fill>::new()); //~ cannot be a key
}

fn windows(t: Table<Fill>) {
    rayfall!((window {from: t where: true funcs: {n: (rank)}})); //~ `window` has no `where:`
    rayfall!((window {from: t frame: 0 funcs: {n: (count)}})); //~ at least 1 row
    rayfall!((window {from: t frame: [-1.5 0] funcs: {n: (count)}})); //~ needs an integer, not `f64`
    rayfall!((window {from: t range: [-1 0] funcs: {n: (count)}})); //~ exactly one order key
    rayfall!((window {from: t order: qty range: [-1D 0] funcs: {n: (count)}})); //~ is no distance between
    rayfall!((select {from: t n: (msum qty qty)})); //~ the count of `msum`
    rayfall!((select {from: t n: (sums side)})); //~ expected a number, found `Side`
}

fn pivots(t: Table<Fill>) {
    rayfall!((pivot t 'qty 'side 'tags sum)); //~ expected a number
    rayfall!((pivot t 'qty 'side 'qty sums)); //~ expected an aggregate of one column
    rayfall!((select {from: (pivot t 'qty 'side 'qty sum) n: qty})); //~ not known at compile time
}

fn main() {}
