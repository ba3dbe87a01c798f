//! Reading a save without its world.

use std::{fmt, sync::Arc};

use serde::{Deserializer, de::DeserializeSeed};
use shred::World;

use super::{LoadError, Save, decoding::Decoding, take::subjects_of};
use crate::{save::codec::Guard, world::registry::Subject};

/// The first half of a [`Load`](crate::Load), which reads, migrates and checks a save.
///
/// It knows the types that its world had met when it was made, and those that the derives declare.
/// It needs the world no more.
/// So another thread can decode, and leave only [`from_save`](crate::Load::from_save) to the frame.
/// It is cheap to make and to clone.
#[derive(Clone)]
pub struct Decoder {
    pub(super) subjects: Arc<[Subject]>,
    pub(super) skips_unknown: bool,
    pub(super) memory_limit: Option<u64>,
}

impl Decoder {
    /// For the types of this world. Set its schedules up first, since they bring some.
    pub fn of(world: &mut World) -> Self {
        Self { subjects: subjects_of(world), skips_unknown: false, memory_limit: None }
    }

    /// As [`Load::skip_unknown`](crate::Load::skip_unknown).
    #[must_use]
    pub fn skip_unknown(self) -> Self {
        Self { skips_unknown: true, ..self }
    }

    /// As [`Load::with_memory_limit`](crate::Load::with_memory_limit).
    #[must_use]
    pub fn with_memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// From any serde format. What follows the save is left to the caller.
    pub fn decode<'de>(&self, from: impl Deserializer<'de>) -> Result<Save, LoadError> {
        self.decode_by(|decoding| decoding.deserialize(from).map_err(|error| error.to_string()))
    }

    /// From the binary format, as [`Save::to_bytes`] gives it.
    pub fn decode_bytes(&self, bytes: &[u8]) -> Result<Save, LoadError> {
        self.decode_by(|decoding| {
            let mut from = postcard::Deserializer::from_bytes(bytes);
            let rest = decoding.deserialize(&mut from).and_then(|()| from.finalize());
            match rest.map_err(|error| Guard::packed(&decoding.save.budget).explain(error))?.len() {
                0 => Ok(()),
                left => Err(format!("{left} bytes follow its end")),
            }
        })
    }

    /// `read` gives the text of the format's error.
    pub(super) fn decode_by(
        &self,
        read: impl FnOnce(&mut Decoding<'_>) -> Result<(), String>,
    ) -> Result<Save, LoadError> {
        let mut decoding = Decoding::new(self);
        read(&mut decoding).map_err(|cause| decoding.explain(cause))?;
        decoding.save.validated()
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder")
            .field("skips_unknown", &self.skips_unknown)
            .field("memory_limit", &self.memory_limit)
            .finish_non_exhaustive()
    }
}
