//! `#[methods]`, for the scene layer's subsystems.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Error, FnArg, GenericParam, ImplItem, ImplItemFn, ItemImpl, LitStr, Pat, Path, Result,
    ReturnType, Type, ext::IdentExt, parse::Parser, parse_quote, spanned::Spanned,
};

use crate::{
    manifest::Among,
    names::listed_path,
    syntax::{has_name, is_generic, split_path},
};

pub fn expand(options: TokenStream, mut block: ItemImpl) -> TokenStream {
    let mut marked = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            let before = function.attrs.len();
            function.attrs.retain(|it| {
                it.meta.require_path_only().map_or(true, |path| !path.is_ident("method"))
            });
            marked.extend((function.attrs.len() < before).then(|| function.clone()));
        }
    }
    // The block stays after an error, or each use of its methods would be one more.
    let listing = list(options, &block, &marked).unwrap_or_else(Error::into_compile_error);
    quote!(#block #listing)
}

fn list(options: TokenStream, block: &ItemImpl, marked: &[ImplItemFn]) -> Result<TokenStream> {
    if marked.is_empty() {
        let message = "mark each method that can be called by name with `#[method]`";
        return Err(Error::new_spanned(&block.self_ty, message));
    }
    let root = root(options)?;
    let lister = Lister { block, support: quote!(#root::generated) };
    let entries =
        marked.iter().map(|function| lister.entry(function)).collect::<Result<Vec<_>>>()?;
    let (support, subsystem) = (&lister.support, &block.self_ty);
    let (parameters, _, bounds) = block.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #root::Methods for #subsystem #bounds {
            #[allow(clippy::all)]
            fn list_methods(__list: &mut ::std::vec::Vec<#support::Method>) {
                #(#entries)*
            }
        }
    })
}

fn root(options: TokenStream) -> Result<TokenStream> {
    let mut stated = None;
    let parser = syn::meta::parser(|option| {
        if !option.path.is_ident("crate") {
            return Err(
                option.error(r#"expected the layer's path, as in `crate = "engine::scene"`"#)
            );
        }
        let path = option.value()?.parse::<LitStr>()?.parse_with(Path::parse_mod_style)?;
        stated = Some(path.into_token_stream());
        Ok(())
    });
    parser.parse2(options)?;
    let root = stated.or_else(|| listed_path("turnstile-scene", Among::All));
    Ok(root.unwrap_or_else(|| quote!(::turnstile_scene)))
}

struct Lister<'a> {
    block: &'a ItemImpl,
    /// The path of the layer's module for generated code.
    support: TokenStream,
}

impl Lister<'_> {
    /// The statement that adds one method to the list.
    fn entry(&self, function: &ImplItemFn) -> Result<TokenStream> {
        check(function)?;
        let (support, name) = (&self.support, &function.sig.ident);
        let (mut parameters, mut readings, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        for input in &function.sig.inputs {
            let FnArg::Typed(input) = input else { continue };
            if matches!(ungrouped(&input.ty), Type::Reference(it) if is_named(&it.elem, "World")) {
                passed.push(quote!(__world));
                continue;
            }
            let Pat::Ident(pattern) = &*input.pat else {
                let message = "give this parameter a plain name, which errors can call it by";
                return Err(Error::new_spanned(&input.pat, message));
            };
            let (position, local) =
                (parameters.len(), format_ident!("__value{}", parameters.len()));
            parameters.push(pattern.ident.unraw().to_string());
            let (ty, is_lent) = owned(&input.ty);
            let read = quote_spanned!(input.ty.span()=> #support::argument);
            readings.push(match self.carrier(&ty) {
                Some(carrier) => {
                    quote!(let #local = { #carrier #read::<__Carrier>(__arguments, #position)?.0 };)
                }
                None => quote!(let #local = #read::<#ty>(__arguments, #position)?;),
            });
            passed.push(if is_lent { quote!(&#local) } else { quote!(#local) });
        }
        let call = quote!(Self::#name(#support::receiver::<Self>(__subsystem), #(#passed),*));
        let result = self.result(&function.sig.output, call);
        let gates = function.attrs.iter().filter(|it| it.path().is_ident("cfg"));
        let name = name.unraw().to_string();
        Ok(quote! {
            #(#gates)*
            __list.push(#support::Method {
                name: #name,
                parameters: &[#(#parameters),*],
                call: |__subsystem, __world, __arguments| {
                    #(#readings)*
                    #result
                },
            });
        })
    }

    /// Makes the call, and turns what it returns into a value.
    fn result(&self, output: &ReturnType, mut call: TokenStream) -> TokenStream {
        let (support, unit) = (&self.support, parse_quote!(()));
        let mut returned = if let ReturnType::Type(_, ty) = output { ungrouped(ty) } else { &unit };
        if let Type::Path(path) = returned
            && let (name, arguments) = split_path(path)
            && name == "Result"
        {
            call = quote!(#call.map_err(#support::failure)?);
            returned = arguments.first().copied().unwrap_or(&unit);
        }
        let (ty, is_lent) = owned(returned);
        if is_lent {
            call = quote!(::std::borrow::ToOwned::to_owned(#call));
        }
        match self.carrier(&ty) {
            Some(carrier) => quote!(#carrier #support::result(&__Carrier(#call))),
            None => quote!(#support::result::<#ty>(&#call)),
        }
    }

    /// A newtype that takes `ty` to and from a value, if it may need one: `Vec<Entity>` is
    /// only portable as a field of a type that derives the trait.
    fn carrier(&self, ty: &Type) -> Option<TokenStream> {
        let support = &self.support;
        let is_plain = match ty {
            Type::Path(path) => split_path(path).1.is_empty(),
            Type::Tuple(tuple) => tuple.elems.is_empty(),
            _ => false,
        };
        // An inner item cannot name these.
        let is_out_of_reach = is_generic(ty, &self.block.generics)
            || has_name(ty.to_token_stream(), &|name| name == "Self");
        if is_plain || is_out_of_reach {
            return None;
        }
        let ecs = quote!(#support::ecs).to_string();
        Some(quote! {
            #[derive(#support::ecs::Portable)]
            #[turnstile(crate = #ecs)]
            struct __Carrier(#ty);
        })
    }
}

fn check(function: &ImplItemFn) -> Result<()> {
    let signature = &function.sig;
    let is_lifetime = |it: &GenericParam| matches!(it, GenericParam::Lifetime(_));
    let lends_mutably = |input: &FnArg| {
        matches!(input, FnArg::Typed(it) if matches!(ungrouped(&it.ty),
            Type::Reference(it) if it.mutability.is_some() && !is_named(&it.elem, "World")))
    };
    let message = if signature.receiver().is_none_or(|it| !matches!(*it.ty, Type::Reference(_))) {
        "a method that is called by name takes `&self` or `&mut self`"
    } else if !signature.generics.params.iter().all(is_lifetime) {
        "a method that is called by name cannot be generic: take a `Value`"
    } else if signature.asyncness.is_some() || signature.unsafety.is_some() {
        "a method that is called by name cannot be `async` or `unsafe`"
    } else if signature.inputs.iter().any(lends_mutably) {
        "the caller would not see a change to an argument: take it by value, and return it"
    } else {
        return Ok(());
    };
    Err(Error::new_spanned(signature, message))
}

/// Looks through the invisible brackets around a type that came from a macro.
fn ungrouped(ty: &Type) -> &Type {
    if let Type::Group(group) = ty { ungrouped(&group.elem) } else { ty }
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ungrouped(ty), Type::Path(path) if split_path(path).0 == name)
}

/// The type that holds what `ty` may only borrow, and whether it does.
fn owned(ty: &Type) -> (Type, bool) {
    let Type::Reference(reference) = ungrouped(ty) else { return (ungrouped(ty).clone(), false) };
    let owner = match ungrouped(&reference.elem) {
        Type::Slice(syn::TypeSlice { elem, .. }) => parse_quote!(::std::vec::Vec<#elem>),
        text if is_named(text, "str") => parse_quote!(::std::string::String),
        other => other.clone(),
    };
    (owner, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misuse_is_answered_with_the_remedy() {
        let cases = [
            (
                quote!(
                    fn play(&self) {}
                ),
                "with `#[method]`",
            ),
            (
                quote!(
                    #[method]
                    fn new() {}
                ),
                "takes `&self`",
            ),
            (
                quote!(
                    #[method]
                    fn close(self) {}
                ),
                "takes `&self`",
            ),
            (
                quote!(
                    #[method]
                    fn play<T>(&self, sound: T) {}
                ),
                "take a `Value`",
            ),
            (
                quote!(
                    #[method]
                    async fn play(&self) {}
                ),
                "cannot be `async`",
            ),
            (
                quote!(
                    #[method]
                    fn fill(&self, list: &mut Vec<u8>) {}
                ),
                "return it",
            ),
            (
                quote!(
                    #[method]
                    fn pan(&self, (x, y): (f32, f32)) {}
                ),
                "a plain name",
            ),
        ];
        for (function, advice) in cases {
            let expanded = expand(quote!(), parse_quote!(impl Audio { #function })).to_string();
            assert!(expanded.contains(advice), "{expanded}");
        }
    }
}
