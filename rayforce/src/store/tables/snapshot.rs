//! The segments that one listing names, as a source of columns.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::column_reader::ColumnReader;
use super::format::{BLOCK_ROWS, Heading, Manifest, SymbolMark};
use super::key::Key;
use super::listing::{Listing, Partition};
use super::open::Holding;
use super::place::Place;
use super::symbols::SymbolReader;
use crate::data::{
    Block, Column, ColumnType, Dictionary, Field, Frame, Source, Value, Zone, get_or_try, ranges,
};
use crate::runtime::{Context, Result, bail, error};
use crate::store::file;

/// A value that fills many rows is this many of it, repeated.
const FILLER_ROWS: usize = 8 << 10;

pub(super) struct Snapshot {
    /// A parted table's key is the first.
    fields: Arc<[Field]>,
    keys: Option<Column>,
    blocks: Vec<Block>,
    /// For each block, its segment.
    owners: Vec<usize>,
    segments: Vec<OpenSegment>,
    key_fillers: Vec<OnceLock<Column>>,
}

struct OpenSegment {
    first_block: usize,
    /// By the table's columns.
    readers: Vec<Option<ColumnReader>>,
    symbols: Option<Arc<SymbolReader>>,
}

impl OpenSegment {
    fn symbols(&self, reader: &ColumnReader) -> Result<Arc<Dictionary>> {
        let file = self.symbols.as_ref().filter(|_| Column::has_symbols(reader.dtype));
        file.map_or(Ok(Arc::default()), |file| file.symbols().cloned())
    }
}

impl Snapshot {
    pub(super) fn new(place: &Place, listing: &Listing, only: Option<Key>) -> Result<Snapshot> {
        let columns = listing.columns(place)?.ok_or_else(|| error!(Io, "there is no {place}"))?;
        let key = listing.key(place);
        let chosen = listing.partitions.iter().filter(|(key, _)| only.is_none() || **key == only);
        let (keys, partitions): (Vec<Option<Key>>, Vec<&Partition>) = chosen.unzip();
        let keys = key.as_ref().map(|heading| {
            let values = keys.iter().flatten().zip(&partitions);
            let values = values.map(|(key, partition)| key_value(heading, *key, partition));
            Column::from_values(heading.dtype, values.collect::<Result<Vec<_>>>()?)
        });
        let mut snapshot = Snapshot {
            fields: Arc::default(),
            keys: keys.transpose()?,
            blocks: Vec::new(),
            owners: Vec::new(),
            segments: Vec::new(),
            key_fillers: partitions.iter().map(|_| OnceLock::new()).collect(),
        };
        let names =
            key.iter().map(|_| None).chain(columns.iter().map(|heading| Some(&*heading.name)));
        let names: Vec<Option<&str>> = names.collect();
        for (index, symbols) in symbol_readers(place, &partitions)?.into_iter().enumerate() {
            snapshot.add(index, partitions[index], &names, symbols);
        }
        let field = |(column, Heading { name, dtype }): (usize, Heading)| {
            let nullable =
                (0..snapshot.blocks.len()).any(|block| snapshot.nulls(column, block) > 0);
            Field { name, ty: ColumnType::undeclared(dtype, nullable) }
        };
        let fields = key.into_iter().chain(columns).enumerate().map(field).collect();
        Ok(Snapshot { fields, ..snapshot })
    }

    fn add(
        &mut self,
        index: usize,
        partition: &Partition,
        names: &[Option<&str>],
        symbols: Option<Arc<SymbolReader>>,
    ) {
        let Partition { directory, manifest } = partition;
        let by_name: HashMap<&str, usize> =
            manifest.columns.iter().map(|heading| &*heading.name).zip(0..).collect();
        for segment in &manifest.segments {
            let (start, rows) =
                (self.blocks.last().map_or(0, |block| block.rows.end), segment.rows as usize);
            let reader = |name: &Option<&str>| {
                let position = *by_name.get((*name)?)?;
                let (file, dtype) = (segment.file(position)?, manifest.columns[position].dtype);
                Some(ColumnReader::new(directory.path.join(&file.name), dtype, rows, file.clone()))
            };
            let (first_block, readers) = (self.blocks.len(), names.iter().map(reader).collect());
            self.blocks.extend(
                ranges(start..start + rows, BLOCK_ROWS)
                    .map(|rows| Block { rows, partition: index }),
            );
            self.owners.resize(self.blocks.len(), self.segments.len());
            self.segments.push(OpenSegment { first_block, readers, symbols: symbols.clone() });
        }
    }

    /// Takes hold of its files, newest first, so that it keeps them when a commit removes their names.
    pub(super) fn hold(&self, ctx: &Context, holding: Holding) -> Result<()> {
        const FILES_PER_TASK: usize = 256;
        let readers: Vec<_> = self
            .segments
            .iter()
            .rev()
            .flat_map(|segment| segment.readers.iter().flatten())
            .collect();
        let failures = ctx.map(readers.chunks(FILES_PER_TASK), |readers| {
            let wanted =
                readers.iter().take_while(|_| holding == Holding::Copied || file::can_map_ahead());
            Ok(wanted.filter_map(|reader| reader.hold(holding).err()).last())
        })?;
        failures.into_iter().flatten().next().map_or(Ok(()), Err)
    }

    pub(super) fn into_frame(self) -> Frame {
        Frame::of_source(self.fields.clone(), Arc::new(self))
    }

    /// The file that has a block of a column, and the block's number there.
    fn locate(&self, column: usize, block: usize) -> Option<(&OpenSegment, &ColumnReader, usize)> {
        let segment = &self.segments[self.owners[block]];
        Some((segment, segment.readers[column].as_ref()?, block - segment.first_block))
    }

    fn key(&self, column: usize, block: usize) -> Option<Value> {
        self.keys
            .as_ref()
            .filter(|_| column == 0)
            .map(|keys| keys.value(self.blocks[block].partition))
    }

    fn nulls(&self, column: usize, block: usize) -> usize {
        match self.locate(column, block) {
            Some((_, reader, block)) => reader.entry.blocks[block].summary.nulls as usize,
            None if self.keys.is_some() && column == 0 => 0,
            None => self.blocks[block].rows.len(),
        }
    }

    /// Neighbouring blocks of one segment.
    fn run(&self, column: usize, blocks: Range<usize>, nulls: &OnceLock<Column>) -> Result<Column> {
        let dtype = self.fields[column].ty.dtype;
        if let Some((segment, reader, first)) = self.locate(column, blocks.start) {
            return Ok(reader
                .run(first..first + blocks.len(), &segment.symbols(reader)?)?
                .into_text(dtype));
        }
        let rows = self.blocks[blocks.end - 1].rows.end - self.blocks[blocks.start].rows.start;
        let (filler, value, most) = match self.key(column, blocks.start) {
            Some(key) => (&self.key_fillers[self.blocks[blocks.start].partition], key, rows),
            None => (nulls, Value::NULL, FILLER_ROWS),
        };
        let items = std::iter::repeat_n(value, most.clamp(FILLER_ROWS / 8, FILLER_ROWS));
        let filler = get_or_try(filler, || Column::from_values(dtype, items))?;
        let pieces: Vec<_> =
            ranges(0..rows, filler.len()).map(|piece| filler.slice(0..piece.len())).collect();
        Ok(Column::joined(dtype, &pieces))
    }
}

impl Source for Snapshot {
    fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn partitions(&self) -> Option<&Column> {
        self.keys.as_ref()
    }

    fn zone(&self, column: usize, block: usize) -> Zone {
        let range = match self.locate(column, block) {
            Some((_, reader, block)) => reader.entry.blocks[block].summary.range(reader.dtype),
            None => self.key(column, block).map(|key| (key.clone(), key)),
        };
        let nulls = self.nulls(column, block);
        Zone {
            range,
            may_have_nulls: nulls > 0,
            may_have_values: nulls < self.blocks[block].rows.len(),
        }
    }

    fn load(&self, ctx: &Context, column: usize, blocks: &[usize]) -> Result<Column> {
        let located = blocks.iter().filter_map(|&block| self.locate(column, block));
        let unchecked = located.filter(|(_, reader, block)| !reader.is_checked(*block));
        let unchecked =
            unchecked.map(|(segment, reader, block)| Ok((reader, block, segment.symbols(reader)?)));
        ctx.map(unchecked.collect::<Result<Vec<_>>>()?, |(reader, block, symbols)| {
            reader.block(block, &symbols).map(drop)
        })?;

        let nulls = OnceLock::new();
        let runs = blocks.chunk_by(|&a, &b| a + 1 == b && self.owners[a] == self.owners[b]);
        let pieces = runs.map(|run| self.run(column, run[0]..run[0] + run.len(), &nulls));
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        let dictionaries: Vec<_> =
            pieces.iter().filter_map(Column::dictionary).filter(|all| all.len() > 0).collect();
        match &pieces[..] {
            [only] => Ok(only.clone()),
            [first, rest @ ..]
                if dictionaries.iter().any(|other| !Arc::ptr_eq(other, dictionaries[0])) =>
            {
                first.chain(ctx, rest)
            }
            _ => Ok(Column::joined(self.fields[column].ty.dtype, &pieces)),
        }
    }
}

/// A partition that was saved alone may store its key as a column too. They must then agree.
fn key_value(
    heading: &Heading,
    key: Key,
    Partition { directory, manifest }: &Partition,
) -> Result<Value> {
    let (name, dir) = (&heading.name, directory.path.display());
    let Some(value) = key.value(heading.dtype) else {
        bail!(Schema, "the column `{name}` is `{}`, so {dir} cannot be a partition", heading.dtype)
    };
    let differs = |manifest: &Manifest, position: usize| {
        let dtype = manifest.columns[position].dtype;
        let range = key.value(dtype).map(|key| (key.clone(), key));
        let mut blocks = manifest
            .segments
            .iter()
            .filter_map(|segment| segment.file(position))
            .flat_map(|file| &file.blocks);
        blocks.any(|block| {
            block.summary.nulls > 0 || range.is_none() || block.summary.range(dtype) != range
        })
    };
    if manifest.position(name).is_some_and(|position| differs(manifest, position)) {
        bail!(
            Schema,
            "{dir} has a column `{name}` that is not always {key}, the key of its partition"
        );
    }
    Ok(value)
}

/// For each partition, its symbol file. Those that share one share its dictionary.
fn symbol_readers(
    place: &Place,
    partitions: &[&Partition],
) -> Result<Vec<Option<Arc<SymbolReader>>>> {
    let mut files = HashMap::<PathBuf, (Vec<usize>, Vec<&SymbolMark>)>::new();
    for (index, Partition { directory, manifest }) in partitions.iter().enumerate() {
        if let Some(mark) = &manifest.symbols {
            let (users, marks) = files.entry(place.symbol_file(directory, mark)).or_default();
            users.push(index);
            marks.push(mark);
        }
    }
    let mut readers = vec![None; partitions.len()];
    for (path, (users, marks)) in files {
        let reader = Arc::new(SymbolReader::open(&path, &marks)?);
        users.into_iter().for_each(|user| readers[user] = Some(reader.clone()));
    }
    Ok(readers)
}
