//! A frame that takes one row at a time. New rows wait in a log that snapshots share, and go into
//! the columns together: when there are enough of them, or when a snapshot is first read.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::{ColumnBuilder, Frame};
use crate::runtime::{Context, Result};

const MOST_ROWS: usize = 256;
const MOST_BYTES: usize = 64 << 10;

const NULL: u8 = 0;
const WORD: u8 = 1;
const BYTES: u8 = 2;
const LIST: u8 = 3;
const END: u8 = 4;

#[derive(Clone)]
pub(crate) enum Growing {
    Settled(Frame),
    /// The first `rows` of the log, which end at `bytes`.
    Waiting {
        log: Arc<Log>,
        rows: usize,
        bytes: usize,
        settled: OnceLock<Frame>,
    },
}

pub(crate) struct Log {
    base: Frame,
    cells: Mutex<Cells>,
}

/// The values of some rows, one after another, each behind a tag.
#[derive(Default)]
pub(crate) struct Cells(Vec<u8>);

impl Cells {
    #[inline]
    pub(crate) fn push_null(&mut self) {
        self.0.push(NULL);
    }

    #[inline]
    fn push_tagged(&mut self, tag: u8, word: u64) {
        self.0.push(tag);
        self.0.extend_from_slice(&word.to_le_bytes());
    }

    #[inline]
    pub(crate) fn push_word(&mut self, word: u64) {
        self.push_tagged(WORD, word);
    }

    #[inline]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) {
        self.push_tagged(BYTES, bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    pub(crate) fn push_list<R>(&mut self, push_items: impl FnOnce(&mut Cells) -> R) -> R {
        self.0.push(LIST);
        let result = push_items(self);
        self.0.push(END);
        result
    }
}

/// Moves the first value of `cells` to the builder. At the end of a list it gives `None`.
fn replay(cells: &mut &[u8], builder: &mut ColumnBuilder) -> Option<()> {
    let word = |cells: &mut &[u8]| Some(u64::from_le_bytes(cells.split_off(..8)?.try_into().ok()?));
    match *cells.split_off_first()? {
        NULL => builder.push_null(),
        WORD => builder.push_word(word(cells)?),
        BYTES => {
            let len = word(cells)? as usize;
            builder.push_bytes(cells.split_off(..len)?);
        }
        LIST => builder.push_list(|items| while replay(cells, items).is_some() {}),
        _ => return None,
    }
    Some(())
}

impl Log {
    fn cells(&self) -> MutexGuard<'_, Cells> {
        self.cells.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn settle(&self, rows: usize, bytes: usize) -> Result<Frame> {
        let (fields, copy) = (self.base.fields(), self.cells().0[..bytes].to_vec());
        let mut builders = Vec::from_iter(fields.iter().map(|f| ColumnBuilder::new(f.ty.dtype)));
        let mut cells = &copy[..];
        for _ in 0..rows {
            builders.iter_mut().for_each(|builder| _ = replay(&mut cells, builder));
        }
        let columns = builders.into_iter().map(ColumnBuilder::finish).collect();
        self.base.append(&Context::global(), &Frame::from_parts(fields.clone(), columns, rows))
    }
}

impl Growing {
    pub(crate) fn len(&self) -> usize {
        match self {
            Growing::Settled(frame) => frame.len(),
            Growing::Waiting { log, rows, .. } => log.base.len() + rows,
        }
    }

    /// Panics only if the system has no memory for a few rows, where any allocation would abort.
    pub(crate) fn frame(&self) -> &Frame {
        match self {
            Growing::Settled(frame) => frame,
            Growing::Waiting { log, rows, bytes, settled } => {
                settled.get_or_init(|| log.settle(*rows, *bytes).expect("there is memory"))
            }
        }
    }

    /// Adds the row that `write` pushes, unless that gives `false`. The columns must be in memory.
    pub(crate) fn push(&mut self, write: &dyn Fn(&mut Cells) -> bool) -> bool {
        loop {
            if let Growing::Waiting {
                log,
                rows: rows @ ..MOST_ROWS,
                bytes: bytes @ ..MOST_BYTES,
                settled,
            } = self
            {
                let mut cells = log.cells();
                // Otherwise another clone has gone on from here.
                if cells.0.len() == *bytes {
                    let is_whole = write(&mut cells);
                    if is_whole {
                        (*rows, *bytes, *settled) = (*rows + 1, cells.0.len(), OnceLock::new());
                    }
                    cells.0.truncate(*bytes);
                    return is_whole;
                }
            }
            let log = Arc::new(Log { base: self.frame().clone(), cells: Mutex::default() });
            *self = Growing::Waiting { log, rows: 0, bytes: 0, settled: OnceLock::new() };
        }
    }
}
