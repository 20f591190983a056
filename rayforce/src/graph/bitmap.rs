//! A set of nodes or edges.

use arrow_buffer::bit_iterator::BitIndexU32Iterator;

#[derive(Clone, Default)]
pub(crate) struct Bitmap(Vec<u64>);

impl Bitmap {
    pub(crate) fn empty(len: usize) -> Bitmap {
        Bitmap(vec![0; len.div_ceil(64)])
    }

    pub(crate) fn of(len: usize, rows: &[u32]) -> Bitmap {
        let mut bitmap = Bitmap::empty(len);
        rows.iter().for_each(|&row| bitmap.set(row, true));
        bitmap
    }

    pub(crate) fn grow(&mut self, len: usize) {
        self.0.resize(len.div_ceil(64), 0);
    }

    #[inline]
    pub(crate) fn has(&self, row: u32) -> bool {
        self.0[row as usize / 64] >> (row % 64) & 1 == 1
    }

    #[inline]
    pub(crate) fn set(&mut self, row: u32, on: bool) {
        let word = &mut self.0[row as usize / 64];
        *word = *word & !(1 << (row % 64)) | u64::from(on) << (row % 64);
    }

    pub(crate) fn intersect(&mut self, other: &Bitmap) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> {
        BitIndexU32Iterator::new(bytemuck::cast_slice(&self.0), 0, self.0.len() * 64)
    }
}
