//! Finds the first row with a key, in columns that keep growing.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, MutexGuard, PoisonError};

use foldhash::quality::RandomState;

use super::word::KeyMap;
use super::{Column, Layout, MORSEL, Vector, morsels, ranges};
use crate::runtime::hints::prefetch;
use crate::runtime::{Context, Result, Scratch};

/// The low bits of a cell hold a row, and the others those of its key's hash.
const ROW_MASK: u64 = (1 << 44) - 1;
/// No row is `ROW_MASK`.
const EMPTY: u64 = u64::MAX;
const ROWS_PER_TASK: usize = 32 * MORSEL;

/// An immutable index of the first rows of some key columns. Null equals null.
#[derive(Clone, Default)]
pub(crate) struct KeyIndex {
    hasher: RandomState,
    key_count: usize,
    /// In row order. Each is more than twice the size of the next, so there are few.
    layers: Vec<Arc<Layer>>,
}

/// A column's promise that it starts with the rows that `index` saw at these places in its key.
#[derive(Clone)]
pub(super) struct Stamp {
    index: Arc<KeyIndex>,
    places: Arc<[usize]>,
}

/// The first of some rows for each key, by linear probing.
struct Layer {
    rows: Range<usize>,
    cells: Scratch<u64>,
}

impl KeyIndex {
    /// An index of all rows, which only the caller holds.
    pub(crate) fn new(ctx: &Context, keys: &[Column]) -> Result<KeyIndex> {
        KeyIndex::default().extended(ctx, keys)
    }

    /// An index of all rows, which stays with the columns. If they have one from before some
    /// appends, only the appended rows are read.
    pub(crate) fn kept(ctx: &Context, keys: &[Column]) -> Result<Arc<KeyIndex>> {
        let index = match KeyIndex::stamped(keys) {
            Some(index) if index.len() == keys[0].len() => return Ok(index),
            known => Arc::new(known.as_deref().cloned().unwrap_or_default().extended(ctx, keys)?),
        };
        for key in keys {
            let places = (0..keys.len()).filter(|&place| Arc::ptr_eq(&keys[place].0, &key.0));
            *key.stamp() = Some(Stamp { index: index.clone(), places: places.collect() });
        }
        Ok(index)
    }

    fn stamped(keys: &[Column]) -> Option<Arc<KeyIndex>> {
        let index = keys[0].stamp().as_ref()?.index.clone();
        let agrees = |(place, key): (usize, &Column)| {
            let stamp = key.stamp();
            stamp
                .as_ref()
                .is_some_and(|s| Arc::ptr_eq(&s.index, &index) && s.places.contains(&place))
        };
        (index.key_count == keys.len() && keys.iter().enumerate().all(agrees)).then_some(index)
    }

    fn len(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.rows.end)
    }

    fn extended(mut self, ctx: &Context, keys: &[Column]) -> Result<KeyIndex> {
        let mut rows = self.len()..keys[0].len();
        while let Some(small) = self.layers.pop_if(|layer| layer.rows.len() <= 2 * rows.len()) {
            rows.start = small.rows.start;
        }
        let cells = ctx.filled(rows.len() + rows.len() / 2 + 1, EMPTY)?;
        let mut layer = Layer { rows: rows.clone(), cells };
        let mut hashes = Hashes::new(&self.hasher, keys);
        for rows in morsels(rows) {
            ctx.check_cancelled()?;
            let hashes = hashes.of(rows.clone());
            layer.prefetch(hashes);
            for (row, &hash) in rows.zip(hashes) {
                if let Err(free) = layer.find(hash, |known| same_key(keys, known, keys, row)) {
                    layer.cells[free] = hash << ROW_MASK.count_ones() | row as u64;
                }
            }
        }
        self.layers.push(Arc::new(layer));
        Ok(KeyIndex { key_count: keys.len(), ..self })
    }

    /// For each row of `wanted`, the first equal row of `keys`, the columns that this indexes.
    pub(crate) fn first_rows(
        &self,
        ctx: &Context,
        keys: &[Column],
        wanted: &[Column],
    ) -> Result<Vec<Option<usize>>> {
        let mut found = vec![None; wanted[0].len()];
        let tasks = ranges(0..found.len(), ROWS_PER_TASK).zip(found.chunks_mut(ROWS_PER_TASK));
        ctx.map(tasks, |(rows, found)| {
            let mut hashes = Hashes::new(&self.hasher, wanted);
            for (rows, found) in morsels(rows).zip(found.chunks_mut(MORSEL)) {
                let hashes = hashes.of(rows.clone());
                for layer in &self.layers {
                    layer.prefetch(hashes);
                    for ((row, &hash), found) in rows.clone().zip(hashes).zip(&mut *found) {
                        let is_it = |known| same_key(keys, known, wanted, row);
                        *found = found.or_else(|| layer.find(hash, is_it).ok());
                    }
                }
            }
            Ok(())
        })?;
        Ok(found)
    }
}

impl Layer {
    #[inline]
    fn home(cells: &[u64], hash: u64) -> usize {
        ((u128::from(hash) * cells.len() as u128) >> 64) as usize
    }

    fn prefetch(&self, hashes: &[u64]) {
        let cells = &*self.cells;
        hashes.iter().for_each(|&hash| prefetch(cells, Layer::home(cells, hash)));
    }

    /// The row with this key, or else the free cell where it belongs.
    #[inline]
    fn find(&self, hash: u64, is_it: impl Fn(usize) -> bool) -> std::result::Result<usize, usize> {
        let (cells, tag) = (&*self.cells, hash << ROW_MASK.count_ones());
        let mut at = Layer::home(cells, hash);
        while cells[at] != EMPTY {
            let row = (cells[at] & ROW_MASK) as usize;
            if cells[at] & !ROW_MASK == tag && is_it(row) {
                return Ok(row);
            }
            at = if at + 1 == cells.len() { 0 } else { at + 1 };
        }
        Err(at)
    }
}

/// Hashes keys a morsel at a time. A symbol is hashed by its text, which no dictionary changes.
struct Hashes<'a> {
    hasher: &'a RandomState,
    keys: &'a [Column],
    vector: Vector<'a>,
    hashes: Vec<u64>,
}

impl<'a> Hashes<'a> {
    fn new(hasher: &'a RandomState, keys: &'a [Column]) -> Hashes<'a> {
        Hashes { hasher, keys, vector: Vector::default(), hashes: Vec::new() }
    }

    fn of(&mut self, rows: Range<usize>) -> &[u64] {
        let Hashes { hasher, keys, vector, hashes } = self;
        hashes.clear();
        hashes.resize(rows.len(), 0);
        for key in *keys {
            key.read(rows.clone(), vector);
            let (layout, map) = (Layout::of(key.dtype()), KeyMap::of(key.dtype()));
            let (words, dictionary) = (vector.words::<u64>(), key.dictionary());
            for (lane, hash) in hashes.iter_mut().enumerate() {
                *hash = match (layout, dictionary) {
                    _ if !vector.valid.get(lane) => hasher.hash_one(*hash),
                    (_, Some(texts)) => hasher.hash_one((*hash, texts.bytes(words[lane] as usize))),
                    (Layout::Bits, _) => hasher.hash_one((*hash, vector.bits.get(lane))),
                    (Layout::Words, _) => hasher.hash_one((*hash, map.key(words[lane]))),
                    _ => hasher.hash_one((*hash, vector.texts.get(lane))),
                };
            }
        }
        hashes
    }
}

fn same_key(ours: &[Column], our_row: usize, theirs: &[Column], their_row: usize) -> bool {
    ours.iter().zip(theirs).all(|(ours, theirs)| {
        if ours.dictionary().is_some() || Layout::of(ours.dtype()) == Layout::Bytes {
            return ours.bytes(our_row) == theirs.bytes(their_row);
        }
        let key = |word| KeyMap::of(ours.dtype()).key(word);
        ours.word(our_row).map(key) == theirs.word(their_row).map(key)
    })
}

impl Column {
    fn stamp(&self) -> MutexGuard<'_, Option<Stamp>> {
        self.0.stamp.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes over the index of a column whose rows this one starts with.
    pub(super) fn inherit_key_index(&self, prefix: &Column) {
        let stamp = prefix.stamp().clone();
        *self.stamp() = stamp;
    }
}
