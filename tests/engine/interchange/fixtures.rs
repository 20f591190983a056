//! Files that pyarrow wrote.

use rayforce::prelude::*;
use rayforce::{DataType, ErrorKind, col};

use super::{column, fixture, lists};

#[test]
fn each_type_has_its_values() {
    fn of<T>(first: T, last: T) -> Column
    where
        Column: FromIterator<Option<T>>,
    {
        column([Some(first), None, Some(last)])
    }
    let (at, span) = (Timestamp::from_unix_nanos, Timespan::from_nanos);
    let expected = Table::from_columns([
        ("tiny", of(-128_i16, 127)),
        ("count", of(0, i64::from(u32::MAX))),
        ("ratio", of(1.5_f32, -0.25)),
        ("note", of(String::from("longer than twelve bytes"), String::from("é"))),
        ("side", of(Sym::from("sell"), Sym::from("buy"))),
        ("day", of(Date::new(2024, 2, 29).unwrap(), Date::from_unix_days(-1))),
        ("clock", of(span(34_200_000_000_000), span(1_000_000))),
        ("at", of(at(1_700_000_000_123_456_000), at(-1000))),
        ("wait", of(span(90_000_000_000), span(-1_000_000_000))),
        ("price", of(Decimal::<4>::from_units(199_900), Decimal::from_units(-100))),
        ("id", of(Guid(std::array::from_fn(|at| at as u8)), Guid([255; 16]))),
        ("blob", lists(DataType::U8, [Some(column([0_u8, 255])), None, Some(column::<u8>([]))])),
        (
            "sizes",
            lists(
                DataType::I64,
                [Some(column([Some(1_i64), None])), None, Some(column::<i64>([]))],
            ),
        ),
    ]);
    assert_eq!(Table::read_parquet(fixture("types")).unwrap(), expected.unwrap());
}

#[test]
fn a_field_chooses_among_exact_types() {
    #[derive(Table, Debug, PartialEq)]
    struct Row {
        note: Option<Sym>,
        side: Option<String>,
        clock: Option<Time>,
        price: Option<Decimal<2>>,
        tiny: Option<i64>,
    }
    let last = Row {
        note: Some("é".into()),
        side: Some("buy".into()),
        clock: Some(Time::from_millis(1)),
        price: Some(Decimal::from_units(-1)),
        tiny: Some(127),
    };
    let table = Row::read_parquet(fixture("types")).unwrap();
    assert_eq!(table.rows().last(), Some(last));
    assert_eq!(Row::scan_parquet(fixture("types")).unwrap().run().unwrap(), table);

    #[derive(Table)]
    struct Coarse {
        price: Option<Decimal<1>>,
    }
    let error = Coarse::read_parquet(fixture("types")).unwrap_err();
    assert!(error.kind() == ErrorKind::Overflow && error.message().contains("`price`"), "{error}");

    #[derive(Table)]
    struct Required {
        tiny: i16,
    }
    let errors = [
        Required::read_parquet(fixture("types")).unwrap_err(),
        Required::scan_parquet(fixture("types")).and_then(|query| query.run()).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.message().contains("`tiny` holds a null")));
}

#[test]
fn every_codec_is_read() {
    for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"] {
        let table = Table::read_parquet(fixture(codec)).unwrap();
        assert!(*table.column("n").unwrap() == column((0..100_i64).map(|n| n * n)), "{codec}");
    }
}

#[test]
fn int96_instants_never_wrap() {
    let scan = Table::scan_parquet(fixture("int96")).unwrap();
    let near = scan.select_columns(["at"]).run().unwrap();
    let nanos = [Some(1_700_000_000_123_456_789), None, Some(-1)];
    assert!(
        *near.column("at").unwrap() == column(nanos.map(|n| n.map(Timestamp::from_unix_nanos)))
    );
    let error = scan.run().unwrap_err();
    assert!(error.kind() == ErrorKind::Overflow && error.message().contains("`far`"), "{error}");
}

#[test]
fn a_struct_or_a_map_fails_only_what_reads_it() {
    #[derive(Table)]
    struct Flat {
        n: i64,
    }
    assert_eq!(Flat::read_parquet(fixture("nested")).unwrap().values(|c| c.n), [7, 8]);
    let scan = Table::scan_parquet(fixture("nested")).unwrap();
    assert_eq!(scan.filter(col("n").gt(7_i64)).select_columns(["n"]).run().unwrap().nrows(), 1);
    for name in ["point", "labels"] {
        let error = scan.select_columns([name]).run().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Type);
        assert!(error.message().contains(&format!("nested.parquet: the column `{name}`")));
    }
    assert_eq!(Table::read_parquet(fixture("nested")).unwrap_err().kind(), ErrorKind::Type);
}

#[test]
fn row_groups_are_skipped() {
    let (table, scan) =
        (Table::read_parquet(fixture("groups")), Table::scan_parquet(fixture("groups")));
    let (table, scan) = (table.unwrap(), scan.unwrap());
    assert_eq!(table.column("venue").unwrap().dtype(), DataType::Sym);
    for (condition, reads) in [
        (col("n").ge(400_i64), "1 of 3 blocks"),
        (col("venue").eq("XNYS"), "1 of 3 blocks"),
        (col("x").lt(300.0), "2 of 3 blocks"),
        (col("n").lt(0_i64), "0 of 3 blocks"),
        (col("x").eq(f64::NAN), "of 3 blocks"),
        (col("x").gt(1000.0), "of 3 blocks"),
    ] {
        let query = scan.filter(condition.clone());
        assert!(query.explain().contains(reads), "{}", query.explain());
        assert_eq!(query.run().unwrap(), table.query().filter(condition).run().unwrap());
    }
}
