//! A column to read, and what a cell must be to fit it.

use super::cell::{Cell, Spelling};
use super::infer::{Guess, Reading};
use super::notation::{Convention, is_number};
use crate::data::word::Bounds;
use crate::data::{ColumnType, DataType, Domain};

#[derive(Clone)]
pub(super) struct Target<'a> {
    pub(super) position: usize,
    pub(super) ty: ColumnType,
    pub(super) domain: Domain,
    pub(super) convention: Convention,
    /// What else the column could be.
    pub(super) guess: Guess<'a>,
}

impl<'a> Target<'a> {
    pub(super) fn stated(
        position: usize,
        ty: ColumnType,
        domain: Domain,
        spelling: &Spelling<'_>,
    ) -> Self {
        let guess = Guess::stated(ty.dtype, spelling);
        Target { position, ty, domain, convention: Convention::Plain, guess }
    }

    pub(super) fn inferred(position: usize, spelling: &Spelling<'_>) -> Self {
        let (ty, guess) = (ColumnType::new(DataType::Sym, true), Guess::open(spelling));
        Target { position, ty, domain: Domain::Any, convention: Convention::Plain, guess }
    }

    pub(super) fn is_stated(&self) -> bool {
        self.guess.is_stated
    }

    /// Whether a cell that does not fit only shows that the column must be read another way.
    pub(super) fn survives(&self, misfit: Cell<'a>, spelling: &Spelling<'_>) -> bool {
        let mut guess = self.guess.clone();
        guess.admit(misfit, spelling);
        !self.is_stated() || guess.with(self.convention).is_none()
    }

    /// The integers that fit, apart from those of a `u64` past `i64::MAX`.
    pub(super) fn bounds(&self) -> Bounds {
        match self.domain {
            Domain::Between(min, max) => Bounds::new(min, max),
            _ if self.ty.dtype == DataType::U64 => Bounds::new(0, i64::MAX),
            _ => Bounds::of_type(self.ty.dtype),
        }
    }

    /// A cell's word, which is `None` for a null, if the cell fits.
    #[inline]
    pub(super) fn word(&self, cell: Cell<'_>, spelling: &Spelling<'_>) -> Option<Option<u64>> {
        if !self.is_stated() && spelling.is_marked_as_text(cell) {
            return None;
        }
        let Some(content) = spelling.content(cell) else { return self.ty.nullable.then_some(None) };
        let reading = Reading { dtype: self.ty.dtype, convention: self.convention };
        let word = spelling.word(reading, content, self.is_stated())?;
        let is_outside =
            matches!(self.domain, Domain::Between(..)) && !self.bounds().contains(word as i64);
        (!is_outside).then_some(Some(word))
    }

    /// Says why a cell does not fit.
    pub(super) fn complaint(&self, cell: Cell<'_>, spelling: &Spelling<'_>) -> String {
        let (shown, dtype) = (cell.shown(), self.ty.dtype);
        let is_null = match dtype.is_text() {
            true => spelling.is_stated_null(cell.raw()),
            false => spelling.content(cell).is_none(),
        };
        match self.domain {
            _ if is_null => format!("{shown} is null, but the field is not an `Option`"),
            Domain::Between(min, max) => format!("{shown} is not an integer from {min} to {max}"),
            Domain::OneOf(names) => format!("{shown} is not one of {}", names.join(", ")),
            _ => format!("{shown} does not fit `{dtype}`{}", self.example()),
        }
    }

    fn example(&self) -> &'static str {
        use Convention::{American, Continental};
        match (self.ty.dtype, self.convention) {
            (DataType::B8, _) => ", which is written true, false, 1 or 0",
            (dtype, _) if dtype.is_integer() => "",
            (dtype, Continental) if is_number(dtype) => ", which is written here like 1234,5",
            (dtype, _) if is_number(dtype) => ", which is written here like 1234.5",
            (DataType::Date, American) => ", which is written here like 12/31/2021",
            (DataType::Date, Continental) => ", which is written here like 31/12/2021",
            (DataType::Date, _) => ", which is written like 2021-07-04",
            (DataType::Time, _) => ", which is written like 08:15:00.250",
            (DataType::Timestamp, American) => ", which is written here like 12/31/2021 08:15",
            (DataType::Timestamp, Continental) => ", which is written here like 31/12/2021 08:15",
            (DataType::Timestamp, _) => ", which is written like 2021-07-04T08:15:00",
            (DataType::Timespan, _) => ", which is written like 1D02:00:00",
            _ => "",
        }
    }
}
