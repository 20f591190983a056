//! Conversions between Rust's types and values or columns.

use arrow_buffer::Buffer;
use bytemuck::Pod;

use super::word::Width;
use super::{
    AnyDecimal, Column, ColumnBuilder, DataType, Date, Decimal, Guid, Sym, Time, Timespan,
    Timestamp, Value,
};
use crate::runtime::{Context, Pile, Result, bail};

/// A type that a column can lend as a slice.
pub trait Primitive: Pod + sealed::Sealed {
    /// The type of such a column.
    const DTYPE: DataType;
}

mod sealed {
    pub trait Sealed: Sized {
        fn into_buffer(items: Vec<Self>) -> arrow_buffer::Buffer;
    }
}

macro_rules! primitives {
    ($($rust:ty => $dtype:ident as $native:ty),*) => {$(
        impl Primitive for $rust {
            const DTYPE: DataType = DataType::$dtype;
        }

        impl sealed::Sealed for $rust {
            fn into_buffer(items: Vec<Self>) -> Buffer {
                Buffer::from_vec(bytemuck::cast_vec::<Self, $native>(items))
            }
        }
    )*};
}

primitives!(
    u8 => U8 as u8, i16 => I16 as i16, i32 => I32 as i32, i64 => I64 as i64, u64 => U64 as u64,
    f32 => F32 as f32, f64 => F64 as f64, Date => Date as i32, Time => Time as i32,
    Timestamp => Timestamp as i64, Timespan => Timespan as i64
);

impl<const SCALE: u8> Primitive for Decimal<SCALE> {
    const DTYPE: DataType = Self::TYPE;
}

impl<const SCALE: u8> sealed::Sealed for Decimal<SCALE> {
    fn into_buffer(items: Vec<Self>) -> Buffer {
        i64::into_buffer(bytemuck::cast_vec(items))
    }
}

/// Takes over the vector's memory.
impl<T: Primitive> From<Vec<T>> for Column {
    fn from(items: Vec<T>) -> Column {
        Column::from_words(T::DTYPE, Width::natural(T::DTYPE), T::into_buffer(items))
    }
}

impl Column {
    /// Its values as a slice. A column that is narrowed or in several chunks is copied once.
    ///
    /// Fails if `T` is not the column's type, or if the column holds a null.
    pub fn as_slice<T: Primitive>(&self) -> Result<&[T]> {
        if self.dtype() != T::DTYPE {
            bail!(Type, "cannot lend a column of `{}` as `{}`", self.dtype(), T::DTYPE);
        }
        if self.null_count() > 0 {
            bail!(Domain, "cannot lend a column with nulls as a slice; `fill` them first");
        }
        let width = Width::natural(T::DTYPE);
        let words = match self.stored_words(width).or(self.0.flat.get()) {
            Some(words) => words,
            None => {
                let copy = self.copy_words(&Context::global(), width)?;
                self.0.flat.get_or_init(|| copy)
            }
        };
        Ok(bytemuck::cast_slice(words))
    }

    /// A column of `i64` from the pool, so that a length that is too great is an error.
    pub(crate) fn from_fn(
        ctx: &Context,
        len: usize,
        mut item: impl FnMut(usize) -> i64,
    ) -> Result<Column> {
        const PIECE: usize = 64 << 10;
        let mut items = ctx.scratch::<i64>(len)?;
        for (piece, slots) in items.chunks_mut(PIECE).enumerate() {
            ctx.check_cancelled()?;
            slots.iter_mut().enumerate().for_each(|(at, slot)| *slot = item(piece * PIECE + at));
        }
        Ok(Column::from_words(DataType::I64, Width::Full, items.freeze()))
    }

    pub(crate) fn from_pile(numbers: Pile<u64>) -> Column {
        Column::from_words(DataType::I64, Width::Full, numbers.freeze())
    }

    fn collect_atoms(dtype: DataType, atoms: &mut dyn Iterator<Item = Value>) -> Column {
        let mut builder = ColumnBuilder::new(dtype);
        atoms.for_each(|atom| builder.push_value(&atom).expect("the atom has the column's type"));
        builder.finish()
    }
}

macro_rules! atoms {
    ($($({$($generics:tt)*})? [$rust:ty] $variant:ident $(($scale:expr))?),*) => {$(
        impl$(<$($generics)*>)? From<$rust> for Value {
            fn from(atom: $rust) -> Value {
                Value::$variant(atom.into())
            }
        }

        impl$(<$($generics)*>)? From<Option<$rust>> for Value {
            fn from(atom: Option<$rust>) -> Value {
                atom.map_or(Value::Null(DataType::$variant$(($scale))?), Value::from)
            }
        }

        impl$(<$($generics)*>)? FromIterator<$rust> for Column {
            fn from_iter<I: IntoIterator<Item = $rust>>(atoms: I) -> Column {
                atoms.into_iter().map(Some).collect()
            }
        }

        impl$(<$($generics)*>)? FromIterator<Option<$rust>> for Column {
            fn from_iter<I: IntoIterator<Item = Option<$rust>>>(atoms: I) -> Column {
                let dtype = DataType::$variant$(($scale))?;
                Column::collect_atoms(dtype, &mut atoms.into_iter().map(Value::from))
            }
        }
    )*};
}

atoms!(
    [bool] B8, [u8] U8, [i8] I16, [i16] I16, [u16] I32, [i32] I32, [u32] I64, [i64] I64, [u64] U64,
    [f32] F32, [f64] F64, [Date] Date, [Time] Time, [Timestamp] Timestamp, [Timespan] Timespan,
    [Guid] Guid, [Sym] Sym, [String] Str, {'t} [&'t str] Str,
    {const SCALE: u8} [Decimal<SCALE>] Decimal(SCALE)
);

impl From<AnyDecimal> for Value {
    fn from(decimal: AnyDecimal) -> Value {
        Value::Decimal(decimal)
    }
}

impl From<Column> for Value {
    fn from(items: Column) -> Value {
        Value::Vector(items)
    }
}
