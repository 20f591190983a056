//! Errors, threads, the buffer pool and cancellation.

pub(crate) mod compress;
mod context;
mod controls;
mod dot;
mod error;
mod extent;
mod free_list;
mod helpers;
pub(crate) mod hints;
mod meter;
mod pile;
mod pool;
mod scratch;
mod shared;
pub(crate) mod simd;
mod threads;

pub(crate) use context::Context;
pub(crate) use controls::Controls;
pub use controls::{CancelToken, Progress};
pub(crate) use dot::ByteProduct;
pub use error::{ErrorKind, Location, RayError, Result};
pub(crate) use error::{bail, error};
pub(crate) use meter::{Charge, Meter};
pub(crate) use pile::{Pile, foretold};
pub(crate) use scratch::Scratch;
pub(crate) use shared::shared;
pub use threads::{Runtime, RuntimeBuilder};
