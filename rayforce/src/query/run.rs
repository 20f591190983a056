//! Running and explaining a query.

use super::{Query, Table};
use crate::data::{Field, Frame};
use crate::exec::{execute, explain};
use crate::optimize::{Pass, optimize};
use crate::plan::{Relation, bind};
use crate::runtime::{CancelToken, Context, Controls, Progress, Result, Runtime};

/// How to run a query. None of it changes the result.
///
/// ```
/// use rayforce::{Options, Pass, Runtime, Table, Value};
///
/// let table = Table::new(&["n"], &[Value::vec(&[3_i64, 1, 2])])?;
/// let options = Options::new().runtime(&Runtime::builder().threads(1).build()?).without(Pass::Fusion);
/// assert_eq!(table.query().head(2).run_with(&options)?.nrows(), 2);
/// # Ok::<(), rayforce::RayError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    runtime: Option<Runtime>,
    pub(crate) controls: Controls,
    disabled: Vec<Pass>,
}

impl Options {
    /// The default runtime, and every pass.
    pub fn new() -> Options {
        Options::default()
    }

    /// Uses this runtime's threads and memory.
    pub fn runtime(self, runtime: &Runtime) -> Options {
        Options { runtime: Some(runtime.clone()), ..self }
    }

    /// Stops when this token is cancelled.
    pub fn cancel_on(mut self, token: &CancelToken) -> Options {
        self.controls.cancel = Some(token.clone());
        self
    }

    /// Keeps `progress` current.
    pub fn report_to(mut self, progress: &Progress) -> Options {
        self.controls.progress = Some(progress.clone());
        self
    }

    /// Switches one pass of the optimizer off.
    pub fn without(mut self, pass: Pass) -> Options {
        self.disabled.push(pass);
        self
    }

    /// Switches every pass off.
    pub fn unoptimized(self) -> Options {
        Options { disabled: Pass::ALL.to_vec(), ..self }
    }

    pub(crate) fn context(&self) -> Context<'_> {
        Context::new(self.runtime.as_ref().unwrap_or_else(|| Runtime::global()), &self.controls)
    }

    pub(crate) fn run(&self, relation: &Relation) -> Result<Frame> {
        let (mut plan, inputs) = bind(relation, &|part| self.run(part))?;
        optimize(&mut plan, &self.disabled);
        execute(self.context(), &plan, &inputs)
    }

    pub(crate) fn fields(&self, relation: &Relation) -> Result<Vec<Field>> {
        Ok(bind(relation, &|part| self.run(part))?.0.result_fields())
    }

    pub(crate) fn explain(&self, relation: &Relation) -> Result<String> {
        let (mut plan, inputs) = bind(relation, &|part| self.run(part))?;
        let written = plan.explain(&inputs, &|_| "");
        optimize(&mut plan, &self.disabled);
        Ok(format!(
            "As written:\n{written}\nOptimized:\n{}",
            explain(self.context(), &plan, &inputs)?
        ))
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

    /// The names and types of its result, without running it. Fails on a wrong name or type.
    pub fn fields(&self) -> Result<Vec<Field>> {
        Options::new().fields(self.relation())
    }
}
