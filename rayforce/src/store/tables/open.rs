//! Opens a table as one commit left it, while writers go on.

use super::disk::Lock;
use super::key::Key;
use super::listing::{Listing, directories};
use super::place::Place;
use super::snapshot::Snapshot;
use crate::data::Frame;
use crate::runtime::{Context, Result};

/// Whether a table's files are mapped, or read into memory as it is opened.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holding {
    Mapped,
    Copied,
}

/// The table, or only one of its partitions. Mapping it reads manifests, but no column.
pub(crate) fn open(
    ctx: &Context,
    place: &Place,
    only: Option<Key>,
    holding: Holding,
) -> Result<Frame> {
    let place = place.resolved()?;
    let (mut attempts, mut has_failed) = (0, false);
    loop {
        attempts += 1;
        // Readers wait for writers only when those keep overtaking them.
        let _lock = (attempts > 2).then(|| Lock::shared(&place.lock_path())).transpose()?;
        match attempt(ctx, &place, only, holding) {
            Ok(Some(frame)) => return Ok(frame),
            Ok(None) => ctx.check_cancelled()?,
            // A commit can make a sound table look damaged for a moment.
            Err(_) if !std::mem::replace(&mut has_failed, true) => {}
            Err(error) => return Err(error),
        }
    }
}

/// `None` if a writer got in the way.
fn attempt(
    ctx: &Context,
    place: &Place,
    only: Option<Key>,
    holding: Holding,
) -> Result<Option<Frame>> {
    let mut listing = Listing::of_root(place)?;
    let directories = directories(place)?;
    let manifests = ctx.map(&directories, |(_, directory)| directory.read(listing.commit()))?;
    for ((key, directory), manifest) in directories.into_iter().zip(manifests) {
        listing.add(key, directory, manifest)?;
    }
    let snapshot = Snapshot::new(place, &listing, only);
    let mapped =
        snapshot.as_ref().map_err(Clone::clone).and_then(|snapshot| snapshot.hold(ctx, holding));
    if Listing::of_root(place)?.parted != listing.parted {
        return Ok(None);
    }
    // A missing file is an error only for a query that reads it, unless a commit removed it.
    if mapped.is_err() {
        for partition in listing.partitions.values() {
            if partition.directory.read(listing.commit())?.as_ref() != Some(&partition.manifest) {
                return Ok(None);
            }
        }
    }
    snapshot.map(|snapshot| Some(snapshot.into_frame()))
}
