//! `#[derive(Component)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, DeriveInput, Error, Path, Result};

use crate::names::Names;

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
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #component for #name #arguments #bounds {
            type Storage = #storage;
        }
    })
}

fn storage_type(choice: &Attribute) -> Result<TokenStream> {
    let path: Path = choice.parse_args().map_err(|_| {
        Error::new_spanned(choice, "expected a storage type, as in `#[storage(VecStorage)]`")
    })?;
    let bare = path.segments.last().is_some_and(|last| last.arguments.is_none());
    Ok(if bare { quote!(#path<Self>) } else { quote!(#path) })
}
