//! The bytes of a file, mapped where that is possible.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use arrow_buffer::Buffer;
use memmap2::{Mmap, MmapOptions};

use crate::runtime::{ErrorKind, RayError, Result, bail};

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

/// A text file. It is UTF-8, unless a byte order mark says UTF-16.
pub(crate) fn text(path: &Path) -> Result<String> {
    match encoding_rs::UTF_8.decode(&FileBytes::open(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => bail!(Parse, "{} is not UTF-8 text", path.display()),
    }
}

/// How many stored files the process has mapped. Linux allows 65,530 maps by default.
static MAPS: AtomicUsize = AtomicUsize::new(0);
const MOST_MAPS: usize = 48 << 10;

struct CountedMap(Mmap);

impl AsRef<[u8]> for CountedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for CountedMap {
    fn drop(&mut self) {
        MAPS.fetch_sub(1, Relaxed);
    }
}

/// Whether there is room to map a file that nothing has asked for yet.
pub(super) fn can_map_ahead() -> bool {
    MAPS.load(Relaxed) < MOST_MAPS * 2 / 3
}

/// Up to `most` bytes from the start of a file in which they never change. They outlive its name.
pub(super) fn map(path: &Path, most: u64) -> io::Result<Buffer> {
    if MAPS.load(Relaxed) >= MOST_MAPS {
        return copy(path, most);
    }
    let (file, len) = open_start(path, most)?;
    // SAFETY: the map is read-only. Our writers never change these bytes, and that another program
    // must not either is a documented limit.
    let map = unsafe { MmapOptions::new().len(len).map(&file) }?;
    MAPS.fetch_add(1, Relaxed);
    Ok(bytes::Bytes::from_owner(CountedMap(map)).into())
}

fn open_start(path: &Path, most: u64) -> io::Result<(File, usize)> {
    let file = File::open(path)?;
    let len = file.metadata()?.len().min(most).try_into().map_err(io::Error::other)?;
    Ok((file, len))
}

/// Like [`map`], but into memory that is aligned for any type.
pub(super) fn copy(path: &Path, most: u64) -> io::Result<Buffer> {
    let (mut file, len) = open_start(path, most)?;
    let mut memory = Vec::new();
    memory.try_reserve_exact(len.div_ceil(16))?;
    memory.resize(len.div_ceil(16), 0_u128);
    file.read_exact(&mut bytemuck::cast_slice_mut(&mut memory)[..len])?;
    Ok(Buffer::from_vec(memory).slice_with_length(0, len))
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
