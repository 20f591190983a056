//! What each pass does to a plan, and where it must not.

use rayforce::lang::Session;
use rayforce::{Options, Pass};

fn session() -> Session {
    let mut session = Session::new();
    session
        .eval(r#"(set t (table [k v x s] (list [1 2 1] [10 0Nl 30] [0.5 0.0 1.5] ["a" "b" "c"])))"#)
        .unwrap();
    session.eval("(set u (table [k j] (list [1 2] [5 6])))").unwrap();
    session.eval("(set w (table [j y] (list [5] [7])))").unwrap();
    session
}

/// The optimized plan's nodes, from the root down.
fn plan_with(query: &str, options: &Options) -> Vec<String> {
    let explained = session().query(query).unwrap().explain_with(options);
    let (_, optimized) =
        explained.split_once("Optimized:\n").unwrap_or_else(|| panic!("{explained}"));
    optimized.lines().skip(1).map(|line| line.trim().to_owned()).collect()
}

/// The plan is `expected`, and is something else without `pass`.
fn check(pass: Pass, query: &str, expected: &[&str]) {
    assert_eq!(plan_with(query, &Options::new()), expected);
    assert_ne!(plan_with(query, &Options::new().without(pass)), expected);
}

#[test]
fn explain_shows_the_plan_before_and_after() {
    let explained =
        session().query("(select {from: t where: (> x (+ 1 1)) k: k})").unwrap().explain();
    let expected = "As written:\nresult k i64\n  filter (> x (+ 1 1))\n    scan 3 rows: k, v, x, s\n\n\
                    Optimized:\nresult k i64\n  filter (> x 2)\n    scan 3 rows: k, x\n";
    assert_eq!(explained, expected);
}

#[test]
fn types_settle_literals_and_null_handling() {
    let query = "(select {from: t where: (> k 1.0) where: (> k 1.5) a: (fill 0 k) b: (fill 0 v)})";
    let expected =
        ["compute a = k, b = (fill 0 v)", "filter (> k 1), (> k 1.5)", "scan 3 rows: k, v"];
    check(Pass::TypeInference, query, &expected);
}

#[test]
fn constants_fold_unless_they_fail() {
    let query = "(select {from: t a: (if (< 1 2) (* k (+ 1 2)) k) b: (+ k (div 1 0))})";
    check(
        Pass::ConstantFolding,
        query,
        &["compute a = (* k 3), b = (+ k (div 1 0))", "scan 3 rows: k"],
    );
}

#[test]
fn equal_aggregates_and_windows_are_shared() {
    let query = "(select {from: t by: k a: (sum (* v 2)) b: (neg (sum (* v 2)))})";
    let expected =
        ["compute b = (neg sum)", "group by [k#2 = k], sum = (sum (* v 2))", "scan 3 rows: k, v"];
    check(Pass::CommonSubexpressions, query, &expected);

    let query = "(select {from: t a: (/ (- x (min x)) (max x))})";
    let expected = [
        "compute a = (/ (- x min) max)",
        "window by [], min = (min x), max = (max x)",
        "scan 3 rows: x",
    ];
    check(Pass::CommonSubexpressions, query, &expected);
}

#[test]
fn a_condition_on_a_key_passes_a_group_and_a_sort() {
    let query =
        "(select {where: (and (> n 1) (== k 1)) from: (select {from: t by: k n: (count) asc: n})})";
    let expected = [
        "sort count asc",
        "filter (> count 1)",
        "group by [k#2 = k], count = (count)",
        "filter (== k 1)",
        "scan 3 rows: k",
    ];
    check(Pass::PredicatePushdown, query, &expected);
}

#[test]
fn a_condition_passes_no_take_and_no_float_key() {
    let plan = plan_with(
        "(select {from: (select {from: t take: 2}) where: (> k 1) k: k})",
        &Options::new(),
    );
    assert_eq!(plan, ["filter (> k 1)", "take 2", "scan 3 rows: k"]);
    let plan = plan_with(
        "(select {from: (select {from: t by: x n: (count)}) where: (> x 1.0)})",
        &Options::new(),
    );
    assert_eq!(plan[0], "filter (> x#2 1.0)");
}

#[test]
fn conditions_pass_to_both_sides_of_an_inner_join() {
    let query = "(select {from: (inner-join [k] t u) where: (and (> x 0.0) (> j 5)) v: v})";
    let expected = [
        "inner join on [k = k#2] [ordered by size]",
        "filter (> x 0.0)",
        "scan 3 rows: k, v, x",
        "filter (> j 5)",
        "scan 2 rows: k#2, j",
    ];
    check(Pass::PredicatePushdown, query, &expected);
}

#[test]
fn a_condition_that_sees_unmatched_rows_stays_above_a_left_join() {
    let query = "(select {from: (left-join [k] t u) where: (and (> x 0.0) (nil? j)) v: v})";
    let expected = [
        "filter (nil? j#2)",
        "left join on [k = k#3] [passes keys sideways]",
        "filter (> x 0.0)",
        "scan 3 rows: k, v, x",
        "compute k#3 = k#2, j#2 = j",
        "scan 2 rows: k#2, j",
    ];
    check(Pass::PredicatePushdown, query, &expected);
}

#[test]
fn inner_joins_merge_to_be_ordered_by_size() {
    let query = "(select {from: (inner-join [j] (inner-join [k] t u) w) y: y})";
    let expected = [
        "inner join on [j = j#2, k = k#2] [ordered by size]",
        "scan 3 rows: k",
        "scan 2 rows: k#2, j",
        "scan 1 rows: j#2, y",
    ];
    check(Pass::JoinOrder, query, &expected);
}

#[test]
fn keys_pass_sideways_unless_every_right_row_is_kept() {
    let expected =
        ["semi join on [k = k#2] [passes keys sideways]", "scan 2 rows: k, j", "scan 3 rows: k#2"];
    check(Pass::SidewaysPassing, "(semi-join [k] u t)", &expected);
    let plan = plan_with("(select {from: (full-join [k] u t) j: j})", &Options::new());
    assert_eq!(plan[0], "full join on [k#2 = k#4]");
}

#[test]
fn cheap_conditions_go_first_unless_they_can_fail() {
    let query = r#"(select {from: t k: k where: (and (like s "a*") (> (div 6 k) 1) (> x 0.0))})"#;
    let expected = [r#"filter (> x 0.0), (like s "a*"), (> (div 6 k) 1)"#, "scan 3 rows: k, x, s"];
    check(Pass::FilterReordering, query, &expected);
}

#[test]
fn unused_work_and_columns_are_dropped() {
    let query = "(select {a: a from: (select {from: t by: k a: (sum v) b: (* 2 (max x))})})";
    for pass in [Pass::DeadCode, Pass::ProjectionPushdown] {
        check(pass, query, &["group by [k#2 = k], sum = (sum v)", "scan 3 rows: k, v"]);
    }
}

#[test]
fn a_sort_with_a_limit_is_a_top_k() {
    let query = "(select {from: t where: (> x 0.0) k: k desc: v take: [1 2]})";
    let expected =
        ["take 2 from 1", "top 3 of sort v desc", "filter (> x 0.0)", "scan 3 rows: k, v, x"];
    check(Pass::Fusion, query, &expected);
}
