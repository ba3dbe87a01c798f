//! A value whose type is only known at run time.

mod depth;
mod from_value;
mod into_value;
mod kind;
mod path;
mod reading;
mod writing;

pub(crate) use self::from_value::{FromValue, Source};
use self::into_value::IntoValue;
use super::{Portable, ValueError};
use crate::entity::handle::{Entity, MapEntities};

/// Any [`Portable`] value, in a form that can be read and changed without knowing its type.
///
/// ```
/// # use turnstile_ecs::{Value, prelude::*};
/// #[derive(Portable)]
/// struct Aims {
///     at: Option<Entity>,
///     range: f32,
/// }
///
/// let mut value = Value::of(&Aims { at: None, range: 9.0 })?;
/// value.set("at", "12v3")?;
/// value.set("range", 20)?;
/// let aims: Aims = value.to()?;
/// assert_eq!((aims.at.unwrap().id(), aims.range), (12, 20.0));
/// # Ok::<(), turnstile_ecs::save::ValueError>(())
/// ```
///
/// A value comes back from serde as it was. In a text format, what JSON has no form for is a map
/// with one entry:
///
/// | Value | In JSON |
/// |---|---|
/// | A handle | `{"$entity": "12v3"}` |
/// | A variant with data | `{"$variant": ["Chase", {"speed": 2}]}` |
/// | NaN, an infinity | `{"$float": "NaN"}`, `{"$float": "-inf"}` |
/// | An integer beyond 64 bits | `{"$integer": "18446744073709551616"}` |
/// | Bytes | `{"$bytes": [1, 2]}` |
/// | `Some` | `{"$some": null}` |
/// | A map with a key that is not a string, or is one of these | `{"$map": [[1, "one"]]}` |
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `()`, a unit struct or `None`.
    #[default]
    Unit,
    /// A `bool`.
    Bool(bool),
    /// Any integer. A `u128` that does not fit becomes a string of digits.
    Integer(i128),
    /// An `f32` or an `f64`.
    Float(f64),
    /// A string, a `char`, or the name of a variant without data.
    String(String),
    /// What serde writes as bytes.
    Bytes(Vec<u8>),
    /// A handle.
    Entity(Entity),
    /// A list, a set, a tuple or a tuple struct. A newtype is just its field.
    List(Vec<Value>),
    /// A map or a struct, in order.
    Map(Vec<(Value, Value)>),
    /// An enum's variant, by name, with its data.
    Variant(String, Box<Value>),
    /// A `Some` whose content could pass for `None`, as in `Some(())`. Any other is just its content.
    Some(Box<Value>),
}

impl Value {
    /// How deep values may nest to be converted, written or read. A format may allow less.
    pub const MAX_DEPTH: usize = 128;

    /// The dynamic form of `value`. It fails if that nests too deep, or refuses to be serialized.
    pub fn of(value: &impl Portable) -> Result<Self, ValueError> {
        value.serialize_portable(IntoValue::new())
    }

    /// Whether every text format has a form for it, in the type that it is the value of.
    pub(crate) fn suits_any_text(&self) -> bool {
        let is_key =
            |key: &Self| matches!(key, Self::String(_) | Self::Integer(_) | Self::Entity(_));
        match self {
            Self::Float(float) => float.is_finite(),
            Self::Some(_) => false,
            Self::Variant(_, content) => content.suits_any_text(),
            Self::List(items) => items.iter().all(Self::suits_any_text),
            Self::Map(entries) => {
                entries.iter().all(|(key, it)| is_key(key) && it.suits_any_text())
            }
            _ => true,
        }
    }

    /// Undoes [`of`](Self::of).
    ///
    /// It also takes an integer for a float, `"12v3"` for a handle, a map of one entry for a variant,
    /// and a string for a key that is an integer or a `bool`.
    pub fn to<T: Portable>(&self) -> Result<T, ValueError> {
        T::deserialize_portable(FromValue::new(self, Source::Anyone))
    }

    /// The `bool`, if it is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    /// The integer, if it is one and fits.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Integer(value) = self { (*value).try_into().ok() } else { None }
    }

    /// The float, or the one nearest to the integer.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(value) => Some(value),
            Self::Integer(value) => Some(value as f64),
            _ => None,
        }
    }

    /// The string, if it is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The handle, if it is one.
    pub fn as_entity(&self) -> Option<Entity> {
        if let Self::Entity(entity) = self { Some(*entity) } else { None }
    }

    /// The items, if it is a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }
}

impl MapEntities for Value {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        match self {
            Self::Entity(entity) => *entity = map(*entity),
            Self::List(items) => items.map_entities(map),
            Self::Map(entries) => {
                for (key, item) in entries {
                    key.map_entities(map);
                    item.map_entities(map);
                }
            }
            Self::Variant(_, content) | Self::Some(content) => content.map_entities(map),
            _ => {}
        }
    }
}

macro_rules! from {
    ($($variant:ident: $($ty:ty),*;)*) => {$($(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

from! {
    Bool: bool;
    Integer: i8, i16, i32, i64, i128, u8, u16, u32, u64;
    Float: f32, f64;
    String: char, &str, String;
    Entity: Entity;
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Self::Integer(value as i128)
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Unit
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        match option.map(Into::into) {
            Some(content @ (Self::Unit | Self::Some(_))) => Self::Some(Box::new(content)),
            other => other.unwrap_or_default(),
        }
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// Makes a map.
impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self::Map(entries.into_iter().map(|(key, item)| (key.into(), item.into())).collect())
    }
}
