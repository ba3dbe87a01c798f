//! Pieces of syntax that several derives read or write.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Data, DeriveInput, Error, Fields, GenericArgument, Generics, PathArguments, Result, Type,
    TypePath,
};

/// The fields of `input`, which must be a struct in order to derive `derive`.
pub fn struct_fields<'a>(input: &'a DeriveInput, derive: &str) -> Result<&'a Fields> {
    let name = &input.ident;
    match &input.data {
        Data::Struct(data) => Ok(&data.fields),
        _ => Err(Error::new_spanned(
            name,
            format!("`{derive}` needs all of its fields at once: make `{name}` a struct"),
        )),
    }
}

/// Names for `count` local variables.
pub fn bindings(count: usize) -> Vec<Ident> {
    (0..count).map(|position| format_ident!("__field{position}")).collect()
}

/// `{ a: x, b: y }` or `{ 0: x, 1: y }`, which builds or matches a struct of any style.
pub fn braced(fields: &Fields, values: &[impl ToTokens]) -> TokenStream {
    let members = fields.members();
    quote!({ #(#members: #values),* })
}

/// `(a, (b, ()))`, as a type, value or pattern. Unlike a flat tuple, it has no longest length.
pub fn nested_pairs(items: impl DoubleEndedIterator<Item = impl ToTokens>) -> TokenStream {
    items.rfold(quote!(()), |tail, head| quote!((#head, #tail)))
}

/// A type's last name, and its arguments if all of them are types.
pub fn split_path(path: &TypePath) -> (String, Vec<&Type>) {
    let Some(last) = path.path.segments.last() else { return Default::default() };
    let arguments = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().map(as_type).collect(),
        _ => None,
    };
    (last.ident.to_string(), arguments.unwrap_or_default())
}

fn as_type(argument: &GenericArgument) -> Option<&Type> {
    if let GenericArgument::Type(ty) = argument { Some(ty) } else { None }
}

/// Whether a type is spelled with `Entity` in it.
pub fn names_entity(tokens: TokenStream) -> bool {
    has_name(tokens, &|name| name == "Entity")
}

/// Whether any name in `tokens` is sought.
pub fn has_name(tokens: TokenStream, is_sought: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => is_sought(&name),
        TokenTree::Group(group) => has_name(group.stream(), is_sought),
        _ => false,
    })
}

/// Whether a type is spelled with one of these type or const parameters in it.
pub fn is_generic(ty: &Type, generics: &Generics) -> bool {
    has_name(ty.to_token_stream(), &|name| {
        generics.type_params().any(|it| it.ident == *name)
            || generics.const_params().any(|it| it.ident == *name)
    })
}
