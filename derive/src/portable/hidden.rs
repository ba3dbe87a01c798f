//! Code that moves what serde does not see from an old value into a new one.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Fields};

use super::{adapter::adapter, attributes::SerdeOptions};

/// Statements that take `__new` and `__old`, which are `&mut` to the type, and `__keeping`. `None` if
/// the type makes itself out of another, or its fields cannot be borrowed.
pub fn keep_hidden(input: &DeriveInput, internal: &TokenStream) -> Option<TokenStream> {
    let (name, options) = (&input.ident, SerdeOptions::of(&input.attrs));
    let mut layouts = input.attrs.iter().filter(|it| it.path().is_ident("repr"));
    if layouts.any(|it| it.meta.to_token_stream().to_string().contains("packed"))
        || ["from", "try_from", "into"].iter().any(|it| options.has(it))
    {
        return None;
    }
    let arms: TokenStream = match &input.data {
        Data::Struct(data) => arm(quote!(#name), &data.fields, internal),
        Data::Enum(data) => {
            let paths = data.variants.iter().map(|it| (&it.ident, &it.fields));
            paths.map(|(variant, fields)| arm(quote!(#name::#variant), fields, internal)).collect()
        }
        Data::Union(_) => return None,
    };
    Some(quote! {
        #[allow(unused_imports)]
        use #internal::{AsWhole as _, HidesNothing as _};
        #[allow(unreachable_patterns, unused_variables, deprecated, clippy::all)]
        match (__new, __old) {
            #arms
            _ => {}
        }
    })
}

fn arm(path: TokenStream, fields: &Fields, internal: &TokenStream) -> TokenStream {
    let bindings =
        |side| Vec::from_iter((0..fields.len()).map(|n| format_ident!("__{}{}", side, n)));
    let (members, new, old) = (Vec::from_iter(fields.members()), bindings("new"), bindings("old"));
    let steps = fields.iter().zip(new.iter().zip(&old)).map(|(field, (new, old))| {
        let (options, swap) = (SerdeOptions::of(&field.attrs), quote!(__keeping.swap(#new, #old);));
        if options.has("skip") || options.has("skip_deserializing") {
            swap
        } else if options.has("skip_serializing") {
            // A whole value can give it.
            quote!(if __keeping.is_part { #swap })
        } else if options.has("with") || options.has("serialize_with") {
            quote!()
        } else {
            let adapter = adapter(&field.ty, &quote!(#internal::adapters), &mut Vec::new());
            let adapter = quote!(::std::marker::PhantomData::<#adapter>);
            quote!(#internal::Versions(#new, #old, __keeping, #adapter).keep_hidden();)
        }
    });
    quote!((#path { #(#members: #new),* }, #path { #(#members: #old),* }) => { #(#steps)* })
}
