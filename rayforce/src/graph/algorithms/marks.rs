//! A set of small numbers, as one bit each.

use crate::runtime::{Context, Result};

/// It is a 32nd of the size of one number for each node, so it stays outside the pool.
pub(super) struct Marks(pub(super) Vec<u64>);

impl Marks {
    pub(super) fn none(ctx: &Context, len: usize) -> Result<Marks> {
        ctx.check_room::<u64>(len.div_ceil(64))?;
        Ok(Marks(vec![0; len.div_ceil(64)]))
    }

    pub(super) fn all(ctx: &Context, len: usize) -> Result<Marks> {
        let mut marks = Marks::none(ctx, len)?;
        marks.0[..len / 64].fill(u64::MAX);
        marks.0[len / 64..].fill((1 << (len % 64)) - 1);
        Ok(marks)
    }

    #[inline]
    pub(super) fn has(&self, item: u32) -> bool {
        self.0[item as usize / 64] >> (item % 64) & 1 == 1
    }

    #[inline]
    pub(super) fn add(&mut self, item: u32) {
        self.0[item as usize / 64] |= 1 << (item % 64);
    }

    #[inline]
    pub(super) fn add_if(&mut self, item: u32, condition: bool) {
        self.0[item as usize / 64] |= u64::from(condition) << (item % 64);
    }

    #[inline]
    pub(super) fn remove(&mut self, item: u32) {
        self.0[item as usize / 64] &= !(1 << (item % 64));
    }

    /// Removes and gives the least item that is `from` or more.
    #[inline]
    pub(super) fn take_from(&mut self, from: u32) -> Option<u32> {
        let mut at = from as usize / 64;
        let mut word = self.0.get(at)? & u64::MAX << (from % 64);
        while word == 0 {
            at += 1;
            word = *self.0.get(at)?;
        }
        let item = at as u32 * 64 + word.trailing_zeros();
        self.remove(item);
        Some(item)
    }
}

/// The places of a word's ones, from the lowest.
#[inline]
pub(super) fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros());
        word &= word.wrapping_sub(1);
        place
    })
}
