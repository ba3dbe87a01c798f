//! Turns a [`Value`] into anything that serde can read.

use serde::{
    Deserializer,
    de::{
        self, DeserializeSeed, Error, IntoDeserializer, Unexpected, Visitor,
        value::{SeqDeserializer, StrDeserializer},
    },
    forward_to_deserialize_any,
};

use super::{Value, ValueError, depth::Depth};
use crate::save::portable::{HandleText, handover};

type Read<T> = Result<T, ValueError>;

/// Who has made a value, which decides how it is read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// A number may be rounded to fit its field.
    Anyone,
    /// [`Value::of`], perhaps of an earlier version of the type. Nothing may be rounded.
    Type,
    /// The same, but in the form that the type has in a binary format.
    Binary,
}

#[derive(Clone, Copy)]
struct Context {
    depth: Depth,
    source: Source,
}

impl Context {
    fn deeper(self) -> Read<Self> {
        Ok(Self { depth: self.depth.deeper()?, ..self })
    }
}

/// The deserializer whose input is a [`Value`].
#[derive(Clone, Copy)]
pub(crate) struct FromValue<'a> {
    value: &'a Value,
    context: Context,
    /// JSON and scripts spell every key as a string.
    is_key: bool,
}

impl<'a> FromValue<'a> {
    pub fn new(value: &'a Value, source: Source) -> Self {
        Self::at(value, Context { depth: Depth::default(), source })
    }

    fn at(value: &'a Value, context: Context) -> Self {
        Self { value, context, is_key: false }
    }

    fn wrapped(self) -> Read<Self> {
        let depth = self.context.depth.wrapped()?;
        Ok(Self { context: Context { depth, ..self.context }, ..self })
    }

    /// `narrow` rounds to the type of the field.
    fn float<V: Visitor<'a>>(self, narrow: fn(f64) -> f64, visitor: V) -> Read<V::Value> {
        let Some(float) = self.value.as_f64() else { return self.deserialize_any(visitor) };
        let is_exact = match *self.value {
            Value::Integer(integer) => narrow(float) as i128 == integer,
            _ => narrow(float) == float || float.is_nan(),
        };
        if !is_exact && (self.context.source != Source::Anyone || narrow(float).is_infinite()) {
            return Err(Error::invalid_value(Unexpected::Float(float), &visitor));
        }
        visitor.visit_f64(float)
    }

    fn variant(self, name: &'a str, content: &'a Value) -> Read<Variant<'a>> {
        Ok(Variant { name, content: Self::at(content, self.context.deeper()?), is_named: false })
    }

    fn spelled_key<T: std::str::FromStr>(self) -> Option<T> {
        self.value.as_str().filter(|_| self.is_key)?.parse().ok()
    }
}

fn visit_integer<'a, V: Visitor<'a>>(integer: i128, visitor: V) -> Read<V::Value> {
    match (integer.try_into(), integer.try_into()) {
        (Ok(unsigned), _) => visitor.visit_u64(unsigned),
        (_, Ok(signed)) => visitor.visit_i64(signed),
        _ => visitor.visit_i128(integer),
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
            match self.spelled_key() {
                Some(integer) => visit_integer(integer, visitor),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'a> Deserializer<'a> for FromValue<'a> {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.value {
            Value::Unit => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Integer(value) => visit_integer(*value, visitor),
            Value::Float(value) => visitor.visit_f64(*value),
            Value::String(text) => visitor.visit_borrowed_str(text),
            Value::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::Entity(entity) => visitor.visit_string(HandleText(*entity).to_string()),
            Value::List(items) => {
                let mut access = Items { items, read: 0, context: self.context.deeper()? };
                let made = visitor.visit_seq(&mut access)?;
                match access.read {
                    read if read == items.len() => Ok(made),
                    read => Err(Error::invalid_length(items.len(), &&*format!("{read} items"))),
                }
            }
            Value::Map(entries) => {
                visitor.visit_map(Entries { entries, context: self.context.deeper()? })
            }
            Value::Variant(name, content) => visitor.visit_map(self.variant(name, content)?),
            Value::Some(content) => visitor.visit_some(Self::at(content, self.context.deeper()?)),
        }
    }

    integers!(
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    );

    fn deserialize_u128<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.value.as_str().and_then(|digits| digits.parse().ok()) {
            Some(integer) => visitor.visit_u128(integer),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.spelled_key() {
            Some(value) => visitor.visit_bool(value),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        self.float(|float| (float as f32).into(), visitor)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        self.float(|float| float, visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        match self.value {
            // A tuple has become a struct, and nothing says that the order is the same.
            Value::List(_) if self.context.source != Source::Anyone => {
                Err(Error::invalid_type(Unexpected::Seq, &visitor))
            }
            // A unit has gained its first fields.
            Value::Unit if self.context.source != Source::Anyone => {
                visitor.visit_map(Entries { entries: &[], context: self.context })
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.value {
            Value::Bytes(bytes) => {
                SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.value {
            Value::Unit => visitor.visit_none(),
            Value::Some(_) => self.deserialize_any(visitor),
            _ => visitor.visit_some(self.wrapped()?),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, name: &str, visitor: V) -> Read<V::Value> {
        if name != handover::STAND_IN {
            return self.deserialize_any(visitor);
        }
        self.context.depth.admit(self.value)?;
        handover::put(self.value.clone());
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self.wrapped()?)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        match self.value {
            Value::String(name) => visitor.visit_enum(text(name)),
            Value::Variant(name, content) => visitor.visit_enum(self.variant(name, content)?),
            Value::Map(entries) => match entries.as_slice() {
                [(Value::String(name), content)] => {
                    visitor.visit_enum(self.variant(name, content)?)
                }
                _ => self.deserialize_any(visitor),
            },
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        char str string bytes byte_buf unit tuple tuple_struct map identifier
    }

    fn is_human_readable(&self) -> bool {
        self.context.source != Source::Binary && handover::offer()
    }
}

fn text(text: &str) -> StrDeserializer<'_, ValueError> {
    text.into_deserializer()
}

struct Items<'a> {
    items: &'a [Value],
    read: usize,
    context: Context,
}

impl<'a> de::SeqAccess<'a> for Items<'a> {
    type Error = ValueError;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let position = self.read;
        let Some(item) = self.items.get(position) else { return Ok(None) };
        self.read += 1;
        seed.deserialize(FromValue::at(item, self.context))
            .map(Some)
            .map_err(|it| it.within(position))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len() - self.read)
    }
}

/// The entries whose values have not been read.
struct Entries<'a> {
    entries: &'a [(Value, Value)],
    context: Context,
}

impl<'a> de::MapAccess<'a> for Entries<'a> {
    type Error = ValueError;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some((key, _)) = self.entries.first() else { return Ok(None) };
        seed.deserialize(FromValue { value: key, context: self.context, is_key: true }).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<S::Value> {
        let (key, item) =
            self.entries.split_off_first().ok_or_else(|| ValueError::new("the map has ended"))?;
        seed.deserialize(FromValue::at(item, self.context)).map_err(|it| it.within(key.as_step()))
    }
}

/// A variant with data, to be read as an enum or as a map of one entry.
struct Variant<'a> {
    name: &'a str,
    content: FromValue<'a>,
    is_named: bool,
}

impl<'a> Variant<'a> {
    fn read<T>(&self, read: impl FnOnce(FromValue<'a>) -> Read<T>) -> Read<T> {
        read(self.content).map_err(|error| error.within(self.name))
    }
}

impl<'a> de::MapAccess<'a> for Variant<'a> {
    type Error = ValueError;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let is_first = !std::mem::replace(&mut self.is_named, true);
        is_first.then(|| seed.deserialize(text(self.name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<S::Value> {
        self.read(|content| seed.deserialize(content))
    }
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = ValueError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Read<(S::Value, Self)> {
        Ok((seed.deserialize(text(self.name))?, self))
    }
}

impl<'a> de::VariantAccess<'a> for Variant<'a> {
    type Error = ValueError;

    fn unit_variant(self) -> Read<()> {
        self.read(de::Deserialize::deserialize)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Read<S::Value> {
        self.read(|content| seed.deserialize(content))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.read(|content| content.deserialize_any(visitor))
    }

    fn struct_variant<V: Visitor<'a>>(self, _: &[&str], visitor: V) -> Read<V::Value> {
        self.read(|content| content.deserialize_struct("", &[], visitor))
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;

    use super::*;
    use crate::{
        entity::handle::Entity,
        save::portable::{AsSerde, value::IntoValue},
    };

    #[test]
    fn handles_and_paths_pass_through_erased_serde() {
        let entity = Entity::new(12, 3);
        let erased: &dyn erased_serde::Serialize = &(AsSerde(&entity), Value::from(vec![entity]));
        let value = erased.serialize(IntoValue::new()).unwrap();
        assert_eq!(value, Value::List(vec![entity.into(), vec![entity].into()]));

        let erased =
            || <dyn erased_serde::Deserializer>::erase(FromValue::new(&value, Source::Anyone));
        let (handle, rest): (AsSerde<Entity>, Value) =
            erased_serde::deserialize(&mut erased()).unwrap();
        assert_eq!((handle.0, rest), (entity, vec![entity].into()));
        let error = erased_serde::deserialize::<(Value, Vec<u8>)>(&mut erased()).unwrap_err();
        assert_eq!(ValueError::new(error).path(), "1.0");
    }
}
