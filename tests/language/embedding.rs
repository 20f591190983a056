//! What a host can give a session, and what it can keep from it.

use std::time::Duration;

use rayforce::lang::{Limits, Script, Session};
use rayforce::{CancelToken, ErrorKind, Options, Table, Value};

fn error(session: &mut Session, text: &str) -> ErrorKind {
    let kind = session.eval(text).expect_err(&text[..text.len().min(80)]).kind();
    assert_eq!(session.eval("(+ 1 2)").unwrap(), Value::I64(3));
    kind
}

#[test]
fn tables_and_functions_go_in_and_values_come_out() {
    let mut session = Session::new();
    session.set("t", Table::new(&["n"], &[Value::vec(&[3_i64, 1, 2])]).unwrap());
    session.define("label", |args| Ok(format!("#{}", args[0]).into()));
    session.define("broken", |_| panic!("no such luck"));
    assert_eq!(session.eval("(map label t.n)").unwrap().to_string(), r##"("#3" "#1" "#2")"##);
    assert_eq!(error(&mut session, "(broken 1)"), ErrorKind::Function);
    let double = session.eval("(fn [x] (* 2 x))").unwrap();
    assert_eq!(session.call(&double, &[Value::F64(1.5)]).unwrap(), Value::F64(3.0));
    assert_eq!(
        session.query("(select {from: t where: (> n 1)})").unwrap().run().unwrap().nrows(),
        2
    );
}

#[test]
fn files_need_a_grant() {
    let folder = tempfile::tempdir().unwrap();
    let (script, data) = (folder.path().join("a.rfl"), folder.path().join("a.csv"));
    std::fs::write(&script, "\u{feff}(+ 1\r\n 2)\r\n").unwrap();
    std::fs::write(&data, "n\n1\n2\n3\n").unwrap();
    for text in [
        format!("(load {script:?})"),
        format!("(count (.csv.read [i64] {data:?}))"),
        format!("(count (read-csv {data:?}))"),
    ] {
        assert_eq!(error(&mut Session::new(), &text), ErrorKind::Io);
        assert_eq!(Session::new().with_read_only_files().eval(&text).unwrap(), Value::I64(3));
    }
    let (new, rows) = (folder.path().join("new"), "(table [part] (list [1]))");
    for text in [
        format!("(write {new:?} \"x\")"),
        format!("(.csv.write {rows} {new:?})"),
        format!("(.db.splayed.set {new:?} {rows})"),
        format!("(.db.parted.append {new:?} 't {rows})"),
        format!("(.db.splayed.delete {new:?} {{where: true}})"),
        format!("(.db.column.set {new:?} [1])"),
        format!("(.db.parted.fill {new:?})"),
    ] {
        let refusal = Session::new().with_read_only_files().eval(&text).unwrap_err();
        assert!(refusal.message().contains("may not write") && !new.exists(), "{text}");
    }
}

/// The test's thread has Rust's default stack, as a host's would.
#[test]
fn runaway_input_gets_a_limit_error() {
    let deep = |open: &str, close: &str| open.repeat(100_000) + "1" + &close.repeat(100_000);
    let texts = [
        &deep("(neg ", ")"),
        &deep("{a: ", "}"),
        "(til 1000000000000)",
        "(take 1 1000000000000)",
        "(take \"ab\" 1000000000000)",
        "(take (list 1 'a) 1000000000000)",
        "(rand 1000000000000 2)",
        "(guid 1000000000000)",
        "(cross (til 1000000) (til 1000000))",
        "((fn [n] (+ 1 (self n))) 0)",
        "((fn [n] (map self [1])) 0)",
        "(set code (quote (eval code))) (eval code)",
        "(set f (fn [n] (select {from: (table [x] (list [1])) y: (f x)}))) (f 1)",
        "(set f (fn [n] (+ 1 (f n)))) (select {from: (table [x] (list [1])) y: (f x)})",
        "(set x 1) (times 100000 (set x (list x)))",
        "(set g neg) (times 100000 (set g ((fn [inner] (fn [x] (inner x))) g)))",
    ];
    for text in texts {
        assert_eq!(error(&mut Session::new(), text), ErrorKind::Limit, "{text:.80}");
    }
}

#[test]
fn the_hosts_limits_hold() {
    let limited = |limits| Session::new().with_limits(limits);
    let mut timed = limited(Limits::new().time(Duration::from_millis(50)));
    for text in [
        "(while true 1)",
        "(while true (try (while true 1) 0))",
        "(times 1000000 (asc (rand 1000000 1000)))",
    ] {
        assert_eq!(error(&mut timed, text), ErrorKind::Deadline, "{text}");
    }
    for text in [
        "(til 10000000)",
        "(set s \"x\") (times 40 (set s (concat s s)))",
        "(set l (list)) (times 100000 (set l (concat l (list (til 1000)))))",
    ] {
        assert_eq!(
            error(&mut limited(Limits::new().memory(8 << 20)), text),
            ErrorKind::Memory,
            "{text}"
        );
    }
    let countdown = "((fn [n] (if (> n 0) (self (- n 1)) 0)) 50)";
    assert_eq!(error(&mut limited(Limits::new().depth(20)), countdown), ErrorKind::Limit);
    assert!(limited(Limits::new().depth(60)).eval(countdown).is_ok());
}

#[test]
fn a_token_stops_a_loop() {
    let token = CancelToken::new();
    let mut session = Session::new().with_options(Options::new().cancel_on(&token));
    token.cancel();
    assert_eq!(session.eval("(while true (try 1 0))").unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn an_error_points_into_the_lambda_that_raised_it() {
    let (mut session, mut script) = (
        Session::new(),
        Script::new("a.rfl", "(set f (fn [x]\n  (+ x totl)))\n(set total 1) (f 1) 5"),
    );
    let results: Vec<_> = std::iter::from_fn(|| session.eval_next(&mut script)).collect();
    let error = results[2].as_ref().unwrap_err();
    let at = error.location().unwrap();
    assert_eq!((&*at.origin, &at.text[at.span.clone()]), ("a.rfl", "totl"));
    assert!(error.message().ends_with("did you mean `total`?"), "{error}");
    assert_eq!(results[3].as_ref().unwrap(), &Value::I64(5));
}
