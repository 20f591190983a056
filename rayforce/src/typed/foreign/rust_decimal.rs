//! `rust_decimal::Decimal`, whose scale belongs to each value and not to its type.

use std::collections::{BTreeSet, HashSet};

use rayforce_syntax::decimal::Misfit;
use rust_decimal::Decimal as Foreign;

use super::AtScale;
use crate::data::decimal::misfit_error;
use crate::data::{AnyDecimal, Column, ColumnType, DataType, Decimal, Value};
use crate::plan::Expr;
use crate::runtime::{RayError, Result, error};
use crate::typed::expr::{AnyScale, ValueSet, slot};

/// The same number at the least scale that holds it.
fn shortest(decimal: Foreign) -> Result<AnyDecimal, Misfit> {
    let decimal = decimal.normalize();
    let units = decimal.mantissa().try_into().map_err(|_| Misfit::TooLarge)?;
    AnyDecimal::new(units, decimal.scale() as u8).ok_or(Misfit::TooFine)
}

fn at_scale(decimal: Foreign, scale: u8) -> Result<AnyDecimal> {
    let rescaled = shortest(decimal).and_then(|shortest| shortest.rescaled(scale));
    rescaled.map_err(|misfit| misfit_error(misfit, decimal, DataType::Decimal(scale)))
}

/// Fails if it would have to be rounded, or is too large.
impl<const SCALE: u8> TryFrom<Foreign> for Decimal<SCALE> {
    type Error = RayError;

    fn try_from(decimal: Foreign) -> Result<Self> {
        at_scale(decimal, SCALE)?.try_into()
    }
}

impl<const SCALE: u8> From<Decimal<SCALE>> for Foreign {
    fn from(decimal: Decimal<SCALE>) -> Foreign {
        Foreign::new(decimal.units(), Decimal::<SCALE>::TYPE.scale().into())
    }
}

#[diagnostic::do_not_recommend]
impl<const SCALE: u8> AtScale<SCALE> for Foreign {
    type Cell = Decimal<SCALE>;

    fn to_cell(&self) -> Result<Decimal<SCALE>> {
        (*self).try_into()
    }

    fn from_cell(cell: Decimal<SCALE>) -> Foreign {
        cell.into()
    }
}

fn parameter(decimal: Foreign) -> Result<AnyDecimal> {
    shortest(decimal)
        .map_err(|_| error!(Overflow, "{decimal} has more digits than any decimal type"))
}

fn atom(decimal: Option<Foreign>, nullable: bool) -> Expr {
    slot(decimal.map(parameter).transpose().map(|decimal| {
        let value = decimal.map_or(Value::Null(DataType::Decimal(0)), Value::Decimal);
        let ty = ColumnType::new(value.dtype(), nullable);
        (value, ty)
    }))
}

/// The items, at the least scale that holds them all.
fn set(items: Vec<Foreign>) -> Result<(Value, ColumnType)> {
    let finest = |scale: u8, &item| parameter(item).map(|item| scale.max(item.scale()));
    let scale = items.iter().try_fold(0, finest)?;
    let values = items.into_iter().map(|item| at_scale(item, scale).map(Value::Decimal));
    let dtype = DataType::Decimal(scale);
    let column = Column::from_values(dtype, values.collect::<Result<Vec<_>>>()?)?;
    Ok((column.into(), ColumnType::new(dtype.list(), false)))
}

macro_rules! parameters {
    ($($item:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl AnyScale for $item {
            type Cell = Decimal<0>;

            fn plan(&self) -> Expr {
                atom(Some(Foreign::clone(self)), false)
            }
        }

        #[diagnostic::do_not_recommend]
        impl AnyScale for Option<$item> {
            type Cell = Option<Decimal<0>>;

            fn plan(&self) -> Expr {
                atom(self.as_ref().map(|item| Foreign::clone(item)), true)
            }
        }

        sets! {
            [] [$item];
            [] Vec<$item>;
            [const N: usize] [$item; N];
            [] BTreeSet<$item>;
            [H] HashSet<$item, H>;
        }
    )*};
}

macro_rules! sets {
    ($([$($generics:tt)*] $set:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> ValueSet for $set {
            type Item = Decimal<0>;

            fn plan(&self) -> Expr {
                slot(set(self.iter().map(|item| Foreign::clone(item)).collect()))
            }
        }
    )*};
}

parameters!(Foreign, &Foreign);
