//! A serializer that writes nothing, to find the values that postcard would write and not read back.
//!
//! It refuses what it can see to be wrong. For the rest it gives a value's *outline*: a hash of its
//! variants, options and lengths. Values of one outline are read by the same calls, so it is enough
//! to try one of them. For a plain struct, all of this is a constant.

use serde::{
    Serialize, Serializer,
    de::value::Error,
    ser::{self, Error as _},
};

#[inline]
pub(super) fn outline_of(value: &impl Serialize) -> Result<u64, Error> {
    let mut rehearsal = Rehearsal(0);
    value.serialize(&mut rehearsal).map(|()| rehearsal.0)
}

struct Rehearsal(u64);

impl Rehearsal {
    #[inline]
    fn note(&mut self, choice: u64) -> &mut Self {
        self.0 =
            (self.0.rotate_left(23) ^ choice).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self
    }

    #[inline]
    fn note_length(&mut self, len: Option<usize>) -> Result<&mut Self, Error> {
        const UNKNOWN: &str =
            "its type needs a self-describing format, as `#[serde(flatten)]` does";
        Ok(self.note(len.ok_or_else(|| Error::custom(UNKNOWN))? as u64))
    }
}

type Name = &'static str;
type Done = Result<(), Error>;

macro_rules! pass_over {
    ($output:ty, |$this:ident| $result:expr; $($method:ident($($type:ty),*))*) => {$(
        #[inline]
        fn $method($this, $(_: $type),*) -> Result<$output, Error> {
            Ok($result)
        }
    )*};
}

impl Serializer for &mut Rehearsal {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    pass_over! {
        (), |self| ();
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_str(&str) serialize_bytes(&[u8]) serialize_unit() serialize_unit_struct(Name)
    }
    pass_over!((), |self| _ = self.note(0); serialize_none());
    pass_over! {
        Self, |self| self;
        serialize_tuple(usize) serialize_tuple_struct(Name, usize) serialize_struct(Name, usize)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self.note(1))
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Done {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, variant: u32, _: Name) -> Done {
        self.note(variant.into()).serialize_unit()
    }

    #[inline]
    fn serialize_newtype_variant<T>(self, _: Name, variant: u32, _: Name, value: &T) -> Done
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.note(variant.into()))
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: Name,
        variant: u32,
        _: Name,
        _: usize,
    ) -> Result<Self, Error> {
        Ok(self.note(variant.into()))
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: Name,
        variant: u32,
        _: Name,
        _: usize,
    ) -> Result<Self, Error> {
        Ok(self.note(variant.into()))
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Self, Error> {
        self.note_length(len)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Self, Error> {
        self.note_length(len)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($name:ident { $($method:ident($($key:ty)?))* $(; $skip:ident)? })*) => {$(
        impl ser::$name for &mut Rehearsal {
            type Ok = ();
            type Error = Error;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> Done {
                value.serialize(&mut **self)
            })*

            $(fn $skip(&mut self, field: Name) -> Done {
                Err(Error::custom(format_args!(
                    "`skip_serializing_if` on `{field}` needs a self-describing format"
                )))
            })?

            pass_over!((), |self| (); end());
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(Name); skip_field }
    SerializeStructVariant { serialize_field(Name); skip_field }
}
