//! Errors, threads, the buffer pool and cancellation.

mod context;
mod error;
pub(crate) mod hints;
mod pool;
mod scratch;
mod shared;
pub(crate) mod simd;
mod threads;

pub use context::CancelToken;
pub(crate) use context::Context;
pub use error::{ErrorKind, RayError, Result};
pub(crate) use error::{bail, error};
pub(crate) use scratch::Scratch;
pub(crate) use shared::shared;
pub use threads::{Runtime, RuntimeBuilder};
