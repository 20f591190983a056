//! Tables from and to Parquet files.
