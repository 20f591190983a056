#![allow(dead_code)]

use rayforce::prelude::*;

#[derive(Table)]
struct Person {
    #[key]
    id: i64,
}

#[derive(Table)]
struct Keyless {
    id: i64,
}

#[derive(Table)]
struct TwoKeys {
    #[key]
    id: i64,
    #[key] //~ only one field can be `#[key]`
    code: i64,
}

#[derive(Table)]
struct FloatKey {
    #[key]
    id: f64, //~ `f64` cannot be the key of a node
}

#[derive(Table)]
struct OptionalKey {
    #[key]
    id: Option<i64>, //~ `Option<i64>` cannot be the key of a node
}

#[derive(Table)]
struct SkippedKey {
    #[table(skip)]
    #[key] //~ a skipped field cannot be `#[key]`
    id: i64,
    age: i64,
}

#[derive(Table)]
#[key] //~ `#[key]` belongs on a field
struct Misplaced {
    id: i64,
}

#[derive(Table, Edge)]
struct WrongTypes {
    #[from(Person)]
    who: Sym, //~ `Person` nodes have keys of `i64`, not of `Sym`
    #[to(Keyless)] //~ `Keyless` is not a node type
    whom: i64,
    #[weight]
    cost: Option<f64>, //~ `Option<f64>` cannot be the weight of an edge
}

#[derive(Table, Edge)]
struct Dangling { //~ an edge needs a field with `#[to(Node)]`
    #[from(Person)]
    who: i64,
}

#[derive(Table, Edge)]
struct Unfinished {
    #[from] //~ expected a node type
    who: i64,
    #[to(Person)]
    whom: i64,
    #[weight(2)] //~ `#[weight]` takes no arguments
    cost: f64,
}

#[derive(Edge)]
struct Pair(i64, i64); //~ `Edge` needs a struct with named fields

fn main() {}
