//! Answers that were once wrong.

use rayforce::{Column, DataType, Expr, Options, Pass, Query, Table, Value, col, lit};

fn table<const N: usize>(columns: [(&str, Column); N]) -> Query {
    Table::from_columns(columns).unwrap().query()
}

/// The last column of the result, which must be the same with and without the optimizer.
#[track_caller]
fn shown(query: Query) -> String {
    let result = query.run().unwrap();
    assert_eq!(result, query.run_with(&Options::new().unoptimized()).unwrap());
    result.column(&result.fields().last().unwrap().name).unwrap().to_string()
}

#[track_caller]
fn computed(x: impl Into<Column>, expr: Expr) -> String {
    shown(table([("x", x.into())]).select([("x", col("x")), ("y", expr)]))
}

fn texts(texts: &[Option<&str>]) -> Column {
    texts.iter().copied().collect()
}

#[test]
fn an_f32_constant_widens_to_its_value() {
    assert_eq!(computed(vec![1_i64], col("x") - lit(Value::F32(0.5))), "[0.5]");
}

#[test]
fn a_kernel_may_give_only_nulls() {
    assert_eq!(computed(texts(&[Some("a")]), col("x").str_find("b")), "[0Nl]");
    assert_eq!(computed(texts(&[None]), col("x").cast(DataType::I64)), "[0Nl]");
}

#[test]
fn a_substring_may_start_past_any_signed_position() {
    assert_eq!(computed(texts(&[Some("a")]), col("x").substr(u64::MAX, 1)), r#"[""]"#);
}

#[test]
fn counting_the_distinct_values_of_no_rows_takes_no_bitmap() {
    let none = table([("x", vec![0, 1_i64 << 50].into())]).head(0);
    assert_eq!(shown(none.select([("n", (col("x") % (1_i64 << 50)).count_distinct())])), "[0]");
}

#[test]
fn must_takes_a_constant_symbol() {
    let query = table([("x", texts(&[Some("a")]))]);
    let query = query.select([("y", col("x").concat(lit(Value::Sym("b".into())).must()))]);
    let result = query.run_with(&Options::new().without(Pass::TypeInference)).unwrap();
    assert_eq!(result.column("y").unwrap().to_string(), r#"["ab"]"#);
}

#[test]
fn ungrouping_does_not_repeat_the_list_for_each_item() {
    let long = table([("x", vec![0_i64; 200_000].into())]).select([("y", col("x").reversed())]);
    assert_eq!(long.run_with(&Options::new().unoptimized()).unwrap().nrows(), 200_000);
}

#[test]
fn a_covariance_with_an_infinity_is_nan_in_any_order() {
    for x in [vec![1.0, f64::INFINITY], vec![f64::INFINITY, 1.0]] {
        let query = table([("x", x.into()), ("y", vec![1.0, 2.0].into())]);
        assert_eq!(shown(query.select([("cov", col("x").cov(col("y")))])), "[NaN]");
    }
}

#[test]
fn deltas_overflow_only_if_a_difference_does() {
    assert_eq!(
        computed(vec![(1_u64 << 63) + 1, (1 << 63) - 2, 1 << 63], col("x").deltas()),
        "[0Nl -3 2]"
    );
    let earliest = [i64::MIN, i64::MIN + 7].map(rayforce::Timestamp::from_unix_nanos);
    assert_eq!(computed(earliest.to_vec(), col("x").deltas()), "[0Nl 7]");
}

#[test]
fn an_empty_cell_of_a_weighted_sum_is_zero() {
    let cells = table([("k", vec![1_i64, 2].into()), ("head", texts(&[Some("a"), Some("b")]))]);
    assert_eq!(shown(cells.pivot(["k"], "head", col("k").weighted_sum(col("k")))), "[0.0 4.0]");
}

#[test]
fn a_key_with_a_dot_in_its_name_is_not_an_alias() {
    use rayforce::{JoinKind::Inner, On};
    let rows = table([("geo.id", vec![1_i64, 2].into())]);
    let join = |right: &Query| rows.join(right, Inner, On::keys(["geo.id"]));
    assert_eq!(shown(join(&join(&rows))), "[1 2]");
}
