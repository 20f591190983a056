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
    /// What `ungroup` makes of it.
    pub ungrouped: TokenStream,
}

/// A field with a column.
pub struct Field {
    pub ident: Ident,
    pub ty: TokenStream,
    pub column: String,
    /// The way to it in the tree that `into:` fills.
    pub path: TokenStream,
}

impl Field {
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
        let positions: Vec<_> = (0..fields.len()).collect();
        let names = fields.iter().map(|field| {
            let (name, column) = (field.name(), &field.column);
            quote!(#private::Name { field: #name, column: #column })
        });
        let entries = entries(fields);
        let defaults = skipped.iter().map(|(ident, ty)| {
            quote_spanned!(ty.span()=> #ident: <#ty as ::core::default::Default>::default())
        });
        quote! {
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            impl<#(#params: ::rayforce::Cell),*> ::rayforce::Record for #name<#(#params),*> {
                type Entries = #entries;
                const NAMES: &'static [#private::Name] = &[#(#names),*];
                const SHAPES: &'static [#private::Shape] = &[#(#cells::SHAPE),*];

                #[inline]
                fn read(__row: #private::RowReader<'_>) -> Self {
                    Self { #(#idents: #cells::read(__row.at(#positions)),)* #(#defaults,)* }
                }

                #[inline]
                fn write(&self, __columns: &mut [#private::Writer]) {
                    #(#cells::write_to_column(&self.#idents, &mut __columns[#positions]);)*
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
