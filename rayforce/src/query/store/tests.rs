//! Fails each kind of write at each of its steps, which needs a hook that the API lacks.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::*;
use crate::query::{Update, col};
use crate::runtime::Runtime;
use crate::store::tables::disk::faults::{Fault, inject};

fn rows(parts: &[i64], first: i64) -> Table {
    let ids: Vec<i64> = (first..).take(parts.len()).collect();
    let names: Vec<String> = ids.iter().map(|id| format!("name {id} of {first}")).collect();
    Table::new(
        &["part", "id", "name"],
        &[Value::vec(parts), Value::vec(&ids), Value::sym_vec(&names)],
    )
    .unwrap()
}

type Write = fn(&Store, &Path) -> Result<()>;

const WRITES: &[(&str, Write)] = &[
    ("save", |store, _| store.save(&rows(&[2, 4], 20))),
    ("append", |store, _| store.append(&rows(&[1, 4], 20))),
    ("upsert", |store, _| store.upsert(["part", "id"], &rows(&[1, 2, 4], 1))),
    ("delete", |store, _| store.delete(col("id").gt(0).and(col("id").lt(3)))),
    ("change", |store, _| store.change(|rows| rows.update(Update::set([("id", col("id") * 2)])))),
    ("csv", |store, dir| store.append_csv(dir.join("rows.csv"), &CsvOptions::new())),
];

#[derive(Clone, Copy, Debug)]
enum Layout {
    OwnSymbols,
    SharedSymbols,
    Parted,
    /// A splayed write to one partition of a parted table.
    Partition,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Before {
    Nothing,
    Rows,
    /// So many that the next append merges them.
    Segments,
}

struct Scene {
    dir: tempfile::TempDir,
    layout: Layout,
}

impl Scene {
    fn new(layout: Layout, before: Before) -> Scene {
        // Memory spares the syncs of thousands of writes.
        let dir = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let scene = Scene { dir, layout };
        rows(&[3, 5], 30).write_csv(scene.dir.path().join("rows.csv")).unwrap();
        if before != Before::Nothing {
            scene.reader().save(&rows(&[1, 1, 2, 3], 0)).unwrap();
        }
        for first in (10..16).filter(|_| before == Before::Segments) {
            scene.reader().append(&rows(&[1], first)).unwrap();
        }
        scene
    }

    fn reader(&self) -> Store {
        let root = self.dir.path().canonicalize().unwrap().join("db");
        let store = match self.layout {
            Layout::OwnSymbols => Store::splayed(root.join("t")),
            Layout::SharedSymbols => Store::splayed(root.join("t")).symbols(root.join("sym")),
            Layout::Parted | Layout::Partition => Store::parted(root, "t"),
        };
        store.with_options(Options::new().runtime(&Runtime::builder().threads(1).build().unwrap()))
    }

    fn write(&self, write: Write) -> Result<()> {
        let (dir, reader) = (self.dir.path().canonicalize().unwrap(), self.reader());
        match self.layout {
            Layout::Partition => write(
                &Store::splayed(dir.join("db/1/t")).with_options(reader.untyped.options),
                &dir,
            ),
            _ => write(&reader, &dir),
        }
    }

    fn contents(&self) -> Option<Table> {
        match self.reader().load() {
            Err(error)
                if error.message().starts_with("there is no")
                    || !self.dir.path().join("db").exists() =>
            {
                None
            }
            loaded => Some(loaded.unwrap()),
        }
    }

    fn count_files(&self, extension: &str) -> usize {
        fn files(dir: &Path) -> Vec<PathBuf> {
            let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
            paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
        }
        files(self.dir.path())
            .iter()
            .filter(|path| path.extension().is_some_and(|own| own == extension))
            .count()
    }
}

fn survives(layout: Layout, before: Before, name: &str, write: Write) {
    let whole = Scene::new(layout, before);
    let old = whole.contents();
    whole.write(write).unwrap();
    let new = whole.contents();
    assert!(old != new, "{name} changes nothing");
    for fault in [Fault::Error, Fault::FullDisk, Fault::Kill, Fault::PowerCut] {
        for step in 0.. {
            let (scene, mut outcome) = (Scene::new(layout, before), Ok(()));
            let dir = scene.dir.path().canonicalize().unwrap();
            let has_fired = inject(&dir, fault, step, || outcome = scene.write(write));
            let (found, case) =
                (scene.contents(), format!("{name} {layout:?} {before:?}, {fault:?} at {step}"));
            assert!(found == new || (found == old && outcome.is_err()), "{case}: {found:?}");
            if found == old {
                scene.write(write).unwrap();
                assert!(scene.contents() == new, "{case}: the write was repeated");
                for extension in ["col", "sym", "staged"] {
                    assert_eq!(
                        scene.count_files(extension),
                        whole.count_files(extension),
                        "{case}: {extension}"
                    );
                }
            } else {
                scene.reader().append(&rows(&[1], 99)).unwrap();
                let longer =
                    scene.contents().unwrap().query().filter(col("id").ne(99)).run().unwrap();
                assert!(
                    Some(longer) == new && scene.count_files("staged") == 0,
                    "{case}: a later write"
                );
            }
            if !has_fired {
                assert!(step > 5 && outcome.is_ok(), "{case}");
                break;
            }
        }
    }
}

#[test]
fn a_splayed_write_that_is_cut_short_leaves_the_old_table_or_the_new() {
    for layout in [Layout::OwnSymbols, Layout::SharedSymbols] {
        WRITES.iter().for_each(|&(name, write)| survives(layout, Before::Rows, name, write));
        survives(layout, Before::Nothing, "first save", WRITES[0].1);
    }
    survives(Layout::OwnSymbols, Before::Segments, "merge", |store, _| {
        store.append(&rows(&[1; 7], 20))
    });
}

#[test]
fn a_parted_write_that_is_cut_short_leaves_the_old_table_or_the_new() {
    WRITES.iter().for_each(|&(name, write)| survives(Layout::Parted, Before::Rows, name, write));
    survives(Layout::Parted, Before::Nothing, "first save", WRITES[0].1);
    survives(Layout::Parted, Before::Rows, "partition", |store, _| {
        store.partition(2).save(&rows(&[2], 20))
    });
    survives(Layout::Partition, Before::Rows, "save", |store, _| store.save(&rows(&[1], 20)));
}

#[test]
fn a_column_file_is_replaced_whole() {
    let (old, new) = (Column::from(vec![1_i64, 2]), Column::from(vec![0.5]));
    for fault in [Fault::Error, Fault::PowerCut] {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("x.col");
        let is_cut_short = |step| {
            old.save(&path).unwrap();
            let mut outcome = Ok(());
            let has_fired = inject(dir.path(), fault, step, || outcome = new.save(&path));
            let found = Column::load(&path).unwrap();
            assert!(found == new || (found == old && outcome.is_err()));
            has_fired
        };
        assert!((0..).take_while(|&step| is_cut_short(step)).count() > 4);
    }
}

#[test]
fn writers_on_a_rayon_pool_take_turns() {
    let scene = Scene::new(Layout::Parted, Before::Rows);
    let store = Store::parted(scene.dir.path().join("db"), "t");
    (0..40)
        .into_par_iter()
        .try_for_each(|batch| store.append(&rows(&[1, 2], 100 + 2 * batch)))
        .unwrap();
    assert_eq!(store.load().unwrap().nrows(), 84);
}
