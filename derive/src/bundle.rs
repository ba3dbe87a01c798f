//! `#[derive(Bundle)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result, parse_quote};

use crate::{
    names::Names,
    syntax::{bindings, braced, nested_pairs, struct_fields},
};

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let name = &input.ident;
    let fields = struct_fields(input, "Bundle")?;
    let bundle = names.item("Bundle");

    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        for ty in fields.iter().map(|field| &field.ty) {
            generics.make_where_clause().predicates.push(parse_quote!(#ty: #bundle));
        }
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let inner: Vec<_> = fields.iter().map(|f| &f.ty).map(|ty| quote!(<#ty as #bundle>)).collect();
    let locals = bindings(fields.len());
    let each = || inner.iter().zip(&locals);
    let parts_type = nested_pairs(inner.iter().map(|inner| quote!(#inner::Parts)));
    let parts = nested_pairs(each().map(|(inner, local)| quote!(#inner::into_parts(#local))));
    let rebuilt: Vec<_> = each().map(|(inner, local)| quote!(#inner::from_parts(#local))).collect();
    let rebuilt = braced(fields, &rebuilt);
    let (self_pattern, parts_pattern) = (braced(fields, &locals), nested_pairs(locals.iter()));

    Ok(quote! {
        #[automatically_derived]
        #[allow(clippy::unused_unit)]
        impl #parameters #bundle for #name #arguments #bounds {
            type Parts = #parts_type;

            #[inline]
            fn into_parts(self) -> Self::Parts {
                let Self #self_pattern = self;
                #parts
            }

            #[inline]
            fn from_parts(#parts_pattern: Self::Parts) -> Self {
                Self #rebuilt
            }
        }
    })
}
