//! Decimals whose scale is part of their type.

use std::fmt;
use std::str::FromStr;

use bytemuck::{Pod, Zeroable};
use rayforce_syntax::decimal::{Misfit, parse_units};

use super::{AnyDecimal, DataType};
use crate::runtime::{RayError, Result, error};

/// An exact number with `SCALE` digits after its point, from 0 to 18. It counts units of its last
/// digit in an `i64`. It prints, parses and serializes as text such as `12.50`.
///
/// ```
/// use rayforce::Decimal;
///
/// let price: Decimal<2> = "12.5".parse()?;
/// assert_eq!((price.units(), price.to_string().as_str()), (1250, "12.50"));
/// assert!("12.505".parse::<Decimal<2>>().is_err());
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Decimal<const SCALE: u8>(i64);

impl<const SCALE: u8> Decimal<SCALE> {
    pub(crate) const TYPE: DataType =
        AnyDecimal::new(0, SCALE).expect("the scale of a `Decimal` is at most 18").dtype();

    /// From its digits without the point: `Decimal::<2>::from_units(1250)` is 12.50.
    pub const fn from_units(units: i64) -> Self {
        Self(units)
    }

    /// Its digits, without the point.
    pub const fn units(self) -> i64 {
        self.0
    }

    /// The sum, if it fits.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    /// The difference, if it fits.
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }
}

/// Says why a value, as it is shown, is not of the type `to`.
pub(crate) fn misfit_error(misfit: Misfit, shown: impl fmt::Display, to: DataType) -> RayError {
    match misfit {
        Misfit::Malformed => error!(Domain, "cannot read {shown} as `{to}`"),
        Misfit::TooFine => error!(Overflow, "{shown} does not fit `{to}` without rounding"),
        Misfit::TooLarge => error!(Overflow, "{shown} does not fit `{to}`"),
    }
}

/// The units of the decimal type `to` that a text spells.
pub(crate) fn read_units(text: &str, to: DataType) -> Result<i64> {
    parse_units(text.as_bytes(), to.scale())
        .map_err(|misfit| misfit_error(misfit, format_args!("{text:?}"), to))
}

impl<const SCALE: u8> FromStr for Decimal<SCALE> {
    type Err = RayError;

    fn from_str(text: &str) -> Result<Self> {
        read_units(text, Self::TYPE).map(Self)
    }
}

impl<const SCALE: u8> From<Decimal<SCALE>> for AnyDecimal {
    fn from(decimal: Decimal<SCALE>) -> AnyDecimal {
        AnyDecimal::new(decimal.0, Decimal::<SCALE>::TYPE.scale()).expect("`TYPE` checks the scale")
    }
}

/// Fails if it would have to be rounded, or is too large.
impl<const SCALE: u8> TryFrom<AnyDecimal> for Decimal<SCALE> {
    type Error = RayError;

    fn try_from(decimal: AnyDecimal) -> Result<Self> {
        let rescaled = decimal.rescaled(SCALE).map(|decimal| Self(decimal.units()));
        rescaled.map_err(|misfit| misfit_error(misfit, decimal, Self::TYPE))
    }
}

impl<const SCALE: u8> fmt::Display for Decimal<SCALE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&AnyDecimal::from(*self), f)
    }
}

impl<const SCALE: u8> fmt::Debug for Decimal<SCALE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
