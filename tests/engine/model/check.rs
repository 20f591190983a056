//! Runs a query in the model and in the engine, and compares them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use rayforce::{Field, Options, Pass, Runtime, Table};

use super::atom::Atom;
use super::data;
use super::steps::{Rows, Step, Trouble};
use super::term::{Node, Term};
use crate::random::Random;

pub struct Setting {
    name: String,
    options: Options,
    is_optimized: bool,
}

/// All passes on 1, 2 and 3 threads, then no pass, then all but one.
pub static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(|| {
    let runtimes = [1, 2, 3].map(|threads| Runtime::builder().threads(threads).build().unwrap());
    let alone = Pass::ALL.iter().map(std::slice::from_ref);
    let switched_off = [&[][..], &[], &[], Pass::ALL].into_iter().chain(alone);
    let setting = |(off, runtime): (&[Pass], &Runtime)| Setting {
        name: format!("{} threads, without {off:?}", runtime.threads()),
        options: off
            .iter()
            .fold(Options::new().runtime(runtime), |options, &pass| options.without(pass)),
        is_optimized: off.len() < Pass::ALL.len(),
    };
    switched_off.zip(runtimes.iter().cycle()).map(setting).collect()
});

/// Those that vary the threads, and the one with no pass.
pub fn main_settings() -> &'static [Setting] {
    &SETTINGS[..4]
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum MustFail {
    No,
    Unoptimized,
    Always,
}

struct Expected {
    rows: Rows,
    trouble: Trouble,
    must_fail: MustFail,
    /// A later step, moved forward, may fail on such a row in a way that the model never saw.
    lost_any_row: bool,
}

fn expect(input: &Rows, steps: &[Step]) -> Expected {
    let (mut rows, mut trouble, mut must_fail) = (None, Trouble::default(), MustFail::No);
    let mut lost_any_row = false;
    for step in steps {
        rows = Some(step.apply(rows.as_ref().unwrap_or(input), &mut trouble));
        lost_any_row |= trouble.lost_a_row;
        let has_parts = |condition: &Term| matches!(condition.node, Node::Call(op, _) if ["and", "or"].contains(&op.name));
        must_fail = match step {
            // The optimizer may let another part of the condition drop the row first.
            Step::Filter(condition) if trouble.lost_a_row && has_parts(condition) => {
                MustFail::Unoptimized
            }
            _ if trouble.lost_a_row => MustFail::Always,
            // The row may not be among those wanted.
            Step::Head(_) | Step::Tail(_) | Step::Slice(..) => MustFail::No,
            _ if must_fail == MustFail::No => MustFail::No,
            _ => MustFail::Unoptimized,
        };
    }
    let rows = rows.unwrap_or_else(|| input.clone());
    if rows.rows.iter().flatten().any(Atom::has_failed) {
        must_fail = MustFail::Always;
    }
    Expected { rows, trouble, must_fail, lost_any_row }
}

/// `promised` are the fields that the query had before it ran.
fn difference(expected: &Rows, found: &Table, promised: &[Field]) -> Option<String> {
    let ours = expected.headings.iter().map(|heading| (heading.name.as_str(), heading.dtype));
    if !ours.eq(found.fields().iter().map(|field| (field.name.as_str(), field.ty.dtype))) {
        return Some(format!("expected the columns {:?}, found {found:?}", expected.headings));
    }
    if expected.rows.len() != found.nrows() {
        return Some(format!("expected {} rows, found {found:?}", expected.rows.len()));
    }
    found.fields().iter().enumerate().find_map(|(position, field)| {
        let column = found.column(&field.name).unwrap();
        if !(field.ty.nullable && promised[position].ty.nullable) && column.null_count() > 0 {
            return Some(format!("`{}` has nulls, but is not nullable", field.name));
        }
        column.iter().zip(&expected.rows).enumerate().find_map(|(row, (value, atoms))| {
            let atom = &atoms[position];
            (!atom.admits(&Atom::from_value(&value))).then(|| {
                format!("in row {row} of `{}`, expected {atom:?}, found {value}", field.name)
            })
        })
    })
}

fn disagreement(
    table: &Table,
    steps: &[Step],
    expected: &Expected,
    setting: &Setting,
) -> Option<String> {
    let query = steps.iter().fold(table.query(), |query, step| step.build(&query));
    let excused = if setting.is_optimized { MustFail::Unoptimized } else { MustFail::No };
    let raised = &expected.trouble.raised;
    match catch_unwind(AssertUnwindSafe(|| query.run_with(&setting.options))) {
        Err(_) => Some("the engine panicked".into()),
        Ok(Err(error)) if raised.contains(&error.kind()) => None,
        Ok(Err(_)) if expected.lost_any_row && setting.is_optimized => None,
        Ok(Err(error)) => Some(format!("expected {:?}, found `{error}`", raised.first())),
        Ok(Ok(found)) if expected.must_fail > excused => {
            Some(format!("expected the error {:?}, found {found:?}", raised[0]))
        }
        Ok(Ok(found)) => difference(&expected.rows, &found, &query.fields().unwrap()),
    }
}

/// Checks many cases, so that one run shows each kind of disagreement.
#[derive(Default)]
pub struct Checker {
    cases: usize,
    /// Those in which the model gave rows and met no error.
    telling: usize,
    reports: Vec<(String, String)>,
}

impl Checker {
    /// Only the first disagreement of each `label` is reported.
    pub fn check(&mut self, label: &str, input: &Rows, steps: &[Step], settings: &[Setting]) {
        let expected = expect(input, steps);
        self.cases += 1;
        self.telling +=
            usize::from(expected.trouble.raised.is_empty() && !expected.rows.rows.is_empty());
        if self.reports.iter().all(|(reported, _)| reported != label) {
            let layout = self.cases as u64;
            if report(layout, input, steps, &expected, settings).is_some() {
                self.reports.push((label.into(), shrink(layout, input, steps, settings)));
            }
        }
    }

    /// Also fails if too few cases had a result to compare, as a percentage.
    pub fn finish(self, least_telling: usize) {
        let shown =
            self.reports.iter().take(30).map(|(label, report)| format!("\n== {label}: {report}\n"));
        assert!(
            self.reports.is_empty(),
            "{} kinds disagree:{}",
            self.reports.len(),
            shown.collect::<String>()
        );
        assert!(
            self.telling * 100 >= self.cases * least_telling,
            "{} of {}",
            self.telling,
            self.cases
        );
    }
}

/// `layout` seeds how the table is cut into chunks.
fn report(
    layout: u64,
    input: &Rows,
    steps: &[Step],
    expected: &Expected,
    settings: &[Setting],
) -> Option<String> {
    let table = data::table(&mut Random::new(layout), input);
    settings.iter().find_map(|setting| {
        let disagreement = disagreement(&table, steps, expected, setting)?;
        let steps: String = steps.iter().map(|step| format!("\n  {step:?}")).collect();
        Some(format!("{disagreement}\non {}, for{steps}{table:?}", setting.name))
    })
}

/// The report of a case with as few steps and rows as still disagree.
fn shrink(layout: u64, input: &Rows, steps: &[Step], settings: &[Setting]) -> String {
    const MOST_TRIES: usize = 200;
    let attempt = |input: &Rows, steps: &[Step]| {
        report(layout, input, steps, &expect(input, steps), settings)
    };
    let first_failing = |count: usize| Some((&steps[..count], attempt(input, &steps[..count])?));
    let (steps, mut best) = (1..=steps.len()).find_map(first_failing).expect("it disagrees again");
    // The steps after a pivot need the columns that its rows gave.
    if steps.iter().rev().skip(1).any(|step| matches!(step, Step::Pivot(_))) {
        return best;
    }
    let (mut input, mut tries) =
        (input.clone(), MOST_TRIES.min(1_000_000 / (input.rows.len() + 1)));
    let (mut size, mut start) = (input.rows.len().div_ceil(2), 0);
    while size > 0 && tries > 0 {
        let mut fewer = input.clone();
        fewer.rows.drain(start..input.rows.len().min(start + size));
        match attempt(&fewer, steps) {
            Some(report) => (input, best) = (fewer, report),
            None => start += size,
        }
        if start >= input.rows.len() {
            (size, start) = (size / 2, 0);
        }
        tries -= 1;
    }
    best
}
