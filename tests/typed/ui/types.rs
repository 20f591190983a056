use rayforce::prelude::*;

#[derive(Column)]
enum Side { Buy, Sell }

#[derive(Table)]
struct Trade { sym: Sym, side: Side, price: f64, qty: i64, venue: Option<String>, ts: Timestamp }

#[derive(Column)]
struct TenantId(i64);

#[derive(Column)]
struct AccountId(i64);

#[derive(Table)]
struct Account { tenant: TenantId, id: AccountId, tags: Vec<Sym> }

fn misspelt_column(t: Table<Trade>) {
    rayfall!((select {from: t x: (+ (* prise 2) 1) desc: x})).run().unwrap().rows().count(); //~ no field `prise`
}

fn misspelt_sort_key(t: Table<Trade>) {
    rayfall!((select {from: t desc: qtty})).run().unwrap().rows().count(); //~ no field `qtty`
}

fn inner_column_is_gone(t: Table<Trade>) {
    rayfall!((select {from: (select {from: t p: price}) x: qty})).run().unwrap().rows().count(); //~ no field `qty`
}

fn add_text(t: Table<Trade>) {
    rayfall!((select {from: t x: (* (+ sym 1) 2)})).run().unwrap().rows().count(); //~ cannot add `Sym` and `i64`
}

fn sum_text(t: Table<Trade>) {
    rayfall!((select {from: t by: side x: (sum sym)})).run().unwrap().rows().count(); //~ expected a number, found `Sym`
}

fn compare_unlike(t: Table<Trade>) {
    rayfall!((select {from: t where: (> ts 5)})).run().unwrap().rows().count(); //~ cannot compare `Timestamp` with `i64`
}

fn filter_by_number(t: Table<Trade>) {
    rayfall!((select {from: t where: (+ price 1)})).run().unwrap().rows().count(); //~ expected a condition, found `f64`
}

fn suffix_of_number(t: Table<Trade>) {
    rayfall!((select {from: t x: price.date})).run().unwrap().rows().count(); //~ expected a date or a timestamp, found `f64`
}

fn unlike_branches(t: Table<Trade>) {
    rayfall!((select {from: t x: (if (> qty 1) sym 0)})).run().unwrap().rows().count(); //~ like branches
}

fn set_of_other_type(t: Table<Trade>) {
    rayfall!((select {from: t where: (in qty ['A 'B])})).run().unwrap().rows().count(); //~ cannot compare `i64` with `Sym`
}

fn impossible_cast(t: Table<Trade>) {
    rayfall!((select {from: t x: (as 'i64 sym)})).run().unwrap().rows().count(); //~ cannot convert `Sym` to `i64`
}

fn newtypes_meet(t: Table<Account>) {
    rayfall!((select {from: t where: (== tenant id)})).run().unwrap().rows().count(); //~ cannot compare `TenantId` with `AccountId`
}

fn sort_by_list(t: Table<Account>) {
    rayfall!((select {from: t asc: tags})).run().unwrap().rows().count(); //~ expected values with an order
}

fn unknown_variant(t: Table<Trade>) {
    rayfall!((select {from: t where: (== side 'Bye)})).run().unwrap().rows().count(); //~ `Side` has no variant of this name
}

fn unknown_variant_in_set(t: Table<Trade>) {
    rayfall!((select {from: t where: (in side [Buy Sel])})).run().unwrap().rows().count(); //~ `Side` has no variant of this name
}

fn count_nullable(t: Table<Trade>) {
    rayfall!((select {from: t n: (count venue)})).run().unwrap().rows().count(); //~ would count its nulls too
}

fn equal_to_option(t: Table<Trade>, p: Option<&str>) {
    rayfall!((select {from: t where: (== venue #p)})).run().unwrap().rows().count(); //~ comparing with an `Option`
}

fn foreign_parameter(t: Table<Trade>, p: char) {
    rayfall!((select {from: t where: (== sym #p)})).run().unwrap().rows().count(); //~ cannot take a value of type `char`
}

fn search_an_atom(t: Table<Trade>, p: i64) {
    rayfall!((select {from: t where: (in qty #p)})).run().unwrap().rows().count(); //~ `in` cannot search `i64`
}

fn take_a_float(t: Table<Trade>, n: f64) {
    rayfall!((select {from: t take: #n})).run().unwrap().rows().count(); //~ a number of rows needs an integer
}

fn dynamic_source(t: Table) {
    rayfall!((select {from: t x: (sum qty)})).run().unwrap().rows().count(); //~ not known at compile time
}

fn source_is_no_table(t: Vec<Trade>) {
    rayfall!((select {from: t x: (sum qty)})).run().unwrap().rows().count(); //~ cannot read from
}

fn ungrouped_has_no_rows(t: Table<Account>) {
    rayfall!((ungroup t)).run().unwrap().rows().count(); //~ is not a row type
}

fn function_takes_other_type(t: Table<Trade>) {
    rayfall!((select {from: t x: (#f64::sqrt qty)})).run().unwrap().rows().count(); //~ type mismatch in function arguments
}

fn function_returns_char(t: Table<Trade>) {
    rayfall!((select {from: t x: (#(|_| 'c') qty)})).run().unwrap().rows().count(); //~ cannot return `char`
}

fn main() {}
