//! People who know each other and buy things.

use rayforce::prelude::*;

#[derive(Table, Clone, Debug, PartialEq)]
pub struct Person {
    pub name: String,
    #[key]
    pub id: i64,
    pub age: i64,
}

#[derive(Table, Clone, Debug, PartialEq)]
pub struct Product {
    #[key]
    pub sku: Sym,
    pub name: String,
    pub price: f64,
}

#[derive(Table, Edge, Clone, Debug, PartialEq)]
pub struct Knows {
    #[from(Person)]
    pub who: i64,
    #[to(Person)]
    pub whom: i64,
    pub time: i64,
    #[weight]
    pub distance: f64,
}

#[derive(Table, Edge, Clone, Debug, PartialEq)]
pub struct Bought {
    pub qty: i64,
    #[to(Product)]
    pub what: Sym,
    #[from(Person)]
    pub who: i64,
}

pub fn person(id: i64) -> Person {
    Person { name: format!("p{id}"), id, age: 15 + id / 2 }
}

pub fn product(sku: &str, price: f64) -> Product {
    Product { sku: sku.into(), name: sku.to_uppercase(), price }
}

pub fn acquaintance(who: i64, whom: i64, time: i64) -> Knows {
    Knows { who, whom, time, distance: time as f64 / 2.0 }
}

pub struct Social {
    pub people: Table<Person>,
    pub products: Table<Product>,
    pub acquaintances: Table<Knows>,
    pub purchases: Table<Bought>,
    pub knows: Graph<Knows>,
    pub bought: Graph<Bought>,
}

/// Keys differ from row numbers, so that neither can pass for the other.
pub fn social() -> Social {
    let people = Table::from_iter([10, 20, 30, 40, 50, 60].map(person));
    let products = [("tea", 3.0), ("jam", 5.0), ("pot", 20.0)];
    let products = Table::from_iter(products.map(|(sku, price)| product(sku, price)));
    let pairs = [(10, 20, 1), (10, 30, 9), (20, 30, 2), (30, 10, 3), (30, 40, 4), (40, 50, 5)];
    let acquaintances = Table::from_iter(pairs.map(|(a, b, time)| acquaintance(a, b, time)));
    let purchases =
        [(10, "tea", 1), (20, "tea", 2), (20, "pot", 1), (30, "jam", 4), (40, "pot", 3)];
    let purchases = purchases.map(|(who, what, qty)| Bought { qty, what: what.into(), who });
    let purchases = Table::from_iter(purchases);
    let knows = Graph::build(&acquaintances, &people, &people).unwrap();
    let bought = Graph::build(&purchases, &people, &products).unwrap();
    Social { people, products, acquaintances, purchases, knows, bought }
}
