//! Tables in files.
