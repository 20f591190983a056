//! Patterns against trying every binding.

use super::{Sample, rows};
use crate::random::Random;

#[test]
fn a_pattern_gives_each_binding_once() {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let mut matched = 0;
    for seed in 0..120 {
        let mut random = Random::new(seed);
        let (count, size, edges) =
            (2 + random.below(3), 5 + random.below(8), 10 + random.below(70));
        let sample = Sample::new(&mut random, size, edges);
        let mut session = sample.session(seed % 3 == 0);
        // Each is its two variables, its direction and its least `at`.
        let link = |random: &mut Random, to: usize| {
            (
                random.below(if to == 1 { 1 } else { count }),
                to,
                random.below(3),
                random.pick(&[0, 0, 3]),
            )
        };
        let mut links: Vec<_> = (1..count).map(|to| link(&mut random, to)).collect();
        links.extend((0..random.below(3)).map(|extra| link(&mut random, count - 1 - extra)));
        let (ordered, level) = (
            random.one_in(2).then(|| [random.below(count), random.below(count)]),
            random.between(0, 6),
        );

        let has = |nodes: &[usize], &(from, to, direction, least): &(usize, usize, usize, i64)| {
            sample
                .hops(nodes[from], direction)
                .iter()
                .any(|&(node, edge)| node == nodes[to] && sample.edges[edge].2 >= least)
        };
        let bindings = (0..size.pow(count as u32))
            .map(|n| Vec::from_iter((0..count as u32).map(|place| n / size.pow(place) % size)));
        let mut expected: Vec<Vec<i64>> = bindings
            .filter(|nodes| {
                (1..count).all(|place| !nodes[..place].contains(&nodes[place]))
                    && sample.nodes[nodes[1]].1 != level
            })
            .filter(|nodes| {
                ordered.is_none_or(|[x, y]| sample.key(nodes[x]) <= sample.key(nodes[y]))
                    && links.iter().all(|link| has(nodes, link))
            })
            .map(|nodes| nodes.iter().map(|&node| sample.key(node)).collect())
            .collect();
        expected.sort();
        matched += usize::from(!expected.is_empty());

        let written = links.iter().map(|&(from, to, direction, least)| {
            format!("((.graph.where g (>= at {least})) {} {} {direction})", NAMES[from], NAMES[to])
        });
        let order = ordered
            .map_or(String::new(), |[x, y]| format!("where: (<= {} {})", NAMES[x], NAMES[y]));
        let clauses = format!(
            "from: (.graph.match {}) where: (!= b.level {level}) {order}",
            written.collect::<String>()
        );
        let names = NAMES[..count].join(" ");
        assert_eq!(
            rows(&mut session, &format!("(xcols (select {{{clauses} asc: [{names}]}}) [{names}])")),
            expected,
            "{clauses}"
        );
        assert_eq!(
            rows(&mut session, &format!("(select {{{clauses} n: (count)}})")),
            [[expected.len() as i64]],
            "{clauses}"
        );
        let each =
            expected.chunk_by(|x, y| x[0] == y[0]).map(|all| vec![all[0][0], all.len() as i64]);
        assert_eq!(
            rows(&mut session, &format!("(select {{{clauses} by: a n: (count) asc: a}})")),
            each.collect::<Vec<_>>(),
            "{clauses}"
        );
    }
    assert!(matched > 70, "{matched}");
}

#[test]
fn triangles_among_long_lists_agree_with_joins() {
    let sample = Sample::new(&mut Random::new(3), 400, 6000);
    let mut session = sample.session(false);
    session.set("e", sample.tables()[1].clone());
    let joined = "(do (set e (distinct (select {from: e where: (!= a b) a: a b: b})))
        (select {from: (semi-join [a c] (inner-join [b] e (xcol e [b c])) (xcol e [c a])) n: (count)}))";
    let query = "(select {from: (.graph.match (g a b) (g b c) (g c a)) n: (count)})";
    assert_eq!(rows(&mut session, query), rows(&mut session, joined));
    let plan = session.query(&query.replace("n:", "where: (< a b) n:")).unwrap().explain();
    assert!(
        plan.split("Optimized")
            .nth(1)
            .is_some_and(|plan| plan.contains("[factorized]") && !plan.contains("filter")),
        "{plan}"
    );
}
