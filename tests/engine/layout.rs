//! The architecture page and the source agree.

use std::fs;
use std::path::{Path, PathBuf};

use rayforce::Pass;

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// The first cell of each row in the table with this heading.
fn listed(heading: &str) -> Vec<&'static str> {
    let rows = ARCHITECTURE.lines().skip_while(|line| !line.starts_with(heading)).skip(2);
    rows.map_while(|row| row.strip_prefix("| `")?.split('`').next()).collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let (root, modules) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("rayforce/src"), listed("| Module |"));
    let folders =
        fs::read_dir(&root).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(folders.count(), modules.len() + 1, "every folder but `bin` is listed");
    for (index, module) in modules.iter().enumerate() {
        for path in sources(&root.join(module)) {
            let source = fs::read_to_string(&path).unwrap();
            for later in &modules[index + 1..] {
                assert!(
                    !source.contains(&format!("crate::{later}::")),
                    "{path:?} imports `{later}`"
                );
            }
        }
    }
}

#[test]
fn the_passes_are_listed_in_order() {
    let passes: Vec<String> = Pass::ALL.iter().map(|pass| format!("{pass:?}")).collect();
    assert_eq!(listed("| Pass |"), passes);
}
