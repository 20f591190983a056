//! `#[derive(Edge)]`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Data, DataStruct, DeriveInput, Fields, FieldsNamed, Type};

use super::{Mistakes, table};
use crate::names::private;

pub fn edge(input: &DeriveInput) -> TokenStream {
    let mut mistakes = Mistakes::default();
    mistakes.check_unmarked(input, &["from", "to", "weight"]);
    let impls = match &input.data {
        _ if !mistakes.check_concrete(input, "an edge") => None,
        Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) => {
            expand(input, fields, &mut mistakes)
        }
        _ => {
            mistakes.add(&input.ident, "`Edge` needs a struct with named fields");
            None
        }
    };
    let mistakes = mistakes.0;
    quote!(#mistakes const _: () = { #impls };)
}

fn expand(
    input: &DeriveInput,
    named: &FieldsNamed,
    mistakes: &mut Mistakes,
) -> Option<TokenStream> {
    // `#[derive(Table)]` reports the mistakes in its own attributes.
    let fields = table::parse(input, named, &mut Mistakes::default()).fields;
    let (name, private) = (&input.ident, private(Span::call_site()));
    let weight = mistakes.flagged(named, &fields, "weight");
    let [from, to] = ["from", "to"].map(|mark| {
        let Some((position, attr)) = mistakes.marked(named, &fields, mark) else {
            mistakes.add(name, format!("an edge needs a field with `#[{mark}(Node)]`"));
            return None;
        };
        let node = attr.parse_args::<Type>().ok();
        if node.is_none() {
            mistakes.add(attr, format!("expected a node type, as in `#[{mark}(Person)]`"));
        }
        Some((position, node?))
    });
    let ((start, from), (end, to)) = (from?, to?);
    let (start_type, end_type) = (&fields[start].ty, &fields[end].ty);
    let weight_type = weight.iter().map(|&position| &fields[position].ty);
    let weight = weight.map_or(quote!(Unweighted), |position| quote!(WeightAt<#position>));
    Some(quote! {
        #[diagnostic::do_not_recommend]
        impl ::rayforce::Edge for #name {
            type From = #from;
            type To = #to;
            type Weight = #private::#weight;
            const ENDS: [usize; 2] = {
                #private::end::<#start_type, #from>();
                #private::end::<#end_type, #to>();
                #(#private::weight::<#weight_type>();)*
                [#start, #end]
            };
        }
    })
}
