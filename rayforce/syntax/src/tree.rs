//! The tree that both front ends parse to.

use crate::decimal::AnyDecimal;
use crate::error::refuse;
use crate::{DataType, Literal, SyntaxError};

/// Where a token is: bytes for text, and an index into a table of Rust's spans for the macro.
pub trait Span: Copy {
    /// The place of an expression that opens here and closes at `end`.
    fn to(self, end: Self) -> Self;
}

impl Span for usize {
    fn to(self, _: usize) -> usize {
        self
    }
}

/// An expression. Two are equal when they differ in nothing but their spans.
#[derive(Clone, Debug)]
pub struct Node<S> {
    /// What it is.
    pub kind: NodeKind<S>,
    /// Where it is.
    pub span: S,
}

/// The kinds of expression.
#[derive(Clone, Debug)]
pub enum NodeKind<S> {
    /// An atom; a quoted symbol is [`Literal::Sym`].
    Literal(Literal),
    /// A name, with any dots in it.
    Name(String),
    /// `(head argument ..)`, with the head first. `()` has no items.
    Call(Vec<Node<S>>),
    /// `[item ..]`. [`vector_literal`] gives its value.
    Vector(Vec<Node<S>>),
    /// `{key: value ..}`. Keys may repeat.
    Dict(Vec<Entry<S>>),
    /// A Rust value, by its index in the macro's list of them. Text has none.
    Host(usize),
}

/// One key of a dict, with its value.
#[derive(Clone, Debug)]
pub struct Entry<S> {
    /// The text of the key.
    pub key: String,
    /// Whether the key is a string, which is never taken for a clause of a query.
    pub is_string: bool,
    /// Where the key is.
    pub span: S,
    /// The value.
    pub value: Node<S>,
}

impl<S> Entry<S> {
    /// The clause of a query that it could be.
    pub(crate) fn clause(&self) -> &str {
        if self.is_string { "" } else { &self.key }
    }
}

impl<S> Node<S> {
    /// Its text, if it is a bare name.
    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// Its text, if it is a name or a quoted symbol.
    pub fn as_name_or_symbol(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Name(name) | NodeKind::Literal(Literal::Sym(name)) => Some(name),
            _ => None,
        }
    }

    /// Its head's name and its arguments, if it calls a name.
    pub fn as_call(&self) -> Option<(&str, &[Node<S>])> {
        let NodeKind::Call(items) = &self.kind else { return None };
        let (head, args) = items.split_first()?;
        Some((head.as_name()?, args))
    }
}

impl<S, T> PartialEq<Node<T>> for Node<S> {
    fn eq(&self, other: &Node<T>) -> bool {
        use NodeKind::*;
        match (&self.kind, &other.kind) {
            (Literal(a), Literal(b)) => a == b,
            (Name(a), Name(b)) => a == b,
            (Call(a), Call(b)) | (Vector(a), Vector(b)) => a == b,
            (Dict(a), Dict(b)) => a == b,
            (Host(a), Host(b)) => a == b,
            _ => false,
        }
    }
}

impl<S, T> PartialEq<Entry<T>> for Entry<S> {
    fn eq(&self, other: &Entry<T>) -> bool {
        self.key == other.key && self.is_string == other.is_string && self.value == other.value
    }
}

/// The item type and the items of `[item ..]`. Names are symbols, and `i64` mixes with `f64` or with
/// decimals of any scales. Fails on any other mix, and on an item that is not an atom.
pub fn vector_literal<S: Span>(
    items: &[Node<S>],
) -> Result<(DataType, Vec<Literal>), SyntaxError<S>> {
    use DataType::{Decimal, F64, I64, Null};
    let (mut dtype, mut atoms) = (Null, Vec::with_capacity(items.len()));
    for item in items {
        let atom = match &item.kind {
            NodeKind::Literal(atom) => atom.clone(),
            NodeKind::Name(name) => Literal::Sym(name.clone()),
            _ => refuse!(Domain, item.span, "a vector holds only literal atoms"),
        };
        dtype = match (dtype, atom.dtype()) {
            (Null, only) | (only, Null) => only,
            (I64, F64) | (F64, I64) => F64,
            (a @ (I64 | Decimal(_)), b @ (I64 | Decimal(_))) if a != b => {
                Decimal(a.scale().max(b.scale()))
            }
            (a, b) if a == b => a,
            (a, b) => refuse!(Domain, item.span, "a vector of `{a}` cannot hold `{b}`"),
        };
        atoms.push(atom);
    }
    let dtype = if dtype == Null { I64 } else { dtype };
    let promote = |(atom, item): (Literal, &Node<S>)| {
        let decimal = match atom {
            Literal::Null(_) => return Ok(Literal::Null(dtype)),
            Literal::I64(n) if dtype == F64 => return Ok(Literal::F64(n as f64)),
            Literal::I64(n) if dtype.is_decimal() => AnyDecimal::from(n),
            Literal::Decimal(decimal) => decimal,
            other => return Ok(other),
        };
        match decimal.rescaled(dtype.scale()) {
            Ok(decimal) => Ok(Literal::Decimal(decimal)),
            Err(_) => refuse!(Domain, item.span, "a vector of `{dtype}` cannot hold {decimal}"),
        }
    };
    Ok((dtype, atoms.into_iter().zip(items).map(promote).collect::<Result<_, _>>()?))
}
