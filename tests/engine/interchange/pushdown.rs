//! Skipping row groups never changes a result.

use std::fs::{self, File};
use std::path::Path;

use arrow_array::{Float64Array, StringArray, UInt32Array};
use fastrand::Rng;
use parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::statistics::Statistics;
use rayforce::prelude::*;
use rayforce::{Expr, ParquetOptions, col, lit};

use super::{batch_of, scratch, write_foreign};

const GROUP_ROWS: usize = 20;

#[derive(Table)]
struct Row {
    number: usize,
    flag: Option<bool>,
    int: Option<i64>,
    unsigned: u64,
    double: Option<f64>,
    single: f32,
    price: Option<Decimal<2>>,
    vast: Decimal<0>,
    at: Timestamp,
    lap: Time,
    id: Guid,
    sym: Option<Sym>,
    text: Option<String>,
}

/// Each row group has values around a level of its own, and some have only nulls.
fn clustered(random: &mut Rng) -> Table<Row> {
    let (mut level, mut nulls) = (0, 0);
    let row = |number: usize| {
        if number.is_multiple_of(GROUP_ROWS) {
            (level, nulls) = (random.i64(-10..10), [0, 0, 1, 4][random.usize(..4)]);
        }
        let (n, has) = (level + random.i64(0..3), random.u8(..4) >= nulls);
        let float = match random.u8(..40) {
            0 => f64::NAN,
            1 => -f64::NAN,
            2 => -0.0,
            _ => n as f64,
        };
        // Long enough for its statistics to be cut short.
        let text = format!("{}{}", ["a", "z", "é", "\u{10ffff}"][level as usize % 4].repeat(70), n);
        Row {
            number,
            flag: has.then_some(n > 0),
            int: has.then_some(n),
            unsigned: n as u64,
            double: has.then_some(float),
            single: float as f32,
            price: has.then_some(Decimal::from_units(n * 200)),
            vast: Decimal::from_units(n << 59),
            at: Timestamp::from_unix_nanos(n << 40),
            lap: Time::from_millis(n as i32),
            id: Guid(i128::from(n).to_be_bytes()),
            sym: has.then(|| n.to_string().as_str().into()),
            text: has.then_some(text),
        }
    };
    (0..12 * GROUP_ROWS).map(row).collect()
}

fn condition(table: &Table, random: &mut Rng, depth: usize) -> Expr {
    let name = &table.fields()[random.usize(..table.fields().len())].name;
    let (column, x) = (table.column(name).unwrap(), col(name.clone()));
    let [a, b] = [(); 2].map(|()| lit(column.get(random.usize(..column.len())).unwrap()));
    match random.usize(..if depth == 0 { 9 } else { 12 }) {
        0 => x.eq(a),
        1 => x.ne(a),
        2 => x.lt(a),
        3 => x.le(a),
        4 => x.gt(a),
        5 => x.ge(a),
        6 => x.within(a, b),
        7 => x.is_null(),
        8 => x.is_in(column.slice(random.usize(..table.nrows())..table.nrows()).slice(0..3)),
        9 => condition(table, random, depth - 1).and(condition(table, random, depth - 1)),
        10 => condition(table, random, depth - 1).or(condition(table, random, depth - 1)),
        _ => !condition(table, random, depth - 1),
    }
}

/// How many of the filters skipped a row group.
fn compare(table: &Table, path: &Path, random: &mut Rng) -> usize {
    let scan = Table::scan_parquet(path).unwrap();
    let skips = |_: &usize| {
        let condition = condition(table, random, 2);
        let [plain, pushed] = [&table.query(), &scan]
            .map(|rows| rows.filter(condition.clone()).select_columns(["number"]));
        assert_eq!(pushed.run().unwrap(), plain.run().unwrap(), "{}", pushed.explain());
        !pushed.explain().contains("12 of 12 blocks")
    };
    (0..150).filter(skips).count()
}

#[test]
fn random_filters_keep_the_same_rows() {
    let (_folder, path) = scratch();
    let groups = || WriterProperties::builder().set_max_row_group_row_count(Some(GROUP_ROWS));
    for seed in 0..3 {
        let random = &mut Rng::with_seed(seed);
        let table = clustered(random).to_dynamic();
        table.write_parquet_with(&path, &ParquetOptions::new().row_group_rows(GROUP_ROWS)).unwrap();
        assert_eq!(Table::read_parquet(&path).unwrap(), table);
        assert!(compare(&table, &path, random) > 50);
        for properties in [
            groups().set_statistics_truncate_length(Some(3)),
            groups().set_statistics_enabled(EnabledStatistics::None),
        ] {
            write_foreign(&path, &table.to_arrow().unwrap(), properties.build());
            compare(&table, &path, random);
        }
    }
}

/// Replaces the statistics of a file with one column and one row group.
fn restate(path: &Path, statistics: Statistics) {
    let footer = ParquetMetaDataReader::new().parse_and_finish(&File::open(path).unwrap()).unwrap();
    let (group, mut bytes) = (footer.row_group(0).clone(), fs::read(path).unwrap());
    let chunk = group.column(0).clone().into_builder().set_statistics(statistics).build().unwrap();
    let group = group.into_builder().set_column_metadata(vec![chunk]).build().unwrap();
    let footer = footer.into_builder().set_row_groups(vec![group]).build();
    ParquetMetaDataWriter::new(&mut bytes, &footer).finish().unwrap();
    fs::write(path, bytes).unwrap();
}

#[test]
fn statistics_of_older_writers_skip_nothing_wrongly() {
    let (_folder, path) = scratch();
    let count = |batch, statistics, condition| {
        write_foreign(&path, &batch, WriterProperties::default());
        restate(&path, statistics);
        Table::scan_parquet(&path).unwrap().filter(condition).run().map(|rows| rows.nrows())
    };
    // As signed bytes, "aé" comes before "ab".
    let texts = batch_of(StringArray::from(vec!["aé", "ab", "b"]));
    let signed = Statistics::byte_array(Some("aé".into()), Some("b".into()), None, Some(0), true);
    assert_eq!(count(texts, signed, col("x").eq("ab")).unwrap(), 1);

    let counts = batch_of(UInt32Array::from(vec![1, u32::MAX]));
    let signed = Statistics::int32(Some(-1), Some(1), None, Some(0), true);
    assert_eq!(count(counts, signed, col("x").gt(5_i64)).unwrap(), 1);

    let floats = || batch_of(Float64Array::from(vec![Some(f64::NAN), Some(1.0), None]));
    let stated = |min, max, nulls| Statistics::double(Some(min), Some(max), None, nulls, false);
    assert_eq!(count(floats(), stated(f64::NAN, f64::NAN, None), col("x").eq(1.0)).unwrap(), 1);
    assert_eq!(count(floats(), stated(1.0, 1.0, None), col("x").is_null()).unwrap(), 1);
    let nan = || col("x").is_in(vec![f64::NAN].into());
    assert_eq!(count(floats(), stated(1.0, 1.0, Some(1)), nan()).unwrap(), 1);
    let error = count(floats(), stated(1.0, 1.0, Some(0)), nan()).unwrap_err();
    assert!(error.message().ends_with("the column `x` has nulls that it denies"), "{error}");
}
