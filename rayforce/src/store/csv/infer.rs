//! Finds how to read a column: the first way that loses nothing of any of its cells.

use hashbrown::HashMap;

use super::cell::{Cell, Spelling};
use super::notation::{Convention, is_number};
use crate::data::DataType::{self, B8, Date, F64, I64, Time, Timestamp};

/// In order of preference. A column that fits none is text.
const INFERRED: [&[DataType]; 4] = [&[I64, F64], &[B8], &[Date, Timestamp], &[Time]];
/// Text of fewer rows is always `Sym`.
const LARGE_ROWS: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Reading {
    pub(super) dtype: DataType,
    pub(super) convention: Convention,
}

/// What the cells seen so far leave open.
#[derive(Clone)]
pub(super) struct Guess<'a> {
    /// Best first.
    possible: Vec<Reading>,
    /// Whether only the convention is in question.
    pub(super) is_stated: bool,
    has_values: bool,
    /// The first cell that two conventions read differently.
    two_ways: Option<Cell<'a>>,
}

impl<'a> Guess<'a> {
    pub(super) fn open(spelling: &Spelling<'_>) -> Guess<'a> {
        let possible = INFERRED.iter().flat_map(|dtypes| readings(dtypes, spelling)).collect();
        Guess { possible, is_stated: false, has_values: false, two_ways: None }
    }

    pub(super) fn stated(dtype: DataType, spelling: &Spelling<'_>) -> Guess<'a> {
        // That `1.234` is no integer does not make it thousands, so any number is judged as a float.
        let judged = [if is_number(dtype) { F64 } else { dtype }];
        let possible = readings(&judged, spelling).collect();
        Guess { possible, is_stated: true, has_values: false, two_ways: None }
    }

    /// The same readings, with no tie to the cells that it has seen.
    pub(super) fn detached<'b>(self) -> Guess<'b> {
        let Guess { possible, is_stated, has_values, .. } = self;
        Guess { possible, is_stated, has_values, two_ways: None }
    }

    /// `None` for text.
    pub(super) fn best(&self) -> Option<Reading> {
        self.possible.first().copied()
    }

    /// Whether its cells so far are values, and not all null.
    pub(super) fn has_values(&self) -> bool {
        self.has_values && !self.possible.is_empty()
    }

    /// A cell whose value depends on a convention that the column has not yet shown.
    pub(super) fn doubt(&self) -> Option<Cell<'a>> {
        let is_open = |convention| self.with(convention).is_some();
        self.two_ways.filter(|_| {
            !is_open(Convention::Plain)
                && is_open(Convention::American)
                && is_open(Convention::Continental)
        })
    }

    /// The best reading in this convention.
    pub(super) fn with(&self, convention: Convention) -> Option<Reading> {
        self.possible.iter().copied().find(|reading| reading.convention == convention)
    }

    /// Rules out the readings that this cell does not fit. A stated type keeps its last ones, so
    /// that the cell becomes an error.
    pub(super) fn admit(&mut self, cell: Cell<'a>, spelling: &Spelling<'_>) {
        if !self.is_stated && spelling.is_marked_as_text(cell) {
            return self.make_text();
        }
        let Some(content) = spelling.content(cell) else { return };
        if self.is_stated && self.possible.len() == 1 {
            return;
        }
        let (before, mut first, mut differ) =
            (self.is_stated.then(|| self.possible.clone()), None, false);
        self.possible.retain(|&reading| {
            let Some(word) = spelling.word(reading, content, self.is_stated) else { return false };
            if reading.convention != Convention::Plain
                && matches!(reading.dtype, F64 | Date | Timestamp)
            {
                let (dtype, other) = *first.get_or_insert((reading.dtype, word));
                differ |= dtype == reading.dtype && other != word;
            }
            true
        });
        self.has_values = true;
        self.two_ways = self.two_ways.or(differ.then_some(cell));
        if let Some(before) = before.filter(|_| self.possible.is_empty()) {
            self.possible = before;
        }
    }

    pub(super) fn admit_all(
        &mut self,
        mut cells: impl Iterator<Item = Cell<'a>>,
        spelling: &Spelling<'_>,
    ) {
        while let Some(cell) = cells.next().filter(|_| !self.possible.is_empty()) {
            self.admit(cell, spelling);
        }
    }

    pub(super) fn make_text(&mut self) {
        self.possible.clear();
    }
}

fn readings(dtypes: &[DataType], spelling: &Spelling<'_>) -> impl Iterator<Item = Reading> {
    let conventions = spelling.conventions(dtypes[0]).iter();
    conventions
        .flat_map(|&convention| dtypes.iter().map(move |&dtype| Reading { dtype, convention }))
}

/// Whether `word` keeps all that `content` says. A stated type may lose more than a guessed one.
#[inline]
pub(super) fn is_faithful(dtype: DataType, content: &[u8], word: u64) -> bool {
    const EXACT_INTEGERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let unsigned = match content {
        [b'-' | b'+', rest @ ..] | [0xe2, 0x88, 0x92, rest @ ..] => rest,
        _ => content,
    };
    let is_address = || {
        let parsed = str::from_utf8(content).map(str::parse::<std::net::Ipv4Addr>);
        content.get(content.len().wrapping_sub(4)) == Some(&b'.') && matches!(parsed, Ok(Ok(_)))
    };
    match dtype {
        I64 | F64 if matches!(unsigned, [b'0', b'0'..=b'9', ..]) => false,
        // These are negative to an accountant, and notes or grades to anyone else.
        I64 | F64 if matches!(content, [.., b')' | b'-']) => false,
        I64 | F64 if content.len() > 12 && is_address() => false,
        F64 if f64::from_bits(word).abs() >= EXACT_INTEGERS => {
            // Unless it ends in a fraction or an exponent, it is an integer that this could round.
            let last_mark = unsigned.iter().rposition(|byte| !byte.is_ascii_digit());
            last_mark.is_some_and(|mark| {
                unsigned.len() - mark != 4 || unsigned.iter().any(u8::is_ascii_alphabetic)
            })
        }
        B8 => !matches!(content, b"0" | b"1"),
        // Longer years are more likely codes.
        Date | Timestamp => {
            content[0] != b'-'
                && !content
                    .first_chunk::<5>()
                    .is_some_and(|five| five.iter().all(u8::is_ascii_digit))
        }
        _ => true,
    }
}

/// `Str` if most of about `rows` texts differ. The values that the sample missed are estimated from
/// those it saw once and twice (Chao, 1984).
pub(super) fn text_type<'a>(sample: impl Iterator<Item = Cell<'a>>, rows: usize) -> DataType {
    if rows < LARGE_ROWS {
        return DataType::Sym;
    }
    let mut counts = HashMap::<&[u8], usize>::new();
    sample.for_each(|cell| *counts.entry(cell.inner().raw()).or_default() += 1);
    let seen = |times: usize| counts.values().filter(|&&count| count == times).count() as f64;
    let (sampled, once) = (counts.values().sum::<usize>() as f64, seen(1));
    let at_this_rate = once / sampled * (rows as f64 - sampled);
    let missed = at_this_rate.min(once * once / (2.0 * seen(2)));
    if counts.len() as f64 + missed > rows as f64 / 2.0 { DataType::Str } else { DataType::Sym }
}
