//! Literals as Rust expressions.

use proc_macro2::TokenStream;
use quote::quote;
use rayforce_syntax::{DataType, Literal};

use crate::names;

pub fn rust_type(dtype: DataType) -> TokenStream {
    names::kind(dtype, &quote!(::rayforce))
}

pub fn atom(literal: &Literal) -> TokenStream {
    let ty = rust_type(literal.dtype());
    match literal {
        Literal::Null(_) => quote!(::core::option::Option::<#ty>::None),
        Literal::B8(b) => quote!(#b),
        Literal::U8(n) => quote!(#n),
        Literal::I16(n) => quote!(#n),
        Literal::I32(n) => quote!(#n),
        Literal::I64(n) => quote!(#n),
        Literal::F64(x) => {
            // As bits, so that no lint takes 3.14 for a poor pi.
            let bits = x.to_bits();
            quote!(#ty::from_bits(#bits))
        }
        Literal::Decimal(decimal) => {
            let units = decimal.units();
            quote!(#ty::from_units(#units))
        }
        Literal::Date(days) => quote!(#ty::from_unix_days(#days)),
        Literal::Time(millis) => quote!(#ty::from_millis(#millis)),
        Literal::Timestamp(nanos) => quote!(#ty::from_unix_nanos(#nanos)),
        Literal::Timespan(nanos) => quote!(#ty::from_nanos(#nanos)),
        Literal::Sym(text) => quote!(#ty::new(#text)),
        Literal::Str(text) => quote!(#ty::from(#text)),
    }
}

/// A slice of `Option`s.
pub fn vector(dtype: DataType, items: &[Literal]) -> TokenStream {
    let item = |literal: &Literal| match (literal.is_null(), atom(literal)) {
        (true, null) => null,
        (false, value) => quote!(::core::option::Option::Some(#value)),
    };
    let (ty, items) = (rust_type(dtype), items.iter().map(item));
    quote!(&[#(#items),*] as &[::core::option::Option<#ty>])
}
