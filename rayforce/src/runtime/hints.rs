//! Tells the processor what memory is wanted next, and the allocator what is not.

#![allow(unsafe_code)]

const CACHE_LINE: usize = 64;
pub(super) const HUGE_PAGE: usize = 2 << 20;

/// Starts to load `items[index]` into the cache. The index may be out of range.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults or changes memory.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

/// Starts to load all of `bytes`.
#[inline]
pub(crate) fn prefetch_all(bytes: &[u8]) {
    (0..bytes.len()).step_by(CACHE_LINE).for_each(|at| prefetch(bytes, at));
}

/// Writes a large buffer from front to back without first loading it into the cache, which would be
/// a third of the traffic. It borrows the buffer until all that it wrote can be seen.
pub(crate) struct PastCache<'b>(&'b mut [u8]);

impl<'b> PastCache<'b> {
    pub(crate) fn new(buffer: &'b mut [u8]) -> Self {
        PastCache(buffer)
    }

    /// The next bytes, to be written in the usual way.
    pub(crate) fn claim(&mut self, len: usize) -> &mut [u8] {
        self.0.split_off_mut(..len).expect("the buffer has room")
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        stream(bytes, self.claim(bytes.len()));
    }
}

impl Drop for PastCache<'_> {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence()
        }
    }
}

fn stream(from: &[u8], to: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_stream_si128};
        let head = to.as_ptr().align_offset(CACHE_LINE).min(to.len());
        let tail = head + (to.len() - head) / CACHE_LINE * CACHE_LINE;
        to[..head].copy_from_slice(&from[..head]);
        to[tail..].copy_from_slice(&from[tail..]);
        let pairs = to[head..tail].chunks_exact_mut(16).zip(from[head..tail].chunks_exact(16));
        // SAFETY: every x86-64 processor has SSE2. Each chunk is 16 bytes, and those of `to` are
        // aligned. `PastCache` fences before any other access to them.
        unsafe {
            for (to, from) in pairs {
                _mm_stream_si128(
                    to.as_mut_ptr().cast::<__m128i>(),
                    _mm_loadu_si128(from.as_ptr().cast()),
                );
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    to.copy_from_slice(from);
}

/// Asks Linux to back the unused room of a vector with huge pages, which are quicker to fault in.
pub(crate) fn prefer_huge_pages<T>(_items: &mut Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        let room = _items.spare_capacity_mut().as_mut_ptr_range();
        let [start, end] = [room.start, room.end].map(|end| end.cast::<u8>());
        let skipped = start.align_offset(HUGE_PAGE);
        let len = (end.addr() - start.addr()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies within the vector's room, and this advice changes no byte.
            unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
}

/// Asks glibc to give its free pages back. Other allocators do that unasked.
pub(super) fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: any thread may call it at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}
