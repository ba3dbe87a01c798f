//! How generated code reaches the library's items.

use std::env;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    DeriveInput, Error, Ident, LitInt, LitStr, Path, Result, Token, Type, parenthesized,
    parse::Parse,
};

use crate::manifest::{Among, dependency_name};

/// Where the user's crate finds the library.
pub enum Names {
    /// Under this path to `turnstile_ecs`.
    Turnstile(TokenStream),
    /// In the prelude under this path to `specs`.
    Specs(TokenStream),
    /// Among the user's own imports. specs' derives work this way, so they also serve a crate that
    /// gets specs through an engine's re-export.
    InScope,
}

impl Names {
    /// The path in `#[turnstile(crate = "...")]`, or else the dependency's name.
    pub fn turnstile(input: &DeriveInput) -> Result<Self> {
        let stated = Options::of(input)?.root.map(|root| quote!(#root));
        let root = stated.or_else(|| listed_path("turnstile-ecs", Among::All));
        Ok(Self::Turnstile(root.unwrap_or_else(|| quote!(::turnstile_ecs))))
    }

    /// Users of specs' `SystemData` derive import either `World` and `ResourceId`, or `shred`, and a
    /// macro cannot see which. A full path suits both, but only exists if they depend on `specs`.
    pub fn specs_if_listed() -> Self {
        listed_path("specs", Among::Unconditional).map_or(Self::InScope, Self::Specs)
    }

    /// The path of an item in the library's prelude, or of its module `internal`.
    pub fn item(&self, name: &str) -> TokenStream {
        let name = format_ident!("{name}");
        match self {
            Self::Turnstile(root) if name == "internal" => quote!(#root::#name),
            Self::Turnstile(root) | Self::Specs(root) => quote!(#root::prelude::#name),
            Self::InScope => quote!(#name),
        }
    }
}

const FLAGS: [&str; 7] = [
    "left_out_of_clones",
    "rewound",
    "saved",
    "unsaved",
    "outside_simulation",
    "many_targets",
    "acyclic",
];

/// What `#[turnstile(..)]` says.
#[derive(Default)]
pub struct Options {
    root: Option<Path>,
    pub stable_name: Option<LitStr>,
    pub version: Option<LitInt>,
    pub requirements: Vec<Type>,
    pub on_delete: Option<Ident>,
    /// Functions that the declaration passes through.
    pub extensions: Vec<Path>,
    /// Words that each stand for the declaration's method of that name, or for a relation's constant.
    pub flags: Vec<Ident>,
}

impl Options {
    pub fn of(input: &DeriveInput) -> Result<Self> {
        const USAGE: &str = r#"expected the path to Turnstile, as in `#[turnstile(crate = "engine::ecs")]`, a stable name, as in `name = "game.health"`, `requires(A, B)`, `with(function)`, `left_out_of_clones`, `rewound`, `saved`, `version = 2`, `unsaved` or `outside_simulation`. A relation also takes `many_targets`, `acyclic` and `on_delete = DeleteSources`"#;
        let mut options = Self::default();
        for attribute in input.attrs.iter().filter(|attr| attr.path().is_ident("turnstile")) {
            attribute.parse_nested_meta(|option| {
                let explain = |error: Error| Error::new(error.span(), USAGE);
                if let Some(flag) =
                    option.path.get_ident().filter(|it| FLAGS.iter().any(|flag| it == flag))
                {
                    options.flags.push(flag.clone());
                    return Ok(());
                }
                if option.path.is_ident("requires") && option.input.peek(syn::token::Paren) {
                    let list;
                    parenthesized!(list in option.input);
                    options.requirements.extend(list.parse_terminated(Type::parse, Token![,])?);
                    return Ok(());
                }
                if option.path.is_ident("with") && option.input.peek(syn::token::Paren) {
                    let list;
                    parenthesized!(list in option.input);
                    options.extensions.extend(list.parse_terminated(Path::parse, Token![,])?);
                    return Ok(());
                }
                if option.path.is_ident("on_delete") {
                    let policy = option.value().and_then(|value| value.parse()).map_err(explain)?;
                    return match options.on_delete.replace(policy) {
                        Some(_) => Err(option.error("this is given twice: keep one")),
                        None => Ok(()),
                    };
                }
                if option.path.is_ident("version") {
                    let number = option.value().and_then(|value| value.parse()).map_err(explain)?;
                    return match options.version.replace(number) {
                        Some(_) => Err(option.error("this is given twice: keep one")),
                        None => Ok(()),
                    };
                }
                let text: LitStr =
                    option.value().and_then(|value| value.parse()).map_err(explain)?;
                let is_repeated = if option.path.is_ident("crate") {
                    let root = text.parse_with(Path::parse_mod_style).map_err(explain)?;
                    options.root.replace(root).is_some()
                } else if option.path.is_ident("name") && !text.value().is_empty() {
                    options.stable_name.replace(text).is_some()
                } else {
                    return Err(option.error(USAGE));
                };
                if is_repeated {
                    Err(option.error("this is given twice: keep one"))
                } else {
                    Ok(())
                }
            })?;
        }
        Ok(options)
    }
}

pub fn listed_path(package: &str, among: Among) -> Option<TokenStream> {
    let folder = env::var_os("CARGO_MANIFEST_DIR")?;
    let name = dependency_name(folder.as_ref(), package, among)?;
    // Raw, since a dependency may be named like a keyword.
    format!("::r#{}", name.replace('-', "_")).parse().ok()
}
