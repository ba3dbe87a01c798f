//! One number for a whole world.

use rustc_hash::FxHashMap;
use shred::{ResourceId, World};

use super::declare_built_ins;
use crate::{
    entity::fetch_entities,
    world::{
        editor::Editor,
        registry::{Role, saved::Sum},
    },
};

/// A resource, which a world has once it has been asked for its checksum.
#[derive(Default)]
struct Sums {
    entities: Sum,
    types: FxHashMap<ResourceId, Sum>,
}

pub(crate) fn checksum(world: &mut World) -> u64 {
    declare_built_ins(world);
    let mut editor = Editor::new(world);
    editor.adopt_strangers();
    editor.resource(Sums::default);
    let (entities, sums) = (fetch_entities(world), &mut *world.fetch_mut::<Sums>());
    let subjects = entities.registry.subjects();
    // Which events are still kept depends on who reads them, and on how steps fall into frames.
    let counted = subjects.iter().filter(|subject| !matches!(subject.role, Role::Event(_)));
    counted.fold(sums.entities.of_entities(&entities), |total, subject| {
        let hash = subject.hash(world, || sums.types.entry(subject.id.clone()).or_default());
        total.wrapping_add(hash.unwrap_or(0))
    })
}
