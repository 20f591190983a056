//! The graph passes change no answer.

use rayforce::{Options, Pass, Value};

use super::Sample;
use crate::random::Random;

fn query(random: &mut Random) -> String {
    let mut rows = random
        .pick(&[
            "nodes",
            "(select {from: nodes where: (== level 1)})",
            "(select {from: nodes take: 2})",
        ])
        .to_owned();
    rows = format!("(alias 'me {rows})");
    let hops = 2 + random.below(2);
    for hop in 0..hops {
        let graph = random.pick(&["g", "g", "other", "(.graph.where g (> at 2))"]);
        rows = format!("(.graph.expand {graph} {rows} {})", random.pick(&[0, 0, 1, 2]));
        let filter = random.pick(&[
            "",
            "",
            "(> level 2)",
            "(< _edge.at 7)",
            "(!= id me.id)",
            "(> (div 6 (+ 1 level)) 1)",
            "(== (% _dst 5) 0)",
        ]);
        if !filter.is_empty() {
            rows = format!("(select {{from: {rows} where: {filter}}})");
        }
        rows = if hop == 0 { format!("(alias 'via {rows})") } else { rows };
    }
    let by = random.pick(&[
        "",
        "by: level",
        "by: _dst",
        "by: {k: me.id}",
        "by: {k: me.level j: via.level}",
        "by: {k: me.level j: level}",
        "by: _src",
    ]);
    let value = |random: &mut Random| {
        random.pick(&[
            "level",
            "me.level",
            "via.id",
            "_edge.at",
            "(/ level 4)",
            "(+ level me.level)",
            "(if (> level 1) id 0Nl)",
            "(if (> me.level 1) 0.5 0Nf)",
        ])
    };
    let outputs = (0..random.below(3)).map(|n| {
        match random.pick(&[
            "sum",
            "sum",
            "avg",
            "min",
            "max",
            "count-valid",
            "count-distinct",
            "any",
            "first",
        ]) {
            "any" => format!(" x{n}: (any (> {} 2))", value(random)),
            aggregate => format!(" x{n}: ({aggregate} {})", value(random)),
        }
    });
    format!("(select {{from: {rows} {by} n: (count){}}})", outputs.collect::<String>())
}

#[test]
fn hops_give_the_same_rows_with_and_without_the_passes() {
    let (mut factorized, mut backward, mut carried) = (0, 0, 0);
    for seed in 0..12 {
        let mut random = Random::new(seed);
        let sample = Sample::new(&mut random, 20 + seed as usize, 70);
        let mut session = sample.session(seed % 2 == 0);
        session.set(
            "edges",
            Sample { nodes: sample.nodes.clone(), edges: sample.edges[20..].to_vec() }.tables()[1]
                .clone(),
        );
        session.eval("(set other (.graph.build edges 'b 'a {from: nodes}))").unwrap();
        for _ in 0..60 {
            let text = query(&mut random);
            let query = session.query(&text).unwrap();
            let plain = Value::from(query.run_with(&Options::new().unoptimized()).unwrap());
            for options in [Options::new(), Options::new().without(random.pick(Pass::ALL))] {
                assert_eq!(
                    Value::from(query.run_with(&options).unwrap()),
                    plain,
                    "{text}\n{}",
                    query.explain_with(&options)
                );
            }
            let plan = query.explain();
            factorized += usize::from(plan.contains("[factorized]"));
            backward += usize::from(plan.contains("inner join"));
            carried += usize::from(plan.contains("[bitmap from"));
        }
    }
    assert!(
        factorized > 200 && backward > 30 && carried > 100,
        "{factorized} {backward} {carried}"
    );
}

#[test]
fn paths_too_many_to_list_are_counted() {
    let mut session = rayforce::lang::Session::new();
    session.eval("(set g (.graph.build (table [a b] (list (div (til 10000) 100) (% (til 10000) 100))) 'a 'b))").unwrap();
    let hops = "(.graph.expand g)".repeat(7);
    let start = "(alias 'me (.graph.at g (table [k] (list [3 4])) 'k))";
    let total = super::rows(&mut session, &format!("(-> {start} {hops} (select {{n: (count)}}))"));
    assert_eq!(total, [[2 * 100_i64.pow(7)]]);
    let each = super::rows(
        &mut session,
        &format!("(-> {start} {hops} (select {{by: {{k: me._node}} s: (sum _dst)}}))"),
    );
    assert_eq!(each, [3, 4].map(|key| [key, 4950 * 100_i64.pow(6)]));
}
