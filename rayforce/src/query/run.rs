//! Running and explaining a query.

use std::sync::Arc;

use super::{Options, Query, Table, plans};
use crate::data::{Field, Frame};
use crate::exec::Schedule;
use crate::plan::{Inputs, Outline, Relation, bind};
use crate::runtime::Result;

impl Options {
    pub(super) fn prepare(&self, relation: &Relation) -> Result<(Arc<Schedule>, Inputs)> {
        plans::prepare(relation, &self.disabled, &|part| self.run(part))
    }

    pub(crate) fn run(&self, relation: &Relation) -> Result<Frame> {
        use tracing::field::{Empty, display};
        let span = tracing::debug_span!("query", rows = Empty, error = Empty).entered();
        let options = self.started();
        let prepared = options.prepare(relation);
        let result =
            prepared.and_then(|(schedule, inputs)| schedule.run(options.context(), &inputs));
        match &result {
            Ok(frame) => span.record("rows", frame.len()),
            // A message may quote data.
            Err(error) => span.record("error", display(error.kind())),
        };
        result
    }

    pub(crate) fn fields(&self, relation: &Relation) -> Result<Vec<Field>> {
        Ok(bind(relation, &|part| self.run(part))?.0.result_fields())
    }

    pub(crate) fn outline(&self, relation: &Relation) -> Result<Outline> {
        let options = self.started();
        let (schedule, inputs) = options.prepare(relation)?;
        schedule.outline(options.context(), &inputs)
    }

    pub(crate) fn analyze(&self, relation: &Relation) -> Result<Outline> {
        let options = self.started();
        let (schedule, inputs) = options.prepare(relation)?;
        schedule.analyze(options.context(), &inputs)
    }

    pub(crate) fn explain(&self, relation: &Relation) -> Result<String> {
        let (plan, inputs, _) = bind(relation, &|part| self.run(part))?;
        let (written, optimized) = (plan.outline(&inputs), self.outline(relation)?);
        Ok(format!("As written:\n{written}\nOptimized:\n{optimized}"))
    }
}

impl<S> Query<S> {
    /// Runs it on the default runtime.
    pub fn run(&self) -> Result<Table<S>> {
        self.run_with(&Options::new())
    }

    /// Runs it with these options.
    pub fn run_with(&self, options: &Options) -> Result<Table<S>> {
        options.run(self.relation()).map(Table::from_frame)
    }

    /// Its plan before and after the optimizer, or the error that keeps it from having one.
    pub fn explain(&self) -> String {
        self.explain_with(&Options::new())
    }

    /// Like [`Self::explain`], with these options' passes.
    pub fn explain_with(&self, options: &Options) -> String {
        options.explain(self.relation()).unwrap_or_else(|error| format!("error: {error}"))
    }

    /// Its optimized plan, to inspect or to draw.
    pub fn outline(&self, options: &Options) -> Result<Outline> {
        options.outline(self.relation())
    }

    /// Runs it, and gives its plan with the rows and time of each operator. Counting the rows runs
    /// each filter again, with any Rust function in it.
    pub fn analyze(&self, options: &Options) -> Result<Outline> {
        options.analyze(self.relation())
    }

    /// The names and types of its result, without running it. Fails on a wrong name or type.
    pub fn fields(&self) -> Result<Vec<Field>> {
        Options::new().fields(self.relation())
    }
}
