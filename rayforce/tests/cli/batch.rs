//! Piped input, scripts and `-e`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::{BINARY, file, rows};

fn spawn(args: &[&str]) -> Child {
    let mut command = Command::new(BINARY);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// Its standard output, standard error and exit code.
fn finish(mut child: Child, input: &[u8]) -> (String, String, i32) {
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (text(output.stdout), text(output.stderr), output.status.code().unwrap())
}

fn piped(input: impl AsRef<[u8]>) -> (String, String, i32) {
    finish(spawn(&[]), input.as_ref())
}

fn run(args: &[&str]) -> (String, String, i32) {
    finish(spawn(args), b"")
}

fn success(output: &str) -> (String, String, i32) {
    (output.into(), String::new(), 0)
}

fn classes(errors: &str) -> Vec<&str> {
    errors.lines().filter_map(|line| line.strip_prefix("error: ")?.split(':').next()).collect()
}

#[test]
fn a_pipe_prints_each_result() {
    let input = "(do (set t (table [k v] (list [a b a] [1 2 4]))) 0)
                 (at (select {from: t ; a comment with a (
                              by: k s: (sum v)}) 's) (println \"% rows\" (count t))";
    assert_eq!(piped(input), success("0\n[5 2]\n3 rows\n"));
    assert_eq!(piped(""), success(""));
}

#[test]
fn a_pipe_answers_before_its_input_ends() {
    let mut child = spawn(&[]);
    writeln!(child.stdin.as_mut().unwrap(), "(+ 1\n2)").unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "3\n");
    assert_eq!(finish(child, b"4"), success("4\n"));
}

#[test]
fn a_pipe_goes_on_after_an_error_and_then_fails() {
    let (output, errors, code) =
        piped(b"(+ 1 'a)\n12abc 7\n\"\xff\"\n(til 1000000000000000)\n(+ 1 2)\n(+ 1");
    assert_eq!((output.as_str(), code), ("3\n", 1));
    assert_eq!(classes(&errors), ["type", "parse", "parse", "limit", "parse"]);
}

#[test]
fn a_table_is_grouped_and_pivoted() {
    let (output, errors, code) = piped(
        "(set t (table [Symbol Side Qty]
             (list [AAPL GOOG MSFT AAPL GOOG] [Buy Sell Buy Sell Buy] [100 200 150 300 250])))
         (select {from:t by: Symbol Qty: (sum Qty)})
         (pivot t 'Symbol 'Side 'Qty sum)",
    );
    assert_eq!((errors.as_str(), code), ("", 0));
    let expected = [
        "Symbol Qty",
        "sym i64",
        "AAPL 400",
        "GOOG 450",
        "MSFT 150",
        "3 rows (3 shown) 2 columns (2 shown)",
        "Symbol Buy Sell",
        "sym i64 i64",
        "AAPL 100 300",
        "GOOG 250 200",
        "MSFT 150 0",
        "3 rows (3 shown) 3 columns (3 shown)",
    ];
    assert!(rows(&output).ends_with(&expected.map(String::from)), "{output}");
}

#[test]
fn a_script_prints_its_last_value_unless_expressions_follow() {
    let script = file("last.rfl", "(set x 20)\n(println \"set\")\n(+ x 1)\n");
    assert_eq!(run(&[&script]), success("set\n21\n"));
    assert_eq!(run(&[&script, "-e", "(* x 2) x", "-e", "-1"]), success("set\n40\n20\n-1\n"));
}

#[test]
fn a_script_or_an_expression_stops_at_its_first_error() {
    let text = "(println \"before\")\n(+ 1 'a)\n(println \"after\")\n";
    let script = file("stops.rfl", text);
    for (args, place) in [([&script, "-e1"], "stops.rfl:2:1"), (["-e", text], "-e:2:1")] {
        let (output, errors, code) = run(&args);
        assert_eq!((output.as_str(), classes(&errors), code), ("before\n", vec!["type"], 1));
        assert!(errors.contains(place), "{errors}");
    }
}

#[test]
fn a_script_may_come_from_any_editor() {
    let text = "\u{feff}; café\r\n(println\r\n  \"é‣\")\r\n(+ 1 2)\r\n";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.as_bytes(), &little, &big] {
        assert_eq!(run(&[&file("encoded.rfl", bytes)]), success("é‣\n3\n"));
    }
    assert_eq!(piped(text), success("é‣\n3\n"));
}

#[test]
fn a_script_that_cannot_be_read_is_named() {
    for (path, class) in [(file("latin.rfl", b"\"caf\xe9\""), "parse"), ("absent.rfl".into(), "io")]
    {
        let (output, errors, code) = run(&[&path]);
        assert_eq!((output.as_str(), classes(&errors), code), ("", vec![class], 1));
        assert!(errors.contains(".rfl"), "{errors}");
    }
}

#[test]
fn an_error_has_a_caret_and_the_nearest_name() {
    let (_, errors, _) = piped("(set price 1)\n\n(+ 1\n   (* 2 prcie))");
    let lines: Vec<_> = errors.lines().collect();
    assert!(lines[0].contains("`price`") && lines[1].ends_with("stdin:4:9"), "{errors}");
    assert!(errors.contains("4 |    (* 2 prcie))\n  |         ^^^^^\n"), "{errors}");

    let (_, errors, _) = run(&["-e", "(select {from: (table [price] (list [1])) p: (sum prcie)})"]);
    assert!(errors.lines().next().unwrap().contains("`price`") && errors.contains('^'), "{errors}");
}

#[test]
fn the_number_of_cores_does_not_change_a_result() {
    let query = "(at (select {from: (table [v] (list (til 300000))) s: (sum v)}) 's)";
    for cores in ["1", "3"] {
        assert_eq!(run(&["-c", cores, "-e", query]), success("[44999850000]\n"));
    }
}

#[test]
fn a_wrong_option_exits_with_two() {
    for args in [["-c", "many"], ["-c", "0"], ["--format", "xml"], ["--colour", "on"]] {
        let (output, errors, code) = run(&args);
        assert_eq!((output.as_str(), code), ("", 2));
        assert!(errors.contains(args[0]), "{errors}");
    }
}

#[test]
fn results_print_as_csv_and_json() {
    let values = r#"(table [n s d] (list [-1 0Nl] ["a,b" "say \"c\""] [2024.01.02 2024.03.04]))
                    [1 2] (dict [a b] [1 2]) 1.5"#;
    let csv = "n,s,d\n-1,\"a,b\",2024-01-02\n,\"say \"\"c\"\"\",2024-03-04\n1\n2\na,1\nb,2\n1.5\n";
    assert_eq!(run(&["--format", "csv", "-e", values]), success(csv));
    let json = r#"[{"n":-1,"s":"a,b","d":"2024-01-02"},{"n":null,"s":"say \"c\"","d":"2024-03-04"}]
[1,2]
{"a":1,"b":2}
1.5
"#;
    assert_eq!(run(&["--format", "json", "-e", values]), success(json));
}

#[test]
fn a_value_that_json_cannot_hold_is_an_error_like_any_other() {
    let (output, errors, code) = finish(spawn(&["--format", "json"]), b"(dict (list [1 2]) [3]) 4");
    assert_eq!((output.as_str(), classes(&errors), code), ("4\n", vec!["type"], 1));
}

#[test]
fn csv_text_that_looks_like_a_formula_stays_text() {
    let table = r#"(select {from: (table [s] (list ["=1" "+1" "-1" "@a" "a=1"])) "=s": s})"#;
    let expected = "'=s\n'=1\n'+1\n'-1\n'@a\na=1\n";
    assert_eq!(run(&["--format", "csv", "-e", table]), success(expected));
}

#[test]
fn a_closed_output_ends_the_run_quietly() {
    // Each prints more than a pipe holds, so it cannot end before the reader has gone.
    let (long, endless) = ("(til 100000)", "(while true (println 1))");
    for (format, first) in [("csv", long), ("json", long), ("table", endless)] {
        let mut child = spawn(&["--format", format]);
        drop(child.stdout.take());
        let input = format!("{first} unknown");
        assert_eq!(finish(child, input.as_bytes()), (String::new(), String::new(), 1), "{format}");
    }
}
