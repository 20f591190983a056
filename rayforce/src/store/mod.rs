//! Tables in files.

pub(crate) mod csv;
mod file;
