//! The first part: the living, the dormant and the dead, and a whole world's progress.

use turnstile_storages::{Index, internal::MAX_INDICES};

use super::blocks::append;
use crate::{
    entity::handle::Entity,
    save::{
        Save,
        codec::{Budget, Guard},
        decoding::Decoding,
        progress::Progress,
    },
    world::registry::saved::Stretches,
};

type Part = (Vec<Neighbours>, Stretches, Vec<Neighbours>, Option<Progress>);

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

pub(super) fn write(save: &Save, out: &mut Vec<u8>) {
    let [living, dead] = [&save.entities, &save.dead].map(|it| as_neighbours(it));
    append(&(living, &save.dormant, dead, &save.progress), out);
}

/// Spends what reading the part does.
pub(super) fn cost(save: &Save, mut bytes: &[u8], budget: &Budget) {
    _ = Guard::packed(budget).take::<Part>(&mut bytes);
    _ = budget.spend(save.entities.len() + save.dead.len(), size_of::<Entity>());
}

impl Decoding<'_> {
    pub(super) fn unpack_entities(&mut self, mut bytes: &[u8]) -> Result<(), String> {
        let save = &mut self.save;
        let (living, dead);
        (living, save.dormant, dead, save.progress) =
            Guard::packed(&save.budget).take::<Part>(&mut bytes)?;
        save.entities = from_neighbours(&living, &save.budget)?;
        save.dead = from_neighbours(&dead, &save.budget)?;
        bytes
            .is_empty()
            .then_some(())
            .ok_or_else(|| "bytes are left over after its entities".into())
    }
}
