//! `#[derive(Table)]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DataStruct, DeriveInput, Fields, FieldsNamed};

use super::Mistakes;
use crate::names::{hash, name_type, private};
use crate::record::{Field, Record};

pub fn table(input: &DeriveInput) -> TokenStream {
    let mut mistakes = Mistakes::default();
    mistakes.options(&input.attrs, "table", &[]);
    mistakes.check_unmarked(input, &["key"]);
    let impls = match &input.data {
        _ if !mistakes.check_concrete(input, "a table's row") => stub(input),
        Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) => {
            let record = parse(input, fields, &mut mistakes);
            if record.fields.is_empty() { stub(input) } else { expand(record) }
        }
        _ => {
            let message = "`Table` needs a struct with named fields; \
                           a newtype or an enum takes `#[derive(Column)]`";
            mistakes.add(&input.ident, message);
            stub(input)
        }
    };
    let mistakes = mistakes.0;
    quote!(#mistakes const _: () = { #impls };)
}

pub(super) fn parse(input: &DeriveInput, named: &FieldsNamed, mistakes: &mut Mistakes) -> Record {
    let (mut fields, mut skipped, mut renames) = (Vec::new(), Vec::new(), Vec::new());
    for (field, ident) in named.named.iter().filter_map(|f| Some((f, f.ident.clone()?))) {
        let options = mistakes.options(&field.attrs, "table", &["rename", "scale", "skip"]);
        let ty = field.ty.to_token_stream();
        if options.skip {
            skipped.push((ident, ty));
            continue;
        }
        let column = options.rename.as_ref().map_or(ident.unraw().to_string(), |name| name.value());
        renames.extend(options.rename.map(|name| (fields.len(), name)));
        let field = Field::new(ident, ty, column);
        fields.push(match options.scale {
            Some(scale) => field.at_scale(scale),
            None => field,
        });
    }
    for (position, rename) in renames {
        let name = rename.value();
        let clashes = |(other, field): (usize, &Field)| {
            (other != position && field.name() == name)
                || (other < position && field.column == name)
        };
        if fields.iter().enumerate().any(clashes) {
            mistakes.add(rename, format!("`{name}` already names another field or column"));
        }
    }
    if fields.is_empty() {
        mistakes.add(&input.ident, "a table needs at least one column");
    }
    let private = private(Span::call_site());
    let ungrouped = quote!(#private::Ungrouped<Self>);
    let key = mistakes.flagged(named, &fields, "key");
    Record { name: input.ident.clone(), params: Vec::new(), fields, skipped, key, ungrouped }
}

fn expand(mut record: Record) -> TokenStream {
    let private = private(Span::call_site());
    let tree = tree(&mut record.fields);
    let (name, impls) = (&record.name, record.expand());
    let markers = record.fields.iter().map(|field| marker(name, field));
    let node = record.key.map(|position| {
        let ty = &record.fields[position].ty;
        quote! {
            #[diagnostic::do_not_recommend]
            impl ::rayforce::Node for #name {
                type Key = #ty;
                const KEY: usize = #position;
            }
        }
    });
    quote! {
        #impls
        #node
        #(#markers)*

        #[diagnostic::do_not_recommend]
        impl #private::Target for #name {
            type Row = Self;
            type Fields = #tree;
        }
    }
}

fn marker_name(field: &Field) -> Ident {
    format_ident!("Field_{}", field.name())
}

/// The type that stands for a field which `into:` must fill from the source, and the way to it.
fn marker(row: &Ident, field: &Field) -> TokenStream {
    let (private, name, ty) = (private(Span::call_site()), field.name(), &field.ty);
    let (marker, supplies, hash) = (marker_name(field), format_ident!("Has_{name}"), hash(&name));
    let (name_type, path) = (name_type(&name), &field.path);
    let written = field.declared().to_string().replace([' ', '{', '}'], "");
    let scale = field.scaled.as_ref().map(|(_, scale)| format!(" and scale {scale}"));
    let message = format!(
        "the query has no column `{name}` of type `{written}`{}",
        scale.unwrap_or_default()
    );
    let label = format!("this struct has a field `{name}`");
    quote! {
        pub enum #marker {}

        #[diagnostic::do_not_recommend]
        impl #private::Has<#hash> for #row {
            type Cell = #ty;
            type Path = #path;
        }

        #[diagnostic::on_unimplemented(message = #message, label = #label)]
        pub trait #supplies {}

        #[diagnostic::do_not_recommend]
        impl<__S: #private::Find<#name_type, Found: #private::Supplies<#ty>>> #supplies for __S {}

        impl<__S: #supplies> #private::FilledBy<__S> for #marker {}
    }
}

/// The fields as a balanced tree of types. Gives each its path.
fn tree(fields: &mut [Field]) -> TokenStream {
    let private = private(Span::call_site());
    match fields {
        [] => quote!(()),
        [field] => marker_name(field).into_token_stream(),
        _ => {
            let (first, second) = fields.split_at_mut(fields.len() / 2);
            let halves = [(first, quote!(FirstHalf)), (second, quote!(SecondHalf))];
            let halves = halves.map(|(half, step)| {
                let subtree = tree(half);
                for Field { path, .. } in half {
                    *path = quote!(#private::#step<#path>);
                }
                subtree
            });
            quote!((#(#halves),*))
        }
    }
}

/// Impls that let the rest of the crate be checked. The build has already failed.
fn stub(input: &DeriveInput) -> TokenStream {
    let (name, private) = (&input.ident, private(Span::call_site()));
    let (params, args, bounds) = input.generics.split_for_impl();
    quote! {
        impl #params #private::Scope for #name #args #bounds {
            type Cols<__Next: #private::Columns> = __Next;
            type This = Self;
            type Ungrouped = Self;
            const WIDTH: usize = 0;

            fn layout() -> #private::Layout {
                #private::Layout::of(&[])
            }
        }

        impl #params ::rayforce::Record for #name #args #bounds {
            type Entries = ();
            type Declared = ();
            type Keyed = #private::Missing;
            const NAMES: &'static [#private::Name] = &[];
            const SHAPES: &'static [#private::Shape] = &[];

            fn read(_: #private::RowReader<'_>) -> Self {
                ::core::unreachable!()
            }

            fn write(&self, _: &mut #private::RowWriter<'_>) {}
        }
    }
}
