//! Rust's names for columns, types and the library.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use rayforce_syntax::DataType;

/// The path of the module that generated code calls, placed where its errors should point.
pub fn private(span: Span) -> TokenStream {
    quote_spanned!(span=> ::rayforce::__private)
}

/// Stands for a name in a const generic, where a string cannot.
pub fn hash(name: &str) -> Literal {
    Literal::u64_unsuffixed(hash_bits(name))
}

/// Stands for a name as a type, which the library can compare with another.
pub fn name_type(name: &str) -> TokenStream {
    let private = private(Span::call_site());
    name_digits(name)
        .rchunks(4)
        .fold(quote!(()), |rest, digits| quote!(#private::Digits<#(#digits,)* #rest>))
}

/// The hexadecimal digits that spell a name as a type.
pub fn name_digits(name: &str) -> [u8; 12] {
    let bits = hash_bits(name);
    std::array::from_fn(|n| ((bits >> (4 * n)) & 15) as u8)
}

fn hash_bits(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

/// The field for a column. A keyword becomes a raw identifier.
pub fn field(name: &str, span: Span) -> syn::Result<Ident> {
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_path_keyword = matches!(name, "self" | "Self" | "super" | "crate" | "_");
    let parse = |text: &str| syn::parse_str::<Ident>(text).ok();
    let parsed = match name {
        _ if !is_word || is_path_keyword || !name.starts_with(|c: char| !c.is_numeric()) => None,
        // A keyword since the 2024 edition, which `syn` still takes for a name.
        "gen" => parse("r#gen"),
        _ => parse(name).or_else(|| parse(&format!("r#{name}"))),
    };
    let refusal =
        || syn::Error::new(span, format!("`{name}` cannot name a field of a Rust struct"));
    let mut ident = parsed.ok_or_else(refusal)?;
    ident.set_span(span);
    Ok(ident)
}

/// The Rust type that stands for a `DataType`, with `root` as the path of the library.
pub fn kind(dtype: DataType, root: &TokenStream) -> TokenStream {
    let ident = |name: &str| Ident::new(name, Span::call_site());
    let (module, name) = match dtype {
        DataType::Decimal(scale) => return quote!(#root::Decimal::<#scale>),
        DataType::B8 => (quote!(::core::primitive), ident("bool")),
        _ if dtype.is_number() => (quote!(::core::primitive), ident(dtype.name())),
        DataType::Str => (quote!(::std::string), ident("String")),
        DataType::Null => (quote!(#root::__private), ident("Null")),
        DataType::List(_) | DataType::Any => (quote!(#root::__private), ident("List")),
        _ => (root.clone(), ident(&format!("{dtype:?}"))),
    };
    quote!(#module::#name)
}
