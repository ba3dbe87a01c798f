//! How generated code reaches the library's items.

use std::env;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Error, LitStr, Path, Result};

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
        let root = stated_path(input)?.or_else(|| listed_path("turnstile-ecs", Among::All));
        Ok(Self::Turnstile(root.unwrap_or_else(|| quote!(::turnstile_ecs))))
    }

    /// Users of specs' `SystemData` derive import either `World` and `ResourceId`, or `shred`, and a
    /// macro cannot see which. A full path suits both, but only exists if they depend on `specs`.
    pub fn specs_if_listed() -> Self {
        listed_path("specs", Among::Unconditional).map_or(Self::InScope, Self::Specs)
    }

    /// The path of an item in the library's root.
    pub fn item(&self, name: &str) -> TokenStream {
        let name = format_ident!("{name}");
        match self {
            Self::Turnstile(root) => quote!(#root::#name),
            Self::Specs(root) => quote!(#root::prelude::#name),
            Self::InScope => quote!(#name),
        }
    }
}

fn stated_path(input: &DeriveInput) -> Result<Option<TokenStream>> {
    const USAGE: &str = r#"expected the path to Turnstile: `#[turnstile(crate = "engine::ecs")]`"#;
    let mut stated = None;
    for attribute in input.attrs.iter().filter(|attr| attr.path().is_ident("turnstile")) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("crate") {
                return Err(option.error(USAGE));
            }
            let text = option.value().and_then(|value| value.parse::<LitStr>());
            let path = text.and_then(|text| text.parse_with(Path::parse_mod_style));
            let path = path.map_err(|error| Error::new(error.span(), USAGE))?;
            match stated.replace(quote!(#path)) {
                Some(_) => Err(option.error("the path to Turnstile is given twice: keep one")),
                None => Ok(()),
            }
        })?;
    }
    Ok(stated)
}

fn listed_path(package: &str, among: Among) -> Option<TokenStream> {
    let folder = env::var_os("CARGO_MANIFEST_DIR")?;
    let name = dependency_name(folder.as_ref(), package, among)?;
    // Raw, since a dependency may be named like a keyword.
    format!("::r#{}", name.replace('-', "_")).parse().ok()
}
