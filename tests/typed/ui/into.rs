use rayforce::prelude::*;

#[derive(Column)]
enum Side { Buy, Sell }

#[derive(Table)]
struct Trade { sym: Sym, side: Side, price: f64, qty: i64, venue: Option<String>, ts: Timestamp }

#[derive(Table)]
struct Summary { sym: Sym, high: f64 }

#[derive(Table)]
struct Place { venue: String }

struct Plain;

fn nullable_column(t: Table<Trade>) {
    rayfall!((select {from: t sym: 'A high: (max price) into: Summary})).run().unwrap().rows().count(); //~ this column is `Option<f64>` but the field is `f64`
}

fn unknown_field(t: Table<Trade>) {
    rayfall!((select {from: t by: sym hihg: (max price) into: Summary})).run().unwrap().rows().count(); //~ `Summary` has no field of this name
}

fn missing_output(t: Table<Trade>) {
    rayfall!((select {from: t high: (sum price) into: Summary})).run().unwrap().rows().count(); //~ the query has no column `sym` of type `Sym`
}

fn unlisted_field_differs(t: Table<Trade>) {
    rayfall!((select {from: t into: Place})).run().unwrap().rows().count(); //~ the query has no column `venue` of type `String`
}

fn not_a_table(t: Table<Trade>) {
    rayfall!((select {from: t x: qty into: Plain})).run().unwrap().rows().count(); //~ needs a struct with `#[derive(Table)]`
}

fn main() {}
