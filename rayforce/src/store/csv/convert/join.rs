//! Joins one column's parts in the order of the file, as they arrive. Each is copied to its final
//! place while it is still in the cache, and then freed, so a column is never held twice.

use std::borrow::Cow;
use std::collections::BTreeMap;

use arrow_buffer::{BooleanBuffer, Buffer, NullBufferBuilder};

use super::lanes::{Lanes, non_zero};
use super::texts::{JoinedTexts, Texts};
use crate::data::NarrowWords;
use crate::data::word::{Bounds, Width};
use crate::data::{Chunk, Column, ColumnBuilder, DataType, Values};
use crate::runtime::Pile;
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result, bail, error};

/// One column's values from one piece of the file.
pub(in crate::store::csv) struct Part<'a> {
    /// Booleans, numbers, temporal counts, or the symbol codes of the thread that read them.
    pub(super) words: NarrowWords,
    pub(super) texts: Texts,
    pub(super) guids: Vec<[u8; 16]>,
    pub(super) nulls: NullBufferBuilder,
    pub(super) thread: usize,
    /// The symbols that the thread gave codes to here, in the order of those.
    pub(super) fresh: Vec<Cow<'a, [u8]>>,
    /// How much of the file has been read by the end of this piece, up to 1.
    pub(super) progress: f64,
}

impl Part<'_> {
    pub(super) fn new(dtype: DataType) -> Self {
        let (words, nulls) = (NarrowWords::new(dtype), NullBufferBuilder::new(0));
        let (texts, guids, fresh) = Default::default();
        Part { words, texts, guids, nulls, thread: 0, fresh, progress: 1.0 }
    }

    /// Pushes the values of `lanes`, which end this far through the piece.
    pub(super) fn push_words(&mut self, ctx: &Context, lanes: &Lanes, progress: f64) -> Result<()> {
        self.words.push(ctx, &lanes.values[lanes.range()], progress)
    }

    pub(super) fn push_validity(&mut self, lanes: &Lanes, has_nulls: bool) {
        if !has_nulls {
            return self.nulls.append_n_non_nulls(lanes.rows);
        }
        let nulls = vectorized!(non_zero(&lanes.states, lanes.rows));
        for (nulls, start) in nulls.into_iter().zip(lanes.range().step_by(64)) {
            self.nulls.append_word(!nulls, (lanes.rows - start).min(64));
        }
    }
}

pub(in crate::store::csv) struct Joiner<'a> {
    dtype: DataType,
    /// Parts that arrived before their turn, by the number of their piece.
    early: BTreeMap<usize, Part<'a>>,
    next_piece: usize,
    words: NarrowWords,
    nulls: NullBufferBuilder,
    texts: JoinedTexts,
    guids: Pile<[u8; 16]>,
    dictionary: ColumnBuilder,
    last_code: u64,
    /// For each thread, the column's code for each of its own.
    renumberings: Vec<Vec<u32>>,
}

impl<'a> Joiner<'a> {
    pub(in crate::store::csv) fn new(dtype: DataType) -> Joiner<'a> {
        Joiner {
            dtype,
            early: BTreeMap::new(),
            next_piece: 0,
            words: NarrowWords::new(dtype),
            nulls: NullBufferBuilder::new(0),
            texts: JoinedTexts::default(),
            guids: Pile::default(),
            dictionary: ColumnBuilder::new(DataType::Sym),
            last_code: 0,
            renumberings: Vec::new(),
        }
    }

    pub(in crate::store::csv) fn add(
        &mut self,
        ctx: &Context,
        piece: usize,
        part: Part<'a>,
    ) -> Result<()> {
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

    fn append(&mut self, ctx: &Context, part: Part<'a>) -> Result<()> {
        let Part { words, texts, guids, nulls, thread, fresh, progress } = part;
        let rows = nulls.len();
        match nulls.build() {
            Some(nulls) => self.nulls.append_buffer(&nulls),
            None => self.nulls.append_n_non_nulls(rows),
        }
        match self.dtype {
            DataType::Str => self.texts.append(ctx, &texts, progress),
            DataType::Guid => {
                self.guids.grow_at(ctx, rows, progress).map(|room| room.copy_from_slice(&guids))
            }
            DataType::Sym => {
                self.learn(thread, &fresh)?;
                let (codes, bounds) =
                    (&self.renumberings[thread], Bounds::new(0, self.last_code as i64));
                let (width, room) =
                    self.words.extend(ctx, Width::holding(bounds), rows, progress)?;
                words.copy_to(width, room, |code| codes[code as usize].into());
                Ok(())
            }
            _ => self.words.append(ctx, words, progress),
        }
    }

    /// A thread takes its pieces in order, so a symbol is fresh in the first that holds it.
    fn learn(&mut self, thread: usize, fresh: &[Cow<'a, [u8]>]) -> Result<()> {
        self.renumberings.resize_with(self.renumberings.len().max(thread + 1), || vec![0]);
        for text in fresh {
            let code = self.dictionary.intern(text);
            self.last_code = self.last_code.max(code);
            let Ok(code) = u32::try_from(code) else {
                bail!(Limit, "a column has over 2^32 different symbols; read it as `str`");
            };
            self.renumberings[thread].push(code);
        }
        Ok(())
    }

    pub(in crate::store::csv) fn finish(self, ctx: &Context) -> Result<Column> {
        let (len, nulls) = (self.nulls.len(), self.nulls.build());
        let NarrowWords { bytes, width } = self.words;
        let values = match self.dtype {
            _ if len == 0 => return Ok(ColumnBuilder::new(self.dtype).finish()),
            DataType::Str => {
                let (views, heaps) = self.texts.finish();
                let validity = nulls.map_or_else(Buffer::default, |nulls| nulls.inner().sliced());
                let buffers = [vec![views, validity], heaps].concat();
                return Column::from_buffers(self.dtype, len, &buffers, &Default::default())
                    .ok_or_else(|| error!(Io, "the file changed while it was read"));
            }
            DataType::Guid => Values::Guids(self.guids.freeze()),
            DataType::B8 => {
                let bytes = &bytes[..];
                Values::Bits(BooleanBuffer::collect_bool(len, |row| bytes[row] != 0))
            }
            _ => Values::Words(width, bytes.freeze()),
        };
        let dictionary = self.dictionary.finish().dictionary().cloned();
        Column::from_chunks(self.dtype, dictionary, [Chunk::new(len, values, nulls)])
            .scaled_if_exact(ctx)
    }
}
