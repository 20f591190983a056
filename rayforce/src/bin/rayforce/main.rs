//! The `rayforce` command: a prompt, a filter, or a runner of scripts.

mod completion;
mod output;
mod progress;
mod repl;
mod report;

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use output::{Format, Printer};
use rayforce::lang::{OpenBrackets, Script, Session};
use rayforce::{ErrorKind, Options, RayError, Result, Runtime, Value};

fn command() -> Command {
    Command::new("rayforce")
        .version(env!("CARGO_PKG_VERSION"))
        .about(
            "Evaluates Rayfall: a script, expressions, piped input, or what you type at a prompt.",
        )
        .args([
            Arg::new("file")
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf))
                .help("A script, whose last value is printed; it stops at its first error"),
            Arg::new("eval")
                .short('e')
                .long("eval")
                .value_name("EXPR")
                .action(ArgAction::Append)
                .allow_hyphen_values(true)
                .help("Prints the value of EXPR, after any script"),
            Arg::new("cores")
                .short('c')
                .long("cores")
                .value_name("CORES")
                .value_parser(RangedU64ValueParser::<usize>::new().range(1..=1024))
                .help("The most threads for a query [default: one per core]"),
            Arg::new("format")
                .long("format")
                .value_name("FORMAT")
                .value_parser(["table", "csv", "json"])
                .default_value("table")
                .help("How results are printed"),
        ])
}

fn main() -> ExitCode {
    match run(&command().get_matches()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            report::report(&error);
            ExitCode::FAILURE
        }
    }
}

/// Tells whether every expression succeeded.
fn run(args: &ArgMatches) -> Result<bool> {
    let runtime = args
        .get_one("cores")
        .map_or_else(Runtime::new, |&cores| Runtime::builder().threads(cores).build())?;
    let options = Options::new().runtime(&runtime);
    let mut session =
        Session::new().with_files().with_output(io::stdout()).with_options(options.clone());
    let printer = Printer::new(match args.get_one::<String>("format").map(String::as_str) {
        Some("csv") => Format::Csv,
        Some("json") => Format::Json,
        _ => Format::Table,
    });

    let (file, expressions) = (args.get_one::<PathBuf>("file"), args.get_many::<String>("eval"));
    if file.is_none() && expressions.is_none() {
        return match io::stdin().is_terminal() {
            true => repl::run(session, options, &printer).map(|()| true),
            false => run_piped(&mut session, &printer),
        };
    }
    if let Some(file) = file {
        let mut script = Script::read(file)?;
        let mut values = std::iter::from_fn(|| session.eval_next(&mut script));
        let last = values.try_fold(Value::NULL, |_, value| value)?;
        if expressions.is_none() {
            printer.print(&last)?;
        }
    }
    for expression in expressions.into_iter().flatten() {
        let mut script = Script::new("-e", expression);
        while let Some(value) = session.eval_next(&mut script).transpose()? {
            printer.print(&value)?;
        }
    }
    Ok(true)
}

/// Evaluates each expression as soon as its last line arrives, and goes on after an error.
fn run_piped(session: &mut Session, printer: &Printer) -> Result<bool> {
    let (mut input, mut line, mut succeeded) = (io::stdin().lock(), 1, true);
    loop {
        let (mut bytes, mut open, first_line) = (Vec::new(), OpenBrackets::default(), line);
        loop {
            let start = bytes.len();
            let read = input.read_until(b'\n', &mut bytes).map_err(|cause| {
                RayError::caused_by(ErrorKind::Io, "cannot read the input", cause)
            })?;
            line += 1;
            if read == 0 || !open.remain_after(&String::from_utf8_lossy(&bytes[start..])) {
                break;
            }
        }
        let mut script = match std::str::from_utf8(&bytes) {
            Ok("") => return Ok(succeeded),
            Ok(text) => Script::from_line("stdin", text, first_line),
            Err(_) => {
                report::report(&RayError::new(
                    ErrorKind::Parse,
                    format!("the expression at line {first_line} is not UTF-8 text"),
                ));
                succeeded = false;
                continue;
            }
        };
        while let Some(result) = session.eval_next(&mut script) {
            match result.and_then(|value| printer.print(&value)) {
                Ok(()) => {}
                Err(error) if report::is_closed_output(&error) => return Err(error),
                Err(error) => {
                    report::report(&error);
                    succeeded = false;
                }
            }
        }
    }
}
