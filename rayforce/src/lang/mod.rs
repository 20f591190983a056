//! The Rayfall language. Queries in it go through the same parser, binder and executor as
//! `rayfall!`, and builtins on vectors through the same kernels.

mod callable;
mod code;
mod functions;
mod globals;
mod limits;
mod literals;
mod query;
mod script;
mod vm;

use std::io::Write;
use std::sync::Arc;

use callable::Callee;
pub use functions::{help, names};
use globals::Globals;
pub use limits::Limits;
use rayforce_syntax::ByteSpan;
use script::Source;
pub use script::{OpenBrackets, Script};

use crate::data::{Sym, Value};
use crate::query::{Options, Query};
use crate::runtime::{Context, Result, bail};

type Node = rayforce_syntax::Node<ByteSpan>;
/// Local variables by name. The last of a name is the innermost.
type Locals = [(Sym, Value)];

/// Variables, and what the text that is evaluated among them may do.
///
/// ```
/// use rayforce::lang::Session;
/// use rayforce::{Table, Value};
///
/// let mut session = Session::new();
/// session.set("t", Table::new(&["n"], &[Value::vec(&[3_i64, 1, 2])])?);
/// session.define("twice", |args| Ok(args[0].as_i64().map(|n| 2 * n).into()));
/// let total = session.eval("(twice (sum (at (select {from: t where: (> n 1)}) 'n)))")?;
/// assert_eq!(total, Value::I64(10));
/// # Ok::<(), rayforce::RayError>(())
/// ```
pub struct Session {
    globals: Globals,
    given: Options,
    /// Those, for the evaluation under way.
    options: Options,
    limits: Limits,
    files: Access,
    output: Box<dyn Write + Send>,
    random: fastrand::Rng,
    vm: vm::State,
    small: functions::small::Cache,
}

/// What a session may do with files.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Access {
    None,
    Read,
    Write,
}

impl Default for Session {
    fn default() -> Session {
        Session::new()
    }
}

impl Session {
    /// A session with no variables, no file access, the default [`Limits`], and its output discarded.
    pub fn new() -> Session {
        Session {
            globals: Globals::default(),
            given: Options::new(),
            options: Options::new(),
            limits: Limits::new(),
            files: Access::None,
            output: Box::new(std::io::sink()),
            random: fastrand::Rng::new(),
            vm: vm::State::default(),
            small: functions::small::Cache::default(),
        }
    }

    /// Lets the text read and write any file that this process can.
    pub fn with_files(self) -> Session {
        Session { files: Access::Write, ..self }
    }

    /// Lets the text read any file that this process can, and write none.
    pub fn with_read_only_files(self) -> Session {
        Session { files: Access::Read, ..self }
    }

    /// Where `println`, `print` and `show` write.
    pub fn with_output(self, output: impl Write + Send + 'static) -> Session {
        Session { output: Box::new(output), ..self }
    }

    /// How its queries run. A cancel token stops its loops too.
    pub fn with_options(self, options: Options) -> Session {
        Session { given: self.limits.applied_to(options), ..self }
    }

    /// What one evaluation may use.
    pub fn with_limits(self, limits: Limits) -> Session {
        Session { given: limits.applied_to(self.given), limits, ..self }
    }

    /// Binds a global variable.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.globals.set(name.into(), value.into());
    }

    /// The value of a global variable.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.globals.get(name)
    }

    /// The global variables, in no order.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.globals.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// Binds a Rust function. It is given its arguments whole, however many the text passes, and a
    /// panic in it is an error.
    pub fn define(
        &mut self,
        name: &str,
        function: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) {
        self.set(name, Callee::Host { name: name.into(), body: Arc::new(function) });
    }

    /// Evaluates each expression of `text`, and gives the last value. It stops at the first error.
    pub fn eval(&mut self, text: &str) -> Result<Value> {
        self.start_clock();
        self.eval_all(Script::new("text", text))
    }

    /// Evaluates a script's next expression. After an error, the next call goes on with the one
    /// that follows.
    pub fn eval_next(&mut self, script: &mut Script) -> Option<Result<Value>> {
        self.start_clock();
        Some(script.next()?.and_then(|(node, source)| self.evaluate(&node, &source, &[])))
    }

    /// Calls a function value, such as a lambda that [`Self::eval`] gave.
    pub fn call(&mut self, function: &Value, args: &[Value]) -> Result<Value> {
        self.start_clock();
        self.apply(function, args)
    }

    /// The query that `text` spells, not yet run.
    pub fn query(&mut self, text: &str) -> Result<Query> {
        self.start_clock();
        let mut script = Script::new("text", text);
        match (script.next().transpose()?, script.next()) {
            (Some((node, source)), None) => {
                query::lower(self, &node, &source, &[]).map(Query::from_relation)
            }
            _ => bail!(Parse, "expected one expression"),
        }
    }

    fn eval_all(&mut self, mut script: Script) -> Result<Value> {
        std::iter::from_fn(|| script.next()).try_fold(Value::NULL, |_, next| {
            let (node, source) = next?;
            self.evaluate(&node, &source, &[])
        })
    }

    fn start_clock(&mut self) {
        self.options = self.given.started().into_owned();
        self.options.controls.stop_within(self.limits.time);
    }

    fn context(&self) -> Context<'_> {
        self.options.context()
    }
}
