//! Chooses the adapter that takes serde through a field's containers.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Type;

use crate::syntax::split_path;

/// The longest tuple that serde takes.
const LONGEST_TUPLE: usize = 16;

/// The adapter for `ty`, out of `module`. Adds the types that must be `Portable` to `leaves`.
pub fn adapter<'a>(ty: &'a Type, module: &TokenStream, leaves: &mut Vec<&'a Type>) -> TokenStream {
    let mut of = |ty| adapter(ty, module, leaves);
    let (name, items) = match ty {
        Type::Group(group) => return of(&group.elem),
        Type::Paren(paren) => return of(&paren.elem),
        Type::Tuple(tuple) if (1..=LONGEST_TUPLE).contains(&tuple.elems.len()) => {
            let items = tuple.elems.iter().map(of);
            return quote!((#(#items,)*));
        }
        Type::Array(array) => (quote!(Array), vec![&*array.elem]),
        Type::Path(path) => {
            let (container, arguments) = split_path(path);
            match (container.as_str(), arguments.as_slice()) {
                ("Option", &[item]) => (quote!(Optional), vec![item]),
                ("Box", [Type::Slice(slice)]) => (quote!(List), vec![&*slice.elem]),
                ("Box", &[item]) if !is_unsized(item) => (quote!(Boxed), vec![item]),
                ("Vec" | "VecDeque" | "BTreeSet", &[item]) => (quote!(List), vec![item]),
                ("HashSet", &[item, ..]) => (quote!(HashedSet), vec![item]),
                ("BTreeMap", &[key, item]) => (quote!(Map), vec![key, item]),
                ("HashMap", &[key, item, ..]) => (quote!(HashedMap), vec![key, item]),
                _ => Default::default(),
            }
        }
        _ => Default::default(),
    };
    if items.is_empty() {
        leaves.push(ty);
        return quote!(#module::Leaf);
    }
    let items = items.into_iter().map(of);
    quote!(#module::#name<#(#items),*>)
}

/// The types within `ty`'s containers.
pub fn leaves(ty: &Type) -> Vec<&Type> {
    let mut leaves = Vec::new();
    adapter(ty, &TokenStream::new(), &mut leaves);
    leaves
}

pub fn is_option(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_option(&group.elem),
        Type::Path(path) => split_path(path).0 == "Option",
        _ => false,
    }
}

fn is_unsized(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_unsized(&group.elem),
        Type::Path(path) => {
            ["str", "CStr", "OsStr"].contains(&&*split_path(path).0)
            // A `Path` of the user's own is more likely than std's, unless it is spelled in full.
            || path.path.segments.iter().map(|it| &it.ident).eq(["std", "path", "Path"])
        }
        Type::TraitObject(_) => true,
        _ => false,
    }
}
