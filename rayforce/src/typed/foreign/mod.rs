//! Other crates' types as fields and parameters, each behind the feature of the crate's name.

#[cfg(feature = "chrono")]
mod chrono;
#[cfg(feature = "rust_decimal")]
mod rust_decimal;
#[cfg(feature = "uuid")]
mod uuid;

use std::convert::Infallible;

use super::cell::{Cell, Present};
use super::codec::{Lane, RowWriter};
use crate::runtime::{RayError, Result};

/// A field whose values have scales of their own, and which `#[table(scale = ..)]` gives one.
#[diagnostic::on_unimplemented(
    message = "`scale` does not apply to `{Self}`",
    label = "expected a `rust_decimal::Decimal`, or an `Option` or a `Vec` of it",
    note = "it needs the `rust_decimal` feature of `rayforce`"
)]
pub trait AtScale<const SCALE: u8>: Sized {
    /// What its column holds.
    type Cell: Cell;

    /// The same value, if the column can hold it.
    fn to_cell(&self) -> Result<Self::Cell>;
    /// The inverse of [`Self::to_cell`].
    fn from_cell(cell: Self::Cell) -> Self;

    /// As for a [`Cell`].
    #[inline]
    fn read(lane: Lane<'_>) -> Self {
        Self::from_cell(Self::Cell::read(lane))
    }

    /// As for a [`Cell`].
    #[inline]
    fn write_to_column(&self, row: &mut RowWriter<'_>, position: usize) {
        row.put(position, self.to_cell().as_ref().map_err(RayError::clone));
    }
}

#[diagnostic::do_not_recommend]
impl<const SCALE: u8, T: AtScale<SCALE, Cell: Present>> AtScale<SCALE> for Option<T> {
    type Cell = Option<T::Cell>;

    fn to_cell(&self) -> Result<Self::Cell> {
        self.as_ref().map(T::to_cell).transpose()
    }

    fn from_cell(cell: Self::Cell) -> Self {
        cell.map(T::from_cell)
    }
}

#[diagnostic::do_not_recommend]
impl<const SCALE: u8, T: AtScale<SCALE>> AtScale<SCALE> for Vec<T> {
    type Cell = Vec<T::Cell>;

    fn to_cell(&self) -> Result<Self::Cell> {
        self.iter().map(T::to_cell).collect()
    }

    fn from_cell(cell: Self::Cell) -> Self {
        cell.into_iter().map(T::from_cell).collect()
    }
}

/// Lets one path serve the conversions that can fail and those that cannot.
#[doc(hidden)]
impl From<Infallible> for RayError {
    fn from(never: Infallible) -> RayError {
        match never {}
    }
}

/// Makes `$rust` a column type that is held as `$native`, by the conversions between the two.
///
/// It is `Open` if it holds every `$native`, and then a computed one can fill its field. If it is
/// `Closed`, its domain keeps the others out of its columns.
#[cfg(any(feature = "chrono", feature = "uuid"))]
macro_rules! held_as {
    ($rust:ty, $native:ty, Open) => {
        held_as!($rust, $native, Open, crate::data::Domain::Any);
        held_as!(@fits $native => $rust, $native => Option<$rust>, Option<$native> => Option<$rust>);
    };
    (@fits $($column:ty => $field:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl crate::typed::into::Fits<$field> for $column {}
    )*};
    ($rust:ty, $native:ty, $wrap:ident, $domain:expr) => {
        #[allow(clippy::unnecessary_fallible_conversions, clippy::useless_conversion)]
        const _: () = {
            use crate::typed::private::{AnyText, Lane, Plain, Present, Shape, Sink, $wrap};
            use crate::typed::{Cell, Param};

            crate::typed::atoms::foreign_atom! {
                $rust as $native, Plain, $wrap, <$native>::PRESENT.dtype, $domain;
                |value, sink| match <$native>::try_from(*value) {
                    Ok(native) => native.write(sink),
                    Err(why) => sink.refuse(why.into()),
                };
                |lane| <$native>::decode(lane).try_into().expect("the domain was checked on entry");
                Self = Self::decode(lane)
            }
        };
    };
}

#[cfg(any(feature = "chrono", feature = "uuid"))]
use held_as;
