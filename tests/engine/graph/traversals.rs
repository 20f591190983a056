//! Each traversal against a plain twin.

use rayforce::{Direction, Graph, Hops, Table, Value, col};

use super::{Sample, rows};
use crate::random::Random;

const SEEDS: &str = "(alias 'me (select {from: nodes where: (< level 2)}))";

fn each_case(
    count: u64,
    sizes: [usize; 2],
    check: impl Fn(&Sample, &mut rayforce::lang::Session, usize, &mut Random),
) {
    for seed in 0..count {
        let mut random = Random::new(seed);
        let (nodes, edges) = (1 + random.below(sizes[0]), random.below(sizes[1]));
        let sample = Sample::new(&mut random, nodes, edges);
        let mut session = sample.session(seed % 2 == 1);
        (0..3).for_each(|direction| check(&sample, &mut session, direction, &mut random));
    }
}

fn seeds(sample: &Sample) -> impl Iterator<Item = usize> {
    (0..sample.nodes.len()).filter(|&node| sample.nodes[node].1 < 2)
}

#[test]
fn an_expand_gives_each_edge_in_order() {
    each_case(24, [200, 300], |sample, session, direction, random| {
        let (least, level) = (random.between(0, 3), random.between(0, 4));
        let hops = seeds(sample)
            .flat_map(|seed| sample.hops(seed, direction).into_iter().map(move |hop| (seed, hop)));
        let kept = hops.filter(|&(_, (node, edge))| {
            sample.edges[edge].2 >= least && sample.nodes[node].1 != level
        });
        let row = |(seed, (node, edge)): (usize, (usize, usize))| {
            vec![
                sample.key(seed),
                sample.key(node),
                sample.nodes[node].1,
                sample.edges[edge].2,
                sample.nodes[seed].1,
            ]
        };
        let hop = format!(
            "(.graph.expand (.graph.where g (>= at {least})) {SEEDS} {direction} {{where: (!= level {level})}})"
        );
        let text = format!(
            "(select {{from: {hop} _src: _src _dst: _dst level: level at: _edge.at was: me.level}})"
        );
        assert_eq!(rows(session, &text), kept.map(row).collect::<Vec<_>>(), "{text}");
    });
}

fn reached(
    sample: &Sample,
    start: usize,
    direction: usize,
    depths: [usize; 2],
    passes: &dyn Fn(usize, usize) -> bool,
) -> Vec<Vec<i64>> {
    let (mut seen, mut frontier, mut rows) =
        (vec![false; sample.nodes.len()], vec![start], Vec::new());
    seen[start] = true;
    for depth in 1..=depths[1] {
        let hops = frontier.iter().flat_map(|&node| sample.hops(node, direction));
        frontier = hops
            .filter(|&(node, edge)| passes(node, edge) && !std::mem::replace(&mut seen[node], true))
            .map(|(node, _)| node)
            .collect();
        frontier.sort_unstable();
        let listed = frontier.iter().filter(|_| depth >= depths[0]);
        rows.extend(listed.map(|&node| {
            vec![
                sample.key(start),
                sample.key(node),
                depth as i64,
                sample.key(node),
                sample.nodes[node].1,
            ]
        }));
    }
    rows
}

#[test]
fn a_variable_expand_gives_each_node_at_its_least_depth() {
    each_case(24, [40, 90], |sample, session, direction, random| {
        let (least, at) = (random.below(4), random.between(-5, 4));
        let most = least + random.below(4);
        let passes = |node: usize, edge: usize| {
            at < 0 || (sample.edges[edge].2 > at && sample.nodes[node].1 > 0)
        };
        let filter = if at < 0 {
            String::new()
        } else {
            format!("{{where: (> _edge.at {at}) where: (> level 0)}}")
        };
        let text = format!("(.graph.var-expand g {SEEDS} {least} {most} {direction} {filter})");
        let expected =
            seeds(sample).flat_map(|seed| reached(sample, seed, direction, [least, most], &passes));
        assert_eq!(rows(session, &text), expected.collect::<Vec<_>>(), "{text}");
    });
}

#[test]
fn a_wide_search_agrees_with_a_filtered_one() {
    let sample = Sample::new(&mut Random::new(5), 9001, 30_000);
    let mut session = sample.session(true);
    for direction in 0..3 {
        let search = |filter| format!("(.graph.var-expand g [0 7919] 2 9 {direction} {filter})");
        let (wide, filtered) = (
            rows(&mut session, &search("")),
            rows(&mut session, &search("{where: (>= _edge.at 0)}")),
        );
        assert!(wide.len() > 9000 && wide == filtered);
    }
}

type Path = Vec<(usize, usize)>;

/// Every path of up to four hops that repeats no node, other than to end at its start.
fn paths(sample: &Sample, start: usize, direction: usize, is_timed: bool) -> Vec<Path> {
    let (mut all, mut level) = (Vec::new(), vec![Path::new()]);
    for _ in 0..4 {
        let open = level.iter().filter(|path| path.last().is_none_or(|(node, _)| *node != start));
        let longer = open.flat_map(|path| {
            let hops =
                sample.hops(path.last().map_or(start, |(node, _)| *node), direction).into_iter();
            let is_new = |&(node, edge): &(usize, usize)| {
                path.iter().all(|&(known, used)| known != node && used != edge)
            };
            let time = |edge: usize| sample.edges[edge].2;
            let is_later = move |&(_, edge): &(usize, usize)| {
                !is_timed
                    || (time(edge) > 0
                        && path.last().is_none_or(|&(_, last)| {
                            time(last) < time(edge) && time(edge) - time(path[0].1) < 7
                        }))
            };
            hops.filter(is_new).filter(is_later).map(|hop| [&path[..], &[hop]].concat())
        });
        level = longer.collect();
        all.extend(level.clone());
    }
    all
}

#[test]
fn paths_and_rings_are_listed_shortest_first_with_their_edges() {
    each_case(30, [14, 36], |sample, session, direction, random| {
        let (is_ring, is_timed, least) = (random.one_in(2), random.one_in(2), random.below(4));
        let most = least + random.below(5 - least);
        let (mut expected, mut id) = (Vec::new(), 0);
        for start in seeds(sample) {
            for path in paths(sample, start, direction, is_timed)
                .iter()
                .filter(|path| (least..=most).contains(&path.len()))
            {
                let (end, mut before) = (path[path.len() - 1].0, start);
                for (&(node, edge), step) in
                    path.iter().zip(1..).filter(|_| (end == start) == is_ring)
                {
                    let [start, end, before, node] =
                        [start, end, std::mem::replace(&mut before, node), node]
                            .map(|node| sample.key(node));
                    expected.push(vec![
                        id,
                        start,
                        end,
                        path.len() as i64,
                        step,
                        before,
                        node,
                        sample.edges[edge].2,
                    ]);
                }
                id += i64::from((end == start) == is_ring);
            }
        }
        let timed = "{where: (and (> _edge.at 0) (< _prev.at _edge.at)) where: (< (- _edge.at _first.at) 7)}";
        let (form, filter) =
            (if is_ring { "rings" } else { "paths" }, if is_timed { timed } else { "" });
        let outputs = "id: _path_id a: _start z: _end n: _depth step: _step from_: _src to: _dst at: _edge.at";
        let text = format!(
            "(select {{from: (.graph.{form} g {SEEDS} {least} {most} {direction} {filter}) {outputs}}})"
        );
        assert_eq!(rows(session, &text), expected, "{text}");
    });
}

#[test]
fn more_paths_than_fit_one_batch_are_all_found() {
    let (a, b): (Vec<i64>, Vec<i64>) = (0..12).flat_map(|a| (0..12).map(move |b| (a, b))).unzip();
    let edges = Table::new(&["a", "b"], &[Value::vec(&a), Value::vec(&b)]).unwrap();
    let graph = Graph::builder(&edges, "a", "b").build().unwrap();
    let count = |query: rayforce::Query| query.filter(col("_step").eq(1)).run().unwrap().nrows();
    assert_eq!(count(graph.paths(Value::I64(0), Hops::between(5, 5))), 11 * 10 * 9 * 8 * 7);
    assert_eq!(
        count(graph.rings(Value::I64(0), Hops::between(1, 5).direction(Direction::In))),
        1 + 11 + 110 + 990 + 7920
    );
}
