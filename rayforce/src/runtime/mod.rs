//! Errors, threads, the buffer pool and cancellation.

mod compress;
mod context;
mod controls;
mod dot;
mod error;
mod helpers;
pub(crate) mod hints;
mod meter;
mod pool;
mod scratch;
mod shared;
pub(crate) mod simd;
mod threads;

pub(crate) use compress::Compressor;
pub(crate) use context::Context;
pub(crate) use controls::Controls;
pub use controls::{CancelToken, Progress};
pub(crate) use dot::ByteProduct;
pub use error::{ErrorKind, Location, RayError, Result};
pub(crate) use error::{bail, error};
pub(crate) use meter::{Charge, Growth, Meter};
pub(crate) use scratch::Scratch;
pub(crate) use shared::shared;
pub use threads::{Runtime, RuntimeBuilder};
