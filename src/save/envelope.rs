//! The outermost layer of a save, which says what it is and picks the layout.
//!
//! Text is always by entity. A binary format gets `(SIGNATURE, FORMAT, is_packed, body)`.

use std::{cell::Cell, fmt};

use serde::{
    Deserializer, Serialize, Serializer,
    de::{DeserializeSeed, Error, SeqAccess, Visitor},
};

use super::{
    LoadError, Save, SaveError,
    by_entity::{ByEntity, ReadByEntity},
    decoding::Decoding,
    packed::{Packed, ReadPacked},
};

pub(super) const FORMAT: u32 = 1;
const SIGNATURE: [u8; 4] = *b"TSAV";

impl Serialize for Save {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            ByEntity(self).serialize(serializer)
        } else if self.is_self_describing {
            (SIGNATURE, FORMAT, false, ByEntity(self)).serialize(serializer)
        } else {
            (SIGNATURE, FORMAT, true, Packed(self, &Cell::new(None))).serialize(serializer)
        }
    }
}

impl Save {
    /// As postcard. Unlike postcard's own functions, it keeps the text of an error.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        let fault = Cell::new(None);
        postcard::to_allocvec(&(SIGNATURE, FORMAT, true, Packed(self, &fault))).map_err(|error| {
            let cause = error.to_string();
            fault.take().unwrap_or(SaveError::Unwritable { entity: None, type_name: None, cause })
        })
    }
}

pub(super) fn check_format(format: u32) -> Result<(), LoadError> {
    match format {
        0 => Err(LoadError::invalid(None, None, "there is no format 0")),
        1..=FORMAT => Ok(()),
        _ => Err(LoadError::NewerFormat(format)),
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
        check_format(parts.next_element()?.ok_or_else(missing)?).map_err(|it| self.fail(it))?;
        let body = match parts.next_element()?.ok_or_else(missing)? {
            true => parts.next_element_seed(ReadPacked(self)),
            false => parts.next_element_seed(ReadByEntity(self)),
        };
        body?.ok_or_else(missing)
    }
}
