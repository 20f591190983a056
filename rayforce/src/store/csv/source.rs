//! A file's text, and errors that point into it.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::records::next_line;
use crate::runtime::{ErrorKind, RayError, Result, error};

pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    text: Cow<'a, str>,
}

impl<'a> Source<'a> {
    pub(super) fn decode(path: &'a Path, bytes: &'a [u8], label: Option<&str>) -> Result<Self> {
        let stated = label.map_or(Ok(UTF_8), |label| {
            Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| error!(Domain, "there is no encoding named {label:?}"))
        })?;
        let (text, encoding, is_malformed) = stated.decode(bytes);
        let mut source = Source { path, text };
        if !is_malformed {
            return Ok(source);
        }
        // Decodes the valid part alone, to learn the line on which it ends.
        let valid = source.text.to_mut();
        valid.clear();
        let _ = stated.new_decoder().decode_to_string_without_replacement(bytes, valid, true);
        let problem = format!(
            "the text is not valid {}; name its encoding with `CsvOptions::encoding`",
            encoding.name()
        );
        Err(source.error(ErrorKind::Parse, source.text.len(), problem))
    }

    /// Its text, as UTF-8.
    pub(super) fn bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    /// An error on the line that holds the byte at `offset`.
    pub(super) fn error(&self, kind: ErrorKind, offset: usize, problem: impl Display) -> RayError {
        let starts = std::iter::successors(Some(0), |&start| next_line(self.bytes(), start));
        let line = starts.take_while(|&start| start <= offset).count();
        RayError::new(kind, format!("{}, line {line}: {problem}", self.path.display()))
    }
}
