//! The clauses of `select`, some of which other forms share.

use std::collections::HashSet;

use crate::error::refuse;
use crate::resolve::dotted;
use crate::{Entry, Form, Literal, Nearest, Node, NodeKind, Resolved, Span, SyntaxError, resolve};

/// A `select` dict, taken apart.
#[derive(Clone, Debug)]
pub struct Clauses<'n, S> {
    /// The source.
    pub from: &'n Node<S>,
    /// Each `where:`, in order. All apply.
    pub filters: Vec<Resolved<'n, S>>,
    /// The group keys.
    pub by: Vec<Output<'n, S>>,
    /// The outputs, in order.
    pub outputs: Vec<Output<'n, S>>,
    /// The sort keys, the first ranking highest.
    pub order: Vec<Order<'n, S>>,
    /// The value of `nearest:`, which keeps `take:` of the rows that pass.
    pub nearest: Option<Nearest<'n, S>>,
    /// The value of `take:`. If it is a vector, it has two items.
    pub take: Option<&'n Node<S>>,
    /// The value of `into:`, which only the macro accepts.
    pub into: Option<&'n Node<S>>,
}

/// A group key or an output. No two in a query share a name.
#[derive(Clone, Debug)]
pub struct Output<'n, S> {
    /// The name of its column in the result.
    pub name: &'n str,
    /// Where that name is written.
    pub span: S,
    /// Its value.
    pub expr: Resolved<'n, S>,
}

/// A column named by `asc:` or `desc:`.
#[derive(Clone, Debug)]
pub struct Order<'n, S> {
    /// The column.
    pub name: &'n str,
    /// Where it is written.
    pub span: S,
    /// Whether the clause is `desc:`.
    pub descending: bool,
}

impl<'n, S: Span> Clauses<'n, S> {
    /// Takes apart the arguments of a `select` at `span`. Fails unless they are one dict with a
    /// `from:`, in which no name and no clause but `where:`, `asc:` and `desc:` repeats.
    pub fn parse(args: &'n [Node<S>], span: S) -> Result<Self, SyntaxError<S>> {
        let (from, entries) = clauses("select", args, span)?;
        let (mut by, mut take, mut into, mut nearest) = (None, None, None, None);
        let (mut filters, mut outputs, mut order) = (Vec::new(), Vec::new(), Vec::new());
        for entry in entries {
            match entry.clause() {
                "by" => once(&mut by, entry)?,
                "take" => once(&mut take, entry)?,
                "into" => once(&mut into, entry)?,
                "nearest" => once(&mut nearest, entry)?,
                "where" => filters.push(resolve(&entry.value)?),
                "asc" | "desc" => order.extend(sort_keys(entry)?),
                _ => outputs.push(output(entry)?),
            }
        }
        if let Some(Node { kind: NodeKind::Vector(items), span }) = take
            && items.len() != 2
        {
            refuse!(Domain, *span, "`take:` wants a count or `[start count]`");
        }
        if let Some(search) = nearest.filter(|_| by.is_some() || !order.is_empty()) {
            refuse!(
                Domain,
                search.span,
                "`nearest:` gives rows in its own order; group or sort them in another select"
            );
        }
        let nearest = nearest.map(Nearest::parse).transpose()?;
        let by = by.map_or(Ok(Vec::new()), group_keys)?;
        check_unique(by.iter().chain(&outputs))?;
        Ok(Clauses { from, filters, by, outputs, order, nearest, take, into })
    }
}

type Entries<'n, S> = Vec<&'n Entry<S>>;

/// The `from:` and the other entries of the one dict that `form` takes.
pub(crate) fn clauses<'n, S: Span>(
    form: &str,
    args: &'n [Node<S>],
    span: S,
) -> Result<(&'n Node<S>, Entries<'n, S>), SyntaxError<S>> {
    let [Node { kind: NodeKind::Dict(entries), .. }] = args else {
        refuse!(Domain, span, "`{form}` takes one dict, as in `({form} {{from: t}})`")
    };
    let (sources, others): (Vec<_>, _) = entries.iter().partition(|entry| entry.clause() == "from");
    let mut from = None;
    sources.into_iter().try_for_each(|entry| once(&mut from, entry))?;
    let Some(from) = from else { refuse!(Domain, span, "`{form}` needs a `from:`") };
    Ok((from, others))
}

pub(crate) fn check_unique<'a, S: Span + 'a>(
    outputs: impl IntoIterator<Item = &'a Output<'a, S>>,
) -> Result<(), SyntaxError<S>> {
    let mut names = HashSet::new();
    match outputs.into_iter().find(|named| !names.insert(named.name)) {
        Some(again) => refuse!(Domain, again.span, "two columns are named `{}`", again.name),
        None => Ok(()),
    }
}

/// `{name: value ..}`.
pub(crate) fn named_values<S: Span>(node: &Node<S>) -> Result<Vec<Output<'_, S>>, SyntaxError<S>> {
    let NodeKind::Dict(entries) = &node.kind else {
        refuse!(Domain, node.span, "expected named values, as in `{{total: (sum x)}}`")
    };
    let outputs: Vec<_> = entries.iter().map(output).collect::<Result<_, _>>()?;
    check_unique(&outputs)?;
    Ok(outputs)
}

pub(crate) fn once<'n, S: Span>(
    slot: &mut Option<&'n Node<S>>,
    entry: &'n Entry<S>,
) -> Result<(), SyntaxError<S>> {
    let key = &entry.key;
    match slot.replace(&entry.value) {
        Some(_) => refuse!(
            Domain,
            entry.span,
            "`{key}:` is given twice; write `\"{key}\":` for a column of that name"
        ),
        None => Ok(()),
    }
}

pub(crate) fn output<S: Span>(entry: &Entry<S>) -> Result<Output<'_, S>, SyntaxError<S>> {
    Ok(Output { name: &entry.key, span: entry.span, expr: resolve(&entry.value)? })
}

pub(crate) fn one_or_many<S>(node: &Node<S>) -> &[Node<S>] {
    match &node.kind {
        NodeKind::Vector(items) => items,
        _ => std::slice::from_ref(node),
    }
}

pub(crate) fn sort_keys<S: Span>(entry: &Entry<S>) -> Result<Vec<Order<'_, S>>, SyntaxError<S>> {
    let (clause, descending) = (&entry.key, entry.key == "desc");
    let keys = one_or_many(&entry.value).iter().map(|node| match node.as_name_or_symbol() {
        Some(name) => Ok(Order { name, span: node.span, descending }),
        None => refuse!(
            Domain,
            node.span,
            "`{clause}:` takes column names; write `\"{clause}\":` for a column of that name"
        ),
    });
    keys.collect()
}

pub(crate) fn group_keys<S: Span>(by: &Node<S>) -> Result<Vec<Output<'_, S>>, SyntaxError<S>> {
    let keys: Vec<_> = match &by.kind {
        NodeKind::Dict(entries) => entries.iter().map(output).collect::<Result<_, _>>()?,
        _ => one_or_many(by).iter().map(unnamed_key).collect::<Result<_, _>>()?,
    };
    if keys.is_empty() {
        refuse!(Domain, by.span, "this needs at least one key");
    }
    Ok(keys)
}

/// A dotted key is named after its last part, and any other after the first column in it.
fn unnamed_key<S: Span>(node: &Node<S>) -> Result<Output<'_, S>, SyntaxError<S>> {
    let (expr, column) = match &node.kind {
        NodeKind::Literal(Literal::Sym(name)) => (dotted(name, node, 0)?, Some(name.as_str())),
        _ => (resolve(node)?, first_name(node)),
    };
    let Some(column) = column else {
        refuse!(Domain, node.span, "this key needs a name, as in `by: {{name: ..}}`")
    };
    let name = match expr.form {
        Form::Name(name) if node.as_name().is_none() => name,
        _ => column.rsplit('.').next().unwrap_or(column),
    };
    Ok(Output { name, span: node.span, expr })
}

fn first_name<S>(node: &Node<S>) -> Option<&str> {
    match &node.kind {
        NodeKind::Call(items) => items.iter().skip(1).find_map(first_name),
        _ => node.as_name(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::tests::show;
    use crate::text::tests::read;

    fn columns(dict: &str) -> Result<String, String> {
        let args = [read(dict)];
        let clauses = Clauses::parse(&args, args[0].span).map_err(|error| error.message)?;
        let named = clauses.by.iter().chain(&clauses.outputs);
        Ok(named.map(|o| format!("{}={}", o.name, show(&o.expr))).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn names_keys_and_outputs() {
        assert_eq!(columns("{from: t by: 'a \"desc\": b}").unwrap(), "a=a desc=b");
        assert_eq!(columns("{from: t by: [a ts.date]}").unwrap(), "a=a date=Date(ts)");
        assert_eq!(columns("{from: t by: (xbar px 5)}").unwrap(), "px=Xbar(px I64(5))");
        assert_eq!(columns("{from: t by: {k: (neg a)}}").unwrap(), "k=Neg(a)");
    }

    #[test]
    fn refuses_what_is_missing_or_repeated() {
        for (dict, message) in [
            ("{a: b}", "needs a `from:`"),
            ("{from: t take: 1 take: 2}", "given twice"),
            ("{from: t by: a a: (sum b)}", "two columns are named `a`"),
            ("{from: t desc: (neg a)}", "takes column names"),
            ("{from: t take: [1 2 3]}", "[start count]"),
            ("{from: t by: (+ 1 2)}", "needs a name"),
        ] {
            assert!(columns(dict).unwrap_err().contains(message), "{dict}");
        }
    }
}
