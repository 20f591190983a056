//! Files as people and spreadsheets save them.

use rayforce::DataType::{self, *};
use rayforce::ErrorKind::{Domain, Parse};
use rayforce::{CsvOptions, ReadCsv};

use super::{assert_fails, one_row, read, read_with, shown, typed};

/// Checks a file with inferred types and with stated ones.
#[track_caller]
fn assert_reads(text: &str, types: &[DataType], expected: &str) {
    assert_eq!(shown(read(text)), expected, "{text:?}");
    assert_eq!(shown(read_with(text, &typed(types))), expected, "{text:?}");
}

#[test]
fn numbers_are_read_in_the_convention_that_the_file_shows() {
    for text in [
        "x;n\n1234,5;1200\n-0,25;3\n",
        "x;n\n1.234,5;1.200\n\u{2212}0,25;3\n",
        "x;n\n1\u{a0}234,5;1\u{202f}200\n-0,250;3\n",
        "x;n\n1,234.5;1,200\n-0.25;3\n",
        "x,n\n1234.5,\"1,200\"\n-0.25,3\n",
    ] {
        assert_reads(text, &[F64, I64], "x:f64[1234.5|-0.25] n:i64[1200|3]");
    }
    assert_reads("x,y\n1.234,a\n", &[F64, Sym], "x:f64[1.234] y:sym[a]");
    let table = read_with("x;y\n1.234,5;-0,25\n", &typed(&[Decimal(2), Decimal(2)]));
    assert_eq!(shown(table), "x:dec2[1234.50] y:dec2[-0.25]");
}

#[test]
fn negatives_of_accountants_need_a_stated_type() {
    let text = "x,n\n\"(1,234.5)\",45-\n";
    assert_eq!(shown(read(text)), "x:sym[(1,234.5)] n:sym[45-]");
    assert_eq!(shown(read_with(text, &typed(&[F64, I64]))), "x:f64[-1234.5] n:i64[-45]");
}

#[test]
fn lists_versions_and_addresses_stay_text() {
    assert_eq!(shown(read("a\tb\n1,2\t2024.1.5\n")), "a:sym[1,2] b:sym[2024.1.5]");
    assert_eq!(shown(read("a;b\n192.168.100.200;1,5\n")), "a:sym[192.168.100.200] b:f64[1.5]");
}

#[test]
fn dates_are_read_in_the_order_that_the_file_shows() {
    for (first, second) in [
        ("01/02/2024", "31/01/2024"),
        ("2/1/2024", "1/31/2024"),
        ("1.2.2024", "31.01.2024"),
        ("1 Feb 2024", "31-JAN-2024"),
        ("February 1, 2024", "2024/1/31"),
    ] {
        let text = format!("day;at\n{first};{first} 12:05 AM\n{second};{first} 13:05:06\n");
        let expected = "day:date[2024.02.01|2024.01.31] \
                        at:timestamp[2024.02.01D00:05:00.000000000|2024.02.01D13:05:06.000000000]";
        assert_reads(&text, &[Date, Timestamp], expected);
    }
    assert_reads("d\n05/05/2024\n", &[Date], "d:date[2024.05.05]");
}

#[test]
fn a_late_row_settles_the_convention() {
    let text = format!("d;x\n{}1/13/2024;1.5\n", "1/2/2024;1.234\n".repeat(10_000));
    let sparse = format!("d;x\n{}1/2/2024;1.234\n13/1/2024;1,5\n", ";1\n".repeat(50_000));
    let elsewhere = read(format!("n,x\n{}7,0.5\n", "\"1,200\",1\n".repeat(1000))).unwrap();
    assert_eq!(shown(one_row(&elsewhere, 0)), "n:i64[1200] x:f64[1.0]");
    for options in [CsvOptions::new(), typed(&[Date, F64])] {
        let table = read_with(&text, &options).unwrap();
        assert_eq!(shown(one_row(&table, 0)), "d:date[2024.01.02] x:f64[1.234]");
        let table = read_with(&sparse, &options).unwrap();
        assert_eq!(shown(one_row(&table, 50_000)), "d:date[2024.02.01] x:f64[1234.0]");
    }
}

#[test]
fn what_could_be_read_two_ways_needs_an_option() {
    let (dates, numbers) = ("n,a\n1,\n2,01/02/2024\n", "n;a\n1;7\n2;1.234\n");
    for (text, dtype, part) in [
        (
            dates,
            Date,
            "\"01/02/2024\" could start with the day or the month; set the option `day_first`",
        ),
        (
            numbers,
            F64,
            "\"1.234\" could be a fraction or thousands; set the option `decimal_comma`",
        ),
        (numbers, I64, "\"1.234\" could be"),
        ("n,a\n1,7\n2,\"1,234\"\n", I64, "\"1,234\" could be"),
    ] {
        let part = format!("line 3: in the column `a`, {part}");
        assert_fails(read(text), Domain, &part);
        assert_fails(read_with(text, &typed(&[I64, dtype])), Domain, &part);
    }
    let with =
        |text, flag| shown(read_with(text, &CsvOptions::new().day_first(flag).decimal_comma(flag)));
    assert!(
        with(dates, true).ends_with("2024.02.01]") && with(dates, false).ends_with("2024.01.02]")
    );
    assert!(
        with(numbers, true).ends_with("[7|1234]") && with(numbers, false).ends_with("[7.0|1.234]")
    );
    assert_fails(read_with("a,b\n1.234,x\n", &typed(&[I64, Sym])), Domain, "does not fit `i64`");
    let mixed = "a\n31/01/2024\n01/31/2024\n";
    assert_fails(read_with(mixed, &typed(&[Date])), Domain, "line 3: in the column `a`");
    assert_eq!(shown(read(mixed)), "a:sym[31/01/2024|01/31/2024]");
}

#[test]
fn titles_are_passed_over() {
    for top in ["Report\n", "Report;;\n;;\n", "Sales, 2024\n", "By;Ann\nOn;2024-01-02\n\n", ";;\n"]
    {
        let text = format!("{top}n;s;x\n1;a;0,5\n");
        assert_reads(&text, &[I64, Sym, F64], "n:i64[1] s:sym[a] x:f64[0.5]");
    }
    // None of these shows a header under its first line.
    for text in ["name\nLee,Ann\nKim,Bo\n", "a,b\nx,1,2\ny,3,4\n", "Top\na;b\nc;d\ne;f\nEnd\n"] {
        assert_fails(read(text), Parse, "`skip_lines`");
    }
    assert_eq!(shown(read(",b\nx,y\nz,w\n")), "column1:sym[x|z] b:sym[y|w]");
}

#[test]
fn units_and_totals_are_not_taken_for_rows() {
    let (units, totals) = ("w,h\nkg,cm\n1,2\n3,4\n", "s,n\na,1\nb,2\nTotal,3\n\n");
    assert_fails(read(units), Parse, "line 2: \"kg\"");
    assert_fails(read(totals), Parse, "line 4: the last row, \"Total\"");
    assert_fails(read("s,n\na,1\nThe end\n"), Parse, "`skip_footer`");
    let new = CsvOptions::new;
    assert_eq!(read_with(units, &new().skip_lines(0)).unwrap().nrows(), 3);
    assert_eq!(read_with(totals, &new().skip_footer(0)).unwrap().nrows(), 3);
    assert_eq!(shown(read_with(totals, &new().skip_footer(1))), "s:sym[a|b] n:i64[1|2]");
    assert_fails(read_with(totals, &new().skip_footer(usize::MAX)), Parse, "is empty");
}

#[test]
fn a_line_of_delimiters_is_a_row_where_one_could_be() {
    #[derive(rayforce::Table)]
    struct Row {
        n: i64,
    }
    let (text, file) = ("N,s\n1,a\n,\n2,b\n,\n", tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, text).unwrap();
    assert_eq!(read(text).unwrap().nrows(), 4);
    assert_eq!(read_with(text, &CsvOptions::new().skip_empty_rows(true)).unwrap().nrows(), 2);
    assert_eq!(shown(Row::read_csv(&file).map(|table| table.to_dynamic())), "n:i64[1|2]");
}

#[test]
fn nothing_is_dropped_or_changed_to_fit() {
    assert_fails(read_with("a,b\n1,x\n", &typed(&[I64, I64])), Domain, "\"x\" does not fit");
    assert_fails(read_with("a,b\n1,2\n3,4,5\n", &typed(&[I64, I64])), Parse, "but found 3");
    assert_eq!(shown(read("a,b\n007,1\n\n7,2\n")), "a:sym[007|7] b:i64[1|2]");
    assert_eq!(shown(read_with("a,b\n", &typed(&[I64, Sym]))), "a:i64[] b:sym[]");
}

#[test]
fn quoted_lines_that_look_like_records_stay_in_their_field() {
    let inside = "8,b\n".repeat(5000);
    let table = read(format!("n,s\n{}", format!("7,\"{inside}\"\n").repeat(20))).unwrap();
    assert_eq!(table.column("n").unwrap().as_slice::<i64>().unwrap(), [7; 20]);
}
