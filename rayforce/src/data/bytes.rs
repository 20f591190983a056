//! Chunks as bytes.
