//! `#[derive(Param)]`.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Error, GenericParam, Result, parse_quote};

use crate::{
    names::Names,
    syntax::{bindings, braced, nested_pairs, struct_fields},
};

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let name = &input.ident;
    let fields = struct_fields(input, "Param")?;
    if let Some(second) = input.generics.lifetimes().nth(1) {
        let message = "a parameter borrows from one world: use one lifetime for every field";
        return Err(Error::new_spanned(second, message));
    }
    let borrow = input.generics.lifetimes().next().map(|first| &first.lifetime.ident);
    let [param, world, internal] = ["Param", "World", "internal"].map(|item| names.item(item));

    let mut generics = input.generics.clone();
    for ty in input.generics.type_params().map(|ty| &ty.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: 'static));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let item_arguments = rename_lifetime(&arguments, borrow, "__w");

    // The state outlives every borrow of the world, so it is declared without the lifetime.
    let lasting = |tokens: &dyn ToTokens| rename_lifetime(tokens, borrow, "static");
    let mut state_generics = generics.clone();
    let kept = generics.params.iter().filter(|p| !matches!(p, GenericParam::Lifetime(_)));
    state_generics.params = kept.cloned().collect();
    let (state_parameters, state_arguments, _) = state_generics.split_for_impl();
    let (state_parameters, state_bounds) = (lasting(&state_parameters), lasting(&bounds));
    let owner = lasting(&quote!(#name #arguments));
    let inner = lasting(&nested_pairs(fields.iter().map(|field| &field.ty)));
    let inner = quote!(<#inner as #param>);

    // Under a binder, a bound that fails leaves the impl out, where it would otherwise be an error.
    let (mut reading, all) = (generics.clone(), nested_pairs(fields.iter().map(|field| &field.ty)));
    let reading = reading.make_where_clause();
    reading.predicates.push(parse_quote!(for<'__any> #all: #internal::OnlyReads));

    let locals = bindings(fields.len());
    let (pattern, built) = (nested_pairs(locals.iter()), braced(fields, &locals));

    Ok(quote! {
        const _: () = {
            // The wrapper keeps the fields' types, which may be private, out of a public impl.
            #[doc(hidden)]
            #[allow(private_bounds)]
            pub struct __State #state_parameters (
                #inner::State,
                ::std::marker::PhantomData<fn() -> #owner>,
            ) #state_bounds;

            #[automatically_derived]
            impl #state_parameters ::std::default::Default for __State #state_arguments
            #state_bounds
            {
                fn default() -> Self {
                    Self(::std::default::Default::default(), ::std::marker::PhantomData)
                }
            }

            #[automatically_derived]
            impl #parameters #internal::OnlyReads for #name #arguments #reading {}

            #[automatically_derived]
            impl #parameters #param for #name #arguments #bounds {
                type State = __State #state_arguments;
                type Item<'__w> = #name #item_arguments;

                fn declare(__uses: &mut #internal::Uses) {
                    #inner::declare(__uses);
                }

                fn init(__state: &mut Self::State, __world: &mut #world) {
                    #inner::init(&mut __state.0, __world);
                }

                #[inline]
                fn fetch<'__w>(
                    __state: &'__w mut Self::State,
                    __scope: #internal::Scope<'__w>,
                ) -> Self::Item<'__w> {
                    let #pattern = #inner::fetch(&mut __state.0, __scope);
                    #name #built
                }

                #[inline]
                fn parts(
                    __state: &mut Self::State,
                    __visit: &mut impl ::std::ops::FnMut(#internal::Part<'_>),
                ) {
                    #inner::parts(&mut __state.0, __visit);
                }
            }
        };
    })
}

fn rename_lifetime(tokens: &dyn ToTokens, from: Option<&Ident>, to: &str) -> TokenStream {
    let mut after_tick = false;
    let rename = |token| {
        let is_tick = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        let in_lifetime = std::mem::replace(&mut after_tick, is_tick);
        match token {
            TokenTree::Ident(name) if in_lifetime && Some(&name) == from => {
                Ident::new(to, name.span()).into()
            }
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), rename_lifetime(&group.stream(), from, to)).into()
            }
            other => other,
        }
    };
    tokens.to_token_stream().into_iter().map(rename).collect()
}
