//! CSV files.

mod spreadsheets;
mod write;

use std::io::Write;

use rayforce::DataType::{self, *};
use rayforce::{Column, CsvOptions, ErrorKind, Result, Runtime, Table, Value};

use crate::random::Random;

fn read_with(bytes: impl AsRef<[u8]>, options: &CsvOptions) -> Result<Table> {
    let mut file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    Table::read_csv_with(file.path(), options)
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Table> {
    read_with(bytes, &CsvOptions::new())
}

fn typed(types: &[DataType]) -> CsvOptions {
    CsvOptions::new().types(types.iter().copied())
}

/// Each column as `name:type[values]`.
fn shown(table: Result<Table>) -> String {
    let table = table.unwrap();
    let columns = table.fields().iter().map(|field| {
        let values = table.column(&field.name).unwrap().iter().map(|value| value.to_string());
        format!("{}:{}[{}]", field.name, field.ty.dtype, values.collect::<Vec<_>>().join("|"))
    });
    columns.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_fails(table: Result<Table>, kind: ErrorKind, part: &str) {
    let error = table.unwrap_err();
    assert!(error.kind() == kind && error.message().contains(part), "{error}");
}

#[test]
fn infers_each_type_with_its_nulls() {
    let text = "n,x,ok,day,at,ts,s\n\
                1,2.5,true,2021.03.04,09:15:00,2021-03-04T05:06:07,NA\n\
                ,NA,null,,\"\",,\n\
                -3, 4 ,FALSE,2021-03-05,09:15:01.5,2021-03-05,\"\"\n";
    assert_eq!(
        shown(read(text)),
        "n:i64[1|0Nl|-3] x:f64[2.5|0Nf|4.0] ok:b8[true|0Nb|false] \
         day:date[2021.03.04|0Nd|2021.03.05] at:time[09:15:00.000|0Nt|09:15:01.500] \
         ts:timestamp[2021.03.04D05:06:07.000000000|0Np|2021.03.05D00:00:00.000000000] \
         s:sym[NA|0Ns|]"
    );
}

#[test]
fn keeps_as_text_what_a_number_would_change() {
    for (first, second) in [
        ("7", "007"),
        ("1.5", "-01.5"),
        ("1", "9223372036854775808"),
        ("0.5", "9007199254740993"),
        ("0.5", "1e999"),
        ("true", "1"),
        ("2021-02-28", "2021-02-29"),
        ("NA", "null"),
    ] {
        let table = read(format!("a\n{first}\n{second}\n"));
        assert_eq!(shown(table), format!("a:sym[{first}|{second}]"));
    }
}

#[test]
fn a_late_row_changes_the_inferred_type() {
    let rows = 60_000;
    let text = format!("a,b,c,d\n{}1.5,x,007,5\n", "1,1.50,7,\n".repeat(rows));
    let table = read(text).unwrap();
    assert_eq!(shown(one_row(&table, 0)), "a:f64[1.0] b:sym[1.50] c:sym[7] d:i64[0Nl]");
    assert_eq!(shown(one_row(&table, rows)), "a:f64[1.5] b:sym[x] c:sym[007] d:i64[5]");
}

fn one_row(table: &Table, row: usize) -> Result<Table> {
    let cell = |name: &str| table.column(name).unwrap().slice(row..row + 1);
    Table::from_columns(table.fields().iter().map(|field| (&field.name, cell(&field.name))))
}

#[test]
fn numbers_of_every_length_are_read_as_rust_reads_them() {
    let mut random = Random::new(0);
    let mut digits = || -> String {
        (0..=random.below(10)).map(|_| random.pick(&['0', '1', '5', '9'])).collect()
    };
    let spell = |sign| [format!("{sign}{}", digits()), format!("{sign}{}.{}", digits(), digits())];
    let rows: Vec<[String; 2]> = ["", "-"].repeat(10_000).into_iter().map(spell).collect();
    let text: String = rows.iter().map(|row| row.join(",") + "\n").collect();
    let table = read_with(text, &typed(&[I64, F64]).names(["n", "x"])).unwrap();
    let integers = table.column("n").unwrap().as_slice::<i64>().unwrap();
    let floats = table.column("x").unwrap().as_slice::<f64>().unwrap();
    for (row, [n, x]) in rows.iter().enumerate() {
        assert_eq!(integers[row], n.parse::<i64>().unwrap());
        assert_eq!(floats[row].to_bits(), x.parse::<f64>().unwrap().to_bits(), "{x}");
    }
}

#[test]
fn only_large_and_mostly_distinct_text_is_str() {
    let mut random = Random::new(0);
    let rows = (0..100_000).map(|row| format!("k{row},k{}\n", random.below(30_000)));
    let table = read(format!("id,key\n{}", rows.collect::<String>())).unwrap();
    assert_eq!(table.fields().iter().map(|field| field.ty.dtype).collect::<Vec<_>>(), [Str, Sym]);
}

#[test]
fn reads_a_file_however_it_was_saved() {
    let utf16: Vec<u8> =
        "\u{feff}n\ts\r\n1\tä b\r\n2\tc\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        "n,s\n1,ä b\n2,c".as_bytes(),
        "\u{feff}n,s\r\n1,ä b\r\n2,c\r\n".as_bytes(),
        "n;s\r1;ä b\r2;c\r".as_bytes(),
        "\n\nn|s\n\n1|ä b\n  \n2|c\n\n".as_bytes(),
        "\"n\",\"s\"\n\"1\",\"ä b\"\n\"2\",\"c\"\n".as_bytes(),
        "n, s\n1, \"ä b\"\n2, c\n".as_bytes(),
        "n,s,\n1,ä b,\n2,c,\n".as_bytes(),
        "sep=:\nn:s\n1:ä b\n2:c\n".as_bytes(),
        &utf16,
    ] {
        for options in [CsvOptions::new(), typed(&[I64, Sym])] {
            assert_eq!(shown(read_with(bytes, &options)), "n:i64[1|2] s:sym[ä b|c]");
        }
    }
}

#[test]
fn follows_its_options() {
    let options = CsvOptions::new().skip_lines(1).encoding("latin1").decimal_comma(true);
    assert_eq!(shown(read_with(b"Title\nx;s\n1,5;\xe4\n", &options)), "x:f64[1.5] s:sym[ä]");
    let options = typed(&[I16, Str]).names(["n", "s"]).delimiter(' ').nulls(["-9", "NA"]);
    let table = read_with("7 NA\n-9 \"NA\"\n08 5\"\n", &options);
    assert_eq!(shown(table), r#"n:i16[7|0Nh|8] s:str[0Nc|"NA"|"5\""]"#);
}

#[test]
fn a_blank_line_is_a_null_in_a_file_of_one_column() {
    assert_eq!(shown(read("n\n1\n\n2\n")), "n:i64[1|0Nl|2]");
}

#[test]
fn a_header_alone_is_an_empty_table() {
    assert_eq!(shown(read_with("a,b\n", &typed(&[I64, Guid]))), "a:i64[] b:guid[]");
    assert_eq!(shown(read(",b")), "column1:sym[] b:sym[]");
}

#[test]
fn a_misfit_names_its_line_column_and_value() {
    let text = "s,n\r\n\"two\nlines\",1\r\n\r\nx,256\r\ny,z\r\n";
    let part = ".csv, line 5: in the column `n`, \"256\" does not fit `u8`";
    assert_fails(read_with(text, &typed(&[Str, U8])), ErrorKind::Domain, part);
    for (dtype, cell) in [(I64, "1.0"), (U64, "-1"), (F32, "1e39"), (B8, "2"), (Guid, "ab")] {
        let table = read_with(format!("a,b\n{cell},padding\n"), &typed(&[dtype, Str]));
        assert_fails(table, ErrorKind::Domain, &format!("line 2: in the column `a`, {cell:?}"));
    }
}

#[test]
fn the_first_fault_of_a_large_file_is_reported() {
    let rows = "1,\"a\nb\"\n".repeat(30_000);
    let text = format!("n,s\n{rows}2,\"open\n{rows}x,y,z\n{rows}");
    assert_fails(read(text), ErrorKind::Parse, "line 60002: text follows the closing quote");
}

#[test]
fn malformed_and_ambiguous_files_are_errors() {
    use ErrorKind::{Domain, Parse, Schema};
    for (bytes, kind, part) in [
        (&b""[..], Parse, "is empty"),
        (b"a,b\n1,2\n1,2,3\n", Parse, "line 3: expected 2 fields, but found 3"),
        (b"a,b\n1,2\n1\n", Parse, "line 3: expected 2 fields, but found 1"),
        (b"a,b\n1,\"x\n2,y\n", Parse, "line 2: a quote is never closed"),
        (b"a,b\n\xef\xbf\xbd,2\n\xff,2\n", Parse, "line 3: the text is not valid UTF-8"),
        (b"a\0,\0b\0\n\0", Parse, "zero bytes"),
        (b"Report\na;b\nx;y\n", Parse, "skip_lines"),
        (b"Report,,\na,b,c\nx,y,z\n", Schema, "skip_lines"),
        (b"a,b;c\n1,5;2\n", Parse, "both ',' and ';' could be the delimiter"),
        (b"a,b,a\n1,2,3\n", Schema, "columns 1 and 3 are both named `a`"),
    ] {
        assert_fails(read(bytes), kind, part);
    }
    assert_fails(read_with("a,b\n", &typed(&[I64])), ErrorKind::Length, "types is 1");
    assert_fails(read_with("a\n", &typed(&[I64.list()])), ErrorKind::Type, "`a`");
    assert_fails(read_with("a\n", &CsvOptions::new().delimiter('"')), Domain, "delimiter");
    let directory = tempfile::tempdir().unwrap();
    assert_fails(Table::read_csv(&directory), ErrorKind::Io, "cannot read");
    assert_fails(Table::read_csv(directory.path().join("absent")), ErrorKind::Io, "absent");
}

#[cfg(target_os = "linux")]
#[test]
fn reads_a_pipe() {
    use std::os::fd::AsRawFd;
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"n\n1\n").unwrap();
    drop(writer);
    assert_eq!(shown(Table::read_csv(format!("/dev/fd/{}", reader.as_raw_fd()))), "n:i64[1]");
}

/// The records of a text, a character at a time, or `None` if its quotes are malformed. An empty
/// unquoted field is `None` too.
fn split_plainly(text: &str) -> Option<Vec<Vec<Option<String>>>> {
    let (mut chars, mut records, mut record) = (text.chars().peekable(), Vec::new(), Vec::new());
    while chars.peek().is_some() || !record.is_empty() {
        let mut field = None;
        if chars.next_if_eq(&'"').is_some() {
            let field = field.insert(String::new());
            loop {
                match chars.next()? {
                    '"' if chars.next_if_eq(&'"').is_none() => break,
                    char => field.push(char),
                }
            }
        } else {
            while let Some(char) = chars.next_if(|char| !",\r\n".contains(*char)) {
                field.get_or_insert_default().push(char);
            }
        }
        record.push(field);
        match chars.next() {
            Some(',') => continue,
            Some('\r') => drop(chars.next_if_eq(&'\n')),
            Some('\n') | None => {}
            Some(_) => return None,
        }
        records.extend(Some(std::mem::take(&mut record)).filter(|record| record != &[None]));
    }
    Some(records)
}

fn read_plainly(text: &str, types: &[DataType]) -> Option<Table> {
    let records = split_plainly(text)?;
    records.iter().all(|record| record.len() == types.len()).then_some(())?;
    let column = |(position, &dtype): (usize, &DataType)| {
        let value = |record: &Vec<Option<String>>| match (record[position].as_deref(), dtype) {
            (None, _) | (Some(""), I64) => Some(Value::NULL),
            (Some(text), I64) => text.trim_ascii().parse().ok().map(Value::I64),
            (Some(text), _) => Some(Value::Str(text.into())),
        };
        let values: Vec<Value> = records[1..].iter().map(value).collect::<Option<_>>()?;
        Some((records[0][position].clone()?, Column::from_values(dtype, values).unwrap()))
    };
    Table::from_columns(types.iter().enumerate().map(column).collect::<Option<Vec<_>>>()?).ok()
}

fn random_text_field(random: &mut Random, most_parts: usize) -> String {
    let parts = random.below(most_parts);
    if random.one_in(3) {
        return (0..parts.min(3)).map(|_| random.pick(&["a", "é", "5\"", "longer word"])).collect();
    }
    let inside = ["a", ",", "\n", "\r\n", "\r", "\"\"", "\n7,x,y\n", "\n\"\",", ",\"\"\n"];
    format!("\"{}\"", (0..parts).map(|_| random.pick(&inside)).collect::<String>())
}

/// Most line breaks are quoted, so most borders between pieces fall inside a field, and some
/// fields are longer than a piece. Integers grow, so that their storage is widened on the way.
fn random_file(random: &mut Random) -> String {
    const BYTES: usize = 400_000;
    let (mut text, most_parts) = (String::from("n,key,note\n"), random.pick(&[3, 8, 60, 60_000]));
    while text.len() < BYTES {
        let limit = 1_i64 << (text.len() * 60 / BYTES);
        let number = (!random.one_in(9)).then(|| random.between(-limit / 512, limit).to_string());
        let (key, note) = (random_text_field(random, 5), random_text_field(random, most_parts));
        let end = random.pick(&["\n", "\r\n", "\r", "\n\n"]);
        text += &format!("{},{key},{note}{end}", number.unwrap_or_default());
    }
    text
}

#[test]
fn agrees_with_a_plain_reader_on_any_number_of_threads() {
    let (types, mut refused) = ([I64, Sym, Str], 0);
    let runtimes = [1, 2, 3].map(|threads| Runtime::builder().threads(threads).build().unwrap());
    for seed in 0..24 {
        let mut random = Random::new(seed);
        let mut text = random_file(&mut random);
        if seed % 3 == 0 {
            text.insert(text.floor_char_boundary(random.below(text.len())), '"');
        }
        let expected = read_plainly(&text, &types);
        refused += usize::from(expected.is_none());
        let tables = runtimes.each_ref().map(|runtime| {
            read_with(&text, &typed(&types).runtime(runtime)).map_err(|error| {
                error.message().split_once(", line").map(|(_, after_path)| after_path.to_owned())
            })
        });
        assert!(tables[0].as_ref().ok() == expected.as_ref(), "seed {seed}");
        assert!(tables.iter().all(|table| *table == tables[0]), "seed {seed}");
    }
    assert!((1..=8).contains(&refused), "{refused} files were malformed");
}

#[test]
fn any_short_text_is_read_as_the_plain_reader_does_or_refused() {
    let parts = [",", ",", "\"", "\"\"", "\n", "\n", "\r", "1", "-", ".", "0", "é", ";", "|"];
    let (mut random, mut accepted) = (Random::new(0), 0);
    for _ in 0..3000 {
        let body: String = (0..random.below(12)).map(|_| random.pick(&parts)).collect();
        let text = format!("a,b\n{body}");
        let table = read_with(&text, &typed(&[Sym, Str]).delimiter(',')).ok();
        assert_eq!(table, read_plainly(&text, &[Sym, Str]), "{text:?}");
        accepted += usize::from(table.is_some_and(|table| !table.is_empty()));
        if let Err(error) = read(&body) {
            assert!(error.message().contains(".csv"), "{error}");
        }
    }
    assert!(accepted > 100, "only {accepted} texts had rows");
}
