//! Finds a column's type: the first that loses nothing of any of its cells.

use hashbrown::HashMap;

use super::cell::{Cell, Spelling};
use crate::data::DataType::{self, B8, Date, F64, I64, Str, Sym, Time, Timestamp};

/// In order of preference. A column that fits none is text.
const INFERRED: [DataType; 6] = [I64, F64, B8, Date, Time, Timestamp];
/// Text of fewer rows is always `Sym`.
const LARGE_ROWS: usize = 1024;

/// What the cells seen so far leave open.
pub(super) struct Guess {
    possible: Vec<DataType>,
    text: DataType,
    has_values: bool,
}

impl Guess {
    pub(super) fn open() -> Guess {
        Guess { possible: INFERRED.into(), text: Sym, has_values: false }
    }

    pub(super) fn is_refuted(&self) -> bool {
        self.possible.is_empty()
    }

    pub(super) fn has_values(&self) -> bool {
        self.has_values
    }

    /// From the first cells of a column that has about `rows` rows.
    pub(super) fn new<'a>(
        sample: impl Iterator<Item = Cell<'a>> + Clone,
        rows: usize,
        spelling: &Spelling<'_>,
    ) -> Guess {
        let is_distinct = rows >= LARGE_ROWS && is_mostly_distinct(sample.clone(), rows);
        Guess::admitting(sample, if is_distinct { Str } else { Sym }, spelling)
    }

    fn admitting<'a>(
        cells: impl Iterator<Item = Cell<'a>>,
        text: DataType,
        spelling: &Spelling<'_>,
    ) -> Guess {
        let mut guess = Guess { text, ..Guess::open() };
        cells.for_each(|cell| guess.admit(cell, spelling));
        guess
    }

    /// Whether this is a guess of text that would be of floats, were commas decimal.
    pub(super) fn wants_decimal_comma<'a>(
        &self,
        sample: impl Iterator<Item = Cell<'a>>,
        spelling: &Spelling<'_>,
    ) -> bool {
        self.dtype().is_text()
            && Guess::admitting(sample, self.text, &spelling.with_decimal_comma()).dtype() == F64
    }

    pub(super) fn dtype(&self) -> DataType {
        self.possible.first().copied().unwrap_or(self.text)
    }

    /// Rules out the types that this cell does not fit.
    pub(super) fn admit(&mut self, cell: Cell<'_>, spelling: &Spelling<'_>) {
        match spelling.is_marked_as_text(cell) {
            true => self.make_text(),
            false => self.admit_text(cell.inner().raw(), spelling),
        }
    }

    pub(super) fn admit_text(&mut self, text: &[u8], spelling: &Spelling<'_>) {
        if let Some(content) = spelling.content_of(text) {
            self.has_values = true;
            self.possible.retain(|&dtype| {
                spelling.word(dtype, content).is_some_and(|word| is_faithful(dtype, content, word))
            });
        }
    }

    pub(super) fn make_text(&mut self) {
        self.possible.clear();
    }
}

/// Whether `word` keeps all that `content` says. A stated type may lose more than a guessed one.
#[inline]
pub(super) fn is_faithful(dtype: DataType, content: &[u8], word: u64) -> bool {
    const EXACT_INTEGERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let unsigned = match content {
        [b'-' | b'+', rest @ ..] => rest,
        _ => content,
    };
    match dtype {
        I64 | F64 if matches!(unsigned, [b'0', b'0'..=b'9', ..]) => false,
        F64 => {
            let is_large = f64::from_bits(word).abs() >= EXACT_INTEGERS;
            !(is_large && unsigned.iter().all(u8::is_ascii_digit))
        }
        B8 => !matches!(content, b"0" | b"1"),
        _ => true,
    }
}

/// Estimates the values that the sample missed from those it saw once and twice (Chao, 1984).
fn is_mostly_distinct<'a>(sample: impl Iterator<Item = Cell<'a>>, rows: usize) -> bool {
    let mut counts = HashMap::<&[u8], usize>::new();
    sample.for_each(|cell| *counts.entry(cell.inner().raw()).or_default() += 1);
    let seen = |times: usize| counts.values().filter(|&&count| count == times).count() as f64;
    let (sampled, once) = (counts.values().sum::<usize>() as f64, seen(1));
    let at_this_rate = once / sampled * (rows as f64 - sampled);
    let missed = at_this_rate.min(once * once / (2.0 * seen(2)));
    counts.len() as f64 + missed > rows as f64 / 2.0
}
