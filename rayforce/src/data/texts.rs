//! The byte strings of one morsel.

use memchr::memmem::Finder;

use super::Mask;
use super::text::{INLINE, Views, view_of};
use crate::runtime::simd::vectorized;

/// Pushed in lane order. Those of a `Str` are UTF-8.
#[derive(Default)]
pub(crate) struct Texts<'a> {
    /// Set instead of `pieces` if they are consecutive rows of a chunk.
    stored: Option<Views<'a>>,
    pieces: Vec<Piece<'a>>,
    own: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Piece<'a> {
    Lent(&'a [u8]),
    Own { start: usize, end: usize },
}

impl<'a> Texts<'a> {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.stored = None;
        self.pieces.clear();
        self.own.clear();
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> &[u8] {
        match self.piece(lane) {
            Piece::Lent(bytes) => bytes,
            Piece::Own { start, end } => &self.own[start..end],
        }
    }

    #[inline(always)]
    fn piece(&self, lane: usize) -> Piece<'a> {
        match self.stored {
            Some(views) => Piece::Lent(views.get(lane)),
            None => self.pieces[lane],
        }
    }

    #[inline]
    pub(crate) fn str(&self, lane: usize) -> &str {
        std::str::from_utf8(self.get(lane)).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn lend(&mut self, bytes: &'a [u8]) {
        self.pieces.push(Piece::Lent(bytes));
    }

    /// Makes these all of its lanes.
    pub(super) fn lend_all(&mut self, views: Views<'a>) {
        self.stored = Some(views);
    }

    /// Pushes whatever `write` appends to the buffer.
    #[inline]
    pub(crate) fn push_with<R>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let start = self.own.len();
        let result = write(&mut self.own);
        self.pieces.push(Piece::Own { start, end: self.own.len() });
        result
    }

    #[inline]
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.push_with(|own| own.extend_from_slice(bytes));
    }

    /// Pushes a lane of `other`, without copying if it is lent.
    #[inline]
    pub(crate) fn push_from(&mut self, other: &Texts<'a>, lane: usize) {
        match other.piece(lane) {
            Piece::Lent(bytes) => self.lend(bytes),
            Piece::Own { .. } => self.push(other.get(lane)),
        }
    }

    pub(super) fn retain(&mut self, lanes: &[u16]) {
        let lanes = lanes.iter().map(|&lane| usize::from(lane));
        match self.stored.take() {
            Some(views) => self.pieces.extend(lanes.map(|lane| Piece::Lent(views.get(lane)))),
            None => lanes.enumerate().for_each(|(to, from)| self.pieces.swap(to, from)),
        }
    }

    /// Those of `lanes` whose text passes a test.
    #[inline(always)]
    pub(crate) fn passing(&self, lanes: Mask, mut test: impl FnMut(usize, &[u8]) -> bool) -> Mask {
        let mut passed = Mask::NONE;
        for (block, (passed, mut left)) in passed.0.iter_mut().zip(lanes.0).enumerate() {
            while left != 0 {
                let bit = left.trailing_zeros() as usize;
                *passed |= u64::from(test(64 * block + bit, self.get(64 * block + bit))) << bit;
                left &= left - 1;
            }
        }
        passed
    }

    /// Which of `len` lanes are this text.
    pub(crate) fn equal_to(&self, len: usize, text: &[u8]) -> Mask {
        let alike = match (self.stored.map(Views::as_words), view_of(text)) {
            (Some(views), Ok(whole)) => {
                let [head, rest]: [u64; 2] = bytemuck::cast(whole);
                return Mask::of_items(views, views, move |view, _| {
                    (view[0] ^ head) | (view[1] ^ rest) == 0
                });
            }
            (Some(views), Err(head)) => {
                Mask::of_items(views, views, move |view, _| view[0] == head)
            }
            (None, _) => Mask::first(len),
        };
        self.passing(alike, |_, found| same_bytes(found, text))
    }

    /// Which of `len` lanes start with this text.
    pub(crate) fn starting_with(&self, len: usize, start: &[u8]) -> Mask {
        let alike = self.stored.map_or(Mask::first(len), |stored| {
            // A view has the first four bytes.
            let known = start.iter().take(4).rev();
            let (bytes, bits) = known.fold((0, 0), |(bytes, bits), &byte| {
                (bytes << 8 | u64::from(byte), bits << 8 | 0xff)
            });
            let views = stored.as_words();
            Mask::of_items(views, views, move |view, _| view[0] >> 32 & bits == bytes)
        });
        self.passing(alike, |_, text| {
            text.get(..start.len()).is_some_and(|head| same_bytes(head, start))
        })
    }

    /// Writes the eight bytes of each lane that start at `8 * word`, padded with zeros. If `is_last`,
    /// the highest is instead the text's length, up to 255.
    pub(crate) fn write_words(&self, word: usize, is_last: bool, out: &mut [u64]) {
        let (bytes, lengths) = if is_last { (u64::MAX >> 8, u64::MAX) } else { (u64::MAX, 0) };
        let finish = move |word: u64, len: u64| word & bytes | len << 56 & lengths;
        let views = self.stored.map_or(&[][..], Views::as_words);
        if !views.is_empty() && word < 2 {
            let pairs = out.iter_mut().zip(views);
            let longest = vectorized!(pairs.fold(0, |longest, (out, &[head, rest])| {
                *out = finish(if word == 0 { head >> 32 | rest << 32 } else { rest >> 32 }, head);
                longest.max(head as u32)
            }));
            if longest as usize <= INLINE {
                return;
            }
        }
        for (lane, out) in out.iter_mut().enumerate() {
            let text = self.get(lane);
            let end = text.len().min(8 * word + 8);
            let own = match text[..end].last_chunk() {
                Some(&last) => u64::from_le_bytes(last)
                    .unbounded_shr((8 * (8 * word + 8 - end)).min(64) as u32),
                None if word == 0 => view_of(text).map_or(0, |view| (view >> 32) as u64),
                None => 0,
            };
            *out = finish(own, text.len().min(255) as u64);
        }
    }

    /// The whole view of a lane, if its text is short enough to lie in it.
    #[inline(always)]
    pub(crate) fn short(&self, lane: usize) -> Option<[u64; 2]> {
        match self.stored {
            Some(stored) => {
                Some(stored.as_words()[lane]).filter(|view| view[0] as u32 as usize <= INLINE)
            }
            None => view_of(self.get(lane)).ok().map(bytemuck::cast),
        }
    }

    /// Of `len` lanes, at least those that hold what `finder` looks for.
    pub(crate) fn may_hold(&self, len: usize, finder: &Finder<'_>) -> Mask {
        self.stored.map_or(Mask::first(len), |stored| stored.may_hold(finder))
    }
}

/// `a == b`, with no call for short texts.
#[inline(always)]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    match a.len() {
        len if len != b.len() => false,
        ..4 => a.iter().zip(b).all(|(a, b)| a == b),
        4..8 => ends::<4>(a, b),
        8..16 => ends::<8>(a, b),
        16..=32 => ends::<16>(a, b),
        _ => a == b,
    }
}
