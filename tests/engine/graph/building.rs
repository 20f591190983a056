//! Building, growing and storing graphs.

use rayforce::lang::Session;
use rayforce::{Column, Direction, ErrorKind, Graph, Table, Value};

use super::Sample;
use crate::random::Random;

fn everything(graph: &Graph, nodes: &Table) -> Table {
    let hops = graph.expand(nodes, Direction::Both);
    hops.select(["_src", "_dst", "level", "_edge.at"].map(|name| (name, rayforce::col(name))))
        .run()
        .unwrap()
}

#[test]
fn a_large_graph_has_each_edge_both_ways_in_order() {
    let sample = Sample::new(&mut Random::new(1), 5001, 150_000);
    let mut session = sample.session(false);
    for direction in 0..2 {
        let ends = |&(a, b, at): &(usize, usize, i64)| {
            if direction == 0 { (a, b, at) } else { (b, a, at) }
        };
        let mut expected: Vec<_> = sample.edges.iter().map(ends).collect();
        expected.sort_by_key(|&(a, b, _)| (a, b));
        let expected: Vec<_> =
            expected.into_iter().map(|(a, b, at)| vec![sample.key(a), sample.key(b), at]).collect();
        let text = format!(
            "(select {{from: (.graph.expand g nodes {direction}) a: _src b: _dst at: _edge.at}})"
        );
        assert!(super::rows(&mut session, &text) == expected);
    }
}

#[test]
fn a_graph_that_is_grown_or_stored_is_the_graph_that_is_built() {
    for (node_count, edge_count) in [(1, 0), (30, 100), (3001, 900)] {
        let sample = Sample::new(&mut Random::new(2), node_count, edge_count);
        let ([nodes, edges], dir) = (sample.tables(), tempfile::tempdir().unwrap());
        let built =
            Graph::builder(&edges, "a", "b").weight("at").nodes(&nodes, "id").build().unwrap();
        built.save(&dir).unwrap();
        let mapped = Graph::map(&dir).unwrap();
        sample.grown().save(&dir).unwrap();
        let mut loaded = Graph::load(&dir).unwrap();
        drop(dir);
        let expected = everything(&built, &nodes);
        [&sample.grown(), &mapped, &loaded]
            .iter()
            .for_each(|graph| assert_eq!(everything(graph, &nodes), expected));

        let snapshot = loaded.clone();
        loaded.append(&edges).unwrap();
        assert_eq!(everything(&loaded, &nodes).nrows(), 2 * expected.nrows());
        assert_eq!(everything(&snapshot, &nodes), expected);
    }
}

#[test]
fn a_damaged_graph_is_an_error() {
    let (sample, dir) = (Sample::new(&mut Random::new(2), 9, 20), tempfile::tempdir().unwrap());
    sample.grown().save(&dir).unwrap();
    for partition in 0..7 {
        let (path, aside) = (dir.path().join(partition.to_string()), dir.path().join("aside"));
        std::fs::rename(&path, &aside).unwrap();
        assert_eq!(Graph::map(&dir).unwrap_err().kind(), ErrorKind::Io);
        std::fs::rename(&aside, &path).unwrap();
    }
    assert_eq!(Graph::map(&dir).unwrap().edge_count(), 20);
}

#[test]
fn keys_may_be_of_any_type_that_has_an_order() {
    for keys in [
        "[b a c]",
        "[\"b\" \"a\" \"a long key that is not inline\"]",
        "[2024.01.02 2024.01.01 2024.01.03]",
        "(as 'U64 [\"5\" \"1\" \"18446744073709551615\"])",
        "(asc (guid 3))",
        "[2h -7h 9h]",
        "[1.50m 1.25m 2.00m]",
    ] {
        let mut session = Session::new();
        session.eval(&format!("(set k {keys}) (set g (.graph.build (table [s d] (list (at k [0 1]) (at k [1 0]))) 's 'd))")).unwrap();
        session
            .eval("(set h (.graph.append g (table [s d] (list (at k [1]) (at k [2])))))")
            .unwrap();
        let reached = |graph| format!("(at (.graph.var-expand {graph} (at k 0) 1 5) '_end)");
        for (graph, expected) in [("g", "(at k [1])"), ("h", "(at k [1 2])")] {
            assert_eq!(
                session.eval(&reached(graph)).unwrap(),
                session.eval(expected).unwrap(),
                "{keys}"
            );
        }
    }
}

#[test]
fn a_foreign_key_gives_an_edge_unless_it_is_null() {
    let boss: Column = [None, Some(1_i64), Some(1), Some(2)].into_iter().collect();
    let staff = Table::from_columns([("id", vec![1_i64, 2, 3, 4].into()), ("boss", boss)]).unwrap();
    let reports = Graph::from_foreign_key((&staff, "id"), "boss", (&staff, "id")).unwrap();
    let below =
        reports.var_expand(Value::I64(1), rayforce::Hops::between(1, 9).direction(Direction::In));
    assert_eq!(below.run().unwrap().column("id").unwrap().as_slice::<i64>().unwrap(), [2, 3, 4]);
}

#[test]
fn what_does_not_make_a_graph_is_named() {
    let mut session = Session::new();
    let setup = "(set people (table [id age] (list [1 2] [30 40]))) (set items (table [sku price] (list [1 2] [5 6])))
        (set e (table [s d] (list [1] [2]))) (set knows (.graph.build e 's 'd {from: people}))
        (set bought (.graph.build e 's 'd {from: people to: items}))";
    session.eval(setup).unwrap();
    for (text, kind, complaint) in [
        (
            "(.graph.build (table [s d] (list [1 2] [2 77])) 's 'd {from: people})",
            ErrorKind::Domain,
            "`d` of the edge in row 1 is 77",
        ),
        (
            "(.graph.append knows (table [s d] (list [9] [1])))",
            ErrorKind::Domain,
            "is 9, which is no node",
        ),
        (
            "(.graph.append knows e {from: (take people 1)})",
            ErrorKind::Domain,
            "two nodes have the key 1",
        ),
        ("(.graph.append bought e {from: people})", ErrorKind::Domain, "2 tables of nodes, not 1"),
        (
            "(.graph.build (table [s d] (list [1 0Nl] [2 1])) 's 'd)",
            ErrorKind::Domain,
            "`s` of an edge is null, in row 1",
        ),
        (
            "(.graph.build (table [s d] (list [1] [a])) 's 'd)",
            ErrorKind::Type,
            "keys of `i64` to keys of `sym`",
        ),
        (
            "(.graph.build (update {from: e w: (/ 0 0)}) 's 'd 'w)",
            ErrorKind::Domain,
            "a weight in `w`",
        ),
        ("(.graph.build (update {from: e w: 'x}) 's 'd 'w)", ErrorKind::Type, "must be numbers"),
        ("(.graph.expand knows (.graph.expand bought 1))", ErrorKind::Type, "another table"),
        ("(.graph.expand knows items)", ErrorKind::Schema, "`.graph.at`"),
        ("(.graph.expand knows 'ann)", ErrorKind::Type, "keys of `i64`, not of `sym`"),
        ("(.graph.var-expand bought 1 1 2)", ErrorKind::Type, "within one table of nodes"),
        (
            "(.graph.match (knows a b) (bought c a))",
            ErrorKind::Type,
            "`a` is a node of two different tables",
        ),
        (
            "(.graph.paths knows 1 1 2 {where: (> age (avg age))})",
            ErrorKind::Domain,
            "no aggregate",
        ),
        (
            "(select {from: (.graph.expand bought (.graph.expand knows 1)) x: age})",
            ErrorKind::Schema,
            "`age`",
        ),
        ("(ser knows)", ErrorKind::Type, "cannot be serialized"),
    ] {
        let error = session.eval(text).unwrap_err();
        assert!(error.kind() == kind && error.message().contains(complaint), "{text}: {error}");
    }
}
