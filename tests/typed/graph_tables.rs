//! Building, growing, saving and converting typed graphs.

use rayforce::prelude::*;
use rayforce::{ErrorKind, ForeignKey};

use crate::social::*;

fn known_by(knows: &Graph<Knows>, id: i64) -> Vec<i64> {
    let known = rayfall!((select {from: (.graph.expand knows #id) id: id}));
    known.run().unwrap().values(|c| c.id)
}

#[test]
fn one_node_type_has_one_table() {
    let Social { people, acquaintances, .. } = social();
    let copy = people.rows().collect();
    assert_eq!(Graph::build(&acquaintances, &people, &copy).unwrap().node_count(), 6);

    let others = people.rows().chain([person(70)]).collect();
    let refusal = Graph::build(&acquaintances, &people, &others).unwrap_err();
    assert!(refusal.message().contains("one table of nodes"), "{refusal}");
}

#[test]
fn two_node_types_may_share_their_columns() {
    #[derive(Table)]
    struct Buyer {
        #[key]
        id: i64,
    }

    #[derive(Table)]
    struct Seller {
        #[key]
        id: i64,
    }

    #[derive(Table, Edge)]
    struct Deal {
        #[from(Buyer)]
        buyer: i64,
        #[to(Seller)]
        seller: i64,
    }

    let buyers = Table::from_iter([Buyer { id: 1 }]);
    let sellers = buyers.to_dynamic().typed().unwrap();
    let mut deals = Graph::<Deal>::build(&Table::default(), &buyers, &sellers).unwrap();
    let (deal, seller) = (Deal { buyer: 1, seller: 2 }, Seller { id: 2 });
    deals.grow(&Table::from_iter([deal]), &Table::default(), &Table::from_iter([seller])).unwrap();
    assert_eq!((deals.node_count(), deals.edge_count()), (3, 1));
}

#[test]
fn growth_leaves_snapshots_and_failures_alone() {
    let Social { mut knows, mut bought, .. } = social();
    let (before, newcomers) = (knows.clone(), Table::from_iter([person(70)]));
    let edges = Table::from_iter([acquaintance(60, 70, 7)]);
    assert!(knows.add_edges(&edges).unwrap_err().message().contains("no node"));
    assert!(knows.grow(&edges, &newcomers, &Table::default()).is_err());
    assert_eq!((knows.node_count(), knows.edge_count()), (6, 6));

    knows.grow(&edges, &newcomers, &newcomers).unwrap();
    knows.add_edges(&Table::from_iter([acquaintance(60, 10, 8)])).unwrap();
    assert_eq!((known_by(&knows, 60), known_by(&before, 60)), (vec![10, 70], vec![]));
    assert!(
        knows.grow(&edges, &newcomers, &newcomers).unwrap_err().message().contains("two nodes")
    );

    let purchase = Bought { qty: 1, what: "mug".into(), who: 70 };
    let mugs = Table::from_iter([product("mug", 8.0)]);
    bought.grow(&Table::from_iter([&purchase]), &newcomers, &mugs).unwrap();
    let hop = rayfall!((.graph.expand bought (.graph.expand knows 60))).run().unwrap();
    let ((_, node), edge) = hop.rows().last().unwrap();
    assert_eq!((node, edge), (product("mug", 8.0), purchase.clone()));
    assert_eq!(bought.edges().rows().last(), Some(purchase));
    assert_eq!(bought.source_nodes().rows().last(), Some(person(70)));
    assert_eq!(bought.destination_nodes().values(|c| c.sku), ["tea", "jam", "pot", "mug"]);
}

#[derive(Table)]
struct Review {
    #[key]
    number: u32,
    author: Option<i64>,
    answers: Option<u32>,
}

#[test]
fn a_foreign_key_is_an_edge_unless_it_is_none() {
    let Social { people, knows, .. } = social();
    let review = |number, author, answers| Review { number, author, answers };
    let reviews = Table::from_iter([review(1, Some(20), None), review(2, None, Some(1))]);
    let mut by = Graph::foreign_key(&reviews, |c| c.author, &people).unwrap();
    let mut answers = Graph::foreign_key(&reviews, |c| c.answers, &reviews).unwrap();
    assert_eq!((by.node_count(), by.edge_count(), answers.node_count()), (8, 1, 2));

    let more = Table::from_iter([review(3, Some(30), Some(2)), review(4, None, None)]);
    by.grow(&more, &Table::default()).unwrap();
    answers.grow(&more, &more).unwrap();
    let thread = rayfall!((-> 10 (.graph.expand knows) (.graph.expand by 1)
        (.graph.var-expand answers 1 5 1) (select {number: number})));
    assert_eq!(thread.run().unwrap().values(|c| c.number), [2, 3]);

    let again: Graph<ForeignKey<Review, Person>> = by.to_dynamic().typed().unwrap();
    let ((_, author), edge) =
        rayfall!((.graph.expand again 3)).run().unwrap().rows().next().unwrap();
    assert_eq!((author, edge.answers), (person(30), Some(2)));

    let stray = Table::from_iter([review(1, Some(99), None)]);
    assert!(Graph::foreign_key(&stray, |c| c.author, &people).is_err());
}

#[test]
fn saved_graphs_come_back_typed() {
    let (Social { knows, bought, .. }, dir) = (social(), tempfile::tempdir().unwrap());
    let (first, second) = (dir.path().join("knows"), dir.path().join("bought"));
    knows.save(&first).unwrap();
    bought.save(&second).unwrap();
    let (knows, bought) = (Knows::load_graph(&first).unwrap(), Bought::map_graph(&second).unwrap());
    let skus =
        rayfall!((-> 10 (.graph.var-expand knows 1 1) (.graph.expand bought) (select {sku: sku})));
    assert_eq!(skus.run().unwrap().values(|c| c.sku), ["tea", "pot", "jam"]);
    assert_eq!(Knows::load_graph(&second).unwrap_err().kind(), ErrorKind::Schema);
}

#[test]
fn a_conversion_names_the_column_that_does_not_fit() {
    let Social { people, acquaintances: edges, .. } = social();
    let builder = |from, to| Graph::builder(&edges, from, to).weight("distance");
    let ageless = rayfall!((select {from: people id: id name: name})).run().unwrap();
    let vague = rayfall!((update {from: edges time: (/ time 2)})).run().unwrap();
    let twins = rayfall!((update {from: people twin: id})).run().unwrap();
    for (graph, words) in [
        (builder("who", "whom"), "built without"),
        (builder("who", "whom").nodes(&ageless, "id"), "in the nodes, there is no column `age`"),
        (builder("who", "whom").nodes(&twins, "twin"), "nodes in `twin`, but its type in `id`"),
        (builder("who", "whom").between((&people, "id"), (&twins, "id")), "two tables of nodes"),
        (builder("whom", "who").nodes(&people, "id"), "sources in `whom`, but its type in `who`"),
        (builder("who", "whom").weight("time").nodes(&people, "id"), "weights in `time`"),
        (Graph::builder(&edges, "who", "whom").nodes(&people, "id"), "its type in `distance`"),
        (Graph::builder(&vague, "who", "whom").nodes(&people, "id"), "the column `time` is `f64`"),
    ] {
        let refusal = graph.build().unwrap().typed::<Knows>().unwrap_err();
        assert!(refusal.message().contains(words), "{refusal}");
    }

    // Columns are found by name, and widened.
    let narrow = rayfall!((select {from: people age: age spare: 1 name: name id: (as 'i32 id)}));
    let graph = builder("who", "whom").nodes(&narrow.run().unwrap(), "id").build().unwrap();
    assert_eq!(known_by(&graph.typed().unwrap(), 10), [20, 30]);
}
