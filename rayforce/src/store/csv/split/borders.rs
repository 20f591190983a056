//! Cuts text into pieces of whole records.
//!
//! A line break ends a record unless it is quoted, which only the text before it can tell for sure.
//! The quotes after it nearly always tell too, and reading the piece before it proves them right.

use std::ops::Range;

use super::Shape;
use super::records::{Dialect, Marks, QUOTE, close_quote, next_line};
use crate::runtime::{Context, Result};

/// Pieces are many enough to share out and small enough for the cache. They never depend on the
/// number of threads.
const PIECES: usize = 64;
const LEAST_BYTES: usize = 64 << 10;
const MOST_BYTES: usize = 512 << 10;
/// A piece of a wide file is longer, to repay what each column costs to start and to join.
const BYTES_PER_COLUMN: usize = 4 << 10;
/// How far past a line break to look for a quote that tells.
const REACH: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Outside,
    Quoted,
    /// The reader of this piece will fail, so no later border matters.
    Malformed,
}

fn piece_size(bytes: usize, width: usize) -> usize {
    (bytes / PIECES).clamp(LEAST_BYTES, MOST_BYTES).max(width * BYTES_PER_COLUMN)
}

fn between(mut borders: Vec<usize>, end: usize) -> Vec<Range<usize>> {
    borders.push(end);
    borders.dedup();
    borders.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Pieces of `body`, found without reading all of it. If a piece starts at a record and does not end
/// inside quotes, the next starts at a record too.
pub(in crate::store::csv) fn likely(
    ctx: &Context,
    text: &[u8],
    body: Range<usize>,
    Shape { dialect, width, .. }: Shape,
) -> Result<Vec<Range<usize>>> {
    let text = &text[..body.end];
    let size = piece_size(body.len(), width);
    let later =
        ctx.sized_for(body.len() >> 10).map(body.clone().step_by(size).skip(1), |offset| {
            // A border stays short of the next, so that they are in order.
            let near = &text[..text.len().min(offset + size - 1)];
            let line = next_line(near, offset).filter(|&line| line < near.len());
            Ok(line.and_then(|line| match seems_quoted(near, line, dialect) {
                true => end_of_record(near, line, size, dialect).filter(|&end| end < near.len()),
                false => Some(line),
            }))
        })?;
    Ok(between([body.start].into_iter().chain(later.into_iter().flatten()).collect(), body.end))
}

/// Whether the line at `start` seems to begin inside quotes. Text that touches a quote is inside.
fn seems_quoted(text: &[u8], start: usize, dialect: Dialect) -> bool {
    let near = &text[start..text.len().min(start + REACH)];
    let mut quotes = memchr::memchr_iter(QUOTE, near).map(|offset| start + offset).zip(0_usize..);
    let verdict = quotes.find_map(|(quote, earlier)| {
        let follows_text = !dialect.starts_cell(text, quote) && text[quote - 1] != QUOTE;
        let precedes_text = !dialect.ends_cell(text, quote + 1) && text[quote + 1] != QUOTE;
        (follows_text != precedes_text).then_some(follows_text == earlier.is_multiple_of(2))
    });
    verdict.unwrap_or(false)
}

/// The pieces of `body`. Each run of lines is followed in parallel from both states, and the true
/// states are then chained.
pub(in crate::store::csv) fn exact(
    ctx: &Context,
    text: &[u8],
    body: Range<usize>,
    Shape { dialect, width, .. }: Shape,
) -> Result<Vec<Range<usize>>> {
    let (text, start, size) = (&text[..body.end], body.start, piece_size(body.len(), width));
    let next_run = |&start: &usize| next_line(text, start + size).filter(|&next| next < text.len());
    let starts: Vec<usize> = std::iter::successors(Some(start), next_run).collect();
    let ends = ctx.map(starts.windows(2), |run| {
        let (before_end, start) = (&text[..run[1]], run[0]);
        if memchr::memchr(QUOTE, &before_end[start..]).is_none() {
            return Ok([State::Outside, State::Quoted]);
        }
        Ok([false, true].map(|quoted| state_after(before_end, start, quoted, dialect)))
    })?;
    let (mut borders, mut state) = (vec![start], State::Outside);
    for (&end, [from_outside, from_quoted]) in starts[1..].iter().zip(ends) {
        state = if state == State::Quoted { from_quoted } else { from_outside };
        match state {
            State::Outside => borders.push(end),
            State::Quoted => borders.extend(end_of_record(text, end, size, dialect)),
            State::Malformed => break,
        }
    }
    Ok(between(borders, text.len()))
}

/// The state at the end of `text`, given whether the line at `start` begins inside quotes.
fn state_after(text: &[u8], start: usize, mut quoted: bool, dialect: Dialect) -> State {
    let mut quotes = Marks::new(text, start, [QUOTE]);
    let opens = |&quote: &usize| dialect.starts_cell(text, quote);
    while quoted || quotes.find(opens).is_some() {
        match close_quote(&mut quotes) {
            None => return State::Quoted,
            Some(end) if dialect.ends_cell(text, end) => quoted = false,
            Some(_) => return State::Malformed,
        }
    }
    State::Outside
}

/// Where the record ends that has a quote open at the line `start`, if that is within `reach`.
fn end_of_record(text: &[u8], mut start: usize, reach: usize, dialect: Dialect) -> Option<usize> {
    let limit = start + reach;
    loop {
        let end = next_line(text, start).filter(|&end| end <= limit)?;
        match state_after(&text[..end], start, true, dialect) {
            State::Outside => return Some(end),
            State::Quoted => start = end,
            State::Malformed => return None,
        }
    }
}
