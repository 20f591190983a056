//! Tables in files.

pub(crate) mod csv;
pub(crate) mod destination;
pub(crate) mod file;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
pub(crate) mod tables;
pub(crate) mod views;
