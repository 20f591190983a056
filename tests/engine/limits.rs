//! Input past a limit is refused, and input just below it runs.

use rayforce::{
    CancelToken, Column, DataType, ErrorKind, Expr, Options, Query, Runtime, Table, Value, apply,
    col, lit,
};

fn numbers(len: i64) -> Query {
    Table::from_columns([("n", Column::from(Vec::from_iter(0..len)))]).unwrap().query()
}

fn first(query: &Query, options: &Options) -> Result<Value, ErrorKind> {
    let table = query.run_with(options).map_err(|error| error.kind())?;
    Ok(table.column("n").unwrap().get(0).unwrap())
}

fn computed(expr: Expr) -> Result<Value, ErrorKind> {
    first(&numbers(3).select([("n", expr)]), &Options::new())
}

#[test]
fn expressions_nest_to_a_limit() {
    let nested = |depth| {
        (0..depth).fold(col("n"), |expr, _| col("n").ge(0).if_else(expr.floor_div(1) + 1, 0))
    };
    assert_eq!(computed(nested(42)), Ok(Value::I64(42)));
    assert_eq!(computed(nested(100_000)), Err(ErrorKind::Limit));
    let doubled = (0..100).fold(col("n"), |expr, _| expr.clone() + expr);
    assert_eq!(computed(doubled), Err(ErrorKind::Limit));
}

#[test]
fn a_long_or_is_no_nest() {
    let any = (1..5_000).fold(lit(false), |any, n| any.or(col("n").eq(n * 7)));
    assert_eq!(first(&numbers(20).filter(any), &Options::new()), Ok(Value::I64(7)));
}

#[test]
fn steps_chain_to_a_limit() {
    let step = |query: Query| query.select([("n", col("n") + 1)]).sort([col("n").desc()]);
    let chained = |pairs| (0..pairs).fold(numbers(3), |query, _| step(query));
    assert_eq!(first(&chained(256), &Options::new()), Ok(Value::I64(258)));
    assert_eq!(first(&chained(50_000), &Options::new()), Err(ErrorKind::Limit));
}

#[test]
fn a_runtime_keeps_to_its_memory_limit_and_recovers() {
    let runtime = Runtime::builder().memory_limit(1 << 20).build().unwrap();
    let (options, doubled) =
        (Options::new().runtime(&runtime), |len| numbers(len).select([("n", col("n") * 2)]));
    assert_eq!(first(&doubled(200_000), &options), Err(ErrorKind::Memory));
    let result = doubled(100_000).run_with(&options).unwrap();
    assert!(runtime.memory_in_use() >= 800_000);
    drop(result);
    assert_eq!(runtime.memory_in_use(), 0);
}

#[test]
fn a_cancelled_query_stops() {
    let token = CancelToken::new();
    let options = Options::new().cancel_on(&token);
    let cancel = apply("cancel", [(col("n"), DataType::I64)], DataType::I64, move |args| {
        token.cancel();
        Ok(args[0].clone())
    });
    assert_eq!(
        first(&numbers(200_000).select([("n", cancel)]), &options),
        Err(ErrorKind::Cancelled)
    );
}
