//! A file's text, and errors that point into it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use tempfile::NamedTempFile;

use super::CsvOptions;
use super::split::next_line;
use crate::runtime::{ErrorKind, RayError, Result};
use crate::store::file::FileBytes;

/// Where text is kept that cannot be mapped from its own file: that of a pipe, or of another encoding.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holding {
    InMemory,
    OnDisk,
}

pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    text: FileBytes,
    /// The length of its byte order mark.
    start: usize,
}

impl<'a> Source<'a> {
    pub(super) fn open(path: &'a Path, options: &CsvOptions, holding: Holding) -> Result<Self> {
        let stated = options.stated_encoding()?;
        let bytes = match holding == Holding::OnDisk && !path.is_file() {
            true => spool(path, |out| io::copy(&mut File::open(path)?, out))?.0,
            false => FileBytes::open(path)?,
        };
        let (encoding, start) = Encoding::for_bom(&bytes).unwrap_or((stated, 0));
        let (source, is_valid) = if encoding == UTF_8 {
            (Source { path, text: bytes, start }, true)
        } else if holding == Holding::OnDisk {
            let (text, is_valid) = spool(path, |out| decode(encoding, &bytes[start..], out))?;
            (Source { path, text, start: 0 }, is_valid)
        } else {
            let mut text = Vec::new();
            let is_valid = decode(encoding, &bytes[start..], &mut text).is_ok_and(|valid| valid);
            (Source { path, text: FileBytes::Read(text), start: 0 }, is_valid)
        };
        if is_valid { Ok(source) } else { Err(source.invalid(encoding, source.bytes().len())) }
    }

    /// Fails unless this part of the text is UTF-8.
    pub(super) fn check(&self, range: Range<usize>) -> Result<()> {
        let checked = simdutf8::compat::from_utf8(&self.bytes()[range.clone()]);
        checked.map(drop).map_err(|fault| self.invalid(UTF_8, range.start + fault.valid_up_to()))
    }

    fn invalid(&self, encoding: &'static Encoding, offset: usize) -> RayError {
        let name = encoding.name();
        let problem = format!(
            "the text is not valid {name}; set the option `encoding`, for example to windows-1252"
        );
        self.error(ErrorKind::Parse, offset, problem)
    }

    /// Its text, which each reader must [`Self::check`] to be UTF-8.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.text[self.start..]
    }

    /// An error on the line that holds the byte at `offset`.
    pub(super) fn error(&self, kind: ErrorKind, offset: usize, problem: impl Display) -> RayError {
        let starts = std::iter::successors(Some(0), |&start| next_line(self.bytes(), start));
        let line = starts.take_while(|&start| start <= offset).count();
        RayError::new(kind, format!("{}, line {line}: {problem}", self.path.display()))
    }
}

/// The bytes that `fill` writes for the file at `path`, by way of a temporary file.
fn spool<T>(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<T>) -> Result<(FileBytes, T)> {
    let failed = |cause| {
        RayError::caused_by(ErrorKind::Io, format!("cannot read {}", path.display()), cause)
    };
    let mut file = NamedTempFile::new().map_err(failed)?;
    let outcome = fill(file.as_file_mut()).map_err(failed)?;
    Ok((FileBytes::open(file.path())?, outcome))
}

/// Writes `bytes` as UTF-8 for as long as they are valid, and tells whether they all are.
fn decode(encoding: &'static Encoding, mut bytes: &[u8], out: &mut dyn Write) -> io::Result<bool> {
    let (mut decoder, mut text) = (encoding.new_decoder_without_bom_handling(), vec![0; 64 << 10]);
    loop {
        let (outcome, read, written) =
            decoder.decode_to_utf8_without_replacement(bytes, &mut text, true);
        out.write_all(&text[..written])?;
        bytes = &bytes[read..];
        if outcome != DecoderResult::OutputFull {
            return Ok(outcome == DecoderResult::InputEmpty);
        }
    }
}
