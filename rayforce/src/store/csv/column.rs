//! Turns cells into the values of one column.

use super::cell::{Cell, Spelling};
use super::infer::is_faithful;
use super::join::Part;
use super::symbols::Symbols;
use crate::data::word::Bounds;
use crate::data::{ColumnBuilder, ColumnType, DataType, Domain, Guid, Layout};

/// A column to read.
pub(super) struct Target {
    pub(super) position: usize,
    pub(super) ty: ColumnType,
    domain: Domain,
    /// A cell that does not fit a guessed type refutes the guess, and is no error.
    pub(super) is_guess: bool,
}

impl Target {
    pub(super) fn stated(position: usize, ty: ColumnType, domain: Domain) -> Target {
        Target { position, ty, domain, is_guess: false }
    }

    pub(super) fn guessed(position: usize, dtype: DataType) -> Target {
        Target { position, ty: ColumnType::new(dtype, true), domain: Domain::Any, is_guess: true }
    }

    /// The integers that fit, apart from those of a `u64` past `i64::MAX`.
    fn bounds(&self) -> Bounds {
        match self.domain {
            Domain::Between(min, max) => Bounds::new(min, max),
            _ if self.ty.dtype == DataType::U64 => Bounds::new(0, i64::MAX),
            _ => Bounds::of_type(self.ty.dtype),
        }
    }

    /// Says why a cell does not fit.
    pub(super) fn complaint(&self, cell: Cell<'_>, spelling: &Spelling<'_>) -> String {
        const SHOWN_CHARS: usize = 60;
        let text = String::from_utf8_lossy(&cell.text()).into_owned();
        let shown: String = text.chars().take(SHOWN_CHARS).collect();
        let shown = format!("{shown:?}{}", if shown.len() < text.len() { ".." } else { "" });
        let is_null = match self.ty.dtype.is_text() {
            true => spelling.is_stated_null(cell.raw()),
            false => spelling.content(cell).is_none(),
        };
        match self.domain {
            _ if is_null => format!("{shown} is null, but the field is not an `Option`"),
            Domain::Between(min, max) => format!("{shown} is not an integer from {min} to {max}"),
            Domain::OneOf(names) => format!("{shown} is not one of {}", names.join(", ")),
            _ => format!("{shown} does not fit `{}`{}", self.ty.dtype, example(self.ty.dtype)),
        }
    }
}

fn example(dtype: DataType) -> &'static str {
    match dtype {
        DataType::B8 => ", which is written true, false, 1 or 0",
        DataType::F32 | DataType::F64 => {
            ", which is written like 1234.5, or 1234,5 with `CsvOptions::decimal_comma`"
        }
        DataType::Date => ", which is written like 2021-07-04",
        DataType::Time => ", which is written like 08:15:00.250",
        DataType::Timestamp => ", which is written like 2021-07-04T08:15:00",
        DataType::Timespan => ", which is written like 1D02:00:00",
        _ => "",
    }
}

/// Builds one column of one piece.
pub(super) struct Converter<'t> {
    target: &'t Target,
    spelling: &'t Spelling<'t>,
    words: Vec<u64>,
    null_words: Vec<usize>,
    others: ColumnBuilder,
}

impl<'t> Converter<'t> {
    pub(super) fn new(target: &'t Target, spelling: &'t Spelling<'t>, rows: usize) -> Self {
        let (words, others) = (Vec::with_capacity(rows), ColumnBuilder::new(target.ty.dtype));
        Converter { target, spelling, words, null_words: Vec::new(), others }
    }

    /// Pushes cells up to the first that does not fit, and gives that one.
    pub(super) fn push<'a>(
        &mut self,
        mut cells: impl Iterator<Item = Cell<'a>>,
        symbols: &mut Symbols<'a>,
    ) -> Option<Cell<'a>> {
        use DataType::{F64, Guid, I16, I32, I64, Str, Sym, U8, U64};
        let spelling = self.spelling;
        match self.target.ty.dtype {
            U8 | I16 | I32 | I64 | U64 => {
                let bounds = self.target.bounds();
                cells.find(|&cell| match cell.short_integer() {
                    Some(n) if bounds.contains(n) && !spelling.is_stated_null(cell.raw()) => {
                        self.words.push(n as u64);
                        false
                    }
                    _ => self.push_word(cell).is_none(),
                })
            }
            F64 if !spelling.decimal_comma => cells.find(|&cell| match cell.short_decimal() {
                Some(x) if !spelling.is_stated_null(cell.raw()) => {
                    self.words.push(x.to_bits());
                    false
                }
                _ => self.push_word(cell).is_none(),
            }),
            Sym => cells.find(|&cell| match symbols.find_short(cell) {
                Some(code) if !self.is_null_text(cell) => {
                    self.words.push(code);
                    false
                }
                _ => self.push_text(cell, symbols).is_none(),
            }),
            Str => cells.find(|&cell| self.push_text(cell, symbols).is_none()),
            Guid => cells.find(|&cell| self.push_guid(cell).is_none()),
            _ => cells.find(|&cell| self.push_word(cell).is_none()),
        }
    }

    pub(super) fn finish<'a>(
        self,
        symbols: &mut Symbols<'a>,
        thread: usize,
        progress: f64,
    ) -> Part<'a> {
        let Converter { words, null_words, others, .. } = self;
        let fresh = std::mem::take(&mut symbols.fresh);
        Part { words, null_words, others: others.finish(), thread, fresh, progress }
    }

    fn push_null(&mut self) -> Option<()> {
        self.target.ty.nullable.then(|| match Layout::of(self.target.ty.dtype) {
            Layout::Words => {
                self.null_words.push(self.words.len());
                self.words.push(0);
            }
            _ => self.others.push_null(),
        })
    }

    fn push_word(&mut self, cell: Cell<'_>) -> Option<()> {
        if self.target.is_guess && self.spelling.is_marked_as_text(cell) {
            return None;
        }
        let Some(content) = self.spelling.content(cell) else { return self.push_null() };
        let dtype = self.target.ty.dtype;
        let word = self.spelling.word(dtype, content)?;
        let fits = match self.target.domain {
            Domain::Between(..) => self.target.bounds().contains(word as i64),
            _ => !self.target.is_guess || is_faithful(dtype, content, word),
        };
        fits.then(|| match dtype {
            DataType::B8 => self.others.push_word(word),
            _ => self.words.push(word),
        })
    }

    #[inline(always)]
    fn is_null_text(&self, cell: Cell<'_>) -> bool {
        match cell.raw() {
            [] => self.target.ty.nullable,
            raw => self.spelling.is_stated_null(raw),
        }
    }

    fn push_text<'a>(&mut self, cell: Cell<'a>, symbols: &mut Symbols<'a>) -> Option<()> {
        if self.is_null_text(cell) {
            return self.push_null();
        }
        let text = self.spelling.text(cell);
        if let Domain::OneOf(names) = self.target.domain {
            names.iter().find(|name| name.as_bytes() == &*text)?;
        }
        match self.target.ty.dtype {
            DataType::Sym => self.words.push(symbols.code(text)),
            _ => self.others.push_bytes(&text),
        }
        Some(())
    }

    fn push_guid(&mut self, cell: Cell<'_>) -> Option<()> {
        let Some(content) = self.spelling.content(cell) else { return self.push_null() };
        let Guid(bytes) = std::str::from_utf8(content).ok()?.parse().ok()?;
        self.others.push_bytes(&bytes);
        Some(())
    }
}
