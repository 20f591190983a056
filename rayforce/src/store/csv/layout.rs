//! Reads the top of a file: its delimiter, its column names and where its rows start.

use std::ops::Range;

use super::CsvOptions;
use super::cell::{Cell, Spelling};
use super::margins::{self, FOOTER_HINT, TITLE_HINT};
use super::source::Source;
use super::split::{Dialect, Malformed, QUOTE, Records, is_blank, is_line_break, next_line};
use crate::data::Sym;
use crate::runtime::{ErrorKind, RayError, Result, bail};

pub(super) const DETECTED: [u8; 4] = *b",\t;|";
const SAMPLE_RECORDS: usize = 32;

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    /// A name is empty where the header has none.
    pub(super) names: Vec<Sym>,
    /// The position of a name that is empty on purpose.
    pub(super) empty_name: Option<usize>,
    /// Whether a name has quotes that it does not need.
    pub(super) quotes_names: bool,
    /// Where the rows are.
    pub(super) body: Range<usize>,
}

impl Layout {
    pub(super) fn find(source: &Source<'_>, options: &CsvOptions) -> Result<Layout> {
        let text = source.bytes();
        let mut lines = std::iter::successors(Some(0), |&start| next_line(text, start));
        let mut start = lines.nth(options.skip_lines.unwrap_or(0)).unwrap_or(text.len());
        let first_line = &text[start..next_line(text, start).unwrap_or(text.len())];
        // A field that is quoted may hold anything.
        if first_line.split(|&byte| byte == QUOTE).step_by(2).any(|bare| bare.contains(&0)) {
            let problem = "there are zero bytes, so this is not text, or the option `encoding` \
                           must name UTF-16";
            return Err(source.error(ErrorKind::Parse, start, problem));
        }
        // Excel reads and writes a first line that declares the delimiter.
        let mut declared = None;
        if let [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] = *first_line {
            (declared, start) = (Some(char::from(delimiter)), start + first_line.len());
        }
        let mut table = start..text.len();
        for _ in 0..options.skip_footer.unwrap_or(0) {
            table.end = margins::last_line(text, table.clone()).start;
            if table.is_empty() {
                break;
            }
        }
        let trial = match options.delimiter.or(declared) {
            Some(stated) => Trial::of(checked(stated)?, text, table.clone(), options),
            None => detect(source, table.clone(), options)?,
        };
        let layout = Layout::of_table(source, trial.start..table.end, trial.delimiter, options)?;
        source.check(0..layout.body.start)?;
        margins::refuse_totals(source, &layout, options)?;
        Ok(layout)
    }

    fn of_table(
        source: &Source<'_>,
        table: Range<usize>,
        delimiter: u8,
        options: &CsvOptions,
    ) -> Result<Layout> {
        let (file, mut dialect) = (source.path.display(), Dialect { delimiter, is_spaced: false });
        let headless = |names| Layout {
            dialect,
            names,
            empty_name: None,
            quotes_names: false,
            body: table.clone(),
        };
        match &options.names {
            Some(names) if names.is_empty() => bail!(Length, "{file}: no column names were given"),
            Some(names) => return Ok(headless(names.clone())),
            None => {}
        }
        let header = |dialect| {
            let mut records = Records::new(source.bytes(), table.clone(), dialect);
            match records.next_filled() {
                Ok(Some(cells)) => Ok((cells, records.offset())),
                Ok(None) => bail!(Parse, "{file} is empty: it has no header"),
                Err(Malformed { offset, problem }) => {
                    Err(source.error(ErrorKind::Parse, offset, problem))
                }
            }
        };
        let (cells, _) = header(dialect)?;
        if !options.has_header() {
            let names = (1..=cells.len()).map(|number| Sym::new(&format!("column{number}")));
            return Ok(headless(names.collect()));
        }
        // Only a header with a space after every delimiter shows those spaces to be padding.
        let is_padded = |cell: &Cell<'_>| cell.raw().starts_with(b" ");
        dialect.is_spaced = cells.len() > 1 && cells[1..].iter().all(is_padded);
        let ((cells, body), spelling) = (header(dialect)?, Spelling::new(options, delimiter));
        let names: Vec<Sym> = cells.iter().map(|&cell| name(cell, &spelling)).collect();
        let quotes_names = cells
            .iter()
            .zip(&names)
            .any(|(&cell, name)| spelling.is_quoted_needlessly(cell) && !name_needs_quotes(name));
        let empty_name = cells.iter().position(|cell| cell.raw() == b"\"\"" && !quotes_names);
        Ok(Layout { dialect, names, empty_name, quotes_names, body: body..table.end })
    }

    /// The error for a malformed row. If it is the first or the last, or the header has only one name,
    /// the table may start or end elsewhere.
    pub(super) fn error(&self, source: &Source<'_>, malformed: Malformed) -> RayError {
        let (text, Malformed { offset, mut problem }) = (source.bytes(), malformed);
        if self.names.len() == 1 || text[self.body.start..offset].trim_ascii_start().is_empty() {
            problem += TITLE_HINT;
        } else if margins::last_line(text, self.body.clone()).start == offset {
            problem += FOOTER_HINT;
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
        || name.bytes().any(|byte| byte == 0 || DETECTED.contains(&byte))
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
    /// It splits most or the last of them alike, but not the first. The full read will say so.
    LaterRecords,
    FirstRecord,
    /// It splits them all alike, but cuts through quotes.
    ThroughQuotes,
    /// It splits those under some titles into this many fields.
    UnderTitles(usize),
    EveryRecord(usize),
}

/// What the top of a file is, if it has this delimiter.
struct Trial {
    delimiter: u8,
    fit: Fit,
    /// The offset after any titles.
    start: usize,
}

impl Trial {
    fn of(delimiter: u8, text: &[u8], table: Range<usize>, options: &CsvOptions) -> Trial {
        let mut reader = Records::new(text, table.clone(), Dialect { delimiter, is_spaced: true });
        let next = || Some((reader.offset(), reader.next_any().ok()??));
        let (starts, records): (Vec<_>, Vec<_>) =
            std::iter::from_fn(next).take(SAMPLE_RECORDS).unzip();
        let titles = match options.has_header() && options.skip_lines.is_none() {
            true => margins::count_titles(&records, &Spelling::new(options, delimiter)),
            false => 0,
        };
        let (above, records) = records.split_at(titles);
        let mut filled = records.iter().filter(|record| !is_blank(record)).peekable();
        let has_stray_quote = |cell: &Cell<'_>| !cell.is_quoted() && cell.raw().contains(&QUOTE);
        let cuts_quotes = filled.peek().is_some_and(|first| first.iter().any(has_stray_quote));
        let stated_width = options.names.as_ref().map(Vec::len);
        let widths: Vec<usize> = stated_width.into_iter().chain(filled.map(Vec::len)).collect();
        let fit = match *widths {
            // A stated width alone says nothing of a delimiter that splits no record.
            [_] if stated_width.is_some() => Fit::None,
            [first @ (2..), ..] if widths.iter().all(|&width| width == first) => match () {
                () if cuts_quotes => Fit::ThroughQuotes,
                () if above.iter().all(|record| is_blank(record)) => Fit::EveryRecord(first),
                () => Fit::UnderTitles(first),
            },
            [(2..), ..] if stated_width.is_none() => Fit::FirstRecord,
            [_, .., a @ (2..), b] if a == b && stated_width != Some(1) => Fit::LaterRecords,
            [_, second @ (2..), _, ..]
                if stated_width != Some(1)
                    && 2 * widths.iter().filter(|&&width| width == second).count()
                        > widths.len() =>
            {
                Fit::LaterRecords
            }
            _ => Fit::None,
        };
        Trial { delimiter, fit, start: starts.get(titles).copied().unwrap_or(table.start) }
    }
}

fn detect(source: &Source<'_>, table: Range<usize>, options: &CsvOptions) -> Result<Trial> {
    let mut trials =
        DETECTED.map(|delimiter| Trial::of(delimiter, source.bytes(), table.clone(), options));
    trials.sort_by_key(|trial| std::cmp::Reverse(trial.fit));
    let [best, second, ..] = trials;
    if best.fit == second.fit && best.fit > Fit::ThroughQuotes {
        bail!(
            Parse,
            "{}: both {:?} and {:?} could be the delimiter; set the option `delimiter`",
            source.path.display(),
            char::from(best.delimiter),
            char::from(second.delimiter)
        );
    }
    Ok(best)
}
