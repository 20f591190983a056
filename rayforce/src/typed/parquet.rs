//! Typed tables from Parquet files.
