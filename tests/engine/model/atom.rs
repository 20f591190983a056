//! The model's values. Their types are known from the column or expression that holds them.

use std::cmp::Ordering;
use std::rc::Rc;

use rayforce::DataType::{self, *};
use rayforce::{AnyDecimal, Column, ErrorKind, Value};

use super::decimals::FINEST;

pub const MILLI: i128 = 1_000_000;
pub const DAY: i128 = 86_400_000 * MILLI;

/// The kinds of error that the reference allows for one failure.
pub type Fault = &'static [ErrorKind];
pub const OVERFLOW: Fault = &[ErrorKind::Overflow];
pub const DOMAIN: Fault = &[ErrorKind::Domain];
pub const UNFIT: Fault = &[ErrorKind::Overflow, ErrorKind::Domain];

#[derive(Clone, Debug)]
pub enum Atom {
    Null,
    /// A boolean, an integer, the units of a decimal, or a temporal count from the Unix epoch.
    Int(i128),
    /// The measure of a decimal that is not whole, in units of the finest scale.
    Fraction(i128),
    Float(f64),
    Text(Rc<str>),
    Bytes([u8; 16]),
    List(Rc<[Atom]>),
    /// A number that rounding leaves anywhere in this range. An endless range admits NaN too.
    Near(f64, f64),
    /// What a failed computation leaves. It fails the query if the result depends on it.
    Failed,
}

/// What equal keys have in common.
#[derive(PartialEq, Eq, Hash)]
pub enum Key {
    Null,
    Number(i128),
    Text(Rc<str>),
}

impl Atom {
    pub fn bool(truth: bool) -> Atom {
        Atom::Int(truth.into())
    }

    pub fn text(text: impl AsRef<str>) -> Atom {
        Atom::Text(text.as_ref().into())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Atom::Null)
    }

    pub fn has_failed(&self) -> bool {
        match self {
            Atom::List(items) => items.iter().any(Atom::has_failed),
            _ => matches!(self, Atom::Failed),
        }
    }

    pub fn int(&self) -> i128 {
        let Atom::Int(n) = self else { panic!("{self:?} is not an integer") };
        *n
    }

    pub fn float(&self) -> f64 {
        if let Atom::Float(x) = self { *x } else { self.int() as f64 }
    }

    pub fn str(&self) -> &str {
        let Atom::Text(text) = self else { panic!("{self:?} is not text") };
        text
    }

    pub fn truth(&self) -> Option<bool> {
        (!self.is_null() && !self.has_failed()).then(|| self.float() != 0.0)
    }

    pub fn key(&self) -> Key {
        match self {
            Atom::Null => Key::Null,
            Atom::Float(x) if x.is_nan() => Key::Number(-1),
            Atom::Float(x) => Key::Number((x + 0.0).to_bits().into()),
            Atom::Fraction(units) => Key::Text(format!("{units} units").into()),
            Atom::Text(text) => Key::Text(text.clone()),
            Atom::Bytes(bytes) => Key::Number(i128::from_le_bytes(*bytes)),
            _ => Key::Number(self.int()),
        }
    }

    /// By exact value, as `<` compares: a NaN has no order.
    pub fn compare(&self, other: &Atom) -> Option<Ordering> {
        match (self, other) {
            (Atom::Int(a), Atom::Int(b)) => Some(a.cmp(b)),
            (Atom::Float(a), Atom::Float(b)) => a.partial_cmp(b),
            (Atom::Int(a), Atom::Float(b)) => {
                Some(a.cmp(&(*b as i128)).then(b.trunc().partial_cmp(b)?))
            }
            (Atom::Fraction(a), Atom::Fraction(b)) => Some(a.cmp(b)),
            (Atom::Int(a), Atom::Fraction(b)) => Some((a * FINEST).cmp(b)),
            (Atom::Float(_) | Atom::Fraction(_), Atom::Int(_)) => {
                other.compare(self).map(Ordering::reverse)
            }
            (Atom::Text(a), Atom::Text(b)) => Some(a.cmp(b)),
            (Atom::Bytes(a), Atom::Bytes(b)) => Some(a.cmp(b)),
            _ => panic!("cannot compare {self:?} with {other:?}"),
        }
    }

    /// As sorts order: null is lowest and NaN highest.
    pub fn order(&self, other: &Atom) -> Ordering {
        let rank = |atom: &Atom| match atom {
            Atom::Null => 0,
            Atom::Float(x) if x.is_nan() => 2,
            _ => 1,
        };
        match (rank(self), rank(other)) {
            (1, 1) => self.compare(other).unwrap(),
            (a, b) => a.cmp(&b),
        }
    }

    /// Whether the engine may give `found` for this. Both zeros pass for each other.
    pub fn admits(&self, found: &Atom) -> bool {
        match (self, found) {
            (Atom::Near(low, high), Atom::Int(_) | Atom::Float(_)) => {
                (high - low).is_infinite() || (*low..=*high).contains(&found.float())
            }
            (Atom::List(ours), Atom::List(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(&**theirs).all(|(a, b)| a.admits(b))
            }
            (Atom::Near(..) | Atom::List(_) | Atom::Failed, _) | (_, Atom::List(_)) => false,
            _ => self.key() == found.key(),
        }
    }

    pub fn from_value(value: &Value) -> Atom {
        match value {
            Value::Null(_) => Atom::Null,
            Value::B8(truth) => Atom::bool(*truth),
            Value::U64(n) => Atom::Int((*n).into()),
            Value::F32(x) => Atom::Float((*x).into()),
            Value::F64(x) => Atom::Float(*x),
            Value::Decimal(decimal) => Atom::Int(decimal.units().into()),
            Value::Date(date) => Atom::Int(date.unix_days().into()),
            Value::Time(time) => Atom::Int(time.millis().into()),
            Value::Timestamp(instant) => Atom::Int(instant.unix_nanos().into()),
            Value::Timespan(length) => Atom::Int(length.nanos().into()),
            Value::Guid(guid) => Atom::Bytes(guid.0),
            Value::Sym(_) | Value::Str(_) => Atom::text(value.as_str().unwrap()),
            Value::Vector(items) => {
                Atom::List(items.iter().map(|v| Atom::from_value(&v)).collect())
            }
            _ => Atom::Int(value.as_i64().unwrap().into()),
        }
    }

    pub fn to_value(&self, dtype: DataType) -> Value {
        match (self, dtype) {
            (Atom::Null, _) => Value::Null(dtype),
            (Atom::Bytes(bytes), _) => Value::Guid(rayforce::Guid(*bytes)),
            (Atom::List(items), List(item)) => Value::Vector(column(*item, items.iter())),
            (_, B8) => Value::B8(self.int() != 0),
            (_, U8) => Value::U8(self.int() as u8),
            (_, I16) => Value::I16(self.int() as i16),
            (_, I32) => Value::I32(self.int() as i32),
            (_, I64) => Value::I64(self.int() as i64),
            (_, U64) => Value::U64(self.int() as u64),
            (_, F32) => Value::F32(self.float() as f32),
            (_, F64) => Value::F64(self.float()),
            (_, Decimal(scale)) => AnyDecimal::new(self.int() as i64, scale).unwrap().into(),
            (_, Date) => Value::Date(rayforce::Date::from_unix_days(self.int() as i32)),
            (_, Time) => Value::Time(rayforce::Time::from_millis(self.int() as i32)),
            (_, Timestamp) => {
                Value::Timestamp(rayforce::Timestamp::from_unix_nanos(self.int() as i64))
            }
            (_, Timespan) => Value::Timespan(rayforce::Timespan::from_nanos(self.int() as i64)),
            (_, Sym) => Value::Sym(self.str().into()),
            _ => Value::Str(self.str().into()),
        }
    }

    /// As a value of this type, if it is within the type's range.
    pub fn fit(self, dtype: DataType) -> Result<Atom, Fault> {
        match self {
            Atom::Int(n) if dtype == F32 => Ok(Atom::Float((n as f32).into())),
            Atom::Int(n) if dtype == F64 => Ok(Atom::Float(n as f64)),
            Atom::Int(n) if !(range(dtype).0..=range(dtype).1).contains(&n) => Err(OVERFLOW),
            Atom::Float(x) if dtype == F32 => Ok(Atom::Float((x as f32).into())),
            _ => Ok(self),
        }
    }
}

pub fn column<'a>(dtype: DataType, atoms: impl Iterator<Item = &'a Atom>) -> Column {
    Column::from_values(dtype, atoms.map(|atom| atom.to_value(dtype))).unwrap()
}

/// The least and greatest count of an integer or temporal type.
pub fn range(dtype: DataType) -> (i128, i128) {
    match dtype {
        B8 => (0, 1),
        U8 => (0, u8::MAX.into()),
        I16 => (i16::MIN.into(), i16::MAX.into()),
        I32 | Date | Time => (i32::MIN.into(), i32::MAX.into()),
        U64 => (0, u64::MAX.into()),
        _ => (i64::MIN.into(), i64::MAX.into()),
    }
}

/// The nanoseconds in one count of a temporal type, and 1 for any other.
pub fn unit(dtype: DataType) -> i128 {
    match dtype {
        Date => DAY,
        Time => MILLI,
        _ => 1,
    }
}

/// The count at 2000-01-01, from which Rayfall measures instants.
pub fn origin(dtype: DataType) -> i128 {
    if dtype.is_instant() { 10_957 * DAY / unit(dtype) } else { 0 }
}
