//! What a table consists of at one commit: its partitions, their manifests, and its columns.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use super::directory::Directory;
use super::disk;
use super::format::{Heading, Manifest, Parted, cannot};
use super::key::Key;
use super::place::{Place, partition_names};
use crate::data::{DataType, Sym};
use crate::runtime::{Result, bail};

#[derive(Clone)]
pub(super) struct Partition {
    pub(super) directory: Directory,
    pub(super) manifest: Manifest,
}

/// A splayed table is one partition, with no key.
#[derive(Clone, Default)]
pub(super) struct Listing {
    pub(super) parted: Option<Parted>,
    pub(super) partitions: BTreeMap<Option<Key>, Partition>,
}

/// Each directory that may hold part of a table.
pub(super) fn directories(place: &Place) -> Result<Vec<(Option<Key>, Directory)>> {
    Ok(match place.root().filter(|_| place.is_parted()) {
        Some(root) => {
            let names = partition_names(root.path)?.into_iter();
            names.map(|(key, name)| (Some(key), root.directory(&name))).collect()
        }
        None => vec![(None, Directory { path: place.path().into() })],
    })
}

impl Listing {
    /// With no partitions yet.
    pub(super) fn of_root(place: &Place) -> Result<Listing> {
        let parted = place.root().map(|root| root.read()).transpose()?.flatten();
        Ok(Listing { parted, ..Listing::default() })
    }

    pub(super) fn commit(&self) -> Option<&str> {
        self.parted.as_ref().map(|parted| &*parted.commit)
    }

    pub(super) fn add(
        &mut self,
        key: Option<Key>,
        directory: Directory,
        manifest: Option<Manifest>,
    ) -> Result<()> {
        let Some(manifest) = manifest else { return Ok(()) };
        let path = directory.path.clone();
        match self.partitions.insert(key, Partition { directory, manifest }) {
            Some(Partition { directory, .. }) => {
                bail!(
                    Io,
                    "{} and {} are the same partition",
                    directory.path.display(),
                    path.display()
                )
            }
            None => Ok(()),
        }
    }

    /// The column that a parted table's keys are in, once it has one.
    pub(super) fn key(&self, place: &Place) -> Option<Heading> {
        let stated = self.parted.as_ref().filter(|_| place.is_parted());
        stated.map(|parted| parted.key.clone()).or_else(|| {
            let (name, dtype) = (*self.partitions.keys().next()?)?.default_column();
            Some(Heading { name: name.into(), dtype })
        })
    }

    /// The other columns: those of the last partition, and then any that only earlier ones have.
    /// `None` if there is no table.
    pub(super) fn columns(&self, place: &Place) -> Result<Option<Vec<Heading>>> {
        if self.partitions.is_empty() {
            let parted = self.parted.as_ref().filter(|_| place.is_parted());
            return Ok(parted.map(|parted| parted.columns.clone()));
        }
        let (key, mut columns) = (self.key(place).map(|key| key.name), Vec::<Heading>::new());
        let mut seen = HashMap::<&Sym, (usize, Option<&Path>)>::new();
        for Partition { directory, manifest } in self.partitions.values().rev() {
            for (column, Heading { name, dtype }) in manifest.columns.iter().enumerate() {
                if Some(name) == key.as_ref() {
                    continue;
                }
                let (position, settled_by) = seen.entry(name).or_insert_with(|| {
                    columns.push(manifest.columns[column].clone());
                    (columns.len() - 1, None)
                });
                let known = &mut columns[*position].dtype;
                match *settled_by {
                    _ if !manifest.has_files(column) => {}
                    None => (*known, *settled_by) = (*dtype, Some(&*directory.path)),
                    Some(_) if known == dtype => {}
                    Some(_) if known.is_text() && dtype.is_text() => *known = DataType::Str,
                    Some(other) => bail!(
                        Schema,
                        "the column `{name}` is `{dtype}` in {}, but `{known}` in {}",
                        directory.path.display(),
                        other.display()
                    ),
                }
            }
        }
        Ok(Some(columns))
    }
}

/// The names of the tables in the last partition under a root, in order.
pub(crate) fn table_names(root: &Path) -> Result<Vec<String>> {
    for (_, partition) in partition_names(root)?.into_iter().rev() {
        let (dir, mut tables) = (root.join(partition), Vec::new());
        for name in
            disk::found(disk::names_in(&dir)).map_err(cannot("read", &dir))?.unwrap_or_default()
        {
            let place = Place::Splayed { dir: dir.join(&name), symbols: None };
            let directory = Directory { path: place.path().into() };
            tables.extend(directory.read(Listing::of_root(&place)?.commit())?.map(|_| name));
        }
        if !tables.is_empty() {
            tables.sort_unstable();
            return Ok(tables);
        }
    }
    Ok(Vec::new())
}

/// Each partition under a root that lacks a table, and the directory that the table would have.
pub(crate) fn partitions_lacking(root: &Path, name: &str) -> Result<Vec<(Key, PathBuf)>> {
    let place = Place::Parted { root: root.into(), name: name.into() }.resolved()?;
    let (listing, mut lacking) = (Listing::of_root(&place)?, Vec::new());
    for (key, partition) in partition_names(root)? {
        let directory = Directory { path: root.join(&partition).join(name) };
        if root.join(&partition).is_dir() && directory.read(listing.commit())?.is_none() {
            lacking.push((key, directory.path));
        }
    }
    Ok(lacking)
}
