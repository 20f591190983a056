//! Searches that ignore weights, and the forest.

use rayforce::{Algorithm, Direction, ErrorKind, Hops, Value};

use super::{Case, answer, depths};

#[test]
fn degrees_count_every_edge() {
    for case in Case::all() {
        let (found, mut incoming) = (case.run(Algorithm::Degree, &[]), vec![0; case.len()]);
        case.edges.iter().for_each(|edge| incoming[edge.1] += 1);
        let outgoing = Vec::from_iter(case.outgoing.iter().map(Vec::len));
        let both = Vec::from_iter(incoming.iter().zip(&outgoing).map(|(a, b)| a + b));
        let columns = ["_in_degree", "_out_degree", "_degree"].map(|name| found.counts(name));
        assert_eq!(columns, [incoming, outgoing, both]);
    }
}

#[test]
fn depth_first_search_is_in_pre_order() {
    for (case, most) in Case::all().flat_map(|case| [0, 2, 1 << 40].map(|most| (case, most))) {
        let (mut seen, mut stack) = (vec![false; case.len()], vec![[0, 0, usize::MAX]]);
        let mut expected = [const { Vec::new() }; 3];
        while let Some(row @ [node, depth, _]) = stack.pop() {
            if depth <= most && !std::mem::replace(&mut seen[node], true) {
                expected.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
                stack.extend(case.outgoing[node].iter().rev().map(|to| [to.0, depth + 1, node]));
            }
        }
        let found = case.run(Algorithm::Dfs, &[0, most]);
        assert_eq!(["_node", "_depth", "_parent"].map(|name| found.counts(name)), expected);
    }
}

#[test]
fn a_walk_follows_edges_evenly_until_a_dead_end() {
    for case in Case::all() {
        let walk = case.run(Algorithm::RandomWalk, &[0, 50, 7]).counts("_node");
        assert!(walk.windows(2).all(|hop| case.lightest(hop[0], hop[1]).is_some()));
        assert!(walk.len() == 51 || case.outgoing[walk[walk.len() - 1]].is_empty());
    }
    let edges = [(0, 1), (0, 1), (0, 2), (1, 0), (2, 0)].map(|(a, b)| (a, b, b as f64));
    let fork = Case::new(3, edges.to_vec());
    let walk = |seed| fork.run(Algorithm::RandomWalk, &[0, 6_000, seed]).counts("_node");
    assert!((1_900..2_100).contains(&walk(1).iter().filter(|&&node| node == 1).count()));
    assert_ne!(walk(1), walk(2));
}

#[test]
fn levels_are_by_depth_and_then_node() {
    for case in Case::all().skip(38) {
        let flipped = Case::new(case.len(), case.edges.iter().map(|e| (e.1, e.0, e.2)).collect());
        let rows = [case.directed(), flipped.directed(), case.undirected()];
        for (rows, direction) in rows.iter().zip([Direction::Out, Direction::In, Direction::Both]) {
            let depths = depths(rows, 0);
            for most in [3, 1_000] {
                let reached = (1..case.len()).filter_map(|node| Some((depths[node]?, node)));
                let mut expected = Vec::from_iter(reached.filter(|row| row.0 <= most));
                expected.sort();
                let hops = Hops::between(1, most).direction(direction);
                let found = answer(&case.graph.var_expand(Value::I64(0), hops)).unwrap();
                assert!(found.counts("_depth").into_iter().zip(found.counts("_end")).eq(expected));
            }
        }
    }
}

#[test]
fn a_shortest_path_has_the_fewest_hops() {
    for case in Case::all() {
        let rows = case.directed();
        for (start, goal) in case.pairs() {
            let within = |most| case.try_run(Algorithm::ShortestPath, &[start, goal, most]);
            let Some(hops) = depths(&rows, start)[goal] else {
                assert_eq!(within(case.len()).err(), Some(ErrorKind::Range));
                continue;
            };
            let path = within(hops).unwrap().counts("_node");
            assert_eq!((path.len(), path[0], path[hops]), (hops + 1, start, goal));
            assert!(path.windows(2).all(|hop| rows[hop[0]].contains(&hop[1])));
            assert!(hops == 0 || within(hops - 1).err() == Some(ErrorKind::Range));
        }
    }
}

#[test]
fn a_component_is_named_by_its_first_node() {
    for case in Case::all() {
        let (rows, mut labels) = (case.undirected(), vec![usize::MAX; case.len()]);
        for first in 0..case.len() {
            let mut stack = vec![first];
            while let Some(node) = stack.pop() {
                if labels[node] == usize::MAX {
                    labels[node] = first;
                    stack.extend(&rows[node]);
                }
            }
        }
        assert_eq!(case.run(Algorithm::Connected, &[]).counts("_component"), labels);
    }
}

#[test]
fn a_topological_order_is_first_in_first_out() {
    for case in Case::all() {
        let rising = case.edges.iter().copied().filter(|edge| edge.0 ^ 5 < edge.1 ^ 5);
        let (case, mut waiting) = (Case::new(case.len(), rising.collect()), vec![0; case.len()]);
        case.edges.iter().for_each(|edge| waiting[edge.1] += 1);
        let mut queue = Vec::from_iter((0..case.len()).filter(|&node| waiting[node] == 0));
        let places = case.run(Algorithm::Topsort, &[]).counts("_order");
        for place in 0..case.len() {
            assert_eq!(places[queue[place]], place);
            for &(target, _) in &case.outgoing[queue[place]] {
                waiting[target] -= 1;
                queue.extend((waiting[target] == 0).then_some(target));
            }
        }
    }
    let self_loop = Case::new(2, vec![(1, 1, 1.0)]);
    assert_eq!(self_loop.try_run(Algorithm::Topsort, &[]).err(), Some(ErrorKind::Domain));
}

#[test]
fn the_forest_takes_edges_by_weight_and_then_by_ends() {
    for case in Case::all() {
        let mut edges = Vec::from_iter(case.edges.iter().map(|&(a, b, w)| (a, b, w - 1.0)));
        let found = Case::new(case.len(), edges.clone()).run(Algorithm::Mst, &[]);
        edges.sort_by_key(|&(a, b, weight)| ((weight * 4.0) as i64, a, b));
        let mut parents = Vec::from_iter(0..case.len());
        edges.retain(|&(a, b, _)| {
            let [a, b] = [a, b].map(|mut node| {
                while parents[node] != node {
                    (parents[node], node) = (parents[parents[node]], parents[node]);
                }
                node
            });
            parents[a] = b;
            a != b
        });
        let ends = found.counts("_src").into_iter().zip(found.counts("_dst"));
        assert!(ends.zip(found.floats("_weight")).map(|((a, b), w)| (a, b, w)).eq(edges));
    }
}
