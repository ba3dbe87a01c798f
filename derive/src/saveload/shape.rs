//! Reaches the entities inside a field's containers.
//!
//! `Vec<Entity>` cannot implement `ConvertSaveload`, as that would overlap with the impl for all
//! serializable types. So the derive reads the field's type, and converts item by item.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Expr, Result, Type};

use crate::syntax::{bindings, names_entity, split_path};

/// A field's type, as far as conversion cares.
pub enum Shape {
    /// Implements `ConvertSaveload`.
    Leaf(Box<Type>),
    /// Is saved as it is.
    Verbatim(Box<Type>),
    Optional(Box<Shape>),
    Boxed(Box<Shape>),
    Array(Box<Shape>, Box<Expr>),
    Tuple(Vec<Shape>),
    /// A list or a set, saved as a list.
    List(Box<Shape>),
    /// Saved as a list of pairs, since JSON cannot take a marker as a key.
    Map(Box<Shape>, Box<Shape>),
}

impl Shape {
    pub fn of(ty: &Type) -> Result<Self> {
        let inner = |ty| Self::of(ty).map(Box::new);
        Ok(match ty {
            Type::Group(group) => Self::of(&group.elem)?,
            Type::Paren(paren) => Self::of(&paren.elem)?,
            Type::Array(array) => Self::Array(inner(&array.elem)?, Box::new(array.len.clone())),
            Type::Tuple(tuple) => {
                Self::Tuple(tuple.elems.iter().map(Self::of).collect::<Result<_>>()?)
            }
            Type::Path(path) => {
                let (container, arguments) = split_path(path);
                // Without entities these stay whole, which keeps the bytes that specs writes.
                let entities = names_entity(path.to_token_stream());
                match (container.as_str(), arguments.as_slice()) {
                    ("Option", [item]) => Self::Optional(inner(item)?),
                    ("Vec" | "VecDeque", [item]) => Self::List(inner(item)?),
                    ("Box", [Type::Slice(slice)]) if entities => Self::List(inner(&slice.elem)?),
                    ("Box", [item]) if entities => Self::Boxed(inner(item)?),
                    ("HashSet" | "BTreeSet", [item, ..]) if entities => Self::List(inner(item)?),
                    ("HashMap" | "BTreeMap", [key, value, ..]) if entities => {
                        Self::Map(inner(key)?, inner(value)?)
                    }
                    _ => Self::Leaf(Box::new(ty.clone())),
                }
            }
            Type::Macro(_) => Self::Leaf(Box::new(ty.clone())),
            _ => return Err(Error::new_spanned(ty, "this cannot be loaded: use an owned type")),
        })
    }

    /// Whether the saved type depends on the marker's.
    pub fn is_converted(&self) -> bool {
        match self {
            Self::Verbatim(_) => false,
            Self::Leaf(_) | Self::Map(..) => true,
            Self::Tuple(items) => items.iter().any(Self::is_converted),
            Self::Optional(item) | Self::Boxed(item) | Self::Array(item, _) | Self::List(item) => {
                item.is_converted()
            }
        }
    }

    /// The type in a save. `convert` is the trait, with its marker argument.
    pub fn saved_type(&self, convert: &TokenStream) -> TokenStream {
        let saved = |shape: &Self| shape.saved_type(convert);
        let within = |container, item| quote!(#container<#item>);
        match self {
            Self::Leaf(ty) => quote!(<#ty as #convert>::Data),
            Self::Verbatim(ty) => quote!(#ty),
            Self::Optional(item) => within(quote!(::std::option::Option), saved(item)),
            Self::Boxed(item) => within(quote!(::std::boxed::Box), saved(item)),
            Self::List(item) => within(quote!(::std::vec::Vec), saved(item)),
            Self::Map(key, value) => {
                let (key, value) = (saved(key), saved(value));
                quote!(::std::vec::Vec<(#key, #value)>)
            }
            Self::Array(item, length) => {
                let item = saved(item);
                quote!([#item; #length])
            }
            Self::Tuple(items) => {
                let items = items.iter().map(saved);
                quote!((#(#items,)*))
            }
        }
    }

    /// An expression that converts `value`: a reference when saving, and owned when loading.
    pub fn converted(&self, value: &dyn ToTokens, way: Way, convert: &TokenStream) -> TokenStream {
        let of_item = |shape: &Self| shape.converted(&quote!(__item), way, convert);
        let collected = |pattern, item| {
            quote!(::std::iter::Iterator::collect(::std::iter::Iterator::map(
                ::std::iter::IntoIterator::into_iter(#value),
                |#pattern| #item,
            )))
        };
        match (self, way) {
            (Self::Leaf(ty), _) => {
                let method =
                    if way == Way::Save { quote!(convert_into) } else { quote!(convert_from) };
                quote!(match <#ty as #convert>::#method(#value, &mut *__ids) {
                    ::std::result::Result::Ok(__done) => __done,
                    ::std::result::Result::Err(__error) => {
                        match ::std::convert::Into::<::std::convert::Infallible>::into(__error) {}
                    }
                })
            }
            (Self::Verbatim(_), Way::Save) => quote!(::std::clone::Clone::clone(#value)),
            (Self::Verbatim(_), Way::Load) => quote!(#value),
            (Self::Optional(item) | Self::Array(item, _), _) => {
                let borrow = match (self, way) {
                    (_, Way::Load) => quote!(),
                    (Self::Optional(_), Way::Save) => quote!(.as_ref()),
                    (_, Way::Save) => quote!(.each_ref()),
                };
                let item = of_item(item);
                quote!(#value #borrow.map(|__item| #item))
            }
            (Self::Boxed(item), _) => {
                let unbox = if way == Way::Save { quote!(&**) } else { quote!(*) };
                let item = of_item(item);
                quote!({ let __item = #unbox #value; ::std::boxed::Box::new(#item) })
            }
            (Self::List(item), _) => collected(quote!(__item), of_item(item)),
            (Self::Map(key, entry), _) => {
                let (key, entry) = (key.converted(&quote!(__key), way, convert), of_item(entry));
                collected(quote!((__key, __item)), quote!((#key, #entry)))
            }
            (Self::Tuple(items), _) => {
                let locals = bindings(items.len());
                let items = items.iter().zip(&locals).map(|(i, l)| i.converted(l, way, convert));
                quote!({ let (#(#locals,)*) = #value; (#(#items,)*) })
            }
        }
    }
}

/// The direction of a conversion.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Save,
    Load,
}
