//! Splayed and parted tables.

mod damage;
mod formats;
mod layouts;
mod pruning;
mod sharing;
mod typed;
mod writes;

use std::fs;
use std::path::{Path, PathBuf};

use rayforce::lang::Session;
use rayforce::{ErrorKind, Result, Table, Value};

/// The table that some Rayfall text gives.
fn table(text: &str) -> Table {
    match Session::new().eval(text).unwrap() {
        Value::Table(frame) => frame.into(),
        other => panic!("{other} is not a table"),
    }
}

/// In memory where that can be had, which spares the syncs of many writes.
fn quick_dir() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap()
}

/// Every file under a directory, in order.
fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    all.sort();
    all
}

fn column_files(dir: &Path) -> Vec<PathBuf> {
    files(dir).into_iter().filter(|path| path.extension().is_some_and(|end| end == "col")).collect()
}

#[track_caller]
fn fails<T>(result: Result<T>, kind: ErrorKind, complaint: &str) {
    let error = result.err().expect("it should fail");
    assert!(error.kind() == kind && error.message().contains(complaint), "{error}");
}
