//! The second input of a step.

use std::fmt;
use std::rc::Rc;

use rayforce::Query;

use super::data;
use super::steps::{Rows, Step, Trouble};
use crate::random::Random;

/// A query that does not fail, and its rows. Each use of it shares one node of the plan.
pub struct Source {
    pub rows: Rows,
    pub query: Query,
    description: String,
}

impl Source {
    pub fn new(random: &mut Random, rows: Rows) -> Source {
        let table = data::table(random, &rows);
        Source { rows, query: table.query(), description: format!("{table:?}") }
    }

    /// `rows` are what the step gives.
    pub fn then(&self, step: &Step, rows: Rows) -> Source {
        let description = format!("{} then {step:?}", self.description);
        Source { rows, query: step.build(&self.query), description }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

#[derive(Clone, Debug)]
pub enum Other {
    Source(Rc<Source>),
    /// The step's first input, as it is or after one more step.
    Own(Option<Box<Step>>),
}

impl Other {
    pub fn build(&self, input: &Query) -> Query {
        match self {
            Other::Source(source) => source.query.clone(),
            Other::Own(step) => step.as_ref().map_or(input.clone(), |step| step.build(input)),
        }
    }

    pub fn rows(&self, input: &Rows, trouble: &mut Trouble) -> Rows {
        match self {
            Other::Source(source) => source.rows.clone(),
            Other::Own(Some(step)) => step.apply(input, trouble),
            Other::Own(None) => input.clone(),
        }
    }
}
