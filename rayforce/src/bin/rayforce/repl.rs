//! The prompt.

use std::path::PathBuf;
use std::time::Instant;

use rayforce::lang::{Script, Session};
use rayforce::{CancelToken, ErrorKind, Options, Progress, RayError, Result};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use crate::completion::Names;
use crate::output::Printer;
use crate::progress;
use crate::report::report;

const HELP: &str = "\
(help)           lists the functions; (help sum) describes one
(explain query)  prints a query's plan
:time            switches timing on or off
:quit            leaves, as Ctrl-D does
Tab completes a name. Ctrl-C cancels a query.";

fn history_file() -> Option<PathBuf> {
    std::env::var_os("RAYFORCE_HISTORY")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".rayforce_history")))
}

fn no_terminal(cause: impl std::error::Error + Send + Sync + 'static) -> RayError {
    RayError::caused_by(ErrorKind::Io, "cannot use the terminal", cause)
}

pub fn run(session: Session, options: Options, printer: &Printer) -> Result<()> {
    let (cancel, progress) = (CancelToken::new(), Progress::new());
    let options = options.cancel_on(&cancel).report_to(&progress);
    let mut session = session.with_options(options).with_output(progress::AboveBar);
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .auto_add_history(true)
        .max_history_size(10_000)
        .map_err(no_terminal)?;
    let mut editor =
        Editor::<Names, FileHistory>::with_config(config.build()).map_err(no_terminal)?;
    let on_interrupt = cancel.clone();
    ctrlc::set_handler(move || on_interrupt.cancel()).map_err(no_terminal)?;
    // The prompt works without a history, so a file that is missing or read-only is no error.
    let history = history_file();
    history.iter().for_each(|file| _ = editor.load_history(file));

    println!("Rayforce {}. Type :help for help.", env!("CARGO_PKG_VERSION"));
    let mut is_timed = false;
    loop {
        editor.set_helper(Some(Names::of(&session)));
        let input = match editor.readline("‣ ") {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(cause) => return Err(no_terminal(cause)),
        };
        history.iter().for_each(|file| _ = editor.append_history(file));
        let mut script = match input.trim() {
            ":quit" | ":q" => return Ok(()),
            ":help" | ":h" | "help" => {
                println!("{HELP}");
                continue;
            }
            ":time" | ":t" => {
                is_timed ^= true;
                println!("timing is {}", if is_timed { "on" } else { "off" });
                continue;
            }
            command if command.starts_with(':') => {
                eprintln!("`{command}` is not a command: try :help, :time or :quit");
                continue;
            }
            _ => Script::new("prompt", &input),
        };
        cancel.reset();
        loop {
            let start = Instant::now();
            let Some((result, took)) = progress::showing(&progress, || {
                session.eval_next(&mut script).map(|result| (result, start.elapsed()))
            }) else {
                break;
            };
            // What follows in a pasted block may depend on what failed.
            if let Err(error) = result.and_then(|value| printer.print(&value)) {
                report(&error);
                break;
            }
            if is_timed {
                println!("{:.3} ms", took.as_secs_f64() * 1e3);
            }
        }
    }
}
