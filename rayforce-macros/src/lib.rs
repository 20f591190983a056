//! The derives and the `rayfall!` macro of `rayforce`, which documents and re-exports them.

#![deny(missing_docs)]

mod derive;
mod kinds;
mod names;
mod rayfall;
mod record;
mod rules;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a struct with named fields the row type of a table.
#[proc_macro_derive(Table, attributes(table, key))]
pub fn derive_table(input: TokenStream) -> TokenStream {
    derive::table(&parse_macro_input!(input as DeriveInput)).into()
}

/// Makes a row type the edge of a graph.
#[proc_macro_derive(Edge, attributes(from, to, weight))]
pub fn derive_edge(input: TokenStream) -> TokenStream {
    derive::edge(&parse_macro_input!(input as DeriveInput)).into()
}

/// Makes a newtype, or an enum without fields, a column type.
#[proc_macro_derive(Column, attributes(column))]
pub fn derive_column(input: TokenStream) -> TokenStream {
    derive::column(&parse_macro_input!(input as DeriveInput)).into()
}

/// A Rayfall query whose columns and types are checked at compile time.
#[proc_macro]
pub fn rayfall(input: TokenStream) -> TokenStream {
    rayfall::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The builtin table's typing rules, as traits. Only `rayforce` itself calls this.
#[doc(hidden)]
#[proc_macro]
pub fn typing_rules(_: TokenStream) -> TokenStream {
    rules::expand().into()
}
