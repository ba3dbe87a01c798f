//! Writes a [`Value`]: plainly in text where that is exact, and otherwise with a tag.

use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeSeq},
};

use super::{Value, depth::Depth, kind::Kind};
use crate::save::portable::{Portable, handover};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Depth::default().admit(self).map_err(Error::custom)?;
        match handover::is_offered(|| serializer.is_human_readable()) {
            true => handover::send(self.clone(), serializer),
            false => Tagged(self).serialize(serializer),
        }
    }
}

/// A value, with a tag if the format needs one.
struct Tagged<'a>(&'a Value);

impl Serialize for Tagged<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, content) = (kind_of(self.0), Content(self.0));
        if !serializer.is_human_readable() {
            let name = Kind::NAMES[kind as usize];
            return serializer.serialize_newtype_variant("Value", kind as u32, name, &content);
        }
        match kind.key() {
            Some(key) if !is_plain(self.0) => serializer.collect_map([(key, content)]),
            _ => content.serialize(serializer),
        }
    }
}

fn kind_of(value: &Value) -> Kind {
    match *value {
        Value::Unit => Kind::Unit,
        Value::Bool(_) => Kind::Bool,
        Value::Integer(integer) if i64::try_from(integer).is_ok() => Kind::Signed,
        Value::Integer(integer) if u64::try_from(integer).is_ok() => Kind::Unsigned,
        Value::Integer(_) => Kind::Wide,
        Value::Float(_) => Kind::Float,
        Value::String(_) => Kind::String,
        Value::Bytes(_) => Kind::Bytes,
        Value::Entity(_) => Kind::Entity,
        Value::List(_) => Kind::List,
        Value::Map(_) => Kind::Map,
        Value::Variant(..) => Kind::Variant,
        Value::Some(_) => Kind::Some,
    }
}

/// Whether this is a float or a map that text can hold as it is.
fn is_plain(value: &Value) -> bool {
    match value {
        Value::Float(float) => {
            // RON reads a number that is this near to an `f32` as that `f32`.
            let distance = (f64::from(*float as f32) - float).abs();
            float.is_finite() && (distance == 0.0 || distance >= f64::EPSILON)
        }
        Value::Map(entries) => {
            entries.iter().all(|(key, _)| key.as_str().is_some_and(|it| Kind::of_key(it).is_none()))
        }
        _ => false,
    }
}

/// A value without its tag.
struct Content<'a>(&'a Value);

impl Serialize for Content<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_text = serializer.is_human_readable();
        match self.0 {
            Value::Unit => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Integer(integer) => match kind_of(self.0) {
                Kind::Signed => serializer.serialize_i64(*integer as i64),
                Kind::Unsigned => serializer.serialize_u64(*integer as u64),
                _ => serializer.collect_str(integer),
            },
            Value::Float(float) if is_text && !is_plain(self.0) => serializer.collect_str(float),
            Value::Float(float) => serializer.serialize_f64(*float),
            Value::String(text) => serializer.serialize_str(text),
            Value::Bytes(bytes) if is_text => serializer.collect_seq(bytes),
            Value::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Value::Entity(entity) => entity.serialize_portable(serializer),
            Value::List(items) => serializer.collect_seq(items.iter().map(Tagged)),
            Value::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| (Tagged(key), Tagged(item)));
                match is_text && !is_plain(self.0) {
                    true => serializer.collect_seq(entries.map(|(key, item)| Pair(key, item))),
                    false => serializer.collect_map(entries),
                }
            }
            Value::Variant(name, content) => Pair(name, Tagged(content)).serialize(serializer),
            Value::Some(content) => Tagged(content).serialize(serializer),
        }
    }
}

/// A list of two. A tuple would look different in RON.
struct Pair<A, B>(A, B);

impl<A: Serialize, B: Serialize> Serialize for Pair<A, B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(2))?;
        list.serialize_element(&self.0)?;
        list.serialize_element(&self.1)?;
        list.end()
    }
}
