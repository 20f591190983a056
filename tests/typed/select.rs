use std::collections::HashSet;
use std::sync::Arc;

use rayforce::prelude::*;
use rayforce::{ErrorKind, col};

use crate::fixtures::{Trade, json, quantities, run, trade_rows, trades};

#[test]
fn a_filter_keeps_the_row_type() {
    let t = trades();
    let query = rayfall!((select {from: t where: (> price 15) where: (== sym 'A)}));
    assert!(run(query).rows().eq([2, 4].map(|row| trade_rows()[row].clone())));
    assert_eq!(quantities(rayfall!((select {from: t where: (> price (avg price))}))), [4, 5]);
    assert_eq!(quantities(rayfall!((select {from: t where: (< venue "Y")}))), [1, 5]);
}

#[test]
fn the_plan_is_the_builders() {
    let t = trades();
    let typed = rayfall!((select {from: t by: sym total: (sum (* price 2.0))}));
    let built = t.query().group_by(["sym"]).aggregate([("total", (col("price") * 2.0).sum())]);
    assert_eq!(typed.explain(), built.explain());
}

#[test]
fn groups_take_each_shape_of_by() {
    let t = trades();
    let query = rayfall!((select {from: t by: sym n: (count) desc: n asc: sym take: 2}));
    assert_eq!(json(query), "[{sym:A,n:3},{sym:B,n:1}]");
    let query = rayfall!((select {from: t where: (== sym 'A) by: [sym ts.date] q: (sum qty)}));
    assert_eq!(json(query), "[{sym:A,date:2024-01-01,q:1},{sym:A,date:2024-01-02,q:8}]");
    let query = rayfall!((select {from: t by: (xbar qty 3) lo: (min qty) off: (- lo qty)}));
    assert_eq!(json(query), "[{qty:0,lo:1,off:1},{qty:3,lo:3,off:0}]");
    let query = rayfall!((select {from: t by: {far: (nil? venue)} n: (count (distinct sym))}));
    assert_eq!(json(query), "[{far:false,n:1},{far:true,n:2}]");
    assert_eq!(quantities(rayfall!((select {from: t by: side desc: price}))), [2, 1]);
}

#[test]
fn aggregates_without_by_may_be_null() {
    let t = trades();
    let query = rayfall!((select {from: t where: (> qty 9) hi: (max price) n: (sum qty) one: 1}));
    let row = run(query).rows().next().unwrap();
    assert_eq!((row.hi, row.n, row.one), (None::<f64>, 0_i64, 1_i64));
    let spread = run(rayfall!((select {from: t d: (- price (avg price)) desc: qty take: 1})));
    assert_eq!(spread.values(|c| c.d), [Some(20.0)]);
}

#[test]
fn outputs_name_earlier_outputs() {
    let t = trades();
    let query = rayfall!((select {from: t qty: (/ qty 2) "desc": (+ qty 1) take: 1}));
    assert_eq!(json(query), "[{qty:0.5,desc:1.5}]");
    let query =
        rayfall!((select {from: t by: sym qty: (sum qty) hi: (max qty) r: (- qty hi) take: 1}));
    assert_eq!(json(query), "[{sym:A,qty:9,hi:5,r:4}]");
    let query = rayfall!((select {from: t qty: (avg qty) lo: (min qty)}));
    assert_eq!(json(query), "[{qty:3.0,lo:1}]");
    let query = rayfall!((select {from: t by: {sym: (strlen sym) next: (+ sym 1)} n: (count)}));
    assert_eq!(json(query), "[{sym:1,next:2,n:5}]");
    let query = rayfall!((select {from: t half: (/ qty 2) all: (sum half) take: 1}));
    assert_eq!(json(query), "[{half:0.5,all:7.5}]");
}

#[test]
fn take_has_three_shapes() {
    let (t, start, count) = (trades(), 1_usize, -2);
    assert_eq!(quantities(rayfall!((select {from: t take: -2}))), [4, 5]);
    assert_eq!(quantities(rayfall!((select {from: t take: #count}))), [4, 5]);
    assert_eq!(quantities(rayfall!((select {from: t take: [#start 2]}))), [2, 3]);
    assert_eq!(quantities(rayfall!((select {from: t take: #(u64::MAX)}))).len(), 5);
    let error = rayfall!((select {from: t take: [1 #count]})).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Domain);
}

#[test]
fn parameters_are_borrowed() {
    struct Limits {
        low: i64,
    }
    let (t, limits, high, name) = (trades(), Limits { low: 2 }, 3_u8, String::from("A"));
    let query = rayfall!((select {from: t where: (within qty [#limits.low #high])}));
    assert_eq!(quantities(query), [2, 3]);
    assert_eq!(quantities(rayfall!((select {from: t where: (> qty #(high + 1))}))), [5]);
    assert_eq!(quantities(rayfall!((select {from: t where: (!= sym #name)}))), [2, 4]);

    let (list, set) = (vec!["B", "C"], HashSet::from([1, 5]));
    let slice = &list[1..];
    assert_eq!(
        quantities(rayfall!((select {from: t where: (in sym #(list[..0]))}))),
        [] as [i64; 0]
    );
    assert_eq!(quantities(rayfall!((select {from: t where: (in sym #list)}))), [2, 4]);
    assert_eq!(quantities(rayfall!((select {from: t where: (in sym #slice)}))), [4]);
    assert_eq!(quantities(rayfall!((select {from: t where: (not-in qty #set)}))), [2, 3, 4]);
    assert_eq!(quantities(rayfall!((select {from: t where: (in qty [#limits.low 4])}))), [2, 4]);
}

#[test]
fn a_filter_may_be_optional() {
    let t = trades();
    let of =
        |p: Option<&str>| rayfall!((select {from: t where: (or (nil? #p) (== sym (must #p)))}));
    assert_eq!(quantities(of(Some("B"))), [2]);
    assert_eq!(quantities(of(None)).len(), 5);
}

#[test]
fn literals_have_their_types() {
    let t = trades();
    let query = rayfall!((select {from: t take: 1
        a: 7h b: -7i c: 0x1f d: 3.14 e: 'BRK.B f: 0Nf g: 2021.07.04 h: 08:15:00.250 i: -1D02:00:00
        j: (< ts 2024.01.01D09:00:00.000000001) k: (in venue ["X" 0Nc]) l: (as 'i16 price)}));
    let row = run(query).rows().next().unwrap();
    assert_eq!((row.a, row.b, row.c, row.f, row.l), (7_i16, -7_i32, 31_u8, None::<f64>, 10_i16));
    assert_eq!(
        format!("{} {} {} {}", row.d, row.e, row.g, row.h),
        "3.14 BRK.B 2021.07.04 08:15:00.250"
    );
    assert_eq!((row.i, row.j, row.k), ("-1D02:00:00".parse().unwrap(), true, true));
}

#[test]
fn nulls_come_and_go() {
    let t = trades();
    let query = rayfall!((select {from: t take: 2
        v: (fill "none" venue) n: (if (> qty 1) qty null) c: (if (== qty 1) 1.5 (== qty 9) 9)}));
    let rows: Vec<(String, Option<i64>, f64)> =
        run(query).rows().map(|r| (r.v, r.n, r.c)).collect();
    assert_eq!(rows, [("X".into(), None, 1.5), ("none".into(), Some(2), 0.0)]);

    let known = run(rayfall!((select {from: t where: (== sym 'A) v: (must venue)})));
    assert_eq!(known.values(|c| c.v), ["X", "Y", "X"]);
    assert!(rayfall!((select {from: t v: (must venue)})).run().is_err());
}

#[test]
fn collections_are_lists_or_columns() {
    let t = trades();
    let lists = rayfall!((select {from: t by: sym best: (top qty 2) at: (distinct venue) take: 2}));
    assert_eq!(json(lists.clone()), "[{sym:A,best:[5,3],at:[X,Y]},{sym:B,best:[2],at:[null]}]");
    assert_eq!(
        json(rayfall!((ungroup lists))),
        "[{sym:A,best:5,at:X},{sym:A,best:3,at:Y},{sym:B,best:2,at:null}]"
    );
    assert_eq!(json(rayfall!((select {from: t s: (distinct sym) desc: s}))), "[{s:C},{s:B},{s:A}]");
}

#[test]
fn a_struct_with_lists_can_be_ungrouped() {
    #[derive(Table)]
    struct Post {
        id: u32,
        tags: Vec<Sym>,
    }
    #[derive(Table, Debug, PartialEq)]
    struct Tagged {
        tags: Sym,
    }
    let posts = Table::from_iter([Post { id: 1, tags: vec!["a".into(), "b".into()] }]);
    assert_eq!(
        json(rayfall!((select {from: (ungroup posts) id: id tag: tags}))),
        "[{id:1,tag:a},{id:1,tag:b}]"
    );
    let last = run(rayfall!((select {from: (ungroup posts) take: -1 into: Tagged})));
    assert!(last.rows().eq([Tagged { tags: "b".into() }]));
}

#[test]
fn queries_build_on_queries() {
    struct Desk {
        trades: Arc<Table<Trade>>,
    }
    impl Desk {
        fn totals(&self) -> Query<impl Record + serde::Serialize + use<>> {
            let totals = rayfall!((select {from: self.trades by: sym q: (sum qty)}));
            rayfall!((select {from: totals most: (max q)}))
        }
    }
    assert_eq!(json(Desk { trades: trades().into() }.totals()), "[{most:9}]");
    let query =
        rayfall!((select {from: (distinct (select {from: #(trades()) d: ts.dd})) n: (count)}));
    assert_eq!(json(query), "[{n:2}]");
}

#[test]
fn a_query_may_be_generic_over_its_rows() {
    fn page<S: Record>(rows: &Table<S>, number: usize) -> Query<S> {
        rayfall!((select {from: rows take: [#(number * 2) 2]}))
    }
    assert_eq!(quantities(page(&trades(), 1)), [3, 4]);
}

mod report {
    use rayforce::{Sym, Table};

    #[derive(Table, Debug, PartialEq)]
    pub struct Row {
        pub value: Option<f64>,
        pub sym: Sym,
    }
}

#[test]
fn into_fills_a_struct() {
    use report::Row;
    let t = trades();
    let row = |value| Row { value: Some(value), sym: "A".into() };
    let grouped: Query<Row> =
        rayfall!((select {from: t by: sym value: (sum price) take: 1 into: Row}));
    assert!(run(grouped).rows().eq([row(90.0)]));
    let filled =
        rayfall!((select {from: t value: (* price qty) desc: ts take: 1 into: report::Row}));
    assert!(run(filled).rows().eq([row(250.0)]));
}

#[test]
fn results_print_and_compare() {
    let t = trades();
    let result = run(rayfall!((select {from: t take: 1 s: sym v: venue})));
    let row = result.rows().next().unwrap();
    assert_eq!(format!("{row:?}"), r#"Row { s: "A", v: Some("X") }"#);
    assert_eq!(row.clone(), row);
    assert_eq!(serde_json::to_string(&result).unwrap(), r#"[{"s":"A","v":"X"}]"#);
    assert!(result.to_string().contains("1 rows"));
}

#[test]
fn other_macros_can_write_queries() {
    macro_rules! total {
        ($table:expr, $column:ident, $least:expr, $take:literal) => {
            rayfall!((select {from: $table where: (> $column #$least) x: (sum $column) take: $take}))
        };
    }
    let (t, least) = (trades(), 2);
    assert_eq!(json(total!(&t, qty, least + 1, -1)), "[{x:9}]");
}
