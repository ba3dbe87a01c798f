//! Keeps the text of the errors that `Deserialize` impls raise, where the format would drop it.
//!
//! An impl makes its errors with the type that its deserializer names. So [`Intercepted`] stands
//! between the two at every depth, passes each call on, and names an error type that takes notes.

use std::{cell::RefCell, fmt};

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, Expected, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor, value,
};

use super::cause;

thread_local! {
    /// The text of the latest error. `None` while the format keeps it anyway.
    static LATEST: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Starts a load in the format whose error is `E`.
pub(super) fn begin<E: Error>() {
    LATEST.set(cause::drops_text(E::custom).then(String::new));
}

/// What `error` says, or would say if its format kept the text.
pub(super) fn text_of<E: Error>(error: &E) -> String {
    let dropped =
        LATEST.take().filter(|text| !text.is_empty() && cause::is_custom(E::custom, error));
    dropped.unwrap_or_else(|| error.to_string())
}

/// A seed, a visitor, a deserializer, one of serde's access types, or the error of one.
#[derive(Debug)]
pub(super) struct Intercepted<T>(pub T);

type Name = &'static str;
type Names = &'static [Name];

macro_rules! errors {
    ($($method:ident($($argument:ident: $ty:ty),*))*) => {$(
        #[cold]
        fn $method($($argument: $ty),*) -> Self {
            note(|| value::Error::$method($($argument),*).to_string());
            Self(E::$method($($argument),*))
        }
    )*};
}

fn note(text: impl FnOnce() -> String) {
    if LATEST.with_borrow(Option::is_some) {
        LATEST.set(Some(text()));
    }
}

impl<E: Error> Error for Intercepted<E> {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        note(|| message.to_string());
        Self(E::custom(message))
    }

    errors! {
        invalid_type(found: Unexpected, expected: &dyn Expected)
        invalid_value(found: Unexpected, expected: &dyn Expected)
        invalid_length(len: usize, expected: &dyn Expected)
        unknown_variant(variant: &str, expected: Names)
        unknown_field(field: &str, expected: Names)
        missing_field(field: Name)
        duplicate_field(field: Name)
    }
}

impl<E: Error> std::error::Error for Intercepted<E> {}

impl<E: Error> fmt::Display for Intercepted<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

// What the format calls.

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Intercepted<S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Intercepted(input)).map_err(|error| error.0)
    }
}

macro_rules! visit_values {
    ($($method:ident($($value:ident: $ty:ty)?))*) => {$(
        #[inline]
        fn $method<E: Error>(self, $($value: $ty)?) -> Result<V::Value, E> {
            self.0.$method($($value)?).map_err(|error: Intercepted<E>| error.0)
        }
    )*};
}

macro_rules! visit_nested {
    ($($method:ident($access:ident))*) => {$(
        #[inline]
        fn $method<A: $access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            self.0.$method(Intercepted(access)).map_err(|error| error.0)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Intercepted<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    visit_values! {
        visit_i8(v: i8) visit_i16(v: i16) visit_i32(v: i32) visit_i64(v: i64) visit_i128(v: i128)
        visit_u8(v: u8) visit_u16(v: u16) visit_u32(v: u32) visit_u64(v: u64) visit_u128(v: u128)
        visit_f32(v: f32) visit_f64(v: f64) visit_bool(v: bool) visit_char(v: char)
        visit_str(v: &str) visit_borrowed_str(v: &'de str) visit_string(v: String)
        visit_bytes(v: &[u8]) visit_borrowed_bytes(v: &'de [u8]) visit_byte_buf(v: Vec<u8>)
        visit_none() visit_unit()
    }
    visit_nested! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

// What the `Deserialize` impls call.

macro_rules! with_visitor {
    ($($method:ident($($argument:ident: $ty:ty),*))*) => {$(
        #[inline]
        fn $method<V>(self, $($argument: $ty,)* visitor: V) -> Result<V::Value, Self::Error>
        where
            V: Visitor<'de>,
        {
            self.0.$method($($argument,)* Intercepted(visitor)).map_err(Intercepted)
        }
    )*};
}

macro_rules! with_seed {
    ($($method:ident($receiver:ty) -> $output:ty;)*) => {$(
        #[inline]
        fn $method<S>(self: $receiver, seed: S) -> Result<$output, Self::Error>
        where
            S: DeserializeSeed<'de>,
        {
            self.0.$method(Intercepted(seed)).map_err(Intercepted)
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Intercepted<D> {
    type Error = Intercepted<D::Error>;

    with_visitor! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_bool() deserialize_char()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_any() deserialize_ignored_any() deserialize_identifier()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map()
        deserialize_unit_struct(name: Name) deserialize_newtype_struct(name: Name)
        deserialize_tuple(len: usize) deserialize_tuple_struct(name: Name, len: usize)
        deserialize_struct(name: Name, fields: Names) deserialize_enum(name: Name, variants: Names)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Intercepted<A> {
    type Error = Intercepted<A::Error>;

    with_seed! { next_element_seed(&mut Self) -> Option<S::Value>; }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Intercepted<A> {
    type Error = Intercepted<A::Error>;

    with_seed! {
        next_key_seed(&mut Self) -> Option<S::Value>;
        next_value_seed(&mut Self) -> S::Value;
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: EnumAccess<'de>> EnumAccess<'de> for Intercepted<A> {
    type Error = Intercepted<A::Error>;
    type Variant = Intercepted<A::Variant>;

    #[inline]
    fn variant_seed<S>(self, seed: S) -> Result<(S::Value, Self::Variant), Self::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let (name, variant) = self.0.variant_seed(Intercepted(seed)).map_err(Intercepted)?;
        Ok((name, Intercepted(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Intercepted<A> {
    type Error = Intercepted<A::Error>;

    with_seed! { newtype_variant_seed(Self) -> S::Value; }
    with_visitor! { tuple_variant(len: usize) struct_variant(fields: Names) }

    #[inline]
    fn unit_variant(self) -> Result<(), Self::Error> {
        self.0.unit_variant().map_err(Intercepted)
    }
}
