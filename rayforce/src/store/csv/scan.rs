//! Reads columns from the pieces of a file, in parallel.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::CsvOptions;
use super::cell::{Cell, Spelling};
use super::convert::{Converter, Joiner, LANES, Lanes, Symbols};
use super::layout::Layout;
use super::settle::Outcomes;
use super::source::Source;
use super::split::{Batch, Shape, borders};
use super::target::Target;
use crate::data::{Column, Domain, Field};
use crate::runtime::hints::prefetch_all;
use crate::runtime::{Context, ErrorKind, RayError, Result};

/// The cells of a batch stay in the nearest caches while each column takes its own.
const BATCH_CELLS: usize = 4096;
const LEAST_BATCH_ROWS: usize = 64;
const WINDOW_PIECES_PER_THREAD: usize = 8;
/// A shorter file does not repay waking a thread.
const PARALLEL_BYTES: usize = 128 << 10;

pub(super) struct Scan<'a> {
    pub(super) ctx: Context<'a>,
    pub(super) source: &'a Source<'a>,
    pub(super) layout: &'a Layout,
    pub(super) spelling: Spelling<'a>,
    /// The first records.
    pub(super) sample: Batch<'a>,
    /// An estimate, unless the sample is the whole file.
    pub(super) rows_in_file: usize,
    shape: Shape,
    exact_pieces: OnceLock<Vec<Range<usize>>>,
}

pub(super) struct Scanned<'a> {
    pub(super) rows: usize,
    pub(super) columns: Outcomes<'a, Column>,
}

/// What a thread keeps from piece to piece.
struct Reader<'a> {
    thread: usize,
    batch: Batch<'a>,
    lanes: Box<Lanes>,
    symbols: Vec<Symbols<'a>>,
}

/// A column of one piece, or the cell that did not fit.
type Converted<'t, 'a> = Result<Converter<'t, 'a>, Cell<'a>>;
/// A column of the pieces so far, or the cells that did not fit.
type Output<'a> = Mutex<Result<Joiner<'a>, Vec<Cell<'a>>>>;

impl<'a> Scan<'a> {
    pub(super) fn new(
        ctx: Context<'a>,
        source: &'a Source<'a>,
        layout: &'a Layout,
        options: &'a CsvOptions,
        wanted: Option<&[(Field, Domain)]>,
    ) -> Scan<'a> {
        let (dialect, width) = (layout.dialect, layout.names.len());
        let needs_value = |(Field { ty, .. }, _): &(Field, _)| !ty.nullable && !ty.dtype.is_text();
        let cannot_be_rows =
            width > 1 && wanted.is_some_and(|wanted| wanted.iter().any(needs_value));
        let skips_empty_rows = options.skip_empty_rows.unwrap_or(cannot_be_rows);
        let shape = Shape { dialect, width, skips_empty_rows };
        let (sample, rows_in_file) = take_sample(source.bytes(), layout.body.clone(), shape);
        let mut spelling = Spelling::new(options, dialect.delimiter);
        // Quotes that are not needed mean text, unless the header or some column makes a habit of them.
        let is_needless = |&cell: &Cell<'_>| spelling.is_quoted_needlessly(cell);
        let has_two = |position| sample.column(position).filter(is_needless).nth(1).is_some();
        spelling.marks_text =
            !(layout.quotes_names || sample.may_have_quotes && (0..width).any(has_two));
        let ctx = if layout.body.len() < PARALLEL_BYTES { ctx.serial() } else { ctx };
        let exact_pieces = OnceLock::new();
        Scan { ctx, source, layout, spelling, sample, rows_in_file, shape, exact_pieces }
    }

    pub(super) fn file(&self) -> std::path::Display<'a> {
        self.source.path.display()
    }

    pub(super) fn read_whole(&self, targets: &[Target<'a>]) -> Result<Scanned<'a>> {
        if self.exact_pieces.get().is_none() {
            let (text, body) = (self.source.bytes(), self.layout.body.clone());
            // The first piece that ends inside quotes fails as malformed, which is then checked.
            match self.read(&borders::likely(&self.ctx, text, body, self.shape)?, targets) {
                Err(error) if error.kind() == ErrorKind::Parse => {}
                outcome => return outcome,
            }
        }
        self.read(self.exact_pieces()?, targets)
    }

    fn exact_pieces(&self) -> Result<&[Range<usize>]> {
        if let Some(pieces) = self.exact_pieces.get() {
            return Ok(pieces);
        }
        let (text, body) = (self.source.bytes(), self.layout.body.clone());
        let pieces = borders::exact(&self.ctx, text, body, self.shape)?;
        Ok(self.exact_pieces.get_or_init(|| pieces))
    }

    /// Runs of pieces that are each enough for all the threads.
    pub(super) fn windows(&self) -> Result<impl Iterator<Item = &[Range<usize>]>> {
        Ok(self.exact_pieces()?.chunks(WINDOW_PIECES_PER_THREAD * self.ctx.threads()))
    }

    /// Whether any batch passes the test. They are tried in order.
    pub(super) fn any_batch(&self, mut test: impl FnMut(&Batch<'a>) -> bool) -> Result<bool> {
        let (mut batch, mut rest) = (Batch::default(), self.layout.body.clone());
        while !rest.is_empty() {
            self.ctx.check_cancelled()?;
            self.next_batch(&mut batch, &mut rest)?;
            if test(&batch) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// After an error, the batch holds the records before the faulty one, or none.
    fn next_batch(&self, batch: &mut Batch<'a>, rest: &mut Range<usize>) -> Result<()> {
        let rows = (BATCH_CELLS / self.shape.width).clamp(LEAST_BATCH_ROWS, LANES);
        let start = rest.start;
        let split = batch.fill(self.source.bytes(), rest, self.shape, rows);
        if !batch.is_ascii {
            self.source.check(start..rest.start).inspect_err(|_| batch.rows = 0)?;
        }
        split.map_err(|malformed| self.layout.error(self.source, malformed))
    }

    pub(super) fn read(
        &self,
        pieces: &[Range<usize>],
        targets: &[Target<'a>],
    ) -> Result<Scanned<'a>> {
        let outputs: Vec<Output<'a>> =
            targets.iter().map(|target| Mutex::new(Ok(Joiner::new(target.ty.dtype)))).collect();
        let threads = AtomicUsize::new(0);
        let start = || {
            let symbols = targets.iter().map(|_| Symbols::default()).collect();
            let thread = threads.fetch_add(1, Relaxed);
            Ok(Reader { thread, batch: Batch::default(), lanes: Lanes::new(), symbols })
        };
        let (_, rows) = self.ctx.map_with(0..pieces.len(), start, |reader, piece| {
            let (rows, converters) = self.convert(reader, pieces[piece].clone(), targets)?;
            let progress = share(pieces[0].start..pieces[pieces.len() - 1].end, pieces[piece].end);
            for ((state, symbols), output) in
                converters.into_iter().zip(&mut reader.symbols).zip(&outputs)
            {
                let part = state.map(|state| state.finish(symbols, reader.thread, progress));
                match (&mut *output.lock().unwrap_or_else(PoisonError::into_inner), part) {
                    (Ok(joiner), Ok(part)) => joiner.add(&self.ctx, piece, part)?,
                    (Err(misfits), part) => misfits.extend(part.err()),
                    (output, Err(misfit)) => *output = Err(vec![misfit]),
                }
            }
            Ok(rows)
        })?;
        let rows = rows.iter().sum();
        let columns = self.ctx.sized_for(rows).map(outputs, |output| {
            match output.into_inner().unwrap_or_else(PoisonError::into_inner) {
                Ok(joiner) => joiner.finish(&self.ctx).map(Ok),
                Err(misfits) => Ok(Err(misfits)),
            }
        })?;
        Ok(Scanned { rows, columns })
    }

    /// The number of rows in a piece, and what each target made of them.
    fn convert<'t>(
        &'t self,
        Reader { batch, lanes, symbols, .. }: &mut Reader<'a>,
        piece: Range<usize>,
        targets: &'t [Target<'a>],
    ) -> Result<(usize, Vec<Converted<'t, 'a>>)> {
        let converter = |target| Ok(Converter::new(target, &self.spelling));
        let mut converters: Vec<Converted<'t, 'a>> = targets.iter().map(converter).collect();
        let (mut rows, mut rest) = (0, piece.clone());
        while !rest.is_empty() {
            let (start, split) = (rest.start, self.next_batch(batch, &mut rest));
            // The next batch arrives from memory, a little with each column of this one.
            let (after, size) = (&self.source.bytes()[rest.clone()], rest.start - start);
            let mut ahead = after.chunks(size / targets.len().max(1) + 1);
            let (progress, mut faults) = (share(piece.clone(), rest.start), Vec::new());
            rows += batch.rows;
            for ((target, state), symbols) in targets.iter().zip(&mut converters).zip(&mut *symbols)
            {
                prefetch_all(ahead.next().unwrap_or_default());
                let (Ok(converter), 1..) = (&mut *state, batch.rows) else { continue };
                if let Some(cell) = converter.push(&self.ctx, batch, progress, lanes, symbols)? {
                    *state = Err(cell);
                    faults
                        .extend((!target.survives(cell, &self.spelling)).then_some((target, cell)));
                }
            }
            if let Some((target, cell)) =
                faults.into_iter().min_by_key(|(_, cell)| cell.raw().as_ptr())
            {
                let why = target.complaint(cell, &self.spelling);
                return Err(self.error_in(ErrorKind::Domain, target, cell, why));
            }
            split?;
        }
        Ok((rows, converters))
    }

    pub(super) fn error_in(
        &self,
        kind: ErrorKind,
        target: &Target<'_>,
        cell: Cell<'_>,
        why: String,
    ) -> RayError {
        let (name, offset) =
            (&self.layout.names[target.position], cell.offset_in(self.source.bytes()));
        self.source.error(kind, offset, format!("in the column `{name}`, {why}"))
    }
}

/// How much of `whole` lies before `offset`.
fn share(whole: Range<usize>, offset: usize) -> f64 {
    (offset - whole.start) as f64 / whole.len() as f64
}

/// The first records, and the number in the file that they suggest. They are enough to show repeats
/// in a column in which half the rows differ.
fn take_sample(text: &[u8], body: Range<usize>, shape: Shape) -> (Batch<'_>, usize) {
    const MOST_CELLS: usize = 1 << 20;
    let (mut sample, mut rows_in_file) = (Batch::default(), 0_usize);
    for _ in 0..2 {
        let rows = (8 * rows_in_file.isqrt()).min(MOST_CELLS / shape.width).max(LEAST_BATCH_ROWS);
        let mut rest = body.clone();
        // A malformed record only ends the sample. The full read reports it.
        let _ = sample.fill(text, &mut rest, shape, rows);
        rows_in_file = (sample.rows as f64 / share(body.clone(), rest.start)) as usize;
    }
    (sample, rows_in_file)
}
