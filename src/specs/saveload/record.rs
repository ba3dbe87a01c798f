//! The records of a save, and reading them all before any is used.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, SeqAccess, Visitor},
};
use turnstile_storages::internal::MAX_INDICES;

use super::{
    blank::Blanks,
    cause,
    intercept::{self, Intercepted},
};

/// One record of a save, which is a sequence of these.
#[derive(Serialize, Deserialize)]
pub struct EntityData<M, D> {
    /// The entity's marker.
    pub marker: M,
    /// Its components: for a tuple of storages, a tuple of options.
    pub components: D,
}

/// An [`EntityData`] that loses no component.
#[derive(Serialize, Deserialize)]
#[serde(rename = "EntityData")]
pub(super) struct Record<M, D> {
    pub marker: M,
    pub components: D,
    #[serde(default, skip_serializing_if = "Blanks::is_empty")]
    pub blank: Blanks,
}

/// Says which record `cause` is about. People count records from 1.
pub(super) fn in_record<E: Error>(position: usize, cause: impl fmt::Display) -> E {
    cause::tell(E::custom, format!("cannot load record {}: {cause}", position + 1))
}

/// The error for a record that does not parse.
#[cold]
fn unreadable<E: Error>(position: usize, error: E) -> E {
    let cause = intercept::text_of(&error);
    let numbered = in_record(position, cause);
    // An error without text says more by its kind, such as that the input ended.
    if cause::drops_text(E::custom) { error } else { numbered }
}

pub(super) fn read_all<'de, R: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<R>, D::Error> {
    intercept::begin::<D::Error>();
    deserializer.deserialize_seq(Records(PhantomData))
}

struct Records<R>(PhantomData<R>);

impl<'de, R: Deserialize<'de>> Visitor<'de> for Records<R> {
    type Value = Vec<R>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of saved entities")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<R>, A::Error> {
        // The length that the file claims is not trusted with memory.
        let mut records = Vec::new();
        while let Some(record) = list
            .next_element_seed(Intercepted(PhantomData::<R>))
            .map_err(|error| unreadable(records.len(), error))?
        {
            if records.len() == MAX_INDICES {
                let cause = format!("a world holds at most {MAX_INDICES} entities");
                return Err(in_record(records.len(), cause));
            }
            records.push(record);
        }
        Ok(records)
    }
}
