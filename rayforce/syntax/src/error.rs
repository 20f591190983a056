//! Mistakes that show before anything runs.

use std::fmt;

/// The class of a [`SyntaxError`], as Rayfall reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    /// Malformed text.
    Parse,
    /// A wrong number of arguments.
    Arity,
    /// Bounds that are not a pair.
    Length,
    /// An unacceptable value, or a missing or repeated clause.
    Domain,
    /// Nesting past [`MAX_DEPTH`](crate::MAX_DEPTH).
    Limit,
}

/// A mistake, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError<S> {
    /// Its class.
    pub class: ErrorClass,
    /// The offending token or expression.
    pub span: S,
    /// What is wrong, without the class.
    pub message: String,
    /// Whether the input ended inside a bracket or a string, so that more input may mend it.
    pub unfinished: bool,
}

impl<S> SyntaxError<S> {
    /// A mistake that no further input mends.
    pub fn new(class: ErrorClass, span: S, message: impl Into<String>) -> Self {
        SyntaxError { class, span, message: message.into(), unfinished: false }
    }

    pub(crate) fn unfinished(span: S, message: impl Into<String>) -> Self {
        SyntaxError { unfinished: true, ..Self::new(ErrorClass::Parse, span, message) }
    }
}

impl<S> fmt::Display for SyntaxError<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<S: fmt::Debug> std::error::Error for SyntaxError<S> {}

/// `refuse!(Class, span, "format", ..)` returns a [`SyntaxError`].
macro_rules! refuse {
    ($class:ident, $span:expr, $($message:tt)+) => {
        return Err($crate::SyntaxError::new($crate::ErrorClass::$class, $span, format!($($message)+)))
    };
}

pub(crate) use refuse;
