//! Tables in files.

pub(crate) mod csv;
pub(crate) mod destination;
pub(crate) mod file;
pub(crate) mod tables;
pub(crate) mod views;
