use rayforce::{Table, rayfall};

#[derive(Table)]
struct Unscaled { price: rust_decimal::Decimal } //~ a column cannot hold

#[derive(Table)]
struct Visit { at: chrono::NaiveDateTime, #[table(scale = 2)] fee: rust_decimal::Decimal }

fn collected(rows: Vec<Visit>) -> Table<Visit> {
    rows.into_iter().collect() //~ may hold a value that its column cannot
}

fn parameter_without_a_scale(t: Table<Visit>, extra: rust_decimal::Decimal) {
    let _ = rayfall!((select {from: t x: (+ fee #extra)})); //~ a query cannot take
}

fn main() {}
