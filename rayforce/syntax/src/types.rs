//! The types of Rayfall values.

use std::fmt;

/// The type of a column's values, apart from whether they may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    /// The untyped `null`.
    Null,
    /// A boolean.
    B8,
    /// A byte.
    U8,
    /// A 16-bit integer. It also holds Rust's `i8`.
    I16,
    /// A 32-bit integer. It also holds Rust's `u16`.
    I32,
    /// A 64-bit integer. It also holds Rust's `u32`.
    I64,
    /// An unsigned 64-bit integer.
    U64,
    /// A 32-bit float, widened in arithmetic.
    F32,
    /// A 64-bit float.
    F64,
    /// A calendar day.
    Date,
    /// A time of day in milliseconds, which may be negative or pass 24 hours.
    Time,
    /// A UTC instant in nanoseconds.
    Timestamp,
    /// A length of time in nanoseconds.
    Timespan,
    /// A 16-byte identifier.
    Guid,
    /// Dictionary-encoded text.
    Sym,
    /// UTF-8 text.
    Str,
    /// Values of mixed types.
    Any,
    /// A vector in each row.
    List(&'static DataType),
}

use DataType::*;

const LEAVES: [DataType; 17] = [
    Null, B8, U8, I16, I32, I64, U64, F32, F64, Date, Time, Timestamp, Timespan, Guid, Sym, Str,
    Any,
];

const fn lists_of(items: &'static [DataType; LEAVES.len()]) -> [DataType; LEAVES.len()] {
    let mut lists = LEAVES;
    let mut i = 0;
    while i < lists.len() {
        lists[i] = List(&items[i]);
        i += 1;
    }
    lists
}

// Item types are static, so that `DataType` is `Copy` and can be an associated constant.
static DEPTH_0: [DataType; LEAVES.len()] = LEAVES;
static DEPTH_1: [DataType; LEAVES.len()] = lists_of(&DEPTH_0);
static DEPTH_2: [DataType; LEAVES.len()] = lists_of(&DEPTH_1);
static DEPTH_3: [DataType; LEAVES.len()] = lists_of(&DEPTH_2);

impl DataType {
    /// Every type that a typed atom can have.
    pub const ATOMS: [DataType; 15] =
        [B8, U8, I16, I32, I64, U64, F32, F64, Date, Time, Timestamp, Timespan, Guid, Sym, Str];

    /// The type of a column with a vector of `self` in each row. Past four levels of lists, the
    /// items are `Any`.
    pub fn list(self) -> DataType {
        let mut known = [&DEPTH_0, &DEPTH_1, &DEPTH_2, &DEPTH_3].into_iter().flatten();
        List(known.find(|item| **item == self).unwrap_or(&Any))
    }

    /// The name that Rayfall prints for an atom of this type.
    pub fn name(self) -> &'static str {
        match self {
            Null => "null",
            B8 => "b8",
            U8 => "u8",
            I16 => "i16",
            I32 => "i32",
            I64 => "i64",
            U64 => "u64",
            F32 => "f32",
            F64 => "f64",
            Date => "date",
            Time => "time",
            Timestamp => "timestamp",
            Timespan => "timespan",
            Guid => "guid",
            Sym => "sym",
            Str => "str",
            Any | List(_) => "list",
        }
    }

    /// The atom type of this name, in any case.
    pub fn from_name(name: &str) -> Option<DataType> {
        let named = Self::ATOMS.map(|atom| (atom.name(), atom));
        let mut names = named.into_iter().chain([("symbol", Sym), ("bool", B8)]);
        names.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, atom)| atom)
    }

    /// How Rayfall spells a null of this type.
    pub fn null_literal(self) -> &'static str {
        match self {
            B8 => "0Nb",
            U8 => "0Nu",
            I16 => "0Nh",
            I32 => "0Ni",
            I64 => "0Nl",
            U64 => "0Nq",
            F32 => "0Ne",
            F64 => "0Nf",
            Date => "0Nd",
            Time => "0Nt",
            Timestamp => "0Np",
            Timespan => "0Nn",
            Guid => "0Ng",
            Sym => "0Ns",
            Str => "0Nc",
            Null | Any | List(_) => "null",
        }
    }

    /// Whether this is an integer type. Booleans count, as 0 and 1.
    pub fn is_integer(self) -> bool {
        matches!(self, B8 | U8 | I16 | I32 | I64 | U64)
    }

    /// Whether this is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    /// Whether this is an integer or a float.
    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// Whether this is `Sym` or `Str`.
    pub fn is_text(self) -> bool {
        matches!(self, Sym | Str)
    }

    /// Whether this is a point on the calendar: `Date` or `Timestamp`.
    pub fn is_instant(self) -> bool {
        matches!(self, Date | Timestamp)
    }

    /// Whether this is a length of time: `Time` or `Timespan`.
    pub fn is_duration(self) -> bool {
        matches!(self, Time | Timespan)
    }

    /// Whether this is an instant or a duration.
    pub fn is_temporal(self) -> bool {
        self.is_instant() || self.is_duration()
    }

    /// Whether this is one of [`Self::ATOMS`].
    pub fn is_atom(self) -> bool {
        !matches!(self, Null | Any | List(_))
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            List(item) if **item != Any => write!(f, "list<{item}>"),
            _ => f.write_str(self.name()),
        }
    }
}
