//! `#[derive(Column)]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Field, Ident, Member};

use super::Mistakes;
use crate::names::{hash, private};

pub fn column(input: &DeriveInput) -> TokenStream {
    let mut mistakes = Mistakes::default();
    mistakes.options(&input.attrs, "column", &[]);
    let impls = match &input.data {
        _ if !mistakes.check_concrete(input, "a column type") => quote!(),
        Data::Enum(data) => symbols(&input.ident, &variants(&input.ident, data, &mut mistakes)),
        Data::Struct(data) if let [field] = data.fields.iter().collect::<Vec<_>>()[..] => {
            mistakes.options(&field.attrs, "column", &[]);
            newtype(&input.ident, field)
        }
        _ => {
            let message = "`Column` needs a struct with one field, or an enum without fields";
            mistakes.add(&input.ident, message);
            symbols(&input.ident, &[])
        }
    };
    let mistakes = mistakes.0;
    quote!(#mistakes #impls)
}

fn param(name: &Ident, write: TokenStream) -> TokenStream {
    let private = private(Span::call_site());
    quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl ::rayforce::Param for #name {
            type Cell = Self;

            #[inline]
            fn write<__S: #private::Sink>(&self, __sink: __S) -> __S::Out {
                #write
            }
        }
    }
}

fn newtype(name: &Ident, field: &Field) -> TokenStream {
    let (private, inner) = (private(Span::call_site()), &field.ty);
    let member = field.ident.clone().map_or(Member::from(0), Member::from);
    let param = param(name, quote!(#private::Newtype::write_inner(self, __sink)));
    quote! {
        #param

        #[automatically_derived]
        impl #private::Newtype for #name {
            type Inner = #inner;

            #[inline]
            fn wrap(__inner: #inner) -> Self {
                Self { #member: __inner }
            }

            #[inline]
            fn inner(&self) -> &#inner {
                &self.#member
            }
        }
    }
}

/// Each variant that can be stored, with its text.
fn variants(name: &Ident, data: &DataEnum, mistakes: &mut Mistakes) -> Vec<(Ident, String)> {
    let mut variants: Vec<(Ident, String)> = Vec::new();
    if data.variants.is_empty() {
        mistakes.add(name, "an enum in a column needs at least one variant");
    }
    for variant in &data.variants {
        let (text, written) = match mistakes.options(&variant.attrs, "column", &["rename"]).rename {
            Some(rename) => (rename.value(), rename.to_token_stream()),
            None => (variant.ident.unraw().to_string(), variant.ident.to_token_stream()),
        };
        if !variant.fields.is_empty() {
            mistakes.add(&variant.fields, "an enum in a column cannot have fields");
        } else if variants.iter().any(|(_, earlier)| *earlier == text) {
            mistakes.add(written, format!("two variants are named `{text}`"));
        } else {
            variants.push((variant.ident.clone(), text));
        }
    }
    variants
}

fn symbols(name: &Ident, variants: &[(Ident, String)]) -> TokenStream {
    let private = private(Span::call_site());
    let (idents, texts): (Vec<_>, Vec<_>) = variants.iter().cloned().unzip();
    let hashes = texts.iter().map(|text| hash(text));
    // The last arm is for the variants that were refused.
    let text = quote!(match self { #(Self::#idents {} => #texts,)* _ => "" });
    let param = param(name, quote!(__sink.bytes(::core::primitive::str::as_bytes(#text))));
    quote! {
        #param

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #private::Present for #name {
            type Kind = ::rayforce::Sym;
            type Tag = #private::Closed<Self>;
            type Wrap<__T> = #private::Closed<__T>;
            type Variants = Self;
            type ItemOr<__Whole: ::rayforce::Cell> = __Whole;
            type Argument<'v> = Self;
            const PRESENT: #private::Shape = #private::Shape::one_of(&[#(#texts),*]);

            #[inline]
            fn decode(__lane: #private::Lane<'_>) -> Self {
                match __lane.text() {
                    #(#texts => Self::#idents {},)*
                    _ => ::core::unreachable!("the variants were checked on entry"),
                }
            }

            #[inline]
            fn argument(__lane: #private::Lane<'_>) -> Self {
                <Self as #private::Present>::decode(__lane)
            }
        }

        #[diagnostic::do_not_recommend]
        impl #private::Holdable for #name {}

        #(
            #[diagnostic::do_not_recommend]
            impl #private::HasVariant<#hashes> for #name {
                type Literal<__T, __Text> = __T;
            }
        )*
    }
}
