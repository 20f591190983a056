use rayforce::prelude::*;

#[derive(Column)]
enum Side { Buy, Sell }

#[derive(Table)]
struct Trade { sym: Sym, side: Side, price: f64, qty: i64, venue: Option<String>, ts: Timestamp }

fn bare_column_under_by(t: Table<Trade>) {
    rayfall!((select {from: t by: sym x: price})).run().unwrap().rows().count(); //~ `price` is not in `by:`
}

fn nested_aggregate(t: Table<Trade>) {
    rayfall!((select {from: t x: (sum (max price))})).run().unwrap().rows().count(); //~ `max` is inside another aggregate
}

fn aggregate_as_key(t: Table<Trade>) {
    rayfall!((select {from: t by: {k: (max price)} n: (count)})).run().unwrap().rows().count(); //~ a key cannot use `max`
}

fn computed_key_alone(t: Table<Trade>) {
    rayfall!((select {from: t by: ts.date})).run().unwrap().rows().count(); //~ a computed key needs an output
}

fn computed_from_list(t: Table<Trade>) {
    rayfall!((select {from: t by: sym x: (+ (top qty 2) 1)})).run().unwrap().rows().count(); //~ this gives a list
}

fn column_as_setting(t: Table<Trade>) {
    rayfall!((select {from: t x: (quantile price qty)})).run().unwrap().rows().count(); //~ a literal or a `#value`
}

fn sort_by_lost_column(t: Table<Trade>) {
    rayfall!((select {from: t by: sym n: (count) desc: price})).run().unwrap().rows().count(); //~ no `price` to sort by
}

fn sort_by_expression(t: Table<Trade>) {
    rayfall!((select {from: t desc: (neg price)})).run().unwrap().rows().count(); //~ `desc:` takes column names
}

fn misspelt_function(t: Table<Trade>) {
    rayfall!((select {from: t x: (count-vaild qty)})).run().unwrap().rows().count(); //~ did you mean `count-valid`?
}

fn wrong_arity(t: Table<Trade>) {
    rayfall!((select {from: t x: (+ 1 2 3)})).run().unwrap().rows().count(); //~ `+` takes 2 arguments, not 3
}

fn unknown_type(t: Table<Trade>) {
    rayfall!((select {from: t x: (as 'real qty)})).run().unwrap().rows().count(); //~ there is no type `real`
}

fn unknown_suffix(t: Table<Trade>) {
    rayfall!((select {from: t x: ts.year})).run().unwrap().rows().count(); //~ must be the alias of exactly one table
}

fn impossible_date(t: Table<Trade>) {
    rayfall!((select {from: t where: (> ts 2023.02.29)})).run().unwrap().rows().count(); //~ `2023.02.29` is not a date
}

fn mixed_vector(t: Table<Trade>) {
    rayfall!((select {from: t where: (in qty [1 'a])})).run().unwrap().rows().count(); //~ a vector of `i64` cannot hold `sym`
}

fn one_bound(t: Table<Trade>) {
    rayfall!((select {from: t where: (within qty [1])})).run().unwrap().rows().count(); //~ `within` takes two bounds
}

fn no_source(t: Table<Trade>) {
    rayfall!((select {x: qty})).run().unwrap().rows().count(); //~ `select` needs a `from:`
}

fn repeated_name(t: Table<Trade>) {
    rayfall!((select {from: t by: [sym sym] n: (count)})).run().unwrap().rows().count(); //~ two columns are named `sym`
}

fn repeated_clause(t: Table<Trade>) {
    rayfall!((select {from: t take: 1 take: 2})).run().unwrap().rows().count(); //~ `take:` is given twice
}

fn take_a_name(t: Table<Trade>) {
    rayfall!((select {from: t take: n})).run().unwrap().rows().count(); //~ `take:` needs an integer
}

fn name_is_no_field(t: Table<Trade>) {
    rayfall!((select {from: t "unit price": price})).run().unwrap().rows().count(); //~ cannot name a field
}

fn missing_colon(t: Table<Trade>) {
    rayfall!((select {from: t where (> qty 1)})).run().unwrap().rows().count(); //~ expected a `:` after `where`
}

fn comma(t: Table<Trade>) {
    rayfall!((select {from: t, x: qty})).run().unwrap().rows().count(); //~ not commas
}

fn semicolon(t: Table<Trade>) {
    rayfall!((select {from: t ; note})).run().unwrap().rows().count(); //~ comments start with `//`
}

fn infix_minus(t: Table<Trade>) {
    rayfall!((select {from: t where: (> qty-1)})).run().unwrap().rows().count(); //~ cannot read `qty-1` as one word
}

fn detached_minus(t: Table<Trade>) {
    rayfall!((select {from: t x: (+ qty - 1)})).run().unwrap().rows().count(); //~ would read this as `-1`
}

fn call_after_hash(t: Table<Trade>) {
    rayfall!((select {from: t take: #limit(1)})).run().unwrap().rows().count(); //~ put a Rust expression in brackets
}

fn no_brackets(t: Table<Trade>) {
    rayfall!(select {from: t}).run().unwrap().rows().count(); //~ takes one query, in brackets
}

fn main() {}
