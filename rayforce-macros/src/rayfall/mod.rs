//! `rayfall!`: parses a query, checks what syntax can show, and leaves the types to rustc.
//!
//! The expansion is one `let` for each step. Calls take the span of the token that they stand for,
//! so errors point there, and locals take `Span::mixed_site()`, so they meet no name of the user's.

mod change;
mod column;
mod expr;
mod graph;
mod join;
mod lexer;
mod literal;
mod nearest;
mod row;
mod select;
mod window;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use rayforce_syntax::{Argument, NodeKind, SyntaxError, TableForm, parse_next};
use syn::spanned::Spanned;
use syn::{Error, Result};

use crate::names::private;
use lexer::Tokens;

/// A place in the query: the position of a token.
type At = usize;
type Node = rayforce_syntax::Node<At>;

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let Tokens { tokens, sources } = Tokens::lex(input)?;
    let aliases = column::ROLES.map(str::to_owned).into();
    let mut out = Expansion { sources, steps: Vec::new(), aliases };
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
    let query = match node.as_call() {
        Some((".graph.where", _)) => out.view(&node)?,
        Some(("condition", args)) => out.free_condition(args, Expansion::focus(&node))?,
        _ => out.table(&node)?,
    };
    let steps = out.steps;
    Ok(quote!({ #(#steps)* #query }))
}

struct Expansion {
    sources: Vec<Vec<TokenTree>>,
    steps: Vec<TokenStream>,
    /// The roles, and those that this query has given so far.
    aliases: Vec<String>,
}

impl Expansion {
    fn span(&self, at: At) -> Span {
        match &self.sources[at][..] {
            // A head such as `.graph.expand` is known by its last part.
            [TokenTree::Punct(dot), _, _, name, ..] if dot.as_char() == '.' => name.span(),
            trees => trees[0].span(),
        }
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
        if let NodeKind::Name(_) | NodeKind::Host(_) = node.kind {
            return Ok(self.bind_call(span, "source", borrow(self.host(at))));
        }
        let Some(form) = self.checked(TableForm::parse(node, at))? else {
            return self.refuse(at, "expected a table, or a query such as `(select {from: t})`");
        };
        match form {
            TableForm::Chain(nested) => self.table(&nested),
            TableForm::Graph(form) => self.graph_form(&form, at),
            TableForm::Select(clauses) => self.select(&clauses, span),
            TableForm::Ungroup(table) => self.whole_table(span, "ungroup", table),
            TableForm::Distinct(table) => self.whole_table(span, "distinct", table),
            TableForm::Alias(alias, table) => self.alias(&alias, table),
            TableForm::Join(join) => self.join(&join, span),
            TableForm::WindowJoin(join) => self.window_join(&join, span),
            TableForm::Window(window) => self.window(&window, span),
            TableForm::Pivot(pivot) => self.pivot(&pivot, span),
            TableForm::Update(update) => self.update(&update, at),
            TableForm::Delete(delete) => self.delete(&delete, span),
            TableForm::Insert(table, rows) => self.append("insert", table, [rows]),
            TableForm::UnionAll(tables) => self.append("union_all", &tables[0], &tables[1..]),
            TableForm::Upsert(table, keys, rows) => self.upsert(table, &keys, rows, span),
        }
    }

    fn whole_table(&mut self, span: Span, function: &str, table: &Node) -> Result<Ident> {
        let table = self.table(table)?;
        Ok(self.bind_call(span, function, placed(span, quote!(&#table))))
    }

    /// An argument that Rayfall text could compute, but that the macro must see.
    fn written<'a, T>(&self, argument: &'a Argument<'_, At, T>, example: &str) -> Result<&'a T> {
        match argument {
            Argument::Written(value) => Ok(value),
            Argument::Computed(node) => {
                self.refuse(Self::focus(node), format!("this must be written out, as in {example}"))
            }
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

/// A local as an argument whose errors point at `span`, rather than at the whole macro.
fn placed(span: Span, local: impl ToTokens) -> TokenStream {
    quote_spanned!(span=> ::core::convert::identity(#local))
}

/// The path of a variant of one of the grammar's enums.
fn variant(of: &str, variant: &impl std::fmt::Debug) -> TokenStream {
    let private = private(Span::call_site());
    let (of, variant) = (format_ident!("{of}"), format_ident!("{}", format!("{variant:?}")));
    quote!(#private::#of::#variant)
}
