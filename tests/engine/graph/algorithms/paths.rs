//! Cheapest paths. Weights are quarters, so their sums are exact.

use std::collections::BTreeSet;

use rayforce::{Algorithm, ErrorKind, Value, col, lit};

use super::{Answer, Case, Edge, answer};

const ANY_DEPTH: usize = 1 << 40;

/// Each node's least distance within `most` hops, and the fewest hops that give it.
fn costs(len: usize, edges: &[Edge], start: usize, most: usize) -> Vec<Option<(f64, usize)>> {
    let mut costs = vec![None; len];
    costs[start] = Some((0.0, 0));
    for hops in 1..=most {
        let before = costs.clone();
        for &(from, to, weight) in edges {
            if let Some((distance, _)) = before[from]
                && costs[to].is_none_or(|(known, _)| distance + weight < known)
            {
                costs[to] = Some((distance + weight, hops));
            }
        }
        if before == costs {
            break;
        }
    }
    costs
}

fn assert_follows_edges(case: &Case, nodes: &[usize], distances: &[f64], ends: (usize, usize)) {
    assert_eq!((nodes[0], nodes[nodes.len() - 1], distances[0]), (ends.0, ends.1, 0.0));
    assert_eq!(BTreeSet::from_iter(nodes).len(), nodes.len());
    for (hop, along) in nodes.windows(2).zip(distances.windows(2)) {
        assert_eq!(along[0] + case.lightest(hop[0], hop[1]).unwrap(), along[1]);
    }
}

fn checked_cost(
    case: &Case,
    found: Result<Answer, ErrorKind>,
    ends: (usize, usize),
) -> Option<(f64, usize)> {
    let found = found.inspect_err(|&kind| assert_eq!(kind, ErrorKind::Range)).ok()?;
    assert_follows_edges(case, &found.counts("_node"), &found.floats("_dist"), ends);
    found.floats("_dist").pop().zip(found.counts("_depth").pop())
}

fn assert_cheapest(case: &Case, (start, goal): (usize, usize), most: usize) {
    let expected = costs(case.len(), &case.edges, start, most);
    let args = [lit(start as i64), lit(Value::NULL), lit(most as i64)];
    let found = answer(&case.graph.algorithm(Algorithm::Dijkstra, args)).unwrap();
    let rows = found.floats("_dist").into_iter().zip(found.counts("_depth"));
    let reached = (0..case.len()).filter_map(|node| Some((node, expected[node]?)));
    assert!(found.counts("_node").into_iter().zip(rows).eq(reached));
    let path = case.try_run(Algorithm::Dijkstra, &[start, goal, most]);
    assert_eq!(checked_cost(case, path, (start, goal)), expected[goal]);
}

#[test]
fn dijkstra_is_cheapest_within_the_depth() {
    for case in Case::all() {
        for ends in case.pairs() {
            [0, 2, 10, ANY_DEPTH].into_iter().for_each(|most| assert_cheapest(case, ends, most));
        }
    }
}

#[test]
fn weights_may_span_many_magnitudes() {
    let (mut random, mut edges) = (fastrand::Rng::with_seed(4), Case::grid(20).edges);
    edges.iter_mut().for_each(|edge| edge.2 = (1_u64 << random.u8(..40)) as f64);
    assert_cheapest(&Case::new(400, edges), (0, 399), ANY_DEPTH);

    // Each step along the chain improves every later node, all within one bucket.
    let chain = (1..300).flat_map(|node| [(0, node, 2.0 * node as f64), (node, node + 1, 1.0)]);
    let heavy = std::iter::repeat_n((301, 302, 1e9), 2_000);
    assert_cheapest(&Case::new(303, chain.chain(heavy).collect()), (0, 300), ANY_DEPTH);
}

fn guided(case: &Case, (start, goal): (usize, usize)) -> Result<Answer, ErrorKind> {
    let args = [lit(start as i64), lit(goal as i64), col("rest")];
    answer(&case.graph.algorithm(Algorithm::AStar, args))
}

#[test]
fn a_star_is_cheapest_with_any_consistent_estimate() {
    for case in Case::all().take(41) {
        let flipped = Vec::from_iter(case.edges.iter().map(|&(a, b, weight)| (b, a, weight)));
        for (ends, share) in case.pairs().into_iter().zip([1.0, 0.5, 0.0, 1.0]) {
            let exact = costs(case.len(), &flipped, ends.1, ANY_DEPTH);
            let rest = exact.iter().map(|cost| cost.map_or(f64::INFINITY, |cost| cost.0 * share));
            let case = Case::with_estimates(&Vec::from_iter(rest), case.edges.clone());
            assert_eq!(checked_cost(&case, guided(&case, ends), ends), exact[ends.0]);
        }
    }
}

#[test]
fn a_star_refuses_an_estimate_that_is_too_high() {
    for rest in [[9.0, 0.0, 0.0], [0.0, 9.0, 0.0], [0.0, 0.0, 1.0], [0.0, f64::NAN, 0.0]] {
        let case = Case::with_estimates(&rest, vec![(0, 1, 1.0), (1, 2, 1.0), (0, 2, 5.0)]);
        assert_eq!(guided(&case, (0, 2)).err(), Some(ErrorKind::Domain), "{rest:?}");
    }
}

#[test]
fn k_shortest_are_the_cheapest_of_all_loopless_paths() {
    for case in (0..60).map(|seed| Case::random(seed, 11, 15 + seed as usize)) {
        let rows = case.directed();
        for (ends @ (start, goal), k) in case.pairs().into_iter().zip([100_000, 7, 1, 30]) {
            let (mut expected, mut open) = (Vec::new(), vec![(vec![start], 0.0)]);
            while let Some((path, distance)) = open.pop() {
                let last = path[path.len() - 1];
                expected.extend((last == goal).then_some(distance));
                for &next in rows[last].iter().filter(|next| last != goal && !path.contains(next)) {
                    let weight = case.lightest(last, next).unwrap();
                    open.push(([&path[..], &[next]].concat(), distance + weight));
                }
            }
            expected.sort_by(f64::total_cmp);
            expected.truncate(k);
            let found = case.run(Algorithm::KShortest, &[start, goal, k]);
            let (nodes, along) = (found.counts("_node"), found.floats("_dist"));
            let (mut different, mut totals, mut rows) = (BTreeSet::new(), Vec::new(), 0..0);
            for ids in found.counts("_path_id").chunk_by(usize::eq) {
                rows = rows.end..rows.end + ids.len();
                assert_follows_edges(&case, &nodes[rows.clone()], &along[rows.clone()], ends);
                assert!(ids[0] == totals.len() && different.insert(&nodes[rows.clone()]));
                totals.push(along[rows.end - 1]);
            }
            assert_eq!(totals, expected);
        }
    }
}
