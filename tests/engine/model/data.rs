//! Random values and tables.

use rayforce::DataType::{self, *};
use rayforce::Table;

use super::atom::{Atom, DAY, MILLI, column, range};
use super::calendar::clock_change;
use super::decimals::one;
use super::steps::{Heading, Rows};
use crate::random::Random;

/// How the values of a column are drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    /// A handful of small values, so that keys repeat and comparisons often tie.
    Few,
    Ordinary,
    /// Also the ends of the type's range, and the floats that are not numbers.
    Extreme,
}

const TEXTS: &[&str] = &[
    "",
    "a",
    "ab",
    "B",
    "12",
    "abc",
    " a b\t",
    "Éé",
    "straße",
    "a_b",
    "5%",
    "a*",
    "-3",
    "1.5",
    "true",
    "2021.07.04",
    "08:15",
    "a\0",
    "twelve bytes",
    "twelve bytes and more, a",
    "twelve bytes and more, b",
    "日本語のテキスト",
];

const EXTREME_FLOATS: &[f64] = &[
    f64::NAN,
    -f64::NAN,
    -0.0,
    0.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::MAX,
    -f64::MAX,
    5e-324,
    9007199254740992.0,
    9223372036854775808.0,
    -9223372036854775808.0,
    0.49999999999999994,
    255.5,
];

pub fn atom(random: &mut Random, dtype: DataType, spread: Spread) -> Atom {
    let is_extreme = spread == Spread::Extreme && random.one_in(3);
    let reach = if spread == Spread::Few { 2 } else { random.pick(&[3, 100, 100_000]) };
    let small = i128::from(random.between(-reach / 2, reach));
    let (min, max) = range(dtype);
    let count = match dtype {
        Sym | Str if reach > 100 => return Atom::text(format!("key{small}")),
        Sym | Str => return Atom::text(TEXTS[small.rem_euclid(TEXTS.len() as i128) as usize]),
        Guid => {
            return Atom::Bytes(
                small.wrapping_mul(0x2100_0000_0000_0000_0000_0000_0000_0003).to_be_bytes(),
            );
        }
        F32 | F64 => {
            let ordinary = small as f64 / if spread == Spread::Few { 2.0 } else { 10.0 };
            let x = if is_extreme { random.pick(EXTREME_FLOATS) } else { ordinary };
            return Atom::Float(x).fit(dtype).unwrap();
        }
        _ if is_extreme => {
            let edge = 1 << random.pick(&[7, 8, 15, 31, 32, 53, 63]);
            (random.pick(&[min, max, edge, -edge]) + i128::from(random.between(-1, 1)))
                .clamp(min, max)
        }
        Decimal(_) => (small * one(dtype) / random.pick(&[1, 2, 4, 100, 1000])).clamp(min, max),
        Date => 18_686 + small / (1 + i128::from(reach > 100)),
        Time => small * 1_801_001 % (2 * DAY / MILLI),
        Timestamp if reach <= 3 => clock_change(2021, random.pick(&[3, 10])) + small * DAY / 32,
        Timestamp => 18_686 * DAY + small * 43_201_000_000_007,
        Timespan => small * random.pick(&[1, MILLI, DAY / 24]),
        _ => small.rem_euclid(max + 1) - if min < 0 && small < 0 { max + 1 } else { 0 },
    };
    Atom::Int(count)
}

pub fn constant(random: &mut Random, dtype: DataType) -> Atom {
    let spread = random.pick(&[Spread::Few, Spread::Few, Spread::Ordinary, Spread::Extreme]);
    if random.one_in(15) { Atom::Null } else { atom(random, dtype, spread) }
}

/// A table with a column of each of these types.
pub fn rows(random: &mut Random, types: &[DataType], len: usize) -> Rows {
    let columns = types.iter().zip(0..).map(|(&dtype, number)| {
        let spread = random.pick(&[Spread::Few, Spread::Few, Spread::Ordinary, Spread::Extreme]);
        let nulls_in_ten = random.pick(&[0, 0, 0, 0, 1, 1, 5, 10]);
        let mut atoms: Vec<Atom> = (0..len)
            .map(|_| match random.below(10) < nulls_in_ten {
                true => Atom::Null,
                false => atom(random, dtype, spread),
            })
            .collect();
        if random.one_in(6) {
            atoms.sort_by(Atom::order);
        }
        (Heading::exact(format!("c{number}"), dtype), atoms)
    });
    Rows::from_columns(columns.collect())
}

/// The engine's copy. Some columns are appended from parts, so that they have several chunks with
/// their own widths and dictionaries, and some are slices that start within a chunk.
pub fn table(random: &mut Random, rows: &Rows) -> Table {
    let len = rows.rows.len();
    let columns = rows.headings.iter().enumerate().map(|(position, heading)| {
        let part =
            |rows: &[Vec<Atom>]| column(heading.dtype, rows.iter().map(|row| &row[position]));
        let skipped = if random.one_in(4) { random.below(len + 1).min(70) } else { 0 };
        let (mut whole, mut rest) = (part(&rows.rows[len - skipped..]), &rows.rows[..]);
        while !rest.is_empty() {
            let cut = if random.one_in(2) { rest.len() } else { (rest.len() * 3).div_ceil(4) };
            whole = whole.append(&part(rest.split_off(..cut).unwrap())).unwrap();
        }
        (heading.name.as_str(), whole.slice(skipped..skipped + len))
    });
    Table::from_columns(columns.collect::<Vec<_>>()).unwrap()
}
