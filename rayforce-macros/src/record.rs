//! The impls that make a struct a row type, for the derive and for a query's own rows.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::names::{name_digits, name_type, private};

/// A row struct.
pub struct Record {
    pub name: Ident,
    /// Its type parameters, each the type of a field.
    pub params: Vec<Ident>,
    pub fields: Vec<Field>,
    /// Fields with no column, and their types.
    pub skipped: Vec<(Ident, TokenStream)>,
    /// The position of its `#[key]` among the fields.
    pub key: Option<usize>,
    /// What `ungroup` makes of it.
    pub ungrouped: TokenStream,
}

/// A field with a column.
pub struct Field {
    pub ident: Ident,
    /// The type of its column's values.
    pub ty: TokenStream,
    /// The type that it is declared with, and its `scale`, if it has one.
    pub scaled: Option<(TokenStream, u8)>,
    pub column: String,
    /// The way to it in the tree that `into:` fills.
    pub path: TokenStream,
}

impl Field {
    pub fn new(ident: Ident, ty: TokenStream, column: String) -> Field {
        Field { ident, ty, scaled: None, column, path: quote!(()) }
    }

    /// The same field, converted to and from decimals of this scale.
    pub fn at_scale(self, scale: u8) -> Field {
        let scaled = Field { scaled: Some((self.ty.clone(), scale)), ..self };
        let conversion = scaled.conversion();
        Field { ty: quote!(#conversion::Cell), ..scaled }
    }

    pub fn declared(&self) -> &TokenStream {
        self.scaled.as_ref().map_or(&self.ty, |(declared, _)| declared)
    }

    pub fn name(&self) -> String {
        self.ident.unraw().to_string()
    }

    /// Its identifier as the macro's own, which the user's lints leave alone.
    pub fn quiet_ident(&self) -> Ident {
        let mut ident = self.ident.clone();
        ident.set_span(Span::call_site().located_at(ident.span()));
        ident
    }

    /// Every use of the type is written alike, so that rustc reports a wrong one once.
    fn as_cell(&self) -> TokenStream {
        let ty = &self.ty;
        quote!(<#ty as ::rayforce::Cell>)
    }

    /// The impl that reads and writes its values.
    fn conversion(&self) -> TokenStream {
        let Some((declared, scale)) = &self.scaled else { return self.as_cell() };
        let private = private(Span::call_site());
        quote!(<#declared as #private::AtScale<#scale>>)
    }
}

impl Record {
    pub fn expand(&self) -> TokenStream {
        let (scope, record) = (self.scope(), self.record());
        quote!(#scope #record)
    }

    fn scope(&self) -> TokenStream {
        let Record { name, params, fields, ungrouped, .. } = self;
        let private = private(Span::call_site());
        let cols = format_ident!("{}Cols", name.unraw(), span = Span::call_site());
        let idents: Vec<_> = fields.iter().map(Field::quiet_ident).collect();
        let (types, positions) = (fields.iter().map(|field| &field.ty), 0..fields.len());
        let width = fields.len();
        quote! {
            pub struct #cols<#(#params,)* __Next = ()> {
                #(pub #idents: ::rayforce::Col<#types>,)*
                #[doc(hidden)]
                __next: __Next,
            }

            impl<#(#params,)* __Next> ::core::ops::Deref for #cols<#(#params,)* __Next> {
                type Target = __Next;

                fn deref(&self) -> &__Next {
                    &self.__next
                }
            }

            impl<#(#params,)* __Next: #private::Columns> #private::Columns
                for #cols<#(#params,)* __Next>
            {
                const ALL: Self =
                    Self { #(#idents: ::rayforce::Col::at(#positions),)* __next: __Next::ALL };
            }

            #[diagnostic::do_not_recommend]
            impl<#(#params: ::rayforce::Cell),*> #private::Scope for #name<#(#params),*> {
                type Cols<__Next: #private::Columns> = #cols<#(#params,)* __Next>;
                type This = Self;
                type Ungrouped = #ungrouped;
                const WIDTH: usize = #width;

                fn layout() -> #private::Layout {
                    #private::Layout::of(<Self as ::rayforce::Record>::NAMES)
                }
            }
        }
    }

    fn record(&self) -> TokenStream {
        let Record { name, params, fields, skipped, .. } = self;
        let private = private(Span::call_site());
        let idents: Vec<_> = fields.iter().map(Field::quiet_ident).collect();
        let cells: Vec<_> = fields.iter().map(Field::as_cell).collect();
        let conversions: Vec<_> = fields.iter().map(Field::conversion).collect();
        let declared = tree(&fields.iter().map(Field::declared).cloned().collect::<Vec<_>>());
        let positions: Vec<_> = (0..fields.len()).collect();
        let names = fields.iter().map(|field| {
            let (name, column) = (field.name(), &field.column);
            quote!(#private::Name { field: #name, column: #column })
        });
        let entries = entries(fields);
        let keyed = self.key.map_or(quote!(#private::Missing), |key| {
            let name = name_type(&fields[key].name());
            quote!(#private::Hit<(Self, #name), #private::At<0>>)
        });
        let defaults = skipped.iter().map(|(ident, ty)| {
            quote_spanned!(ty.span()=> #ident: <#ty as ::core::default::Default>::default())
        });
        quote! {
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            impl<#(#params: ::rayforce::Cell),*> ::rayforce::Record for #name<#(#params),*> {
                type Entries = #entries;
                type Declared = #declared;
                type Keyed = #keyed;
                const NAMES: &'static [#private::Name] = &[#(#names),*];
                const SHAPES: &'static [#private::Shape] = &[#(#cells::SHAPE),*];

                #[inline]
                fn read(__row: #private::RowReader<'_>) -> Self {
                    Self { #(#idents: #conversions::read(__row.at(#positions)),)* #(#defaults,)* }
                }

                #[inline]
                fn write(&self, __row: &mut #private::RowWriter<'_>) {
                    #(#conversions::write_to_column(&self.#idents, __row, #positions);)*
                }
            }
        }
    }
}

/// The type that names are looked up in: one field, or a tree for each first digit of a name.
fn entries(fields: &[Field]) -> TokenStream {
    let private = private(Span::call_site());
    let mut buckets: [Vec<TokenStream>; 16] = Default::default();
    for (position, field @ Field { ty, .. }) in fields.iter().enumerate() {
        let (name, first) = (name_type(&field.name()), name_digits(&field.name())[0]);
        buckets[usize::from(first)]
            .push(quote!(#private::Entry<#name, #ty, #private::At<#position>>));
    }
    if fields.len() == 1 {
        return tree(&buckets.concat());
    }
    let trees = buckets.iter().map(|bucket| tree(bucket));
    quote!((#(#trees),*))
}

fn tree(leaves: &[TokenStream]) -> TokenStream {
    match leaves {
        [] => quote!(()),
        [leaf] => leaf.clone(),
        _ => {
            let (first, second) = leaves.split_at(leaves.len() / 2);
            let (first, second) = (tree(first), tree(second));
            quote!((#first, #second))
        }
    }
}
