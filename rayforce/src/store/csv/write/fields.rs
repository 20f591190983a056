//! Spells a morsel of each column as fields, and joins the fields into lines.

use std::sync::Arc;

use encoding_rs::UTF_8;

use super::values::{self, SLOT, Slot};
use crate::data::{Column, DataType, Dictionary, Field, Guid, Layout, Value, Vector};
use crate::runtime::Pile;
use crate::runtime::{Context, Result, bail};
use crate::store::csv::CsvOptions;
use crate::store::csv::cell::{GUARD, Spelling, put};
use crate::store::csv::layout::{self, DETECTED};
use crate::store::csv::notation::could_be_thousands;
use crate::store::csv::split::{QUOTE, is_line_break};

/// How a file is written.
pub(super) struct Style<'a> {
    pub(super) delimiter: u8,
    pub(super) spelling: Spelling<'a>,
    decimal_comma: bool,
    null: &'a [u8],
    /// The bytes that a field must be quoted to hold.
    is_special: [bool; 256],
    /// Whether they include every delimiter that a reader detects.
    quotes_any_delimiter: bool,
    /// Whether a number or a time could hold the delimiter, or be spelled like something else.
    values_may_clash: bool,
}

impl<'a> Style<'a> {
    pub(super) fn new(options: &'a CsvOptions, width: usize) -> Result<Style<'a>> {
        if options.stated_encoding()? != UTF_8 {
            bail!(Domain, "CSV is written as UTF-8, so the option `encoding` cannot name another");
        }
        let decimal_comma = options.decimal_comma == Some(true);
        let usual = if decimal_comma { ';' } else { ',' };
        let delimiter = layout::checked(options.delimiter.unwrap_or(usual))?;
        let spelling = Spelling::new(options, delimiter);
        let nulls = options.nulls.as_deref().unwrap_or_default();
        let null = nulls.first().map_or("", String::as_str);
        // With no delimiter of its own in sight, a reader would take any other for it.
        let quotes_any_delimiter = width == 1;
        let is_special: [bool; 256] = std::array::from_fn(|byte| {
            always_special(byte as u8, delimiter)
                || quotes_any_delimiter && DETECTED.contains(&(byte as u8))
        });
        if null.bytes().any(|byte| is_special[usize::from(byte)]) {
            bail!(Domain, "{null:?} cannot stand for null, as it would need quotes");
        }
        let values_may_clash = !nulls.is_empty()
            || !DETECTED.contains(&delimiter)
            || spelling.doubts_points
            || decimal_comma && is_special[usize::from(b',')];
        Ok(Style {
            delimiter,
            spelling,
            decimal_comma,
            null: null.as_bytes(),
            quotes_any_delimiter,
            is_special,
            values_may_clash,
        })
    }

    pub(super) fn header(&self, fields: &[Field]) -> Vec<u8> {
        let mut line = Fields::default();
        for Field { name, .. } in fields {
            line.push_text(name.as_bytes(), layout::name_needs_quotes(name), self);
        }
        let names: Vec<&[u8]> = (0..fields.len()).map(|lane| line.get(lane)).collect();
        [names.join(&self.delimiter), vec![b'\n']].concat()
    }

    #[inline(always)]
    fn has_special(&self, text: &[u8]) -> bool {
        let Some(last) = text.last_chunk::<16>().filter(|_| !self.quotes_any_delimiter) else {
            return text
                .iter()
                .fold(false, |found, &byte| found | self.is_special[usize::from(byte)]);
        };
        let has_any = |block: &[u8; 16]| {
            block.iter().fold(false, |found, &byte| found | always_special(byte, self.delimiter))
        };
        has_any(last) || text.as_chunks().0.iter().any(has_any)
    }
}

#[inline(always)]
fn always_special(byte: u8, delimiter: u8) -> bool {
    (byte == delimiter) | (byte == QUOTE) | is_line_break(byte)
}

/// Some rows of one column, as they are written.
#[derive(Default)]
pub(super) struct Fields {
    /// The fields end to end, then arbitrary bytes, so that a short one moves as one [`Slot`].
    bytes: Vec<u8>,
    len: usize,
    /// The start and the length of each field.
    spans: Vec<(usize, usize)>,
    /// What the spans are of, if not its own bytes.
    symbols: Option<Arc<Fields>>,
}

impl Fields {
    /// Each symbol of a dictionary, and then a null.
    pub(super) fn of_symbols(dictionary: &Dictionary, style: &Style<'_>) -> Fields {
        let mut fields = Fields::default();
        dictionary.iter().for_each(|sym| fields.push_text(sym.as_bytes(), false, style));
        fields.push(style.null);
        fields
    }

    /// Replaces its fields with those that the lanes of `vector` pick from [`Self::of_symbols`].
    pub(super) fn pick(&mut self, symbols: &Arc<Fields>, vector: &Vector<'_>) {
        let null = symbols.spans.len() - 1;
        let span = |(lane, &code): (usize, &u64)| {
            symbols.spans[if vector.valid.get(lane) { code as usize } else { null }]
        };
        self.spans.clear();
        self.spans.extend(vector.words().iter().enumerate().map(span));
        self.symbols = Some(symbols.clone());
    }

    /// Replaces its fields with the lanes of `vector`, which was read from `column`.
    pub(super) fn spell(
        &mut self,
        column: &Column,
        vector: &Vector<'_>,
        marked_lanes: [Option<usize>; 2],
        style: &Style<'_>,
    ) -> Result<()> {
        (self.len, self.symbols) = (0, None);
        self.spans.clear();
        let (dtype, dictionary) = (column.dtype(), column.dictionary());
        if dictionary.is_none() && Layout::of(dtype) == Layout::Words && !style.values_may_clash {
            self.spell_words(dtype, vector, style);
            return Ok(());
        }
        for (lane, &word) in vector.words::<u64>().iter().enumerate() {
            let is_marked = marked_lanes.contains(&Some(lane));
            match (Layout::of(dtype), dictionary) {
                _ if !vector.valid.get(lane) => self.push(style.null),
                (_, Some(symbols)) => {
                    self.push_text(symbols.bytes(word as usize), is_marked, style)
                }
                (Layout::Words, _) => self.push_word(dtype, word, style)?,
                (Layout::Bits, _) => self.push_word(dtype, vector.bits.get(lane).into(), style)?,
                _ if dtype == DataType::Str => {
                    self.push_text(vector.texts.get(lane), is_marked, style)
                }
                _ => self.push_value(&vector.value(lane, dtype), style)?,
            }
        }
        Ok(())
    }

    /// Gives each value a slot, so that none waits for the length of the last. Nulls are empty.
    fn spell_words(&mut self, dtype: DataType, vector: &Vector<'_>, style: &Style<'_>) {
        self.bytes.resize(self.bytes.len().max(vector.len() * SLOT), 0);
        self.spans.resize(vector.len(), (0, 0));
        let slots = self.bytes.as_chunks_mut::<SLOT>().0.iter_mut();
        let lanes = slots.zip(&mut self.spans).zip(vector.words::<u64>()).enumerate();
        if matches!(dtype, DataType::U8 | DataType::I16 | DataType::I32 | DataType::I64) {
            for (lane, ((slot, span), &word)) in lanes {
                let len = values::integer(word as i64, slot);
                *span = (lane * SLOT, if vector.valid.get(lane) { len } else { 0 });
            }
        } else {
            for (lane, ((slot, span), &word)) in lanes.filter(|(lane, _)| vector.valid.get(*lane)) {
                *span = (lane * SLOT, values::spell(dtype, word, style.decimal_comma, slot));
            }
        }
    }

    fn get(&self, lane: usize) -> &[u8] {
        let (start, len) = self.spans[lane];
        &self.bytes[start..][..len]
    }

    /// Adds the field that `write` puts at the start of at least `most` bytes.
    #[inline(always)]
    fn push_with(&mut self, most: usize, write: impl FnOnce(&mut [u8]) -> usize) {
        let needed = self.len + most + SLOT;
        if needed > self.bytes.len() {
            self.bytes.resize(needed + needed / 2, 0);
        }
        let len = write(&mut self.bytes[self.len..]);
        self.spans.push((self.len, len));
        self.len += len;
    }

    #[inline(always)]
    fn push(&mut self, field: &[u8]) {
        self.push_with(field.len(), |room| put(room, field));
    }

    #[inline(always)]
    fn push_text(&mut self, text: &[u8], is_marked: bool, style: &Style<'_>) {
        let is_guarded = style.spelling.needs_guard(text);
        let is_quoted = is_marked
            || text.is_empty()
            || style.has_special(text)
            || style.spelling.is_stated_null(text);
        match (is_quoted, is_guarded) {
            (false, false) => self.push(text),
            (false, true) => {
                let field = [&[GUARD], text].concat();
                let clashes = style.delimiter == GUARD || style.spelling.is_stated_null(&field);
                if clashes { self.push_quoted(&field) } else { self.push(&field) }
            }
            (true, false) => self.push_quoted(text),
            (true, true) => self.push_quoted(&[&[GUARD], text].concat()),
        }
    }

    fn push_quoted(&mut self, text: &[u8]) {
        self.push_with(2 * text.len() + 2, |room| {
            let (mut len, mut from) = (put(room, &[QUOTE]), 0);
            for quote in memchr::memchr_iter(QUOTE, text) {
                len += put(&mut room[len..], &text[from..=quote]);
                from = quote;
            }
            len += put(&mut room[len..], &text[from..]);
            len + put(&mut room[len..], &[QUOTE])
        });
    }

    #[inline(always)]
    fn push_word(&mut self, dtype: DataType, word: u64, style: &Style<'_>) -> Result<()> {
        self.push_with(SLOT, |room| values::spell(dtype, word, style.decimal_comma, room));
        if style.values_may_clash { self.settle_clash(style) } else { Ok(()) }
    }

    /// Makes the last field read back as the value it is. Quotes do not keep a value from being null.
    fn settle_clash(&mut self, style: &Style<'_>) -> Result<()> {
        let last = self.spans.len() - 1;
        if style.spelling.doubts_points && could_be_thousands(self.get(last)) {
            self.bytes[self.len] = b'0';
            (self.len, self.spans[last].1) = (self.len + 1, self.spans[last].1 + 1);
        }
        let field = self.get(last);
        if style.spelling.is_stated_null(field) {
            let field = String::from_utf8_lossy(field);
            bail!(Domain, "the value {field} would read back as null; change the option `nulls`");
        }
        if style.has_special(field) {
            let field = field.to_vec();
            self.len -= field.len();
            self.spans.pop();
            self.push_quoted(&field);
        }
        Ok(())
    }

    /// Anything but an atom is written as the text that Rayfall prints.
    fn push_value(&mut self, value: &Value, style: &Style<'_>) -> Result<()> {
        match (value, value.word()) {
            (Value::Null(_), _) => self.push(style.null),
            (Value::Guid(Guid(bytes)), _) => {
                let mut text = [0; uuid::fmt::Hyphenated::LENGTH];
                uuid::Uuid::from_bytes(*bytes).hyphenated().encode_lower(&mut text);
                self.push(&text);
                return self.settle_clash(style);
            }
            (_, Some(word)) => return self.push_word(value.dtype(), word, style),
            _ => self.push_text(format!("{value:#}").as_bytes(), false, style),
        }
        Ok(())
    }
}

/// Appends a line for each row. They end this far through the rows that `text` is for.
pub(super) fn interleave(
    ctx: &Context,
    columns: &[Fields],
    delimiter: u8,
    progress: f64,
    text: &mut Pile<u8>,
) -> Result<()> {
    let columns: Vec<_> = columns
        .iter()
        .map(|fields| (&fields.symbols.as_deref().unwrap_or(fields).bytes[..], &fields.spans[..]))
        .collect();
    let size_of =
        |(_, spans): &(_, &[(usize, usize)])| spans.iter().map(|(_, len)| len + 1).sum::<usize>();
    let (room, mut end) =
        (text.grow_at(ctx, columns.iter().map(size_of).sum::<usize>() + SLOT, progress)?, 0);
    for row in 0..columns.first().map_or(0, |(_, spans)| spans.len()) {
        for &(bytes, spans) in &columns {
            let (start, len) = spans[row];
            match (bytes[start..].first_chunk(), room[end..].first_chunk_mut()) {
                (Some::<&Slot>(from), Some(to)) if len < SLOT => {
                    *to = *from;
                    to[len] = delimiter;
                }
                _ => {
                    put(&mut room[end..], &bytes[start..][..len]);
                    room[end + len] = delimiter;
                }
            }
            end += len + 1;
        }
        room[end - 1] = b'\n';
    }
    text.give_back(SLOT);
    Ok(())
}
