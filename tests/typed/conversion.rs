use rayforce::prelude::*;
use rayforce::{CsvOptions, ErrorKind, Value};

use crate::fixtures::{Side, run};

#[derive(Table, Debug, PartialEq)]
struct Order {
    #[table(rename = "Client")]
    client: String,
    side: Side,
    qty: u32,
    limit: Option<f64>,
}

fn order(client: &str, side: Side, qty: u32, limit: Option<f64>) -> Order {
    Order { client: client.into(), side, qty, limit }
}

/// A table that fits `Order`, but for one column.
fn orders_with(name: &str, replacement: Column) -> Table {
    let columns = [
        ("other", Column::from(vec![0_u8, 0])),
        ("limit", [Some(1.5_f32), None].into_iter().collect()),
        ("qty", vec![1_i16, 2].into()),
        ("side", ["Buy", "sell"].into_iter().collect()),
        ("Client", ["a", "b"].map(Sym::new).into_iter().collect()),
    ];
    let replace = |(own, column)| (own, if own == name { replacement.clone() } else { column });
    Table::from_columns(columns.map(replace)).unwrap()
}

#[test]
fn columns_are_found_by_name_and_widened() {
    let table = orders_with("other", vec![1_i64, 2].into());
    let expected = [order("a", Side::Buy, 1, Some(1.5)), order("b", Side::Sell, 2, None)];
    assert_eq!(table.typed::<Order>().unwrap().rows().collect::<Vec<_>>(), expected);
    assert!(run(table.query().typed::<Order>().unwrap()).rows().eq(expected));
}

#[test]
fn a_column_that_does_not_fit_is_named() {
    let cases: [(&str, Column, &str); 5] = [
        ("qty", vec![1.0, 2.0].into(), "`qty` is `f64`, but its field needs `i64`"),
        ("limit", vec![1_i64, 2].into(), "`limit` is `i64`, but its field needs `f64`"),
        ("qty", [Some(1_i64), None].into_iter().collect(), "`qty` holds a null"),
        ("qty", vec![1_i64, -2].into(), "`qty` holds -2, which is not from 0 to 4294967295"),
        ("side", ["Buy", "Sell"].into_iter().collect(), "`side` holds \"Sell\", which is none of"),
    ];
    for (name, column, message) in cases {
        let table = orders_with(name, column);
        let lazily = table.query().typed::<Order>().and_then(|query| query.run());
        for error in [table.typed::<Order>().unwrap_err(), lazily.unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::Schema);
            assert!(error.message().contains(message), "{error}");
        }
    }
    let missing = Table::new(&["client"], &[Value::sym_vec(&["a"])]).unwrap().typed::<Order>();
    assert!(missing.unwrap_err().message().contains("no column `Client`; did you mean `client`?"));
}

#[test]
fn list_items_are_checked() {
    #[derive(Table)]
    struct Loose {
        pair: Vec<Option<i64>>,
    }
    #[derive(Table)]
    struct Strict {
        pair: [u32; 2],
    }
    let convert = |pair| Table::from_iter([Loose { pair }]).to_dynamic().typed::<Strict>();
    assert_eq!(convert(vec![Some(1), Some(2)]).unwrap().values(|c| c.pair), [[1, 2]]);
    for (pair, message) in [
        (vec![Some(1)], "a list of length 1, not 2"),
        (vec![Some(1), None], "a null"),
        (vec![Some(1), Some(-1)], "-1"),
    ] {
        assert!(convert(pair).unwrap_err().message().contains(message), "{message}");
    }
}

#[test]
fn a_struct_reads_its_csv() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("orders.csv");
    std::fs::write(&path, "qty,note,limit,side,Client\n7,x,,sell,ann\n").unwrap();
    assert!(Order::read_csv(&path).unwrap().rows().eq([order("ann", Side::Sell, 7, None)]));

    std::fs::write(&path, "qty;limit;side;Client\n7;2;Buy;ann\n-7;2;Buy;bo\n").unwrap();
    let error = Order::read_csv_with(&path, &CsvOptions::new().delimiter(';')).unwrap_err();
    assert!(error.message().contains("line 3") && error.message().contains("qty"), "{error}");
}
