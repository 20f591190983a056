//! Spells a morsel of each column as fields, and joins the fields into lines.

use encoding_rs::UTF_8;

use super::values::{self, SLOT, Slot};
use crate::data::{Column, DataType, Field, Guid, Layout, Value, Vector};
use crate::runtime::{Result, bail};
use crate::store::csv::CsvOptions;
use crate::store::csv::cell::{GUARD, Spelling};
use crate::store::csv::layout::{self, DETECTED};
use crate::store::csv::records::QUOTE;

/// How a file is written.
pub(super) struct Style<'a> {
    pub(super) delimiter: u8,
    spelling: Spelling<'a>,
    null: &'a [u8],
    /// The bytes that a field must be quoted to hold.
    special: [bool; 256],
    /// Whether a number or a time could hold the delimiter, or be spelled like a null.
    values_may_clash: bool,
}

impl<'a> Style<'a> {
    pub(super) fn new(options: &'a CsvOptions, width: usize) -> Result<Style<'a>> {
        if options.stated_encoding()? != UTF_8 {
            bail!(Domain, "CSV is written as UTF-8, so the option `encoding` cannot name another");
        }
        let spelling = Spelling::new(options);
        let usual = if spelling.decimal_comma { ';' } else { ',' };
        let delimiter = layout::checked(options.delimiter.unwrap_or(usual))?;
        let nulls = options.nulls.as_deref().unwrap_or_default();
        let null = nulls.first().map_or("", String::as_str);
        let mut special = [false; 256];
        // With no delimiter of its own in sight, a reader would take any other for it.
        let others = if width == 1 { &DETECTED[..] } else { &[] };
        for &byte in [delimiter, QUOTE, b'\n', b'\r'].iter().chain(others) {
            special[usize::from(byte)] = true;
        }
        if null.bytes().any(|byte| special[usize::from(byte)]) {
            bail!(Domain, "{null:?} cannot stand for null, as it would need quotes");
        }
        let values_may_clash = !nulls.is_empty()
            || !DETECTED.contains(&delimiter)
            || spelling.decimal_comma && special[usize::from(b',')];
        Ok(Style { delimiter, spelling, null: null.as_bytes(), special, values_may_clash })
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
        text.iter().fold(false, |found, &byte| found | self.special[usize::from(byte)])
    }
}

/// Some rows of one column, as they are written.
#[derive(Default)]
pub(super) struct Fields {
    /// The fields end to end, then arbitrary bytes, so that a short one moves as one [`Slot`].
    bytes: Vec<u8>,
    len: usize,
    spans: Vec<(usize, usize)>,
}

impl Fields {
    /// Replaces its fields with the lanes of `vector`, which was read from `column`.
    pub(super) fn spell(
        &mut self,
        column: &Column,
        vector: &Vector<'_>,
        marked_lane: Option<usize>,
        style: &Style<'_>,
    ) -> Result<()> {
        self.len = 0;
        self.spans.clear();
        let (dtype, dictionary) = (column.dtype(), column.dictionary());
        let words: &[u64] = vector.words();
        for (lane, &word) in words.iter().enumerate() {
            let is_marked = marked_lane == Some(lane);
            match (Layout::of(dtype), dictionary) {
                _ if !vector.valid.get(lane) => self.push(style.null),
                (_, Some(symbols)) => {
                    self.push_text(symbols.bytes(word as usize), is_marked, style)
                }
                (Layout::Words, _) => self.push_word(dtype, word, style)?,
                (Layout::Bits, _) => self.push_word(dtype, vector.bits.get(lane).into(), style)?,
                _ if dtype == DataType::Str => {
                    self.push_text(vector.texts.get(lane), is_marked, style);
                }
                _ => self.push_value(&vector.value(lane, dtype), style)?,
            }
        }
        Ok(())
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
        self.push_with(field.len(), |room| values::put(room, field));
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
            let (mut len, mut from) = (values::put(room, &[QUOTE]), 0);
            for quote in memchr::memchr_iter(QUOTE, text) {
                len += values::put(&mut room[len..], &text[from..=quote]);
                from = quote;
            }
            len += values::put(&mut room[len..], &text[from..]);
            len + values::put(&mut room[len..], &[QUOTE])
        });
    }

    #[inline(always)]
    fn push_word(&mut self, dtype: DataType, word: u64, style: &Style<'_>) -> Result<()> {
        self.push_with(SLOT, |room| values::spell(dtype, word, style.spelling.decimal_comma, room));
        if style.values_may_clash { self.settle_clash(style) } else { Ok(()) }
    }

    /// Quotes the last field if it holds the delimiter. Quotes do not keep a value from being null.
    fn settle_clash(&mut self, style: &Style<'_>) -> Result<()> {
        let field = self.get(self.spans.len() - 1);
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

/// Appends a line for each row. `text` gets room for this many batches of their size.
pub(super) fn interleave(columns: &[Fields], delimiter: u8, batches: usize, text: &mut Vec<u8>) {
    let size: usize = columns.iter().map(|column| column.len + column.spans.len()).sum();
    let mut end = text.len();
    if text.capacity() < end + size + SLOT {
        text.reserve((size + size / 16) * batches + SLOT);
    }
    text.resize(end + size + SLOT, 0);
    let room = &mut text[..];
    for row in 0..columns.first().map_or(0, |column| column.spans.len()) {
        for column in columns {
            let (start, len) = column.spans[row];
            match (column.bytes[start..].first_chunk(), room[end..].first_chunk_mut()) {
                (Some::<&Slot>(from), Some(to)) if len <= SLOT => *to = *from,
                _ => room[end..][..len].copy_from_slice(column.get(row)),
            }
            room[end + len] = delimiter;
            end += len + 1;
        }
        room[end - 1] = b'\n';
    }
    text.truncate(end);
}
