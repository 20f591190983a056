//! One write to a table: it holds the lock, stages new files, and commits them with one rename.

use std::collections::BTreeMap;
use std::ops::Range;

use super::directory::Directory;
use super::disk::{self, Lock, Output};
use super::format::{Heading, Magic, Manifest, Parted, cannot};
use super::key::Key;
use super::listing::{Listing, Partition, directories};
use super::place::Place;
use super::segments::Writer;
use super::snapshot::Snapshot;
use super::symbols::SymbolFiles;
use crate::data::Frame;
use crate::runtime::{Context, Result};

/// What a transaction needs of the table that is there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    /// Nothing: it is dropped, even if it is damaged.
    Empty,
    /// Its rows, if there is one.
    Any,
    Existing,
}

pub(crate) struct Transaction<'t> {
    writer: Writer<'t>,
    /// The table as it will be.
    listing: Listing,
    /// Each directory that it changes, and the manifest that was there.
    staged: BTreeMap<Option<Key>, (Directory, Option<Manifest>)>,
    _lock: Lock,
}

impl<'t> Transaction<'t> {
    pub(crate) fn begin(
        ctx: Context<'t>,
        place: &Place,
        symbols: &'t SymbolFiles,
        start: Start,
    ) -> Result<Transaction<'t>> {
        let place = place.resolved()?;
        match start {
            Start::Existing => _ = place.path().metadata().map_err(cannot("open", place.path()))?,
            _ => disk::create_dir(place.path())?,
        }
        let (_lock, listing) = (place.lock()?, Listing::of_root(&place)?);
        let writer = Writer { ctx, place, symbols, id: disk::new_id(), files: 0.into() };
        let mut transaction = Transaction { writer, listing, staged: BTreeMap::new(), _lock };
        for (key, directory) in directories(transaction.place())? {
            transaction.recover(key, directory, start)?;
        }
        if let Some(key) = transaction.key() {
            let columns = transaction.columns()?.filter(|_| start != Start::Empty);
            transaction.declare(key, columns.unwrap_or_default());
        }
        Ok(transaction)
    }

    /// Finishes or undoes what an earlier write left in a directory, and takes in its table.
    fn recover(&mut self, key: Option<Key>, directory: Directory, start: Start) -> Result<()> {
        if key.is_some() {
            // A splayed writer may have started before the parted table had a lock.
            Lock::shared(&directory.lock())?;
        }
        directory.check_version()?;
        let found = directory.read(self.listing.commit());
        if found.is_ok() && directory.is_unsettled()? {
            self.settle(&directory, self.listing.commit())?;
        }
        match (start, found) {
            (Start::Empty, Ok(None)) => Ok(()),
            (Start::Empty, _) => self.stage(key, directory, None),
            (_, manifest) => self.listing.add(key, directory, manifest?),
        }
    }

    fn place(&self) -> &Place {
        &self.writer.place
    }

    /// The column that a parted table's keys are in, once it has one.
    pub(crate) fn key(&self) -> Option<Heading> {
        self.listing.key(self.place())
    }

    /// Its other columns, or `None` if there is no table yet.
    pub(crate) fn columns(&self) -> Result<Option<Vec<Heading>>> {
        self.listing.columns(self.place())
    }

    /// States a parted table's columns. Its partitions may have more or fewer.
    pub(crate) fn declare(&mut self, key: Heading, columns: Vec<Heading>) {
        let commit = self.listing.commit().unwrap_or_default().into();
        self.listing.parted = Some(Parted { commit, key, columns });
    }

    /// The table as it now stands, or one partition of it.
    pub(crate) fn frame(&self, only: Option<Key>) -> Result<Frame> {
        let snapshot = Snapshot::new(self.place(), &self.listing, only)?;
        Ok(snapshot.into_frame())
    }

    pub(crate) fn keys(&self) -> Vec<Option<Key>> {
        self.listing.partitions.keys().copied().collect()
    }

    /// The partition of each segment, its place there, and its rows in [`Self::frame`].
    pub(crate) fn segments(&self, only: Option<Key>) -> Vec<(Option<Key>, usize, Range<usize>)> {
        let (mut all, mut end) = (Vec::new(), 0);
        for (&key, partition) in
            self.listing.partitions.iter().filter(|(key, _)| only.is_none() || **key == only)
        {
            for (index, segment) in partition.manifest.segments.iter().enumerate() {
                all.push((key, index, end..end + segment.rows as usize));
                end += segment.rows as usize;
            }
        }
        all
    }

    pub(crate) fn append(&mut self, key: Option<Key>, rows: &Frame) -> Result<()> {
        self.edit(key, |writer, partition| writer.append(partition, rows))
    }

    pub(crate) fn replace(&mut self, key: Option<Key>, rows: &Frame) -> Result<()> {
        self.edit(key, |writer, partition| writer.replace(partition, rows))
    }

    pub(crate) fn replace_segment(
        &mut self,
        key: Option<Key>,
        index: usize,
        rows: &Frame,
    ) -> Result<()> {
        self.edit(key, |writer, partition| writer.splice(partition, index..index + 1, rows))
    }

    /// Drops a partition's rows and columns.
    pub(crate) fn clear(&mut self, key: Option<Key>) -> Result<()> {
        self.edit(key, |_, partition| {
            partition.manifest = Manifest::default();
            Ok(())
        })
    }

    fn edit(
        &mut self,
        key: Option<Key>,
        edit: impl FnOnce(&Writer, &mut Partition) -> Result<()>,
    ) -> Result<()> {
        let old = self.listing.partitions.remove(&key);
        let directory = match (&old, self.staged.get(&key), key.zip(self.place().root())) {
            (Some(Partition { directory, .. }), ..) | (_, Some((directory, _)), _) => {
                directory.clone()
            }
            (.., Some((key, root))) => root.directory(&key.to_string()),
            _ => Directory { path: self.place().path().into() },
        };
        let old = old.map(|partition| partition.manifest);
        if !self.staged.contains_key(&key) {
            self.stage(key, directory.clone(), old.clone())?;
        }
        let mut partition = Partition { directory, manifest: old.unwrap_or_default() };
        edit(&self.writer, &mut partition)?;
        // A partition with no rows goes, but a splayed table keeps its columns.
        if key.is_none() || !partition.manifest.segments.is_empty() {
            self.listing.partitions.insert(key, partition);
        }
        Ok(())
    }

    /// Marks a directory before any file goes into it.
    fn stage(
        &mut self,
        key: Option<Key>,
        directory: Directory,
        old: Option<Manifest>,
    ) -> Result<()> {
        let (directory, _) = self.staged.entry(key).or_insert((directory, old));
        disk::create_dir(&directory.path)?;
        Output::create(&directory.staged(&self.writer.id)).map(drop)
    }

    pub(crate) fn commit(mut self) -> Result<()> {
        let Writer { ctx, place, id, .. } = &self.writer;
        ctx.map(&self.staged, |(key, (directory, old))| {
            let (new, path) =
                (self.listing.partitions.get(key).map(|new| &new.manifest), directory.staged(id));
            if key.is_some() && new.is_some() && new == old.as_ref() {
                return disk::remove(&path);
            }
            let mut output = Output::locked(&path)?;
            output.write(&Magic::MANIFEST.seal(&new)).and_then(|()| output.sync())?;
            disk::sync_dir(&directory.path)
        })?;
        ctx.check_cancelled()?;
        match (
            place.root().filter(|_| place.is_parted()),
            self.listing.parted.take(),
            self.staged.get(&None),
        ) {
            (Some(root), Some(parted), _) => {
                let draft = root.file("draft");
                disk::remove(&draft)?;
                disk::write_new(
                    &draft,
                    &Magic::PARTED.seal(&Parted { commit: id.clone(), ..parted }),
                )?;
                disk::rename(&draft, &root.file("parted"))?;
            }
            (.., Some((directory, _))) => {
                disk::rename(&directory.staged(id), &directory.manifest())?
            }
            _ => {}
        }
        disk::sync_dir(place.path())
    }

    fn settle(&self, directory: &Directory, commit: Option<&str>) -> Result<()> {
        if let Some(root) = self.place().root().filter(|_| commit.is_some()) {
            disk::sync_dir(root.path)?;
        }
        directory.settle(commit)
    }

    /// Goes by what is on the disk, so it suits a commit, a failure and an outcome that is unknown.
    fn tidy(&self) -> Result<()> {
        let last = Listing::of_root(self.place())?;
        for (key, (directory, _)) in &self.staged {
            self.settle(directory, last.commit())?;
            if key.is_some() && directory.read(last.commit())?.is_none() {
                disk::remove(&directory.lock())?;
                directory.path.ancestors().take(2).for_each(disk::remove_if_empty);
            }
        }
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // What this cannot finish harms no reader, and the next write finishes it.
        _ = self.tidy();
    }
}
