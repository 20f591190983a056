//! Tokens to trees.

use crate::error::refuse;
use crate::{Entry, Literal, MAX_DEPTH, Node, NodeKind, Span, SyntaxError, classify};

/// What a lexer hands to the parser.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// `(`, `[` or `{`.
    Open(Bracket),
    /// `)`, `]` or `}`.
    Close(Bracket),
    /// The `:` after a dict's key.
    Colon,
    /// A name, or a literal that [`classify`] reads.
    Word(String),
    /// A symbol, without its quote.
    Symbol(String),
    /// A string, with its escapes resolved.
    Str(String),
    /// A Rust value; see [`NodeKind::Host`].
    Host(usize),
}

/// The kinds of bracket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    /// A call's.
    Round,
    /// A vector's.
    Square,
    /// A dict's.
    Curly,
}

impl Bracket {
    pub(crate) const ALL: [Bracket; 3] = [Bracket::Round, Bracket::Square, Bracket::Curly];

    pub(crate) fn opening(self) -> char {
        ['(', '[', '{'][self as usize]
    }

    pub(crate) fn closing(self) -> char {
        [')', ']', '}'][self as usize]
    }
}

/// A token with its place, or what the lexer found wrong.
pub type Lexed<S> = Result<(Token, S), SyntaxError<S>>;

/// Reads one expression, and no token past it. Gives `None` if there are no tokens.
pub fn parse_next<S: Span>(
    tokens: &mut dyn Iterator<Item = Lexed<S>>,
) -> Option<Result<Node<S>, SyntaxError<S>>> {
    let first = tokens.next()?;
    Some(first.and_then(|(token, span)| Parser { tokens }.node(token, span, 0)))
}

struct Parser<'t, S> {
    tokens: &'t mut dyn Iterator<Item = Lexed<S>>,
}

impl<S: Span> Parser<'_, S> {
    fn node(&mut self, token: Token, span: S, depth: usize) -> Result<Node<S>, SyntaxError<S>> {
        let kind = match token {
            Token::Open(_) if depth == MAX_DEPTH => {
                refuse!(Limit, span, "brackets may nest {MAX_DEPTH} deep")
            }
            Token::Open(bracket) => return self.group(bracket, span, depth + 1),
            Token::Close(bracket) => refuse!(Parse, span, "unexpected `{}`", bracket.closing()),
            Token::Colon => refuse!(Parse, span, "a `:` belongs after the key of a dict"),
            Token::Word(word) => match classify(&word) {
                Ok(literal) => literal.map_or(NodeKind::Name(word), NodeKind::Literal),
                Err(message) => refuse!(Parse, span, "{message}"),
            },
            Token::Symbol(text) => NodeKind::Literal(Literal::Sym(text)),
            Token::Str(text) => NodeKind::Literal(Literal::Str(text)),
            Token::Host(index) => NodeKind::Host(index),
        };
        Ok(Node { kind, span })
    }

    fn next_inside(&mut self, bracket: Bracket, open: S) -> Lexed<S> {
        self.tokens.next().unwrap_or_else(|| {
            let message = format!("this `{}` is never closed", bracket.opening());
            Err(SyntaxError::unfinished(open, message))
        })
    }

    fn group(
        &mut self,
        bracket: Bracket,
        open: S,
        depth: usize,
    ) -> Result<Node<S>, SyntaxError<S>> {
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        let close = loop {
            match self.next_inside(bracket, open)? {
                (Token::Close(closed), span) if closed == bracket => break span,
                (token, span) => {
                    let item = self.node(token, span, depth)?;
                    match bracket {
                        Bracket::Curly => entries.push(self.entry(item, open, depth)?),
                        _ => items.push(item),
                    }
                }
            }
        };
        let kind = match bracket {
            Bracket::Round => NodeKind::Call(items),
            Bracket::Square => NodeKind::Vector(items),
            Bracket::Curly => NodeKind::Dict(entries),
        };
        Ok(Node { kind, span: open.to(close) })
    }

    fn entry(&mut self, key: Node<S>, open: S, depth: usize) -> Result<Entry<S>, SyntaxError<S>> {
        let span = key.span;
        let (key, is_string) = match key.kind {
            NodeKind::Name(key) | NodeKind::Literal(Literal::Sym(key)) => (key, false),
            NodeKind::Literal(Literal::Str(key)) => (key, true),
            _ => refuse!(Parse, span, "expected a name and a `:`, as in `total: (sum x)`"),
        };
        if self.next_inside(Bracket::Curly, open)?.0 != Token::Colon {
            refuse!(Parse, span, "expected a `:` after `{key}`");
        }
        match self.next_inside(Bracket::Curly, open)? {
            (Token::Close(_), _) => refuse!(Parse, span, "`{key}:` has no value"),
            (token, at) => Ok(Entry { key, is_string, span, value: self.node(token, at, depth)? }),
        }
    }
}
