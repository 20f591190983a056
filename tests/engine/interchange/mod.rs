//! Arrow and Parquet.

mod arrow_export;
mod arrow_import;
mod damage;
mod fixtures;
mod parquet_files;
mod pushdown;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use rayforce::prelude::*;
use rayforce::{DataType, Value};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/parquet/{name}.parquet"))
}

/// A path in a folder that lasts as long as the first of the pair.
fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.parquet");
    (folder, path)
}

fn column<T>(values: impl IntoIterator<Item = T>) -> Column
where
    Column: FromIterator<T>,
{
    values.into_iter().collect()
}

fn lists(item: DataType, rows: impl IntoIterator<Item = Option<Column>>) -> Column {
    let rows = rows.into_iter().map(|row| row.map_or(Value::NULL, Value::Vector));
    Column::from_values(item.list(), rows).unwrap()
}

/// A batch of one column, `x`.
fn batch_of(array: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([("x", Arc::new(array) as ArrayRef)]).unwrap()
}

/// Writes a file as another program would.
fn write_foreign(path: &Path, batch: &RecordBatch, properties: WriterProperties) {
    let file = std::fs::File::create(path).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

#[derive(Table, Clone, Debug, PartialEq)]
struct Everything {
    flag: Option<bool>,
    byte: u8,
    short: Option<i16>,
    int: i32,
    long: Option<i64>,
    narrow: i64,
    unsigned: u64,
    single: f32,
    double: Option<f64>,
    price: Option<Decimal<2>>,
    vast: Decimal<18>,
    day: Option<Date>,
    clock: Option<Time>,
    lap: Time,
    at: Option<Timestamp>,
    wait: Timespan,
    id: Option<Guid>,
    sym: Option<Sym>,
    text: Option<String>,
    blob: Option<Vec<u8>>,
    tags: Vec<Option<Sym>>,
    ids: Vec<Guid>,
    laps: Vec<Time>,
    grid: Option<Vec<Vec<Decimal<1>>>>,
}

fn everything(rows: usize, seed: u64) -> Table<Everything> {
    let mut random = fastrand::Rng::with_seed(seed);
    let row = |row: usize| {
        let (bits, nulls) = (random.u64(..), random.u64(..) & random.u64(..));
        let has = |column: u32| nulls >> column & 1 == 0;
        let (few, guid) = (bits as usize % 4, Guid(random.u128(..).to_le_bytes()));
        Everything {
            flag: has(0).then_some(few > 1),
            byte: bits as u8,
            short: has(1).then_some(bits as i16),
            int: bits as i32,
            long: has(2).then_some([i64::MIN, i64::MAX, bits as i64, 0][few]),
            narrow: row as i64,
            unsigned: bits,
            single: random.f32(),
            double: has(3).then_some([f64::INFINITY, -0.0, random.f64(), -1e300][few]),
            price: has(4).then_some(Decimal::from_units((bits as i32).into())),
            vast: Decimal::from_units(bits as i64),
            day: has(5).then_some(Date::from_unix_days(bits as i32)),
            clock: has(6).then_some(Time::from_millis(random.i32(0..86_400_000))),
            lap: Time::from_millis(bits as i32),
            at: has(7).then_some(Timestamp::from_unix_nanos(bits as i64)),
            wait: Timespan::from_nanos(bits as i64),
            id: has(8).then_some(guid),
            sym: has(9).then(|| format!("s{}", bits % 300).as_str().into()),
            text: has(10).then(|| "naïve ".repeat(few)),
            blob: has(11).then(|| bits.to_le_bytes()[..few].to_vec()),
            tags: [Some("a".into()), None, Some("".into())][..few].to_vec(),
            ids: vec![guid; few],
            laps: vec![Time::from_millis(-1); few],
            grid: has(12).then(|| (0..few).map(|n| vec![Decimal::from_units(-5); n]).collect()),
        }
    };
    (0..rows).map(row).collect()
}

/// Columns that no row type has.
fn oddities() -> Table {
    let mixed = [Value::I64(1), Value::NULL, Value::Null(DataType::Date), Value::sym_vec(&["a"])];
    let bytes = [Some(column([Some(1_u8), None])), None, None, Some(column::<u8>([]))];
    let nothing = Column::from_values(DataType::Null, vec![Value::NULL; 4]).unwrap();
    Table::from_columns([
        ("mixed", Column::from_values(DataType::Any, mixed.clone()).unwrap()),
        ("nested", lists(DataType::Any, vec![Column::from_values(DataType::Any, mixed).ok(); 4])),
        ("nothings", lists(DataType::Null, vec![Some(nothing.clone()); 4])),
        ("nothing", nothing),
        ("no symbols", column(vec![None::<Sym>; 4])),
        ("bytes", lists(DataType::U8, bytes)),
        ("nan", column([f64::NAN; 4])),
    ])
    .unwrap()
}
