#![allow(dead_code, unused_must_use)]

use rayforce::prelude::*;

#[derive(Column)]
struct PersonId(i64);

#[derive(Column)]
struct ShopId(i64);

#[derive(Table)]
struct Person {
    #[key]
    id: PersonId,
    age: i64,
    shop: ShopId,
}

#[derive(Table)]
struct Product {
    #[key]
    sku: Sym,
    price: f64,
}

#[derive(Table, Edge)]
struct Knows {
    #[from(Person)]
    who: PersonId,
    #[to(Person)]
    whom: PersonId,
    since: i64,
}

#[derive(Table, Edge)]
struct Bought {
    #[from(Person)]
    who: PersonId,
    #[to(Product)]
    what: Sym,
}

fn nodes(knows: Graph<Knows>, bought: Graph<Bought>, people: Table<Person>, log: Table<Bought>) {
    rayfall!((.graph.expand knows (.graph.expand bought people))); //~ `Knows` edges are followed from `Person`, but these rows are `Product`
    rayfall!((.graph.expand bought people 1)); //~ `Bought` edges are followed from `Product`, but these rows are `Person`
    rayfall!((.graph.expand knows log)); //~ at no node
    rayfall!((.graph.expand knows (cross-join people people))); //~ or at more than one
    rayfall!((.graph.match (bought a b) (knows b c))); //~ is a `Product` in an earlier edge, but a `Person` here
}

fn keys(knows: Graph<Knows>, people: Table<Person>, shops: Vec<ShopId>, nobody: Option<i64>) {
    rayfall!((.graph.expand knows 'ann)); //~ `Person` nodes have keys of `PersonId`, not of `Sym`
    rayfall!((.graph.expand knows 1.5)); //~ not of `f64`
    rayfall!((.graph.expand knows #shops)); //~ not of `ShopId`
    rayfall!((.graph.at knows people 'shop)); //~ not of `ShopId`
    rayfall!((.graph.expand knows (update {from: people id: (/ age 2)}))); //~ not of `f64`
    rayfall!((.graph.shortest-path knows 1 "b")); //~ not of `String`
    rayfall!((.graph.dfs knows #nobody)); //~ not of `Option<i64>`
    rayfall!((.graph.expand knows #(()))); //~ cannot start from `()`
    Graph::foreign_key(&people, |c| c.shop, &people); //~ not of `ShopId`
}

#[derive(Column)]
enum Stage {
    Open,
    Paid,
}

#[derive(Table)]
struct State {
    #[key]
    stage: Stage,
}

fn variants(next: Graph<rayforce::ForeignKey<State, State>>) {
    rayfall!((.graph.expand next [Open Payed])); //~ `Stage` has no variant of this name
    rayfall!((.graph.shortest-path next 'Open 'Payed)); //~ `Stage` has no variant of this name
}

fn edges(knows: Graph<Knows>, bought: Graph<Bought>, loaded: Graph, people: Table<Person>) {
    rayfall!((.graph.dijkstra knows 1)); //~ `Knows` edges have no weight
    rayfall!((.graph.pagerank bought)); //~ this needs edges within one node type, but `Bought` goes from `Person` to `Product`
    rayfall!((.graph.var-expand bought 1 1 2)); //~ within one node type
    rayfall!((.graph.expand bought 1 2)); //~ within one node type
    rayfall!((.graph.expand loaded 1)); //~ `Dynamic` edges are not known at compile time
    rayfall!((.graph.expand people 1)); //~ expected a graph
}

fn names(knows: Graph<Knows>, bought: Graph<Bought>, people: Table<Person>) {
    rayfall!((select {from: (.graph.expand bought people) x: age})); //~ no field `age`
    rayfall!((select {from: (.graph.expand knows 1) x: _edge.sinse})); //~ no field `sinse`
    rayfall!((-> 1 (.graph.expand knows) (alias 'a) (.graph.var-expand knows 1 2) (select {x: _edge.since}))); //~ must be the alias
    rayfall!((.graph.expand knows 1 {where: (> _prev.since 1)})); //~ must be the alias
    rayfall!((.graph.expand knows 1 {where: age})); //~ expected a condition
    rayfall!((.graph.expand (.graph.where knows (> age 1)) 1)); //~ no field `age`
    rayfall!((.graph.expand knows 1 {where: (> age (avg age))})); //~ sees one edge or node
    rayfall!((alias '_edge people)); //~ is kept for graph steps
}

fn arguments(knows: Graph<Knows>, way: i64) {
    rayfall!((.graph.paths knows 1 1 2.5)); //~ expected an integer, found `f64`
    rayfall!((.graph.pagerank knows 5 'high)); //~ expected an integer or a float, found `Sym`
    rayfall!((.graph.paths knows 1 1 way)); //~ a literal or a `#value`
    rayfall!((.graph.expand knows 1 #way)); //~ must be written out
    rayfall!((.graph.expand knows 1 3)); //~ a direction is 0 (out)
    rayfall!((.graph.var-expand knows 1)); //~ is called as
}

fn main() {}
