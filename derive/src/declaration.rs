//! What `#[turnstile(..)]` declares of a type, and the derives of the roles other than a component's.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, Error, Ident, LitStr, Result, ext::IdentExt};

use crate::{
    mapping,
    names::{Names, Options},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Component,
    Resource,
    Event,
    Relation,
    State,
    Local,
}

/// A type's options, checked against its role.
pub struct Declared {
    pub options: Options,
    saved: Option<Ident>,
    constants: Vec<Ident>,
}

impl Declared {
    pub fn of(input: &DeriveInput, role: Role) -> Result<Self> {
        let mut options = Options::of(input)?;
        let Options { flags, stable_name, requirements, on_delete, .. } = &mut options;
        let saved = flags.extract_if(.., |flag| flag == "saved").last();
        if let Some(flag) = &saved {
            let own_name = || LitStr::new(&input.ident.unraw().to_string(), flag.span());
            stable_name.get_or_insert_with(own_name);
        }
        let constants: Vec<_> =
            flags.extract_if(.., |flag| flag == "many_targets" || flag == "acyclic").collect();
        let only_for = |owner, noun, option: Option<&dyn ToTokens>| match option {
            Some(option) if role != owner => {
                Err(Error::new_spanned(option, format!("only a {noun} takes this: remove it")))
            }
            _ => Ok(()),
        };
        let of_clones = flags.iter().find(|flag| *flag == "left_out_of_clones");
        only_for(Role::Component, "component", of_clones.map(|it| it as _))?;
        only_for(Role::Component, "component", requirements.first().map(|it| it as _))?;
        only_for(
            Role::Relation,
            "relation",
            constants.first().or(on_delete.as_ref()).map(|it| it as _),
        )?;
        if let Some(name) = stable_name.as_ref().filter(|_| !input.generics.params.is_empty()) {
            let message = "a stable name stands for one type, so a generic type cannot have one: \
                           name a type that wraps each instance";
            return Err(Error::new_spanned(name, message));
        }
        Ok(Self { options, saved, constants })
    }

    fn is_empty(&self) -> bool {
        let Options { stable_name, version, extensions, flags, .. } = &self.options;
        stable_name.is_none() && version.is_none() && extensions.is_empty() && flags.is_empty()
    }

    /// Statements that take `__declaration`, and end with what has become of it.
    pub fn steps(&self, names: &Names) -> TokenStream {
        let Options { stable_name, version, requirements, extensions, flags, .. } = &self.options;
        let saved = self.saved.as_ref().map(|flag| quote!(.#flag(#stable_name)));
        let (stable_name, version) = (stable_name.iter(), version.iter());
        let internal = names.item("internal");
        let comparison = flags.iter().any(|flag| flag == "rewound").then(|| {
            quote! {
                #[allow(unused_imports)]
                use #internal::Incomparable as _;
                let __declaration = #internal::Comparison::of(&__declaration).if_partial_eq(__declaration);
            }
        });
        quote! {
            #comparison
            let __declaration = __declaration
                #(.stable_name(#stable_name))*
                #(.requires::<#requirements>())*
                #(.#flags())*
                #saved
                #(.version(#version))*;
            #(let __declaration = #extensions(__declaration);)*
            __declaration
        }
    }
}

/// A statement that has an edit by name keep the skipped fields of a saved type.
pub fn keeping_hidden(input: &DeriveInput, names: &Names, declared: &Declared) -> TokenStream {
    let (name, internal) = (&input.ident, names.item("internal"));
    let steps =
        declared.saved.as_ref().and_then(|_| crate::portable::keep_hidden(input, &internal));
    let Some(steps) = steps else { return quote!() };
    quote! {
        #[allow(unused_imports)]
        use #internal::Opaque as _;
        let __declaration = __declaration.keeping_hidden(#internal::Hidden {
            keep: |__new, __old, __keeping| {
                let __both = __new.downcast_mut::<#name>().zip(__old.downcast_mut::<#name>());
                if let ::std::option::Option::Some((__new, __old)) = __both { #steps }
            },
            looks: #internal::Looks::<#name>(::std::marker::PhantomData).if_debug(),
        });
    }
}

/// Leaves an entry with the linker. `entry` calls a constructor of `Linked`.
pub fn link(names: &Names, entry: TokenStream) -> TokenStream {
    let internal = names.item("internal");
    quote!(#internal::inventory::submit! { #internal::Linked::#entry })
}

/// `#[derive(Resource)]`, `Event`, `Relation`, `States` and `Local`.
pub fn expand(input: &DeriveInput, names: &Names, role: Role) -> Result<TokenStream> {
    let (declared, name) = (Declared::of(input, role)?, &input.ident);
    let (internal, state) = (names.item("internal"), names.item("State"));
    let mut code =
        if role == Role::Relation { relation(input, names, &declared) } else { quote!() };
    if declared.is_empty() {
        return Ok(code);
    }
    let (constructor, subject, marker, call) = match role {
        Role::Event => (quote!(event), quote!(#name), quote!(AsEvent), "event"),
        Role::Relation => (quote!(relation), quote!(#name), quote!(AsRelation), "relation"),
        Role::State => (quote!(state), quote!(#state<#name>), quote!(AsResource), "resource"),
        Role::Local => (quote!(local), quote!(#name), quote!(AsLocal), "local"),
        _ => (quote!(resource), quote!(#name), quote!(AsResource), "resource"),
    };
    if !input.generics.params.is_empty() {
        let message = format!(
            "a derive cannot know the instances of a generic type: declare each with `world.declare_{call}`"
        );
        return Err(Error::new_spanned(&input.generics, message));
    }
    let declare = |subject, marker, steps, entry| {
        let declaration = quote!(#internal::Declaration<#subject, #internal::#marker>);
        let entry = link(names, entry);
        quote! {
            const _: () = {
                enum __Attributes {}

                impl #internal::Attributes<#subject, #internal::#marker> for __Attributes {
                    fn declare(__declaration: #declaration) -> #declaration { #steps }
                }

                #entry
            };
        }
    };
    let entry = quote!(#constructor::<#name, __Attributes>());
    let keeping = (role == Role::Resource).then(|| keeping_hidden(input, names, &declared));
    let steps = declared.steps(names);
    code.extend(declare(subject, marker, quote!(#keeping #steps), entry));
    // The entities that go with a state are saved with it.
    if let (Role::State, Some(saved), Some(own)) =
        (role, &declared.saved, &declared.options.stable_name)
    {
        let (scoped, text) = (names.item("DeleteOnExit"), format!("DeleteOnExit<{}>", own.value()));
        let version = declared.options.version.iter();
        let steps = quote!(__declaration.#saved(#text) #(.version(#version))*);
        let entry = quote!(wrapper::<#scoped<#name>, __Attributes>());
        code.extend(declare(quote!(#scoped<#name>), quote!(AsComponent), steps, entry));
    }
    Ok(code)
}

fn relation(input: &DeriveInput, names: &Names, declared: &Declared) -> TokenStream {
    let (name, [relation, internal]) =
        (&input.ident, ["Relation", "internal"].map(|it| names.item(it)));
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let constants =
        declared.constants.iter().map(|it| format_ident!("{}", it.to_string().to_uppercase()));
    let (on_delete, fields) =
        (declared.options.on_delete.iter(), mapping::of_fields(input, names, Role::Relation));
    quote! {
        #[automatically_derived]
        impl #parameters #relation for #name #arguments #bounds {
            #(const #constants: bool = true;)*
            #(const ON_DELETE: #internal::OnDelete = #internal::OnDelete::#on_delete;)*

            #[allow(unused, irrefutable_let_patterns, clippy::all, clippy::pedantic)]
            fn mapping() -> ::std::option::Option<#internal::MapHandles> {
                use #internal::Otherwise as _;
                let __probe = #internal::Probe::<Self>(::std::marker::PhantomData);
                let __findings = #fields;
                __findings.map
            }
        }
    }
}
