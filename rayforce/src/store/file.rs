//! The bytes of a file, mapped where that is possible.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

use crate::runtime::{ErrorKind, RayError, Result};

/// A smaller file is read sooner than it is mapped.
const MAPPED_BYTES: u64 = 256 << 10;

pub(super) enum FileBytes {
    Mapped(Mmap),
    /// A small file, or one that can only be read once, such as a pipe.
    Read(Vec<u8>),
}

impl FileBytes {
    pub(super) fn open(path: &Path) -> Result<FileBytes> {
        Self::load(path).map_err(|cause| {
            RayError::caused_by(ErrorKind::Io, format!("cannot read {}", path.display()), cause)
        })
    }

    fn load(path: &Path) -> io::Result<FileBytes> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() >= MAPPED_BYTES {
            // SAFETY: the map is read-only, and is sound while nothing else changes the file. No
            // program can enforce that, so each public reader documents it as a requirement.
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                return Ok(FileBytes::Mapped(map));
            }
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(FileBytes::Read(bytes))
    }
}

impl Deref for FileBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            FileBytes::Mapped(map) => map,
            FileBytes::Read(bytes) => bytes,
        }
    }
}
