//! The warning for a component that is present, but would load as absent.
//!
//! A save holds an `Option` for each component. Some formats write `Some(x)` as just `x`, so an `x`
//! that they write as null comes back as `None`.

use std::{any::type_name, cell::Cell, fmt::Display, marker::PhantomData};

use serde::{Serialize, Serializer};

/// A value that some format writes as null.
#[derive(Clone, Copy)]
enum Blank {
    UnitStruct = 1,
    Unit = 2,
    None = 4,
    NonFinite = 8,
}

/// What one save's format loses, and which of its storages have been warned about.
pub struct Losses {
    /// `None` for a format that is not known here.
    format: Option<&'static str>,
    /// For each storage, a bit for each `Blank` that would be lost. Warning clears them.
    lost: [Cell<u8>; 16],
}

impl Losses {
    /// serde cannot be asked how a format writes options, so formats are known by the crate of
    /// their error type. That also sees through most adapters around a serializer.
    pub(super) fn of<S: Serializer>() -> Self {
        use Blank::{NonFinite, Unit, UnitStruct};
        let error = type_name::<S::Error>().trim_start_matches("alloc::boxed::Box<");
        let (format, lost): (_, &[Blank]) = match error.split("::").next() {
            Some("serde_json") => (Some("JSON"), &[UnitStruct, Unit, Blank::None, NonFinite]),
            Some("rmp_serde") => (Some("MessagePack"), &[Unit, Blank::None]),
            Some(name @ ("bincode" | "postcard" | "ron")) => (Some(name), &[]),
            _ => (None, &[UnitStruct, Unit, Blank::None]),
        };
        let bits = lost.iter().map(|&blank| blank as u8).sum();
        Self { format, lost: std::array::from_fn(|_| Cell::new(bits)) }
    }

    /// Wraps the saved form of a `C`, whose storage is at `AT` in the tuple.
    #[inline]
    pub(super) fn watch<'a, C, T: Serialize, const AT: usize>(
        &'a self,
        saved: &'a Option<T>,
    ) -> Option<Watched<'a, &'a T, C, AT>> {
        saved.as_ref().map(|inner| Watched { inner, losses: self, component: PhantomData })
    }

    #[cold]
    fn warn(&self, component: &str, blank: Blank) {
        let named_field = "Keep the value in a named field, in a struct that is not transparent";
        let (what, remedy) = match blank {
            Blank::UnitStruct => ("a unit struct", "Declare it with braces, as in `struct Tag {}`"),
            Blank::Unit => ("`()`", named_field),
            Blank::None => ("`None`", named_field),
            Blank::NonFinite => ("an infinite number or NaN", "Keep the number finite"),
        };
        let (verb, cause) = match self.format {
            Some(format) => ("will", format!("which {format} writes")),
            None => ("may", "which formats such as JSON write".to_owned()),
        };
        log::warn!(
            "`{component}` {verb} be missing when this save is loaded: it is saved as {what}, \
             {cause} as for an absent component. {remedy}, or save with bincode, postcard or RON"
        );
    }
}

/// A component's saved form, or the serializer that it is given. It passes every call on, so the
/// bytes stay the same, and looks no deeper than options and newtypes, which may write nothing.
pub(super) struct Watched<'a, T, C, const AT: usize> {
    inner: T,
    losses: &'a Losses,
    component: PhantomData<C>,
}

impl<'a, T, C, const AT: usize> Watched<'a, T, C, AT> {
    #[inline]
    fn around<U>(&self, inner: U) -> Watched<'a, U, C, AT> {
        Watched { inner, losses: self.losses, component: PhantomData }
    }

    #[inline]
    fn note(&self, blank: Blank) {
        if self.losses.lost[AT].get() & blank as u8 != 0 {
            self.losses.lost[AT].set(0);
            self.losses.warn(type_name::<C>(), blank);
        }
    }
}

impl<T: Serialize + ?Sized, C, const AT: usize> Serialize for Watched<'_, &T, C, AT> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.inner.serialize(self.around(serializer))
    }
}

macro_rules! pass_on {
    ($(
        $method:ident($($argument:ident: $ty:ty),*) -> $output:ident
        $(, $blank:ident if $when:expr)?;
    )*) => {$(
        #[inline]
        fn $method(self, $($argument: $ty),*) -> Result<S::$output, S::Error> {
            $(if $when {
                self.note(Blank::$blank);
            })?
            self.inner.$method($($argument),*)
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer, C, const AT: usize> Serializer for Watched<'_, S, C, AT> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeSeq = S::SerializeSeq;
    type SerializeTuple = S::SerializeTuple;
    type SerializeTupleStruct = S::SerializeTupleStruct;
    type SerializeTupleVariant = S::SerializeTupleVariant;
    type SerializeMap = S::SerializeMap;
    type SerializeStruct = S::SerializeStruct;
    type SerializeStructVariant = S::SerializeStructVariant;

    pass_on! {
        serialize_unit_struct(name: Name) -> Ok, UnitStruct if true;
        serialize_unit() -> Ok, Unit if true;
        serialize_none() -> Ok, None if true;
        serialize_f32(value: f32) -> Ok, NonFinite if !value.is_finite();
        serialize_f64(value: f64) -> Ok, NonFinite if !value.is_finite();
        serialize_bool(value: bool) -> Ok;
        serialize_i8(value: i8) -> Ok;
        serialize_i16(value: i16) -> Ok;
        serialize_i32(value: i32) -> Ok;
        serialize_i64(value: i64) -> Ok;
        serialize_i128(value: i128) -> Ok;
        serialize_u8(value: u8) -> Ok;
        serialize_u16(value: u16) -> Ok;
        serialize_u32(value: u32) -> Ok;
        serialize_u64(value: u64) -> Ok;
        serialize_u128(value: u128) -> Ok;
        serialize_char(value: char) -> Ok;
        serialize_str(value: &str) -> Ok;
        serialize_bytes(value: &[u8]) -> Ok;
        serialize_unit_variant(name: Name, index: u32, variant: Name) -> Ok;
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeTupleVariant;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_struct(name: Name, len: usize) -> SerializeStruct;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeStructVariant;
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        let value = self.around(value);
        self.inner.serialize_some(&value)
    }

    #[inline]
    fn serialize_newtype_struct<T>(self, name: Name, value: &T) -> Result<S::Ok, S::Error>
    where
        T: Serialize + ?Sized,
    {
        let value = self.around(value);
        self.inner.serialize_newtype_struct(name, &value)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_variant(name, index, variant, value)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<S::Ok, S::Error> {
        self.inner.collect_seq(items)
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I>(self, pairs: I) -> Result<S::Ok, S::Error>
    where
        I: IntoIterator<Item = (K, V)>,
    {
        self.inner.collect_map(pairs)
    }

    #[inline]
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.collect_str(value)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}
