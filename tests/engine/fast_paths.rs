//! Paths that only some storage or sizes take, each against a plainer way to the same rows.

use rayforce::lang::Session;
use rayforce::{Column, DataType, Options, Pass, Table, Value};

use crate::random::Random;

/// Enough for floats to be stored as units, and for two threads.
const ROWS: usize = 33_000;

fn session(tables: &[(&str, &[(&str, Column)])]) -> Session {
    let mut session = Session::new();
    for (name, columns) in tables {
        session.set(name, Table::from_columns(columns.to_vec()).unwrap());
    }
    session
}

fn run(session: &mut Session, query: &str) -> Table {
    session
        .query(query)
        .and_then(|query| query.run())
        .unwrap_or_else(|why| panic!("{query}: {why}"))
}

/// Sums of floats may differ in their last bits, and nothing else may.
#[track_caller]
fn assert_same(fast: &Table, plain: &Table, query: &str) {
    assert_eq!(fast.shape(), plain.shape(), "{query}");
    for field in plain.fields() {
        let [fast, plain] = [fast, plain].map(|table| table.column(&field.name).unwrap());
        let is_close =
            |a: f64, b: f64| field.name == "total" && (a - b).abs() <= 1e-9 * (1.0 + b.abs());
        for (row, (a, b)) in fast.iter().zip(plain.iter()).enumerate() {
            let are_close = a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| is_close(a, b));
            assert!(a == b || are_close, "{query}: row {row} of {} is {a}, not {b}", field.name);
        }
    }
}

/// Each query gives the same with `fast` as with `plain` in place of `$`.
fn check(session: &mut Session, [fast, plain]: [&str; 2], queries: &[&str]) {
    for query in queries {
        let [fast, plain] = [fast, plain].map(|part| run(session, &query.replace('$', part)));
        assert_same(&fast, &plain, query);
    }
}

fn integers(random: &mut Random, len: usize, [min, max]: [i64; 2]) -> Column {
    (0..len).map(|_| random.between(min, max)).collect()
}

#[test]
fn floats_stored_as_units() {
    let random = &mut Random::new(1);
    let mut floats = |[min, max]: [i64; 2], scale: f64, has_nulls: bool| {
        let float =
            |_| (!(has_nulls && random.one_in(9))).then(|| random.between(min, max) as f64 / scale);
        let plain = Column::from_iter((0..ROWS).map(float));
        [Column::from_values(DataType::F64, plain.iter()).unwrap(), plain]
    };
    let all = [
        ("a", floats([-300, 300], 100.0, false)),
        ("b", floats([-300, 300], 100.0, true)),
        ("c", floats([0, 9], 1.0, false)),
        ("d", floats([-2_000_000_000, 2_000_000_000], 1e8, true)),
    ];
    let [units, plain] =
        [0, 1].map(|side| all.clone().map(|(name, both)| (name, both[side].clone())));
    let session = &mut session(&[("units", &units), ("plain", &plain)]);
    check(
        session,
        ["units", "plain"],
        &[
            "(select {from: $ where: (< a b)})",
            "(select {from: $ where: (and (>= b a) (> a c) (< d 10.0)) e: (* a d)})",
            "(select {from: $ asc: c desc: [b d]})",
            "(select {from: $ by: b low: (min d) high: (max a) n: (count-valid d) total: (sum d)})",
            "(select {from: $ by: c total: (avg b) m: (med a) k: (count (distinct b)) f: (last d)})",
            "(window {from: $ part: [c] frame: 30 funcs: {total: (sum b) high: (max a)}})",
            "(left-join [a] (take $ 900) (select {from: $ by: a d: (first d)}))",
            "(upsert $ 'a (take $ -5))",
        ],
    );
    for bound in ["0.07", "0.075", "-3.0", "0.0", "-0.0", "1e300", "-1e300", "0.30000000000000004"]
    {
        for test in ["<", "<=", ">", ">=", "=="] {
            let query = format!(
                "(select {{from: $ x: (sum ({test} a {bound})) y: (sum ({test} {bound} b))}})"
            );
            // Adding zero leaves no stored column to compare.
            let plain = query.replace(" a ", " (+ a 0.0) ").replace(" b)", " (+ b 0.0))");
            let [fast, plain] = [query.replace('$', "units"), plain.replace('$', "plain")];
            assert_same(&run(session, &fast), &run(session, &plain), &fast);
        }
    }
}

#[test]
fn narrow_integers_compare_as_wide_ones() {
    let random = &mut Random::new(2);
    for [min, max] in [[0_i64, 255], [-32_768, 32_767], [i32::MIN.into(), i32::MAX.into()]] {
        let mut edge = || random.pick(&[min, min + 1, 0, 7, max - 1, max]);
        let wide = ["a", "b"].map(|name| (name, Vec::from_iter((0..1_100).map(|_| edge()))));
        let narrow = wide.clone().map(|(name, items)| (name, Column::from_iter(items)));
        let wide = wide.map(|(name, items)| (name, Column::from(items)));
        let session = &mut session(&[("narrow", &narrow), ("wide", &wide)]);
        for other in
            [min - 1, min, 7, max, max + 1].map(|n| n.to_string()).into_iter().chain(["b".into()])
        {
            let tests = ["<", "<=", ">", ">=", "=="].map(|test| format!("({test} a {other})"));
            for test in tests.into_iter().chain([format!("(in a [7 {min} {}])", max + 8)]) {
                check(
                    session,
                    ["narrow", "wide"],
                    &[&format!("(select {{from: $ where: {test}}})")],
                );
            }
        }
    }
}

#[test]
fn stored_strings_match_and_group_as_computed_ones() {
    let random = &mut Random::new(3);
    for longest in [3, 7, 8, 12, 13, 16, 31, 32, 60] {
        let mut text = |longest: usize| {
            let mut bytes =
                vec![b'a'; longest - random.below(longest + 1).min(random.below(longest + 1))];
            if !bytes.is_empty() {
                let at = random.below(bytes.len());
                bytes[at] = random.pick(b"ab\0");
            }
            String::from_utf8(bytes).ok().filter(|_| !random.one_in(20))
        };
        let [ours, theirs] = [(1_500, longest + 9), (40, longest)]
            .map(|(len, longest)| [("s", Column::from_iter((0..len).map(|_| text(longest))))]);
        let session = &mut session(&[("t", &ours), ("u", &theirs)]);
        let some = "a".repeat(longest);
        check(
            session,
            ["s", r#"(concat s "")"#],
            &[
                "(select {from: t by: {k: $} n: (count s)})",
                "(select {from: u by: {k: $} n: (count s)})",
                "(inner-join [s] t (select {from: u s: $}))",
                &format!(r#"(select {{from: t where: (== $ "{some}")}})"#),
                r#"(select {from: t a: (like $ "ab*") b: (like $ "aaaab*a") c: (like $ "*aba*")})"#,
                r#"(select {from: t a: (like $ "*b*aaaaaaaaaaaaaa*") b: (like $ "*ba") c: (like $ "*a*")})"#,
            ],
        );
    }
}

#[test]
fn more_long_strings_than_one_table_holds() {
    let numbers = integers(&mut Random::new(4), 200_000, [0, 400_000]);
    let texts = Column::from_iter(numbers.iter().map(|n| format!("{:>33}", n.to_string())));
    let session = &mut session(&[("t", &[("n", numbers), ("s", texts)])]);
    check(
        session,
        ["s", "n"],
        &[
            "(select {c: c from: (select {from: t by: $ c: (count n)})})",
            "(select {c: (count n) from: (semi-join [$] t (take t 190000))})",
        ],
    );
}

#[test]
fn many_dense_groups_and_the_first_of_many_rows() {
    let (random, len) = (&mut Random::new(5), 270_000);
    let floats = (0..len).map(|_| match random.below(500) {
        0 => None,
        1 => Some(f64::INFINITY),
        _ => Some(random.between(0, 5_000) as f64 / 3.0),
    });
    let floats = Column::from_iter(floats);
    let columns = [
        ("k", integers(random, len, [5, 600_000])),
        ("v", integers(random, len, [-9, 9])),
        ("x", floats),
    ];
    let session = &mut session(&[("t", &columns)]);
    let grouped =
        "(select {from: (select {from: t by: {g: $} s: (sum v) f: (first k)}) s: s f: f})";
    check(session, ["k", "(* k 1000000007)"], &[grouped]);
    for order in ["asc: [x v]", "desc: x", "desc: v asc: k"] {
        let query = session.query(&format!("(select {{from: t {order} take: 60}})")).unwrap();
        let sorted = query.run_with(&Options::new().without(Pass::Fusion)).unwrap();
        assert_same(&query.run().unwrap(), &sorted, order);
    }
}

#[test]
fn groups_skip_the_few_rows_that_a_filter_rejects() {
    let random = &mut Random::new(6);
    for keys in [3, 900] {
        let columns =
            [("k", integers(random, 9_000, [0, keys])), ("v", integers(random, 9_000, [0, 99]))];
        let session = &mut session(&[("t", &columns)]);
        let filtered =
            format!("(select {{from: t where: (and (> v 4) (or (!= k 2) (< {keys} 9)))}})");
        let stored = run(session, &filtered);
        session.set("stored", stored);
        check(
            session,
            [&filtered, "stored"],
            &["(select {from: $ by: k s: (sum v) m: (min v) n: (count v) x: (avg (* v 0.5))})"],
        );
    }
}

#[test]
fn a_sieve_leaves_the_groups_that_match_as_they_were() {
    let random = &mut Random::new(7);
    let with_nulls = |keys: Column| {
        Column::from_iter(keys.iter().map(|key| key.as_i64().filter(|&key| key > 0)))
    };
    let large = [
        ("k", with_nulls(integers(random, 9_000, [0, 300]))),
        ("v", integers(random, 9_000, [0, 99])),
    ];
    let small = [("k", with_nulls(integers(random, 40, [0, 320])))];
    let session = &mut session(&[("t", &large), ("u", &small)]);
    let groups =
        "(select {where: (> n 25) from: (select {from: t by: k n: (count v) f: (first v)})})";
    let windows = "(window {from: t part: [k] frame: 'running funcs: {n: (sum v)}})";
    for kind in ["inner", "left", "semi", "anti", "full"] {
        for sides in [format!("u {groups}"), format!("{groups} u"), format!("u {windows}")] {
            let text = format!("({kind}-join [k] {sides})");
            let query = session.query(&text).unwrap();
            let is_sifted = kind == "inner" || (kind != "full" && sides.starts_with('u'));
            assert_eq!(query.explain().contains("sieve join"), is_sifted, "{text}");
            let plain = query.run_with(&Options::new().without(Pass::SidewaysPassing)).unwrap();
            assert_same(&query.run().unwrap(), &plain, &text);
        }
    }
}

#[test]
fn a_sieve_adds_no_error_from_a_row_that_the_join_drops() {
    let large = [
        ("k", Column::from(Vec::from_iter(0..9_000_i64))),
        ("x", Column::from(Vec::from_iter((0..8_999).chain([i64::MAX])))),
    ];
    let small = [("k", Column::from(vec![3_i64, 3, 5]))];
    let session = &mut session(&[("t", &large), ("u", &small)]);
    let text = "(inner-join [k] (select {from: t k: k y: (* x x)}) \
                (select {from: u by: k n: (count k)}))";
    assert!(session.query(text).unwrap().explain().contains("sieve join"));
    assert_eq!(run(session, text).column("y").unwrap().as_slice::<i64>().unwrap(), [9, 25]);
}

#[test]
fn long_columns_are_read_at_sorted_rows_one_at_a_time() {
    let len = 1_i64 << 20;
    let numbers = Column::from(Vec::from_iter(0..len));
    let session = &mut session(&[("t", &[("n", numbers)])]);
    let sorted = run(session, "(select {from: t n: n k: (% n 2) asc: k})");
    let evens_then_odds = (0..len).step_by(2).chain((1..len).step_by(2));
    assert!(
        sorted.column("n").unwrap().as_slice::<i64>().unwrap().iter().copied().eq(evens_then_odds)
    );
    assert_eq!(sorted.column("k").unwrap().get(len as usize - 1), Some(Value::I64(1)));
}
