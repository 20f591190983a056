//! What the line editor knows of Rayfall: names to complete, and when input is whole.

use std::collections::BTreeSet;

use rayforce::Value;
use rayforce::lang::{self, OpenBrackets, Session};
use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper, Result};

/// The builtins, the variables, and the columns of the variables that are tables.
pub struct Names(BTreeSet<String>);

impl Names {
    pub fn of(session: &Session) -> Names {
        let mut names: BTreeSet<String> = lang::names().into_iter().map(String::from).collect();
        for (variable, value) in session.variables() {
            names.insert(variable.into());
            if let Value::Table(table) = value {
                names.extend(table.fields().iter().flat_map(|field| {
                    [field.name.to_string(), format!("{variable}.{}", field.name)]
                }));
            }
        }
        Names(names)
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context<'_>) -> Result<(usize, Vec<String>)> {
        let before =
            line[..end].trim_end_matches(|c: char| !c.is_whitespace() && !"()[]{}'\":".contains(c));
        let typed = &line[before.len()..end];
        // A table's columns follow only once its dot is typed.
        let fits = |name: &&String| {
            name.starts_with(typed) && (typed.contains('.') || !name.contains('.'))
        };
        Ok((before.len(), self.0.iter().filter(fits).cloned().collect()))
    }
}

impl Validator for Names {
    fn validate(&self, context: &mut ValidationContext<'_>) -> Result<ValidationResult> {
        Ok(match OpenBrackets::default().remain_after(context.input()) {
            true => ValidationResult::Incomplete,
            false => ValidationResult::Valid(None),
        })
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}

impl Helper for Names {}
