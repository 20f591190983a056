use rayforce::prelude::*;

#[derive(Table)]
struct Line { price: Decimal<2>, fine: Decimal<10>, weight: f64 }

#[derive(Table)]
struct Cost { cost: Decimal<2> }

#[derive(Table)]
struct TooFine { #[table(scale = 19)] price: Decimal<2> } //~ 0 to 18 digits

fn times_a_float(t: Table<Line>) {
    rayfall!((select {from: t x: (sum (* price 1.2))})).run().unwrap().rows().count(); //~ a decimal does not mix with a float
}

fn compared_with_a_float(t: Table<Line>) {
    rayfall!((select {from: t where: (> price weight)})).run().unwrap().rows().count(); //~ a decimal does not mix with a float
}

fn joined_with_a_float(t: Table<Line>) {
    let _ = rayfall!((semi-join {price: weight} t t)); //~ join key
}

fn quotient(t: Table<Line>) {
    rayfall!((select {from: t x: (round (/ price 3) 2)})).run().unwrap().rows().count(); //~ a quotient of decimals needs a scale
}

fn long_product(t: Table<Line>) {
    rayfall!((select {from: t x: (* fine fine)})).run().unwrap().rows().count(); //~ more than 18 digits
}

fn inexact(t: Table<Line>) {
    rayfall!((select {from: t x: (stddev price)})).run().unwrap().rows().count(); //~ no exact result
}

fn computed_digits(t: Table<Line>, digits: i64) {
    rayfall!((select {from: t x: (round price #digits)})).run().unwrap().rows().count(); //~ a literal count of digits
}

fn too_many_digits(t: Table<Line>) {
    let _ = rayfall!((select {from: t x: (round price 19)})); //~ 0 to 18 digits
}

fn other_scale(t: Table<Line>) {
    let _ = rayfall!((select {from: t cost: (* price 1.2m) into: Cost})); //~ but the field is
}

fn main() {}
