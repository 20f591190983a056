use std::collections::HashMap;

use rayforce::prelude::*;

#[derive(Table)]
struct Map { id: i64, extras: HashMap<String, String> } //~ a column cannot hold `HashMap<String, String>`

#[derive(Table)]
struct Twice { x: Option<Option<i64>> } //~ a column cannot hold `Option<Option<i64>>`

#[derive(Table)]
struct Pair(i64, i64); //~ needs a struct with named fields

#[derive(Table)]
struct Borrowed<'a> { name: &'a str } //~ cannot have type or lifetime parameters

#[derive(Table)]
struct Empty {} //~ at least one column

#[derive(Table)]
struct Misspelt { #[table(renam = "b")] a: i64 } //~ expected `rename` or `scale` or `skip`

#[derive(Table)]
struct Clash { #[table(rename = "b")] a: i64, b: i64 } //~ `b` already names another field

#[derive(Table)]
struct NoDefault { a: i64, #[table(skip)] at: std::time::Instant } //~ `Instant: Default`

#[derive(Column)]
enum Shape { Point, Circle(f64) } //~ cannot have fields

#[derive(Column)]
enum Twins { A, #[column(rename = "A")] B } //~ two variants are named `A`

#[derive(Column)]
struct Range(i64, i64); //~ needs a struct with one field

#[derive(Column)]
struct Maybe(Option<i64>); //~ a newtype cannot wrap `Option<i64>`

#[derive(Table)]
struct Uses { shape: Shape, twins: Twins, range: Range, maybe: Maybe }

fn uses_add_no_errors(maps: Table<Map>, pairs: Table<Pair>, uses: Table<Uses>) {
    let _ = (rayfall!((select {from: maps n: (sum id)})), pairs.rows(), uses.rows());
}

fn main() {}
