//! Reads the top of a file: its delimiter, its column names and where its rows start.

use super::CsvOptions;
use super::cell::{Cell, Spelling};
use super::records::{Dialect, Malformed, QUOTE, Records, is_line_break, next_line};
use super::source::Source;
use crate::data::Sym;
use crate::runtime::{ErrorKind, RayError, Result, bail};

pub(super) const DETECTED: [u8; 4] = *b",\t;|";
const SAMPLE_RECORDS: usize = 32;
pub(super) const TITLE_HINT: &str =
    "; if other lines precede the header, pass over them with `CsvOptions::skip_lines`";

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    /// A name is empty where the header has none.
    pub(super) names: Vec<Sym>,
    /// The offset of the first row.
    pub(super) body: usize,
    /// Whether a name has quotes that it does not need.
    pub(super) quotes_names: bool,
}

impl Layout {
    pub(super) fn find(source: &Source<'_>, options: &CsvOptions) -> Result<Layout> {
        let (text, file) = (source.bytes(), source.path.display());
        let mut lines = std::iter::successors(Some(0), |&start| next_line(text, start));
        let mut start = lines.nth(options.skip_lines).unwrap_or(text.len());
        let first_line = &text[start..next_line(text, start).unwrap_or(text.len())];
        if first_line.contains(&0) {
            let problem = "there are zero bytes, so this is not text, or it needs \
                           `CsvOptions::encoding` to name UTF-16";
            return Err(source.error(ErrorKind::Parse, start, problem));
        }
        // Excel reads and writes a first line that declares the delimiter.
        let mut declared = None;
        if let [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] = *first_line {
            (declared, start) = (Some(char::from(delimiter)), start + first_line.len());
        }
        let delimiter = match options.delimiter.or(declared) {
            Some(stated) => checked(stated)?,
            None => detect(source, start, options.names.as_ref().map(Vec::len))?,
        };
        let mut dialect = Dialect { delimiter, is_spaced: false };
        if let Some(names) = &options.names {
            if names.is_empty() {
                bail!(Length, "{file}: no column names were given");
            }
            return Ok(Layout { dialect, names: names.clone(), body: start, quotes_names: false });
        }
        let spelling = Spelling::new(options);
        let header = |dialect| {
            let mut records = Records::new(text, start..text.len(), dialect);
            match records.next_filled() {
                Ok(Some(cells)) => Ok((cells, records.offset())),
                Ok(None) => bail!(Parse, "{file} is empty: it has no header"),
                Err(Malformed { offset, problem }) => {
                    Err(source.error(ErrorKind::Parse, offset, problem))
                }
            }
        };
        // Only a header with a space after every delimiter shows those spaces to be padding.
        let (cells, _) = header(dialect)?;
        if !options.has_header() {
            let names = (1..=cells.len()).map(|number| Sym::new(&format!("column{number}")));
            return Ok(Layout {
                dialect,
                names: names.collect(),
                body: start,
                quotes_names: false,
            });
        }
        let is_padded = |cell: &Cell<'_>| cell.raw().starts_with(b" ");
        dialect.is_spaced = cells.len() > 1 && cells[1..].iter().all(is_padded);
        let (cells, body) = header(dialect)?;
        let names: Vec<Sym> = cells.iter().map(|&cell| name(cell, &spelling)).collect();
        let quotes_names = cells.iter().zip(&names).any(|(&cell, name)| {
            spelling.is_quoted_needlessly(cell, delimiter) && !name_needs_quotes(name)
        });
        Ok(Layout { dialect, names, body, quotes_names })
    }

    /// The error for a malformed row. If no row came before, or the header has only one name, the
    /// header may be what is wrong.
    pub(super) fn error(&self, source: &Source<'_>, malformed: Malformed) -> RayError {
        let Malformed { offset, mut problem } = malformed;
        if self.names.len() == 1 || source.bytes()[self.body..offset].trim_ascii().is_empty() {
            problem += TITLE_HINT;
        }
        source.error(ErrorKind::Parse, offset, problem)
    }
}

fn name(cell: Cell<'_>, spelling: &Spelling<'_>) -> Sym {
    let text = spelling.text(cell);
    let text = String::from_utf8_lossy(&text);
    Sym::new(if cell.is_quoted() { &text } else { text.trim() })
}

/// Whether a name would read back changed, or change how its file is read, if it were bare.
pub(super) fn name_needs_quotes(name: &str) -> bool {
    name.trim() != name
        || name.starts_with('\u{feff}')
        || name.starts_with("sep=")
        || name.bytes().any(|byte| DETECTED.contains(&byte))
}

pub(super) fn checked(delimiter: char) -> Result<u8> {
    match u8::try_from(delimiter) {
        Ok(byte @ 1..128) if byte != QUOTE && !is_line_break(byte) => Ok(byte),
        _ => bail!(Domain, "{delimiter:?} cannot be a delimiter"),
    }
}

/// How well a delimiter explains the first records, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    /// It splits the last of them alike, but not the first. The full read will say so.
    LaterRecords,
    FirstRecord,
    /// It splits them all alike, but cuts through quotes.
    ThroughQuotes,
    /// It splits them all into this many fields.
    EveryRecord(usize),
}

fn detect(source: &Source<'_>, start: usize, stated_width: Option<usize>) -> Result<u8> {
    let text = source.bytes();
    let fits = DETECTED.map(|delimiter| {
        let dialect = Dialect { delimiter, is_spaced: true };
        let mut records = Records::new(text, start..text.len(), dialect);
        let has_stray_quote = |cell: &Cell<'_>| !cell.is_quoted() && cell.raw().contains(&QUOTE);
        let first = Records::new(text, start..text.len(), dialect).next_filled();
        let cuts_quotes = first.is_ok_and(|cells| cells.iter().flatten().any(has_stray_quote));
        let found = std::iter::from_fn(|| Some(records.next_filled().ok()??.len()));
        let widths: Vec<usize> =
            stated_width.into_iter().chain(found).take(SAMPLE_RECORDS).collect();
        let fit =
            match *widths {
                [first @ (2..), ..] if widths.iter().all(|&width| width == first) => {
                    if cuts_quotes { Fit::ThroughQuotes } else { Fit::EveryRecord(first) }
                }
                [(2..), ..] if stated_width.is_none() => Fit::FirstRecord,
                [_, .., a @ (2..), b] if a == b && stated_width != Some(1) => Fit::LaterRecords,
                _ => Fit::None,
            };
        // A stated width alone says nothing of a delimiter that splits no record.
        (
            if widths.len() > usize::from(stated_width.is_some()) { fit } else { Fit::None },
            delimiter,
        )
    });
    let best = fits.iter().map(|&(fit, _)| fit).max();
    let mut winners = fits.iter().filter(|(fit, _)| Some(*fit) == best).map(|&(_, winner)| winner);
    match (best, winners.next(), winners.next()) {
        (Some(Fit::EveryRecord(_)), Some(one), Some(other)) => bail!(
            Parse,
            "{}: both {:?} and {:?} could be the delimiter; choose with `CsvOptions::delimiter`",
            source.path.display(),
            char::from(one),
            char::from(other)
        ),
        (_, winner, _) => Ok(winner.unwrap_or(DETECTED[0])),
    }
}
