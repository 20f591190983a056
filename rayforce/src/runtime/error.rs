//! The one error type.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

/// A result whose error is a [`RayError`].
pub type Result<T, E = RayError> = std::result::Result<T, E>;

/// The class of an error, for matching on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Malformed text.
    Parse,
    /// An unbound name.
    Name,
    /// An argument of the wrong type.
    Type,
    /// A wrong number of arguments.
    Arity,
    /// Operands or columns of unequal length.
    Length,
    /// An unacceptable value.
    Domain,
    /// An unknown or unfitting column.
    Schema,
    /// A size or position out of range.
    Range,
    /// An index past the end.
    Index,
    /// Names that do not fit their target.
    Value,
    /// A binding of a reserved name.
    Reserve,
    /// A file failure.
    Io,
    /// Input past a stated limit of size or nesting, or too large for the machine.
    Limit,
    /// The work needed more memory than the limit that it was given.
    Memory,
    /// The work passed its deadline or timeout.
    Deadline,
    /// An integer result that does not fit.
    Overflow,
    /// The query was cancelled.
    Cancelled,
    /// A Rust function in the query failed or panicked.
    Function,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Anything that can go wrong. It is cheap to clone.
#[derive(Clone)]
pub struct RayError(Arc<Details>);

/// The place in Rayfall text that an error is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Location {
    /// The name of the script.
    pub origin: Arc<str>,
    /// Some whole lines of it.
    pub text: Arc<str>,
    /// The number of the first of them.
    pub first_line: usize,
    /// The bytes of `text` at fault.
    pub span: std::ops::Range<usize>,
}

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn Error + Send + Sync>>,
    location: Option<Location>,
}

impl RayError {
    /// An error of this kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        RayError(Arc::new(Details { kind, message: message.into(), source: None, location: None }))
    }

    /// An error that keeps its cause as [`Error::source`], and ends with the cause's message.
    #[cold]
    pub fn caused_by(
        kind: ErrorKind,
        what: impl fmt::Display,
        cause: impl Into<Box<dyn Error + Send + Sync>>,
    ) -> Self {
        let cause = cause.into();
        let message = format!("{what}: {cause}");
        RayError(Arc::new(Details { kind, message, source: Some(cause.into()), location: None }))
    }

    /// The error of a caller's function that panicked.
    #[cold]
    pub(crate) fn of_panic(function: &str, panic: &dyn std::any::Any) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        RayError::new(ErrorKind::Function, format!("`{function}` panicked: {text}"))
    }

    /// Its class.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where it arose, if that was in Rayfall text.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The innermost location is kept.
    pub(crate) fn at(mut self, location: impl FnOnce() -> Option<Location>) -> RayError {
        if self.0.location.is_none() {
            Arc::make_mut(&mut self.0).location = location();
        }
        self
    }

    /// What went wrong, without the class.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for RayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.kind, self.0.message)
    }
}

// `main` reports an error through `Debug`, so it reads the same.
impl fmt::Debug for RayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for RayError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

/// `error!(Kind, "format", ..)` makes a [`RayError`].
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::runtime::RayError::new($crate::runtime::ErrorKind::$kind, format!($($message)+))
    };
}

/// `bail!(Kind, "format", ..)` returns one.
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::runtime::error!($($error)+))
    };
}

pub(crate) use {bail, error};
