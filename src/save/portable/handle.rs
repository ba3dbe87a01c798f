//! How a handle is written: `"12v3"` in text, and otherwise its index and its generation.

use std::{convert::Infallible, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, SeqAccess, Unexpected, Visitor},
};

use super::{Portable, Value, handover};
use crate::entity::handle::Entity;

impl Portable for Entity {
    const MAY_HOLD_HANDLES: bool = true;

    #[inline]
    fn serialize_portable<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            (self.id(), self.generation().id()).serialize(serializer)
        } else if handover::is_offered(|| serializer.is_human_readable()) {
            handover::send(Value::Entity(*self), serializer)
        } else {
            serializer.collect_str(&HandleText(*self))
        }
    }

    #[inline]
    fn deserialize_portable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            // Any form, since serde's buffer for untagged enums claims to be text in every format.
            true => deserializer.deserialize_any(HandleVisitor),
            false => deserializer.deserialize_tuple(2, HandleVisitor),
        }
    }

    fn map_portable(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }
}

/// Displays a handle as `12v3`.
pub(crate) struct HandleText(pub Entity);

impl HandleText {
    pub fn parse<E: Error>(text: &str) -> Result<Entity, E> {
        let numbers = text
            .split_once('v')
            .and_then(|(index, generation)| Some((index.parse().ok()?, generation.parse().ok()?)));
        let (index, generation) =
            numbers.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &HandleVisitor))?;
        checked(index, generation)
    }
}

impl fmt::Display for HandleText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.0.id(), self.0.generation().id())
    }
}

#[inline]
fn checked<E: Error>(index: u32, generation: i32) -> Result<Entity, E> {
    match generation {
        0 => Err(E::custom(format_args!("{index}v0 is no handle: generations count from 1"))),
        _ => Ok(Entity::new(index, generation)),
    }
}

struct HandleVisitor;

impl<'de> Visitor<'de> for HandleVisitor {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a handle such as \"12v3\": an index and a generation, of 32 bits each")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Entity, E> {
        HandleText::parse(text)
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Entity, A::Error> {
        let index = parts.next_element()?.ok_or_else(|| Error::invalid_length(0, &self))?;
        checked(index, parts.next_element()?.ok_or_else(|| Error::invalid_length(1, &self))?)
    }
}

/// Nothing implements it. serde's traits ask for it, so that their derives fail with the remedy.
#[diagnostic::on_unimplemented(
    message = "an `Entity` is not saved or sent through serde's own traits",
    label = "this holds an `Entity`",
    note = "derive `Portable` in place of `Serialize` and `Deserialize`, so that a load can rewrite the handle",
    note = "with specs' `saveload`, derive `ConvertSaveload`; or leave the field out with `#[serde(skip)]`"
)]
pub trait DerivePortableInstead<'a> {
    const NEVER: Infallible;
}

// A bound without a lifetime would be checked here, and not where the impl is used. With a bound on
// `Self`, the compiler would show serde's message in place of ours.
#[doc(hidden)]
impl Serialize for Entity
where
    for<'a> [Self]: DerivePortableInstead<'a>,
{
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        match <[Self]>::NEVER {}
    }
}

#[doc(hidden)]
impl<'de> Deserialize<'de> for Entity
where
    [Self]: DerivePortableInstead<'de>,
{
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        match <[Self]>::NEVER {}
    }
}
