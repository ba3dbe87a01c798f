//! Reading the parts of format 1, which are byte strings of the format around them.

use std::fmt;

use serde::{
    Deserializer,
    de::{self, DeserializeSeed, SeqAccess, Visitor},
};

use crate::save::{LoadError, codec::Budget, decoding::Decoding};

/// Hands a byte string to a function, whether or not the format can lend it.
pub(in crate::save) struct WithBytes<F>(pub(in crate::save) F);

impl<'de, T, F: FnOnce(&[u8]) -> T> DeserializeSeed<'de> for WithBytes<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<T, D::Error> {
        from.deserialize_bytes(self)
    }
}

impl<T, F: FnOnce(&[u8]) -> T> Visitor<'_> for WithBytes<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<T, E> {
        Ok(self.0(bytes))
    }
}

pub(in crate::save) struct ReadPacked<'a, 'd>(pub(in crate::save) &'a mut Decoding<'d>);

impl<'de> DeserializeSeed<'de> for ReadPacked<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for ReadPacked<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the parts of a save")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<(), A::Error> {
        let mut nth = 0;
        while let Some(outcome) =
            parts.next_element_seed(WithBytes(|bytes: &[u8]| self.0.unpack_part(nth, bytes)))?
        {
            outcome.map_err(|error| self.0.fail(error))?;
            nth += 1;
        }
        if nth < 2 {
            return Err(self.0.fail(LoadError::invalid(None, None, "it lacks its first parts")));
        }
        Ok(())
    }
}

impl Decoding<'_> {
    fn unpack_part(&mut self, nth: usize, bytes: &[u8]) -> Result<(), LoadError> {
        self.save.budget.earn(Budget::PER_BYTE * bytes.len() as u64);
        match nth {
            0 => self.unpack_entities(bytes).map_err(|cause| self.explain(cause)),
            1 => {
                self.unpack_allocator(bytes);
                Ok(())
            }
            _ => self.unpack_section(bytes),
        }
    }

    fn unpack_section(&mut self, mut bytes: &[u8]) -> Result<(), LoadError> {
        let (shape, Some(mut reading)) = self.unpack_head(&mut bytes)? else { return Ok(()) };
        let outcome = reading.values.unpack(bytes, shape.count(), &self.save.budget);
        self.close(shape, reading, outcome.map(drop))
    }
}
