//! `rayfall!`: parses a query, checks what syntax can show, and leaves the types to rustc.
//!
//! The expansion is one `let` for each step. Calls take the span of the token that they stand for,
//! so errors point there, and locals take `Span::mixed_site()`, so they meet no name of the user's.

mod expr;
mod lexer;
mod literal;
mod row;
mod select;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use rayforce_syntax::{NodeKind, SyntaxError, parse_next};
use syn::spanned::Spanned;
use syn::{Error, Result};

use crate::names::private;
use lexer::Tokens;

/// A place in the query: the position of a token.
type At = usize;
type Node = rayforce_syntax::Node<At>;

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let Tokens { tokens, sources } = Tokens::lex(input)?;
    let mut out = Expansion { sources, steps: Vec::new() };
    let mut lexed = tokens.into_iter().zip(0..).map(Ok);
    let Some(parsed) = parse_next(&mut lexed) else {
        return Err(Error::new(
            Span::call_site(),
            "expected a query, such as `(select {from: t})`",
        ));
    };
    let node = out.checked(parsed)?;
    if let Some(Ok((_, at))) = lexed.next() {
        return out.refuse(at, "`rayfall!` takes one query, in brackets: `(select {from: t})`");
    }
    let query = out.table(&node)?;
    let steps = out.steps;
    Ok(quote!({ #(#steps)* #query }))
}

struct Expansion {
    sources: Vec<Vec<TokenTree>>,
    steps: Vec<TokenStream>,
}

impl Expansion {
    fn span(&self, at: At) -> Span {
        self.sources[at][0].span()
    }

    fn source(&self, at: At) -> TokenStream {
        self.sources[at].iter().cloned().collect()
    }

    /// The Rust expression of a host value. Its brackets become the macro's, which no lint reads.
    fn host(&self, at: At) -> TokenStream {
        match &self.sources[at][..] {
            [TokenTree::Group(group)]
                if matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::None) =>
            {
                let mut quiet = Group::new(Delimiter::Parenthesis, group.stream());
                quiet.set_span(Span::call_site().located_at(group.span()));
                quiet.into_token_stream()
            }
            _ => self.source(at),
        }
    }

    /// Where an error about a whole expression points: at a call's head, if it is a call.
    fn focus(node: &Node) -> At {
        match &node.kind {
            NodeKind::Call(items) => items.first().unwrap_or(node).span,
            _ => node.span,
        }
    }

    fn refuse<T>(&self, at: At, message: impl std::fmt::Display) -> Result<T> {
        Err(Error::new_spanned(self.source(at), message))
    }

    fn checked<T>(&self, result: std::result::Result<T, SyntaxError<At>>) -> Result<T> {
        result.or_else(|error| self.refuse(error.span, error.message))
    }

    fn local(&self) -> Ident {
        Ident::new(&format!("__step{}", self.steps.len()), Span::mixed_site())
    }

    fn bind(&mut self, value: TokenStream) -> Ident {
        let local = self.local();
        self.steps.push(quote!(let #local = #value;));
        local
    }

    /// Binds the result of `function(args)` in the library's private module.
    fn bind_call(&mut self, span: Span, function: &str, args: impl ToTokens) -> Ident {
        self.bind(call(span, function, args))
    }

    /// Binds the `Query` for a table expression.
    fn table(&mut self, node: &Node) -> Result<Ident> {
        let (at, span) = (Self::focus(node), self.span(Self::focus(node)));
        match (&node.kind, node.as_call()) {
            (NodeKind::Name(_) | NodeKind::Host(_), _) => {
                let table = self.host(at);
                Ok(self.bind_call(span, "source", borrow(table)))
            }
            (_, Some(("select", args))) => self.select(args, at),
            (_, Some(("ungroup", [input]))) => {
                let input = self.table(input)?;
                Ok(self.bind_call(span, "ungroup", quote!(&#input)))
            }
            (_, Some(("distinct", [input]))) => {
                let input = self.table(input)?;
                Ok(self.bind(quote!(::rayforce::Query::distinct(&#input))))
            }
            (_, Some((head @ ("ungroup" | "distinct"), _))) => {
                self.refuse(at, format!("`{head}` takes one table"))
            }
            _ => self.refuse(at, "expected a table, or a `select`, `ungroup` or `distinct` of one"),
        }
    }
}

/// `function(args)` in the library's private module, with its errors at `span`.
fn call(span: Span, function: &str, args: impl ToTokens) -> TokenStream {
    let (private, function) = (private(span), Ident::new(function, span));
    quote_spanned!(span=> #private::#function(#args))
}

fn borrow(value: TokenStream) -> TokenStream {
    quote_spanned!(value.span()=> &#value)
}
