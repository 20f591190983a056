//! What the public API cannot show: storage, and the checks of typed fields.

use super::*;
use crate::data::word::Width;
use crate::data::{ColumnType, DataType, Sym, Value};
use crate::runtime::Runtime;

fn file_of(bytes: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn read_text(text: &str, options: &CsvOptions, wanted: &[(Field, Domain)]) -> Result<Frame> {
    read_fields(file_of(text).path(), options, wanted)
}

fn field(name: &str, dtype: DataType, nullable: bool, domain: Domain) -> (Field, Domain) {
    (Field { name: name.into(), ty: ColumnType::new(dtype, nullable) }, domain)
}

#[test]
fn a_column_is_one_narrow_chunk_with_symbols_in_order_of_appearance() {
    let key = |row: usize| format!("k{}", row * row % 1009 + row / 100);
    let rows = 0..50_000;
    let lines = rows.clone().map(|row| format!("{},{},text\n", key(row), row / 2));
    let text = format!("key,n,s\n{}", lines.collect::<String>());
    let mut seen = hashbrown::HashSet::new();
    let firsts: Vec<String> = rows.map(key).filter(|key| seen.insert(key.clone())).collect();
    let wanted = [("key", DataType::Sym), ("n", DataType::I64), ("s", DataType::Str)]
        .map(|(name, dtype)| field(name, dtype, false, Domain::Any));
    for threads in 1..=3 {
        let runtime = Runtime::builder().threads(threads).build().unwrap();
        let frame = read_text(&text, &CsvOptions::new().runtime(&runtime), &wanted).unwrap();
        let storage = frame.held().iter().map(|column| (column.chunk_count(), column.width()));
        assert!(storage.eq([(1, Some(Width::I16)), (1, Some(Width::I16)), (1, None)]));
        assert!(frame.held()[0].dictionary().unwrap().iter().map(Sym::as_str).eq(&firsts));
    }
}

#[test]
fn fields_are_matched_by_name_and_checked() {
    let wanted = [
        field("size", DataType::I16, false, Domain::Between(-128, 127)),
        field("side", DataType::Sym, true, Domain::OneOf(&["buy", "sell"])),
        field("note", DataType::Str, false, Domain::Any),
    ];
    let read = |text: &str| read_text(text, &CsvOptions::new(), &wanted);
    let frame = read("note,x,side,x,size\n,?,,?,-128\n").unwrap();
    let row: Vec<Value> = frame.held().iter().map(|column| column.value(0)).collect();
    assert_eq!(row, [Value::I16(-128), Value::Null(DataType::Sym), Value::Str("".into())]);
    assert!(frame.fields().iter().eq(wanted.iter().map(|(field, _)| field)));
    for (text, complaint) in [
        ("size,side,note\n128,buy,padding", "`size`, \"128\" is not an integer from -128 to 127"),
        ("size,side,note\nNA,buy,", "line 2: in the column `size`, \"NA\" is null"),
        ("size,side,note\n1,hold,", "\"hold\" is not one of buy, sell"),
        ("Size,side,notes\n", "no column `note`; did you mean `notes`?"),
        ("size,side,note,side\n", "two columns are named `side`"),
    ] {
        let error = read(text).err().unwrap();
        assert!(error.message().contains(complaint), "{error}");
    }
}

#[test]
fn batches_hold_the_rows_and_fields_of_the_whole_file() {
    let runtime = Runtime::builder().threads(1).build().unwrap();
    let (ctx, options) = (Context::on(&runtime), CsvOptions::new());
    let lines: String = (0..40_000).map(|row| format!("{row},é{},{row},\n", row / 9)).collect();
    let text = format!("\u{feff}x,s,n,\n{lines}0.5,z,,\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let wanted = [field("n", DataType::I32, true, Domain::Any)];
    for (bytes, wanted, size) in [
        (text.as_bytes(), None, 7000),
        (&utf16, None, usize::MAX),
        (text.as_bytes(), Some(&wanted[..]), 40_001),
        (b"x,n\n", None, 5),
    ] {
        let (file, mut start, mut count) = (file_of(bytes), 0, 0);
        let whole = match wanted {
            Some(wanted) => read_fields(file.path(), &options, wanted).unwrap(),
            None => read(ctx, file.path(), &options).unwrap(),
        };
        let mut check = |batch: Frame| {
            assert_eq!(batch.fields(), whole.fields());
            assert_eq!(batch.len(), size.min(whole.len() - start));
            let rows = start..start + batch.len();
            for position in 0..batch.fields().len() {
                assert!(*batch.column(position)? == whole.slice(position, rows.clone())?);
            }
            (start, count) = (rows.end, count + 1);
            Ok(())
        };
        batches(ctx, file.path(), &options, wanted, size, &mut check).unwrap();
        assert_eq!((start, count), (whole.len(), whole.len().div_ceil(size).max(1)));
    }
}
