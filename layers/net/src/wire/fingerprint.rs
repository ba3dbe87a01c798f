//! A number for the layout of a type, so that the handshake notices when its fields have changed.
//!
//! It deserializes a made-up value, and hashes what the type asks for. That is done once for each
//! choice of variant, and every enum that is met takes the same choice. Where the type refuses a made-up
//! part, as a UUID does one of the wrong length, it starts again with another.

use serde::{
    Deserialize,
    de::{
        DeserializeSeed, Deserializer, EnumAccess, Error as _, IntoDeserializer, MapAccess,
        SeqAccess, VariantAccess, Visitor, value::Error,
    },
};
use turnstile_ecs::{Portable, save::AsSerde};

const MAX_DEPTH: u32 = 16;
const MAX_STEPS: u32 = 4096;

/// How often it starts again for one choice of variant.
const MAX_RETRIES: usize = 256;

const NUMBERS: [u8; 3] = [1, 0, 100];
const TEXTS: [&str; 5] = ["1", "a", "1.0.0", "a:/", "1970-01-01T00:00:00Z"];
const LENGTHS: [usize; 7] = [1, 16, 4, 8, 12, 20, 32];

pub(crate) fn fingerprint<T: Portable>() -> u32 {
    let mut trace = Trace { hash: 0x811c_9dc5, ..Trace::default() };
    while trace.choice < trace.choices.max(1) {
        let hash = trace.hash;
        trace.tries.clear();
        for _ in 0..MAX_RETRIES {
            (trace.hash, trace.depth, trace.steps, trace.leaves) = (hash, 0, 0, 0);
            // A type that refuses every made-up value does so on both sides.
            if AsSerde::<T>::deserialize(&mut trace).is_ok() || !trace.vary_last_leaf() {
                break;
            }
        }
        trace.choice += 1;
    }
    trace.hash
}

#[derive(Default)]
struct Trace {
    hash: u32,
    choice: usize,
    /// The most variants of any enum that has been met.
    choices: usize,
    depth: u32,
    steps: u32,
    /// How many numbers, texts and the like have been made up, and for each, which of its candidates.
    leaves: usize,
    tries: Vec<usize>,
}

impl Trace {
    fn next_leaf(&mut self) -> usize {
        self.leaves += 1;
        self.tries.resize(self.tries.len().max(self.leaves), 0);
        self.tries[self.leaves - 1]
    }

    /// Returns whether it had a candidate left.
    fn vary_last_leaf(&mut self) -> bool {
        self.tries[..self.leaves].last_mut().is_some_and(|tries| {
            *tries += 1;
            *tries < LENGTHS.len()
        })
    }

    fn number(&mut self) -> u8 {
        NUMBERS[self.next_leaf() % NUMBERS.len()]
    }

    fn text(&mut self) -> &'static str {
        TEXTS[self.next_leaf() % TEXTS.len()]
    }

    fn bytes(&mut self) -> &'static [u8] {
        &[1; 32][..LENGTHS[self.next_leaf() % LENGTHS.len()]]
    }

    fn note(&mut self, what: &str) {
        for byte in what.bytes().chain([0]) {
            self.hash = (self.hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
    }

    fn within<R>(&mut self, visit: impl FnOnce(&mut Self) -> Result<R, Error>) -> Result<R, Error> {
        if self.depth == MAX_DEPTH || self.steps == MAX_STEPS {
            return Err(Error::custom("far enough"));
        }
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let result = visit(self);
        self.depth -= 1;
        result
    }

    /// Collections deep down are empty, so that a recursive type ends.
    fn items(&self) -> usize {
        usize::from(self.depth < MAX_DEPTH / 2)
    }
}

macro_rules! leaves {
    ($($method:ident => $visit:ident($($value:expr)?),)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note(stringify!($visit));
            visitor.$visit($(($value)(self))?)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for &mut Trace {
    type Error = Error;

    leaves! {
        deserialize_any => visit_unit(),
        deserialize_ignored_any => visit_unit(),
        deserialize_identifier => visit_u32(|_| 0),
        deserialize_unit => visit_unit(),
        deserialize_bool => visit_bool(|_| true),
        deserialize_i8 => visit_i8(|it| Trace::number(it).cast_signed()),
        deserialize_i16 => visit_i16(|it| Trace::number(it).into()),
        deserialize_i32 => visit_i32(|it| Trace::number(it).into()),
        deserialize_i64 => visit_i64(|it| Trace::number(it).into()),
        deserialize_i128 => visit_i128(|it| Trace::number(it).into()),
        deserialize_u8 => visit_u8(Trace::number),
        deserialize_u16 => visit_u16(|it| Trace::number(it).into()),
        deserialize_u32 => visit_u32(|it| Trace::number(it).into()),
        deserialize_u64 => visit_u64(|it| Trace::number(it).into()),
        deserialize_u128 => visit_u128(|it| Trace::number(it).into()),
        deserialize_f32 => visit_f32(|it| Trace::number(it).into()),
        deserialize_f64 => visit_f64(|it| Trace::number(it).into()),
        deserialize_char => visit_char(|_| '1'),
        deserialize_str => visit_str(Trace::text),
        deserialize_string => visit_str(Trace::text),
        deserialize_bytes => visit_bytes(Trace::bytes),
        deserialize_byte_buf => visit_bytes(Trace::bytes),
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note("option");
        match self.items() {
            0 => visitor.visit_none(),
            _ => self.within(|trace| visitor.visit_some(trace)),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.within(|trace| visitor.visit_newtype_struct(trace))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note("sequence");
        visitor.visit_seq(Parts { left: self.items(), trace: self })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.note("map");
        visitor.visit_map(Parts { left: self.items(), trace: self })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Parts { left: len, trace: self })
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.struct_variant(fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        variants.iter().for_each(|variant| self.note(variant));
        self.choices = self.choices.max(variants.len());
        visitor.visit_enum(Choice { variant: self.choice % variants.len().max(1), trace: self })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Parts<'a> {
    left: usize,
    trace: &'a mut Trace,
}

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.next_value_seed(seed).map(Some)
    }
}

impl<'de> MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.trace.within(|trace| seed.deserialize(trace))
    }
}

struct Choice<'a> {
    variant: usize,
    trace: &'a mut Trace,
}

impl<'a, 'de> EnumAccess<'de> for Choice<'a> {
    type Error = Error;
    type Variant = &'a mut Trace;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, &'a mut Trace), Error> {
        let tag = IntoDeserializer::<Error>::into_deserializer(self.variant as u32);
        Ok((seed.deserialize(tag)?, self.trace))
    }
}

impl<'de> VariantAccess<'de> for &mut Trace {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.within(|trace| seed.deserialize(trace))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Error> {
        fields.iter().for_each(|field| self.note(field));
        self.deserialize_tuple(fields.len(), visitor)
    }
}
