//! The clauses of `window`.

use crate::error::refuse;
use crate::select::{clauses, group_keys, named_values, once, sort_keys};
use crate::{Literal, Node, NodeKind, Order, Output, Span, SyntaxError};

/// A `window` dict, taken apart.
#[derive(Clone, Debug)]
pub struct Window<'n, S> {
    /// The source.
    pub from: &'n Node<S>,
    /// The keys of `part:`.
    pub partition: Vec<Output<'n, S>>,
    /// The keys of `order:`, `asc:` and `desc:`, the first ranking highest.
    pub order: Vec<Order<'n, S>>,
    /// The rows that aggregates cover.
    pub frame: Frame<'n, S>,
    /// The entries of `funcs:`.
    pub outputs: Vec<Output<'n, S>>,
    /// The value of `into:`, which only the macro accepts.
    pub into: Option<&'n Node<S>>,
}

/// The value of `frame:` or `range:`. An end that is written as a null has no limit, and is `None`.
#[derive(Clone, Copy, Debug)]
pub enum Frame<'n, S> {
    /// `frame: 'whole`, or neither clause.
    Whole,
    /// `frame: 'running`.
    Running,
    /// `frame: n`, or any frame that is computed.
    Last(&'n Node<S>),
    /// `frame: [low high]` or `frame: (list low high)`.
    Rows([Option<&'n Node<S>>; 2]),
    /// `range: [low high]` or `range: (list low high)`.
    Range([Option<&'n Node<S>>; 2]),
}

impl<'n, S: Span> Window<'n, S> {
    pub(crate) fn parse(args: &'n [Node<S>], span: S) -> Result<Self, SyntaxError<S>> {
        let (from, entries) = clauses("window", args, span)?;
        let (mut part, mut frame, mut range, mut funcs, mut into) = (None, None, None, None, None);
        let mut order = Vec::new();
        for entry in entries {
            match entry.clause() {
                "part" => once(&mut part, entry)?,
                "frame" => once(&mut frame, entry)?,
                "range" => once(&mut range, entry)?,
                "funcs" => once(&mut funcs, entry)?,
                "into" => once(&mut into, entry)?,
                "order" | "asc" | "desc" => order.extend(sort_keys(entry)?),
                _ => refuse!(
                    Domain,
                    entry.span,
                    "`window` has no `{}:`; it takes `part:`, `order:`, `asc:`, `desc:`, `frame:`, \
                     `range:` and `funcs:`",
                    entry.key
                ),
            }
        }
        let frame = match (frame, range) {
            (None, None) => Frame::Whole,
            (Some(frame), None) => rows(frame)?,
            (None, Some(range)) => match ends(range)? {
                Some(ends) => Frame::Range(ends),
                None => refuse!(Domain, range.span, "`range:` is `[low high]`"),
            },
            (Some(_), Some(range)) => {
                refuse!(Domain, range.span, "a window has `frame:` or `range:`, not both")
            }
        };
        let outputs = funcs.map_or(Ok(Vec::new()), named_values)?;
        if outputs.is_empty() {
            refuse!(Domain, span, "`window` needs `funcs:`, as in `funcs: {{n: (row-number)}}`");
        }
        let partition = match part {
            Some(Node { kind: NodeKind::Vector(keys), .. }) if keys.is_empty() => Vec::new(),
            _ => part.map_or(Ok(Vec::new()), group_keys)?,
        };
        Ok(Window { from, partition, order, frame, outputs, into })
    }
}

fn rows<S: Span>(frame: &Node<S>) -> Result<Frame<'_, S>, SyntaxError<S>> {
    Ok(match &frame.kind {
        NodeKind::Literal(Literal::Sym(name)) if name == "whole" => Frame::Whole,
        NodeKind::Literal(Literal::Sym(name)) if name == "running" => Frame::Running,
        NodeKind::Literal(atom) if !atom.dtype().is_integer() => {
            refuse!(Domain, frame.span, "`frame:` is `'whole`, `'running`, a count or `[low high]`")
        }
        _ => ends(frame)?.map_or(Frame::Last(frame), Frame::Rows),
    })
}

type Ends<'n, S> = [Option<&'n Node<S>>; 2];

fn ends<'n, S: Span>(pair: &'n Node<S>) -> Result<Option<Ends<'n, S>>, SyntaxError<S>> {
    let (items, is_vector) = match (&pair.kind, pair.as_call()) {
        (NodeKind::Vector(items), _) => (&items[..], true),
        (_, Some(("list", items))) => (items, false),
        _ => return Ok(None),
    };
    let end = |end: &'n Node<S>| match &end.kind {
        NodeKind::Literal(Literal::Null(_)) => Ok(None),
        NodeKind::Name(_) | NodeKind::Call(_) if is_vector => {
            refuse!(Domain, end.span, "an end of a frame is a distance, or `0N` for no limit")
        }
        _ => Ok(Some(end)),
    };
    match items {
        [low, high] => Ok(Some([end(low)?, end(high)?])),
        _ => refuse!(Length, pair.span, "a frame has two ends, as in `[-2 0]`"),
    }
}
