//! The `rayforce` binary, as a user meets it.

mod batch;
#[cfg(unix)]
mod terminal;

use std::path::Path;

const BINARY: &str = env!("CARGO_BIN_EXE_rayforce");

/// Writes a file and gives its path. Tests run at once, so each takes a name of its own.
fn file(name: &str, contents: impl AsRef<[u8]>) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, contents).unwrap();
    path.to_str().unwrap().to_owned()
}

/// The rows of printed tables, each as its cells with a space between.
fn rows(printed: &str) -> Vec<String> {
    let words =
        |line: &str| line.replace('│', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    printed.lines().filter(|line| line.starts_with('│')).map(words).collect()
}
