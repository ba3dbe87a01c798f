//! `#[derive(MapEntities)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Field, Fields, Generics, Result, Type, Variant};

use crate::{
    names::Names,
    syntax::{bindings, braced, has_name, names_entity, split_path},
};

/// What a derive knows about a field's types, beyond how they are spelled.
pub trait Knowledge {
    /// A statement that rewrites the handles in `value`, whose type is no known container.
    fn visit_leaf(&self, _ty: &Type, _value: &dyn ToTokens) -> Option<TokenStream> {
        None
    }

    /// A condition that holds if keys of this type may hold handles.
    fn may_hold_handles(&self, _key: &Type) -> Option<TokenStream> {
        None
    }
}

/// Goes only into what turns out to be `MapEntities`, so that any component compiles.
struct Lenient(TokenStream);

impl Knowledge for Lenient {
    fn visit_leaf(&self, _: &Type, value: &dyn ToTokens) -> Option<TokenStream> {
        let internal = &self.0;
        Some(quote! {
            #internal::Keys(&mut *#value).map_handles(__map);
            #internal::Field(#value).map_handles(__map);
        })
    }
}

/// Knows nothing more.
pub struct SpellingOnly;

impl Knowledge for SpellingOnly {}

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    expand_knowing(input, &input.generics, names, &|_, _| &SpellingOnly)
}

pub fn expand_knowing<'a>(
    input: &DeriveInput,
    generics: &Generics,
    names: &Names,
    knowledge_of: &dyn Fn(Option<&Variant>, &Field) -> &'a dyn Knowledge,
) -> Result<TokenStream> {
    let [mapping, entity, internal] =
        ["MapEntities", "Entity", "internal"].map(|it| names.item(it));
    let arm = |variant: Option<&Variant>, fields: &Fields| {
        let suffix = variant.map(|Variant { ident, .. }| quote!(::#ident));
        let locals = bindings(fields.len());
        let visits = fields
            .iter()
            .zip(&locals)
            .map(|(it, local)| visit(&it.ty, local, names, knowledge_of(variant, it)));
        let pattern = braced(fields, &locals);
        quote!(Self #suffix #pattern => { #(#visits)* })
    };
    let arms: Vec<_> = match &input.data {
        Data::Struct(data) => vec![arm(None, &data.fields)],
        Data::Enum(data) => {
            (data.variants.iter()).map(|variant| arm(Some(variant), &variant.fields)).collect()
        }
        Data::Union(_) => {
            let message = "nothing says which field of a union is in use: use an enum";
            return Err(Error::new_spanned(&input.ident, message));
        }
    };
    let (name, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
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
fn visit(ty: &Type, value: &dyn ToTokens, names: &Names, known: &dyn Knowledge) -> TokenStream {
    let visit = |ty, value: &dyn ToTokens| visit(ty, value, names, known);
    let of_item = |ty| visit(ty, &quote!(__item));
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
    let keys_may_change = |key: &Type| match names_entity(key.to_token_stream()) {
        true => Some(quote!(true)),
        false => known.may_hold_handles(key),
    };
    match ty {
        Type::Group(group) => return visit(&group.elem, value),
        Type::Paren(paren) => return visit(&paren.elem, value),
        Type::Array(array) => return each(&array.elem),
        Type::Slice(slice) => return each(&slice.elem),
        Type::Tuple(tuple) => {
            let locals = bindings(tuple.elems.len());
            let visits = tuple.elems.iter().zip(&locals).map(|(ty, local)| visit(ty, local));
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
                ("HashSet" | "BTreeSet", [item, ..]) => {
                    if let Some(condition) = keys_may_change(item) {
                        let rebuilt = rebuilt(quote!(__item), of_item(item));
                        return quote!(if #condition { #rebuilt });
                    }
                }
                ("HashMap" | "BTreeMap", [key, item, ..]) => {
                    let item = of_item(item);
                    let in_place = quote!(for __item in #value.values_mut() { #item });
                    let Some(condition) = keys_may_change(key) else {
                        return quote!(#keys #in_place);
                    };
                    let key = visit(key, &quote!(__key));
                    let rebuilt = rebuilt(quote!((__key, __item)), quote!(#key #item));
                    return quote!(if #condition { #rebuilt } else { #in_place });
                }
                _ => {}
            }
        }
        _ => {}
    }
    if let Some(statement) = known.visit_leaf(ty, value) {
        return statement;
    }
    match holds_handles {
        // Passing over a container that is not known would lose its handles silently.
        true => quote!(#mapping::map_entities(#value, __map);),
        false => quote!(#keys #internal::Field(#value).map_handles(__map);),
    }
}

/// Types that are known to hold no handle, so that most components get no code for it.
const PLAIN: [&str; 19] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize", "String", "Option", "Vec",
];

/// A statement that has `__declaration` map the handles in a component's fields, if it may have any.
pub fn of_component(input: &DeriveInput, names: &Names) -> Option<TokenStream> {
    let variants = match &input.data {
        Data::Struct(data) => vec![(None, &data.fields)],
        Data::Enum(data) => data.variants.iter().map(|it| (Some(&it.ident), &it.fields)).collect(),
        Data::Union(_) => return None,
    };
    let mut layouts = input.attrs.iter().filter(|attr| attr.path().is_ident("repr"));
    let is_packed = layouts.any(|it| has_name(it.to_token_stream(), &|name| name == "packed"));
    let (internal, mut conditions, mut arms) = (names.item("internal"), Vec::new(), Vec::new());
    let lenient = Lenient(internal.clone());
    for (variant, fields) in variants {
        let variant = variant.iter().collect::<Vec<_>>();
        for (Field { ty, .. }, member) in fields.iter().zip(fields.members()) {
            if !has_name(ty.to_token_stream(), &|name| PLAIN.iter().all(|plain| name != plain)) {
                continue;
            }
            let (condition, visit) = match names_entity(ty.to_token_stream()) {
                true => (quote!(true), visit(ty, &quote!(__field), names, &lenient)),
                false => (
                    quote!(<#internal::Probe<#ty>>::HOLDS_HANDLES),
                    quote!(#internal::Field(__field).map_handles(__map);),
                ),
            };
            conditions.push(condition);
            arms.push(match is_packed {
                // Such a field cannot be borrowed, and only a `Copy` one can be read.
                true if matches!(ty, Type::Path(path) if split_path(path).0 == "Entity") => {
                    quote! {
                        let mut __copy = __value.#member;
                        let __field = &mut __copy;
                        #visit
                        __value.#member = __copy;
                    }
                }
                true => quote!(),
                false => quote! {
                    if let Self #(::#variant)* { #member: __field, .. } = __value { #visit }
                },
            });
        }
    }
    (!arms.is_empty()).then(|| {
        quote! {
            #[allow(unused, irrefutable_let_patterns, clippy::all)]
            let __declaration = if #(#conditions)||* {
                __probe.maps_fields(__declaration, |__value, __map| {
                    use #internal::HasNoHandles as _;
                    if let ::std::option::Option::Some(__value) = __value.downcast_mut::<Self>() {
                        #(#arms)*
                    }
                })
            } else {
                __declaration
            };
        }
    })
}
