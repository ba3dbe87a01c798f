//! How generated code reaches the library's items.

use std::{env, fs, path::Path};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// Where the user's crate finds the library.
#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    /// Under `::turnstile_ecs`.
    Turnstile,
    /// Under `::specs::prelude`.
    Specs,
    /// Among the user's own imports. specs' derives work this way, so they also serve a crate that
    /// has renamed specs, or gets it through an engine's re-export.
    InScope,
}

impl Names {
    /// Users of specs' `SystemData` derive import either `World` and `ResourceId`, or `shred`, and a
    /// macro cannot see which. A full path suits both, but only exists if they depend on `specs`.
    pub fn specs_if_listed() -> Self {
        let folder = env::var_os("CARGO_MANIFEST_DIR");
        let manifest =
            folder.and_then(|f| fs::read_to_string(Path::new(&f).join("Cargo.toml")).ok());
        if manifest.is_some_and(|text| lists_specs(&text)) { Self::Specs } else { Self::InScope }
    }

    /// The path of an item in the library's root.
    pub fn item(self, name: &str) -> TokenStream {
        let name = format_ident!("{name}");
        match self {
            Self::Turnstile => quote!(::turnstile_ecs::#name),
            Self::Specs => quote!(::specs::prelude::#name),
            Self::InScope => quote!(#name),
        }
    }
}

/// A spelling that this misses costs only the fallback to the user's imports.
fn lists_specs(manifest: &str) -> bool {
    let mut table = "";
    manifest.lines().map(str::trim).any(|line| {
        if line.starts_with('[') {
            table = line;
        }
        let key = line.split([' ', '=', '.']).next();
        let entry = table == "[dependencies]" && key == Some("specs") && !line.contains("optional");
        entry || line == "[dependencies.specs]"
    })
}

#[cfg(test)]
mod tests {
    use super::lists_specs;

    #[test]
    fn only_a_plain_dependency_called_specs_counts() {
        assert!(lists_specs("[dependencies]\nlog = '0.4'\nspecs = '0.20'"));
        assert!(lists_specs("[dependencies]\r\nspecs.workspace = true\r\n"));
        assert!(lists_specs("[dependencies.specs]\nversion = '0.20'"));
        assert!(!lists_specs("[dependencies]\nspecs-derive = '0.4'\necs = { package = 'specs' }"));
        assert!(!lists_specs("[dependencies]\n[patch.crates-io]\nspecs = { path = 'x' }"));
        assert!(!lists_specs("[dev-dependencies]\nspecs = '0.20'"));
    }
}
