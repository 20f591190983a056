//! The derives and the `rayfall!` macro of `rayforce`.
