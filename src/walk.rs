//! The one serializer for whatever looks at a value without writing it, such as a hash.
//!
//! It reduces serde's thirty calls to those of a [`Walker`]. All of it is inlined, so that the walk
//! over a plain struct comes down to what is done with its numbers.

use std::{any::type_name, collections::HashSet};

use serde::{Deserialize, Serialize, Serializer, de::value::Error, ser};

pub(crate) type Done = Result<(), Error>;
pub(crate) type Name = &'static str;

/// What a part of a value is. Saves hold these positions, so they may not change.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Form {
    /// Of what has not been seen, such as the items of an empty list.
    #[default]
    Unknown,
    Unit,
    UnitStruct,
    Bool,
    U8,
    U16,
    U32,
    U64,
    U128,
    I8,
    I16,
    I32,
    I64,
    I128,
    F32,
    F64,
    Char,
    Text,
    Bytes,
    Option,
    List,
    /// A list whose order means nothing.
    Set,
    Map,
    Tuple,
    Struct,
    Enum,
}

/// Is told of each part of a value. A newtype is just its field.
pub(crate) trait Walker: Sized {
    /// What is kept from the start of a list, a map, a tuple or a struct to its end.
    type Open;

    /// A signed integer is extended, and a float is its bits.
    fn scalar(&mut self, form: Form, bits: u128) -> Done;

    fn bytes(&mut self, form: Form, bytes: &[u8]) -> Done;

    fn option<T: Serialize + ?Sized>(&mut self, content: Option<&T>) -> Done;

    /// Gives the walker for the variant's data.
    fn variant(&mut self, number: u32, name: Name) -> Result<&mut Self, Error>;

    fn open(&mut self, form: Form) -> Result<Self::Open, Error>;

    /// Only a struct's parts have names. A map's keys and values come in turn.
    fn part<T: Serialize + ?Sized>(&mut self, open: &mut Self::Open, name: Name, part: &T) -> Done;

    /// A field that `skip_serializing_if` leaves out.
    fn skipped(&mut self) -> Done {
        Ok(())
    }

    fn close(&mut self, _: Self::Open) -> Done {
        Ok(())
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

#[inline(always)]
pub(crate) fn walk<T: Serialize + ?Sized>(walker: &mut impl Walker, value: &T) -> Done {
    value.serialize(Walk(walker))
}

/// serde hands a hash set over exactly as it does a `Vec`, in an order that changes from run to run.
/// No trait tells the two apart, so the name of the type has to.
#[inline(always)]
fn is_hash_set<I>() -> bool {
    let (name, of_std) = (type_name::<I>(), type_name::<&HashSet<()>>());
    let mut shared = name.bytes().zip(of_std.bytes()).take_while(|(own, other)| own == other);
    shared.any(|(byte, _)| byte == b'<') || name.starts_with("&hashbrown::set::HashSet<")
}

struct Walk<'a, W>(&'a mut W);

impl<'a, W: Walker> Walk<'a, W> {
    #[inline(always)]
    fn open(self, form: Form) -> Opened<'a, W> {
        Ok(Parts { open: self.0.open(form)?, walker: self.0 })
    }
}

struct Parts<'a, W: Walker> {
    walker: &'a mut W,
    open: W::Open,
}

type Opened<'a, W> = Result<Parts<'a, W>, Error>;

macro_rules! scalars {
    ($($method:ident($ty:ty $(, $bits:ident)?) $form:ident)*) => {$(
        #[inline(always)]
        fn $method(self, value: $ty) -> Done {
            self.0.scalar(Form::$form, value $(.$bits())? as u128)
        }
    )*};
}

impl<'a, W: Walker> Serializer for Walk<'a, W> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Parts<'a, W>;
    type SerializeTuple = Parts<'a, W>;
    type SerializeTupleStruct = Parts<'a, W>;
    type SerializeTupleVariant = Parts<'a, W>;
    type SerializeMap = Parts<'a, W>;
    type SerializeStruct = Parts<'a, W>;
    type SerializeStructVariant = Parts<'a, W>;

    scalars! {
        serialize_bool(bool) Bool serialize_char(char) Char
        serialize_u8(u8) U8 serialize_u16(u16) U16 serialize_u32(u32) U32 serialize_u64(u64) U64
        serialize_i8(i8) I8 serialize_i16(i16) I16 serialize_i32(i32) I32 serialize_i64(i64) I64
        serialize_u128(u128) U128 serialize_i128(i128) I128
        serialize_f32(f32, to_bits) F32 serialize_f64(f64, to_bits) F64
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Done {
        self.0.bytes(Form::Text, text.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.0.bytes(Form::Bytes, bytes)
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.0.option(None::<&()>)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, content: &T) -> Done {
        self.0.option(Some(content))
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        self.0.scalar(Form::Unit, 0)
    }

    #[inline]
    fn serialize_unit_struct(self, _: Name) -> Done {
        self.0.scalar(Form::UnitStruct, 0)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, content: &T) -> Done {
        content.serialize(self)
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: Name, number: u32, name: Name) -> Done {
        self.0.variant(number, name)?.scalar(Form::Unit, 0)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T>(self, _: Name, number: u32, name: Name, content: &T) -> Done
    where
        T: Serialize + ?Sized,
    {
        walk(self.0.variant(number, name)?, content)
    }

    #[inline(always)]
    fn serialize_tuple_variant(self, _: Name, number: u32, name: Name, _: usize) -> Opened<'a, W> {
        Walk(self.0.variant(number, name)?).open(Form::Tuple)
    }

    #[inline(always)]
    fn serialize_struct_variant(self, _: Name, number: u32, name: Name, _: usize) -> Opened<'a, W> {
        Walk(self.0.variant(number, name)?).open(Form::Struct)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Opened<'a, W> {
        self.open(Form::List)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let form = if is_hash_set::<I>() { Form::Set } else { Form::List };
        let mut open = self.0.open(form)?;
        for item in items {
            self.0.part(&mut open, "", &item)?;
        }
        self.0.close(open)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Opened<'a, W> {
        self.open(Form::Map)
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Opened<'a, W> {
        self.open(Form::Tuple)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: Name, _: usize) -> Opened<'a, W> {
        self.open(Form::Tuple)
    }

    #[inline(always)]
    fn serialize_struct(self, _: Name, _: usize) -> Opened<'a, W> {
        self.open(Form::Struct)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

macro_rules! compounds {
    ($($kind:ident { $($method:ident($($name:ident)?))* $(; $skip:ident)? })*) => {$(
        impl<W: Walker> ser::$kind for Parts<'_, W> {
            type Ok = ();
            type Error = Error;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? part: &T) -> Done {
                self.walker.part(&mut self.open, [$($name,)? ""][0], part)
            })*

            $(fn $skip(&mut self, _: Name) -> Done {
                self.walker.skipped()
            })?

            #[inline(always)]
            fn end(self) -> Done {
                self.walker.close(self.open)
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name); skip_field }
    SerializeStructVariant { serialize_field(name); skip_field }
}
