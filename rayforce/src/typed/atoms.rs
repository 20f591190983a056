//! The standard types as columns.

use super::cell::{Cell, Holdable, Param, Present};
use super::codec::{Lane, Sink};
use super::shape::Shape;
use super::tag::{AnyText, Blank, Closed, Open, Plain};
use crate::data::{DataType, Date, Decimal, Domain, Guid, Sym, Time, Timespan, Timestamp};

/// The type of the literal `null`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Null;

/// The kind of every list. Their tags tell them apart.
pub enum List {}

impl serde::Serialize for Null {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_none()
    }
}

macro_rules! atom {
    (
        $({$($generics:tt)*})? $rust:ty as $kind:ty, $tag:ident, $wrap:ident, $dtype:expr, $domain:expr;
        |$value:ident, $sink:ident| $write:expr;
        |$lane:ident| $read:expr;
        $argument:ty = $lend:expr
    ) => {
        #[diagnostic::do_not_recommend]
        impl$(<$($generics)*>)? Param for $rust {
            type Cell = $rust;

            #[inline]
            fn write<S: Sink>(&self, $sink: S) -> S::Out {
                let $value = self;
                $write
            }
        }

        #[diagnostic::do_not_recommend]
        impl$(<$($generics)*>)? Present for $rust {
            type Kind = $kind;
            type Tag = $tag;
            type Wrap<T> = $wrap<T>;
            type Variants = AnyText;
            type ItemOr<Whole: Cell> = Whole;
            type Argument<'v> = $argument;
            const PRESENT: Shape = Shape::atom($dtype, $domain);

            #[inline]
            fn decode($lane: Lane<'_>) -> Self {
                $read
            }

            #[inline]
            fn argument($lane: Lane<'_>) -> Self::Argument<'_> {
                $lend
            }
        }
    };
}

#[cfg(any(feature = "chrono", feature = "uuid"))]
pub(super) use atom as foreign_atom;

/// An atom whose every value a column holds.
macro_rules! holdable {
    ($({$($generics:tt)*})? $rust:ty as $($rest:tt)*) => {
        atom!($({$($generics)*})? $rust as $($rest)*);

        #[diagnostic::do_not_recommend]
        impl$(<$($generics)*>)? Holdable for $rust {}
    };
}

/// Types that hold every value of their column's type, and reach functions by value.
macro_rules! whole {
    ($($rust:ty, $dtype:ident, |$value:ident, $sink:ident| $write:expr, |$lane:ident| $read:expr;)*) => {$(
        holdable! {
            $rust as $rust, Plain, Open, DataType::$dtype, Domain::Any;
            |$value, $sink| $write; |$lane| $read; Self = $read
        }
    )*};
}

whole! {
    bool, B8, |b, sink| sink.word(u64::from(*b)), |lane| lane.bit();
    u8, U8, |n, sink| sink.word(u64::from(*n)), |lane| lane.word() as u8;
    i16, I16, |n, sink| sink.word(*n as u64), |lane| lane.word() as i16;
    i32, I32, |n, sink| sink.word(*n as u64), |lane| lane.word() as i32;
    i64, I64, |n, sink| sink.word(*n as u64), |lane| lane.word() as i64;
    u64, U64, |n, sink| sink.word(*n), |lane| lane.word();
    f32, F32, |x, sink| sink.word(f64::from(*x).to_bits()), |lane| f64::from_bits(lane.word()) as f32;
    f64, F64, |x, sink| sink.word(x.to_bits()), |lane| f64::from_bits(lane.word());
    Date, Date, |d, sink| sink.word(d.unix_days() as u64), |lane| Date::from_unix_days(lane.word() as i32);
    Time, Time, |t, sink| sink.word(t.millis() as u64), |lane| Time::from_millis(lane.word() as i32);
    Timestamp, Timestamp, |t, sink| sink.word(t.unix_nanos() as u64),
        |lane| Timestamp::from_unix_nanos(lane.word() as i64);
    Timespan, Timespan, |t, sink| sink.word(t.nanos() as u64),
        |lane| Timespan::from_nanos(lane.word() as i64);
    Guid, Guid, |id, sink| sink.bytes(&id.0), |lane| Guid(lane.bytes().try_into().unwrap_or_default());
}

/// Integers that are held in another type.
macro_rules! narrow {
    ($($rust:ty as $kind:ty, $dtype:ident;)*) => {$(
        holdable! {
            $rust as $kind, Plain, Closed, DataType::$dtype, match <$rust>::BITS {
                64 => Domain::Any,
                _ => Domain::Between(<$rust>::MIN as i64, <$rust>::MAX as i64),
            };
            |n, sink| sink.word(*n as u64); |lane| lane.word() as $rust; Self = Self::decode(lane)
        }
    )*};
}

narrow! {
    i8 as i16, I16;
    u16 as i32, I32;
    u32 as i64, I64;
    isize as i64, I64;
    usize as u64, U64;
}

holdable! {
    Sym as Sym, Plain, Open, DataType::Sym, Domain::Any;
    |sym, sink| sink.bytes(sym.as_bytes()); |lane| lane.sym(); &'v str = lane.text()
}

holdable! {
    String as String, Plain, Open, DataType::Str, Domain::Any;
    |text, sink| sink.bytes(text.as_bytes()); |lane| lane.text().to_owned(); &'v str = lane.text()
}

holdable! {
    Null as Null, Blank, Closed, DataType::Null, Domain::Any;
    |_null, sink| sink.null(); |_lane| Null; Self = Null
}

holdable! {
    {const SCALE: u8} Decimal<SCALE> as Self, Plain, Open, Self::TYPE, Domain::Any;
    |decimal, sink| sink.word(decimal.units() as u64);
    |lane| Decimal::from_units(lane.word() as i64); Self = Self::decode(lane)
}

#[diagnostic::do_not_recommend]
impl Param for str {
    type Cell = String;

    fn write<S: Sink>(&self, sink: S) -> S::Out {
        sink.bytes(self.as_bytes())
    }
}

macro_rules! list_param {
    ($([$($generics:tt)*] $rust:ty => $cell:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Param, $($generics)*> Param for $rust {
            type Cell = $cell;

            fn write<S: Sink>(&self, sink: S) -> S::Out {
                sink.list(self.iter())
            }
        }
    )*};
}

list_param! {
    [] Vec<T> => Vec<T::Cell>;
    [] [T] => Vec<T::Cell>;
    [const N: usize] [T; N] => [T::Cell; N];
    [] std::collections::BTreeSet<T> => Vec<T::Cell>;
    [H] std::collections::HashSet<T, H> => Vec<T::Cell>;
}

macro_rules! list {
    ($([$($generics:tt)*] $rust:ty, $domain:expr, |$items:ident| $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Cell, $($generics)*> Present for $rust {
            type Kind = List;
            type Tag = Closed<Self>;
            type Wrap<Outer> = Closed<Outer>;
            type Variants = AnyText;
            type ItemOr<Whole: Cell> = T;
            type Argument<'v> = Self;
            const PRESENT: Shape = Shape::list(&T::SHAPE, $domain);

            fn decode(lane: Lane<'_>) -> Self {
                let $items: Vec<T> = lane.items();
                $convert
            }

            fn argument(lane: Lane<'_>) -> Self {
                Self::decode(lane)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Holdable, $($generics)*> Holdable for $rust {}
    )*};
}

list! {
    [] Vec<T>, Domain::Any, |items| items;
    [const N: usize] [T; N], Domain::Length(N),
        |items| items.try_into().unwrap_or_else(|_| unreachable!("the length was checked on entry"));
}
