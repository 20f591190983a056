//! What is on disk. A change to any of it needs a new [`VERSION`], and a reader for the old.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::data::bytes::{dtype_named, name_of_dtype};
use crate::data::{DataType, Field, Stats, Sym, Value};
use crate::runtime::{ErrorKind, RayError, Result, bail, error};

pub(super) const VERSION: u32 = 1;
pub(super) const BLOCK_ROWS: usize = 64 << 10;
/// Every buffer of a column file starts at a multiple of this.
pub(super) const ALIGNMENT: usize = 64;
/// The longest text that is kept as a block's bound.
const LONGEST_BOUND: usize = 64;

/// The first bytes of each kind of file, which its version follows.
#[derive(Clone, Copy)]
pub(crate) struct Magic(&'static [u8; 8], &'static str);

impl Magic {
    pub(super) const COLUMN: Magic = Magic(b"RAYCOLMN", "column");
    pub(super) const MANIFEST: Magic = Magic(b"RAYTABLE", "manifest");
    pub(super) const PARTED: Magic = Magic(b"RAYPARTD", "parted table");
    pub(super) const SYMBOLS: Magic = Magic(b"RAYSYMBS", "symbol");
    pub(super) const LEN: usize = 12;

    pub(super) fn bytes(self) -> Vec<u8> {
        [&self.0[..], &VERSION.to_le_bytes()].concat()
    }

    /// What follows it and the version.
    pub(super) fn check<'b>(self, path: &Path, bytes: &'b [u8]) -> Result<&'b [u8]> {
        let (file, Magic(magic, kind)) = (path.display(), self);
        match bytes.strip_prefix(magic).and_then(<[u8]>::split_first_chunk) {
            Some((version, rest)) if *version == VERSION.to_le_bytes() => Ok(rest),
            Some((version, _)) => bail!(
                Io,
                "{file} is damaged or from a later release: its format is {}, not {VERSION}",
                u32::from_le_bytes(*version)
            ),
            None => bail!(Io, "{file} is damaged, or is not a Rayforce {kind} file"),
        }
    }

    /// A whole file: this, a checksum and `contents`.
    pub(super) fn seal(self, contents: &impl Serialize) -> Vec<u8> {
        let body = postcard::to_stdvec(contents).expect("plain data can be serialized");
        [&self.bytes()[..], &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    pub(super) fn unseal<T: DeserializeOwned>(self, path: &Path, bytes: &[u8]) -> Result<T> {
        let sealed = self.check(path, bytes)?.split_first_chunk();
        let sound = sealed.filter(|(sum, body)| crc32fast::hash(body).to_le_bytes() == **sum);
        let (_, body) = sound.ok_or_else(|| damaged(path, "its checksum is wrong"))?;
        postcard::from_bytes(body).map_err(|cause| damaged(path, cause))
    }
}

pub(super) fn damaged(path: &Path, how: impl Display) -> RayError {
    error!(Io, "{} is damaged: {how}", path.display())
}

pub(super) fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> RayError {
    move |cause| {
        RayError::caused_by(ErrorKind::Io, format!("cannot {verb} {}", path.display()), cause)
    }
}

/// A splayed table, or one partition.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) symbols: Option<SymbolMark>,
    pub(super) columns: Vec<Heading>,
    pub(super) segments: Vec<Segment>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(String, String)", into = "(String, String)")]
pub(crate) struct Heading {
    pub(crate) name: Sym,
    pub(crate) dtype: DataType,
}

impl From<Heading> for (String, String) {
    fn from(heading: Heading) -> Self {
        (heading.name.to_string(), name_of_dtype(heading.dtype))
    }
}

impl TryFrom<(String, String)> for Heading {
    type Error = &'static str;

    fn try_from((name, dtype): (String, String)) -> Result<Self, Self::Error> {
        Ok(Heading { name: name.into(), dtype: dtype_named(&dtype).ok_or("an unknown type")? })
    }
}

/// The part of a symbol file that a manifest's codes refer to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct SymbolMark {
    /// From the table's directory, with `/` between its parts.
    pub(super) path: String,
    pub(super) len: u64,
    /// The checksum of the record that ends there, which covers all before it.
    pub(super) checksum: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Segment {
    pub(super) rows: u64,
    /// In the order of the columns. One that has none is null in these rows.
    pub(super) files: Vec<Option<ColumnFile>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ColumnFile {
    pub(super) name: String,
    pub(super) len: u64,
    pub(super) blocks: Vec<BlockEntry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct BlockEntry {
    /// The offset and length of each.
    pub(super) buffers: Vec<(u64, u64)>,
    pub(super) checksum: u32,
    pub(super) summary: Summary,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Summary {
    pub(super) nulls: u32,
    sorted: bool,
    range: Range,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Range {
    Unknown,
    Words(u64, u64),
    Bytes(Vec<u8>, Vec<u8>),
}

impl Summary {
    pub(super) fn of(stats: &Stats) -> Summary {
        let bytes = |bound: &Value| {
            Some(bound.bytes()?.to_vec()).filter(|text| text.len() <= LONGEST_BOUND)
        };
        let range = match &stats.range {
            Some((min, max)) if let Some((min, max)) = min.word().zip(max.word()) => {
                Range::Words(min, max)
            }
            Some((min, max)) if let Some((min, max)) = bytes(min).zip(bytes(max)) => {
                Range::Bytes(min, max)
            }
            _ => Range::Unknown,
        };
        Summary { nulls: stats.null_count as u32, sorted: stats.sorted, range }
    }

    pub(super) fn range(&self, dtype: DataType) -> Option<(Value, Value)> {
        let (min, max) = match &self.range {
            Range::Unknown => return None,
            Range::Words(min, max) => {
                (Value::from_word(dtype, *min), Value::from_word(dtype, *max))
            }
            Range::Bytes(min, max) => {
                (Value::from_bytes(dtype, min), Value::from_bytes(dtype, max))
            }
        };
        (min.dtype() == dtype && !min.is_null()).then_some((min, max))
    }

    /// `None` if it lacks the range.
    pub(super) fn stats(&self, dtype: DataType) -> Option<Stats> {
        let range = Some(self.range(dtype)?);
        Some(Stats { range, null_count: self.nulls as usize, sorted: self.sorted })
    }
}

/// The file beside a parted table's partitions.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Parted {
    /// The id of the last commit. A manifest that is staged under it counts.
    pub(super) commit: String,
    pub(super) key: Heading,
    /// Its other columns, for when it has no partition.
    pub(super) columns: Vec<Heading>,
}

/// The end of a column file that stands alone.
#[derive(Serialize, Deserialize)]
pub(super) struct Footer {
    pub(super) column: Heading,
    pub(super) rows: u64,
    pub(super) symbols: Vec<String>,
    pub(super) file: ColumnFile,
}

impl Heading {
    pub(crate) fn of(field: &Field) -> Heading {
        Heading { name: field.name.clone(), dtype: field.ty.dtype }
    }
}

impl Segment {
    pub(super) fn file(&self, column: usize) -> Option<&ColumnFile> {
        self.files.get(column)?.as_ref()
    }
}

impl ColumnFile {
    pub(super) fn has_rows(&self, rows: u64) -> bool {
        rows.div_ceil(BLOCK_ROWS as u64) == self.blocks.len() as u64
    }
}

impl Manifest {
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|heading| heading.name == name)
    }

    /// Whether any row of a column was written. Until then, its type is open to change.
    pub(super) fn has_files(&self, column: usize) -> bool {
        self.segments.iter().any(|segment| segment.file(column).is_some())
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &ColumnFile> {
        self.segments.iter().flat_map(|segment| segment.files.iter().flatten())
    }
}
