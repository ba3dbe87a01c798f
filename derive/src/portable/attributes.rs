//! Reads as much of `#[serde(..)]` as the derive needs. serde checks the rest.

use syn::{
    Attribute, Expr, ExprLit, Field, Lit, LitStr, Meta, Token, Variant, punctuated::Punctuated,
};

pub fn of_serde(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("serde"))
}

/// The options in some `#[serde(..)]` attributes.
pub struct SerdeOptions(Vec<Meta>);

impl SerdeOptions {
    pub fn of(attributes: &[Attribute]) -> Self {
        let parse = Punctuated::<Meta, Token![,]>::parse_terminated;
        Self(of_serde(attributes).flat_map(|it| it.parse_args_with(parse)).flatten().collect())
    }

    fn find(&self, name: &str) -> Option<&Meta> {
        self.0.iter().find(|option| option.path().is_ident(name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Whether the option is there without a value.
    pub fn has_bare(&self, name: &str) -> bool {
        matches!(self.find(name), Some(Meta::Path(_)))
    }

    pub fn text(&self, name: &str) -> Option<&LitStr> {
        match &self.find(name)?.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text),
            _ => None,
        }
    }
}

/// The ways in which a field goes through an adapter: those that the user neither skips nor takes over.
pub struct Adapted {
    pub on_write: bool,
    pub on_read: bool,
}

impl Adapted {
    pub fn of(container: &SerdeOptions, variant: Option<&Variant>, field: &Field) -> Self {
        let own = SerdeOptions::of(&field.attrs);
        let outer = SerdeOptions::of(variant.map_or(&[], |variant| &variant.attrs));
        let says = |names: [&str; 4]| names.iter().any(|name| own.has(name) || outer.has(name));
        Self {
            on_write: !says(["skip", "with", "skip_serializing", "serialize_with"])
                && !container.has("into"),
            on_read: !says(["skip", "with", "skip_deserializing", "deserialize_with"])
                && !container.has("from")
                && !container.has("try_from"),
        }
    }

    pub fn at_all(&self) -> bool {
        self.on_write || self.on_read
    }
}
