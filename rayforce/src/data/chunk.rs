//! An immutable run of a column's rows, in Arrow's layout.

use std::sync::{Arc, OnceLock};

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};

use super::text::TextViews;
use super::word::{Stored, Width, with_width};
use super::{Column, Scale, Stats, Value};

pub(crate) struct Chunk {
    pub(super) len: usize,
    pub(super) values: Values,
    /// `None` when there are no nulls. The value of a null row is arbitrary.
    pub(super) nulls: Option<NullBuffer>,
    /// Computed on first use. A chunk never changes, so they stay true.
    pub(super) stats: OnceLock<Stats>,
    pub(super) nesting: OnceLock<usize>,
    pub(super) longest_text: OnceLock<usize>,
}

#[derive(Clone)]
pub(crate) enum Values {
    Bits(BooleanBuffer),
    /// Integers may be narrower than their column's type.
    Words(Width, Buffer),
    /// Floats, as a chunk of integers of at most 32 bits.
    Scaled(Arc<Chunk>, Scale),
    Guids(Buffer),
    Texts(TextViews),
    /// Row `i` is the items from `offsets[i]` to `offsets[i + 1]`.
    Lists {
        offsets: ScalarBuffer<i64>,
        items: Column,
    },
    Mixed(Arc<[Value]>),
}

const GUID_BYTES: usize = 16;

impl Chunk {
    pub(crate) fn new(len: usize, values: Values, nulls: Option<NullBuffer>) -> Chunk {
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
        let (stats, nesting, longest_text) = Default::default();
        Chunk { len, values, nulls, stats, nesting, longest_text }
    }

    /// Its words or units, as they are stored.
    #[inline]
    pub(super) fn stored(&self) -> Option<(Width, &Buffer)> {
        match &self.values {
            Values::Words(width, words) => Some((*width, words)),
            Values::Scaled(units, _) => units.stored(),
            _ => None,
        }
    }

    pub(super) fn null_count(&self) -> usize {
        self.nulls.as_ref().map_or(0, NullBuffer::null_count)
    }

    #[inline]
    pub(super) fn is_valid(&self, row: usize) -> bool {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
    }

    #[inline]
    pub(super) fn word(&self, row: usize) -> u64 {
        match &self.values {
            Values::Bits(bits) => bits.value(row).into(),
            Values::Words(width, words) => {
                with_width!(width, T => words.typed_data::<T>()[row].widen())
            }
            Values::Scaled(units, scale) => scale.float(units.word(row) as i64 as f64).to_bits(),
            _ => 0,
        }
    }

    #[inline]
    pub(super) fn bytes(&self, row: usize) -> &[u8] {
        match &self.values {
            Values::Guids(bytes) => &bytes[row * GUID_BYTES..][..GUID_BYTES],
            Values::Texts(texts) => texts.get(row),
            _ => &[],
        }
    }

    pub(super) fn boxed(&self, row: usize) -> Value {
        match &self.values {
            Values::Lists { offsets, items } => {
                Value::Vector(items.slice(offsets[row] as usize..offsets[row + 1] as usize))
            }
            Values::Mixed(values) => values[row].clone(),
            _ => Value::NULL,
        }
    }

    pub(super) fn slice(&self, start: usize, len: usize) -> Chunk {
        let part = |bytes: &Buffer, size: usize| bytes.slice_with_length(start * size, len * size);
        let values = match &self.values {
            Values::Bits(bits) => Values::Bits(bits.slice(start, len)),
            Values::Words(width, words) => Values::Words(*width, part(words, width.bytes())),
            Values::Scaled(units, scale) => Values::Scaled(units.slice(start, len).into(), *scale),
            Values::Guids(bytes) => Values::Guids(part(bytes, GUID_BYTES)),
            Values::Texts(texts) => Values::Texts(texts.slice(start, len)),
            Values::Lists { offsets, items } => {
                Values::Lists { offsets: offsets.slice(start, len + 1), items: items.clone() }
            }
            Values::Mixed(values) => Values::Mixed(values[start..start + len].into()),
        };
        Chunk::new(len, values, self.nulls.as_ref().map(|nulls| nulls.slice(start, len)))
    }
}
