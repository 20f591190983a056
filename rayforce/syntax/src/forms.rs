//! The forms that give a table, and their arguments.

use crate::error::refuse;
use crate::select::one_or_many;
use crate::{
    Clauses, Delete, GraphForm, Join, JoinKind, Literal, Node, NodeKind, Span, SyntaxError, Update,
    Window, WindowJoin, chain, graph,
};

/// A call that gives a table, taken apart. Its tables are left as they were written.
#[derive(Clone, Debug)]
pub enum TableForm<'n, S> {
    /// `(select {..})`.
    Select(Clauses<'n, S>),
    /// `(ungroup t)`.
    Ungroup(&'n Node<S>),
    /// `(distinct t)`.
    Distinct(&'n Node<S>),
    /// `(alias 'name t)`.
    Alias(Argument<'n, S, Name<'n, S>>, &'n Node<S>),
    /// Any join but a window join.
    Join(Join<'n, S>),
    /// `window-join` or `window-join1`.
    WindowJoin(WindowJoin<'n, S>),
    /// `(window {..})`.
    Window(Window<'n, S>),
    /// `(update {..})`.
    Update(Update<'n, S>),
    /// `(delete {..})`.
    Delete(Delete<'n, S>),
    /// `(insert t rows)`.
    Insert(&'n Node<S>, &'n Node<S>),
    /// `(upsert t keys rows)`. A number of leading columns counts as computed keys.
    Upsert(&'n Node<S>, Argument<'n, S, Vec<Name<'n, S>>>, &'n Node<S>),
    /// `(union-all t u ..)`, with one table or more.
    UnionAll(&'n [Node<S>]),
    /// `(pivot t index 'across 'values f)`.
    Pivot(Pivot<'n, S>),
    /// A traversal, a pattern or a graph algorithm.
    Graph(GraphForm<'n, S>),
    /// What `(-> t step ..)` stands for.
    Chain(Node<S>),
}

/// An argument that Rayfall text may compute, and that the macro needs written out.
#[derive(Clone, Debug)]
pub enum Argument<'n, S, T> {
    /// It is a literal.
    Written(T),
    /// It is anything else, which the caller evaluates and checks.
    Computed(&'n Node<S>),
}

/// A name that is written as a symbol, or in a vector or a dict.
#[derive(Clone, Copy, Debug)]
pub struct Name<'n, S> {
    /// Its text.
    pub text: &'n str,
    /// Where it is.
    pub span: S,
}

/// The arguments of `pivot`.
#[derive(Clone, Debug)]
pub struct Pivot<'n, S> {
    /// The source.
    pub from: &'n Node<S>,
    /// The columns whose values make the rows.
    pub index: Argument<'n, S, Vec<Name<'n, S>>>,
    /// The column whose values make the columns.
    pub across: Argument<'n, S, Name<'n, S>>,
    /// The column that is aggregated.
    pub values: Argument<'n, S, Name<'n, S>>,
    /// The aggregate.
    pub function: &'n Node<S>,
    /// The value in a final `{into: ..}`, which only the macro accepts.
    pub into: Option<&'n Node<S>>,
}

/// The head of each [`TableForm`], and how it is called.
pub const TABLE_FORMS: &[(&str, &str)] = &[
    ("select", "{from: t ..}"),
    ("ungroup", "t"),
    ("distinct", "t"),
    ("alias", "'name t"),
    ("inner-join", "keys left right"),
    ("left-join", "keys left right"),
    ("full-join", "keys left right"),
    ("semi-join", "keys left right"),
    ("anti-join", "keys left right"),
    ("cross-join", "left right"),
    ("asof-join", "keys left right"),
    ("inner-asof-join", "keys left right"),
    ("window-join", "keys (list low high) left right {name: aggregate}"),
    ("window-join1", "keys (list low high) left right {name: aggregate}"),
    ("window", "{from: t funcs: {..}}"),
    ("update", "{from: t name: value}"),
    ("delete", "{from: t where: condition}"),
    ("insert", "t rows"),
    ("upsert", "t keys rows"),
    ("union-all", "t u .."),
    ("pivot", "t index 'across 'values aggregate"),
    ("->", "t step .."),
];

fn usage(head: &str) -> Option<&'static str> {
    TABLE_FORMS.iter().find(|(name, _)| *name == head).map(|(_, usage)| *usage)
}

impl<S> Node<S> {
    /// Whether it is sure to give a table. `distinct` and `->` also work on other values, so that
    /// depends on what they hold.
    pub fn is_query(&self) -> bool {
        match self.as_call() {
            Some(("distinct", args)) => args.first().is_some_and(Node::is_query),
            Some(("->", args)) => {
                let keeps_kind = |step: &&Node<S>| matches!(step.as_call(), Some(("distinct", [])));
                args.iter().rfind(|step| !keeps_kind(step)).is_some_and(Node::is_query)
            }
            Some((head, _)) => usage(head).or(graph::help(head)).is_some(),
            None => false,
        }
    }
}

impl<'n, S: Span> TableForm<'n, S> {
    /// Takes apart a call of one of the [`TABLE_FORMS`] or [`graph_forms`](crate::graph_forms), and gives `None` for any other node. A
    /// mistake in the call as a whole is reported at `span`.
    pub fn parse(node: &'n Node<S>, span: S) -> Result<Option<Self>, SyntaxError<S>> {
        let Some((head, args)) = node.as_call() else { return Ok(None) };
        let Some(usage) = usage(head) else {
            return Ok(GraphForm::parse(head, args, span)?.map(Self::Graph));
        };
        Ok(Some(match (head, args) {
            ("select", _) => Self::Select(Clauses::parse(args, span)?),
            ("window", _) => Self::Window(Window::parse(args, span)?),
            ("update", _) => Self::Update(Update::parse(args, span)?),
            ("delete", _) => Self::Delete(Delete::parse(args, span)?),
            ("ungroup", [table]) => Self::Ungroup(table),
            ("distinct", [table]) => Self::Distinct(table),
            ("alias", [alias, table]) => Self::Alias(name(alias), table),
            ("insert", [table, rows]) => Self::Insert(table, rows),
            ("upsert", [table, keys, rows]) => Self::Upsert(table, names(keys)?, rows),
            ("union-all", [_, ..]) => Self::UnionAll(args),
            ("pivot", [from, index, across, values, function, rest @ ..]) if rest.len() < 2 => {
                let (index, into) = (names(index)?, option(rest, "into")?);
                let (across, values) = (name(across), name(values));
                Self::Pivot(Pivot { from, index, across, values, function, into })
            }
            ("window-join" | "window-join1", [keys, bounds, left, right, outputs]) => {
                let args = [keys, bounds, left, right, outputs];
                Self::WindowJoin(WindowJoin::parse(head == "window-join", args)?)
            }
            ("->", [_, ..]) => Self::Chain(chain::expand(node)?),
            _ if let Some(kind) = JoinKind::from_name(head)
                && let Some(join) = Join::parse(kind, args)? =>
            {
                Self::Join(join)
            }
            _ => refuse!(Arity, span, "`{head}` is called as `({head} {usage})`"),
        }))
    }
}

pub(crate) fn name<S: Span>(node: &Node<S>) -> Argument<'_, S, Name<'_, S>> {
    match &node.kind {
        NodeKind::Literal(Literal::Sym(text)) => Argument::Written(Name { text, span: node.span }),
        _ => Argument::Computed(node),
    }
}

pub(crate) fn column<S: Span>(node: &Node<S>) -> Result<Name<'_, S>, SyntaxError<S>> {
    match node.as_name_or_symbol() {
        Some(text) => Ok(Name { text, span: node.span }),
        None => refuse!(Domain, node.span, "expected the name of a column"),
    }
}

/// `'a` or `[a b]`.
pub(crate) fn names<S: Span>(
    node: &Node<S>,
) -> Result<Argument<'_, S, Vec<Name<'_, S>>>, SyntaxError<S>> {
    match &node.kind {
        NodeKind::Vector(_) | NodeKind::Literal(Literal::Sym(_)) => {
            one_or_many(node).iter().map(column).collect::<Result<_, _>>().map(Argument::Written)
        }
        _ => Ok(Argument::Computed(node)),
    }
}

/// The value in a final `{key: value}`, if there is such an argument.
pub(crate) fn option<'n, S: Span>(
    rest: &'n [Node<S>],
    key: &str,
) -> Result<Option<&'n Node<S>>, SyntaxError<S>> {
    let Some(last) = rest.first() else { return Ok(None) };
    match &last.kind {
        NodeKind::Dict(entries)
            if let [only] = &entries[..]
                && only.key == key =>
        {
            Ok(Some(&only.value))
        }
        NodeKind::Dict(_) => refuse!(Domain, last.span, "expected `{{{key}: ..}}`"),
        _ => refuse!(Arity, last.span, "only `{{{key}: ..}}` may follow the other arguments"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::tests::read;

    #[test]
    fn refuses_malformed_forms() {
        for (text, message) in [
            ("(left-join [k] l)", "is called as `(left-join keys left right)`"),
            ("(left-join [1] l r)", "the name of a column"),
            ("(left-join [] l r)", "at least one key"),
            ("(left-join l r {on: c})", "needs keys"),
            ("(left-join [k] l r {where: c})", "expected `{on: ..}`"),
            ("(asof-join [k] l r {on: c})", "is called as"),
            ("(window-join [k] (list a) l r {n: (count)})", "two bounds"),
            ("(window-join [k] (list a b) l r {n: (count) n: (count)})", "two columns"),
            ("(window {from: t})", "needs `funcs:`"),
            ("(window {from: t where: c funcs: {n: (count)}})", "has no `where:`"),
            ("(window {from: t frame: 'all funcs: {n: (count)}})", "`frame:` is"),
            ("(window {from: t frame: 2 range: [0 1] funcs: {n: (count)}})", "not both"),
            ("(update {from: t take: 1})", "has no `take:`"),
            ("(update {from: t a: 1 a: 2})", "two columns"),
            ("(delete {from: t})", "needs a `where:`"),
            ("(delete {from: t where: c a: 1})", "has no `a:`"),
        ] {
            let node = read(text);
            let error = TableForm::parse(&node, node.span).unwrap_err();
            assert!(error.message.contains(message), "{text}: {error}");
        }
    }

    #[test]
    fn finds_the_keys_on_either_side_of_the_tables() {
        for text in ["(inner-join {a: b} l r)", "(inner-join l r {a: b} {on: c})"] {
            let node = read(text);
            let Ok(Some(TableForm::Join(join))) = TableForm::parse(&node, node.span) else {
                panic!("{text} is a join")
            };
            let Argument::Written(keys) = join.keys else { panic!("{text} has written keys") };
            assert_eq!(keys[0].map(|key| key.text), ["a", "b"]);
            assert_eq!([join.left.as_name(), join.right.as_name()], [Some("l"), Some("r")]);
        }
    }

    #[test]
    fn tells_queries_from_other_values() {
        for text in ["(distinct (select {from: t}))", "(-> t (select {}) (distinct))"] {
            assert!(read(text).is_query(), "{text}");
        }
        for text in ["t", "(distinct x)", "(-> t (select {}) (at 'x))"] {
            assert!(!read(text).is_query(), "{text}");
        }
    }
}
