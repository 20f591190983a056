//! The row type of a query with outputs.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use crate::names::private;
use crate::record::{Field, Record};

/// A `PhantomData` of a new struct, with a field for each output. The struct is generic over its
/// fields' types, which inference takes from the locals. Its block holds none of the user's code, so
/// its name hides nothing.
pub fn row_type(outputs: Vec<(String, Ident, Ident)>) -> TokenStream {
    let private = private(Span::call_site());
    let params: Vec<_> = (0..outputs.len()).map(|n| format_ident!("T{n}")).collect();
    let (mut fields, mut locals) = (Vec::new(), Vec::new());
    for ((column, ident, local), param) in outputs.into_iter().zip(&params) {
        fields.push(Field::new(ident, quote!(#param), column));
        locals.push(local);
    }
    let idents: Vec<_> = fields.iter().map(Field::quiet_ident).collect();
    let (names, len): (Vec<_>, _) = (fields.iter().map(Field::name).collect(), fields.len());
    let record = Record {
        name: format_ident!("Row"),
        params: params.clone(),
        fields,
        skipped: Vec::new(),
        key: None,
        ungrouped: quote!(Row<#(<#params as ::rayforce::Cell>::Item),*>),
    };
    let (impls, serde) = (record.expand(), quote!(#private::serde));
    let phantom = quote!(::core::marker::PhantomData);
    quote!({
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::cmp::PartialEq, ::core::cmp::Eq)]
        pub struct Row<#(#params),*> {
            #(pub #idents: #params,)*
        }

        #impls

        impl<#(#params: #serde::Serialize),*> #serde::Serialize for Row<#(#params),*> {
            fn serialize<Z: #serde::Serializer>(
                &self,
                __serializer: Z,
            ) -> ::core::result::Result<Z::Ok, Z::Error> {
                use #serde::ser::SerializeStruct as _;
                let mut __row = __serializer.serialize_struct("Row", #len)?;
                #(__row.serialize_field(#names, &self.#idents)?;)*
                __row.end()
            }
        }

        fn row<#(#params),*>(_: (#(#phantom<#params>,)*)) -> #phantom<Row<#(#params),*>> {
            #phantom
        }

        row((#(#private::cell(&#locals),)*))
    })
}
