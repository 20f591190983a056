//! Runs the examples of the manual as doctests.

#![cfg(doctest)]

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("typed-queries.md")]
mod typed_queries {}

#[doc = include_str!("builder.md")]
mod builder {}

#[doc = include_str!("rayfall.md")]
mod rayfall {}

#[doc = include_str!("graphs.md")]
mod graphs {}

#[doc = include_str!("vectors.md")]
mod vectors {}

#[doc = include_str!("services.md")]
mod services {}

#[doc = include_str!("csv.md")]
mod csv {}

#[doc = include_str!("decimals.md")]
mod decimals {}

#[doc = include_str!("storage.md")]
mod storage {}

#[cfg(feature = "formats")]
#[doc = include_str!("arrow-parquet.md")]
mod arrow_parquet {}
