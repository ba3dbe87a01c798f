//! `#[derive(MapEntities)]`, and what the other derives do about handles.
//!
//! The code that it writes asks the compiler what each type is, and compiles whatever the answer.
//! Spelling only says how deep to ask.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Field, Fields, Generics, Result, Type, Variant};

use crate::{
    declaration::Role,
    names::Names,
    syntax::{bindings, braced, has_name, is_generic, names_entity, nested_pairs, split_path},
};

/// The mapper for a type, where a derive knows more of it than probing finds.
pub type Known<'a> = &'a dyn Fn(&Type) -> Option<TokenStream>;

const SCALARS: [&str; 18] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize", "str", "String",
];

/// Names under which a container's slots are expected to be its type arguments.
const CONTAINERS: [&str; 8] =
    ["Option", "Box", "Vec", "VecDeque", "HashSet", "BTreeSet", "HashMap", "BTreeMap"];

/// Any other name may be an alias. This is how many slots are tried at each level behind it. Each costs
/// compile time, so only the first two of the first level are followed further, and one of the second.
const BEHIND_AN_ALIAS: [usize; 3] = [6, 3, 2];

/// Writes expressions for the mapper of the type that `__of` stands for.
struct Prober<'a> {
    known: Known<'a>,
    /// Whether a type that is spelled with `Entity` must turn out to hold one.
    is_strict: bool,
    /// Those of the type that is derived for, unless what is spelled may not be what `__of` stands for.
    generics: Option<&'a Generics>,
}

impl Prober<'_> {
    /// `None` if it can have no handles.
    fn mapper(&self, ty: &Type) -> Option<TokenStream> {
        let (name, arguments) = match ty {
            Type::Group(group) => return self.mapper(&group.elem),
            Type::Paren(paren) => return self.mapper(&paren.elem),
            Type::Array(array) => return Some(slot(0, self.mapper(&array.elem)?)),
            Type::Slice(slice) => return Some(slot(0, self.mapper(&slice.elem)?)),
            Type::Tuple(tuple) => {
                let slots = self.slots(tuple.elems.iter());
                return (!slots.is_empty()).then(|| self.checked(ty, nested_pairs(slots.iter())));
            }
            Type::Path(path) => split_path(path),
            Type::Reference(_) | Type::Ptr(_) | Type::BareFn(_) | Type::Never(_) => return None,
            _ => Default::default(),
        };
        if CONTAINERS.contains(&&*name) && !arguments.is_empty() {
            let slots = nested_pairs(self.slots(arguments.into_iter().take(2)).into_iter());
            return Some(self.checked(ty, quote!(__of.own_or(#slots))));
        }
        if SCALARS.contains(&&*name) {
            return None;
        }
        (self.known)(ty).or_else(|| {
            let spelled =
                |n: usize| arguments.get(n).filter(|it| names_entity(it.to_token_stream()));
            let lenient = Prober { is_strict: false, generics: None, ..*self };
            let inner = |n| match spelled(n).filter(|it| !is_entity(it)) {
                Some(argument) => lenient.mapper(argument).unwrap_or(quote!(())),
                None => behind_an_alias(n, 1),
            };
            let count = if name == "Entity" { 0 } else { BEHIND_AN_ALIAS[0] };
            let slots = nested_pairs((0..count).map(|n| slot(n, inner(n))));
            let mapper = match self.can_sense(ty) && name != "Entity" && name != "PhantomData" {
                true => self.sensed(ty, &arguments, slots),
                false => quote!(__of.own_or(#slots)),
            };
            Some(self.checked(ty, mapper))
        })
    }

    /// Whether a constant can name the type.
    fn can_sense(&self, ty: &Type) -> bool {
        self.generics.is_some_and(|generics| {
            let is_outer = |name: &Ident| {
                name == "Self" || generics.lifetimes().any(|it| it.lifetime.ident == *name)
            };
            !is_generic(ty, generics) && !has_name(ty.to_token_stream(), &is_outer)
        })
    }

    /// A mapper that knows whether the type has handles beyond those in `slots`.
    fn sensed(&self, ty: &Type, arguments: &[&Type], slots: TokenStream) -> TokenStream {
        // Otherwise its slots lead to all of its handles, or to none.
        let may_be_mixed = arguments.len() > 1 || names_entity(ty.to_token_stream());
        let lenient = Prober { is_strict: false, ..*self };
        let argument = |ty: &&Type| {
            let mapper = lenient.mapper(ty).filter(|_| may_be_mixed && !is_entity(ty))?;
            Some(quote!({
                let __of = __probing::Of::<#ty>(::std::marker::PhantomData);
                let __mapper = #mapper;
                __probing::Argument(__of, __mapper)
            }))
        };
        let arguments = nested_pairs(arguments.iter().filter_map(argument));
        let traits = quote!(<__probing::Of<#ty>>::UNPIN + <__probing::Of<#ty>>::UNWIND_SAFE);
        quote!(__probing::Sensed::<{
            const fn __without_handles<'__a>() -> u8 where __probing::Switch: __probing::Off<'__a> {
                #traits
            }
            __without_handles() != #traits
        }, _>(__of.own_or((#slots, #arguments))))
    }

    fn slots<'t>(&self, items: impl Iterator<Item = &'t Type>) -> Vec<TokenStream> {
        items.enumerate().filter_map(|(n, item)| Some(slot(n, self.mapper(item)?))).collect()
    }

    fn checked(&self, ty: &Type, mapper: TokenStream) -> TokenStream {
        match self.is_strict && names_entity(ty.to_token_stream()) && !is_entity(ty) {
            true => quote!(__of.insist(#mapper)),
            false => mapper,
        }
    }

    /// A statement that rewrites the handles in `value`, which is a `&mut` of that type.
    fn visit(&self, ty: &Type, value: &dyn ToTokens) -> TokenStream {
        let visit = |mapper| {
            quote!({
                let __of = __probing::Of::<#ty>(::std::marker::PhantomData);
                __of.map(__of.miss_none(#mapper), #value, __map);
            })
        };
        self.mapper(ty).map(visit).unwrap_or_default()
    }
}

fn is_entity(ty: &Type) -> bool {
    matches!(ty, Type::Path(path) if split_path(path).0 == "Entity")
}

fn slot(n: usize, mapper_of_item: TokenStream) -> TokenStream {
    quote!(__of.slot::<#n>().lift({
        let __of = __of.slot::<#n>().item();
        #mapper_of_item
    }))
}

/// The mapper for what lies in the `n`th slot at a level of a type of which nothing is spelled out.
fn behind_an_alias(n: usize, level: usize) -> TokenStream {
    let count = BEHIND_AN_ALIAS.get(level).copied().filter(|_| n + level < 3).unwrap_or(0);
    let slots = nested_pairs((0..count).map(|n| slot(n, behind_an_alias(n, level + 1))));
    quote!(__of.own_or(#slots))
}

fn imports(names: &Names) -> TokenStream {
    let internal = names.item("internal");
    quote!(use #internal::probing::{self as __probing, Absent as _, Collection as _, Foreign as _, Lacking as _};)
}

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    expand_knowing(input, &input.generics, names, &|_, _| &|_| None)
}

pub fn expand_knowing<'a>(
    input: &DeriveInput,
    generics: &Generics,
    names: &Names,
    known_of: &dyn Fn(Option<&Variant>, &Field) -> Known<'a>,
) -> Result<TokenStream> {
    let [mapping, entity, internal] =
        ["MapEntities", "Entity", "internal"].map(|it| names.item(it));
    let arm = |variant: Option<&Variant>, fields: &Fields| {
        let suffix = variant.map(|Variant { ident, .. }| quote!(::#ident));
        let locals = bindings(fields.len());
        let visits = fields.iter().zip(&locals).map(|(field, local)| {
            let known = known_of(variant, field);
            Prober { known, is_strict: true, generics: Some(generics) }.visit(&field.ty, local)
        });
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
    let imports = imports(names);
    let entry = (generics.params.is_empty())
        .then(|| quote!(#internal::inventory::submit! { #internal::LinkedMapping::of::<#name>() }));
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #mapping for #name #arguments #bounds {
            #[allow(unused, unreachable_patterns, clippy::all, clippy::pedantic)]
            fn map_entities(&mut self, __map: &mut dyn ::std::ops::FnMut(#entity) -> #entity) {
                #imports
                match self { #(#arms)* _ => {} }
            }
        }

        #entry
    })
}

/// An expression for the `Findings` about a component or a link's data. It needs `__probe`.
pub fn of_fields(input: &DeriveInput, names: &Names, role: Role) -> TokenStream {
    let variants = match &input.data {
        Data::Struct(data) => vec![(None, &data.fields)],
        Data::Enum(data) => data.variants.iter().map(|it| (Some(&it.ident), &it.fields)).collect(),
        Data::Union(_) => Vec::new(),
    };
    let mut layouts = input.attrs.iter().filter(|attr| attr.path().is_ident("repr"));
    let is_packed = layouts.any(|it| has_name(it.to_token_stream(), &|name| name == "packed"));
    let prober = Prober { known: &|_| None, is_strict: false, generics: Some(&input.generics) };
    let mut probes = Vec::new();
    for (variant, fields) in variants {
        let variant = variant.iter().collect::<Vec<_>>();
        for (Field { ty, .. }, member) in fields.iter().zip(fields.members()) {
            let Some(mapper) = prober.mapper(ty) else { continue };
            // Many a component is never cloned, so that is refused only when it is tried.
            let (field, mut misses) = (member.to_token_stream().to_string(), quote!(misses));
            let visit = match is_packed {
                // Such a field cannot be borrowed, and only a `Copy` one can be read.
                true if is_entity(ty) || is_plain_data(ty) => quote! {
                    let mut __copy = __value.#member;
                    __of.map(__mapper, &mut __copy, __map);
                    __value.#member = __copy;
                },
                true => {
                    misses = quote!(holds);
                    quote!()
                }
                false => quote! {
                    if let Self #(::#variant)* { #member: __field, .. } = __value {
                        __of.map(__mapper, __field, __map);
                    }
                },
            };
            let mapper =
                if role == Role::Relation { quote!(__of.miss_none(#mapper)) } else { mapper };
            probes.push(quote! {
                let __of = __probing::Of::<#ty>(::std::marker::PhantomData);
                let __mapper = #mapper;
                if __of.#misses(&__mapper) {
                    __probing::confess(__any, #field);
                }
                if __of.holds(&__mapper) {
                    match __any.downcast_mut::<Self>() {
                        ::std::option::Option::Some(__value) => { #visit }
                        ::std::option::Option::None => __probing::answer(__any),
                    }
                }
            });
        }
    }
    let (imports, option) = (imports(names), quote!(::std::option::Option));
    // One closure both answers and rewrites, so that each field is probed once.
    let derived = match probes.is_empty() {
        true => quote!(#option::None),
        false => quote!(#option::Some(|__any, __map| { #(#probes)* })),
    };
    quote!({
        #imports
        __probing::findings(__probe.own_mapping(), #derived)
    })
}

/// Whether it is spelled with nothing but handles, scalars, options, tuples and arrays, and so is `Copy`.
fn is_plain_data(ty: &Type) -> bool {
    let is_copy = |name: &Ident| {
        name == "Entity"
            || name == "Option"
            || name != "String" && SCALARS.iter().any(|it| name == it)
    };
    !has_name(ty.to_token_stream(), &|name| !is_copy(name))
}
