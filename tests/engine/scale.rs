//! Inputs too large for the model, whose answers are known. Most would never finish if a repeated
//! key or a long frame took quadratic time.

use rayforce::JoinKind::{Anti, Full, Inner, Semi};
use rayforce::{Column, On, Over, Query, Table, WindowFrame, WindowStart, col, count};

const ROWS: i64 = 100_000;

/// The rows `n` from 0, with the keys `k`.
fn numbered(len: i64, key: impl Fn(i64) -> i64) -> Query {
    let columns = [("k", Vec::from_iter((0..len).map(key))), ("n", Vec::from_iter(0..len))];
    Table::from_columns(columns.map(|(name, items)| (name, items.into()))).unwrap().query()
}

#[track_caller]
fn assert_column<T>(query: &Query, name: &str, expected: impl Iterator<Item = T>)
where
    Column: FromIterator<T>,
{
    assert!(*query.run().unwrap().column(name).unwrap() == expected.collect(), "{name}");
}

#[test]
fn semi_and_anti_joins_stop_at_the_first_match() {
    let same = numbered(ROWS, |_| 7);
    let differs = On::keys(["k"]).and(col("n").ne(col("n_right")));
    for on in [On::keys(["k"]), differs] {
        assert_column(&same.join(&same, Semi, on.clone()), "n", 0..ROWS);
        assert_column(&same.join(&same, Anti, on.clone()), "n", 0..0_i64);
        assert_column(&same.filter(same.exists(on)), "n", 0..ROWS);
    }
}

#[test]
fn an_inequality_that_seldom_holds_is_not_tested_for_each_pair() {
    let same = numbered(ROWS, |_| 7);
    let unmatched = |condition| same.join(&same, Anti, On::keys(["k"]).and(condition));
    assert_column(&unmatched(col("n").lt(col("n_right"))), "n", ROWS - 1..ROWS);
    assert_column(&unmatched(col("n_right").le(col("n").min2(-1))), "n", 0..ROWS);
    let differs = On::all().and(col("k").ne(col("k_right")));
    assert_column(&same.join(&same, Anti, differs), "n", 0..ROWS);
}

#[test]
fn a_condition_on_one_side_is_not_tested_for_each_pair() {
    let same = numbered(ROWS, |_| 7);
    let on = |condition| On::keys(["k"]).and(condition);
    assert_column(&same.join(&same, Anti, on(col("n_right").lt(0))), "n", 0..ROWS);
    assert_column(&same.join(&same, Semi, on(col("n").lt(5))), "n", 0..5_i64);
    assert_column(&same.join(&same, Anti, on(col("n").lt(5))), "n", 5..ROWS);
    assert_column(&same.filter(same.exists(on(col("n").lt(5)))), "n", 0..5_i64);
}

#[test]
fn a_side_too_large_for_the_cache_is_partitioned() {
    const LEN: i64 = 270_000;
    let sparse = |n: i64| n.wrapping_mul(0x2545_f491_4f6c_dd1d);
    let (left, right) = (numbered(LEN, sparse), numbered(LEN, |n| sparse(2 * (n / 2) + 100)));
    let is_matched = |n: &i64| *n >= 100 && n % 2 == 0;
    let matches = |n: i64| [n - 100, n - 99];
    let join = |kind| left.join(&right, kind, On::keys(["k"]));
    assert_column(&join(Inner), "n_right", (0..LEN).filter(is_matched).flat_map(matches));
    assert_column(&join(Anti), "n", (0..LEN).filter(|n| !is_matched(n)));
    let outer = |n| if is_matched(&n) { matches(n).map(Some).to_vec() } else { vec![None] };
    assert_column(
        &join(Full),
        "n_right",
        (0..LEN).flat_map(outer).chain((LEN - 100..LEN).map(Some)),
    );
}

#[test]
fn long_frames_are_not_read_for_each_row() {
    let rows = numbered(ROWS, |n| n / 2);
    let running = Over::new().frame(WindowFrame::RUNNING);
    let so_far =
        rows.window(running, [("mid", col("n").median()), ("keys", col("k").count_distinct())]);
    assert_column(&so_far, "mid", (0..ROWS).map(|n| n as f64 / 2.0));
    assert_column(&so_far, "keys", (0..ROWS).map(|n| n / 2 + 1));
    let least = rows.select([("least", col("n").moving_min(ROWS / 2))]);
    assert_column(&least, "least", (0..ROWS).map(|n| (n + 1 - ROWS / 2).max(0)));
}

#[test]
fn time_joins_take_one_key_with_one_time() {
    let same = numbered(ROWS, |_| 7);
    assert_column(&same.asof_join(&same, On::keys(["k"])), "n_right", (0..ROWS).map(|_| ROWS - 1));
    let outputs = [("rows", count()), ("most", col("n").max())];
    let all =
        same.window_join(&same, On::keys(["k"]), [col("k"), col("k")], WindowStart::Bound, outputs);
    assert_column(&all, "rows", (0..ROWS).map(|_| ROWS));
    assert_column(&all, "most", (0..ROWS).map(|_| ROWS - 1));
}

#[test]
fn a_value_that_left_a_moving_window_leaves_no_residue() {
    let spikes = [1e16, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let x =
        (0..ROWS as usize).map(|n| if n % 10 == 0 { spikes[n / 10 % 4] } else { (n % 2) as f64 });
    let rows =
        Table::from_columns([("n", (0..ROWS).collect()), ("x", x.collect())]).unwrap().query();
    let moving =
        [("n", col("n")), ("sum", col("x").moving_sum(4)), ("var", col("x").moving_var(2))];
    let calm = rows.select(moving).filter((col("n") % 10).ge(4));
    assert_column(&calm, "sum", (0..ROWS * 6 / 10).map(|_| 2.0));
    assert_column(&calm, "var", (0..ROWS * 6 / 10).map(|_| 0.25));
}
