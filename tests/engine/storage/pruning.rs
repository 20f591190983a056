//! Skipping blocks changes no answer, and happens where it should.

use rayforce::lang::Session;
use rayforce::{Column, Store, Table, Value};

use super::table;
use crate::random::Random;

/// Each column's name, and values for its rows and for the conditions on it, in ascending order.
const COLUMNS: &[(&str, &[&str])] = &[
    ("i", &["-9223372036854775807", "-1", "0", "2", "3", "9007199254740993", "0Nl"]),
    ("f", &["(neg (/ 1 0))", "-0.0", "0.0", "2.5", "9007199254740992.0", "(/ 0 0)", "0Nf"]),
    ("s", &["'a", "'ab", "'b", "'c", "0Ns"]),
    ("t", &["\"\"", "\"ab\"", "(concat \"b\" (take \"x\" 70))", "\"é\"", "0Nc"]),
    (
        "p",
        &[
            "1969.12.31D23:00:00",
            "2024.02.29D00:00:00",
            "2024.02.29D10:00:00",
            "2025.01.01D00:00:00",
            "0Np",
        ],
    ),
    ("d", &["1969.12.31", "2024.02.29", "2024.03.01", "0Nd"]),
    ("b", &["false", "true", "0Nb"]),
];

fn condition(random: &mut Random, depth: usize) -> String {
    if depth > 0 && random.one_in(2) {
        let [a, b] = [(); 2].map(|()| condition(random, depth - 1));
        return random.pick(&[
            format!("(and {a} {b})"),
            format!("(or {a} {b})"),
            format!("(not {a})"),
        ]);
    }
    let position = random.below(COLUMNS.len());
    // Neighbouring columns are of types that can be compared.
    let other = if position < 6 && random.one_in(3) { position ^ 1 } else { position };
    let (name, [x, y]) = (COLUMNS[position].0, [(); 2].map(|()| random.pick(COLUMNS[other].1)));
    let test = random.pick(&["==", "!=", "<", "<=", ">", ">="]);
    let choices = [
        format!("({test} {name} {x})"),
        format!("({test} {x} {name})"),
        format!("(in {name} (enlist {x} {y}))"),
        format!("(in {name} (take (enlist {x} {y}) 40))"),
        format!("(within {name} (enlist {x} {y}))"),
        format!("(nil? {name})"),
        format!("({test} (% part 3) 1)"),
        format!("({test} (div 6 (- part 4)) 2)"),
        format!("({test} (date p) 2024.02.29)"),
        format!("({test} (yyyy d) 2024)"),
        format!("({test} (as 'f64 i) 2.5)"),
        format!("({test} (as 'b8 i) true)"),
        "(like s \"a*\")".into(),
    ];
    random.pick(&choices)
}

#[test]
fn a_stored_table_answers_as_one_in_memory_does() {
    let (mut pruned, mut answered) = (0, 0);
    for seed in 0..4 {
        let (mut random, mut session) = (Random::new(seed), Session::new());
        let parts: Vec<i64> = (0..12).flat_map(|part| vec![part; 1 + random.below(3)]).collect();
        let columns = COLUMNS.iter().map(|(name, values)| {
            let values: Vec<Value> =
                values.iter().map(|text| session.eval(text).unwrap()).collect();
            let picks = parts
                .iter()
                .map(|part| values[(*part as usize + random.below(2)) % values.len()].clone());
            (*name, Column::from_values(values[0].dtype(), picks).unwrap())
        });
        let rows = Table::from_columns([("part", parts.clone().into())].into_iter().chain(columns))
            .unwrap();
        let dir = super::quick_dir();
        Store::parted(&dir, "x").save(&rows).unwrap();
        session.set("held", rows);
        session.set("stored", Table::load_parted(&dir, "x").unwrap());
        for _ in 0..500 {
            let clauses = match random.below(10) {
                0 => format!("take: {}", random.between(-30, 30)),
                1 => format!("take: [{} {}]", random.below(30), random.below(9)),
                2 => format!("where: (!= part 4) where: {}", condition(&mut random, 1)),
                _ => format!("where: {}", condition(&mut random, 2)),
            };
            let Ok(expected) = session.eval(&format!("(select {{from: held {clauses}}})")) else {
                continue;
            };
            let query = session.query(&format!("(select {{from: stored {clauses}}})")).unwrap();
            assert_eq!(Value::from(query.run().unwrap()), expected, "{clauses}");
            (pruned, answered) =
                (pruned + usize::from(!query.explain().contains("12 of 12")), answered + 1);
        }
    }
    assert!(answered > 1500 && pruned > answered / 2, "{pruned} of {answered}");
}

#[test]
fn explain_says_how_much_is_read() {
    let (dir, mut session) = (super::quick_dir(), Session::new());
    let rows = "(do (set n (til 400000)) (table [date n m] (list (+ 2024.01.30 (div n 100000)) n (% n 7))))";
    Store::parted(&dir, "t").save(&table(rows)).unwrap();
    session.set("t", Table::load_parted(&dir, "t").unwrap());
    session.eval("(set today 2024.02.02)").unwrap();
    for (clauses, reads) in [
        ("s: (sum m)", "1 of 3 columns, 4 of 4 partitions, 8 of 8 blocks"),
        (
            "s: (sum m) where: (== date (- today 1))",
            "2 of 3 columns, 1 of 4 partitions, 2 of 8 blocks",
        ),
        ("where: (== (mm date) 2)", "3 of 3 columns, 2 of 4 partitions, 4 of 8 blocks"),
        ("where: (in n [5 399999])", "3 of 3 columns, 2 of 4 partitions, 2 of 8 blocks"),
        ("where: (> m 6)", "3 of 3 columns, 0 of 4 partitions, 0 of 8 blocks"),
        ("where: (> 1 2)", "3 of 3 columns, 0 of 4 partitions, 0 of 8 blocks"),
        ("n: (+ n 1) take: -3", "1 of 3 columns, 1 of 4 partitions, 1 of 8 blocks"),
    ] {
        let plan = session.query(&format!("(select {{from: t {clauses}}})")).unwrap().explain();
        assert!(plan.contains(&format!("[reads {reads}]")), "{plan}");
    }
}
