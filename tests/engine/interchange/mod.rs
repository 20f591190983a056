//! Arrow and Parquet.
