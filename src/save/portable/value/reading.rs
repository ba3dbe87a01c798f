//! Reads a [`Value`]. No length in the input is trusted: lists grow as their items arrive.

use std::{fmt, marker::PhantomData, str::FromStr};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor},
};

use super::{Value, depth::Depth, kind::Kind};
use crate::save::portable::{Portable, handover};

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match handover::is_offered(|| deserializer.is_human_readable()) {
            true => handover::receive(deserializer),
            false => Tagged(Depth::default()).deserialize(deserializer),
        }
    }
}

/// Reads a value, with its tag if it has one.
#[derive(Clone, Copy)]
struct Tagged(Depth);

impl Tagged {
    fn deeper<E: Error>(self) -> Result<Self, E> {
        self.0.deeper().map(Self).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Tagged {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_any(self),
            false => deserializer.deserialize_enum("Value", Kind::NAMES, self),
        }
    }
}

macro_rules! scalars {
    ($($method:ident($ty:ty)),*) => {$(
        fn $method<E: Error>(self, value: $ty) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Tagged {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_i128(i128),
        visit_f64(f64),
        visit_str(&str),
        visit_string(String)
    );

    fn visit_u128<E: Error>(self, value: u128) -> Result<Value, E> {
        Value::of(&value).map_err(E::custom)
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.into()))
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Unit)
    }

    fn visit_none<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Unit)
    }

    fn visit_some<D: Deserializer<'de>>(self, content: D) -> Result<Value, D::Error> {
        Ok(Some(self.deeper()?.deserialize(content)?).into())
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, content: D) -> Result<Value, D::Error> {
        self.deeper()?.deserialize(content)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Value, A::Error> {
        Each(self.deeper()?).visit_seq(items).map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        // A tagged scalar is no level of its own, so the depth is only checked once that is ruled out.
        let first = match self.deeper::<A::Error>() {
            Ok(inner) => map.next_key_seed(inner)?,
            Err(error) => {
                let key = map.next_key::<String>().ok().flatten();
                Some(key.filter(|key| Kind::of_key(key).is_some()).ok_or(error)?.into())
            }
        };
        let Some(first) = first else { return Ok(Value::Map(Vec::new())) };
        if let Some(kind) = first.as_str().and_then(Kind::of_key) {
            let value = map.next_value_seed(Content(kind, self))?;
            return match map.next_key::<String>()? {
                None => Ok(value),
                Some(_) => Err(Error::custom(format_args!(
                    "`{}` must be its map's only key",
                    first.as_step()
                ))),
            };
        }
        let inner = self.deeper()?;
        let mut entries = vec![(first, map.next_value_seed(inner)?)];
        entries.extend(Entries(inner).visit_map(map)?);
        Ok(Value::Map(entries))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        let (kind, content) = tagged.variant()?;
        content.newtype_variant_seed(Content(kind, self))
    }
}

/// Reads what follows a tag.
struct Content(Kind, Tagged);

impl<'de> DeserializeSeed<'de> for Content {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        let (Self(kind, outer), is_text) = (self, input.is_human_readable());
        match kind {
            Kind::List => input.deserialize_seq(outer),
            Kind::Map if is_text => {
                let inner = outer.deeper()?;
                input.deserialize_seq(Each(Pair(inner, inner))).map(Value::Map)
            }
            Kind::Map => input.deserialize_map(Entries(outer.deeper()?)).map(Value::Map),
            Kind::Variant => Pair(PhantomData, outer.deeper()?)
                .deserialize(input)
                .map(|(name, content)| Value::Variant(name, content.into())),
            Kind::Some => outer.deeper()?.deserialize(input).map(|it| Value::Some(it.into())),
            Kind::Bytes if !is_text => input.deserialize_byte_buf(outer),
            _ => scalar(kind, input),
        }
    }
}

/// Apart from [`Content`], to keep the frames of the recursion small.
fn scalar<'de, D: Deserializer<'de>>(kind: Kind, input: D) -> Result<Value, D::Error> {
    match kind {
        Kind::Bool => bool::deserialize(input).map(Value::Bool),
        Kind::Signed => i64::deserialize(input).map(Value::from),
        Kind::Unsigned => u64::deserialize(input).map(Value::from),
        Kind::Wide => spelled(input).map(Value::Integer),
        Kind::Float if input.is_human_readable() => spelled(input).map(Value::Float),
        Kind::Float => f64::deserialize(input).map(Value::Float),
        Kind::String => String::deserialize(input).map(Value::String),
        Kind::Bytes => input.deserialize_seq(Each(PhantomData)).map(Value::Bytes),
        Kind::Entity => Portable::deserialize_portable(input).map(Value::Entity),
        _ => <()>::deserialize(input).map(Value::from),
    }
}

fn spelled<'de, T: FromStr, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    let text = String::deserialize(input)?;
    text.parse().map_err(|_| Error::custom(format_args!("`{text}` is not a number of its kind")))
}

/// Reads a list with one seed.
struct Each<S>(S);

impl<'de, S: DeserializeSeed<'de> + Copy> Visitor<'de> for Each<S> {
    type Value = Vec<S::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.0)? {
            items.push(item);
        }
        Ok(items)
    }
}

/// Reads a map in which no key is a tag.
struct Entries(Tagged);

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(Value, Value)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = map.next_entry_seed(self.0, self.0)? {
            entries.push(entry);
        }
        Ok(entries)
    }
}

/// Reads a list of two.
#[derive(Clone, Copy)]
struct Pair<S>(S, Tagged);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Pair<S> {
    type Value = (S::Value, Value);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for Pair<S> {
    type Value = (S::Value, Value);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of two")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let wrong = |length| Error::invalid_length(length, &"a list of two");
        let first = list.next_element_seed(self.0)?.ok_or_else(|| wrong(0))?;
        let second = list.next_element_seed(self.1)?.ok_or_else(|| wrong(1))?;
        match list.next_element_seed(self.1)? {
            None => Ok((first, second)),
            Some(_) => Err(wrong(3)),
        }
    }
}
