//! A hash that is the same on every platform and Rust version. It does not resist forgery.

use std::any::type_name;

use serde::{Serialize, Serializer, ser};

use super::{Portable, ValueError};

type Done = Result<(), ValueError>;

/// Folds values into a number. The names of types, fields and variants do not count.
#[derive(Clone, Copy)]
pub(crate) struct StableHasher(u64);

impl StableHasher {
    /// 2^64 over the golden ratio.
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    /// The fraction of pi. Without it, zeros would leave a state of zero as it is.
    const OFFSET: u64 = 0x243f_6a88_85a3_08d3;

    #[inline]
    pub fn new(seed: u64) -> Self {
        // Spread, or a small seed could be traded against the first word.
        let mut hasher = Self(Self::OFFSET);
        hasher.write_u64(seed);
        hasher
    }

    /// The hash of one value. It fails only if the value refuses to be serialized.
    #[cfg(test)]
    fn hash(seed: u64, value: &impl Portable) -> Result<u64, ValueError> {
        let mut hasher = Self::new(seed);
        hasher.write(value).map(|()| hasher.finish())
    }

    #[inline]
    pub fn write(&mut self, value: &impl Portable) -> Done {
        value.serialize_portable(self)
    }

    #[inline(always)]
    pub fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * u128::from(Self::MULTIPLIER);
        self.0 = (product as u64 ^ (product >> 64) as u64).wrapping_add(Self::OFFSET);
    }

    #[inline]
    pub fn write_str(&mut self, text: &str) {
        self.write_bytes(text.as_bytes());
    }

    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.write_u64(bytes.len() as u64);
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.write_u64(u64::from_le_bytes(word));
        }
    }

    /// The hash, mixed well enough to be summed with others.
    #[inline]
    pub fn finish(mut self) -> u64 {
        self.write_u64(0);
        self.0
    }

    #[inline(always)]
    fn scalar(&mut self, word: u64) -> Done {
        self.write_u64(word);
        Ok(())
    }
}

macro_rules! widened {
    ($($method:ident($ty:ty)),*) => {$(
        #[inline]
        fn $method(self, value: $ty) -> Done {
            self.scalar(value as u64)
        }
    )*};
}

impl<'a> Serializer for &'a mut StableHasher {
    type Ok = ();
    type Error = ValueError;
    type SerializeSeq = Ordered<'a>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Unordered<'a>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    widened!(
        serialize_bool(bool),
        serialize_char(char),
        serialize_i8(i8),
        serialize_i16(i16),
        serialize_i32(i32),
        serialize_i64(i64),
        serialize_u8(u8),
        serialize_u16(u16),
        serialize_u32(u32),
        serialize_u64(u64)
    );

    #[inline]
    fn serialize_i128(self, value: i128) -> Done {
        self.serialize_u128(value.cast_unsigned())
    }

    #[inline]
    fn serialize_u128(self, value: u128) -> Done {
        self.write_u64(value as u64);
        self.scalar((value >> 64) as u64)
    }

    // Platforms differ in the bits that they give a NaN.
    #[inline]
    fn serialize_f32(self, value: f32) -> Done {
        self.scalar(if value.is_nan() { u64::MAX } else { value.to_bits().into() })
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Done {
        self.scalar(if value.is_nan() { u64::MAX } else { value.to_bits() })
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Done {
        self.serialize_bytes(text.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.write_bytes(bytes);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.scalar(0)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.write_u64(1);
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &str) -> Done {
        Ok(())
    }

    #[inline]
    fn serialize_unit_variant(self, _: &str, variant: u32, _: &str) -> Done {
        self.scalar(variant.into())
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        variant: u32,
        _: &str,
        value: &T,
    ) -> Done {
        self.write_u64(variant.into());
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Ordered<'a>, ValueError> {
        Ok(Ordered { hasher: self, count: 0 })
    }

    /// serde writes a hash set as a list, in an order that changes from run to run. Only its type's
    /// name gives it away.
    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let container = type_name::<I>();
        if container.starts_with("&std::collections::hash::set::HashSet<")
            || container.starts_with("&hashbrown::set::HashSet<")
        {
            return self.collect_map(items.into_iter().map(|item| (item, ())));
        }
        let mut list = self.serialize_seq(None)?;
        for item in items {
            ser::SerializeSeq::serialize_element(&mut list, &item)?;
        }
        ser::SerializeSeq::end(list)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self, ValueError> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, ValueError> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &str,
        variant: u32,
        _: &str,
        _: usize,
    ) -> Result<Self, ValueError> {
        self.write_u64(variant.into());
        Ok(self)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Unordered<'a>, ValueError> {
        Ok(Unordered { entry: *self, hasher: self, sum: 0 })
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, ValueError> {
        Ok(self)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &str,
        variant: u32,
        _: &str,
        _: usize,
    ) -> Result<Self, ValueError> {
        self.write_u64(variant.into());
        Ok(self)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! field_by_field {
    ($($kind:ident::$method:ident($($name:ty)?) $($skip:ident)?),*) => {$(
        impl ser::$kind for &mut StableHasher {
            type Ok = ();
            type Error = ValueError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Done {
                value.serialize(&mut **self)
            }

            // Or the next field could pass for the skipped one.
            $(fn $skip(&mut self, _: &str) -> Done {
                self.scalar(StableHasher::MULTIPLIER)
            })?

            #[inline]
            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

field_by_field!(
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(&str) skip_field,
    SerializeStructVariant::serialize_field(&str) skip_field
);

/// Hashes a list's items, and then their count, which need not be known at the start.
pub(crate) struct Ordered<'a> {
    hasher: &'a mut StableHasher,
    count: u64,
}

impl ser::SerializeSeq for Ordered<'_> {
    type Ok = ();
    type Error = ValueError;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Done {
        self.count += 1;
        item.serialize(&mut *self.hasher)
    }

    #[inline]
    fn end(self) -> Done {
        self.hasher.scalar(self.count)
    }
}

/// Sums the hashes of a map's entries, so that their order does not matter.
pub(crate) struct Unordered<'a> {
    hasher: &'a mut StableHasher,
    entry: StableHasher,
    sum: u64,
}

impl ser::SerializeMap for Unordered<'_> {
    type Ok = ();
    type Error = ValueError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.entry = StableHasher::new(0);
        key.serialize(&mut self.entry)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, item: &T) -> Done {
        item.serialize(&mut self.entry)?;
        self.sum = self.sum.wrapping_add(self.entry.finish());
        Ok(())
    }

    fn end(self) -> Done {
        self.hasher.scalar(self.sum)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, HashMap, HashSet};

    use super::*;
    use crate::entity::handle::Entity;

    fn hash(value: impl Portable) -> u64 {
        StableHasher::hash(0, &value).unwrap()
    }

    #[test]
    fn hashes_never_change() {
        let hashes = [
            hash(()),
            hash((-1i8, 1.5f32)),
            hash("turnstile".to_owned()),
            hash(Entity::new(12, 3)),
        ];
        assert_eq!(
            hashes,
            [
                0x12f5_aaf3_8218_6fe0,
                0x7708_0e3d_3034_bf24,
                0x9946_104f_406d_99f4,
                0xbb73_8c49_61d2_2cb3
            ]
        );
    }

    #[test]
    fn neither_the_bits_of_a_nan_nor_the_order_of_a_hash_table_count() {
        assert_eq!(hash(f32::NAN), hash(-f32::NAN));
        assert_eq!(hash(f64::NAN), hash(f64::from_bits(0x7ff0_0000_0000_0001)));
        let entries = || (0..50).map(|key| (key, key * key));
        assert_eq!(
            hash(HashMap::<_, _>::from_iter(entries())),
            hash(BTreeMap::from_iter(entries()))
        );
        assert_eq!(hash(HashSet::<u8>::from_iter(0..50)), hash(HashSet::<u8>::from_iter(0..50)));
    }

    #[test]
    fn near_values_differ() {
        assert_ne!(hash((1, 2)), hash((2, 1)));
        assert_ne!(hash(0.0), hash(-0.0));
        assert_ne!(hash(vec![0]), hash(vec![0, 0]));
        assert_ne!(hash((vec![1], vec![0; 0])), hash((vec![0; 0], vec![1])));
        assert_ne!(hash(BTreeMap::from([(1, 2), (3, 4)])), hash(BTreeMap::from([(1, 4), (3, 2)])));
        assert_ne!(StableHasher::hash(1, &0), StableHasher::hash(0, &1));
    }
}
