//! Symbol files. A symbol's code is its place in the file, which only grows.
//!
//! After the header come records of new symbols. Each one's checksum continues the one before, so a
//! manifest's [`SymbolMark`] vouches for all that its codes can mean.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow_buffer::Buffer;
use hashbrown::HashMap;

use super::disk::{self, Output};
use super::format::{Magic, SymbolMark, cannot, damaged};
use crate::data::{Dictionary, Interner, Sym, get_or_try};
use crate::runtime::{Result, error};
use crate::store::file;

/// The magic, and then where the committed records end, twice: the second with its bits flipped.
const HEADER: usize = Magic::LEN + 16;

fn header(end: u64) -> Vec<u8> {
    [&Magic::SYMBOLS.bytes()[..], &end.to_le_bytes(), &(!end).to_le_bytes()].concat()
}

/// The records that have been read of a file.
#[derive(Clone)]
struct Known {
    symbols: Arc<Dictionary>,
    end: u64,
    checksum: u32,
}

impl Default for Known {
    fn default() -> Known {
        Known { symbols: Arc::default(), end: HEADER as u64, checksum: 0 }
    }
}

impl Known {
    /// With the records that follow. Each is a length, a list of texts and a checksum.
    fn extended(&self, path: &Path, mut records: &[u8]) -> Result<Known> {
        let (mut texts, mut checksum, end) =
            (Vec::new(), self.checksum, self.end + records.len() as u64);
        let mut next = || {
            let (len, rest) = records.split_first_chunk()?;
            let (body, rest) = rest.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
            let stated;
            (stated, records) = rest.split_first_chunk()?;
            checksum = continued(checksum, body);
            let body = (*stated == checksum.to_le_bytes()).then_some(body)?;
            texts.extend(postcard::from_bytes::<Vec<&str>>(body).ok()?);
            Some(records.is_empty())
        };
        let is_sound = end == self.end || std::iter::from_fn(&mut next).any(|is_last| is_last);
        let symbols =
            Interner::listing(self.symbols.clone(), texts.into_iter()).filter(|_| is_sound);
        Ok(Known {
            symbols: symbols.ok_or_else(|| damaged(path, "a checksum is wrong"))?,
            end,
            checksum,
        })
    }
}

fn continued(checksum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    hasher.update(bytes);
    hasher.finalize()
}

/// Checks that the file's records end as a manifest remembers. `last` is the four bytes before that.
fn check_mark(path: &Path, mark: &SymbolMark, last: Option<&[u8]>) -> Result<()> {
    match mark.len == HEADER as u64 || last == Some(&mark.checksum.to_le_bytes()) {
        true => Ok(()),
        false => Err(error!(
            Io,
            "{} is damaged, or is not the symbol file that the table was saved with",
            path.display()
        )),
    }
}

/// A symbol file as a snapshot sees it. It is mapped at once, and read when a symbol is wanted.
pub(super) struct SymbolReader {
    path: PathBuf,
    bytes: Buffer,
    symbols: OnceLock<Arc<Dictionary>>,
}

impl SymbolReader {
    pub(super) fn open(path: &Path, marks: &[&SymbolMark]) -> Result<SymbolReader> {
        let end = marks.iter().map(|mark| mark.len).fold(HEADER as u64, u64::max);
        let bytes = file::map(path, end).map_err(cannot("read", path))?;
        Magic::SYMBOLS.check(path, &bytes)?;
        for mark in marks {
            check_mark(
                path,
                mark,
                bytes.get((mark.len as usize).wrapping_sub(4)..mark.len as usize),
            )?;
        }
        Ok(SymbolReader { path: path.into(), bytes, symbols: OnceLock::new() })
    }

    pub(super) fn symbols(&self) -> Result<&Arc<Dictionary>> {
        let records = self.bytes.get(HEADER..).unwrap_or_default();
        get_or_try(&self.symbols, || Ok(Known::default().extended(&self.path, records)?.symbols))
    }
}

/// What a writer has read of the symbol files that it uses, so that it reads only what is new.
#[derive(Default)]
pub(crate) struct SymbolFiles(Mutex<HashMap<PathBuf, Known>>);

impl SymbolFiles {
    /// Durably adds the symbols that `intern` meets, and moves `mark` past them.
    pub(super) fn extend<R>(
        &self,
        path: &Path,
        mark: &mut SymbolMark,
        intern: impl FnOnce(&mut Interner) -> Result<R>,
    ) -> Result<R> {
        let mut output = Output::locked(path)?;
        let mut known = self.catch_up(path, &mut output, mark)?;
        let mut interner = Interner::extending(known.symbols.clone());
        let result = intern(&mut interner)?;
        if !interner.added().is_empty() {
            let texts: Vec<&str> = interner.added().iter().map(Sym::as_str).collect();
            let body = postcard::to_stdvec(&texts).expect("plain data can be serialized");
            let checksum = continued(known.checksum, &body);
            output.at = known.end;
            output.write(
                &[&(body.len() as u64).to_le_bytes()[..], &body, &checksum.to_le_bytes()].concat(),
            )?;
            known = Known { symbols: interner.finish(), end: output.at, checksum };
            output.sync()?;
            output.at = 0;
            output.write(&header(known.end))?;
        }
        // Also for another writer, who may have died before it could.
        if mark.len != known.end {
            output.sync()?;
        }
        (mark.len, mark.checksum) = (known.end, known.checksum);
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A table that is saved anew has a new file of its own.
        files.retain(|path, _| path.exists());
        files.insert(path.into(), known);
        Ok(result)
    }

    /// Reads the committed records. What lies past them is from a write that failed.
    fn catch_up(&self, path: &Path, output: &mut Output, mark: &SymbolMark) -> Result<Known> {
        let read = |start: u64, len: u64| {
            let (mut file, mut bytes) = (output.file(), Vec::new());
            let read = file
                .seek(SeekFrom::Start(start))
                .and_then(|_| file.take(len).read_to_end(&mut bytes));
            read.map(|_| bytes).map_err(cannot("read", path))
        };
        let (found, empty) = (read(0, HEADER as u64)?, header(HEADER as u64));
        if mark.len > HEADER as u64 {
            check_mark(path, mark, Some(&read(mark.len - 4, 4)?))?;
        }
        if found.len() < HEADER && empty.starts_with(&found) {
            output.write(&empty).and_then(|()| output.sync())?;
            return path.parent().map_or(Ok(()), disk::sync_dir).map(|()| Known::default());
        }
        let end = Magic::SYMBOLS
            .check(path, &found)?
            .first_chunk()
            .map_or(0, |end| u64::from_le_bytes(*end));
        if found != header(end) || end < mark.len.max(HEADER as u64) {
            return Err(damaged(path, "its header is wrong"));
        }
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(path).cloned();
        let known = match known.filter(|known| known.end <= end) {
            Some(known) if read(known.end - 4, 4)? == known.checksum.to_le_bytes() => known,
            _ => Known::default(),
        };
        let known = known.extended(path, &read(known.end, end - known.end)?)?;
        if known.end == end { Ok(known) } else { Err(damaged(path, "it is cut short")) }
    }
}
