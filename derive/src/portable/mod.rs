//! `#[derive(Portable)]`.

mod adapter;
mod attributes;
mod hidden;
mod mirror;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Data, DeriveInput, Field, Generics, Result, Token, Type, Variant, WherePredicate, parse_quote,
    punctuated::Punctuated,
};

pub use self::hidden::keep_hidden;
use self::{
    adapter::leaves,
    attributes::{Adapted, SerdeOptions},
};
use crate::{
    mapping,
    names::Names,
    syntax::{has_name, is_generic},
};

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let [portable, mapping, entity, internal] =
        ["Portable", "MapEntities", "Entity", "internal"].map(|it| names.item(it));
    let options = SerdeOptions::of(&input.attrs);
    let generics = bounded(input, &options, &portable)?;
    // Probing cannot see into a generic type, but the bounds say that it is `Portable`.
    let known = |ty: &Type| is_generic(ty, &generics).then(|| quote!(#internal::ByPortable));
    let map_entities = mapping::expand_knowing(input, &generics, names, &|variant, field| {
        if Adapted::of(&options, variant, field).at_all() { &known } else { &|_| None }
    })?;

    let mirror = format_ident!("__PortableMirror");
    let definition = mirror::mirror(&mirror, input, &generics, &internal);
    let (name, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    let (serde, keep_hidden) = (quote!(#internal::serde), keep_hidden(input, &internal));
    let can_keep = keep_hidden.is_some();
    Ok(quote! {
        #map_entities

        #[allow(dead_code, non_camel_case_types, non_snake_case, clippy::all)]
        const _: () = {
            #definition

            #[automatically_derived]
            impl #parameters #portable for #name #arguments #bounds {
                // Asking the fields would be a cycle in a type that contains itself.
                const MAY_HOLD_HANDLES: bool = true;

                #[inline]
                fn serialize_portable<__S: #serde::Serializer>(
                    &self,
                    __serializer: __S,
                ) -> ::std::result::Result<__S::Ok, __S::Error> {
                    #mirror::serialize(self, __serializer)
                }

                #[inline]
                fn deserialize_portable<'de, __D: #serde::Deserializer<'de>>(
                    __deserializer: __D,
                ) -> ::std::result::Result<Self, __D::Error> {
                    #mirror::deserialize(__deserializer)
                }

                fn keep_hidden(&mut self, __old: &mut Self, __keeping: #internal::Keeping) -> bool {
                    let __new = self;
                    #keep_hidden
                    #can_keep
                }

                fn map_portable(&mut self, __map: &mut dyn ::std::ops::FnMut(#entity) -> #entity) {
                    #mapping::map_entities(self, __map);
                }
            }
        };
    })
}

/// The type's generics with the bounds that its fields need, or with those of `#[serde(bound = "..")]`.
fn bounded(
    input: &DeriveInput,
    options: &SerdeOptions,
    portable: &TokenStream,
) -> Result<Generics> {
    let mut generics = input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    let stated = |options: &SerdeOptions| {
        let parse = Punctuated::<WherePredicate, Token![,]>::parse_terminated;
        options.text("bound").map(|text| text.parse_with(parse)).transpose()
    };
    if let Some(stated) = stated(options)? {
        predicates.extend(stated);
        return Ok(generics);
    }
    if options.has_bare("default") && !input.generics.params.is_empty() {
        predicates.push(parse_quote!(Self: ::std::default::Default));
    }
    // A bound on the type itself could only be proved by itself.
    let needs_bound = |ty: &&Type| {
        is_generic(ty, &input.generics)
            && !has_name(ty.to_token_stream(), &|name| *name == input.ident || name == "Self")
    };
    for (variant, field) in fields(input) {
        let (ty, own) = (&field.ty, SerdeOptions::of(&field.attrs));
        if let Some(stated) = stated(&own)? {
            predicates.extend(stated);
            continue;
        }
        if Adapted::of(options, variant, field).at_all() {
            for leaf in leaves(ty).into_iter().filter(needs_bound) {
                predicates.push(parse_quote!(#leaf: #portable));
            }
        }
        let is_unread = own.has("skip") || own.has("skip_deserializing");
        let has_other_default = own.has("default") || options.has("default");
        if (own.has_bare("default") || is_unread && !has_other_default) && needs_bound(&ty) {
            predicates.push(parse_quote!(#ty: ::std::default::Default));
        }
    }
    Ok(generics)
}

fn fields(input: &DeriveInput) -> Vec<(Option<&Variant>, &Field)> {
    match &input.data {
        Data::Struct(data) => data.fields.iter().map(|field| (None, field)).collect(),
        Data::Enum(data) => (data.variants.iter())
            .flat_map(|variant| variant.fields.iter().map(move |field| (Some(variant), field)))
            .collect(),
        Data::Union(_) => Vec::new(),
    }
}
