//! A damaged file is an error that names it, or changes nothing.

use std::fs;
use std::path::Path;

use rayforce::lang::Session;
use rayforce::{Column, ErrorKind, Result, Store, Table, Value, col};

use super::formats::{every_type, stores};
use super::{column_files, fails, files, table};

/// Flips a bit of each byte, and cuts the file at each length. Gives how many reads failed.
fn damage<T: PartialEq + std::fmt::Debug>(
    path: &Path,
    step: usize,
    expected: &T,
    read: impl Fn() -> Result<T>,
) -> usize {
    let (sound, mut failures) = (fs::read(path).unwrap(), 0);
    for at in (0..sound.len()).step_by(step) {
        let mut flipped = sound.clone();
        flipped[at] ^= 1 << (at % 8);
        for bytes in [&flipped[..], &sound[..at]] {
            fs::write(path, bytes).unwrap();
            match read() {
                Ok(found) => assert!(
                    found == *expected && bytes.len() == sound.len(),
                    "{path:?} at {at}: {found:?}"
                ),
                Err(error) => {
                    let name = path.file_name().unwrap().to_str().unwrap();
                    assert!(
                        error.kind() == ErrorKind::Io && error.message().contains(name),
                        "{path:?} at {at}: {error}"
                    );
                    failures += 1;
                }
            }
        }
    }
    fs::write(path, sound).unwrap();
    failures
}

#[test]
fn flipped_and_cut_files_of_a_table_are_errors() {
    let (dir, expected) = (super::quick_dir(), every_type());
    for (store, step) in stores(dir.path()).into_iter().zip([1, 11, 5]) {
        let others = files(dir.path());
        store.save(&expected).unwrap();
        for path in files(dir.path()).iter().filter(|path| !others.contains(path)) {
            let failures = damage(path, step, &expected, || store.load());
            assert!(failures > 0 || path.extension().unwrap() == "lock", "{path:?}");
        }
    }
}

#[test]
fn a_flipped_or_cut_column_file_is_an_error() {
    let (dir, table) = (super::quick_dir(), every_type());
    let path = dir.path().join("x.col");
    for name in ["str", "syms", "i64"] {
        let column = table.column(name).unwrap();
        column.save(&path).unwrap();
        assert!(damage(&path, 1, column, || Column::map(&path)) > 0);
    }
}

#[test]
fn flipped_or_cut_serialized_bytes_are_an_error() {
    let mut session = Session::new();
    session.set("t", every_type());
    let Value::Vector(sound) = session.eval("(ser t)").unwrap() else { panic!() };
    let sound = sound.as_slice::<u8>().unwrap();
    for at in 0..sound.len() {
        let mut flipped = sound.to_vec();
        flipped[at] ^= 1 << (at % 8);
        // With a checksum to match, the bytes may be some other value, but never cause a panic.
        let mut forged = flipped.clone();
        forged.splice(4..8, crc32fast::hash(&flipped[8..]).to_le_bytes());
        session.set("bytes", Value::vec(&forged));
        _ = session.eval("(de bytes)").map(|value| value.to_string());
        for bytes in [&flipped[..], &sound[..at]] {
            session.set("bytes", Value::vec(bytes));
            fails(session.eval("(de bytes)"), ErrorKind::Domain, "not a serialized value");
        }
    }
}

#[test]
fn only_a_query_that_needs_a_damaged_file_fails() {
    let dir = super::quick_dir();
    let store = Store::parted(&dir, "t");
    store.save(&table("(table [part a b] (list [1 2] [3 4] [5 6]))")).unwrap();
    let spoiled = column_files(&dir.path().join("2"));
    fs::write(&spoiled[0], b"").and_then(|()| fs::remove_file(&spoiled[1])).unwrap();
    let stored = Table::load_parted(&dir, "t").unwrap();
    assert_eq!(stored.shape(), (2, 3));
    assert_eq!(
        stored.query().filter(col("part").eq(1)).run().unwrap(),
        table("(table [part a b] (list [1] [3] [5]))")
    );
    assert_eq!(stored.column("part").unwrap().as_slice::<i64>().unwrap(), [1, 2]);
    for name in ["a", "b"] {
        fails(stored.column(name), ErrorKind::Io, ".col");
    }
    assert!(stored.to_string().starts_with("error: io: "));
    assert!(serde_json::to_string(&stored).is_err());

    fs::remove_file(dir.path().join("2/t/rayforce.manifest")).unwrap();
    fails(store.query(), ErrorKind::Io, "rayforce.manifest is missing");
    fails(
        store.append(&table("(table [part a b] (list [2] [0] [0]))")),
        ErrorKind::Io,
        "is missing",
    );
    assert!(spoiled[0].exists());
    let fresh = table("(table [part z] (list [7] [8]))");
    store.save(&fresh).unwrap();
    assert_eq!((store.load().unwrap(), column_files(dir.path()).len()), (fresh, 1));
}

#[test]
fn the_wrong_symbol_file_is_refused() {
    let dir = super::quick_dir();
    let path = |name: &str| dir.path().join(name).to_str().unwrap().to_owned();
    let [ours, theirs] =
        ["[a b]", "[c d]"].map(|names| table(&format!("(table [s] (list {names}))")));
    ours.save_splayed(path("ours"), Some(&path("sym"))).unwrap();
    theirs.save_splayed(path("theirs"), Some(&path("other"))).unwrap();
    fails(
        Table::load_splayed(path("ours"), Some(&path("other"))),
        ErrorKind::Io,
        "not the symbol file",
    );
    fails(
        Store::splayed(path("ours")).symbols(path("other")).append(&ours),
        ErrorKind::Io,
        "not the symbol file",
    );

    fs::write(path("notes"), "not symbols, but notes to keep").unwrap();
    fails(
        ours.save_splayed(path("ours"), Some(&path("notes"))),
        ErrorKind::Io,
        "not a Rayforce symbol file",
    );
    assert_eq!(fs::read_to_string(path("notes")).unwrap(), "not symbols, but notes to keep");
    fs::rename(path("sym"), path("moved")).unwrap();
    fails(Table::load_splayed(path("ours"), None), ErrorKind::Io, "sym");
    assert_eq!(Table::load_splayed(path("ours"), Some(&path("moved"))).unwrap(), ours);
}

#[test]
fn a_table_from_a_later_release_is_neither_read_nor_replaced() {
    let (dir, rows) = (super::quick_dir(), table("(table [a] (list [1]))"));
    rows.save_splayed(&dir, None).unwrap();
    let path = dir.path().join("rayforce.manifest");
    let mut bytes = fs::read(&path).unwrap();
    bytes[8] = 2;
    fs::write(path, bytes).unwrap();
    fails(Table::load_splayed(&dir, None), ErrorKind::Io, "its format is 2");
    fails(rows.save_splayed(&dir, None), ErrorKind::Io, "its format is 2");
}
