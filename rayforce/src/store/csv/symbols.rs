//! Gives symbols their codes. Each thread numbers them in its own way, and they are renumbered
//! as the pieces are joined.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::cell::Cell;

/// A text of up to this many bytes is its own key, with its length in the last byte.
const SHORT: usize = 15;

/// One thread's codes for one column.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    short: HashMap<(u64, u64), u64>,
    long: HashMap<Cow<'a, [u8]>, u64>,
    /// The texts first met in the current piece, in the order of their codes.
    pub(super) fresh: Vec<Cow<'a, [u8]>>,
}

#[inline(always)]
fn short_key(window: [u8; 16], len: usize) -> (u64, u64) {
    let key = u128::from_le_bytes(window) & ((1 << (8 * len)) - 1) | (len as u128) << (8 * SHORT);
    (key as u64, (key >> 64) as u64)
}

impl<'a> Symbols<'a> {
    /// The code of a short unquoted cell that has been met before.
    #[inline(always)]
    pub(super) fn find_short(&self, cell: Cell<'a>) -> Option<u64> {
        let len = cell.raw().len();
        if len > SHORT || cell.is_quoted() {
            return None;
        }
        self.short.get(&short_key(cell.window()?, len)).copied()
    }

    pub(super) fn code(&mut self, text: Cow<'a, [u8]>) -> u64 {
        let next = (self.short.len() + self.long.len()) as u64;
        let code = if text.len() <= SHORT {
            let mut window = [0; 16];
            window[..text.len()].copy_from_slice(&text);
            *self.short.entry(short_key(window, text.len())).or_insert(next)
        } else {
            *self.long.entry(text.clone()).or_insert(next)
        };
        if code == next {
            self.fresh.push(text);
        }
        code
    }
}
