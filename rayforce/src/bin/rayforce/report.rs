//! Prints errors.

use std::error::Error;
use std::io::{self, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use rayforce::RayError;

/// Whether a reader such as `head` has had enough.
pub fn is_closed_output(error: &RayError) -> bool {
    error
        .source()
        .and_then(|cause| cause.downcast_ref::<io::Error>())
        .is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Writes the error to standard error, above its source line and a caret.
pub fn report(error: &RayError) {
    if is_closed_output(error) {
        return;
    }
    let snippet = error.location().map(|at| {
        Snippet::source(&*at.text)
            .path(&*at.origin)
            .line_start(at.first_line)
            .annotation(AnnotationKind::Primary.span(at.span.clone()))
    });
    let message = Level::ERROR.primary_title(error.to_string()).elements(snippet);
    let is_styled = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if is_styled { Renderer::styled() } else { Renderer::plain() };
    _ = writeln!(io::stderr(), "{}", renderer.render(&[message]));
}
