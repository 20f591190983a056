//! Code as data: trees to values for `quote` and `parse`, and back for `eval`.

use rayforce_syntax::{ByteSpan, Entry, NodeKind};

use super::callable::Callee;
use super::script::Source;
use super::{Node, literals};
use crate::data::{Column, DataType, Dict, Sym, Value};
use crate::runtime::{Result, bail};

/// A name gives a symbol, a call a list, and a dict a dict of such values.
pub(super) fn quote(node: &Node, source: &Source) -> Result<Value> {
    let all = |nodes: &mut dyn Iterator<Item = &Node>| {
        nodes.map(|node| quote(node, source)).collect::<Result<Vec<_>>>()
    };
    Ok(match &node.kind {
        NodeKind::Literal(literal) => literals::atom(literal),
        NodeKind::Name(name) => Value::Name(name.into()),
        NodeKind::Vector(items) => literals::vector(items)?,
        NodeKind::Host(index) => source.hosts[*index].clone(),
        NodeKind::Call(items) => Value::list(all(&mut items.iter())?),
        NodeKind::Dict(entries) => {
            let key = |entry: &Entry<_>| {
                if entry.is_string {
                    entry.key.as_str().into()
                } else {
                    Value::Sym(Sym::new(&entry.key))
                }
            };
            let keys = super::functions::collapse(entries.iter().map(key).collect());
            let keys =
                if entries.is_empty() { Column::from_values(DataType::Sym, [])? } else { keys };
            let values = Column::from_list(all(&mut entries.iter().map(|entry| &entry.value))?);
            Value::Dict(Dict::new(keys, values)?)
        }
    })
}

/// The tree of a value that is taken as code.
pub(super) fn unquote(value: &Value) -> (Node, Source) {
    let mut hosts = Vec::new();
    let node = tree(value, &mut hosts);
    (node, Source::default().with_hosts(hosts))
}

/// A call of a name on values that are not evaluated again.
pub(super) fn call_of(name: &str, args: &[Value]) -> (Node, Source) {
    let items =
        [NodeKind::Name(name.into())].into_iter().chain((0..args.len()).map(NodeKind::Host));
    (node(NodeKind::Call(items.map(node).collect())), Source::default().with_hosts(args.to_vec()))
}

/// A query form with these clauses, and `table` as its `from:`.
pub(super) fn form_on(
    head: &str,
    table: Value,
    clauses: &Node,
    source: &Source,
) -> Result<(Node, Source)> {
    let NodeKind::Dict(entries) = &clauses.kind else {
        bail!(Type, "expected clauses, as in `{{where: p}}`")
    };
    let value = Node { kind: NodeKind::Host(source.hosts.len()), span: clauses.span };
    let from = Entry { key: "from".into(), is_string: false, span: clauses.span, value };
    let clauses =
        Node { kind: NodeKind::Dict([&[from], &entries[..]].concat()), span: clauses.span };
    let hosts = source.hosts.iter().cloned().chain([table]).collect();
    Ok((
        Node {
            span: clauses.span,
            kind: NodeKind::Call(vec![node(NodeKind::Name(head.into())), clauses]),
        },
        source.with_hosts(hosts),
    ))
}

/// A `fn` with these parameters, whose body is these values as code.
pub(super) fn lambda_of(params: &[Sym], body: &Column) -> (Node, Source) {
    let params = params.iter().filter_map(|param| literals::of(&Value::Sym(param.clone())));
    let head = [
        NodeKind::Name("fn".into()),
        NodeKind::Vector(params.map(NodeKind::Literal).map(node).collect()),
    ];
    let mut hosts = Vec::new();
    let items =
        head.map(node).into_iter().chain(body.iter().map(|code| tree(&code, &mut hosts))).collect();
    (node(NodeKind::Call(items)), Source::default().with_hosts(hosts))
}

fn node(kind: NodeKind<ByteSpan>) -> Node {
    Node { kind, span: ByteSpan { start: 0, end: 0 } }
}

fn tree(value: &Value, hosts: &mut Vec<Value>) -> Node {
    node(match value {
        Value::Name(name) => NodeKind::Name(name.to_string()),
        Value::Vector(items) if !items.dtype().is_atom() && !items.is_empty() => {
            let item = |(index, item)| match item {
                Value::Sym(head) if index == 0 => tree(&Value::Name(head), hosts),
                _ => tree(&item, hosts),
            };
            NodeKind::Call(items.iter().enumerate().map(item).collect())
        }
        // A short vector may be the parameters of a lambda, or the names in a clause.
        Value::Vector(items) if is_writable(items) => NodeKind::Vector(
            items
                .iter()
                .filter_map(|item| literals::of(&item))
                .map(|atom| node(NodeKind::Literal(atom)))
                .collect(),
        ),
        Value::Dict(dict) if dict.keys().iter().all(|key| key.as_str().is_some()) => {
            let entries = dict.keys().iter().zip(dict.values().iter()).map(|(key, value)| {
                let value = tree(&value, hosts);
                Entry {
                    key: format!("{key:#}"),
                    is_string: key.as_sym().is_none(),
                    span: value.span,
                    value,
                }
            });
            NodeKind::Dict(entries.collect())
        }
        _ if let Some(name) = Callee::of(value).and_then(Callee::builtin_name) => {
            NodeKind::Name(name.into())
        }
        _ if let Some(literal) = literals::of(value) => NodeKind::Literal(literal),
        _ => {
            hosts.push(value.clone());
            NodeKind::Host(hosts.len() - 1)
        }
    })
}

/// Whether a vector literal can spell it.
fn is_writable(items: &Column) -> bool {
    const LONGEST: usize = 256;
    (items.dtype() == DataType::I64 || !items.is_empty())
        && items.len() <= LONGEST
        && items.iter().all(|item| literals::of(&item).is_some())
}
