//! The packed layout: a list of byte strings, each of which is postcard whatever the format around it.
//!
//! ```text
//! part 0   the living, the dormant and the dead, and a whole world's progress
//! part 1   the allocator, or nothing
//! others   one type each: name, version, shape, and then the values end to end
//! ```

use std::{cell::Cell, fmt};

use serde::{
    Deserializer, Serialize, Serializer,
    de::{self, DeserializeSeed, SeqAccess, Visitor},
    ser::{self, SerializeSeq},
};
use turnstile_storages::{Index, internal::MAX_INDICES};

use super::{
    LoadError, Save, SaveError,
    contents::{Section, describe},
    decoding::Decoding,
};
use crate::{
    entity::handle::Entity,
    save::codec::append_packed,
    save::portable::{Budget, Guard},
    world::registry::saved::Shape,
};

/// Neighbouring indices of one generation: the gap before them, how many, and the generation.
type Neighbours = (u32, u32, u32);

fn as_neighbours(entities: &[Entity]) -> Vec<Neighbours> {
    let (mut end, follows) = (0, |a: &Entity, b: &Entity| a.to_bits() + 1 == b.to_bits());
    let fold = |all: &[Entity]| {
        let (first, len) = (all[0], all.len() as u32);
        let gap = first.id() - std::mem::replace(&mut end, first.id() + len);
        (gap, len, first.generation().id().cast_unsigned())
    };
    entities.chunk_by(follows).map(fold).collect()
}

fn from_neighbours(all: &[Neighbours], budget: &Budget) -> Result<Vec<Entity>, String> {
    let span: u64 = all.iter().map(|&(gap, len, _)| u64::from(gap) + u64::from(len)).sum();
    if span > MAX_INDICES as u64 || all.iter().any(|it| it.2.cast_signed() <= 0) {
        return Err(format!("an index is not below {MAX_INDICES}, or a generation not above 0"));
    }
    let count = all.iter().map(|it| it.1 as usize).sum();
    if !budget.spend(count, size_of::<Entity>()) {
        return Err("there are too many entities".into());
    }
    let (mut entities, mut end) = (Vec::with_capacity(count), 0 as Index);
    for &(gap, len, generation) in all {
        end += gap + len;
        entities.extend((end - len..end).map(|index| Entity::new(index, generation.cast_signed())));
    }
    Ok(entities)
}

pub(super) struct Bytes<'a>(pub(super) &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Hands a byte string to a function, whether or not the format can lend it.
pub(super) struct WithBytes<F>(pub(super) F);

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

/// It leaves an error in the cell too, since a format may drop the text.
pub(super) struct Packed<'a>(pub(super) &'a Save, pub(super) &'a Cell<Option<SaveError>>);

impl Serialize for Packed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (count, mut bytes) = (2 + self.0.sections.len(), Vec::new());
        let mut parts = serializer.serialize_seq(Some(count))?;
        for nth in 0..count {
            bytes.clear();
            self.0.pack_part(nth, &mut bytes).map_err(|fault| {
                let error = ser::Error::custom(&fault);
                self.1.set(Some(fault));
                error
            })?;
            parts.serialize_element(&Bytes(&bytes))?;
        }
        parts.end()
    }
}

impl Save {
    fn pack_part(&self, nth: usize, out: &mut Vec<u8>) -> Result<(), SaveError> {
        const PLAIN: &str = "the format's own types suit postcard";
        match nth {
            0 => {
                let [living, dead] = [&self.entities, &self.dead].map(|it| as_neighbours(it));
                append_packed(&(living, &self.dormant, dead, &self.progress), out).expect(PLAIN);
            }
            1 => self.allocator.iter().for_each(|it| append_packed(it, out).expect(PLAIN)),
            _ => {
                let section @ Section { shape, values, .. } = &self.sections[nth - 2];
                append_packed(&(section.name(), section.version(), shape), out).expect(PLAIN);
                values.pack(out).map_err(|(nth, cause)| SaveError::Unwritable {
                    entity: shape.owner(nth, &self.entities),
                    type_name: Some(section.describe()),
                    cause: format!(
                        "{cause}. Where postcard is the obstacle, use a text format, or \
                         `Save::self_describing` with MessagePack"
                    ),
                })?;
            }
        }
        Ok(())
    }
}

pub(super) struct ReadPacked<'a, 'd>(pub(super) &'a mut Decoding<'d>);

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

    fn unpack_entities(&mut self, mut bytes: &[u8]) -> Result<(), String> {
        let save = &mut self.save;
        let (living, dead): (Vec<Neighbours>, Vec<Neighbours>);
        (living, save.dormant, dead, save.progress) =
            Guard::packed(&save.budget).take(&mut bytes)?;
        save.entities = from_neighbours(&living, &save.budget)?;
        save.dead = from_neighbours(&dead, &save.budget)?;
        bytes
            .is_empty()
            .then_some(())
            .ok_or_else(|| "bytes are left over after its entities".into())
    }

    pub(super) fn unpack_allocator(&mut self, mut bytes: &[u8]) {
        self.save.allocator = Guard::packed(&self.save.budget.clone()).take(&mut bytes).ok();
    }

    fn unpack_section(&mut self, mut bytes: &[u8]) -> Result<(), LoadError> {
        let head = Guard::packed(&self.save.budget).take::<(String, u32, Shape)>(&mut bytes);
        let (name, version, shape) = head.map_err(|cause| self.explain(cause))?;
        let Some(mut reading) = self.open(shape.noun(), &name, version)? else { return Ok(()) };
        self.type_name = Some(describe(shape.noun(), &name));
        let outcome =
            reading.values.unpack(bytes, shape.count(), &Guard::packed(&self.save.budget));
        if let Err((nth, cause)) = outcome {
            self.entity = shape.owner(nth, &self.save.entities);
            return Err(self.explain(cause));
        }
        self.type_name = None;
        let section = reading.into_section(shape, &self.save.budget)?;
        self.save.sections.push(section);
        Ok(())
    }
}
