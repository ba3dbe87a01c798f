//! Turns anything that serde can write into a [`Value`].

use serde::{Serialize, Serializer, ser};

use super::{Value, ValueError, depth::Depth};
use crate::save::portable::handover;

type Made<T = Value> = Result<T, ValueError>;

/// The serializer whose output is a [`Value`].
#[derive(Clone, Copy, Default)]
pub(crate) struct IntoValue(Depth);

impl IntoValue {
    pub fn new() -> Self {
        Self::default()
    }

    fn parts<T>(self, variant: Option<&'static str>) -> Made<Parts<T>> {
        let outer = if variant.is_some() { self.0.deeper()? } else { self.0 };
        Ok(Parts { inner: Self(outer.deeper()?), variant, parts: Vec::new() })
    }
}

macro_rules! scalars {
    ($($method:ident($ty:ty)),*) => {$(
        fn $method(self, value: $ty) -> Made {
            Ok(value.into())
        }
    )*};
}

impl Serializer for IntoValue {
    type Ok = Value;
    type Error = ValueError;
    type SerializeSeq = Items;
    type SerializeTuple = Items;
    type SerializeTupleStruct = Items;
    type SerializeTupleVariant = Items;
    type SerializeMap = Entries;
    type SerializeStruct = Entries;
    type SerializeStructVariant = Entries;

    scalars!(
        serialize_bool(bool),
        serialize_char(char),
        serialize_str(&str),
        serialize_i8(i8),
        serialize_i16(i16),
        serialize_i32(i32),
        serialize_i64(i64),
        serialize_u8(u8),
        serialize_u16(u16),
        serialize_u32(u32),
        serialize_u64(u64),
        serialize_i128(i128),
        serialize_f32(f32),
        serialize_f64(f64)
    );

    fn serialize_u128(self, value: u128) -> Made {
        Ok(value.try_into().map_or_else(|_| value.to_string().into(), Value::Integer))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Made {
        Ok(Value::Bytes(bytes.into()))
    }

    fn serialize_none(self) -> Made {
        Ok(Value::Unit)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, content: &T) -> Made {
        let value = Some(content.serialize(Self(self.0.wrapped()?))?).into();
        if let Value::Some(_) = value {
            self.0.admit(&value)?;
        }
        Ok(value)
    }

    fn serialize_unit(self) -> Made {
        Ok(Value::Unit)
    }

    fn serialize_unit_struct(self, name: &str) -> Made {
        let value = if name == handover::STAND_IN { handover::take() } else { Value::Unit };
        self.0.admit(&value).map(|()| value)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Made {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, content: &T) -> Made {
        content.serialize(Self(self.0.wrapped()?))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        content: &T,
    ) -> Made {
        let content = content.serialize(Self(self.0.deeper()?));
        Ok(Value::Variant(variant.into(), content.map_err(|it| it.within(variant))?.into()))
    }

    fn serialize_seq(self, _: Option<usize>) -> Made<Items> {
        self.parts(None)
    }

    fn serialize_tuple(self, _: usize) -> Made<Items> {
        self.parts(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Made<Items> {
        self.parts(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Made<Items> {
        self.parts(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Made<Entries> {
        self.parts(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Made<Entries> {
        self.parts(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Made<Entries> {
        self.parts(Some(variant))
    }

    fn is_human_readable(&self) -> bool {
        handover::offer()
    }
}

/// A list or a map in the making, which may be a variant's data.
pub(crate) struct Parts<T> {
    inner: IntoValue,
    variant: Option<&'static str>,
    parts: Vec<T>,
}

type Items = Parts<Value>;
type Entries = Parts<(Value, Value)>;

impl<T> Parts<T> {
    fn convert(&self, step: impl std::fmt::Display, part: &(impl Serialize + ?Sized)) -> Made {
        part.serialize(self.inner).map_err(|error| match self.variant {
            Some(variant) => error.within(step).within(variant),
            None => error.within(step),
        })
    }

    fn finish(self, whole: fn(Vec<T>) -> Value) -> Made {
        Ok(match self.variant {
            Some(variant) => Value::Variant(variant.into(), whole(self.parts).into()),
            None => whole(self.parts),
        })
    }
}

macro_rules! lists {
    ($($kind:ident::$method:ident),*) => {$(
        impl ser::$kind for Items {
            type Ok = Value;
            type Error = ValueError;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Made<()> {
                self.parts.push(self.convert(self.parts.len(), item)?);
                Ok(())
            }

            fn end(self) -> Made {
                self.finish(Value::List)
            }
        }
    )*};
}

lists!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

macro_rules! structs {
    ($($kind:ident),*) => {$(
        impl ser::$kind for Entries {
            type Ok = Value;
            type Error = ValueError;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, field: &T) -> Made<()> {
                self.parts.push((name.into(), self.convert(name, field)?));
                Ok(())
            }

            fn end(self) -> Made {
                self.finish(Value::Map)
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Entries {
    type Ok = Value;
    type Error = ValueError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Made<()> {
        self.parts.push((key.serialize(self.inner)?, Value::Unit));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, item: &T) -> Made<()> {
        let (key, place) =
            self.parts.last_mut().ok_or_else(|| ValueError::new("a map's value has no key"))?;
        *place = item.serialize(self.inner).map_err(|error| error.within(key.as_step()))?;
        Ok(())
    }

    fn end(self) -> Made {
        self.finish(Value::Map)
    }
}
