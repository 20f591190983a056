//! Evaluates the Rayfall on standard input, and prints each result.

use std::io::{self, BufRead, BufReader, Write};
use std::process::ExitCode;

use rayforce::lang::Session;
use rayforce::{ErrorKind, RayError, Value};

fn main() -> ExitCode {
    if std::env::args_os().len() > 1 {
        eprintln!("usage: rayforce < script.rfl");
        return ExitCode::from(2);
    }
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(cause) => {
            eprintln!("error: {}", RayError::caused_by(ErrorKind::Io, "cannot go on", cause));
            ExitCode::FAILURE
        }
    }
}

/// Tells whether every expression succeeded.
fn run() -> io::Result<bool> {
    let mut input = BufReader::with_capacity(1 << 20, io::stdin());
    let mut session = Session::new().with_files().with_output(io::stdout());
    let (mut pending, mut succeeded) = (String::new(), true);
    loop {
        // Takes all lines that have arrived, so that a long expression is not read again for each.
        let mut is_last = input.read_line(&mut pending)? == 0;
        while !input.buffer().is_empty() {
            is_last = input.read_line(&mut pending)? == 0;
        }
        let mut rest = pending.as_str();
        while let Some(result) = session.eval_next(&mut rest, is_last) {
            match result {
                Ok(value) if value == Value::NULL => {}
                Ok(value) => writeln!(io::stdout(), "{value}")?,
                Err(error) => {
                    succeeded = false;
                    writeln!(io::stderr(), "error: {error}")?;
                }
            }
        }
        if is_last {
            return Ok(succeeded);
        }
        pending = rest.to_owned();
    }
}
