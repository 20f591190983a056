//! Every change that a store makes to the disk. Tests can fail each of them, or stop at it.

use std::cell::RefCell;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::format::cannot;
use crate::runtime::{Result, bail};

#[cfg(test)]
pub(crate) mod faults;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Create,
    Write,
    Sync,
    Rename,
    Remove,
}

fn change<T>(change: Change, path: &Path, act: impl FnOnce() -> io::Result<T>) -> Result<T> {
    let verb = match change {
        Change::Create => "create",
        Change::Write | Change::Sync => "write",
        Change::Rename => "rename",
        Change::Remove => "remove",
    };
    #[cfg(test)]
    let act = || faults::intercept(change, path).and_then(|()| act());
    act().map_err(cannot(verb, path))
}

/// A name that no other file has had.
pub(super) fn new_id() -> String {
    format!("rayforce-{}", uuid::Uuid::new_v4().simple())
}

pub(super) struct Output {
    file: File,
    path: PathBuf,
    pub(super) at: u64,
}

impl Output {
    pub(super) fn create(path: &Path) -> Result<Output> {
        let file = change(Change::Create, path, || File::create_new(path))?;
        Ok(Output { file, path: path.into(), at: 0 })
    }

    /// Opens or creates a file, and waits until no other such `Output` has it.
    pub(super) fn locked(path: &Path) -> Result<Output> {
        let mut options = OpenOptions::new();
        let file = change(Change::Create, path, || {
            options.read(true).write(true).create(true).open(path)
        })?;
        file.lock().map_err(cannot("lock", path))?;
        Ok(Output { file, path: path.into(), at: 0 })
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        change(Change::Write, &self.path, || {
            self.file.seek(SeekFrom::Start(self.at))?;
            self.file.write_all(bytes)
        })?;
        self.at += bytes.len() as u64;
        Ok(())
    }

    pub(super) fn sync(&self) -> Result<()> {
        change(Change::Sync, &self.path, || self.file.sync_all())
    }
}

pub(super) fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut output = Output::create(path)?;
    output.write(bytes).and_then(|()| output.sync())
}

pub(super) fn rename(from: &Path, to: &Path) -> Result<()> {
    change(Change::Rename, from, || fs::rename(from, to))
}

/// Succeeds if there is no such file.
pub(super) fn remove(path: &Path) -> Result<()> {
    change(Change::Remove, path, || found(fs::remove_file(path)).map(drop))
}

/// Removes a directory, unless something is in it.
pub(super) fn remove_if_empty(dir: &Path) {
    _ = change(Change::Remove, dir, || fs::remove_dir(dir));
}

/// Makes the names in a directory durable. Only Unix has a call for it.
pub(super) fn sync_dir(dir: &Path) -> Result<()> {
    change(Change::Sync, dir, || if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) })
}

/// Creates a directory and its parents, durably.
pub(super) fn create_dir(dir: &Path) -> Result<()> {
    let missing: Vec<&Path> = dir.ancestors().take_while(|dir| !dir.is_dir()).collect();
    change(Change::Create, dir, || fs::create_dir_all(dir))?;
    missing.into_iter().filter_map(Path::parent).try_for_each(sync_dir)
}

/// `None` in place of the error for a path that names nothing.
pub(super) fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    found(fs::read(path)).map_err(cannot("read", path))
}

/// The names in a directory that are UTF-8, as all of ours are.
pub(super) fn names_in(dir: &Path) -> io::Result<Vec<String>> {
    let names = fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().into_string().ok()));
    names.filter_map(Result::transpose).collect()
}

thread_local! {
    static HELD: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
}

/// Keeps out other threads and processes, until it is dropped or this process dies.
pub(super) struct Lock(Output);

impl Lock {
    pub(super) fn exclusive(path: &Path) -> Result<Lock> {
        let dir = path.parent().unwrap_or(path);
        let real = dir.canonicalize().map_err(cannot("open", dir))?;
        let real = real.join(path.file_name().unwrap_or_default());
        if HELD.with_borrow(|held| held.contains(&real)) {
            bail!(
                Domain,
                "cannot write to the table in {} from inside a change to it",
                dir.display()
            );
        }
        let lock = Lock(Output::locked(&real)?);
        HELD.with_borrow_mut(|held| held.push(real));
        Ok(lock)
    }

    /// Waits for any writer, and keeps out the next. It needs no right to write.
    pub(super) fn shared(path: &Path) -> Result<Option<File>> {
        let Some(file) = found(File::open(path)).map_err(cannot("open", path))? else {
            return Ok(None);
        };
        file.lock_shared().map(|()| Some(file)).map_err(cannot("lock", path))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        HELD.with_borrow_mut(|held| held.retain(|path| *path != self.0.path));
    }
}
