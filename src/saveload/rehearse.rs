//! A serializer that writes nothing and keeps an error's text, to learn why a value failed.

use serde::{Serialize, Serializer, de::value::Error, ser};

/// Serializes `value` to nowhere. Only its own `Serialize` impls can make that fail.
pub(super) fn rehearse(value: &impl Serialize, is_human_readable: bool) -> Result<(), String> {
    value.serialize(Nowhere { is_human_readable }).map_err(|error| error.to_string())
}

struct Nowhere {
    is_human_readable: bool,
}

type Name = &'static str;

macro_rules! accept {
    ($this:ident -> $output:ty = $result:expr; $($method:ident($($ty:ty),*))*) => {$(
        fn $method($this, $(_: $ty),*) -> Result<$output, Error> {
            Ok($result)
        }
    )*};
}

macro_rules! descend {
    ($receiver:ty; $($method:ident($($ty:ty),*))*) => {$(
        fn $method<T>(self: $receiver, $(_: $ty,)* value: &T) -> Result<(), Error>
        where
            T: Serialize + ?Sized,
        {
            value.serialize(Self { is_human_readable: self.is_human_readable })
        }
    )*};
}

impl Serializer for Nowhere {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    accept! { self -> () = ();
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128) serialize_f32(f32) serialize_f64(f64)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(Name)
        serialize_unit_variant(Name, u32, Name)
    }
    accept! { self -> Self = self;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(Name, usize) serialize_tuple_variant(Name, u32, Name, usize)
        serialize_struct(Name, usize) serialize_struct_variant(Name, u32, Name, usize)
    }
    descend! { Self;
        serialize_some() serialize_newtype_struct(Name) serialize_newtype_variant(Name, u32, Name)
    }

    fn is_human_readable(&self) -> bool {
        self.is_human_readable
    }
}

macro_rules! compounds {
    ($($compound:ident { $($methods:tt)* })*) => {$(
        impl ser::$compound for Nowhere {
            type Ok = ();
            type Error = Error;

            descend! { &mut Self; $($methods)* }
            accept! { self -> () = (); end() }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(Name) }
    SerializeStructVariant { serialize_field(Name) }
}
