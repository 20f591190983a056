//! The binary, fed through a pipe.

use std::io::Write;
use std::process::{Command, Stdio};

/// Its standard output, standard error, and whether it exited with success.
fn run(input: &str) -> (String, String, bool) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rayforce"));
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (text(output.stdout), text(output.stderr), output.status.success())
}

#[test]
fn prints_each_result() {
    let script = "(do (set t (table [k v] (list [a b a] [1 2 4]))) 0)
                  (at (select {from: t
                               by: k s: (sum v)}) 's) (println \"% rows\" (count t))";
    assert_eq!(run(script), ("0\n[5 2]\n3 rows\n".into(), String::new(), true));
}

#[test]
fn goes_on_after_an_error_and_then_fails() {
    let (output, errors, succeeded) = run("(+ 1 'a)\n12abc 7\n(+ 1 2)\n(+ 1");
    assert_eq!((output.as_str(), succeeded), ("3\n", false));
    let classes: Vec<_> = errors.lines().map(|line| line.split(": ").nth(1).unwrap()).collect();
    assert_eq!(classes, ["type", "parse", "parse"]);
}

#[test]
fn refuses_a_vector_past_all_memory() {
    assert!(run("(til 1000000000000000)").1.starts_with("error: limit"));
}
