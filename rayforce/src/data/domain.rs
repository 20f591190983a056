//! Limits that a Rust field puts on a column, beyond its type.

/// The values that a field can hold, among those of its column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// All of them.
    Any,
    /// The integers from the first to the second, as for a `u32` held in an `i64` column.
    Between(i64, i64),
    /// These symbols, as for an enum.
    OneOf(&'static [&'static str]),
    /// Lists of this length.
    Length(usize),
}
