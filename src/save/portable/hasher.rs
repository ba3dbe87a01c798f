//! A hash that is the same on every platform and Rust version. It does not resist forgery.

use serde::{Serialize, de::value::Error};

use super::{AsSerde, Portable, ValueError};
use crate::walk::{Done, Form, Name, Walker, walk};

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
    pub fn write(&mut self, value: &impl Portable) -> Result<(), ValueError> {
        self.write_plain(&AsSerde(value))
    }

    #[inline]
    pub fn write_plain(&mut self, value: &impl Serialize) -> Result<(), ValueError> {
        let mut hashing = Hashing::<false>(*self);
        walk(&mut hashing, value).map_err(ValueError::new)?;
        *self = hashing.0;
        Ok(())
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

    #[inline]
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.write_u64(bytes.len() as u64);
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.write_u64(u64::from_le_bytes(word)));
        if !rest.is_empty() {
            self.write_u64(rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    /// The hash, mixed well enough to be summed with others.
    #[inline]
    pub fn finish(mut self) -> u64 {
        self.write_u64(0);
        self.0
    }
}

/// A hash of all that a value writes, which unlike a checksum counts its names and its kinds of number.
#[inline(always)]
pub(crate) fn digest(value: &(impl Serialize + ?Sized)) -> Result<u64, ValueError> {
    let mut hashing = Hashing::<true>(StableHasher(StableHasher::OFFSET));
    walk(&mut hashing, value).map_err(ValueError::new)?;
    Ok(hashing.0.0)
}

/// [`digest`], for one loop alone. The compiler inlines code of any length that has a single caller.
#[inline(always)]
pub(crate) fn digest_in_loop(value: &impl Serialize) -> Option<u64> {
    let mut hashing = Hashing::<true, true>(StableHasher(StableHasher::OFFSET));
    walk(&mut hashing, value).ok().map(|()| hashing.0.0)
}

/// It is a constant wherever this is inlined with a name that is one.
#[inline(always)]
pub(crate) fn hash_of_name(name: impl IntoIterator<Item = u8>) -> u64 {
    let mix = |hash: u64, byte| {
        (hash.rotate_left(29) ^ u64::from(byte)).wrapping_mul(StableHasher::MULTIPLIER)
    };
    name.into_iter().fold(StableHasher::OFFSET, mix)
}

struct Hashing<const NAMES_COUNT: bool, const IS_IN_LOOP: bool = false>(StableHasher);

impl<const NAMES_COUNT: bool, const IS_IN_LOOP: bool> Hashing<NAMES_COUNT, IS_IN_LOOP> {
    #[inline(always)]
    fn label(&mut self, label: impl IntoIterator<Item = u8>) {
        if NAMES_COUNT {
            self.0.0 = self.0.0.rotate_left(5).wrapping_add(hash_of_name(label));
        }
    }
}

/// The entries of a map or a set are hashed apart and summed, so that their order does not matter.
struct Open {
    form: Form,
    count: u64,
    entry: StableHasher,
    sum: u64,
}

impl<const NAMES_COUNT: bool, const IS_IN_LOOP: bool> Walker for Hashing<NAMES_COUNT, IS_IN_LOOP> {
    type Open = Open;

    #[inline(always)]
    fn scalar(&mut self, form: Form, bits: u128) -> Done {
        self.label([form as u8]);
        let word = bits as u64;
        match form {
            Form::Unit | Form::UnitStruct => {}
            // Platforms differ in the bits that they give a NaN.
            Form::F32 if f32::from_bits(word as u32).is_nan() => self.0.write_u64(u64::MAX),
            Form::F64 if f64::from_bits(word).is_nan() => self.0.write_u64(u64::MAX),
            Form::U128 | Form::I128 => {
                self.0.write_u64(word);
                self.0.write_u64((bits >> 64) as u64);
            }
            _ => self.0.write_u64(word),
        }
        Ok(())
    }

    #[inline]
    fn bytes(&mut self, form: Form, bytes: &[u8]) -> Done {
        self.label([form as u8]);
        self.0.write_bytes(bytes);
        Ok(())
    }

    #[inline]
    fn option<T: Serialize + ?Sized>(&mut self, content: Option<&T>) -> Done {
        self.scalar(Form::Option, content.is_some().into())?;
        content.map_or(Ok(()), |content| walk(self, content))
    }

    #[inline(always)]
    fn variant(&mut self, number: u32, name: Name) -> Result<&mut Self, Error> {
        self.label(name.bytes());
        self.0.write_u64(if NAMES_COUNT { 0 } else { number.into() });
        Ok(self)
    }

    #[inline(always)]
    fn open(&mut self, form: Form) -> Result<Open, Error> {
        self.label([form as u8]);
        Ok(Open { form, count: 0, entry: self.0, sum: 0 })
    }

    #[inline(always)]
    fn part<T: Serialize + ?Sized>(&mut self, open: &mut Open, name: Name, part: &T) -> Done {
        open.count += 1;
        let (is_unordered, is_key) = (open.is_unordered(), open.count % 2 == 1);
        let outer = self.0;
        match open.form {
            Form::Map if !is_key => self.0 = open.entry,
            Form::Map | Form::Set => self.0 = StableHasher::new(0),
            Form::Struct => self.label(name.bytes()),
            _ => {}
        }
        walk(self, part)?;
        if is_unordered {
            open.entry = std::mem::replace(&mut self.0, outer);
            if open.form == Form::Set || !is_key {
                open.sum = open.sum.wrapping_add(open.entry.finish());
            }
        }
        Ok(())
    }

    /// Or the next field could pass for the skipped one.
    fn skipped(&mut self) -> Done {
        self.0.write_u64(StableHasher::MULTIPLIER);
        Ok(())
    }

    #[inline(always)]
    fn close(&mut self, open: Open) -> Done {
        match open.form {
            Form::List => self.0.write_u64(open.count),
            Form::Map | Form::Set => self.0.write_u64(open.sum),
            _ => self.label([]),
        }
        Ok(())
    }
}

impl Open {
    #[inline(always)]
    fn is_unordered(&self) -> bool {
        matches!(self.form, Form::Map | Form::Set)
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
