//! Changes one partition's list of segments, writing only the files that it lacks.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::column_reader::ColumnReader;
use super::column_writer::Coded;
use super::disk::Output;
use super::format::{ColumnFile, Heading, Segment, SymbolMark};
use super::listing::{Listing, Partition};
use super::place::Place;
use super::snapshot::Snapshot;
use super::symbols::SymbolFiles;
use crate::data::{Column, DataType, Frame, Interner, ranges};
use crate::runtime::{Context, Result, bail};

/// The most rows of a segment.
pub(super) const MOST_ROWS: usize = 64 << 20;
/// Small segments merge when there are this many, into one of at most [`MERGED_ROWS`].
const MERGED_COUNT: usize = 8;
const MERGED_ROWS: u64 = 4 << 20;

/// What one transaction writes files with.
pub(super) struct Writer<'w> {
    pub(super) ctx: Context<'w>,
    pub(super) place: Place,
    pub(super) symbols: &'w SymbolFiles,
    pub(super) id: String,
    pub(super) files: AtomicUsize,
}

impl Writer<'_> {
    pub(super) fn append(&self, partition: &mut Partition, frame: &Frame) -> Result<()> {
        let end = partition.manifest.segments.len();
        self.splice(partition, end..end, frame)?;
        let segments = &partition.manifest.segments;
        match mergeable(segments).filter(|&start| start < end) {
            Some(start) => {
                let (merged, mut tail) = (start..segments.len(), partition.clone());
                tail.manifest.segments.drain(..start);
                self.splice(partition, merged, &self.read(tail)?)
            }
            None => Ok(()),
        }
    }

    /// The rows of a partition, with no key.
    fn read(&self, partition: Partition) -> Result<Frame> {
        let symbols = partition.manifest.symbols.as_ref();
        let symbols = symbols.map(|mark| self.place.symbol_file(&partition.directory, mark));
        let place = Place::Splayed { dir: partition.directory.path.clone(), symbols };
        let listing = Listing { parted: None, partitions: [(None, partition)].into() };
        Snapshot::new(&place, &listing, None).map(Snapshot::into_frame)
    }

    /// Puts `frame` in place of some segments.
    pub(super) fn splice(
        &self,
        partition: &mut Partition,
        old: Range<usize>,
        frame: &Frame,
    ) -> Result<()> {
        let positions = declare(partition, frame)?;
        let written = ranges(0..frame.len(), MOST_ROWS)
            .map(|rows| self.segment(partition, frame, &positions, rows, None));
        let written = written.collect::<Result<Vec<_>>>()?;
        partition.manifest.segments.splice(old, written);
        Ok(())
    }

    /// Makes `frame` its rows. It is cut where the old rows were, and a file that it would write
    /// again is kept.
    pub(super) fn replace(&self, partition: &mut Partition, frame: &Frame) -> Result<()> {
        let positions = declare(partition, frame)?;
        let (mut start, mut segments) = (0, Vec::new());
        for old in partition.manifest.segments.clone() {
            let rows = start..frame.len().min(start + old.rows as usize);
            start = rows.end;
            let like = Some(&old).filter(|old| old.rows as usize == rows.len());
            if !rows.is_empty() {
                segments.push(self.segment(partition, frame, &positions, rows, like)?);
            }
        }
        partition.manifest.segments = segments;
        self.append(partition, &frame.rows(start..frame.len())?)
    }

    fn segment(
        &self,
        partition: &mut Partition,
        frame: &Frame,
        positions: &[usize],
        rows: Range<usize>,
        like: Option<&Segment>,
    ) -> Result<Segment> {
        let headings = &partition.manifest.columns;
        let mut columns = Vec::new();
        for (column, &position) in positions.iter().enumerate() {
            if frame.fields()[column].ty.dtype != DataType::Null {
                columns.push((
                    position,
                    frame.slice(column, rows.clone())?.into_text(headings[position].dtype),
                ));
            }
        }
        // The symbols are durable before any file that has their codes.
        let coded = self.coded(partition, &columns)?;
        let mut files = vec![None; partition.manifest.columns.len()];
        let partition = &*partition;
        let written = self.ctx.map(columns.iter().zip(&coded), |((position, column), coded)| {
            match like.map(|old| old.file(*position)) {
                Some(None) if column.null_count() == column.len() => Ok(None),
                Some(Some(old)) if self.is_same(partition, column, coded, old)? => {
                    Ok(Some(old.clone()))
                }
                _ => self.file(partition, coded).map(Some),
            }
        })?;
        columns.iter().zip(written).for_each(|((position, _), file)| files[*position] = file);
        Ok(Segment { rows: rows.len() as u64, files })
    }

    fn coded(&self, partition: &mut Partition, columns: &[(usize, Column)]) -> Result<Vec<Coded>> {
        let code = |interner: &mut Interner| {
            columns.iter().map(|(_, column)| Coded::new(&self.ctx, column, interner)).collect()
        };
        if !columns.iter().any(|(_, column)| Column::has_symbols(column.dtype())) {
            return code(&mut Interner::default());
        }
        let mark = match &mut partition.manifest.symbols {
            Some(mark) => mark,
            none => none.insert(SymbolMark {
                path: self.place.new_symbol_path(&self.id)?,
                len: 0,
                checksum: 0,
            }),
        };
        self.symbols.extend(&self.place.symbol_file(&partition.directory, mark), mark, code)
    }

    fn is_same(
        &self,
        partition: &Partition,
        column: &Column,
        coded: &Coded,
        old: &ColumnFile,
    ) -> Result<bool> {
        let path = partition.directory.path.join(&old.name);
        let reader = ColumnReader::new(path, column.dtype(), column.len(), old.clone());
        coded.is_stored_as(&self.ctx, |block| reader.buffers(block))
    }

    fn file(&self, partition: &Partition, coded: &Coded) -> Result<ColumnFile> {
        let name = format!("{}-{}.col", self.id, self.files.fetch_add(1, Relaxed));
        let mut output = Output::create(&partition.directory.path.join(&name))?;
        let file = coded.write(&self.ctx, name, &mut output)?;
        output.sync().map(|()| file)
    }
}

/// Gives a partition any of the frame's columns that it lacks, and finds the place of each.
fn declare(Partition { manifest, directory }: &mut Partition, frame: &Frame) -> Result<Vec<usize>> {
    let place = |Heading { name, dtype }: Heading| {
        let Some(position) = manifest.position(&name) else {
            manifest.columns.push(Heading { name, dtype });
            return Ok(manifest.columns.len() - 1);
        };
        match manifest.columns[position].dtype {
            _ if dtype == DataType::Null => {}
            _ if !manifest.has_files(position) => manifest.columns[position].dtype = dtype,
            stored if stored == dtype || (stored.is_text() && dtype.is_text()) => {}
            stored => bail!(
                Schema,
                "the column `{name}` is `{stored}` in {}, not `{dtype}`",
                directory.path.display()
            ),
        }
        Ok(position)
    };
    frame.fields().iter().map(Heading::of).map(place).collect()
}

/// Where the longest tail starts that is worth merging. A merge makes each row's segment at least
/// four times longer, so a row is rewritten a few times in all.
fn mergeable(segments: &[Segment]) -> Option<usize> {
    let (mut total, mut largest, mut start) = (0, 0, None);
    for (index, segment) in segments.iter().enumerate().rev() {
        (total, largest) = (total + segment.rows, largest.max(segment.rows));
        if total > MERGED_ROWS {
            break;
        }
        if segments.len() - index >= MERGED_COUNT && 4 * largest <= total {
            start = Some(index);
        }
    }
    start
}
