//! `#[derive(Component)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, DeriveInput, Error, LitStr, Path, Result, ext::IdentExt};

use crate::names::{Names, Options};

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let mut choices = input.attrs.iter().filter(|attr| attr.path().is_ident("storage"));
    let storage = match (choices.next(), choices.next()) {
        (_, Some(second)) => {
            return Err(Error::new_spanned(second, "a component has one storage: keep one"));
        }
        (Some(choice), None) => storage_type(choice)?,
        (None, None) => {
            let is_for_specs = !matches!(names, Names::Turnstile(_));
            let default = names.item(if is_for_specs { "DenseVecStorage" } else { "PagedStorage" });
            quote!(#default<Self>)
        }
    };
    let (name, component) = (&input.ident, names.item("Component"));
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let declaration = declaration(input, names)?;
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #component for #name #arguments #bounds {
            type Storage = #storage;
            #declaration
        }
    })
}

/// What the type tells a world's registry. The derive for specs' users tells it nothing.
fn declaration(input: &DeriveInput, names: &Names) -> Result<Option<TokenStream>> {
    if !matches!(names, Names::Turnstile(_)) {
        return Ok(None);
    }
    let Options { mut stable_name, version, requirements, extensions, mut flags, .. } =
        Options::of(input)?;
    let saved = flags.extract_if(.., |flag| flag == "saved").last().map(|flag| {
        let own_name = || LitStr::new(&input.ident.unraw().to_string(), flag.span());
        let name = stable_name.get_or_insert_with(own_name);
        quote!(.#flag(#name))
    });
    #[cfg(feature = "gpu")]
    let extensions =
        Vec::from_iter(crate::mirrored::extension(input)?.into_iter().chain(extensions));
    let generics = &input.generics;
    let is_generic = generics.type_params().count() + generics.const_params().count() > 0;
    if let Some(name) = stable_name.as_ref().filter(|_| is_generic) {
        let message = "a stable name stands for one type, so a generic type cannot have one: \
                       name a type that wraps each instance";
        return Err(Error::new_spanned(name, message));
    }
    let internal = names.item("internal");
    let declaration = quote!(#internal::Declaration);
    let (stable_name, version) = (stable_name.iter(), version.iter());
    Ok(Some(quote! {
        fn declare_to_registry(__declaration: #declaration<Self>) -> #declaration<Self> {
            #[allow(unused_imports)]
            use #internal::Otherwise as _;
            let __probe = #internal::Probe::<Self>(::std::marker::PhantomData);
            let __declaration = __probe.if_map_entities(__probe.if_clone(__declaration))
                #(.stable_name(#stable_name))*
                #(.requires::<#requirements>())*
                #(.#flags())*
                #saved
                #(.version(#version))*;
            #(let __declaration = #extensions(__declaration);)*
            __declaration
        }
    }))
}

fn storage_type(choice: &Attribute) -> Result<TokenStream> {
    let path: Path = choice.parse_args().map_err(|_| {
        Error::new_spanned(choice, "expected a storage type, as in `#[storage(VecStorage)]`")
    })?;
    let bare = path.segments.last().is_some_and(|last| last.arguments.is_none());
    Ok(if bare { quote!(#path<Self>) } else { quote!(#path) })
}
