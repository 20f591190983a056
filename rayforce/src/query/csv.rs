//! Tables from CSV files.
