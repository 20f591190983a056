//! Runs the files in `cases`. A line is `expr -- expected`, `expr !- error-class`, or set-up.

use rayforce::lang::Session;

use crate::printed::same;

/// The separator may also stand inside a string.
fn split(line: &str) -> Option<(&str, &str, &str)> {
    let is_outside = |before: &str| {
        before.replace("\\\\", "").replace("\\\"", "").matches('"').count().is_multiple_of(2)
    };
    let separators = line.match_indices(" -- ").chain(line.match_indices(" !- "));
    let (at, separator) = separators.filter(|(at, _)| is_outside(&line[..*at])).min()?;
    Some((&line[..at], separator.trim(), &line[at + separator.len()..]))
}

fn failure(session: &mut Session, line: &str) -> Option<String> {
    let Some((expr, separator, expected)) = split(line) else {
        return session.eval(line).err().map(|error| error.to_string());
    };
    match (session.eval(expr), separator) {
        (Err(error), "!-") if error.kind().to_string() == expected => None,
        (Ok(value), "--")
            if same(&value.to_string(), &session.eval(expected).unwrap().to_string(), 1e-9) =>
        {
            None
        }
        (got, _) => Some(format!("{got:?}")),
    }
}

#[test]
fn every_case_passes() {
    let (mut failures, mut count) = (Vec::new(), 0);
    for file in std::fs::read_dir("tests/language/cases").unwrap() {
        let (path, mut session) = (file.unwrap().path(), Session::new().with_files());
        let (dir, text) = (tempfile::tempdir().unwrap(), std::fs::read_to_string(&path).unwrap());
        let text = text.replace("\"st_", &format!("\"{}/", dir.path().display()));
        for (line, number) in text.lines().zip(1..) {
            count += usize::from(split(line).is_some());
            failures.extend(
                failure(&mut session, line)
                    .map(|got| format!("{}:{number}: {line}\n  gave {got}", path.display())),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(count > 1_600, "only {count} cases were found");
}
