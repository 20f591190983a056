//! The memory of one morsel of words. Each thread keeps what it frees, since allocating and zeroing
//! it would cost a small query more than its kernels do.

use std::cell::RefCell;

use super::MORSEL;

/// What a thread keeps at most: 512 KiB.
const MOST_SPARE: usize = 64;

#[repr(align(64))]
struct AlignedWords([u64; MORSEL]);

thread_local! {
    #[allow(clippy::vec_box, reason = "they are handed out without moving")]
    static SPARE: RefCell<Vec<Box<AlignedWords>>> = const { RefCell::new(Vec::new()) };
}

/// It takes its memory when it is first written, and that holds whatever was there before.
#[derive(Default)]
pub(crate) struct Register(Option<Box<AlignedWords>>);

impl Register {
    #[inline]
    pub(crate) fn words(&self) -> &[u64; MORSEL] {
        // A kernel that makes every lane null may never write.
        static UNWRITTEN: AlignedWords = AlignedWords([0; MORSEL]);
        &self.0.as_deref().unwrap_or(&UNWRITTEN).0
    }

    #[inline]
    pub(crate) fn words_mut(&mut self) -> &mut [u64; MORSEL] {
        &mut self.0.get_or_insert_with(take).0
    }
}

#[inline(never)]
fn take() -> Box<AlignedWords> {
    let spare = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
    spare.unwrap_or_else(|| Box::new(AlignedWords([0; MORSEL])))
}

impl Drop for Register {
    #[inline]
    fn drop(&mut self) {
        if let Some(words) = self.0.take() {
            _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() < MOST_SPARE {
                    spare.push(words);
                }
            });
        }
    }
}
