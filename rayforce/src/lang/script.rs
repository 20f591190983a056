//! Rayfall text, with the place that reading has reached.

use std::sync::Arc;

use rayforce_syntax::{ByteSpan, Reader};

use super::Node;
use crate::data::Value;
use crate::runtime::{Location, RayError, Result};

/// Text to evaluate one expression at a time, with [`Session::eval_next`](super::Session::eval_next).
pub struct Script {
    source: Source,
    at: usize,
}

/// Where a tree came from.
#[derive(Clone, Default)]
pub(super) struct Source {
    /// None for code that was built as a list. The span is unused.
    text: Option<Arc<Location>>,
    /// The values that its `Host` nodes stand for.
    pub(super) hosts: Arc<[Value]>,
}

impl Source {
    pub(super) fn with_hosts(&self, hosts: Vec<Value>) -> Source {
        Source { text: self.text.clone(), hosts: hosts.into() }
    }

    pub(super) fn blame(&self, error: impl Into<RayError>, span: ByteSpan) -> RayError {
        error
            .into()
            .at(|| Some(Location { span: span.start..span.end, ..self.text.as_deref()?.clone() }))
    }
}

impl Script {
    /// `origin` names it in errors.
    pub fn new(origin: &str, text: &str) -> Script {
        Script::from_line(origin, text, 1)
    }

    /// For text that starts at this line of a longer input.
    pub fn from_line(origin: &str, text: &str, first_line: usize) -> Script {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let whole = Location { origin: origin.into(), text: text.into(), first_line, span: 0..0 };
        Script { source: Source { text: Some(Arc::new(whole)), hosts: Arc::default() }, at: 0 }
    }

    /// Reads a file. It is UTF-8, unless a byte order mark says UTF-16.
    pub fn read(path: &std::path::Path) -> Result<Script> {
        Ok(Script::new(&path.to_string_lossy(), &crate::store::file::text(path)?))
    }

    /// The next expression. After a mistake it skips the rest of that expression and of its line, so
    /// that no fragment is evaluated.
    pub(super) fn next(&mut self) -> Option<Result<(Node, Source)>> {
        let text = &self.source.text.as_ref()?.text;
        let mut reader = Reader::starting_at(text, self.at);
        Some(match reader.next()? {
            Ok(node) => {
                self.at = reader.offset();
                Ok((node, self.source.clone()))
            }
            Err(error) => {
                let mut open = OpenBrackets::default();
                for line in text[self.at..].split_inclusive('\n') {
                    self.at += line.len();
                    if !open.remain_after(line) && self.at > error.span.start {
                        break;
                    }
                }
                Err(self.source.blame(error.clone(), error.span))
            }
        })
    }
}

/// Follows brackets and strings through lines of text, to tell when an expression is whole.
///
/// ```
/// let mut open = rayforce::lang::OpenBrackets::default();
/// assert!(open.remain_after("(sum [1 2"));
/// assert!(!open.remain_after("3])"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct OpenBrackets {
    depth: usize,
    in_string: bool,
}

impl OpenBrackets {
    /// Reads more whole lines, and tells whether they end inside a bracket or a string.
    pub fn remain_after(&mut self, lines: &str) -> bool {
        let mut bytes = lines.bytes();
        while let Some(byte) = bytes.next() {
            match (byte, self.in_string) {
                (b'"', _) => self.in_string ^= true,
                (b'\\', true) => _ = bytes.next(),
                (b'(' | b'[' | b'{', false) => self.depth += 1,
                (b')' | b']' | b'}', false) => self.depth = self.depth.saturating_sub(1),
                (b';', false) => _ = bytes.find(|&byte| byte == b'\n'),
                _ => {}
            }
        }
        self.depth > 0 || self.in_string
    }
}
