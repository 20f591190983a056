//! Rayfall as text. It goes through the same parser, binder and executor as `rayfall!`.

mod eval;
mod functions;
mod literals;
mod query;
mod vectors;

use std::io::Write;

use hashbrown::HashMap;
use rayforce_syntax::{ByteSpan, Reader};

use crate::data::{Sym, Value};
use crate::query::{Options, Query};
use crate::runtime::Result;

type Node = rayforce_syntax::Node<ByteSpan>;

/// Variables, and what the text that is evaluated among them may do.
///
/// ```
/// use rayforce::lang::Session;
/// use rayforce::{Table, Value};
///
/// let mut session = Session::new();
/// session.set("t", Table::new(&["n"], &[Value::vec(&[3_i64, 1, 2])])?);
/// let total = session.eval("(sum (at (select {from: t where: (> n 1)}) 'n))")?;
/// assert_eq!(total, Value::I64(5));
/// # Ok::<(), rayforce::RayError>(())
/// ```
pub struct Session {
    globals: HashMap<Sym, Value>,
    options: Options,
    may_read_files: bool,
    output: Box<dyn Write + Send>,
}

impl Default for Session {
    fn default() -> Session {
        Session::new()
    }
}

impl Session {
    /// A session with no variables, no file access, and its output discarded.
    pub fn new() -> Session {
        Session {
            globals: HashMap::new(),
            options: Options::new(),
            may_read_files: false,
            output: Box::new(std::io::sink()),
        }
    }

    /// Lets the text read any file that this process can.
    pub fn with_files(self) -> Session {
        Session { may_read_files: true, ..self }
    }

    /// Where `println` writes.
    pub fn with_output(self, output: impl Write + Send + 'static) -> Session {
        Session { output: Box::new(output), ..self }
    }

    /// How its queries run.
    pub fn with_options(self, options: Options) -> Session {
        Session { options, ..self }
    }

    /// Binds a global variable.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.globals.insert(name.into(), value.into());
    }

    /// Evaluates each expression of `text`, and gives the last value. It stops at the first error.
    pub fn eval(&mut self, text: &str) -> Result<Value> {
        Reader::new(text).try_fold(Value::NULL, |_, node| self.value(&node?))
    }

    /// Evaluates the first expression of `text` and moves past it, or past the line of a syntax
    /// error. Gives `None` when none is left, or the rest is unfinished and not `is_last`.
    pub fn eval_next(&mut self, text: &mut &str, is_last: bool) -> Option<Result<Value>> {
        let mut reader = Reader::new(text);
        let node = reader.next();
        if node
            .as_ref()
            .is_some_and(|node| node.as_ref().is_err_and(|error| error.unfinished && !is_last))
        {
            return None;
        }
        *text = &text[reader.offset()..];
        Some(match node? {
            Ok(node) => self.value(&node),
            Err(error) => {
                *text = text.split_once('\n').map_or("", |(_, rest)| rest);
                Err(error.into())
            }
        })
    }

    /// The query that `text` spells, not yet run.
    pub fn query(&mut self, text: &str) -> Result<Query> {
        match &Reader::new(text).collect::<Result<Vec<_>, _>>()?[..] {
            [node] => self.relation(node).map(Query::from_relation),
            _ => crate::runtime::bail!(Parse, "expected one expression"),
        }
    }
}
