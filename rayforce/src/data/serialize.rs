//! serde support. A table is a sequence of maps; symbols, guids, decimals and times are strings.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Column, Date, Decimal, Frame, Guid, Sym, Time, Timespan, Timestamp, Value};

macro_rules! as_text {
    ($($([$($generics:tt)*])? ($name:ty)),*) => {$(
        impl$(<$($generics)*>)? Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(&format_args!("{self:#}"))
            }
        }

        impl<'de, $($($generics)*)?> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
            }
        }
    )*};
}

as_text!((Date), (Time), (Timestamp), (Timespan), (Guid), [const SCALE: u8] (Decimal<SCALE>));

impl Serialize for Sym {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Sym {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Sym::from)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null(_) => serializer.serialize_none(),
            Value::B8(b) => b.serialize(serializer),
            Value::U8(n) => n.serialize(serializer),
            Value::I16(n) => n.serialize(serializer),
            Value::I32(n) => n.serialize(serializer),
            Value::I64(n) => n.serialize(serializer),
            Value::U64(n) => n.serialize(serializer),
            Value::F32(x) => x.serialize(serializer),
            Value::F64(x) => x.serialize(serializer),
            Value::Decimal(decimal) => serializer.collect_str(decimal),
            Value::Date(date) => date.serialize(serializer),
            Value::Time(time) => time.serialize(serializer),
            Value::Timestamp(instant) => instant.serialize(serializer),
            Value::Timespan(length) => length.serialize(serializer),
            Value::Guid(guid) => guid.serialize(serializer),
            Value::Handle(handle) => serializer.collect_str(handle),
            Value::Function(function) => serializer.collect_str(&function.0),
            Value::Sym(sym) | Value::Name(sym) => sym.serialize(serializer),
            Value::Str(text) => serializer.serialize_str(text),
            Value::Vector(items) => items.serialize(serializer),
            Value::Dict(dict) => {
                serializer.collect_map(dict.keys().iter().zip(dict.values().iter()))
            }
            Value::Table(frame) => frame.serialize(serializer),
        }
    }
}

impl Serialize for Column {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl Serialize for Frame {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let columns = self.columns().map_err(serde::ser::Error::custom)?;
        serializer.collect_seq((0..self.len()).map(|row| Row(self, columns, row)))
    }
}

struct Row<'f>(&'f Frame, &'f [Column], usize);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Row(frame, columns, row) = self;
        let cells = frame.fields().iter().zip(*columns);
        serializer.collect_map(cells.map(|(field, column)| (&field.name, column.value(*row))))
    }
}
