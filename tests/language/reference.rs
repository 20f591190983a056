//! Compares generated calls with the C engine. Set `RAYFALL_REFERENCE` to its binary, and run
//! `cargo test --test language -- --ignored`.

use std::collections::BTreeMap;
use std::io::{Read, Seek, Write};
use std::process::Command;

use rayforce::lang::Session;

use crate::calls::{Call, calls};
use crate::differences::reason;
use crate::printed::same;

/// A type and a value as printed, or the class of an error.
pub type Answer = Result<String, String>;

fn typed(call: &Call) -> String {
    format!("((fn [r] (list (type r) r)) {call})")
}

/// The answers to some first calls; the binary may crash or hang on the next.
fn ask(binary: &str, calls: &[Call]) -> Vec<Answer> {
    let (mut input, mut output) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
    let script: String =
        calls.iter().map(|call| format!("{}\n(println \"@@\")\n", typed(call))).collect();
    input.write_all(script.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let [out, err] = [(); 2].map(|()| output.try_clone().unwrap());
    Command::new("timeout")
        .args(["--signal=KILL", "1", binary])
        .stdin(input)
        .stdout(out)
        .stderr(err)
        .status()
        .unwrap();
    let mut printed = Vec::new();
    output.rewind().and_then(|()| output.read_to_end(&mut printed)).unwrap();
    let printed = String::from_utf8_lossy(&printed);
    let answers = printed.split_inclusive("@@\n").filter_map(|answer| answer.strip_suffix("@@\n"));
    let class = |error: &str| error.chars().take_while(char::is_ascii_lowercase).collect();
    answers
        .map(|answer| {
            answer
                .to_lowercase()
                .split_once("error: ")
                .map_or_else(|| Ok(answer.trim().into()), |(_, error)| Err(class(error)))
        })
        .collect()
}

#[test]
#[ignore = "needs the C engine"]
fn only_listed_differences_remain() {
    let binary =
        std::env::var("RAYFALL_REFERENCE").expect("RAYFALL_REFERENCE names the C engine's binary");
    let (calls, mut answers) = (calls(1_000, 150), Vec::new());
    while answers.len() < calls.len() {
        let batch = &calls[answers.len()..calls.len().min(answers.len() + 500)];
        let answered = ask(&binary, batch);
        let crash = (answered.len() < batch.len()).then(|| Err("crash".into()));
        answers.extend(answered.into_iter().chain(crash));
    }
    let (mut session, mut counts, mut unlisted) = (Session::new(), BTreeMap::new(), Vec::new());
    for (call, theirs) in calls.iter().zip(answers) {
        let ours: Answer = session
            .eval(&typed(call))
            .map(|value| value.to_string())
            .map_err(|error| error.kind().to_string());
        let verdict = match (&ours, &theirs) {
            (Ok(ours), Ok(theirs)) if same(ours, theirs, 0.006) => Some("agree"),
            _ if ours == theirs => Some("agree"),
            _ => reason(call, &ours, &theirs),
        };
        match verdict {
            Some(reason) => *counts.entry(reason).or_insert(0) += 1,
            None => unlisted.push(format!("{call}\t{ours:?}\t{theirs:?}")),
        }
    }
    println!("{counts:#?}");
    assert!(
        unlisted.is_empty(),
        "{} differences are not listed:\n{}",
        unlisted.len(),
        unlisted.join("\n")
    );
}
