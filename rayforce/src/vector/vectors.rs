//! A column of lists, seen as vectors of one length.

use arrow_buffer::Buffer;

use super::distance::{Numbers, total};
use crate::data::word::Width;
use crate::data::{Column, DataType, Value};
use crate::runtime::hints::prefetch_all;
use crate::runtime::{Context, RayError, Result, bail, error};

/// The vector that others are measured against, in both precisions.
#[derive(Clone, Default)]
pub(crate) struct Probe {
    pub(super) single: Vec<f32>,
    pub(super) double: Vec<f64>,
    pub(super) norm: f64,
}

impl Probe {
    pub(crate) fn new(numbers: Numbers) -> Probe {
        let (single, double): (Vec<f32>, Vec<f64>) = match numbers {
            Numbers::Single(all) => (all.to_vec(), all.iter().map(|&x| x.into()).collect()),
            Numbers::Double(all) => (all.iter().map(|&x| x as f32).collect(), all.to_vec()),
        };
        Probe { norm: total(&double, &double, |x, _| x * x).sqrt(), single, double }
    }

    /// `None` if it is a null, or has one.
    pub(crate) fn of(value: &Value) -> Result<Option<Probe>> {
        match value {
            Value::Null(_) => Ok(None),
            Value::Vector(items) if is_numbers(items) => {
                let numbers: Option<Vec<f64>> = items.iter().map(|item| item.as_f64()).collect();
                Ok(numbers.map(|numbers| Probe::new(Numbers::Double(&numbers))))
            }
            other => bail!(Type, "expected a vector of numbers, found `{}`", other.dtype()),
        }
    }

    /// What a search is for.
    pub(crate) fn query(value: &Value) -> Result<Probe> {
        let Some(probe) = Probe::of(value)? else {
            bail!(Domain, "a query vector may not be null, or hold one")
        };
        Ok(probe)
    }

    pub(crate) fn len(&self) -> usize {
        self.double.len()
    }

    pub(crate) fn numbers(&self, is_single: bool) -> Numbers<'_> {
        if is_single { Numbers::Single(&self.single) } else { Numbers::Double(&self.double) }
    }

    pub(crate) fn check_len(&self, len: usize) -> Result<()> {
        if self.double.len() != len {
            bail!(
                Length,
                "a vector of {} numbers cannot be compared with one of {len}",
                self.double.len()
            );
        }
        Ok(())
    }

    pub(super) fn check_finite(&self) -> Result<()> {
        if !self.norm.is_finite() {
            bail!(Domain, "a query vector may not hold NaN or an infinity");
        }
        Ok(())
    }
}

fn is_numbers(items: &Column) -> bool {
    let is_number = |dtype: DataType| dtype.is_number() && dtype != DataType::B8;
    is_number(items.dtype())
        || (items.dtype() == DataType::Any && items.iter().all(|item| is_number(item.dtype())))
}

/// Rows of numbers, none null. It shares the column's memory if those are floats.
#[derive(Clone)]
pub(crate) struct Vectors {
    pub(super) column: Column,
    width: usize,
    is_single: bool,
    /// Each chunk's first row, and its numbers.
    pieces: Vec<(usize, Buffer)>,
}

impl Vectors {
    /// Fails on a row that is null, holds a null, or is not as long as the first.
    pub(crate) fn new(ctx: &Context, column: &Column) -> Result<Vectors> {
        let column = match column.dtype() {
            DataType::List(DataType::F32 | DataType::F64) => column.clone(),
            DataType::List(_) | DataType::Any => as_floats(column)?,
            other if column.is_empty() && other == DataType::I64 => as_floats(column)?,
            other => bail!(Type, "expected a list of vectors, found a vector of `{other}`"),
        };
        let width = column.list_chunks().next().map_or(0, |(offsets, _)| offsets[1] - offsets[0]);
        let is_sound = |(offsets, items): (&[i64], &Column)| {
            offsets.windows(2).fold(true, |is_even, ends| is_even & (ends[1] - ends[0] == width))
                && own(offsets, items).null_count() == 0
        };
        if column.null_count() > 0 || !column.list_chunks().all(is_sound) {
            return Err(first_fault(&column, width as usize));
        }
        Vectors::of_sound(ctx, column, width as usize)
    }

    fn of_sound(ctx: &Context, column: Column, width: usize) -> Result<Vectors> {
        let (is_single, mut pieces, mut start) =
            (column.dtype() == DataType::F32.list(), Vec::new(), 0);
        for (offsets, items) in column.list_chunks() {
            pieces.push((
                start,
                own(offsets, items)
                    .copy_words(ctx, if is_single { Width::F32 } else { Width::Full })?,
            ));
            start += offsets.len() - 1;
        }
        Ok(Vectors { column, width, is_single, pieces })
    }

    /// These rows and then some more, of the same type and length.
    pub(super) fn extended(&self, ctx: &Context, more: &Vectors) -> Result<Vectors> {
        if self.len() == 0 || more.len() == 0 {
            return Ok(if self.len() == 0 { more } else { self }.clone());
        }
        if more.width != self.width || more.is_single != self.is_single {
            bail!(
                Type,
                "the new vectors are {} of `{}`, not {} of `{}`",
                more.width,
                more.column.dtype(),
                self.width,
                self.column.dtype()
            );
        }
        Vectors::of_sound(ctx, self.column.append_in(ctx, &more.column)?, self.width)
    }

    pub(crate) fn len(&self) -> usize {
        self.column.len()
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub(super) fn bytes(&self, row: usize) -> &[u8] {
        let (start, bytes) =
            &self.pieces[self.pieces.partition_point(|(start, _)| *start <= row) - 1];
        let size = self.width * if self.is_single { 4 } else { 8 };
        &bytes[(row - start) * size..][..size]
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> Numbers<'_> {
        match self.is_single {
            true => Numbers::Single(bytemuck::cast_slice(self.bytes(row))),
            false => Numbers::Double(bytemuck::cast_slice(self.bytes(row))),
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, row: usize) {
        prefetch_all(self.bytes(row));
    }

    /// Whether they are the same rows. Memory that both share is not read.
    pub(super) fn is(&self, other: &Vectors) -> bool {
        if (self.len(), self.width, self.is_single) != (other.len(), other.width, other.is_single) {
            return self.len() + other.len() == 0;
        }
        let [mut ours, mut theirs] =
            [self, other].map(|vectors| vectors.pieces.iter().map(|(_, bytes)| bytes.as_slice()));
        let (mut a, mut b): (&[u8], &[u8]) = (&[], &[]);
        loop {
            a = if a.is_empty() { ours.next().unwrap_or_default() } else { a };
            b = if b.is_empty() { theirs.next().unwrap_or_default() } else { b };
            let len = a.len().min(b.len());
            if len == 0 || !(a.as_ptr() == b.as_ptr() || a[..len] == b[..len]) {
                return len == 0;
            }
            (a, b) = (&a[len..], &b[len..]);
        }
    }
}

/// The items of just these lists.
fn own(offsets: &[i64], items: &Column) -> Column {
    items.slice(offsets[0] as usize..offsets[offsets.len() - 1] as usize)
}

/// Lists of `f32` if they all are, and else of `f64`.
fn as_floats(column: &Column) -> Result<Column> {
    let single = DataType::F32.list();
    if !column.is_empty() && column.iter().all(|row| row.dtype() == single) {
        return Column::from_values(single, column.iter());
    }
    let floats = |row: Value| match &row {
        Value::Vector(items) if is_numbers(items) => {
            Ok(Value::Vector(items.iter().map(|item| item.as_f64()).collect()))
        }
        _ => Probe::of(&row).map(|_| Value::NULL),
    };
    Column::from_values(
        DataType::F64.list(),
        column.iter().map(floats).collect::<Result<Vec<_>>>()?,
    )
}

fn first_fault(column: &Column, width: usize) -> RayError {
    let fault = |(row, value)| match value {
        Value::Vector(items) if items.null_count() > 0 => {
            Some(error!(Domain, "the vector in row {row} holds a null"))
        }
        Value::Vector(items) if items.len() == width => None,
        Value::Vector(items) => Some(error!(
            Type,
            "the vector in row {row} has {} numbers, but the first has {width}",
            items.len()
        )),
        _ => Some(error!(Domain, "the vector in row {row} is null")),
    };
    column.iter().enumerate().find_map(fault).expect("some row is at fault")
}
