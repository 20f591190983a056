use rayforce::prelude::*;

use crate::fixtures::{Side, Trade, run, trade_rows, trades};

#[derive(Column, Clone, Debug, PartialEq)]
struct Label {
    text: String,
}

#[derive(Table, Clone, Debug, PartialEq)]
struct Everything {
    i8: i8,
    i16: i16,
    i32: i32,
    i64: i64,
    isize: isize,
    u8: u8,
    u16: u16,
    u32: u32,
    u64: u64,
    usize: usize,
    f32: f32,
    f64: f64,
    flag: bool,
    text: String,
    sym: Sym,
    date: Date,
    time: Time,
    instant: Timestamp,
    span: Timespan,
    id: Guid,
    maybe: Option<u32>,
    side: Option<Side>,
    label: Label,
    words: Vec<Option<Sym>>,
    grid: Option<Vec<Vec<i8>>>,
    embedding: [f32; 3],
}

fn everything(n: usize) -> Everything {
    let low = n.is_multiple_of(2);
    macro_rules! extreme {
        ($ty:ty) => {
            if low { <$ty>::MIN } else { <$ty>::MAX }
        };
    }
    Everything {
        i8: extreme!(i8),
        i16: extreme!(i16),
        i32: extreme!(i32),
        i64: extreme!(i64),
        isize: extreme!(isize),
        u8: extreme!(u8),
        u16: extreme!(u16),
        u32: extreme!(u32),
        u64: extreme!(u64),
        usize: n,
        f32: extreme!(f32),
        f64: extreme!(f64),
        flag: low,
        text: "é".repeat(n % 20),
        sym: format!("s{}", n % 300).into(),
        date: Date::from_unix_days(extreme!(i32)),
        time: Time::from_millis(extreme!(i32)),
        instant: Timestamp::from_unix_nanos(extreme!(i64)),
        span: Timespan::from_nanos(extreme!(i64)),
        id: Guid([n as u8; 16]),
        maybe: low.then_some(n as u32),
        side: [None, Some(Side::Buy), Some(Side::Sell)][n % 3],
        label: Label { text: n.to_string() },
        words: (0..n % 4).map(|i| (i != 1).then(|| i.to_string().into())).collect(),
        grid: (!low).then(|| vec![vec![-128; n % 3], vec![]]),
        embedding: [n as f32, -0.5, f32::INFINITY],
    }
}

#[test]
fn every_type_comes_out_unchanged() {
    for len in [0, 1, 2, 2500] {
        let rows: Vec<_> = (0..len).map(everything).collect();
        let table: Table<Everything> = rows.iter().collect();
        assert_eq!(table.rows().collect::<Vec<_>>(), rows);
        assert_eq!(table.to_dynamic().typed::<Everything>().unwrap(), table);
        let query = table.query().to_dynamic().typed::<Everything>().unwrap();
        assert!(run(rayfall!((select {from: query where: (>= usize 0)}))).rows().eq(rows));
    }
}

#[test]
fn rows_can_be_skipped() {
    let table: Table<Everything> = (0..2500).map(everything).collect();
    let mut rows = table.rows().map(|row| row.usize);
    assert_eq!((rows.len(), rows.next(), rows.len()), (2500, Some(0), 2499));
    let picked: Vec<_> = table.rows().skip(3).step_by(1200).map(|row| row.usize).collect();
    assert_eq!(picked, [3, 1203, 2403]);
    assert_eq!(table.rows().nth(usize::MAX), None);
}

#[test]
fn the_struct_declares_nullability() {
    let table: Table<Trade> = trade_rows().into_iter().take(1).collect();
    let types: Vec<_> = table.fields().iter().map(|field| field.ty.to_string()).collect();
    assert_eq!(types, ["sym", "sym", "f64", "i64", "str?", "timestamp"]);
    assert_eq!(Table::<Trade>::default().fields(), table.fields());
}

#[test]
fn columns_are_lent_by_field() {
    let trades = trades();
    assert_eq!(trades.slice(|c| c.price).unwrap(), [10.0, 20.0, 30.0, 40.0, 50.0]);
    assert_eq!(trades.values(|c| c.side)[..2], [Side::Buy, Side::Sell]);
}

#[test]
fn fields_may_be_renamed_skipped_or_keywords() {
    #[derive(Table, Debug, PartialEq)]
    struct Item {
        #[table(rename = "Unit Price")]
        price: f64,
        r#type: Sym,
        #[table(skip)]
        cache: Vec<std::time::Duration>,
    }
    let item = |price, cache| Item { price, r#type: "t".into(), cache };
    let items = Table::from_iter([item(1.0, vec![]), item(2.0, vec![Default::default()])]);
    let names: Vec<_> = items.fields().iter().map(|field| field.name.as_str()).collect();
    assert_eq!(names, ["Unit Price", "type"]);

    let dear = rayfall!((select {from: items where: (> price 1)}));
    assert!(run(dear.clone()).rows().eq([item(2.0, vec![])]));
    let doubled = run(rayfall!((select {from: dear price: (* price 2) into: Item})));
    assert!(doubled.rows().eq([item(4.0, vec![])]));
    let by_type = run(rayfall!((select {from: items by: type total: (sum price)})));
    assert_eq!(by_type.rows().map(|row| (row.r#type, row.total)).next(), Some(("t".into(), 3.0)));
}

#[test]
fn a_table_may_be_wide() {
    macro_rules! wide {
        ($($field:ident)*) => {
            #[derive(Table, Default, Debug, PartialEq)]
            struct Wide { $($field: i64),* }
        };
    }
    wide! {
        c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15 c16 c17 c18 c19 c20 c21 c22 c23 c24
        c25 c26 c27 c28 c29 c30 c31 c32 c33 c34 c35 c36 c37 c38 c39 c40 c41 c42 c43 c44 c45 c46
        c47 c48 c49 c50 c51 c52 c53 c54 c55 c56 c57 c58 c59 c60 c61 c62 c63 c64 c65 c66 c67 c68
        c69 c70 c71 c72 c73 c74 c75 c76 c77 c78 c79 c80 c81 c82 c83 c84 c85 c86 c87 c88 c89 c90
        c91 c92 c93 c94 c95 c96 c97 c98 c99 c100 c101 c102 c103 c104 c105 c106 c107 c108 c109 c110
        c111 c112 c113 c114 c115 c116 c117 c118 c119
    }
    let wide = Table::from_iter([Wide { c0: 1, c119: 2, ..Wide::default() }]);
    let summed = run(rayfall!((select {from: wide c60: (+ c0 c119) into: Wide})));
    assert!(summed.rows().eq([Wide { c0: 1, c60: 3, c119: 2, ..Wide::default() }]));
}

#[test]
fn many_rows_go_in_and_come_out_unchanged() {
    #[derive(Table, Clone, Debug, PartialEq)]
    struct Reading {
        id: i64,
        value: Option<f64>,
        unit: Sym,
        is_valid: bool,
    }

    // The ids need ever more bytes.
    let reading = |n: i64| Reading {
        id: n * n * n,
        value: (n % 7 > 0).then_some(n as f64 / 100.0),
        unit: format!("u{}", n / 100).into(),
        is_valid: n % 3 == 0,
    };
    let rows = Vec::from_iter((0..33_000).map(reading));
    let of_unknown_length = Table::<Reading>::from_iter(rows.iter().filter(|_| true));
    for table in [Table::from_iter(&rows), of_unknown_length] {
        let mut found = table.rows();
        assert_eq!(found.next().as_ref(), rows.first());
        assert_eq!(found.into_vec(), rows[1..]);
        assert_eq!(table.rows().fold(0, |count, row| count + usize::from(row.is_valid)), 11_000);
    }
}
