//! Graph steps in `rayfall!`, against the same queries as text.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayforce::lang::Session;
use rayforce::prelude::*;

use crate::same_plans::optimized;
use crate::social::*;

fn session(social: &Social) -> Session {
    let mut session = Session::new();
    session.set("people", social.people.clone());
    session.set("products", social.products.clone());
    session.set("acquaintances", social.acquaintances.clone());
    session.set("purchases", social.purchases.clone());
    let graphs = "
        (set nodes (.graph.nodes people 'id))
        (set knows (.graph.build acquaintances 'who 'whom 'distance {from: nodes}))
        (set bought (.graph.build purchases 'who 'what {from: nodes to: products}))";
    session.eval(graphs).unwrap();
    session
}

/// Each query's text, with the macro's plan and result. Rust prints `(.graph.at ..)` as it was written.
macro_rules! typed {
    ($($query:tt)*) => {
        [$({
            let query = rayfall!($query);
            (stringify!($query), query.explain(), query.run().map(|table| table.to_dynamic()))
        }),*]
    };
}

type Typed = (&'static str, String, rayforce::Result<Table>);

/// A typed result starts with the columns of its text, and has its plan if it has no more.
fn assert_like_text(social: &Social, queries: &[Typed]) {
    let mut session = session(social);
    for (text, plan, result) in queries {
        let text = text.replace('\n', " ").replace(" .graph", ".graph");
        let read = session.query(&text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let wanted = read.run().unwrap_or_else(|error| panic!("{text}: {error}"));
        let found = result.as_ref().unwrap_or_else(|error| panic!("{text}: {error}"));
        assert!(!wanted.is_empty(), "{text}");
        for field in wanted.fields() {
            let [found, wanted] = [found, &wanted].map(|table| table.column(&field.name).unwrap());
            assert_eq!(found, wanted, "{} of {text}", field.name);
        }
        if text.starts_with("(select") || text.starts_with("(->") {
            assert_eq!(found.shape(), wanted.shape(), "{text}");
            assert_eq!(optimized(plan), optimized(&read.explain()), "{text}");
        }
    }
}

#[test]
fn traversals_agree_with_text() {
    let all @ Social { people, products, purchases, knows, bought, .. } = &social();
    let queries = typed! {
        (.graph.expand knows 10)
        (.graph.expand knows [30 10 99] 1)
        (.graph.expand knows people 2)
        (.graph.expand bought 'pot 1)
        (.graph.expand bought (.graph.expand knows (alias 'me people)))
        (.graph.at bought purchases 'what 1)
        (.graph.var-expand knows 10 1 3)
        (.graph.paths knows 10 1 3)
        (.graph.rings knows people 2 4)
        (select {from: (.graph.expand knows people {where: (and (> age 25) (< _edge.time 9))})
            a: _src b: name at: _edge.time})
        (select {from: (.graph.expand (.graph.where (.graph.where knows (> time 1)) (< who 40)) people)
            a: _src b: _dst})
        (select {from: (.graph.var-expand knows [10 40] 1 3 2 {where: (!= _edge.time 9)})
            a: _start b: name hops: _depth})
        (select {from: (.graph.paths knows 10 2 4
            {where: (and (> _edge.time _prev.time) (<= _edge.time (+ _first.time 3)))})
            path: _path_id step: _step to: name at: _edge.time})
        (select {from: (.graph.rings knows people 3 3 {where: (> _edge.time _prev.time)})
            by: _path_id start: (first _start) far: (sum _edge.distance)})
        (-> products (select {where: (> price 4)}) (alias 'p) (.graph.expand bought 1) (alias 'buyer)
            (.graph.expand knows) (select {what: p.name buyer: buyer.name friend: name}))
        (-> purchases (alias 'b) (.graph.at knows 'who) (.graph.expand knows)
            (select {by: name qty: (sum b.qty)}))
        (-> people (select {desc: age take: 4}) (update {next: (+ age 1)}) (alias 'me)
            (.graph.expand knows) (select {next: me.next name: name}))
        (-> people (update {id: (+ id 10)}) (.graph.expand knows) (select {a: _src b: _dst}))
        (-> (.graph.expand knows 10) (inner-join {id: who} (alias 'b purchases)) (.graph.expand knows)
            (select {what: b.what name: name}))
        (-> (.graph.expand knows people) (left-join {id: who} (alias 'b purchases))
            (.graph.expand knows 1) (select {what: b.what name: name}))
        (-> (.graph.expand knows people) (window {part: _src funcs: {n: (count)}})
            (delete {where: (< n 2)}) (.graph.expand bought) (select {sku: sku}))
        (-> purchases (left-join {who: _src} (alias 'h (.graph.expand knows [10 20])))
            (.graph.expand knows) (select {via: h.name name: name}))
        (-> (.graph.expand knows people) (select {desc: age take: 4}) (select {by: _dst})
            (.graph.expand knows 1) (select {a: _src b: _dst}))
        (-> (.graph.expand knows people) (select {by: _dst n: (count)}) (alias 'top)
            (.graph.at knows '_dst) (.graph.expand knows) (select {n: top.n b: _dst}))
        (-> (.graph.paths knows 10 1 2) (.graph.rings knows 1 3 1) (select {a: _src b: _dst}))
        (select {from: people where: (in id (select {from: (.graph.expand knows 10) id: id}))})
    };
    assert_like_text(all, &queries);
}

#[test]
fn patterns_agree_with_text() {
    let all @ Social { knows, bought, .. } = &social();
    let queries = typed! {
        (.graph.match (knows a b) (knows b c) (knows c a))
        (select {from: (.graph.match (knows a b 2) (bought a p) (bought p b 1))
            where: (< a b) a: a.name b: b.name price: p.price})
        (select {from: (.graph.match ((.graph.where knows (< time 9)) a b) (knows b c))
            by: a n: (count)})
        (-> (.graph.match (knows a b) (knows b a)) (.graph.at bought 'b) (.graph.expand bought)
            (select {friend: a.name sku: sku}))
    };
    assert_like_text(all, &queries);
}

#[test]
fn algorithms_agree_with_text() {
    let all @ Social { knows, bought, .. } = &social();
    let queries = typed! {
        (.graph.degree knows)
        (select {from: (.graph.dfs knows 10 3) node: _node depth: _depth})
        (.graph.random-walk knows 10 5 7)
        (.graph.shortest-path knows 10 50)
        (.graph.dijkstra knows 10)
        (.graph.dijkstra knows 10 null 2)
        (.graph.dijkstra knows 10 50)
        (.graph.astar knows 10 50 (/ (abs (- age _goal.age)) 100))
        (.graph.k-shortest knows 10 50 2)
        (.graph.connected knows)
        (.graph.topsort (.graph.where knows (< who whom)))
        (.graph.mst knows)
        (.graph.pagerank knows 10 0.5)
        (.graph.cluster knows)
        (.graph.betweenness knows)
        (.graph.closeness knows 3 1)
        (.graph.louvain knows)
        (.graph.louvain-levels knows)
        (-> knows (.graph.pagerank) (select {desc: _rank take: 2}) (alias 'star) (.graph.expand bought)
            (select {who: star.name rank: star._rank sku: sku}))
        (-> (.graph.connected knows) (.graph.expand knows) (select {a: _src b: _dst}))
        (-> (.graph.mst knows) (.graph.expand knows) (select {a: _src b: _dst}))
    };
    assert_like_text(all, &queries);
}

#[test]
fn algorithms_give_rows_and_take_rust_values() {
    let Social { knows, .. } = social();
    let search = rayfall!((.graph.dfs knows 40)).run().unwrap();
    let found: Vec<_> = search.rows().map(|(step, node)| (step._parent, node)).collect();
    assert_eq!(found, [(None, person(40)), (Some(40), person(50))]);

    let (start, depth) = (10_u8, 9_usize);
    for (goal, count) in [(None, 5), (Some(30), 3)] {
        assert_eq!(
            rayfall!((.graph.dijkstra knows #start #goal #depth)).run().unwrap().nrows(),
            count
        );
    }
    let lightest = rayfall!((.graph.mst knows)).run().unwrap().rows().next().unwrap();
    assert_eq!((lightest._src, lightest._dst, lightest._weight), (10, 20, 0.5));
}

#[test]
fn a_pattern_gives_rows_of_keys() {
    let Social { knows, bought, .. } = social();
    let shared = rayfall!((.graph.match (knows a b) (bought a p) (bought b p))).run().unwrap();
    let found: Vec<_> = shared.rows().map(|row| (row.a, row.b, row.p)).collect();
    assert_eq!(found, [(10, 20, Sym::new("tea"))]);
}

#[test]
fn rows_hold_the_step_the_node_and_the_edge() {
    let Social { people, knows, bought, .. } = social();
    let hops = rayfall!((.graph.expand bought (.graph.expand knows (alias 'me people))));
    let hops = hops.run().unwrap();
    let ((step, node), edge) = hops.rows().next().unwrap();
    assert_eq!((step._src, step._dst, node), (20, "tea".into(), product("tea", 3.0)));
    assert_eq!(edge, Bought { qty: 2, what: "tea".into(), who: 20 });

    // A result keeps its aliases and its edge, and can be followed further.
    let again = rayfall!((select {from: hops take: 1 me: me.id qty: _edge.qty})).run().unwrap();
    assert_eq!((again.values(|c| c.me), again.values(|c| c.qty)), (vec![10], vec![2]));
    let back = rayfall!((select {from: (.graph.expand bought hops 1) take: 2 me: me.id id: id}));
    assert_eq!(back.run().unwrap().values(|c| c.id), [10, 20]);

    let (step, node) =
        rayfall!((.graph.var-expand knows 10 3 3)).run().unwrap().rows().next().unwrap();
    assert_eq!((step._start, step._end, step._depth, node), (10, 50, 3, person(50)));
}

#[test]
fn only_aliased_columns_are_carried_along() {
    let Social { people, knows, .. } = social();
    let names = |table: Table| Vec::from_iter(table.fields().iter().map(|it| it.name.to_string()));
    let hops = rayfall!((-> people (.graph.expand knows) (.graph.var-expand knows 1 1)));
    assert_eq!(
        names(hops.run().unwrap().to_dynamic()),
        ["_start", "_end", "_depth", "name", "id", "age"]
    );
    let hop = names(rayfall!((.graph.expand knows people)).run().unwrap().to_dynamic());
    assert_eq!(hop[5..], ["_edge.who", "_edge.whom", "_edge.time", "_edge.distance"]);
}

#[test]
fn starts_from_rust_values() {
    let social = social();
    let (knows, people) = (Arc::new(social.knows.clone()), &social.people);
    macro_rules! reached {
        ($($seed:tt)*) => {
            rayfall!((select {from: (.graph.expand knows $($seed)*) id: id})).run().unwrap().values(|c| c.id)
        };
    }
    let (one, narrow, nobody) = (20, 40_u16, None::<i64>);
    let (some, set, none) = (vec![40_i64, 20], BTreeSet::from([20_i32, 99]), Vec::<i64>::new());
    assert_eq!(reached!(#one), [30]);
    assert_eq!(reached!(#narrow), [50]);
    assert_eq!(reached!(#some), [50, 30]);
    assert_eq!(reached!(#(&some[1..])), [30]);
    assert_eq!(reached!(#set), [30]);
    assert_eq!(reached!([#one 40]), [30, 50]);
    assert!(reached!(#nobody).is_empty());
    assert!(reached!(#none).is_empty());
    assert_eq!(reached!(#people).len(), 6);
    assert_eq!(reached!(#(people.query().head(1))), [20, 30]);

    let (sku, least) = ("pot", 1_i64);
    let is_adult = |age: i64| age > 30;
    let buyers = rayfall!((select {into: Person
        from: (.graph.expand social.bought #sku 1 {where: (and (#is_adult age) (> _edge.qty #least))})}));
    assert!(buyers.run().unwrap().rows().eq([person(40)]));
}

#[test]
fn a_view_is_a_graph() {
    let Social { knows, .. } = social();
    let until = 5;
    let early: Graph<Knows> = rayfall!((.graph.where knows (< time #until)));
    let known = rayfall!((select {from: (.graph.expand early 10) id: id})).run().unwrap();
    assert_eq!(known.values(|c| c.id), [20]);
}

#[test]
fn both_passes_fire_and_keys_are_located_once() {
    let Social { people, knows, bought, .. } = social();
    let query = rayfall!((-> people (alias 'me) (.graph.expand knows)
        (select {where: (> age 20)}) (update {older: (+ age 1)})
        (.graph.expand bought {where: (> price 4)})
        (select {by: sku paths: (count)})));
    let plan = optimized(&query.explain());
    assert!(plan.contains("[bitmap") && plan.contains("[factorized]"), "{plan}");
    assert_eq!(plan.matches("locate").count(), 1, "{plan}");
}

#[test]
fn names_survive_renames_and_clashes() {
    #[derive(Column, Clone, Copy, Debug, PartialEq)]
    struct Code(u16);

    #[derive(Table, Debug, PartialEq)]
    struct Stop {
        #[table(skip)]
        note: (),
        #[table(rename = "_dst")]
        zone: i64,
        #[key]
        #[table(rename = "hop _src")]
        code: Code,
    }

    #[derive(Table, Edge)]
    struct Leg {
        #[table(rename = "Fare Paid")]
        fare: i64,
        #[from(Stop)]
        start: Code,
        #[to(Stop)]
        end: Code,
    }

    let stops =
        Table::from_iter([1, 2, 3].map(|n| Stop { note: (), zone: 7 * n as i64, code: Code(n) }));
    let legs =
        Table::from_iter([1, 2].map(|n| Leg { fare: n.into(), start: Code(n), end: Code(n + 1) }));
    let map = Graph::build(&legs, &stops, &stops).unwrap();
    let ride = rayfall!((-> stops (alias 'a) (.graph.expand map) (alias 'b)
        (.graph.expand map {where: (and (> zone 0) (> _edge.fare 0))})
        (select {a: a.zone b: b.zone c: zone via: _src end: _dst fare: _edge.fare})));
    let ride = ride.run().unwrap().rows().next().unwrap();
    assert_eq!(
        (ride.a, ride.b, ride.c, ride.via, ride.end, ride.fare),
        (7, 14, 21, Code(2), Code(3), 2)
    );
}

#[test]
fn a_long_chain_of_aliased_hops_compiles() {
    let Social { knows, .. } = social();
    let far = rayfall!((-> 10
        (.graph.expand knows) (alias 'a) (.graph.expand knows) (alias 'b) (.graph.expand knows) (alias 'c)
        (.graph.expand knows) (alias 'd) (.graph.expand knows) (alias 'e) (.graph.expand knows) (alias 'f)
        (.graph.expand knows) (alias 'g) (.graph.expand knows) (alias 'h) (.graph.expand knows) (alias 'i)
        (.graph.expand knows) (select {take: 1 first: a.id ninth: i.id id: id})));
    let far = far.run().unwrap().rows().next().unwrap();
    assert_eq!((far.first, far.ninth, far.id), (20, 10, 20));
}
