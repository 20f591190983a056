//! Picks vector instructions at run time. NEON needs no picking: every AArch64 build has it.

/// Runs `body` compiled for the widest instructions that this processor has.
/// A debug build vectorizes nothing, so there it is compiled once.
#[cfg_attr(
    not(debug_assertions),
    multiversion::multiversion(targets(
        "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+bmi1+bmi2+lzcnt+popcnt",
        "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt",
    ))
)]
pub(crate) fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// Compiles a loop once per instruction set. Only inlined code gains, so keep calls out of it,
/// and write a long body in a `for` loop and not a closure.
macro_rules! vectorized {
    ($body:expr) => {
        $crate::runtime::simd::dispatch(
            #[inline(always)]
            move || $body,
        )
    };
}

pub(crate) use vectorized;
