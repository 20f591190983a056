//! A part of a memory mapping that only its holder may touch.

#![allow(unsafe_code)]

use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};

use super::{Result, error};

/// No two overlap, since one is only ever made by a new mapping, a split or a join.
pub(super) struct Extent {
    mapping: Arc<MmapRaw>,
    start: usize,
    len: usize,
}

impl Extent {
    pub(super) fn map(len: usize, wants_huge_pages: bool) -> Result<Extent> {
        let mapping = MmapMut::map_anon(len)
            .map_err(|cause| error!(Limit, "cannot allocate {len} bytes: {cause}"))?;
        // Only a hint: without huge pages it still works.
        #[cfg(target_os = "linux")]
        let _ = wants_huge_pages.then(|| mapping.advise(memmap2::Advice::HugePage));
        Ok(Extent { mapping: Arc::new(mapping.into()), start: 0, len })
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn address(&self) -> usize {
        self.mapping.as_ptr().addr() + self.start
    }

    pub(super) fn is_whole(&self) -> bool {
        self.len == self.mapping.len()
    }

    pub(super) fn precedes(&self, next: &Extent) -> bool {
        Arc::ptr_eq(&self.mapping, &next.mapping) && self.start + self.len == next.start
    }

    pub(super) fn join(&mut self, next: Extent) {
        assert!(self.precedes(&next));
        self.len += next.len;
    }

    /// Takes off its first `len` bytes.
    pub(super) fn split_first(&mut self, len: usize) -> Extent {
        let first = Extent { mapping: self.mapping.clone(), start: self.start, len };
        self.len = self.len.checked_sub(len).expect("it has that many bytes");
        self.start += len;
        first
    }

    /// Gives its pages back to the system. It can still be used.
    pub(super) fn release(&mut self) {
        #[cfg(unix)]
        // SAFETY: the range is this extent's, of which nothing is borrowed. It starts and ends at
        // multiples of 64 KiB, so the advice reaches no other page.
        unsafe {
            assert!((self.start | self.len).is_multiple_of(GRAIN));
            _ = self.mapping.unchecked_advise_range(
                memmap2::UncheckedAdvice::DontNeed,
                self.start,
                self.len,
            );
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: the range lies in the mapping, which is initialized and which `self` keeps alive.
        unsafe { std::slice::from_raw_parts(self.mapping.as_ptr().add(self.start), self.len) }
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and no other extent has any of these bytes.
        unsafe {
            std::slice::from_raw_parts_mut(self.mapping.as_mut_ptr().add(self.start), self.len)
        }
    }
}

/// Extents are multiples of this, which is one of any page size.
pub(super) const GRAIN: usize = 64 << 10;
