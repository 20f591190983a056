//! Gives symbols their codes. Each thread numbers them in its own way, and they are renumbered
//! as the pieces are joined.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::cell::{Cell, GUARD};
use super::records::QUOTE;

/// One thread's codes for one column. A text that fits one or two words is its own key.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    one_word: HashMap<u64, u64>,
    two_words: HashMap<[u64; 2], u64>,
    longer: HashMap<Cow<'a, [u8]>, u64>,
    /// The texts first met in the current piece, in the order of their codes.
    pub(super) fresh: Vec<Cow<'a, [u8]>>,
}

/// The first `len` bytes, fewer than eight, with their number in the last.
#[inline(always)]
fn ending(word: u64, len: usize) -> u64 {
    word & ((1 << (8 * len)) - 1) | (len as u64) << 56
}

impl<'a> Symbols<'a> {
    /// The code of a short cell that has been met before.
    #[inline(always)]
    pub(super) fn find_short(&self, cell: Cell<'a>) -> Option<u64> {
        let (inner, len) = (cell.inner(), cell.inner().raw().len());
        if cell.is_quoted() && inner.raw().contains(&QUOTE) || inner.raw().starts_with(&[GUARD]) {
            return None;
        }
        let [first, second]: [u64; 2] = bytemuck::cast(inner.window::<16>()?);
        match len {
            ..8 => self.one_word.get(&ending(first, len)).copied(),
            8..16 => self.two_words.get(&[first, ending(second, len - 8)]).copied(),
            _ => None,
        }
    }

    pub(super) fn code(&mut self, text: Cow<'a, [u8]>) -> u64 {
        let next = (self.one_word.len() + self.two_words.len() + self.longer.len()) as u64;
        let words = || {
            let mut words = [0; 2];
            bytemuck::bytes_of_mut(&mut words)[..text.len()].copy_from_slice(&text);
            words
        };
        let code = *match text.len() {
            len @ ..8 => self.one_word.entry(ending(words()[0], len)).or_insert(next),
            len @ 8..16 => {
                let [first, second] = words();
                self.two_words.entry([first, ending(second, len - 8)]).or_insert(next)
            }
            _ => self.longer.entry(text.clone()).or_insert(next),
        };
        if code == next {
            self.fresh.push(text);
        }
        code
    }
}
