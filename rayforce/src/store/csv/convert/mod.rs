//! Turns cells into the values of one column. A quick path reads those that are plainly written, and
//! leaves the rest, and every verdict against a cell, to the general one.

mod fixed;
mod join;
mod lanes;
mod numbers;
mod symbols;
#[cfg(test)]
mod tests;
mod texts;

pub(super) use self::join::Joiner;
use self::join::Part;
pub(super) use self::lanes::{LANES, Lanes};
use self::lanes::{NULL, READ, State, UNREAD};
pub(super) use self::numbers::zero_bytes;
use self::numbers::{Number, Point};
pub(super) use self::symbols::Symbols;
use self::symbols::{Meaning, NULL_CODE};
use super::cell::{Cell, Spelling, put, unquote};
use super::notation::Convention;
use super::split::Batch;
use super::target::Target;
use crate::data::{DataType, Domain, Guid, Layout};
use crate::runtime::simd::vectorized;
use crate::runtime::{Context, Result};

/// Builds one column of one piece.
pub(super) struct Converter<'t, 'a> {
    target: &'t Target<'a>,
    spelling: &'t Spelling<'t>,
    /// How many words of each number to load, going by the last batch.
    words_per_cell: usize,
    part: Part<'a>,
}

impl<'t, 'a> Converter<'t, 'a> {
    pub(super) fn new(target: &'t Target<'a>, spelling: &'t Spelling<'t>) -> Self {
        Converter { target, spelling, words_per_cell: 1, part: Part::new(target.ty.dtype) }
    }

    /// Pushes its column of a batch, which ends this far through the piece, or gives the first cell
    /// that does not fit.
    pub(super) fn push(
        &mut self,
        ctx: &Context,
        batch: &Batch<'a>,
        progress: f64,
        lanes: &mut Lanes,
        symbols: &mut Symbols<'a>,
    ) -> Result<Option<Cell<'a>>> {
        let (dtype, position) = (self.target.ty.dtype, self.target.position);
        let states = match dtype {
            DataType::Str => self.push_texts(ctx, batch, progress, lanes)?,
            DataType::Guid => self.push_guids(batch, lanes),
            DataType::Sym => {
                let misfit = symbols.read(ctx, (batch, position), lanes, &|cell| {
                    meaning(self.target, self.spelling, cell)
                })?;
                misfit.map_or_else(|| Ok(mark_null_codes(lanes)), Err)
            }
            _ => self.read_words(batch, lanes),
        };
        if let Ok(states) = states {
            self.part.push_validity(lanes, states != READ);
            if Layout::of(dtype) != Layout::Bytes {
                self.part.push_words(ctx, lanes, progress)?;
            }
        }
        Ok(states.err())
    }

    pub(super) fn finish(
        self,
        symbols: &mut Symbols<'a>,
        thread: usize,
        progress: f64,
    ) -> Part<'a> {
        Part { thread, progress, fresh: symbols.take_fresh(), ..self.part }
    }

    /// Leaves each lane read or null, and gives the union of their states.
    fn read_words(&mut self, batch: &Batch<'a>, lanes: &mut Lanes) -> Result<State, Cell<'a>> {
        let (target, mut all) = (self.target, self.read_quickly(batch, lanes));
        let doubts_values = self.spelling.has_null_like_a_value;
        if all & UNREAD == 0 && (all == READ || target.ty.nullable) && !doubts_values {
            return Ok(all);
        }
        all = READ;
        for lane in lanes.range() {
            let state = lanes.states[lane];
            if state == UNREAD || doubts_values || state == NULL && !target.ty.nullable {
                let cell = batch.cell(lane, target.position);
                let word = target.word(cell, self.spelling).ok_or(cell)?;
                (lanes.values[lane], lanes.states[lane]) =
                    word.map_or((0, NULL), |word| (word, READ));
            }
            all |= lanes.states[lane];
        }
        Ok(all)
    }

    fn read_quickly(&mut self, batch: &Batch<'a>, lanes: &mut Lanes) -> State {
        use DataType::{B8, Date, Decimal, F64, I16, I32, I64, Time, Timestamp, U8, U64};
        let (position, convention) = (self.target.position, self.target.convention);
        let unquotes = self.target.is_stated() || !self.spelling.marks_text;
        let cells = batch.column(position).map(|cell| if unquotes { cell.inner() } else { cell });
        let point = Point {
            mark: if convention == Convention::Continental { b',' } else { b'.' },
            doubts_thousands: convention == Convention::Plain && self.spelling.doubts_points,
        };
        let number = match self.target.ty.dtype {
            U8 | I16 | I32 | I64 | U64 => Number::Integer(self.target.bounds()),
            F64 => Number::Float(point),
            Decimal(scale) => Number::Decimal(point, scale),
            B8 => return each(cells, lanes, fixed::boolean),
            Date => return each(cells, lanes, |text| Some(fixed::date(text)? as u64)),
            Time => return each(cells, lanes, |text| Some(fixed::time(text)? as u64)),
            Timestamp => return each(cells, lanes, |text| Some(fixed::timestamp(text)? as u64)),
            _ => return each(cells, lanes, |_| None),
        };
        loop {
            let loaded = self.words_per_cell;
            let (all, needed) = match loaded {
                1 => read_numbers::<1>(batch, position, unquotes, lanes, number),
                2 => read_numbers::<2>(batch, position, unquotes, lanes, number),
                _ => read_numbers::<3>(batch, position, unquotes, lanes, number),
            };
            self.words_per_cell = needed.max(loaded);
            if needed <= loaded {
                return all;
            }
        }
    }

    fn push_texts(
        &mut self,
        ctx: &Context,
        batch: &Batch<'a>,
        progress: f64,
        lanes: &mut Lanes,
    ) -> Result<Result<State, Cell<'a>>> {
        let (target, spelling, mut outcome) = (self.target, self.spelling, Ok(READ));
        let most = batch.spans(target.position).map(|(start, end)| (end - start) as usize).sum();
        let is_open = matches!(target.domain, Domain::Any);
        lanes.rows = batch.rows;
        lanes.states.fill(READ);
        self.part.texts.push(
            ctx,
            (batch.rows, most),
            progress,
            #[inline(always)]
            |row, room| {
                let cell = batch.cell(row, target.position);
                let (inner, len) = (cell.inner(), cell.inner().raw().len());
                if !is_open || !spelling.is_ordinary_text(inner.raw()) {
                    match meaning(target, spelling, cell) {
                        Some(Some(text)) => return put(room, &text),
                        Some(None) => (lanes.states[row], outcome) = (NULL, outcome.map(|_| NULL)),
                        None => outcome = outcome.and(Err(cell)),
                    }
                    return 0;
                }
                let onward = &batch.text[inner.offset_in(batch.text)..];
                match batch.may_have_doubled_quotes && cell.is_quoted() {
                    true => unquote(onward, len, room),
                    false => put(room, inner.raw()),
                }
            },
        )?;
        Ok(outcome)
    }

    fn push_guids(&mut self, batch: &Batch<'a>, lanes: &mut Lanes) -> Result<State, Cell<'a>> {
        let (target, mut all) = (self.target, READ);
        lanes.rows = batch.rows;
        for (cell, state) in batch.column(target.position).zip(&mut lanes.states) {
            let (guid, read) = match self.spelling.content(cell) {
                Some(text) => (str::from_utf8(text).ok().and_then(|text| text.parse().ok()), READ),
                None => (target.ty.nullable.then(Guid::default), NULL),
            };
            self.part.guids.push(guid.ok_or(cell)?.0);
            (*state, all) = (read, all | read);
        }
        Ok(all)
    }
}

/// `None` if the cell does not fit its column of text.
fn meaning<'a>(
    target: &Target<'_>,
    spelling: &Spelling<'_>,
    cell: Cell<'a>,
) -> Option<Meaning<'a>> {
    let (raw, nullable) = (cell.raw(), target.ty.nullable);
    // An empty field is the empty string where it cannot be null.
    if if raw.is_empty() { nullable } else { spelling.is_stated_null(raw) } {
        return nullable.then_some(None);
    }
    let text = spelling.text(cell);
    if let Domain::OneOf(names) = target.domain {
        names.iter().find(|name| name.as_bytes() == &*text)?;
    }
    Some(Some(text))
}

/// Gives the union of the states.
fn mark_null_codes(lanes: &mut Lanes) -> State {
    vectorized!({
        let mut all = READ;
        for lane in lanes.range() {
            lanes.states[lane] = if lanes.values[lane] == NULL_CODE { NULL } else { READ };
            all |= lanes.states[lane];
        }
        all
    })
}

/// The union of the states, and how many words the cells needed.
fn read_numbers<const N: usize>(
    batch: &Batch<'_>,
    position: usize,
    unquotes: bool,
    lanes: &mut Lanes,
    number: Number,
) -> (State, usize) {
    vectorized!({
        lanes.load::<N>(batch, position, unquotes);
        let all = numbers::read::<N>(lanes, number);
        (all, if all & UNREAD == 0 { N } else { lanes.words_needed(numbers::MOST_WORDS) })
    })
}

/// Reads one cell at a time, and gives the union of their states.
#[inline(always)]
fn each<'a>(
    cells: impl Iterator<Item = Cell<'a>>,
    lanes: &mut Lanes,
    read: impl Fn(&[u8]) -> Option<u64>,
) -> State {
    let (mut all, mut rows) = (READ, 0);
    for (lane, cell) in (0..LANES).zip(cells) {
        let otherwise = if cell.raw().is_empty() { NULL } else { UNREAD };
        let (word, state) = read(cell.raw()).map_or((0, otherwise), |word| (word, READ));
        (lanes.values[lane], lanes.states[lane], rows) = (word, state, lane + 1);
        all |= state;
    }
    lanes.rows = rows;
    all
}
