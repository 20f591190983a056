//! What the public API cannot show: storage, and the checks of typed fields.

use super::*;
use crate::data::word::Width;
use crate::runtime::Runtime;

fn read_text(text: &str, options: &CsvOptions, wanted: &[(Field, Domain)]) -> Result<Frame> {
    with_scan(options.context(), Path::new("test.csv"), text.as_bytes(), options, |scan| {
        match_fields(scan, wanted)
    })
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
        ("Size,side,note\n", "no column `size`; did you mean `Size`?"),
        ("size,side,note,side\n", "two columns are named `side`"),
    ] {
        let error = read(text).err().unwrap();
        assert!(error.message().contains(complaint), "{error}");
    }
}
