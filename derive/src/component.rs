//! `#[derive(Component)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, DeriveInput, Error, Path, Result};

use crate::names::{Names, Options};

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let mut choices = input.attrs.iter().filter(|attr| attr.path().is_ident("storage"));
    let storage = match (choices.next(), choices.next()) {
        (_, Some(second)) => {
            return Err(Error::new_spanned(second, "a component has one storage: keep one"));
        }
        (Some(choice), None) => storage_type(choice)?,
        (None, None) => {
            let dense = names.item("DenseVecStorage");
            quote!(#dense<Self>)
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

/// What the type tells a world's registry, if anything.
fn declaration(input: &DeriveInput, names: &Names) -> Result<Option<TokenStream>> {
    let Some(name) = Options::of(input)?.stable_name else { return Ok(None) };
    if input.generics.type_params().next().is_some()
        || input.generics.const_params().next().is_some()
    {
        let message = "a stable name stands for one type, so a generic type cannot have one: \
                       name a type that wraps each instance";
        return Err(Error::new_spanned(name, message));
    }
    let internal = names.item("internal");
    Ok(Some(quote! {
        fn declare_to_registry(__declaration: &mut #internal::Declaration) {
            __declaration.stable_name(#name);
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
