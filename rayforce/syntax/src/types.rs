//! The types of Rayfall values.

use std::fmt;

use crate::decimal::MAX_SCALE;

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
    /// An exact number with this many digits after its point, from 0 to 18. It is held as an
    /// `i64` count of units of the last digit.
    Decimal(u8),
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

macro_rules! spellings {
    ($($dtype:ident $name:literal $null:literal)*; $($scale:literal)*) => {
        &[
            $(($dtype, $name, $null),)*
            $((Decimal($scale), concat!("dec", $scale), concat!("0Nm", $scale)),)*
        ]
    };
}

/// Each type that is not a list, its name, and how its null is written.
const SPELLINGS: &[(DataType, &str, &str)] = spellings! {
    Null "null" "null"
    B8 "b8" "0Nb"
    U8 "u8" "0Nu"
    I16 "i16" "0Nh"
    I32 "i32" "0Ni"
    I64 "i64" "0Nl"
    U64 "u64" "0Nq"
    F32 "f32" "0Ne"
    F64 "f64" "0Nf"
    Date "date" "0Nd"
    Time "time" "0Nt"
    Timestamp "timestamp" "0Np"
    Timespan "timespan" "0Nn"
    Guid "guid" "0Ng"
    Sym "sym" "0Ns"
    Str "str" "0Nc"
    Any "list" "null";
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18
};

const LEAVES: [DataType; SPELLINGS.len()] = {
    let (mut leaves, mut i) = ([Null; SPELLINGS.len()], 0);
    while i < leaves.len() {
        leaves[i] = SPELLINGS[i].0;
        i += 1;
    }
    leaves
};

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
    /// Every type that a typed atom can have, apart from decimals.
    pub const ATOMS: [DataType; 15] =
        [B8, U8, I16, I32, I64, U64, F32, F64, Date, Time, Timestamp, Timespan, Guid, Sym, Str];

    /// The type of a column with a vector of `self` in each row. Past four levels of lists, the
    /// items are `Any`.
    pub fn list(self) -> DataType {
        let mut known = [&DEPTH_0, &DEPTH_1, &DEPTH_2, &DEPTH_3].into_iter().flatten();
        List(known.find(|item| **item == self).unwrap_or(&Any))
    }

    /// Every type that a typed atom can have, with decimals of each scale.
    pub fn atoms() -> impl Iterator<Item = DataType> + Clone {
        DEPTH_0.iter().copied().filter(|dtype| dtype.is_atom())
    }

    fn spelling(self) -> (&'static str, &'static str) {
        match (SPELLINGS.iter().find(|(dtype, ..)| *dtype == self), self) {
            (Some((_, name, null)), _) => (name, null),
            (None, Decimal(_)) => ("decimal", "null"),
            (None, _) => Any.spelling(),
        }
    }

    /// The name that Rayfall prints for an atom of this type.
    pub fn name(self) -> &'static str {
        self.spelling().0
    }

    /// The atom type of this name, in any case.
    pub fn from_name(name: &str) -> Option<DataType> {
        let named = SPELLINGS.iter().map(|&(dtype, name, _)| (name, dtype));
        let mut names = named.chain([("symbol", Sym), ("bool", B8)]);
        let found = names.find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, dtype)| dtype).filter(|dtype| dtype.is_atom())
    }

    /// How Rayfall spells a null of this type.
    pub fn null_literal(self) -> &'static str {
        self.spelling().1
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

    /// Whether this is a decimal, with a scale of at most 18.
    pub fn is_decimal(self) -> bool {
        matches!(self, Decimal(0..=MAX_SCALE))
    }

    /// Whether this is an integer or a decimal.
    pub fn is_exact(self) -> bool {
        self.is_integer() || self.is_decimal()
    }

    /// Whether this is an integer, a float or a decimal.
    pub fn is_numeric(self) -> bool {
        self.is_number() || self.is_decimal()
    }

    /// The digits after the point of a decimal; 0 for any other type.
    pub const fn scale(self) -> u8 {
        if let Decimal(scale) = self { scale } else { 0 }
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

    /// Whether this is one of [`Self::atoms`].
    pub fn is_atom(self) -> bool {
        !matches!(self, Null | Any | List(_) | Decimal(_)) || self.is_decimal()
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            List(item) if **item != Any => write!(f, "list<{item}>"),
            Decimal(scale) => write!(f, "dec{scale}"),
            _ => f.write_str(self.name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_atom_has_a_name_and_a_list() {
        assert!((0..=MAX_SCALE).all(|scale| DataType::atoms().any(|t| t == Decimal(scale))));
        for dtype in DataType::atoms() {
            assert_eq!(DataType::from_name(&dtype.to_string()), Some(dtype));
            assert!(matches!(dtype.list(), List(item) if *item == dtype));
        }
        assert_eq!(DataType::from_name("dec19"), None);
    }
}
