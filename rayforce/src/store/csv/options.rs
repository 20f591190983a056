//! What a caller can say about a CSV file.

use encoding_rs::{Encoding, UTF_8};

use crate::data::{DataType, Sym};
use crate::runtime::{Context, Result, Runtime, error};

/// How to read or write a CSV file. By default the first line names the columns, and the delimiter and the
/// types are found from the text.
///
/// ```no_run
/// use rayforce::{CsvOptions, DataType, Table};
///
/// let options = CsvOptions::new().names(["sym", "price"]).types([DataType::Sym, DataType::F64]);
/// let prices = Table::read_csv_with("prices.csv", &options)?;
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CsvOptions {
    pub(super) delimiter: Option<char>,
    pub(super) omits_header: bool,
    pub(super) omits_formula_guard: bool,
    pub(super) names: Option<Vec<Sym>>,
    pub(super) types: Option<Vec<DataType>>,
    pub(super) nulls: Option<Vec<String>>,
    pub(super) skip_lines: Option<usize>,
    pub(super) skip_footer: Option<usize>,
    pub(super) skip_empty_rows: Option<bool>,
    pub(super) day_first: Option<bool>,
    pub(super) decimal_comma: Option<bool>,
    pub(super) encoding: Option<String>,
    pub(super) runtime: Option<Runtime>,
}

impl CsvOptions {
    pub(crate) fn context(&self) -> Context<'_> {
        Context::on(self.runtime.as_ref().unwrap_or_else(|| Runtime::global()))
    }

    pub(super) fn has_header(&self) -> bool {
        !self.omits_header && self.names.is_none()
    }

    pub(super) fn stated_encoding(&self) -> Result<&'static Encoding> {
        let Some(label) = &self.encoding else { return Ok(UTF_8) };
        Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| error!(Domain, "there is no encoding named {label:?}"))
    }

    /// The default options.
    pub fn new() -> CsvOptions {
        CsvOptions::default()
    }

    /// The ASCII character between fields. By default a comma, tab, semicolon or bar is detected.
    pub fn delimiter(self, delimiter: char) -> CsvOptions {
        CsvOptions { delimiter: Some(delimiter), ..self }
    }

    /// Whether the first line names the columns, as it does by default. Without a header or
    /// [`Self::names`], columns are read as `column1`, `column2` and so on.
    pub fn header(self, header: bool) -> CsvOptions {
        CsvOptions { omits_header: !header, ..self }
    }

    /// Whether text that a spreadsheet would run as a formula is written after a `'`, which reading
    /// takes off. It is by default.
    pub fn formula_guard(self, guard: bool) -> CsvOptions {
        CsvOptions { omits_formula_guard: !guard, ..self }
    }

    /// The name of each column, for a file with no header.
    pub fn names(self, names: impl IntoIterator<Item = impl Into<Sym>>) -> CsvOptions {
        CsvOptions { names: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// The type of each column, in order. By default they are inferred.
    pub fn types(self, types: impl IntoIterator<Item = DataType>) -> CsvOptions {
        CsvOptions { types: Some(types.into_iter().collect()), ..self }
    }

    /// The fields that are null in every column, as an empty field always is. By default `NA` and
    /// `null` are null, but only outside text columns. Quoted text is never null. The first is what
    /// a null is written as.
    pub fn nulls(self, spellings: impl IntoIterator<Item = impl Into<String>>) -> CsvOptions {
        CsvOptions { nulls: Some(spellings.into_iter().map(Into::into).collect()), ..self }
    }

    /// How many lines to pass over at the top of the file. By default, titles are recognized.
    pub fn skip_lines(self, lines: usize) -> CsvOptions {
        CsvOptions { skip_lines: Some(lines), ..self }
    }

    /// How many lines to leave out at the end of the file, not counting blank ones. Until this is
    /// set, a last row of totals is an error.
    pub fn skip_footer(self, lines: usize) -> CsvOptions {
        CsvOptions { skip_footer: Some(lines), ..self }
    }

    /// Whether a line of delimiters alone is passed over. By default it is a row of nulls, unless
    /// the row type could not hold one.
    pub fn skip_empty_rows(self, skip: bool) -> CsvOptions {
        CsvOptions { skip_empty_rows: Some(skip), ..self }
    }

    /// Whether numbers are written `1.234,5` instead of `1,234.5`. By default the file must show
    /// which. Writing with decimal commas makes the default delimiter a semicolon.
    pub fn decimal_comma(self, decimal_comma: bool) -> CsvOptions {
        CsvOptions { decimal_comma: Some(decimal_comma), ..self }
    }

    /// Whether `01/02/2024` is in February instead of January. By default the file must show which.
    pub fn day_first(self, day_first: bool) -> CsvOptions {
        CsvOptions { day_first: Some(day_first), ..self }
    }

    /// The encoding of a file with no byte order mark, by its WHATWG label, such as
    /// `"windows-1252"` or `"utf-16le"`. The default is UTF-8.
    pub fn encoding(self, label: impl Into<String>) -> CsvOptions {
        CsvOptions { encoding: Some(label.into()), ..self }
    }

    /// The runtime whose threads and memory to use, instead of the default one.
    pub fn runtime(self, runtime: &Runtime) -> CsvOptions {
        CsvOptions { runtime: Some(runtime.clone()), ..self }
    }
}
