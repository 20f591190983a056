//! One morsel of one column, in the form that kernels compute on.

use bytemuck::Pod;

use super::{DataType, Mask, Register, Texts, Value};
use crate::runtime::compress::compress;

/// Which lanes of a [`Vector`] hold a type's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Bits,
    /// Numbers, temporal counts and symbol codes.
    Words,
    /// Strings and guids.
    Bytes,
    /// Lists.
    Boxed,
}

impl Layout {
    pub(crate) fn of(dtype: DataType) -> Layout {
        match dtype {
            DataType::B8 => Layout::Bits,
            DataType::Str | DataType::Guid => Layout::Bytes,
            DataType::Any | DataType::List(_) => Layout::Boxed,
            _ => Layout::Words,
        }
    }
}

/// A register: up to a morsel of values, which may borrow from columns that live for `'a`. It keeps
/// its allocations from morsel to morsel. A null lane holds an arbitrary value.
#[derive(Default)]
pub(crate) struct Vector<'a> {
    len: usize,
    /// The lanes that are not null. None is past `len`.
    pub(crate) valid: Mask,
    pub(crate) bits: Mask,
    pub(crate) texts: Texts<'a>,
    pub(crate) values: Vec<Value>,
    lent_words: Option<&'a [u64]>,
    own_words: Register,
}

impl<'a> Vector<'a> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Starts `len` valid lanes, which the caller then writes.
    #[inline]
    pub(crate) fn reset(&mut self, len: usize) {
        self.resize_constant(len, true);
        self.lent_words = None;
        self.texts.clear();
        self.values.clear();
    }

    /// Changes the length of a vector that [`Self::splat`] filled.
    #[inline]
    pub(crate) fn resize_constant(&mut self, len: usize, valid: bool) {
        self.len = len;
        self.valid = if valid { Mask::first(len) } else { Mask::NONE };
    }

    #[inline]
    pub(crate) fn has_nulls(&self) -> bool {
        self.valid != Mask::first(self.len)
    }

    /// The lanes that are true, and not null.
    #[inline]
    pub(crate) fn truths(&self) -> Mask {
        self.bits & self.valid
    }

    /// Its words, as `u64`, `i64` or `f64`.
    #[inline]
    pub(crate) fn words<T: Pod>(&self) -> &[T] {
        let own = || &self.own_words.words()[..];
        bytemuck::cast_slice(&self.lent_words.unwrap_or_else(own)[..self.len])
    }

    /// Its own words, to be written. They hold whatever was there before.
    #[inline]
    pub(crate) fn words_mut<T: Pod>(&mut self) -> &mut [T] {
        self.lent_words = None;
        bytemuck::cast_slice_mut(&mut self.own_words.words_mut()[..self.len])
    }

    #[inline]
    pub(crate) fn lend_words(&mut self, words: &'a [u64]) {
        self.lent_words = Some(words);
    }

    /// Fills `len` lanes with one value of the given type. A symbol is filled in as text.
    pub(crate) fn splat(&mut self, value: &'a Value, layout: Layout, len: usize) {
        self.reset(len);
        self.resize_constant(len, !value.is_null());
        match layout {
            Layout::Bits => {
                self.bits = if value.word() == Some(1) { Mask::ALL } else { Mask::NONE }
            }
            Layout::Words => self.words_mut().fill(value.word().unwrap_or(0)),
            Layout::Bytes => (0..len).for_each(|_| self.texts.lend(value.bytes().unwrap_or(&[]))),
            Layout::Boxed => self.values.resize(len, value.clone()),
        }
    }

    /// Keeps only the lanes of `mask`, which `lanes` lists.
    pub(crate) fn retain(&mut self, mask: &Mask, lanes: &[u16], layout: Layout) {
        self.valid =
            if self.has_nulls() { self.valid.compressed(mask) } else { Mask::first(lanes.len()) };
        match layout {
            Layout::Bits => self.bits = self.bits.compressed(mask),
            Layout::Words => {
                let mut kept = Register::default();
                compress(self.words::<u64>(), &mask.0, kept.words_mut());
                (self.own_words, self.lent_words) = (kept, None);
            }
            Layout::Bytes => self.texts.retain(lanes),
            Layout::Boxed => {
                let moves = lanes.iter().map(|&lane| usize::from(lane)).enumerate();
                moves.for_each(|(to, from)| self.values.swap(to, from));
            }
        }
        self.len = lanes.len();
    }

    /// Takes the words of another vector, without copying those that it was lent.
    #[inline]
    pub(crate) fn copy_words(&mut self, other: &Vector<'a>) {
        match other.lent_words {
            Some(words) => self.lend_words(words),
            None => self.words_mut::<u64>().copy_from_slice(other.words()),
        }
    }

    /// About the memory that its lanes take in a column.
    pub(crate) fn bytes_when_stored(&self, layout: Layout) -> usize {
        let of_lane = |lane: usize| match (layout, self.values.get(lane)) {
            (Layout::Bytes, _) => self.texts.get(lane).len(),
            (_, Some(Value::Vector(items))) => 8 * items.len(),
            _ => 0,
        };
        match layout {
            Layout::Bits => self.len / 8,
            _ => 16 * self.len + self.valid.iter().map(of_lane).sum::<usize>(),
        }
    }

    /// One lane of a vector of this type. Symbols must have been turned into text.
    pub(crate) fn value(&self, lane: usize, dtype: DataType) -> Value {
        match Layout::of(dtype) {
            _ if !self.valid.get(lane) => Value::Null(dtype),
            _ if dtype == DataType::Sym => Value::from_bytes(dtype, self.texts.get(lane)),
            Layout::Bits => Value::B8(self.bits.get(lane)),
            Layout::Words => Value::from_word(dtype, self.words()[lane]),
            Layout::Bytes => Value::from_bytes(dtype, self.texts.get(lane)),
            Layout::Boxed => self.values[lane].clone(),
        }
    }
}
