//! The tags of a written [`Value`](super::Value).

use serde::Deserialize;

/// Tags each value in a binary format. Saves hold these positions and names, so neither may change.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(variant_identifier)]
pub enum Kind {
    Unit,
    Bool,
    Signed,
    Unsigned,
    Wide,
    Float,
    String,
    Bytes,
    Entity,
    List,
    Map,
    Variant,
    Some,
}

impl Kind {
    pub const NAMES: &[&str] = &[
        "Unit", "Bool", "Signed", "Unsigned", "Wide", "Float", "String", "Bytes", "Entity", "List",
        "Map", "Variant", "Some",
    ];

    /// The keys that tag a value in a text format, where it has no plain form.
    const KEYS: [(Self, &str); 7] = [
        (Self::Wide, "$integer"),
        (Self::Float, "$float"),
        (Self::Bytes, "$bytes"),
        (Self::Entity, "$entity"),
        (Self::Map, "$map"),
        (Self::Variant, "$variant"),
        (Self::Some, "$some"),
    ];

    pub fn of_key(key: &str) -> Option<Self> {
        Self::KEYS.into_iter().find_map(|(kind, known)| (known == key).then_some(kind))
    }

    pub fn key(self) -> Option<&'static str> {
        Self::KEYS.into_iter().find_map(|(kind, key)| (kind == self).then_some(key))
    }
}
