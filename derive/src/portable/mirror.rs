//! A private copy of the user's type, from which serde's `remote` derive writes code for the original.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Field, Fields, Generics, Variant, ext::IdentExt};

use super::{
    adapter::{adapter, is_option},
    attributes::{Adapted, SerdeOptions, of_serde},
};
use crate::lengths::Lengths;

/// Defines the mirror of `input`, whose bounds are all in `generics`.
pub fn mirror(
    mirror: &Ident,
    input: &DeriveInput,
    generics: &Generics,
    internal: &TokenStream,
) -> TokenStream {
    let (name, options) = (&input.ident, SerdeOptions::of(&input.attrs));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let original = quote!(#name #arguments);
    let bounds = replace_self(bounds.to_token_stream(), &original);
    let mut lengths = Lengths::new(mirror);
    let mut body = |variant, fields: &Fields| {
        let definitions = fields.iter().map(|field| {
            let Field { ident, colon_token, .. } = field;
            let attributes = field_attributes(&options, variant, field, internal);
            let ty = lengths.named_in(replace_self(field.ty.to_token_stream(), &original));
            quote!(#attributes #ident #colon_token #ty)
        });
        match fields {
            Fields::Named(_) => quote!({ #(#definitions),* }),
            Fields::Unnamed(_) => quote!((#(#definitions),*)),
            Fields::Unit => quote!(),
        }
    };
    let definition = match &input.data {
        Data::Struct(data) => match (&data.fields, body(None, &data.fields)) {
            (Fields::Named(_), body) => quote!(struct #mirror #parameters #bounds #body),
            (_, body) => quote!(struct #mirror #parameters #body #bounds;),
        },
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| {
                let (name, attributes) = (&variant.ident, of_serde(&variant.attrs));
                let body = body(Some(variant), &variant.fields);
                quote!(#(#attributes)* #name #body)
            });
            quote!(enum #mirror #parameters #bounds { #(#variants),* })
        }
        Data::Union(_) => unreachable!("the mapping refuses unions"),
    };

    let serde = quote!(#internal::serde);
    let unless_stated = [
        ("crate", serde.to_string()),
        ("rename", name.unraw().to_string()),
        ("bound", String::new()),
    ];
    let added = unless_stated.iter().filter(|(key, _)| !options.has(key)).map(|(key, text)| {
        let key = Ident::new(key, mirror.span());
        quote!(#[serde(#key = #text)])
    });
    let (remote, stated, lengths) = (name.to_string(), of_serde(&input.attrs), lengths.constants);
    quote! {
        #(#lengths)*

        #[derive(#serde::Serialize, #serde::Deserialize)]
        #[serde(remote = #remote)]
        #(#added)*
        #(#stated)*
        #definition
    }
}

fn field_attributes(
    container: &SerdeOptions,
    variant: Option<&Variant>,
    field: &Field,
    internal: &TokenStream,
) -> TokenStream {
    let module = quote!(#internal::adapters);
    let adapter = adapter(&field.ty, &module, &mut Vec::new());
    let function = |name| format!("{}::{name}", quote!(#module::With::<#adapter>));
    let adapted = Adapted::of(container, variant, field);
    let mut attributes: TokenStream = of_serde(&field.attrs).map(|it| quote!(#it)).collect();
    if adapted.on_write {
        let function = function("serialize");
        attributes.extend(quote!(#[serde(serialize_with = #function)]));
    }
    if adapted.on_read {
        let function = function("deserialize");
        attributes.extend(quote!(#[serde(deserialize_with = #function)]));
        // serde takes a missing `Option` for `None`, but not once the field has a function.
        let is_settled = SerdeOptions::of(&field.attrs).has("default")
            || container.has("default")
            || container.has("transparent");
        if field.ident.is_some() && is_option(&field.ty) && !is_settled {
            attributes.extend(quote!(#[serde(default)]));
        }
    }
    attributes
}

/// In the mirror, `Self` would mean the mirror.
fn replace_self(tokens: TokenStream, original: &TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "Self" => original.clone(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), replace_self(group.stream(), original)).to_token_stream()
        }
        _ => token.into(),
    };
    tokens.into_iter().map(replace).collect()
}
