//! Joins one column's parts in the order of the file, as they arrive. Each is copied to its final
//! place while it is still in the cache, and then freed, so a column is never held twice.

use std::borrow::Cow;
use std::collections::BTreeMap;

use arrow_buffer::NullBufferBuilder;

use crate::data::word::{self, Bounds, Stored, Width, with_width};
use crate::data::{Chunk, Column, ColumnBuilder, DataType, Layout, MORSEL, Values};
use crate::runtime::{Context, Result, Scratch};

/// One column's values from one piece of the file.
pub(super) struct Part<'a> {
    /// Numbers, temporal counts, or the symbol codes of the thread that read them.
    pub(super) words: Vec<u64>,
    /// The positions in `words` that are null, in order.
    pub(super) null_words: Vec<usize>,
    /// The values of a type that is not held in words.
    pub(super) others: Column,
    pub(super) thread: usize,
    /// The symbols that the thread first met here, in the order of its codes.
    pub(super) fresh: Vec<Cow<'a, [u8]>>,
    /// How much of the file has been read by the end of this piece, up to 1.
    pub(super) progress: f64,
}

pub(super) struct Joiner<'a> {
    dtype: DataType,
    /// Parts that arrived before their turn, by the number of their piece.
    early: BTreeMap<usize, Part<'a>>,
    next_piece: usize,
    words: NarrowWords,
    nulls: NullBufferBuilder,
    others: Vec<Column>,
    dictionary: ColumnBuilder,
    /// For each thread, the column's code for each of its own.
    renumberings: Vec<Vec<u64>>,
}

impl<'a> Joiner<'a> {
    pub(super) fn new(dtype: DataType, threads: usize) -> Joiner<'a> {
        let width = if dtype.is_float() { Width::natural(dtype) } else { Width::U8 };
        Joiner {
            dtype,
            early: BTreeMap::new(),
            next_piece: 0,
            words: NarrowWords { bytes: Scratch::default(), width, len: 0 },
            nulls: NullBufferBuilder::new(0),
            others: Vec::new(),
            dictionary: ColumnBuilder::new(DataType::Sym),
            renumberings: vec![Vec::new(); threads],
        }
    }

    pub(super) fn add(&mut self, ctx: &Context, piece: usize, part: Part<'a>) -> Result<()> {
        if piece != self.next_piece {
            self.early.insert(piece, part);
            return Ok(());
        }
        let mut next = Some(part);
        while let Some(part) = next {
            self.append(ctx, part)?;
            self.next_piece += 1;
            next = self.early.remove(&self.next_piece);
        }
        Ok(())
    }

    fn append(&mut self, ctx: &Context, mut part: Part<'a>) -> Result<()> {
        if Layout::of(self.dtype) != Layout::Words {
            self.others.push(part.others);
            return Ok(());
        }
        if self.dtype == DataType::Sym {
            // A thread takes its pieces in order, so a symbol is fresh in the first that holds it.
            let renumbering = &mut self.renumberings[part.thread];
            renumbering.extend(part.fresh.iter().map(|text| self.dictionary.intern(text)));
            for code in &mut part.words {
                *code = renumbering.get(*code as usize).copied().unwrap_or(0);
            }
        }
        let before = self.nulls.len();
        for position in part.null_words {
            self.nulls.append_n_non_nulls(before + position - self.nulls.len());
            self.nulls.append_null();
        }
        self.nulls.append_n_non_nulls(before + part.words.len() - self.nulls.len());
        let bounds = match self.dtype.is_float() {
            true => None,
            false => Bounds::of_words(bytemuck::cast_slice(&part.words)),
        };
        let width = bounds.map_or(self.words.width, Width::holding).max(self.words.width);
        self.words.reserve(ctx, width, part.words.len(), part.progress)?;
        self.words.extend(&part.words);
        Ok(())
    }

    pub(super) fn finish(self, ctx: &Context) -> Result<Column> {
        if let Some((first, rest)) = self.others.split_first() {
            return first.chain(ctx, rest)?.contiguous(ctx);
        }
        let NarrowWords { mut bytes, width, len } = self.words;
        bytes.truncate(len * width.bytes());
        let chunk = Chunk::new(len, Values::Words(width, bytes.freeze()), self.nulls.build());
        Ok(Column::from_chunks(self.dtype, self.dictionary.finish().dictionary().cloned(), [chunk]))
    }
}

/// Words in the least width that holds all of them so far.
struct NarrowWords {
    bytes: Scratch<u8>,
    width: Width,
    len: usize,
}

impl NarrowWords {
    /// Makes room for `more` words at this width and, if it must move, for the rest of the file.
    fn reserve(&mut self, ctx: &Context, width: Width, more: usize, progress: f64) -> Result<()> {
        const MARGIN: f64 = 1.125;
        let needed = self.len + more;
        if width == self.width && needed * width.bytes() <= self.bytes.len() {
            return Ok(());
        }
        let rest = needed as f64 * (1.0 - progress) / progress * MARGIN;
        let bytes = ctx.scratch((needed + rest as usize) * width.bytes())?;
        let old = std::mem::replace(self, NarrowWords { bytes, width, len: 0 });
        let mut words = Vec::new();
        for bytes in old.bytes[..old.len * old.width.bytes()].chunks(MORSEL * old.width.bytes()) {
            words.clear();
            with_width!(old.width, T => {
                words.extend(bytemuck::cast_slice::<u8, T>(bytes).iter().map(|word| word.widen()));
            });
            self.extend(&words);
        }
        Ok(())
    }

    fn extend(&mut self, words: &[u64]) {
        let size = self.width.bytes();
        word::store(words, self.width, &mut self.bytes[self.len * size..][..words.len() * size]);
        self.len += words.len();
    }
}
