//! A serializer that writes nothing, to learn of a value what a real format would not tell.

use serde::{
    Serialize, Serializer,
    de::value::Error,
    ser::{self, Error as _},
};

#[cfg(feature = "save")]
use crate::save::portable::{Portable, Value};

/// Why `value` cannot be serialized in any format. Only its own `Serialize` impls can cause that.
pub(crate) fn own_fault(value: &impl Serialize, is_human_readable: bool) -> Option<String> {
    let mut dry_run = DryRun::<false> { is_human_readable, ..DryRun::default() };
    value.serialize(&mut dry_run).err().map(|error| error.to_string())
}

/// Finds the values that postcard would write and not read back.
///
/// It refuses what it can see to be wrong. For the rest it gives a value's *outline*: a hash of its
/// variants, options and lengths. Values of one outline are read by the same calls, so it is enough
/// to try one of them. For a plain struct, all of this is a constant.
#[cfg(feature = "save")]
#[inline]
pub(crate) fn outline_of(value: &impl Serialize) -> Result<u64, Error> {
    let mut dry_run = DryRun::<true>::default();
    value.serialize(&mut dry_run).map(|()| dry_run.outline)
}

/// Checks that postcard has given a value back with the same variants.
///
/// serde's derives count skipped variants when they write a variant's number, and not when they read one.
#[cfg(feature = "save")]
pub(crate) fn check_variants<T: Portable>(written: &T, read: &T) -> Result<(), String> {
    let variants_of = |value: &T| {
        let mut dry_run = DryRun::<true>::default();
        value.serialize_portable(&mut dry_run).ok().map(|()| dry_run.variants)
    };
    let found = variants_of(read);
    // A type may change as it is read, on purpose. It then does so when variants go by name too.
    let by_name = || Value::of(written).and_then(|value| value.to::<T>()).ok();
    if found == variants_of(written) || by_name().is_none_or(|it| variants_of(&it) == found) {
        return Ok(());
    }
    Err("it would load as another variant. List an enum's `#[serde(skip)]` variants last".into())
}

/// If it `IS_STRICT`, it refuses what needs a self-describing format.
#[derive(Default)]
struct DryRun<const IS_STRICT: bool> {
    outline: u64,
    /// The sum of the variants' numbers, which does not depend on the order of a hash table.
    variants: u64,
    is_human_readable: bool,
}

impl<const IS_STRICT: bool> DryRun<IS_STRICT> {
    #[inline]
    fn note(&mut self, choice: u64) -> &mut Self {
        let mixed = (self.outline.rotate_left(23) ^ choice).wrapping_add(1);
        self.outline = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self
    }

    #[inline]
    fn note_variant(&mut self, variant: u32) -> &mut Self {
        self.variants = self.variants.wrapping_add(variant.into());
        self.note(variant.into())
    }

    #[inline]
    fn note_length(&mut self, len: Option<usize>) -> Result<&mut Self, Error> {
        const UNKNOWN: &str =
            "its type needs a self-describing format, as `#[serde(flatten)]` does";
        match len {
            Some(len) => Ok(self.note(len as u64)),
            None if IS_STRICT => Err(Error::custom(UNKNOWN)),
            None => Ok(self),
        }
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

impl<const IS_STRICT: bool> Serializer for &mut DryRun<IS_STRICT> {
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
    pass_over!(Self, |self| self; serialize_tuple(usize) serialize_struct(Name, usize));

    /// Only the length shows that a field without a name is skipped.
    #[inline]
    fn serialize_tuple_struct(self, _: Name, len: usize) -> Result<Self, Error> {
        self.note_length(Some(len))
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
        self.note_variant(variant).serialize_unit()
    }

    #[inline]
    fn serialize_newtype_variant<T>(self, _: Name, variant: u32, _: Name, value: &T) -> Done
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.note_variant(variant))
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: Name,
        variant: u32,
        _: Name,
        len: usize,
    ) -> Result<Self, Error> {
        self.note_variant(variant).note_length(Some(len))
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: Name,
        variant: u32,
        _: Name,
        _: usize,
    ) -> Result<Self, Error> {
        Ok(self.note_variant(variant))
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
        !IS_STRICT && self.is_human_readable
    }
}

macro_rules! compounds {
    ($($name:ident { $($method:ident($($key:ty)?))* $(; $skip:ident)? })*) => {$(
        impl<const IS_STRICT: bool> ser::$name for &mut DryRun<IS_STRICT> {
            type Ok = ();
            type Error = Error;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> Done {
                value.serialize(&mut **self)
            })*

            $(fn $skip(&mut self, field: Name) -> Done {
                if !IS_STRICT {
                    return Ok(());
                }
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
