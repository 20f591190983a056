//! The threads, limits and passes that a query runs with.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use crate::optimize::Pass;
use crate::runtime::{CancelToken, Context, Controls, Meter, Progress, Runtime};

/// How to run a query. It may stop the query, and never changes its result.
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
    pub(super) disabled: Vec<Pass>,
    /// [`Self::started`] moves these two into `controls`.
    timeout: Option<Duration>,
    memory_limit: Option<usize>,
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

    /// Uses at most this many of the runtime's threads, the calling one included.
    pub fn threads(mut self, most: usize) -> Options {
        self.controls.threads = Some(most);
        self
    }

    /// Fails with [`ErrorKind::Memory`](crate::ErrorKind::Memory) if a run would hold more than
    /// this for its work and its result. Its tables do not count, nor do buffers under 64 KiB.
    pub fn memory_limit(self, bytes: usize) -> Options {
        Options { memory_limit: Some(bytes), ..self }
    }

    /// Fails with [`ErrorKind::Deadline`](crate::ErrorKind::Deadline) once a run has taken this long.
    pub fn timeout(self, time: Duration) -> Options {
        Options { timeout: Some(time), ..self }
    }

    /// Fails with [`ErrorKind::Deadline`](crate::ErrorKind::Deadline) at this instant.
    pub fn deadline(mut self, instant: Instant) -> Options {
        self.controls.deadline = Some(instant);
        self
    }

    /// Stops when this token is cancelled, or one that was given earlier.
    pub fn cancel_on(mut self, token: &CancelToken) -> Options {
        self.controls.cancel.push(token.clone());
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

    /// For one run that starts now, with a clock and a count of memory of its own.
    pub(crate) fn started(&self) -> Cow<'_, Options> {
        if self.timeout.is_none() && self.memory_limit.is_none() {
            return Cow::Borrowed(self);
        }
        let mut run = Options { timeout: None, memory_limit: None, ..self.clone() };
        run.controls.stop_within(self.timeout);
        run.controls.meter = self.memory_limit.map(Meter::new).or(run.controls.meter);
        Cow::Owned(run)
    }

    pub(crate) fn context(&self) -> Context<'_> {
        Context::new(self.runtime.as_ref().unwrap_or_else(|| Runtime::global()), &self.controls)
    }
}
