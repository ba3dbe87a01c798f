//! `#[derive(Component)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, DeriveInput, Error, Path, Result};

use crate::{
    declaration::{Declared, Role, link},
    mapping,
    names::Names,
};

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
    let [declaration, entry] = declaration(input, names)?;
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #component for #name #arguments #bounds {
            type Storage = #storage;
            #declaration
        }

        #entry
    })
}

/// What the type tells a world's registry, and its entry for the linker if it has a name to be asked
/// for by. The derive for specs' users has neither.
fn declaration(input: &DeriveInput, names: &Names) -> Result<[Option<TokenStream>; 2]> {
    if !matches!(names, Names::Turnstile(_)) {
        return Ok([None, None]);
    }
    #[cfg_attr(not(feature = "gpu"), expect(unused_mut))]
    let mut declared = Declared::of(input, Role::Component)?;
    #[cfg(feature = "gpu")]
    declared.options.extensions.splice(..0, crate::mirrored::extension(input)?);
    let (name, internal) = (&input.ident, names.item("internal"));
    let (fields, steps) =
        (mapping::of_fields(input, names, Role::Component), declared.steps(names));
    let keeping = crate::declaration::keeping_hidden(input, names, &declared);
    let declaration = quote!(#internal::Declaration<Self>);
    let method = quote! {
        fn declare_to_registry(__declaration: #declaration) -> #declaration {
            #[allow(unused_imports)]
            use #internal::Otherwise as _;
            let __probe = #internal::Probe::<Self>(::std::marker::PhantomData);
            #[allow(unused, irrefutable_let_patterns, clippy::all, clippy::pedantic)]
            let __declaration = __probe.maps_by(__probe.if_clone(__declaration), #fields);
            #keeping
            #steps
        }
    };
    let entry = declared.options.stable_name.map(|_| link(names, quote!(component::<#name>())));
    Ok([Some(method), entry])
}

fn storage_type(choice: &Attribute) -> Result<TokenStream> {
    let path: Path = choice.parse_args().map_err(|_| {
        Error::new_spanned(choice, "expected a storage type, as in `#[storage(VecStorage)]`")
    })?;
    let bare = path.segments.last().is_some_and(|last| last.arguments.is_none());
    Ok(if bare { quote!(#path<Self>) } else { quote!(#path) })
}
