//! Reads each column the way that its first rows suggest. If a later cell rules that way out, the
//! column is read again the next way, so no value is ever converted from a wrong guess.

use super::cell::Cell;
use super::infer::{Guess, Reading, text_type};
use super::notation::{Convention, is_number};
use super::scan::Scan;
use super::schema::Tallied;
use super::target::Target;
use crate::data::DataType;
use crate::runtime::{ErrorKind, RayError, Result};

/// For each target, what a pass over the file made of it, or else cells that refute its guess.
pub(super) type Outcomes<'a, T> = Vec<Result<T, Vec<Cell<'a>>>>;

/// Each target as it was finally read, with what `pass` made of it.
pub(super) fn settle<'a, T: Tallied>(
    scan: &Scan<'a>,
    targets: Vec<Target<'a>>,
    mut pass: impl FnMut(&[Target<'a>]) -> Result<Outcomes<'a, T>>,
) -> Result<Vec<(Target<'a>, T)>> {
    let spelling = &scan.spelling;
    // A wrong guess costs a pass, which in a short file is cheaper than a long look.
    let first_rows = (scan.rows_in_file / 256).clamp(4, 1024);
    let mut open = scan.ctx.sized_for(first_rows * targets.len() * 16).map(
        targets.into_iter().enumerate(),
        |(index, mut target)| {
            target.guess.admit_all(scan.sample.column(target.position).take(first_rows), spelling);
            Ok((index, target))
        },
    )?;
    let (mut done, mut has_passed) = (Vec::new(), false);
    while !open.is_empty() || !has_passed {
        let shown = Shown::by(done.iter().map(|(_, target, _)| target));
        let chosen = scan.ctx.map(open, |(index, mut target)| {
            Ok((choose(scan, &mut target, &shown), index, target))
        })?;
        let (ready, doubted): (Vec<_>, Vec<_>) =
            chosen.into_iter().partition(|(is_chosen, ..)| *is_chosen);
        open = doubted.into_iter().map(|(_, index, target)| (index, target)).collect();
        if ready.is_empty() && !open.is_empty() {
            let read = done.iter_mut().map(|(_, target, _)| target).collect();
            look_further(scan, &mut open, read)?;
            continue;
        }
        let (indexes, targets): (Vec<_>, Vec<_>) =
            ready.into_iter().map(|(_, index, target)| (index, target)).unzip();
        has_passed = true;
        for ((outcome, index), mut target) in pass(&targets)?.into_iter().zip(indexes).zip(targets)
        {
            let may_be_empty = target.is_stated() || target.ty.dtype.is_text();
            match outcome {
                Ok(column) if may_be_empty || column.tally().has_values => {
                    done.push((index, target, column));
                    continue;
                }
                Ok(_) => target.guess.make_text(),
                Err(mut misfits) => {
                    misfits.sort_by_key(|cell| cell.raw().as_ptr());
                    target.guess.admit_all(misfits.into_iter(), spelling);
                }
            }
            open.push((index, target));
        }
    }
    done.sort_by_key(|(index, ..)| *index);
    Ok(done.into_iter().map(|(_, target, column)| (target, column)).collect())
}

/// The conventions that the columns already read have shown, where they agree.
struct Shown {
    numbers: Option<Convention>,
    dates: Option<Convention>,
}

impl Shown {
    fn by<'t>(read: impl Iterator<Item = &'t Target<'t>> + Clone) -> Shown {
        let agreed = |is_of_kind: fn(DataType) -> bool| {
            let of_kind = read.clone().filter(|target| is_of_kind(target.ty.dtype));
            let mut shown = of_kind.filter_map(|target| {
                let is_open = |convention| target.guess.with(convention).is_some();
                match (is_open(Convention::American), is_open(Convention::Continental)) {
                    (true, false) => Some(Convention::American),
                    (false, true) => Some(Convention::Continental),
                    _ => None,
                }
            });
            shown.next().filter(|&first| shown.all(|other| other == first))
        };
        Shown { numbers: agreed(is_number), dates: agreed(DataType::is_instant) }
    }

    /// How to read a column, or `None` while that is in doubt.
    fn reading(&self, guess: &Guess<'_>) -> Option<Option<Reading>> {
        match guess.best() {
            Some(Reading { dtype, .. }) if guess.doubt().is_some() => {
                let convention = if is_number(dtype) { self.numbers } else { self.dates };
                convention.map(|convention| guess.with(convention))
            }
            best => Some(best),
        }
    }
}

/// Sets how the target is read, unless that is in doubt.
fn choose<'a>(scan: &Scan<'a>, target: &mut Target<'a>, shown: &Shown) -> bool {
    let Some(mut reading) = shown.reading(&target.guess) else { return false };
    if !target.is_stated() {
        reading = reading.filter(|&reading| scan.spelling.may_infer(reading));
        let as_text = || text_type(scan.sample.column(target.position), scan.rows_in_file);
        target.ty.dtype = reading.map_or_else(as_text, |reading| reading.dtype);
    }
    target.convention = reading.map_or(Convention::Plain, |reading| reading.convention);
    true
}

/// Goes through the file until a cell of any column ends the doubt about one.
fn look_further<'a>(
    scan: &Scan<'a>,
    doubted: &mut [(usize, Target<'a>)],
    mut read: Vec<&mut Target<'a>>,
) -> Result<()> {
    read.retain(|target| is_number(target.ty.dtype) || target.ty.dtype.is_instant());
    let has_ended = scan.any_batch(|batch| {
        let targets = doubted.iter_mut().map(|(_, target)| target);
        for target in targets.chain(read.iter_mut().map(|target| &mut **target)) {
            target.guess.admit_all(batch.column(target.position), &scan.spelling);
        }
        let shown = Shown::by(read.iter().map(|target| &**target));
        doubted.iter().any(|(_, target)| shown.reading(&target.guess).is_some())
    })?;
    let doubts = doubted.iter().filter_map(|(_, target)| Some((target, target.guess.doubt()?)));
    match doubts.min_by_key(|(_, cell)| cell.raw().as_ptr()) {
        Some((target, cell)) if !has_ended => Err(two_ways(scan, target, cell)),
        _ => Ok(()),
    }
}

fn two_ways(scan: &Scan<'_>, target: &Target<'_>, cell: Cell<'_>) -> RayError {
    let doubt = match target.guess.best().is_some_and(|reading| is_number(reading.dtype)) {
        true => "could be a fraction or thousands; set the option `decimal_comma` to true or false",
        false => {
            "could start with the day or the month; set the option `day_first` to true or false"
        }
    };
    scan.error_in(ErrorKind::Domain, target, cell, format!("{} {doubt}", cell.shown()))
}
