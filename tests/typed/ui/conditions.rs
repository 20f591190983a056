use rayforce::prelude::*;

#[derive(Table)]
struct Trade {
    price: f64,
}

#[derive(Table)]
struct Quote {
    price: f64,
}

fn main() {
    let (quotes, dear) = (Table::<Quote>::default(), rayfall!((condition Trade (> price 9))));
    quotes.query().matching(&dear); //~ mismatched types
    rayfall!((condition Trade (> prize 9))); //~ no field `prize`
    rayfall!((condition Trade (+ price 9))); //~ expected a condition, found `f64`
    rayfall!((condition (> price 9))); //~ expected a struct and a test
}
