//! Reads columns from the pieces of a file, in parallel.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::cell::{Cell, Spelling};
use super::column::{Converter, Target};
use super::join::Joiner;
use super::layout::Layout;
use super::records::Records;
use super::source::Source;
use super::symbols::Symbols;
use super::{CsvOptions, borders};
use crate::data::Column;
use crate::runtime::{Context, ErrorKind, RayError, Result, error};

/// The cells of a batch stay in the nearest cache while each column takes its own.
const BATCH_CELLS: usize = 1024;
const LEAST_BATCH_ROWS: usize = 32;
const WINDOW_PIECES_PER_THREAD: usize = 8;
const SAMPLE_ROWS: usize = 16 << 10;
const MOST_SAMPLE_CELLS: usize = 1 << 20;

pub(super) struct Scan<'a> {
    pub(super) ctx: Context<'a>,
    pub(super) layout: &'a Layout,
    pub(super) spelling: Spelling<'a>,
    source: &'a Source<'a>,
    pieces: Vec<Range<usize>>,
}

pub(super) struct Scanned<'a> {
    pub(super) rows: usize,
    /// For each target, its column or else cells that refute its guessed type.
    pub(super) columns: Vec<Result<Column, Vec<Cell<'a>>>>,
}

/// The first records of a file.
pub(super) struct Sample<'a> {
    cells: Vec<Cell<'a>>,
    width: usize,
    /// An estimate, unless the sample is the whole file.
    pub(super) rows_in_file: usize,
}

impl<'a> Sample<'a> {
    pub(super) fn column(&self, position: usize) -> impl Iterator<Item = Cell<'a>> + Clone {
        column_of(&self.cells, self.width, position)
    }
}

fn column_of<'a>(
    cells: &[Cell<'a>],
    width: usize,
    position: usize,
) -> impl Iterator<Item = Cell<'a>> + Clone {
    cells.chunks_exact(width).map(move |record| record[position])
}

/// What a thread keeps from piece to piece.
struct Reader<'a> {
    thread: usize,
    cells: Vec<Cell<'a>>,
    symbols: Vec<Symbols<'a>>,
    most_rows: usize,
}

/// A column of one piece, or the cell that did not fit.
type Converted<'t, 'a> = Result<Converter<'t>, Cell<'a>>;
/// A column of the pieces so far, or the cells that did not fit.
type Output<'a> = Mutex<Result<Joiner<'a>, Vec<Cell<'a>>>>;

impl<'a> Scan<'a> {
    pub(super) fn new(
        ctx: Context<'a>,
        source: &'a Source<'a>,
        layout: &'a Layout,
        options: &'a CsvOptions,
    ) -> Result<Scan<'a>> {
        let pieces = borders::pieces(&ctx, source.bytes(), layout.body, layout.dialect)?;
        let ctx = if pieces.len() > 1 { ctx } else { ctx.serial() };
        let mut scan = Scan { ctx, layout, spelling: Spelling::new(options), source, pieces };
        scan.spelling.marks_text = Some(layout.dialect.delimiter).filter(|_| !scan.quotes_freely());
        Ok(scan)
    }

    /// Whether the header, or any column more than once, has quotes that it does not need.
    fn quotes_freely(&self) -> bool {
        let (sample, delimiter) = (self.sample(), self.layout.dialect.delimiter);
        let is_needless = |&cell: &Cell<'_>| self.spelling.is_quoted_needlessly(cell, delimiter);
        let has_two = |position| sample.column(position).filter(is_needless).nth(1).is_some();
        self.layout.quotes_names || (0..sample.width).any(has_two)
    }

    pub(super) fn whole(&self) -> &[Range<usize>] {
        &self.pieces
    }

    /// Runs of pieces that are each enough for all the threads.
    pub(super) fn windows(&self) -> impl Iterator<Item = &[Range<usize>]> {
        self.pieces.chunks(WINDOW_PIECES_PER_THREAD * self.ctx.threads())
    }

    /// The number of rows and the columns, for targets whose types are stated or already checked.
    pub(super) fn read_settled(
        &self,
        pieces: &[Range<usize>],
        targets: &[Target],
    ) -> Result<(usize, Vec<Column>)> {
        let Scanned { rows, columns } = self.read(pieces, targets)?;
        let columns: Result<_, _> = columns.into_iter().collect();
        Ok((rows, columns.map_err(|_| error!(Io, "{} changed while it was read", self.file()))?))
    }

    pub(super) fn file(&self) -> std::path::Display<'a> {
        self.source.path.display()
    }

    pub(super) fn sample(&self) -> Sample<'a> {
        let (text, width) = (self.source.bytes(), self.layout.names.len());
        let body = self.layout.body..text.len();
        let mut records = Records::new(text, body.clone(), self.layout.dialect);
        let mut cells = Vec::new();
        // A malformed record only ends the sample. The full read reports it.
        let _ = records.fill(&mut cells, width, (SAMPLE_ROWS * width).min(MOST_SAMPLE_CELLS));
        let share = (records.offset() - body.start) as f64 / body.len() as f64;
        Sample { rows_in_file: ((cells.len() / width) as f64 / share) as usize, cells, width }
    }

    pub(super) fn read(&self, pieces: &[Range<usize>], targets: &[Target]) -> Result<Scanned<'a>> {
        let joiner = |target: &Target| Joiner::new(target.ty.dtype, self.ctx.threads());
        let outputs: Vec<Output<'a>> =
            targets.iter().map(|target| Mutex::new(Ok(joiner(target)))).collect();
        let threads = AtomicUsize::new(0);
        let start = || {
            let symbols = targets.iter().map(|_| Symbols::default()).collect();
            let thread = threads.fetch_add(1, Relaxed);
            Ok(Reader { thread, cells: Vec::new(), symbols, most_rows: 0 })
        };
        let (_, rows) = self.ctx.map_with(0..pieces.len(), start, |reader, piece| {
            let (rows, converters) = self.convert(reader, pieces[piece].clone(), targets)?;
            let (start, end) = (pieces[0].start, pieces[pieces.len() - 1].end);
            let progress = (pieces[piece].end - start) as f64 / (end - start) as f64;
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
        let columns = outputs.into_iter().map(|output| {
            match output.into_inner().unwrap_or_else(PoisonError::into_inner) {
                Ok(joiner) => joiner.finish(&self.ctx).map(Ok),
                Err(misfits) => Ok(Err(misfits)),
            }
        });
        Ok(Scanned { rows: rows.iter().sum(), columns: columns.collect::<Result<_>>()? })
    }

    /// The number of rows in a piece, and what each target made of them.
    fn convert<'t>(
        &'t self,
        Reader { cells, symbols, most_rows, .. }: &mut Reader<'a>,
        piece: Range<usize>,
        targets: &'t [Target],
    ) -> Result<(usize, Vec<Converted<'t, 'a>>)> {
        let (text, width) = (self.source.bytes(), self.layout.names.len());
        let mut records = Records::new(text, piece, self.layout.dialect);
        let converter = |target| Ok(Converter::new(target, &self.spelling, *most_rows));
        let mut converters: Vec<Converted<'t, 'a>> = targets.iter().map(converter).collect();
        let mut rows = 0;
        while !records.is_done() {
            let split = records.fill(cells, width, BATCH_CELLS.max(LEAST_BATCH_ROWS * width));
            rows += cells.len() / width;
            for ((target, state), symbols) in targets.iter().zip(&mut converters).zip(&mut *symbols)
            {
                let Ok(converter) = state else { continue };
                if let Some(cell) =
                    converter.push(column_of(cells, width, target.position), symbols)
                {
                    *state = Err(cell);
                }
            }
            let stated = targets.iter().zip(&converters).filter(|(target, _)| !target.is_guess);
            let misfits =
                stated.filter_map(|(target, state)| Some((target, state.as_ref().err()?)));
            if let Some((target, &cell)) = misfits.min_by_key(|(_, cell)| cell.offset_in(text)) {
                return Err(self.misfit(target, cell));
            }
            split.map_err(|malformed| self.layout.error(self.source, malformed))?;
        }
        *most_rows = rows.max(*most_rows);
        Ok((rows, converters))
    }

    fn misfit(&self, target: &Target, cell: Cell<'_>) -> RayError {
        let (name, why) =
            (&self.layout.names[target.position], target.complaint(cell, &self.spelling));
        let offset = cell.offset_in(self.source.bytes());
        self.source.error(ErrorKind::Domain, offset, format!("in the column `{name}`, {why}"))
    }
}
