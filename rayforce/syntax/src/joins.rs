//! The arguments of the joins.

use crate::error::refuse;
use crate::forms::{column, names, option};
use crate::resolve::bounds;
use crate::select::named_values;
use crate::{
    Argument, Literal, Name, Node, NodeKind, Output, Resolved, Span, SyntaxError, resolve,
};

/// Pairs of a left and a right column.
pub type Keys<'n, S> = Argument<'n, S, Vec<[Name<'n, S>; 2]>>;

/// Which rows a join gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    /// `inner-join`.
    Inner,
    /// `left-join`.
    Left,
    /// `full-join`.
    Full,
    /// `semi-join`.
    Semi,
    /// `anti-join`.
    Anti,
    /// `cross-join`, which has no keys.
    Cross,
    /// `asof-join`.
    Asof,
    /// `inner-asof-join`.
    InnerAsof,
}

impl JoinKind {
    pub(crate) fn from_name(name: &str) -> Option<JoinKind> {
        Some(match name {
            "inner-join" => JoinKind::Inner,
            "left-join" => JoinKind::Left,
            "full-join" => JoinKind::Full,
            "semi-join" => JoinKind::Semi,
            "anti-join" => JoinKind::Anti,
            "cross-join" => JoinKind::Cross,
            "asof-join" => JoinKind::Asof,
            "inner-asof-join" => JoinKind::InnerAsof,
            _ => return None,
        })
    }
}

/// `(f keys left right [{on: condition}])`. Keys that are written out may follow the tables.
#[derive(Clone, Debug)]
pub struct Join<'n, S> {
    /// Which join it is.
    pub kind: JoinKind,
    /// The keys. For an as-of join the last is the time.
    pub keys: Keys<'n, S>,
    /// The left table.
    pub left: &'n Node<S>,
    /// The right table.
    pub right: &'n Node<S>,
    /// A further condition for a match. An as-of join has none.
    pub on: Option<Resolved<'n, S>>,
}

impl<'n, S: Span> Join<'n, S> {
    /// Gives `None` for a wrong number of arguments.
    pub(crate) fn parse(
        kind: JoinKind,
        args: &'n [Node<S>],
    ) -> Result<Option<Self>, SyntaxError<S>> {
        let (keys, left, right, rest) = match args {
            [left, right, rest @ ..] if kind == JoinKind::Cross => {
                (Argument::Written(Vec::new()), left, right, rest)
            }
            [left, right, last, rest @ ..] if are_keys_last(left, last) => {
                (keys(last)?, left, right, rest)
            }
            [first, left, right, rest @ ..] => (keys(first)?, left, right, rest),
            _ => return Ok(None),
        };
        if rest.len() > usize::from(!matches!(kind, JoinKind::Asof | JoinKind::InnerAsof)) {
            return Ok(None);
        }
        Ok(Some(Join { kind, keys, left, right, on: condition(rest)? }))
    }
}

/// `(window-join keys (list low high) left right {name: aggregate ..})`.
#[derive(Clone, Debug)]
pub struct WindowJoin<'n, S> {
    /// Whether a window reaches back to the last right row at or before its start, as in
    /// `window-join` but not `window-join1`.
    pub prevailing: bool,
    /// The keys. The last is the time.
    pub keys: Keys<'n, S>,
    /// The first and last time of the window, as expressions of the left row.
    pub bounds: Argument<'n, S, [Resolved<'n, S>; 2]>,
    /// The left table.
    pub left: &'n Node<S>,
    /// The right table.
    pub right: &'n Node<S>,
    /// Aggregates of the right rows.
    pub outputs: Vec<Output<'n, S>>,
}

impl<'n, S: Span> WindowJoin<'n, S> {
    pub(crate) fn parse(
        prevailing: bool,
        [first, pair, left, right, outputs]: [&'n Node<S>; 5],
    ) -> Result<Self, SyntaxError<S>> {
        let bounds = bounds("a window join", pair)?;
        let bounds = bounds.map_or(Argument::Computed(pair), Argument::Written);
        let (keys, outputs) = (keys(first)?, named_values(outputs)?);
        Ok(WindowJoin { prevailing, keys, bounds, left, right, outputs })
    }
}

pub(crate) fn are_keys_last<S>(first: &Node<S>, last: &Node<S>) -> bool {
    use NodeKind::{Dict, Vector};
    let is_written = |node: &Node<S>| {
        matches!(node.kind, Vector(_) | Dict(_) | NodeKind::Literal(Literal::Sym(_)))
    };
    is_written(last) && !is_written(first)
}

/// `'a`, `[a b]` or `{left: right ..}`.
pub(crate) fn keys<S: Span>(node: &Node<S>) -> Result<Keys<'_, S>, SyntaxError<S>> {
    let mut pairs = Vec::new();
    match (&node.kind, names(node)?) {
        (NodeKind::Dict(entries), _) => {
            for entry in entries {
                if entry.clause() == "on" {
                    refuse!(Domain, entry.span, "this needs keys; `cross-join` takes `on:` alone");
                }
                pairs.push([Name { text: &entry.key, span: entry.span }, column(&entry.value)?]);
            }
        }
        (_, Argument::Written(names)) => pairs.extend(names.into_iter().map(|name| [name; 2])),
        _ => return Ok(Argument::Computed(node)),
    }
    if pairs.is_empty() {
        refuse!(Domain, node.span, "a join needs at least one key; `cross-join` takes none");
    }
    Ok(Argument::Written(pairs))
}

pub(crate) fn condition<S: Span>(
    rest: &[Node<S>],
) -> Result<Option<Resolved<'_, S>>, SyntaxError<S>> {
    option(rest, "on")?.map(resolve).transpose()
}
