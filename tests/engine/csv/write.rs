//! What is written, and that it reads back.

use std::fs;

use rayforce::DataType::{self, *};
use rayforce::{Column, CsvOptions, ErrorKind, Runtime, Table, Value};

use super::{assert_fails, read, read_with, typed};
use crate::random::Random;

fn written_with(table: &Table, options: &CsvOptions) -> String {
    let mut bytes = Vec::new();
    table.write_csv_to(&mut bytes, options).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn written(table: &Table) -> String {
    written_with(table, &CsvOptions::new())
}

fn types_of(table: &Table) -> Vec<DataType> {
    table.fields().iter().map(|field| field.ty.dtype).collect()
}

fn symbols(texts: &[&str]) -> Column {
    Column::from_values(Sym, texts.iter().map(|&text| Value::Sym(text.into()))).unwrap()
}

#[test]
fn writes_each_type_with_quotes_only_where_needed() {
    let text = "n,x,ok,day,at,ts,s\n\
                -1,2.0,true,2021-01-02,01:02:03,2021-01-02T03:04:05,\"a,b\"\n\
                ,,,,,,\n\
                3,NaN,false,0001-12-31,-100:02:03.004,1969-01-02T03:04:05.000000006,\"\"\n\
                4,-inf,true,9999-01-01,25:00:00.500,2021-01-02T00:00:00,\"q\"\"r\n\"\n";
    assert_eq!(written(&read(text).unwrap()), text);
}

#[test]
fn follows_its_options() {
    let table = read("x,s\n1.5,NA\n,=1\n").unwrap();
    let new = CsvOptions::new;
    for (options, text) in [
        (new(), "x,s\n1.5,NA\n,'=1\n"),
        (new().formula_guard(false), "x,s\n1.5,NA\n,=1\n"),
        (new().decimal_comma(true), "x;s\n1,5;NA\n;'=1\n"),
        (new().decimal_comma(true).delimiter(','), "x,s\n\"1,5\",NA\n,'=1\n"),
        (new().delimiter('.').nulls(["NA"]), "x.s\n\"1.5\".\"NA\"\nNA.'=1\n"),
        (new().delimiter('\t'), "x\ts\n1.5\tNA\n\t'=1\n"),
        (new().names(["x", "s"]), "1.5,NA\n,'=1\n"),
    ] {
        assert_eq!(written_with(&table, &options), text);
        assert_eq!(read_with(text, &options).unwrap(), table);
    }
    let thousandths = read("x,n\n1.234,1\n").unwrap();
    assert_eq!(written_with(&thousandths, &new().delimiter(';')), "x;n\n1.2340;1\n");
    for options in [new().nulls(["1.5"]), new().nulls(["a,b"]), new().encoding("latin1")] {
        assert_eq!(table.write_csv_to(Vec::new(), &options).unwrap_err().kind(), ErrorKind::Domain);
    }
}

#[test]
fn one_pair_of_quotes_keeps_a_column_text() {
    let columns = [("zip", symbols(&["", "10001", "7"])), ("s", symbols(&["1", "2", "x"]))];
    let table = Table::from_columns(columns).unwrap();
    assert_eq!(written(&table), "zip,s\n\"\",1\n\"10001\",2\n7,x\n");
    assert_eq!(read(written(&table)).unwrap(), table);
    for quoted in ["\"a\"\n\"1\"\n", "a\n\"1\"\n\"2\"\n"] {
        assert_eq!(types_of(&read(quoted).unwrap()), [I64]);
    }
}

#[test]
fn any_text_reads_back_with_or_without_stated_types() {
    #[rustfmt::skip]
    let parts = [
        "1", "2", "5", "0", ".", ",", ";", "\t", "|", "\"", "'", "=", "-", "+", "@", " ", "\n", "\r",
        "NA", "true", "2021-01-02", "31/01/2024", "01/02/2024", "1,5", "1.234", "08:15", "é", "sep=",
        "\u{feff}", "Total", "```", "\0",
    ];
    for seed in 0..3000 {
        let mut random = Random::new(seed);
        let (width, rows, longest) = (1 + random.below(3), random.below(5), 2 + random.below(3));
        let mut text =
            || (0..random.below(longest)).map(|_| random.pick(&parts)).collect::<String>();
        let column = |position: usize| {
            let name: String = text() + ["", "b", "c"][position] + &text();
            let values = (0..rows).map(|_| match (text(), text().len()) {
                (_, 2) => Value::NULL,
                (text, _) => Value::Sym(text.as_str().into()),
            });
            let values = Column::from_values(Sym, values).unwrap();
            (name, values)
        };
        let table = Table::from_columns((0..width).map(column)).unwrap();
        let delimiter = random.pick(&[',', ',', ';', '|']);
        let options = CsvOptions::new().delimiter(delimiter);
        let options = if delimiter == ',' { CsvOptions::new() } else { options };
        let text = written_with(&table, &options);
        // Quotes cannot show that a column is text if each of its numbers needs them anyway.
        let cannot_be_told = table.fields().iter().any(|field| {
            let values: Vec<Value> = table.column(&field.name).unwrap().iter().collect();
            let mut texts =
                values.iter().filter_map(Value::as_str).filter(|text| !text.is_empty()).peekable();
            let is_like_a_number =
                |text: &str| text.chars().all(|c| c.is_ascii_digit() || ".,' \t\r\n-+".contains(c));
            texts.peek().is_some()
                && texts.all(|text| text.contains(delimiter) && is_like_a_number(text))
        });
        let inferring = Some(options.clone()).filter(|_| !cannot_be_told);
        for options in inferring.into_iter().chain([options.types(types_of(&table))]) {
            let back = read_with(&text, &options);
            assert!(back.as_ref().is_ok_and(|back| *back == table), "{text:?} {table:?} {back:?}");
        }
    }
}

#[test]
fn values_read_back_exactly_on_any_number_of_threads() {
    let mut random = Random::new(0);
    let makers: [fn(i64) -> Value; 12] = [
        |n| Value::Decimal(rayforce::AnyDecimal::new(n, 3).unwrap()),
        |n| Value::B8(n & 1 == 1),
        |n| Value::U8(n as u8),
        Value::I64,
        |n| Value::U64(n as u64),
        |n| Value::F32(f32::from_bits(n as u32)),
        |n| Value::F64(f64::from_bits(n as u64)),
        |n| Value::Date(rayforce::Date::from_unix_days(n as i32)),
        |n| Value::Time(rayforce::Time::from_millis(n as i32)),
        |n| Value::Timestamp(rayforce::Timestamp::from_unix_nanos(n)),
        |n| Value::Timespan(rayforce::Timespan::from_nanos(n)),
        |n| Value::Guid(rayforce::Guid((i128::from(n) * 0x1234_5678_9abc).to_le_bytes())),
    ];
    let columns = makers.map(|make| {
        let values = (0..3000).map(|_| match random.one_in(9) {
            true => Value::NULL,
            false => make(random.word() as i64 >> random.below(64)),
        });
        let dtype = make(0).dtype();
        let values: Vec<Value> = values.collect();
        (dtype.name(), Column::from_values(dtype, (0..35).flat_map(|_| values.clone())).unwrap())
    });
    let table = Table::from_columns(columns).unwrap();
    let [one, two] = [1, 2].map(|threads| {
        let runtime = Runtime::builder().threads(threads).build().unwrap();
        written_with(&table, &CsvOptions::new().runtime(&runtime))
    });
    assert!(one == two && read_with(one, &typed(&types_of(&table))).unwrap() == table);
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let (folder, table) = (tempfile::tempdir().unwrap(), read("n\n1\n\n").unwrap());
    let path = folder.path().join("t.csv");
    fs::write(&path, "old and longer").unwrap();
    table.write_csv_with(&path, &CsvOptions::new().nulls(["1"])).unwrap_err();
    assert_eq!(fs::read_to_string(&path).unwrap(), "old and longer");
    table.write_csv(&path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "n\n1\n\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    for path in [folder.path().join("absent/t.csv"), folder.path().into()] {
        assert_fails(table.write_csv(path).map(|()| table.clone()), ErrorKind::Io, "cannot write");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn writes_through_a_link_and_to_a_pipe() {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, table) = (tempfile::tempdir().unwrap(), read("n\n1\n").unwrap());
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    table.write_csv(&link).unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "n\n1\n");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);

    let (reader, writer) = std::io::pipe().unwrap();
    table.write_csv(format!("/dev/fd/{}", writer.as_raw_fd())).unwrap();
    drop(writer);
    assert_eq!(std::io::read_to_string(reader).unwrap(), "n\n1\n");
}
