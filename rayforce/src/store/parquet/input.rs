//! The bytes of an open Parquet file.
//!
//! They are read, not mapped: other programs rewrite these files in place, which must be an error
//! and not a crash.

use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};

use crate::data::arrow::contained;
use crate::runtime::{Context, ErrorKind, RayError, Result};

pub(super) struct Input {
    path: PathBuf,
    file: Mutex<File>,
    opened: Version,
}

#[derive(PartialEq)]
struct Version {
    len: u64,
    modified: Option<SystemTime>,
}

impl Version {
    fn of(file: &File) -> io::Result<Version> {
        file.metadata().map(|found| Version { len: found.len(), modified: found.modified().ok() })
    }
}

fn unreadable(
    kind: ErrorKind,
    path: &Path,
    cause: impl Into<Box<dyn Error + Send + Sync>>,
) -> RayError {
    RayError::caused_by(kind, format!("cannot read {}", path.display()), cause)
}

impl Input {
    /// The file and its footer.
    pub(super) fn open(path: &Path) -> Result<(Input, ParquetMetaData)> {
        let failed = |cause| unreadable(ErrorKind::Io, path, cause);
        let file = File::open(path).map_err(failed)?;
        let opened = Version::of(&file).map_err(failed)?;
        let input = Input { path: path.into(), file: Mutex::new(file), opened };
        let footer = input.decoding(|| {
            let file = input.file.lock().unwrap_or_else(PoisonError::into_inner);
            ParquetMetaDataReader::new().parse_and_finish(&*file)
        })?;
        Ok((input, footer))
    }

    pub(super) fn damaged(&self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> RayError {
        unreadable(ErrorKind::Io, &self.path, cause)
    }

    /// The same error, which now names the file.
    pub(super) fn named(&self, error: RayError) -> RayError {
        unreadable(error.kind(), &self.path, error.message())
    }

    /// Runs a decoder, whose error or panic is the fault of the file.
    pub(super) fn decoding<T, E: Error + Send + Sync + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T> {
        let panicked = |panic: RayError| self.damaged(panic.message());
        contained("parquet", panicked, || work().map_err(|cause| self.damaged(cause)))
    }

    /// The pages of one column in one row group.
    pub(super) fn pages(&self, ctx: &Context, chunk: &ColumnChunkMetaData) -> Result<Pages> {
        if chunk.file_path().is_some_and(|path| !path.is_empty()) {
            return Err(self.damaged("its columns are in other files"));
        }
        let (start, len) = self.decoding(|| Ok::<_, ParquetError>(chunk.byte_range()))?;
        let is_inside = start.checked_add(len).is_some_and(|end| end <= self.opened.len);
        let len = usize::try_from(len).ok().filter(|_| is_inside);
        let mut bytes = ctx.scratch(len.ok_or_else(|| self.damaged("a column passes its end"))?)?;
        self.read_at(start, &mut bytes).map_err(|cause| self.damaged(cause))?;
        Ok(Pages { start, bytes: bytes.freeze().into() })
    }

    fn read_at(&self, start: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(bytes));
        if Version::of(&file)? != self.opened {
            return Err(io::Error::other("it has changed since it was opened"));
        }
        read
    }
}

/// A part of the file, which answers to offsets in the whole.
#[derive(Clone)]
pub(super) struct Pages {
    start: u64,
    bytes: Bytes,
}

impl Pages {
    /// `len` bytes, or all that follow.
    fn part(&self, start: u64, len: Option<usize>) -> Result<Bytes, ParquetError> {
        let part = start.checked_sub(self.start).and_then(|skipped| {
            let rest = self.bytes.get(usize::try_from(skipped).ok()?..)?;
            rest.get(..len.unwrap_or(rest.len()))
        });
        let outside = || ParquetError::EOF("a page passes the end of its column".into());
        part.map(|part| self.bytes.slice_ref(part)).ok_or_else(outside)
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Pages {
    type T = io::Cursor<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.part(start, None).map(io::Cursor::new)
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes, ParquetError> {
        self.part(start, Some(len))
    }
}
