//! `#[derive(MapEntities)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Fields, Result, Type};

use crate::{
    names::Names,
    syntax::{bindings, braced, names_entity, split_path},
};

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let [mapping, entity, internal] =
        ["MapEntities", "Entity", "internal"].map(|it| names.item(it));
    let arm = |suffix: TokenStream, fields: &Fields| {
        let locals = bindings(fields.len());
        let visits = fields.iter().zip(&locals).map(|(it, local)| visit(&it.ty, local, names));
        let pattern = braced(fields, &locals);
        quote!(Self #suffix #pattern => { #(#visits)* })
    };
    let arms: Vec<_> = match &input.data {
        Data::Struct(data) => vec![arm(quote!(), &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| (&variant.ident, &variant.fields))
            .map(|(name, fields)| arm(quote!(::#name), fields))
            .collect(),
        Data::Union(_) => {
            let message = "nothing says which field of a union is in use: use an enum";
            return Err(Error::new_spanned(&input.ident, message));
        }
    };
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #mapping for #name #arguments #bounds {
            fn map_entities(&mut self, __map: &mut dyn ::std::ops::FnMut(#entity) -> #entity) {
                #[allow(unused_imports)]
                use #internal::HasNoHandles as _;
                match self { #(#arms)* #[allow(unreachable_patterns)] _ => {} }
            }
        }
    })
}

/// Statements that rewrite the handles in `value`, which is a `&mut` of that type.
fn visit(ty: &Type, value: &dyn ToTokens, names: &Names) -> TokenStream {
    let of_item = |ty| visit(ty, &quote!(__item), names);
    let each = |item| {
        let visit = of_item(item);
        quote!(for __item in #value.iter_mut() { #visit })
    };
    // A key that changes has to move, so sets and maps are built anew.
    let rebuilt = |pattern, visits| {
        quote!(*#value = ::std::iter::Iterator::collect(::std::iter::Iterator::map(
            ::std::iter::IntoIterator::into_iter(::std::mem::take(#value)),
            |mut __entry| { { let #pattern = &mut __entry; #visits } __entry },
        ));)
    };
    let [mapping, internal] = ["MapEntities", "internal"].map(|item| names.item(item));
    let keys = quote!(#internal::Keys(&mut *#value).map_handles(__map););
    let holds_handles = names_entity(ty.to_token_stream());
    match ty {
        Type::Group(group) => return visit(&group.elem, value, names),
        Type::Paren(paren) => return visit(&paren.elem, value, names),
        Type::Array(array) => return each(&array.elem),
        Type::Slice(slice) => return each(&slice.elem),
        Type::Tuple(tuple) => {
            let locals = bindings(tuple.elems.len());
            let visits = tuple.elems.iter().zip(&locals).map(|(ty, local)| visit(ty, local, names));
            return quote!({ let (#(#locals,)*) = #value; #(#visits)* });
        }
        Type::Path(path) => {
            let (container, arguments) = split_path(path);
            match (container.as_str(), arguments.as_slice()) {
                ("Option" | "Vec" | "VecDeque", [item]) => return each(item),
                ("Box", [item]) => {
                    let visit = of_item(item);
                    return quote!({ let __item = &mut **#value; #visit });
                }
                ("HashSet" | "BTreeSet", [item, ..]) if holds_handles => {
                    return rebuilt(quote!(__item), of_item(item));
                }
                ("HashMap" | "BTreeMap", [key, item, ..])
                    if names_entity(key.to_token_stream()) =>
                {
                    let (key, item) = (visit(key, &quote!(__key), names), of_item(item));
                    return rebuilt(quote!((__key, __item)), quote!(#key #item));
                }
                ("HashMap" | "BTreeMap", [_, item, ..]) => {
                    let visit = of_item(item);
                    return quote!(#keys for __item in #value.values_mut() { #visit });
                }
                _ => {}
            }
        }
        _ => {}
    }
    match holds_handles {
        // Passing over a container that is not known would lose its handles silently.
        true => quote!(#mapping::map_entities(#value, __map);),
        false => quote!(#keys #internal::Field(#value).map_handles(__map);),
    }
}
