//! The clauses of `update` and `delete`.

use crate::error::refuse;
use crate::select::{check_unique, clauses, group_keys, once, output};
use crate::{Node, Output, Resolved, Span, SyntaxError, resolve};

/// An `update` dict, taken apart.
#[derive(Clone, Debug)]
pub struct Update<'n, S> {
    /// The source.
    pub from: &'n Node<S>,
    /// Each `where:`. All apply.
    pub filters: Vec<Resolved<'n, S>>,
    /// The group keys.
    pub by: Vec<Output<'n, S>>,
    /// The columns to set, in order.
    pub assignments: Vec<Output<'n, S>>,
    /// The value of `into:`, which only the macro accepts.
    pub into: Option<&'n Node<S>>,
}

impl<'n, S: Span> Update<'n, S> {
    pub(crate) fn parse(args: &'n [Node<S>], span: S) -> Result<Self, SyntaxError<S>> {
        let (from, entries) = clauses("update", args, span)?;
        let (mut by, mut into, mut filters, mut assignments) = (None, None, Vec::new(), Vec::new());
        for entry in entries {
            match entry.clause() {
                "by" => once(&mut by, entry)?,
                "into" => once(&mut into, entry)?,
                "where" => filters.push(resolve(&entry.value)?),
                key @ ("asc" | "desc" | "take") => refuse!(
                    Domain,
                    entry.span,
                    "`update` has no `{key}:`; write `\"{key}\":` for a column of that name"
                ),
                _ => assignments.push(output(entry)?),
            }
        }
        check_unique(&assignments)?;
        let by = by.map_or(Ok(Vec::new()), group_keys)?;
        Ok(Update { from, filters, by, assignments, into })
    }
}

/// A `delete` dict, taken apart.
#[derive(Clone, Debug)]
pub struct Delete<'n, S> {
    /// The source.
    pub from: &'n Node<S>,
    /// Each `where:`, of which there is at least one. A row goes if all hold.
    pub filters: Vec<Resolved<'n, S>>,
}

impl<'n, S: Span> Delete<'n, S> {
    pub(crate) fn parse(args: &'n [Node<S>], span: S) -> Result<Self, SyntaxError<S>> {
        let (from, entries) = clauses("delete", args, span)?;
        let filters = entries.into_iter().map(|entry| match entry.clause() {
            "where" => resolve(&entry.value),
            _ => refuse!(Domain, entry.span, "`delete` has no `{}:`, only `where:`", entry.key),
        });
        let filters: Vec<_> = filters.collect::<Result<_, _>>()?;
        if filters.is_empty() {
            refuse!(Domain, span, "`delete` needs a `where:`");
        }
        Ok(Delete { from, filters })
    }
}
