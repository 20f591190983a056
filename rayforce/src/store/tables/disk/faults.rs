//! Makes the changes under one directory fail, for tests.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::Change;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// One change fails.
    Error,
    /// From then on nothing can be created or written.
    FullDisk,
    /// From then on nothing happens.
    Kill,
    /// A kill that also loses what was not synced.
    PowerCut,
}

struct Trap {
    dir: PathBuf,
    fault: Fault,
    changes_left: usize,
    has_fired: bool,
    /// Each file that has changed since its last sync, and what it held then.
    unsynced: Vec<(PathBuf, Vec<u8>)>,
}

static TRAPS: Mutex<Vec<Trap>> = Mutex::new(Vec::new());

/// Runs `write`, with a fault after this many changes under `dir`. Tells whether it got that far.
pub(crate) fn inject(dir: &Path, fault: Fault, changes: usize, write: impl FnOnce()) -> bool {
    let trap = Trap {
        dir: dir.into(),
        fault,
        changes_left: changes,
        has_fired: false,
        unsynced: Vec::new(),
    };
    TRAPS.lock().unwrap().push(trap);
    write();
    let trap = TRAPS.lock().unwrap().extract_if(.., |trap| trap.dir == dir).next().unwrap();
    for (path, synced) in
        trap.unsynced.iter().filter(|(path, _)| fault == Fault::PowerCut && path.exists())
    {
        std::fs::write(path, synced).unwrap();
    }
    trap.has_fired
}

pub(super) fn intercept(change: Change, path: &Path) -> io::Result<()> {
    let mut traps = TRAPS.lock().unwrap();
    let Some(trap) = traps.iter_mut().find(|trap| path.starts_with(&trap.dir)) else {
        return Ok(());
    };
    let fails = match trap.fault {
        _ if !trap.has_fired => trap.changes_left == 0,
        Fault::Error => false,
        Fault::FullDisk => matches!(change, Change::Create | Change::Write),
        Fault::Kill | Fault::PowerCut => true,
    };
    trap.changes_left = trap.changes_left.saturating_sub(1);
    trap.has_fired |= fails;
    match change {
        _ if fails => return Err(io::ErrorKind::StorageFull.into()),
        Change::Write if trap.unsynced.iter().all(|(known, _)| known != path) => {
            trap.unsynced.push((path.into(), std::fs::read(path)?));
        }
        Change::Sync => trap.unsynced.retain(|(known, _)| known != path),
        Change::Rename => {
            assert!(trap.unsynced.iter().all(|(known, _)| known != path), "{path:?} is not synced")
        }
        _ => {}
    }
    Ok(())
}
