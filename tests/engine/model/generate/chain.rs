//! Random queries whose steps are chosen with their input in view.

use std::collections::HashSet;

use super::{Generator, Leaves};
use crate::model::steps::{Rows, Step, Trouble};
use crate::random::Random;

const MOST_ROWS: usize = 3_000;
const MOST_COLUMNS: usize = 40;

/// What a step gives and whether it raised an error, unless that leaves its rows in doubt or there
/// is too much of it to go on with.
fn outcome(step: &Step, input: &Rows) -> Option<(Rows, bool)> {
    let mut trouble = Trouble::default();
    let result = step.apply(input, &mut trouble);
    let names: HashSet<_> = result.headings.iter().map(|heading| &heading.name).collect();
    let is_usable = !trouble.lost_a_row
        && result.rows.len() <= MOST_ROWS
        && result.headings.len() <= names.len().min(MOST_COLUMNS);
    is_usable.then_some((result, !trouble.raised.is_empty()))
}

/// What a step gives, if it raises nothing.
pub fn sound(step: &Step, input: &Rows) -> Option<Rows> {
    outcome(step, input).and_then(|(rows, has_raised)| (!has_raised).then_some(rows))
}

/// Only its last step may raise, so an error that the engine meets earlier is one that it added.
pub struct Chain<'a> {
    pub random: &'a mut Random,
    pub steps: Vec<Step>,
    rows: Rows,
    has_raised: bool,
}

impl<'a> Chain<'a> {
    pub fn new(random: &'a mut Random, input: &Rows) -> Chain<'a> {
        Chain { random, steps: Vec::new(), rows: input.clone(), has_raised: false }
    }

    /// Adds a step that `make` gives, leaning to those that raise nothing and leave some rows.
    pub fn push(&mut self, make: impl Fn(&mut Generator<'_>, &str, &Rows) -> Option<Step>) {
        let prefix = format!("s{}", self.steps.len());
        for _ in 0..8 {
            let mut generator = Generator::seeing(self.random, &self.rows);
            if self.has_raised || generator.operands().is_empty() {
                return;
            }
            let Some(step) = make(&mut generator, &prefix, &self.rows) else { continue };
            let Some((rows, has_raised)) = outcome(&step, &self.rows) else { continue };
            let is_dull = has_raised || (rows.rows.is_empty() && !self.rows.rows.is_empty());
            if !is_dull || self.random.one_in(6 * (1 + self.steps.len())) {
                (self.rows, self.has_raised) = (rows, has_raised);
                return self.steps.push(step);
            }
        }
    }

    pub fn push_any(&mut self) {
        self.push(|generator, prefix, input| Some(generator.any_step(prefix, input)));
    }
}

impl Generator<'_> {
    /// A step of any kind.
    pub(super) fn any_step(&mut self, prefix: &str, input: &Rows) -> Step {
        let step = match self.random.below(20) {
            _ if self.operands().is_empty() => None,
            0..=3 => Some(self.any_equi_join(input)),
            4 => self.time_join(prefix, input),
            5 => Some(self.window(prefix)),
            6 => Some(self.update(prefix)),
            7 => Some(self.merge(input)),
            8 => Some(Step::Delete(self.condition(Leaves::Both))),
            9 | 10 => Some(Step::Filter(self.condition(Leaves::Columns))),
            _ => None,
        };
        step.unwrap_or_else(|| self.step(prefix, input.rows.len()))
    }
}
