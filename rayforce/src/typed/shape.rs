//! What a Rust type demands of a column.

use crate::data::{Column, ColumnType, DataType, Domain, Value};

/// The run-time description of a [`Cell`](super::Cell).
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub(super) dtype: DataType,
    pub(super) nullable: bool,
    pub(super) domain: Domain,
    item: Option<&'static Shape>,
}

impl Shape {
    pub(super) const fn atom(dtype: DataType, domain: Domain) -> Shape {
        Shape { dtype, nullable: false, domain, item: None }
    }

    pub(super) const fn list(item: &'static Shape, domain: Domain) -> Shape {
        Shape { dtype: DataType::List(&item.dtype), nullable: false, domain, item: Some(item) }
    }

    pub(super) const fn or_null(self) -> Shape {
        Shape { nullable: true, ..self }
    }

    /// That of an enum with these variants.
    pub const fn one_of(variants: &'static [&'static str]) -> Shape {
        Shape::atom(DataType::Sym, Domain::OneOf(variants))
    }

    /// The type that its column is declared to have.
    pub const fn column_type(&self) -> ColumnType {
        let nullable_items = match self.item {
            Some(item) => item.nullable || item.column_type().nullable_items,
            None => false,
        };
        ColumnType { dtype: self.dtype, nullable: self.nullable, nullable_items }
    }

    /// Whether a value of the right type, and not null, may still not fit.
    pub(super) fn is_limited(&self) -> bool {
        self.domain != Domain::Any || self.item.is_some()
    }

    /// A quick test, on a column of the right type. If it fails, every value may still fit.
    pub(super) fn surely_fits(&self, column: &Column) -> bool {
        let fits = |value: &Value| self.misfit(value).is_none();
        let items_fit = |len: Option<usize>| {
            column.list_chunks().all(|(offsets, items)| {
                let is_even = |len| offsets.windows(2).all(|list| list[1] - list[0] == len as i64);
                len.is_none_or(is_even) && self.item.is_some_and(|item| item.surely_fits(items))
            })
        };
        (self.nullable || column.null_count() == 0)
            && match self.domain {
                _ if !self.is_limited() => true,
                Domain::OneOf(_) => {
                    column.symbols_in_use().all(|sym| fits(&Value::Sym(sym.clone())))
                }
                Domain::Length(len) => items_fit(Some(len)),
                _ if self.item.is_some() => items_fit(None),
                Domain::Between(..) => {
                    column.stats().range.iter().all(|(min, max)| fits(min) && fits(max))
                }
                _ => false,
            }
    }

    /// What is wrong with a value of the right type, to follow "the column holds".
    pub(super) fn misfit(&self, value: &Value) -> Option<String> {
        match (self.domain, value) {
            (_, Value::Null(_)) => {
                (!self.nullable).then(|| "a null, which only an `Option` can hold".to_owned())
            }
            (Domain::Between(low, high), _) => {
                let fits = value.word().is_some_and(|n| (low..=high).contains(&(n as i64)));
                (!fits).then(|| format!("{value}, which is not from {low} to {high}"))
            }
            (Domain::OneOf(variants), _) => {
                let text = value.as_str().unwrap_or_default();
                let known = || variants.join(", ");
                (!variants.contains(&text))
                    .then(|| format!("{text:?}, which is none of {}", known()))
            }
            (Domain::Length(len), Value::Vector(items)) if items.len() != len => {
                Some(format!("a list of length {}, not {len}", items.len()))
            }
            (_, Value::Vector(items)) => {
                let shape = self.item?;
                let suspect = shape.is_limited() || items.null_count() > 0;
                suspect.then(|| items.iter().find_map(|item| shape.misfit(&item)))?
            }
            _ => None,
        }
    }
}
