//! Lets threads write to scattered places of one buffer.

#![allow(unsafe_code)]

use std::sync::atomic::AtomicU32;

/// The same memory, which any thread may now store to.
pub(crate) fn shared(items: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the two types have one layout, and the exclusive borrow keeps every access atomic for
    // as long as the result lives.
    unsafe { &*(std::ptr::from_mut(items) as *const [AtomicU32]) }
}
