//! The few loop shapes that kernels on words are made of.

use bytemuck::Pod;

use super::Kernel;
use crate::data::Mask;
use crate::runtime::simd::vectorized;
use crate::runtime::{RayError, Result};

/// What a loop may call on each lane, null or not. It must not panic on any word.
pub(crate) trait Lane: Copy + Send + Sync + 'static {}
impl<F: Copy + Send + Sync + 'static> Lane for F {}

pub(crate) fn map<A: Pod, R: Pod>(f: impl Fn(A) -> R + Lane) -> Kernel {
    Kernel::new(move |call, out| {
        let (a, out) = (call.args[0].words::<A>(), out.words_mut::<R>());
        vectorized!(out.iter_mut().zip(a).for_each(|(out, &a)| *out = f(a)));
    })
}

pub(crate) fn zip<A: Pod, B: Pod, R: Pod>(f: impl Fn(A, B) -> R + Lane) -> Kernel {
    Kernel::new(move |call, out| {
        let (a, b, out) = (call.args[0].words::<A>(), call.args[1].words::<B>(), out.words_mut());
        vectorized!(out.iter_mut().zip(a).zip(b).for_each(|((out, &a), &b)| *out = f(a, b)));
    })
}

/// Like [`zip`], for an `f` that also tells whether it failed. The loop has no branch; only after a
/// failure does it look for a live lane to `blame`. With one argument, `f` gets it twice.
pub(crate) fn checked<A: Pod, B: Pod, R: Pod>(
    f: impl Fn(A, B) -> (R, bool) + Lane,
    blame: impl Fn(A, B) -> RayError + Send + Sync + 'static,
) -> Kernel {
    Kernel::fallible(move |call, out| {
        let (a, b) = (call.args[0].words::<A>(), call.args[call.args.len() - 1].words::<B>());
        let out = out.words_mut::<R>();
        let any_failed = vectorized!({
            let mut any_failed = false;
            for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
                let (result, failed) = f(a, b);
                *out = result;
                any_failed |= failed;
            }
            any_failed
        });
        match any_failed.then(|| call.live.iter().find(|&lane| f(a[lane], b[lane]).1)) {
            Some(Some(lane)) => Err(blame(a[lane], b[lane])),
            _ => Ok(()),
        }
    })
}

/// For work too branchy to vectorize: calls `f` on live lanes only. With one argument, `f` gets it
/// twice.
pub(crate) fn each_live(f: impl Fn(u64, u64) -> Result<u64> + Send + Sync + 'static) -> Kernel {
    Kernel::fallible(move |call, out| {
        let (a, b) = (call.args[0].words(), call.args[call.args.len() - 1].words());
        let out = out.words_mut();
        call.live.iter().try_for_each(|lane| f(a[lane], b[lane]).map(|word| out[lane] = word))
    })
}

/// Writes `a` in the lanes of `mask`, and `b` in the others.
pub(crate) fn blend(mask: &Mask, a: &[u64], b: &[u64], out: &mut [u64]) {
    vectorized!({
        let blocks = out.chunks_mut(64).zip(a.chunks(64)).zip(b.chunks(64));
        for (((out, a), b), &bits) in blocks.zip(&mask.0) {
            for (((out, &a), &b), bit) in out.iter_mut().zip(a).zip(b).zip(&BITS) {
                *out = std::hint::select_unpredictable(bits & bit == 0, b, a);
            }
        }
    });
}

/// Testing one of these is quicker than shifting by the lane.
static BITS: [u64; 64] = {
    let (mut bits, mut at) = ([0; 64], 0);
    while at < 64 {
        (bits[at], at) = (1 << at, at + 1);
    }
    bits
};
