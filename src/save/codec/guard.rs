//! Stands between a format and the user's `Deserialize` impls at every depth. It bounds their nesting
//! and their lists, and keeps the text of their errors, which postcard would drop.

use std::{cell::Cell, fmt};

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::{Budget, narrowing::Narrowing, strays::Notes};
use crate::save::portable::Portable;

const MAX_DEPTH: u32 = 256;

/// Even what takes no memory takes time.
pub(crate) const LEAST_ITEM_SIZE: usize = 16;

pub(crate) struct Guard<'a> {
    pub(crate) budget: &'a Budget,
    /// What an item has paid for by being in the file.
    prepaid: usize,
    cause: Cell<Option<String>>,
    notes: Option<&'a Notes>,
}

impl<'a> Guard<'a> {
    /// For postcard, where an item may take no bytes at all.
    #[inline]
    pub(crate) fn packed(budget: &'a Budget) -> Self {
        Self { budget, prepaid: 0, cause: Cell::new(None), notes: None }
    }

    pub(crate) fn self_describing(budget: &'a Budget) -> Self {
        Self { prepaid: Budget::PER_BYTE as usize, ..Self::packed(budget) }
    }

    #[inline]
    fn is_self_describing(&self) -> bool {
        self.prepaid != 0
    }

    pub(crate) fn taking(self, notes: &'a Notes) -> Self {
        Self { notes: Some(notes), ..self }
    }

    pub(super) fn notes(&self) -> Option<&'a Notes> {
        self.notes
    }

    #[inline(always)]
    pub(crate) fn read<'de, T: Portable, D: Deserializer<'de>>(
        &self,
        from: D,
    ) -> Result<T, D::Error> {
        let bounds = Bounds { guard: self, place: 0 };
        bounds.hand_over(T::deserialize_portable(bounds.around(from)))
    }

    /// Reads one value off the front of postcard's bytes.
    #[inline]
    pub(crate) fn take<T: Portable>(&self, bytes: &mut &[u8]) -> Result<T, String> {
        let mut from = postcard::Deserializer::from_bytes(bytes);
        let value = self.read(&mut from).map_err(|error| self.explain(error))?;
        *bytes = from.finalize().map_err(|error| self.explain(error))?;
        Ok(value)
    }

    #[cold]
    pub(crate) fn explain(&self, error: postcard::Error) -> String {
        self.cause.take().unwrap_or_else(|| match error {
            postcard::Error::WontImplement => "its type needs a self-describing format, as an \
                untagged or internally tagged enum does"
                .into(),
            postcard::Error::DeserializeUnexpectedEnd => "the data ends too early".into(),
            _ => error.to_string(),
        })
    }
}

#[derive(Debug)]
enum Failure<E> {
    Format(E),
    /// A thin pointer keeps a result small.
    #[allow(clippy::box_collection)]
    Own(Box<String>),
}

impl<E: fmt::Display> fmt::Display for Failure<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Format(error) => error.fmt(f),
            Self::Own(text) => text.fmt(f),
        }
    }
}

impl<E: Error> std::error::Error for Failure<E> {}

impl<E: Error> Error for Failure<E> {
    #[cold]
    #[inline(never)]
    fn custom<T: fmt::Display>(text: T) -> Self {
        Self::Own(Box::new(text.to_string()))
    }
}

/// Whether what is being read may be the name of a field.
#[derive(Clone, Copy)]
enum Key {
    No,
    OfStruct,
    /// serde may put such an entry aside, and look at it later where no deserializer sees.
    OfMap,
}

#[derive(Clone, Copy)]
struct Bounds<'a> {
    guard: &'a Guard<'a>,
    /// The depth, with the [`Key`] in its two lowest bits. A third field would not go in registers.
    place: u32,
}

impl<'a> Bounds<'a> {
    #[inline(always)]
    fn depth(self) -> u32 {
        self.place >> 2
    }

    #[inline(always)]
    fn at(self, key: Key) -> Self {
        Self { place: self.depth() << 2 | key as u32, ..self }
    }

    #[inline(always)]
    fn around<T>(self, inner: T) -> Bounded<'a, T> {
        Bounded { inner, bounds: self }
    }

    #[inline(always)]
    fn deeper<E: Error>(self) -> Result<Self, E> {
        if self.depth() == MAX_DEPTH {
            return Err(self.refuse_depth());
        }
        Ok(Self { place: (self.depth() + 1) << 2, ..self })
    }

    #[inline(always)]
    fn note(self, note: impl FnOnce(&Notes)) {
        if let Some(notes) = self.guard.notes {
            note(notes);
        }
    }

    #[inline(always)]
    fn note_text(self, text: &str) {
        if self.place == self.at(Key::OfStruct).place {
            self.note(|notes| notes.field(text));
        } else if self.place == self.at(Key::OfMap).place {
            self.note(|notes| notes.entry(text, self.depth()));
        }
    }

    #[cold]
    #[inline(never)]
    fn refuse_depth<E: Error>(self) -> E {
        self.raise(format!("the value nests more than {MAX_DEPTH} deep"))
    }

    /// Where a result goes back to the format.
    #[inline(always)]
    fn hand_over<T, E: Error>(self, result: Result<T, Failure<E>>) -> Result<T, E> {
        result.map_err(|fault| match fault {
            Failure::Format(error) => error,
            Failure::Own(text) => self.raise(*text),
        })
    }

    #[cold]
    #[inline(never)]
    fn raise<E: Error>(self, text: String) -> E {
        let error = E::custom(&text);
        self.guard.cause.set(Some(text));
        error
    }
}

/// A deserializer, a seed, a visitor, or one of serde's access types. For a list, the file says how
/// many items there are, and not the type.
struct Bounded<'a, T, const IS_LIST: bool = false> {
    inner: T,
    bounds: Bounds<'a>,
}

impl<A, const IS_LIST: bool> Bounded<'_, A, IS_LIST> {
    #[inline(always)]
    fn pay_for<T, E: Error>(&self, item: Result<T, E>) -> Result<T, Failure<E>> {
        let guard = self.bounds.guard;
        let size = size_of::<T>().max(LEAST_ITEM_SIZE).saturating_sub(guard.prepaid);
        if IS_LIST && !guard.budget.spend(1, size) {
            return Err(Failure::custom("the list is too long"));
        }
        item.map_err(Failure::Format)
    }
}

type Name = &'static str;

macro_rules! pass_visitor_on {
    ($is_list:literal: $($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline(always)]
        fn $method<V>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Self::Error>
        where
            V: Visitor<'de>,
        {
            let bounds = self.bounds.at(Key::No);
            let visitor = Bounded::<_, $is_list> { inner: visitor, bounds };
            self.inner.$method($($argument,)* visitor).map_err(Failure::Format)
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Bounded<'_, D> {
    type Error = Failure<D::Error>;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        self.bounds.note(Notes::guess);
        let visitor = Bounded::<_, true> { inner: visitor, bounds: self.bounds };
        self.inner.deserialize_any(visitor).map_err(Failure::Format)
    }

    #[inline(always)]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        self.inner.deserialize_identifier(self.bounds.around(visitor)).map_err(Failure::Format)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        let field = self.bounds.guard.notes.map(Notes::take_field);
        let passed = self.inner.deserialize_ignored_any(self.bounds.around(visitor));
        self.bounds.note(|notes| notes.ignored(field.unwrap_or_default()));
        passed.map_err(Failure::Format)
    }

    #[inline(always)]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        let visitor = self.bounds.at(Key::No).around(visitor);
        match self.inner.is_human_readable() && self.bounds.guard.is_self_describing() {
            true => self.inner.deserialize_f64(Narrowing(visitor)),
            false => self.inner.deserialize_f32(visitor),
        }
        .map_err(Failure::Format)
    }

    pass_visitor_on!(true: deserialize_seq() deserialize_map());
    pass_visitor_on! {
        false: deserialize_bool() deserialize_char() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit()
        deserialize_unit_struct(name: Name) deserialize_newtype_struct(name: Name)
        deserialize_tuple(len: usize) deserialize_tuple_struct(name: Name, len: usize)
        deserialize_struct(name: Name, fields: &'static [Name])
        deserialize_enum(name: Name, variants: &'static [Name])
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Bounded<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<S::Value, D::Error> {
        self.bounds.hand_over(self.inner.deserialize(self.bounds.around(from)))
    }
}

macro_rules! visit_leaves {
    ($($method:ident($($value:ident: $type:ty $(, $note:ident)?)?))*) => {$(
        #[inline]
        fn $method<E: Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            $($(self.bounds.$note(&$value);)?)?
            self.bounds.hand_over(self.inner.$method($($value)?))
        }
    )*};
}

macro_rules! visit_deeper {
    ($is_list:tt: $($method:ident($access:ident))*) => {$(
        #[inline]
        fn $method<A: $access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            let access = Bounded::<_, $is_list> { inner: access, bounds: self.bounds.deeper()? };
            self.bounds.hand_over(self.inner.$method(access))
        }
    )*};
}

impl<'de, V: Visitor<'de>, const IS_LIST: bool> Visitor<'de> for Bounded<'_, V, IS_LIST> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    visit_leaves! {
        visit_bool(it: bool) visit_char(it: char) visit_f32(it: f32) visit_f64(it: f64)
        visit_i8(it: i8) visit_i16(it: i16) visit_i32(it: i32) visit_i64(it: i64) visit_i128(it: i128)
        visit_u8(it: u8) visit_u16(it: u16) visit_u32(it: u32) visit_u64(it: u64) visit_u128(it: u128)
        visit_str(it: &str, note_text) visit_borrowed_str(it: &'de str, note_text)
        visit_string(it: String, note_text)
        visit_bytes(it: &[u8]) visit_borrowed_bytes(it: &'de [u8]) visit_byte_buf(it: Vec<u8>)
        visit_none() visit_unit()
    }

    visit_deeper!(IS_LIST: visit_seq(SeqAccess) visit_map(MapAccess));
    visit_deeper! {
        false: visit_some(Deserializer) visit_newtype_struct(Deserializer) visit_enum(EnumAccess)
    }
}

/// A collection reserves this many items at most before they have been paid for.
fn modest(hint: Option<usize>) -> Option<usize> {
    hint.map(|len| len.min(256))
}

impl<'de, A: SeqAccess<'de>, const IS_LIST: bool> SeqAccess<'de> for Bounded<'_, A, IS_LIST> {
    type Error = Failure<A::Error>;

    #[inline]
    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, Self::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let item = self.inner.next_element_seed(self.bounds.around(seed));
        if !IS_LIST {
            if let Ok(None) = item {
                self.bounds.note(Notes::guess);
            }
            return item.map_err(Failure::Format);
        }
        item.transpose().map(|item| self.pay_for(item)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        modest(self.inner.size_hint())
    }
}

impl<'de, A: MapAccess<'de>, const IS_LIST: bool> MapAccess<'de> for Bounded<'_, A, IS_LIST> {
    type Error = Failure<A::Error>;

    fn next_key_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, Self::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let bounds = self.bounds.at(if IS_LIST { Key::OfMap } else { Key::OfStruct });
        let key = self.inner.next_key_seed(bounds.around(seed)).transpose();
        key.map(|key| self.pay_for(key)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Self::Error> {
        let value = self.inner.next_value_seed(self.bounds.around(seed));
        self.pay_for(value)
    }

    fn size_hint(&self) -> Option<usize> {
        modest(self.inner.size_hint())
    }
}

impl<'a, 'de, A: EnumAccess<'de>> EnumAccess<'de> for Bounded<'a, A> {
    type Error = Failure<A::Error>;
    type Variant = Bounded<'a, A::Variant>;

    #[inline]
    fn variant_seed<S>(self, seed: S) -> Result<(S::Value, Self::Variant), Self::Error>
    where
        S: DeserializeSeed<'de>,
    {
        let (tag, content) =
            self.inner.variant_seed(self.bounds.around(seed)).map_err(Failure::Format)?;
        Ok((tag, self.bounds.around(content)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Bounded<'_, A> {
    type Error = Failure<A::Error>;

    #[inline]
    fn unit_variant(self) -> Result<(), Self::Error> {
        self.inner.unit_variant().map_err(Failure::Format)
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<S::Value, Self::Error> {
        self.inner.newtype_variant_seed(self.bounds.around(seed)).map_err(Failure::Format)
    }

    pass_visitor_on!(false: tuple_variant(len: usize) struct_variant(fields: &'static [Name]));
}
