//! Tables as record batches.
