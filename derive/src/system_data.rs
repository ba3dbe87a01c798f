//! `#[derive(SystemData)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, Result, parse_quote};

use crate::{
    names::Names,
    syntax::{braced, struct_fields},
};

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let name = &input.ident;
    let fields = struct_fields(input, "SystemData")?;
    let Some(borrow) = input.generics.lifetimes().next().map(|first| &first.lifetime) else {
        let message = format!("system data borrows from the world: declare it as `{name}<'a>`");
        return Err(Error::new_spanned(name, message));
    };
    let [data, world, id] = ["SystemData", "World", "ResourceId"].map(|item| names.item(item));
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();

    let mut generics = input.generics.clone();
    for ty in &types {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: #data<#borrow>));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let parts: Vec<_> = types.iter().map(|ty| quote!(<#ty as #data<#borrow>>)).collect();
    let fetched: Vec<_> = parts.iter().map(|part| quote!(#part::fetch(__world))).collect();
    let fetched = braced(fields, &fetched);
    // The struct's own type name does not mention its resources, but its fields' names do.
    let learn_names = matches!(names, Names::Turnstile(_)).then(|| {
        let internal = names.item("internal");
        quote!(#(#internal::learn_data_names::<#types>();)*)
    });

    Ok(quote! {
        #[automatically_derived]
        impl #parameters #data<#borrow> for #name #arguments #bounds {
            fn setup(__world: &mut #world) {
                #(#parts::setup(__world);)*
            }

            fn fetch(__world: &#borrow #world) -> Self {
                Self #fetched
            }

            fn reads() -> ::std::vec::Vec<#id> {
                #learn_names
                <[::std::vec::Vec<#id>]>::concat(&[#(#parts::reads()),*])
            }

            fn writes() -> ::std::vec::Vec<#id> {
                <[::std::vec::Vec<#id>]>::concat(&[#(#parts::writes()),*])
            }
        }
    })
}
