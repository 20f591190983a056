//! Where a table is: its directories, its lock and its symbol file.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use super::directory::{Directory, is_ours};
use super::disk::{self, Lock};
use super::format::{Magic, Parted, SymbolMark, cannot};
use super::key::Key;
use crate::runtime::{Result, bail, error};

/// The symbol file of a parted table, from one of its partitions.
const ROOT_SYMBOLS: &str = "../../.sym";

#[derive(Clone, Debug)]
pub(crate) enum Place {
    Splayed { dir: PathBuf, symbols: Option<PathBuf> },
    Parted { root: PathBuf, name: String },
}

/// A parted table's own files, beside its partitions.
pub(super) struct Root<'p> {
    pub(super) path: &'p Path,
    name: &'p str,
}

impl Root<'_> {
    pub(super) fn file(&self, extension: &str) -> PathBuf {
        self.path.join(format!(".rayforce-{}.{extension}", self.name))
    }

    pub(super) fn read(&self) -> Result<Option<Parted>> {
        let path = self.file("parted");
        disk::read(&path)?.map(|bytes| Magic::PARTED.unseal(&path, &bytes)).transpose()
    }

    pub(super) fn directory(&self, partition: &str) -> Directory {
        Directory { path: self.path.join(partition).join(self.name) }
    }
}

/// The directories under a root that are named for keys, in the order of those.
pub(super) fn partition_names(root: &Path) -> Result<Vec<(Key, String)>> {
    let names = disk::names_in(root).map_err(cannot("read", root))?;
    let mut keyed: Vec<_> =
        names.into_iter().filter_map(|name| Some((Key::of_name(&name)?, name))).collect();
    keyed.sort_unstable();
    Ok(keyed)
}

impl Place {
    /// With paths that a change of directory cannot move, and a name that is no path.
    pub(super) fn resolved(&self) -> Result<Place> {
        let absolute = |path: &PathBuf| std::path::absolute(path).map_err(cannot("open", path));
        Ok(match self {
            Place::Splayed { dir, symbols } => Place::Splayed {
                dir: absolute(dir)?,
                symbols: symbols.as_ref().map(absolute).transpose()?,
            },
            Place::Parted { name, .. }
                if name.is_empty()
                    || name.starts_with('.')
                    || name.contains(['/', '\\', ':', '\0']) =>
            {
                bail!(Domain, "{name:?} cannot name a parted table: it must be a plain file name")
            }
            Place::Parted { root, name } => {
                Place::Parted { root: absolute(root)?, name: name.clone() }
            }
        })
    }

    pub(crate) fn is_parted(&self) -> bool {
        matches!(self, Place::Parted { .. })
    }

    pub(super) fn path(&self) -> &Path {
        let (Place::Splayed { dir: path, .. } | Place::Parted { root: path, .. }) = self;
        path
    }

    /// The parted table that it is, or that it may be a partition of.
    pub(super) fn root(&self) -> Option<Root<'_>> {
        match self {
            Place::Parted { root, name } => Some(Root { path: root, name }),
            Place::Splayed { dir, .. } => {
                let partition = dir.parent()?;
                Key::of_name(partition.file_name()?.to_str()?)?;
                Some(Root { path: partition.parent()?, name: dir.file_name()?.to_str()? })
            }
        }
    }

    /// A partition has its own lock only until the parted table has one.
    pub(super) fn lock_path(&self) -> PathBuf {
        let of_root = self.root().map(|root| root.file("lock"));
        let of_root = of_root.filter(|path| self.is_parted() || path.exists());
        of_root.unwrap_or_else(|| Directory { path: self.path().into() }.lock())
    }

    pub(super) fn lock(&self) -> Result<Lock> {
        loop {
            let path = self.lock_path();
            let lock = Lock::exclusive(&path)?;
            if path == self.lock_path() {
                return Ok(lock);
            }
        }
    }

    pub(super) fn symbol_file(&self, directory: &Directory, mark: &SymbolMark) -> PathBuf {
        match (self, mark.path.strip_prefix("../../")) {
            (Place::Splayed { symbols: Some(path), .. }, _) if !is_ours(&mark.path) => path.clone(),
            // Not through the partition, which may be a link to another disk.
            (Place::Parted { root, .. }, Some(name)) if !name.contains('/') => root.join(name),
            _ => directory.path.join(&mark.path),
        }
    }

    /// What a manifest that has no symbol file yet will record as its path.
    pub(super) fn new_symbol_path(&self, id: &str) -> Result<String> {
        let (dir, path) = match self {
            Place::Parted { .. } => return Ok(ROOT_SYMBOLS.into()),
            Place::Splayed { symbols: None, .. } => return Ok(format!("{id}.sym")),
            Place::Splayed { dir, symbols: Some(path) } => (dir, path),
        };
        let unfit = || {
            error!(
                Domain,
                "{} cannot be a symbol file: it must name a file, in Unicode",
                path.display()
            )
        };
        let (parent, name) = path.parent().zip(path.file_name()).ok_or_else(unfit)?;
        disk::create_dir(parent)?;
        let real = |dir: &Path| dir.canonicalize().map_err(cannot("open", dir));
        let relative =
            pathdiff::diff_paths(real(parent)?.join(name), real(dir)?).ok_or_else(unfit)?;
        let parts = relative.components().map(|part: Component| part.as_os_str().to_str());
        Ok(parts.collect::<Option<Vec<_>>>().ok_or_else(unfit)?.join("/"))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Splayed { dir, .. } => write!(f, "table in {}", dir.display()),
            Place::Parted { root, name } => write!(f, "table `{name}` in {}", root.display()),
        }
    }
}
