//! The directory of a splayed table, or of one partition: its manifest, and which files are ours.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::disk;
use super::format::{Magic, Manifest, VERSION, cannot, damaged};
use crate::runtime::Result;

const MANIFEST: &str = "rayforce.manifest";
const LOCK: &str = "rayforce.lock";

#[derive(Clone)]
pub(super) struct Directory {
    pub(super) path: PathBuf,
}

/// Whether a write made this name: an id, perhaps a number, and one of our extensions.
pub(super) fn is_ours(name: &str) -> bool {
    let Some((stem, "col" | "sym" | "staged")) = name.split_once('.') else { return false };
    let Some(stem) = stem.strip_prefix("rayforce-") else { return false };
    let (id, number) = stem.split_once('-').unwrap_or((stem, "0"));
    id.len() == 32
        && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        && number.parse::<u64>().is_ok()
}

impl Directory {
    pub(super) fn manifest(&self) -> PathBuf {
        self.path.join(MANIFEST)
    }

    pub(super) fn lock(&self) -> PathBuf {
        self.path.join(LOCK)
    }

    pub(super) fn staged(&self, commit: &str) -> PathBuf {
        self.path.join(format!("{commit}.staged"))
    }

    fn names(&self) -> Result<Vec<String>> {
        Ok(disk::found(disk::names_in(&self.path))
            .map_err(cannot("read", &self.path))?
            .unwrap_or_default())
    }

    /// The table that is here, given the last commit of the parted table that it is in.
    pub(super) fn read(&self, commit: Option<&str>) -> Result<Option<Manifest>> {
        for path in commit.map(|commit| self.staged(commit)).into_iter().chain([self.manifest()]) {
            if let Some(bytes) = disk::read(&path)? {
                return parse(&path, &bytes);
            }
        }
        // A write starts by creating its staged manifest, so these files were once committed.
        let names: Vec<String> = self.names()?.into_iter().filter(|name| is_ours(name)).collect();
        match names.is_empty() || names.iter().any(|name| name.ends_with(".staged")) {
            true => Ok(None),
            false => Err(damaged(&self.path, format_args!("its {MANIFEST} is missing"))),
        }
    }

    /// Fails if a later release wrote it, whose files are not ours to replace.
    pub(super) fn check_version(&self) -> Result<()> {
        let (path, ours) = (self.manifest(), Magic::MANIFEST.bytes());
        match disk::read(&path)? {
            Some(bytes)
                if bytes.len() >= ours.len()
                    && bytes.starts_with(&ours[..ours.len() - size_of_val(&VERSION)]) =>
            {
                Magic::MANIFEST.check(&path, &bytes).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Whether a write to it was cut short, or has yet to be settled.
    pub(super) fn is_unsettled(&self) -> Result<bool> {
        Ok(self.names()?.iter().any(|name| is_ours(name) && name.ends_with(".staged")))
    }

    /// Leaves nothing of ours but the table that is here. `commit` must be durable.
    ///
    /// Staged manifests go last, so that whoever comes next knows to finish this.
    pub(super) fn settle(&self, commit: Option<&str>) -> Result<()> {
        let manifest = self.read(commit)?;
        let symbols =
            manifest.iter().flat_map(|manifest| &manifest.symbols).map(|mark| &*mark.path);
        let files = manifest.iter().flat_map(Manifest::files).map(|file| &*file.name);
        let used: HashSet<&str> = files.chain(symbols).collect();
        let mut unused = self.names()?;
        unused.retain(|name| is_ours(name) && !used.contains(name.as_str()));
        unused.sort_by_key(|name| name.ends_with(".staged"));
        if manifest.is_none() {
            disk::remove(&self.manifest())?;
        }
        if !unused.is_empty() {
            disk::sync_dir(&self.path)?;
        }
        for path in unused.iter().map(|name| self.path.join(name)) {
            match commit.filter(|commit| manifest.is_some() && path == self.staged(commit)) {
                Some(_) => disk::rename(&path, &self.manifest())
                    .and_then(|()| disk::sync_dir(&self.path))?,
                None => disk::remove(&path)?,
            }
        }
        Ok(())
    }
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Option<Manifest>> {
    let manifest: Option<Manifest> = Magic::MANIFEST.unseal(path, bytes)?;
    let is_sound = manifest.iter().all(|Manifest { columns, segments, .. }| {
        let names: HashSet<_> = columns.iter().map(|heading| &heading.name).collect();
        let mut files = segments
            .iter()
            .flat_map(|segment| segment.files.iter().flatten().map(|file| (file, segment.rows)));
        names.len() == columns.len()
            && segments
                .iter()
                .all(|segment| (1..=super::segments::MOST_ROWS as u64).contains(&segment.rows))
            && files.all(|(file, rows)| is_ours(&file.name) && file.has_rows(rows))
    });
    if is_sound { Ok(manifest) } else { Err(damaged(path, "it is malformed")) }
}
