//! A number or a community for each node.

use std::collections::BTreeMap;

use rayforce::Algorithm;

use super::{Case, assert_close, depths};

#[test]
fn pagerank_matches_plain_rounds() {
    for case in Case::all() {
        let len = case.len() as f64;
        let mut ranks = vec![1.0 / len; case.len()];
        for _ in 0..5 {
            let dead_ends = ranks.iter().zip(&case.outgoing).filter(|(_, row)| row.is_empty());
            let stranded: f64 = dead_ends.map(|(rank, _)| rank).sum();
            let mut next = vec![(0.15 + 0.85 * stranded) / len; case.len()];
            for &(from, to, _) in &case.edges {
                next[to] += 0.85 * ranks[from] / case.outgoing[from].len() as f64;
            }
            ranks = next;
        }
        assert_close(&case.run(Algorithm::PageRank, &[5]).floats("_rank"), &ranks);
    }
}

#[test]
fn clustering_counts_directed_edges_among_neighbours() {
    for case in Case::all() {
        let (directed, undirected) = (case.directed(), case.undirected());
        let found = case.run(Algorithm::Cluster, &[]).floats("_coefficient");
        for (around, found) in undirected.iter().zip(found).step_by(1 + case.len() / 500) {
            let from = |&a: &usize| directed[a].intersection(around).filter(|&&b| a != b).count();
            let (edges, len) = (around.iter().map(from).sum::<usize>(), around.len() as f64);
            assert_eq!(found, edges as f64 / (len * (len - 1.0)).max(1.0));
        }
    }
}

#[test]
fn centralities_match_their_definitions() {
    for case in Case::small().chain([Case::random(5, 150, 300)]) {
        let (rows, nodes) = (case.undirected(), 0..case.len());
        let hops = Vec::from_iter(nodes.clone().map(|start| depths(&rows, start)));
        let paths = Vec::from_iter(hops.iter().map(|hops| {
            let mut order = Vec::from_iter(nodes.clone().filter(|&node| hops[node].is_some()));
            order.sort_by_key(|&node| hops[node]);
            let mut paths = vec![0.0; case.len()];
            for node in order {
                let above = rows[node].iter().filter(|&&other| hops[other] < hops[node]);
                paths[node] = above.map(|&other| paths[other]).sum::<f64>().max(1.0);
            }
            paths
        }));
        let between = nodes.clone().map(|node| {
            let pairs = nodes.clone().flat_map(|a| (0..a).map(move |b| (a, b)));
            let share = |(a, b): (usize, usize)| {
                let is_between = hops[a][node]? + hops[node][b]? == hops[a][b]?;
                is_between.then(|| paths[a][node] * paths[node][b] / paths[a][b])
            };
            pairs.filter(|&(a, b)| a != node && b != node).filter_map(share).sum()
        });
        let close = hops.iter().map(|hops| {
            let reached = hops.iter().flatten();
            (reached.clone().count() - 1) as f64 / reached.sum::<usize>().max(1) as f64
        });
        let found = |algorithm| case.run(algorithm, &[]).floats("_centrality");
        assert_close(&found(Algorithm::Betweenness), &Vec::from_iter(between));
        assert_close(&found(Algorithm::Closeness), &Vec::from_iter(close));
    }
}

#[test]
fn samples_are_unbiased() {
    const SEEDS: usize = 1_000;
    let case = Case::random(6, 20, 40);
    let mean_distance = |closeness: f64| if closeness > 0.0 { 1.0 / closeness } else { 0.0 };
    let measures: [(_, &dyn Fn(f64) -> f64); 2] =
        [(Algorithm::Betweenness, &|paths| paths), (Algorithm::Closeness, &mean_distance)];
    for (algorithm, measure) in measures {
        let sampled = |size, seed| case.run(algorithm, &[size, seed]).floats("_centrality");
        let samples = Vec::from_iter((0..SEEDS).map(|seed| sampled(4, seed)));
        assert_close(&sampled(1 << 40, 1), &sampled(0, 0));
        for (node, exact) in sampled(0, 0).into_iter().map(measure).enumerate() {
            let errors = samples.iter().map(|sample| measure(sample[node]) - exact);
            let spread = errors.clone().map(|error| error * error).sum::<f64>().sqrt();
            assert!(errors.sum::<f64>().abs() <= 4.0 * spread + 1e-9, "{algorithm:?} of {node}");
        }
    }
}

#[test]
fn betweenness_counts_more_paths_than_a_float_holds() {
    // Each diamond of the chain doubles the paths.
    const DIAMONDS: usize = 1_100;
    let diamond = |at| [(0, 1), (0, 2), (1, 3), (2, 3)].map(|(a, b)| (3 * at + a, 3 * at + b, 1.0));
    let case = Case::new(3 * DIAMONDS + 1, (0..DIAMONDS).flat_map(diamond).collect());
    let found = case.run(Algorithm::Betweenness, &[]).floats("_centrality");
    for at in 0..DIAMONDS {
        let (before, after) = (3 * at + 1, 3 * (DIAMONDS - at) - 2);
        assert_close(&[found[3 * at + 1]], &[(before * after) as f64 / 2.0]);
    }
}

#[test]
fn louvain_rises_until_no_merge_gains() {
    for case in Case::all() {
        let whole = 2.0 * case.edges.iter().map(|edge| edge.2).sum::<f64>().max(1e-9);
        let levels = case.run(Algorithm::LouvainLevels, &[]).counts("_community");
        let (mut finer, mut finer_modularity) = (&Vec::from_iter(0..case.len())[..], -1.0);
        for level in levels.chunks(case.len()) {
            let (mut strengths, mut between) = (vec![0.0; case.len()], BTreeMap::new());
            for (a, b, weight) in case.edges.iter().map(|e| (level[e.0], level[e.1], e.2)) {
                strengths[a] += weight / whole;
                strengths[b] += weight / whole;
                *between.entry((a.min(b), a.max(b))).or_insert(0.0) += weight / whole;
            }
            let inside: f64 = between.iter().filter(|((a, b), _)| a == b).map(|link| link.1).sum();
            let modularity = 2.0 * inside - strengths.iter().map(|s| s * s).sum::<f64>();
            assert!(modularity > finer_modularity);
            let (mut coarser, mut next) = (BTreeMap::new(), 0);
            for (&old, &new) in finer.iter().zip(level) {
                assert!(*coarser.entry(old).or_insert(new) == new && new <= next);
                next = next.max(new + 1);
            }
            if level.as_ptr_range().end == levels.as_ptr_range().end {
                assert_eq!(case.run(Algorithm::Louvain, &[]).counts("_community"), level);
                between.retain(|&(a, b), w| a != b && *w > strengths[a] * strengths[b] + 1e-9);
                assert!(between.is_empty());
            }
            (finer, finer_modularity) = (level, modularity);
        }
    }
}

#[test]
fn louvain_follows_the_weights() {
    let square = |a, b| Case::new(4, vec![(0, 1, a), (1, 2, b), (2, 3, a), (3, 0, b)]);
    let found = |a, b| square(a, b).run(Algorithm::Louvain, &[]).counts("_community");
    assert_eq!(found(9.0, 1.0), [0, 0, 1, 1]);
    assert_eq!(found(1.0, 9.0), [0, 1, 1, 0]);
    assert_eq!(found(0.0, 0.0), [0, 1, 2, 3]);
}
