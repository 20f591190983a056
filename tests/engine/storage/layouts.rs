//! Directories as people arrange them.

use std::fs;

use rayforce::{Column, ErrorKind, Store, Table};

use super::{fails, files, table};

#[test]
fn any_column_name_is_stored_inside_the_directory() {
    let names = [
        "../x",
        "/etc/x",
        "",
        ".",
        "a/b",
        "A",
        "a",
        "con",
        "rayforce.manifest",
        "\0\n",
        &"é".repeat(999),
    ];
    let rows = Table::from_columns(names.map(|name| (name, Column::from(vec![name.len() as i64]))))
        .unwrap();
    let dir = tempfile::tempdir().unwrap();
    let inner = dir.path().join("a/b");
    rows.save_splayed(&inner, None).unwrap();
    assert_eq!(Table::load_splayed(&inner, None).unwrap(), rows);
    assert!(files(dir.path()).iter().all(|path| path.parent() == Some(&inner)));
    for name in ["../t", "a/b", "", ".sym"] {
        fails(
            Store::parted(&dir, name).save(&rows),
            ErrorKind::Domain,
            "cannot name a parted table",
        );
    }
}

#[test]
fn saving_removes_no_file_that_is_not_the_tables() {
    let dir = tempfile::tempdir().unwrap();
    let (store, other) = (Store::parted(&dir, "t"), Store::parted(&dir, "u"));
    let rows = table("(table [part s] (list [1 2] [a b]))");
    store.save(&rows).and_then(|()| other.save(&rows)).unwrap();
    let theirs = [
        "notes",
        "3",
        "1/notes",
        "1/t/price.col",
        "1/t/manifest",
        "1/t/d41d8cd98f00b204e9800998ecf8427e.col",
    ];
    theirs.iter().for_each(|name| fs::write(dir.path().join(name), name).unwrap());
    let fewer = table("(table [part s] (list [2] [c]))");
    store.save(&fewer).unwrap();
    assert_eq!((store.load().unwrap(), other.load().unwrap()), (fewer, rows));
    assert!(theirs.iter().all(|name| fs::read_to_string(dir.path().join(name)).unwrap() == *name));
}

#[test]
fn partitions_that_were_saved_apart_make_one_table() {
    let dir = tempfile::tempdir().unwrap();
    let (root, moved) = (dir.path().join("db"), dir.path().join("moved"));
    let shared = root.join("names");
    for (partition, symbols, rows) in [
        ("2024.01.09", shared.to_str(), "[s t] (list [a b] [x y])"),
        ("2024-01-10", None, "[date s t] (list [2024.01.10] [c] [\"z\"])"),
        ("2024.01.11", shared.to_str(), "[s t added] (list [a] [w] [7])"),
        ("backup", None, "[other] (list [1])"),
    ] {
        table(&format!("(table {rows})"))
            .save_splayed(root.join(partition).join("t"), symbols)
            .unwrap();
    }
    fs::rename(root, &moved).unwrap();
    let store = Store::parted(&moved, "t");
    store.append(&table("(table [date s t added] (list [2024.01.10] [d] [v] [8]))")).unwrap();
    let expected = r#"(table [date s t added] (list [2024.01.09 2024.01.09 2024.01.10 2024.01.10 2024.01.11]
        [a b c d a] ["x" "y" "z" "v" "w"] [0Nl 0Nl 0Nl 8 7]))"#;
    assert_eq!(store.load().unwrap(), table(expected));
    fs::remove_dir_all(moved.join("2024.01.09")).unwrap();
    assert_eq!(store.load().unwrap().nrows(), 3);

    let last = moved.join("2024.01.12/t");
    for (rows, complaint) in [
        ("[added] (list [0.5])", "`added` is `i64`"),
        ("[date] (list [2020.01.01])", "not always 2024.01.12"),
    ] {
        table(&format!("(table {rows})")).save_splayed(&last, None).unwrap();
        fails(store.query(), ErrorKind::Schema, complaint);
    }
}

#[test]
fn a_parted_table_with_no_rows_keeps_its_columns() {
    let (dir, rows) = (tempfile::tempdir().unwrap(), table("(table [day s] (list [3h] [a]))"));
    Store::parted(&dir, "t").by("day").save(&rows).unwrap();
    Store::parted(&dir, "t").delete(true.into()).unwrap();
    assert_eq!(Table::load_parted(&dir, "t").unwrap(), rows.query().head(0).run().unwrap());
}
