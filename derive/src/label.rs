//! `#[derive(Label)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Result, ext::IdentExt};

use crate::names::Names;

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let (name, label) = (&input.ident, names.item("Label"));
    let text = match &input.data {
        Data::Struct(data) if data.fields.is_empty() => name.unraw().to_string().to_token_stream(),
        Data::Enum(data) if data.variants.iter().all(|variant| variant.fields.is_empty()) => {
            let arms = data.variants.iter().map(|variant| {
                let variant = &variant.ident;
                let text = format!("{}::{}", name.unraw(), variant.unraw());
                quote!(Self::#variant {} => #text)
            });
            quote!(match *self { #(#arms),* })
        }
        _ => {
            let message = format!(
                "values of `{name}` that differ in a field would share one name: \
                 remove the fields, or implement `Label` by hand"
            );
            return Err(Error::new_spanned(name, message));
        }
    };
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #label for #name #arguments #bounds {
            fn name(&self) -> ::std::borrow::Cow<'static, str> {
                ::std::borrow::Cow::Borrowed(#text)
            }
        }
    })
}
