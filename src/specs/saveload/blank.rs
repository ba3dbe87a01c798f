//! Components that some formats write as null, which is how they write an absent one too.
//!
//! serde cannot be asked what a format does. So both remedies are written in every format, and are
//! chosen to take no bytes in those that lose nothing, such as bincode and postcard.
//!
//! - A unit struct is written as a tuple struct without fields.
//! - For any other, such as a newtype of `None`, the record gets a third field that says what it is.

use std::{cell::Cell, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned, SeqAccess, Visitor, value::Error},
    forward_to_deserialize_any,
    ser::{SerializeTuple, SerializeTupleStruct},
};

use crate::walk::{Done, Form, Name, Walker, walk};

/// A component in its saved form, which is there.
pub(super) struct Present<T>(pub T);

impl<T: Serialize + DeserializeOwned> Serialize for Present<&T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match unit_struct::<T>() {
            Some((_, name)) => serializer.serialize_tuple_struct(name, 0)?.end(),
            None => self.0.serialize(serializer),
        }
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Present<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let Some((unit, name)) = unit_struct() else { return T::deserialize(from).map(Self) };
        match from.is_human_readable() {
            // specs may have written RON's bare name.
            true => from.deserialize_any(Count),
            false => from.deserialize_tuple_struct(name, 0, Count),
        }
        .map(|_| Self(unit))
    }
}

/// The one value and the name, if `T` is a unit struct.
#[inline]
fn unit_struct<T: DeserializeOwned>() -> Option<(T, Name)> {
    let name = Cell::new("");
    let value = (size_of::<T>() == 0).then(|| T::deserialize(OnlyUnitStruct(&name)).ok())??;
    Some((value, name.get()))
}

struct OnlyUnitStruct<'a>(&'a Cell<Name>);

impl<'de> Deserializer<'de> for OnlyUnitStruct<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(de::Error::custom(""))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: Name,
        it: V,
    ) -> Result<V::Value, Error> {
        self.0.set(name);
        it.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// What a component is, if it may be written as null. Files hold these numbers.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Blank(u8);

impl Blank {
    const NOT: u8 = 0;
    const NONE: u8 = 1;
    const UNIT: u8 = 2;
    const NAN: u8 = 3;
    const INFINITY: u8 = 4;
    const NEGATIVE_INFINITY: u8 = 5;
    /// Added for each `Some` around one of those.
    const SOME: u8 = 6;

    #[inline]
    pub(super) fn of<T: Serialize + DeserializeOwned>(saved: &Option<T>, is_text: bool) -> Self {
        let Some(saved) = saved.as_ref().filter(|_| unit_struct::<T>().is_none()) else {
            return Self::default();
        };
        let mut look = Look { found: Self::NOT, somes: 0, is_text, is_variant: false };
        _ = walk(&mut look, saved);
        Self(look.found)
    }

    /// Gives back the component that the format has dropped, if it has.
    #[inline]
    pub(super) fn restore<T: DeserializeOwned>(self, read: Option<T>) -> Result<Option<T>, Error> {
        match read {
            None if self.0 != Self::NOT => T::deserialize(self).map(Some),
            read => Ok(read),
        }
    }
}

impl<'de> Deserializer<'de> for Blank {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Self::SOME.. => visitor.visit_some(Self(self.0 - Self::SOME)),
            Self::NONE => visitor.visit_none(),
            Self::NAN => visitor.visit_f64(f64::NAN),
            Self::INFINITY => visitor.visit_f64(f64::INFINITY),
            Self::NEGATIVE_INFINITY => visitor.visit_f64(f64::NEG_INFINITY),
            _ => visitor.visit_unit(),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: Name,
        it: V,
    ) -> Result<V::Value, Error> {
        it.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Looks no deeper than options and newtypes, which may write nothing of their own.
struct Look {
    found: u8,
    somes: u8,
    is_text: bool,
    is_variant: bool,
}

impl Walker for Look {
    type Open = ();

    #[inline]
    fn scalar(&mut self, form: Form, bits: u128) -> Done {
        let of_float = |float: f64| match float {
            f64::INFINITY => Blank::INFINITY,
            f64::NEG_INFINITY => Blank::NEGATIVE_INFINITY,
            _ if float.is_nan() => Blank::NAN,
            _ => Blank::NOT,
        };
        let found = match form {
            Form::Option => Blank::NONE,
            Form::Unit => Blank::UNIT,
            Form::UnitStruct if self.is_text => Blank::UNIT,
            Form::F32 if self.is_text => of_float(f32::from_bits(bits as u32).into()),
            Form::F64 if self.is_text => of_float(f64::from_bits(bits as u64)),
            _ => Blank::NOT,
        };
        if found != Blank::NOT && !self.is_variant {
            self.found = found.saturating_add(self.somes.saturating_mul(Blank::SOME));
        }
        Ok(())
    }

    fn bytes(&mut self, _: Form, _: &[u8]) -> Done {
        Ok(())
    }

    #[inline]
    fn option<T: Serialize + ?Sized>(&mut self, content: Option<&T>) -> Done {
        let Some(content) = content else { return self.scalar(Form::Option, 0) };
        self.somes = self.somes.saturating_add(1);
        walk(self, content)
    }

    fn variant(&mut self, _: u32, _: Name) -> Result<&mut Self, Error> {
        self.is_variant = true;
        Ok(self)
    }

    fn open(&mut self, _: Form) -> Done {
        Ok(())
    }

    fn part<T: Serialize + ?Sized>(&mut self, (): &mut (), _: Name, _: &T) -> Done {
        Ok(())
    }

    fn is_human_readable(&self) -> bool {
        self.is_text
    }
}

/// Those of a record's components. It is empty if none is blank.
#[derive(Default)]
pub struct Blanks(Box<[Blank]>);

impl Blanks {
    #[inline]
    pub(super) fn of(all: &[Blank]) -> Self {
        if all.iter().all(|it| it.0 == Blank::NOT) { Self::default() } else { Self(all.into()) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(super) fn at(&self, position: usize) -> Blank {
        self.0.get(position).copied().unwrap_or_default()
    }
}

fn write_tuple<S: Serializer>(
    items: impl ExactSizeIterator<Item: Serialize>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut tuple = serializer.serialize_tuple(items.len())?;
    items.into_iter().try_for_each(|item| tuple.serialize_element(&item))?;
    tuple.end()
}

impl Serialize for Blanks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_tuple(self.0.iter(), serializer)
    }
}

/// In a binary format it is a tuple of so many units.
impl Serialize for Blank {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.serialize_u8(self.0),
            false => write_tuple((0..self.0).map(drop), serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Blank {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match from.is_human_readable() {
            true => u8::deserialize(from).map(Self),
            false => from.deserialize_tuple(0, Count).map(Self),
        }
    }
}

/// Only a format that has kept the tuples' lengths gives any items.
impl<'de> Deserialize<'de> for Blanks {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_tuple(0, Self::default())
    }
}

impl<'de> Visitor<'de> for Blanks {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number for each component")
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Self)
    }
}

/// Counts the units in a tuple.
struct Count;

impl<'de> Visitor<'de> for Count {
    type Value = u8;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an empty list")
    }

    fn visit_unit<E>(self) -> Result<u8, E> {
        Ok(0)
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut units: A) -> Result<u8, A::Error> {
        let mut count = 0_u8;
        while let Some(()) = units.next_element()? {
            count = count.saturating_add(1);
        }
        Ok(count)
    }
}
