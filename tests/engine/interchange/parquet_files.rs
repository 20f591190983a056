//! Writing Parquet files, and reading them back.

use std::fs::{self, File};
use std::path::Path;

use parquet::basic::LogicalType;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use rayforce::lang::Session;
use rayforce::prelude::*;
use rayforce::{ErrorKind, ParquetCodec, ParquetOptions, Value, col};

use super::{Everything, everything, oddities, scratch};

fn footer(path: &Path) -> ParquetMetaData {
    ParquetMetaDataReader::new().parse_and_finish(&File::open(path).unwrap()).unwrap()
}

#[test]
fn every_type_round_trips_with_every_codec() {
    use ParquetCodec::*;
    let (_folder, path) = scratch();
    for (codec, rows) in [
        (Zstd, 0),
        (Zstd, 2500),
        (Uncompressed, 1),
        (Snappy, 99),
        (Lz4, 99),
        (Gzip, 9),
        (Brotli, 9),
    ] {
        let table = everything(rows, 6);
        let options = ParquetOptions::new().codec(codec).row_group_rows(1000);
        table.write_parquet_with(&path, &options).unwrap();
        assert_eq!(footer(&path).num_row_groups(), rows.div_ceil(1000));
        assert_eq!(Table::read_parquet(&path).unwrap(), table);
        assert_eq!(Table::scan_parquet(&path).unwrap().run().unwrap(), table);
        assert!(Everything::read_parquet(&path).unwrap().rows().eq(table.rows()));
        assert_eq!(Everything::scan_parquet(&path).unwrap().run().unwrap(), table);
    }
    let leaves = footer(&path).file_metadata().schema_descr_ptr();
    let uuids =
        leaves.columns().iter().filter(|c| c.logical_type_ref() == Some(&LogicalType::Uuid));
    assert_eq!(uuids.count(), 2);

    oddities().write_parquet(&path).unwrap();
    assert_eq!(Table::read_parquet(&path).unwrap(), oddities());
    let scan = Table::scan_parquet(&path).unwrap();
    assert_eq!(scan.filter(col("mixed").is_null()).run().unwrap().nrows(), 2);
}

#[test]
fn a_table_in_files_is_written_and_exported() {
    let ((folder, path), table) = (scratch(), everything(3000, 7));
    let (mut session, copy) = (Session::new().with_files(), folder.path().join("copy.parquet"));
    let options = ParquetOptions::new().row_group_rows(700);
    table.write_parquet_with(&path, &options).unwrap();
    let Value::Table(lazy) = session.eval(&format!("(.parquet.read {path:?})")).unwrap() else {
        panic!("it is a table")
    };
    let lazy = Table::from(lazy);
    assert_eq!(Table::from_arrow_reader(lazy.to_arrow_batches().unwrap()).unwrap(), table);
    assert_eq!(Table::from_arrow(&lazy.to_arrow().unwrap()).unwrap(), table);
    for rows in [100, 1000, usize::MAX] {
        lazy.write_parquet_with(&copy, &ParquetOptions::new().row_group_rows(rows)).unwrap();
        assert_eq!(Table::read_parquet(&copy).unwrap(), table);
    }
    // The open file outlives its name.
    lazy.write_parquet(&path).unwrap();
    assert_eq!(lazy, table);
    assert_eq!(Table::read_parquet(&path).unwrap(), table);
}

#[test]
fn many_rows_are_coded_on_many_threads() {
    #[derive(Table)]
    struct Row {
        n: i64,
        sym: Sym,
    }
    let row = |n: i64| Row { n, sym: format!("s{}", n * n % 1009).as_str().into() };
    let ((_folder, path), table) = (scratch(), Table::from_iter((0..100_000).map(row)));
    table.write_parquet_with(&path, &ParquetOptions::new().row_group_rows(9000)).unwrap();
    assert_eq!(Row::read_parquet(&path).unwrap(), table);
    let trades = Row::scan_parquet(&path).unwrap();
    let query = rayfall!((select {from: trades where: (< n 10) total: (sum n)}));
    assert!(query.explain().contains("reads 1 of 2 columns, 1 of 12 blocks"));
    assert_eq!(query.run().unwrap().values(|c| c.total), [45]);
}

#[test]
fn a_failed_write_leaves_the_old_file() {
    let ((folder, path), table) = (scratch(), everything(5, 8));
    table.write_parquet(&path).unwrap();
    let functions = Session::new().eval("(list 1 (fn [x] x))").unwrap();
    let errors = [
        Table::new(&["f"], &[functions]).unwrap().write_parquet(&path),
        Table::new(&[""; 0], &[]).unwrap().write_parquet(&path),
        table.write_parquet_with(&path, &ParquetOptions::new().row_group_rows(0)),
        table.write_parquet(folder.path()),
    ];
    let kinds = [ErrorKind::Type, ErrorKind::Domain, ErrorKind::Domain, ErrorKind::Io];
    assert_eq!(errors.map(|result| result.unwrap_err().kind()), kinds);
    assert_eq!(Table::read_parquet(&path).unwrap(), table);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn rayfall_reads_and_writes_where_it_may() {
    let (_folder, path) = scratch();
    let write = format!("(.parquet.write (table [n] (list [1 2 3])) {path:?})");
    let read = format!("(sum (at (select {{from: (.parquet.read {path:?}) where: (> n 1)}}) 'n))");
    assert!(Session::new().with_read_only_files().eval(&write).is_err() && !path.exists());
    Session::new().with_files().eval(&write).unwrap();
    assert_eq!(Session::new().with_read_only_files().eval(&read).unwrap(), Value::I64(5));
    assert_eq!(
        Session::new().eval(&read).unwrap_err().message(),
        "this session may not read files"
    );
}
