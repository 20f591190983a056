//! Cuts text into pieces of whole records.
//!
//! A line break ends a record unless it is quoted, which only the text before it can tell. So each
//! run of lines is followed in parallel from both states, and the true states are then chained.

use std::ops::Range;

use super::records::{Dialect, Marks, QUOTE, close_quote, next_line};
use crate::runtime::{Context, Result};

/// Pieces are many enough to share out and small enough for the cache. They never depend on the
/// number of threads.
const PIECES: usize = 64;
const LEAST_BYTES: usize = 64 << 10;
const MOST_BYTES: usize = 512 << 10;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Outside,
    Quoted,
    /// The reader of this piece will fail, so no later border matters.
    Malformed,
}

/// The pieces of the text from `start`, at which a record starts, to its end.
pub(super) fn pieces(
    ctx: &Context,
    text: &[u8],
    start: usize,
    dialect: Dialect,
) -> Result<Vec<Range<usize>>> {
    let size = (text.len() / PIECES).clamp(LEAST_BYTES, MOST_BYTES);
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
    borders.push(text.len());
    borders.dedup();
    Ok(borders.windows(2).map(|pair| pair[0]..pair[1]).collect())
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
