//! The outermost layer of a save, which says what it is and picks the layout.
//!
//! Text is by entity. A binary format gets `(SIGNATURE, FORMAT, true, bytes)`. In format 1 the last is a
//! list of parts, or after `false` the layout by entity.

use std::fmt;

use serde::{
    Deserializer, Serialize, Serializer,
    de::{DeserializeSeed, Error, SeqAccess, Visitor},
    ser,
};

use super::{
    LoadError, Save, SaveError,
    binary::{Bytes, ReadPacked, WithBytes, append},
    by_entity::{ByEntity, ReadByEntity},
    decoding::Decoding,
};

pub(super) const FORMAT: u32 = 2;
const SIGNATURE: [u8; 4] = *b"TSAV";

impl Serialize for Save {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            let plan = self.plan_for_any_text().map_err(ser::Error::custom)?;
            return ByEntity(self, &plan).serialize(serializer);
        }
        let body = self.pack().map_err(ser::Error::custom)?;
        (SIGNATURE, FORMAT, true, Bytes(&body)).serialize(serializer)
    }
}

impl Save {
    /// In the binary format, which is compressed, has a checksum, and holds any serde type.
    ///
    /// # Errors
    /// If a value would not load, or would load as another. Each is tried.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        // The body is long, so the head joins it where it lies.
        let (mut bytes, mut head) = (self.pack()?, Vec::new());
        append(&(SIGNATURE, FORMAT, true, bytes.len()), &mut head);
        bytes.splice(..0, head);
        Ok(bytes)
    }
}

impl Decoding<'_> {
    pub(super) fn check_format<E: Error>(&mut self, format: u32) -> Result<(), E> {
        self.save.has_free_gaps = format == 1 && self.decoder.memory_limit.is_none();
        match format {
            0 => Err(self.fail(LoadError::invalid(None, None, "there is no format 0"))),
            1..=FORMAT => Ok(()),
            _ => Err(self.fail(LoadError::NewerFormat(format))),
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Decoding<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match from.is_human_readable() {
            true => ReadByEntity(self).deserialize(from),
            false => from.deserialize_tuple(4, self),
        }
    }
}

impl<'de> Visitor<'de> for &mut Decoding<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a save")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<(), A::Error> {
        let missing = || Error::custom("the data ends too early");
        if parts.next_element()? != Some(SIGNATURE) {
            let cause = "it does not begin as a binary save does. If it is text, read it as that";
            return Err(self.fail(LoadError::invalid(None, None, cause)));
        }
        let format = parts.next_element()?.ok_or_else(missing)?;
        self.check_format(format)?;
        let body = match (format, parts.next_element()?.ok_or_else(missing)?) {
            (1, true) => parts.next_element_seed(ReadPacked(self)),
            (1, false) => parts.next_element_seed(ReadByEntity(self)),
            (_, true) => {
                let outcome = parts.next_element_seed(WithBytes(|it: &[u8]| self.unpack(it)))?;
                outcome.transpose().map_err(|error| self.fail(error))
            }
            (_, false) => Err(Error::custom("its start is damaged")),
        };
        body?.ok_or_else(missing)
    }
}
