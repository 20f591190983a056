//! What spreadsheets put around a table: titles above it, units under its header, and totals below.

use std::ops::Range;

use super::CsvOptions;
use super::cell::{Cell, Spelling};
use super::infer::Guess;
use super::layout::Layout;
use super::scan::Scan;
use super::source::Source;
use super::split::{Records, is_line_break};
use crate::runtime::{ErrorKind, Result};

pub(super) const TITLE_HINT: &str =
    "; if other lines precede the header, pass over them with the option `skip_lines`";
pub(super) const FOOTER_HINT: &str =
    "; if other lines follow the table, leave them out with the option `skip_footer`";
/// How many rows show that the first is unlike the rest.
pub(super) const ROWS_UNDER_UNITS: usize = 16;

pub(super) fn are_values<'a>(
    cells: impl Iterator<Item = Cell<'a>>,
    spelling: &Spelling<'_>,
) -> bool {
    let mut guess = Guess::open(spelling);
    guess.admit_all(cells, spelling);
    guess.has_values()
}

fn filled(record: &[Cell<'_>]) -> usize {
    let is_empty = |cell: &Cell<'_>| matches!(cell.raw().trim_ascii(), b"" | b"\"\"");
    record.iter().filter(|cell| !is_empty(cell)).count()
}

/// How many of the first records are titles. A header under titles must show itself: by names that
/// are not values, and by a gap above it or values below.
pub(super) fn count_titles(records: &[Vec<Cell<'_>>], spelling: &Spelling<'_>) -> usize {
    let is_header = |index: usize| {
        let (above, [header, below @ ..]) = records.split_at(index) else { return false };
        let (names, rows) = (filled(header), below.iter().filter(|row| row.len() == header.len()));
        let has_gap = filled(&above[index - 1]) == 0;
        let is_title = |record: &Vec<_>| match has_gap {
            true => filled(record) < names,
            false => filled(record) == 1 || 2 * filled(record) < names,
        };
        let is_over_values = |position| are_values(rows.clone().map(|row| row[position]), spelling);
        names > 1
            && above.iter().all(|record| filled(record) == 0 || is_title(record))
            && header.iter().skip(1).take(names - 1).all(|&name| filled(&[name]) == 1)
            && below.iter().find(|row| filled(row) > 0).is_none_or(|row| row.len() == header.len())
            && !header.iter().any(|&name| are_values([name].into_iter(), spelling))
            && (has_gap || (0..header.len()).any(is_over_values))
    };
    let Some(first) = records.iter().position(|record| filled(record) > 0) else { return 0 };
    // A line of spaces or delimiters above the first name needs no proof.
    let is_blank =
        |record: &Vec<Cell<'_>>| record.iter().all(|cell| cell.raw().trim_ascii().is_empty());
    let blank = records.iter().take_while(|record| is_blank(record)).count();
    let widest = records.iter().map(|record| filled(record)).max().unwrap_or(0);
    let rest = first + 1..records.len();
    // A header may leave one column unnamed: the first, or one whose name is `""`.
    let top = &records[first];
    let has_unnamed = top[0].raw().is_empty() || top.iter().any(|cell| cell.raw() == b"\"\"");
    let may_be_title = blank == first && filled(top) + usize::from(has_unnamed) < widest;
    rest.filter(|_| may_be_title).find(|&index| is_header(index)).unwrap_or(blank)
}

/// Fails if the first row is text in every column that is values below it, which would make them all
/// text.
pub(super) fn refuse_units(scan: &Scan<'_>, options: &CsvOptions) -> Result<()> {
    let (sample, spelling) = (&scan.sample, &scan.spelling);
    if options.skip_lines.is_some() || !options.has_header() || sample.rows < 3 {
        return Ok(());
    }
    let mut units = Vec::new();
    for position in 0..scan.layout.names.len() {
        let first = sample.cell(0, position);
        if are_values([first].into_iter(), spelling) {
            return Ok(());
        }
        let below = sample.column(position).skip(1).take(ROWS_UNDER_UNITS);
        let is_unit =
            spelling.content(first).is_some() && !(spelling.marks_text && first.is_quoted());
        units.extend((is_unit && are_values(below, spelling)).then_some(first));
    }
    let [first, _, ..] = units[..] else { return Ok(()) };
    let problem = format!(
        "{} and the text beside it stand over columns of values, like units or a second header; \
         set the option `skip_lines` to 0 to keep this line as a row, or to the lines to pass over, \
         with `names` if the header is among them",
        first.shown()
    );
    Err(scan.source.error(ErrorKind::Parse, first.offset_in(scan.source.bytes()), problem))
}

pub(super) fn is_total_label(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let text = text.strip_suffix(b":").unwrap_or(text);
    let labels = ["total", "totals", "grand total"];
    text.len() >= 5 && labels.iter().any(|label| label.as_bytes().eq_ignore_ascii_case(text))
}

/// The last line within `range` that is not blank, without its line break.
pub(super) fn last_line(text: &[u8], range: Range<usize>) -> Range<usize> {
    let end = range.start + text[range.clone()].trim_ascii_end().len();
    let line_break = memchr::memrchr2(b'\n', b'\r', &text[range.start..end]);
    let rest = text[end..range.end].iter().take_while(|&&byte| !is_line_break(byte)).count();
    line_break.map_or(range.start, |offset| range.start + offset + 1)..end + rest
}

/// Fails if the last of several rows says that it is their total, which every sum would count twice.
pub(super) fn refuse_totals(
    source: &Source<'_>,
    layout: &Layout,
    options: &CsvOptions,
) -> Result<()> {
    let (text, spelling) = (source.bytes(), Spelling::new(options, layout.dialect.delimiter));
    let line = last_line(text, layout.body.clone());
    if options.skip_footer.is_some() || line.start == layout.body.start {
        return Ok(());
    }
    let Ok(Some(cells)) = Records::new(text, line.clone(), layout.dialect).next_filled() else {
        return Ok(());
    };
    let mut filled = cells.iter().copied().filter(|cell| !cell.inner().raw().is_empty());
    let is_label = |cell: &Cell<'_>| {
        is_total_label(cell.inner().raw()) && (layout.quotes_names || !cell.is_quoted())
    };
    let Some(label) = filled.next().filter(is_label) else { return Ok(()) };
    let values: Vec<_> = filled.map(|cell| are_values([cell].into_iter(), &spelling)).collect();
    if cells.len() != layout.names.len() || values.is_empty() || values.contains(&false) {
        return Ok(());
    }
    let problem = format!(
        "the last row, {}, seems to sum up the others; set the option `skip_footer` to 1 to leave \
         it out, or to 0 to keep it",
        label.shown()
    );
    Err(source.error(ErrorKind::Parse, line.start, problem))
}
