//! The source of a step, and the names of its columns.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use rayforce_syntax::{Argument, Name};
use syn::Result;

use super::expr::{Level, Value};
use super::{At, Expansion, Node, placed};
use crate::names::{field, name_type, private};

/// The locals for the rows that a step reads.
pub struct Source {
    /// The library's `Input`.
    pub input: Ident,
    /// The struct with a field for each column.
    columns: Ident,
    /// Whether `nearest:` has given the rows a `_dist`.
    pub is_searched: bool,
}

/// The aliases that graph steps give. Like a column's name, each lasts until the next such step.
pub const ROLES: [&str; 4] = ["_edge", "_prev", "_first", "_goal"];

/// An alias ends with its dot, so that it is never taken for a column.
pub fn alias_type(alias: &str) -> TokenStream {
    let (name, private) = (name_type(&format!("{alias}.")), private(Span::call_site()));
    if ROLES.contains(&alias) { name } else { quote!(#private::Alias<#name>) }
}

impl Expansion {
    /// Starts a step with these outputs, or the right side of a join.
    pub(super) fn enter(
        &mut self,
        table: &Node,
        outputs: &[&str],
        left: Option<&Source>,
    ) -> Result<Source> {
        let (query, span) = (self.table(table)?, self.span(Self::focus(table)));
        Ok(self.enter_query(&query, span, outputs, left))
    }

    pub(super) fn enter_query(
        &mut self,
        query: &Ident,
        span: Span,
        outputs: &[&str],
        left: Option<&Source>,
    ) -> Source {
        let query = placed(span, quote!(&#query));
        let args = quote!(#query, &[#(#outputs),*]);
        let input = match left {
            Some(Source { input, .. }) => {
                self.bind_call(span, "enter_beside", quote!(#args, &#input))
            }
            None => self.bind_call(span, "enter", args),
        };
        self.open(input, span)
    }

    pub(super) fn open(&mut self, input: Ident, span: Span) -> Source {
        Source {
            columns: self.bind_call(span, "columns", quote!(&#input)),
            input,
            is_searched: false,
        }
    }

    pub(super) fn alias(
        &mut self,
        alias: &Argument<'_, At, Name<'_, At>>,
        table: &Node,
    ) -> Result<Ident> {
        let alias = self.written(alias, "`(alias 't table)`")?;
        let span = self.span(Self::focus(table));
        let (table, name, module) = (self.table(table)?, alias_type(alias.text), private(span));
        self.declare_alias(alias)?;
        let table = placed(span, quote!(&#table));
        Ok(self.bind(quote_spanned!(span=> #module::alias::<#name, _>(#table))))
    }

    pub(super) fn declare_alias(&mut self, &Name { text, span }: &Name<'_, At>) -> Result<()> {
        if text.contains(['.', '-']) {
            return self.refuse(span, "an alias is one word, such as `'t`");
        } else if ROLES.contains(&text) {
            return self.refuse(span, format!("`{text}` is kept for graph steps"));
        }
        self.aliases.push(text.to_owned());
        Ok(())
    }

    /// Binds the library's `Located` for `column` or `alias.column`.
    pub(super) fn locate(&mut self, source: &Source, name: &str, at: At) -> Result<Ident> {
        let (mut span, mut name, mut side) = (self.span(at), name, None);
        if let Some((alias, column)) = name.split_once('.') {
            if column.contains('.') {
                return self.refuse(
                    at,
                    format!("`{name}` is not `column`, `alias.column` or a field of a time"),
                );
            }
            let (module, alias, input) = (private(span), alias_type(alias), &source.input);
            let input = self.bind(quote_spanned!(span=> #module::side::<#alias, _>(&#input)));
            side = Some(self.open(input, span));
            // The column follows the alias and its dot.
            span = self.sources[at].get(2).map_or(span, |column| column.span());
            name = column;
        }
        let Source { input, columns, .. } = side.as_ref().unwrap_or(source);
        let (module, field, name) = (private(span), field(name, span)?, name_type(name));
        Ok(self.bind(
            quote_spanned!(span=> #module::locate::<#name, _, _, _>(#columns.#field, &#input)),
        ))
    }

    pub(super) fn values(&mut self, located: &Ident, at: At) -> Value {
        Value {
            local: self.bind_call(self.span(at), "column", quote!(&#located)),
            level: Level::Row,
        }
    }

    pub(super) fn column(&mut self, source: &Source, name: &str, at: At) -> Result<Value> {
        if source.is_searched && name == "_dist" {
            let local = self.bind_call(self.span(at), "found_distance", quote!());
            return Ok(Value { local, level: Level::Row });
        }
        let located = self.locate(source, name, at)?;
        Ok(self.values(&located, at))
    }

    /// Binds the plan's name for a column that is a key.
    pub(super) fn key_name(&mut self, source: &Source, key: &Name<'_, At>) -> Result<Ident> {
        let (located, span) = (self.locate(source, key.text, key.span)?, self.span(key.span));
        Ok(self.bind_call(span, "key_name", placed(span, located)))
    }
}
