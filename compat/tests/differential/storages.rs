//! Steps on one storage.

use std::any::type_name;

use super::{
    components::*,
    ecs::{
        prelude::*,
        storage::{AccessMut, GenericWriteStorage, StorageEntry},
    },
    program::{Program, note, refused},
};

/// What every storage can do.
pub fn step<C: Number>(program: &mut Program) {
    let (entity, other) = (program.pick(), program.pick());
    let Program { world, rng, .. } = program;
    let (value, choice) = (rng.u32(..1000), rng.u8(..16));
    let (entities, lazy) = (world.entities(), world.read_resource::<LazyUpdate>());
    let mut storage = world.write_storage::<C>();
    note(world, "step", (type_name::<C>().rsplit("::").next(), choice, entity));
    match choice {
        0..=3 => note(world, "insert", storage.insert(entity, value.into())),
        4 => note(world, "remove", storage.remove(entity)),
        5 => {
            if let Some(mut held) = storage.get_mut(entity).filter(|_| rng.bool()) {
                *held.access_mut() += value;
            }
        }
        6 => match storage.entry(entity) {
            Ok(StorageEntry::Occupied(held)) if value % 3 == 0 => {
                note(world, "took", held.remove())
            }
            Ok(StorageEntry::Occupied(mut held)) => note(world, "old", held.insert(value.into())),
            Ok(StorageEntry::Vacant(place)) => note(world, "new", &*place.insert(value.into())),
            Err(error) => note(world, "entry", refused(error)),
        },
        7 => note(
            world,
            "replace",
            storage.entry(entity).map_err(refused).map(|entry| entry.replace(value.into())),
        ),
        8 => note(world, "or_default", storage.get_mut_or_default(entity).as_deref()),
        9 => lazy.insert(entity, C::from(value)),
        10 => lazy.remove::<C>(entity),
        11 => lazy.insert_all([(entity, C::from(value)), (other, C::from(value + 1))]),
        12 => {
            let tags = world.read_storage::<Tag>();
            let drained = (&entities, storage.drain(), &tags).join().take(3);
            note(world, "drain", drained.collect::<Vec<_>>());
        }
        13 => {
            (storage.entries(), &world.read_storage::<Tag>()).lend_join().for_each(|(entry, _)| {
                *entry.or_insert_with(C::default).access_mut() += value;
            })
        }
        14 => {
            let mut restricted = storage.restrict_mut();
            let mut join = (&entities, &mut restricted).lend_join();
            while let Some((owner, mut pair)) = join.next() {
                if owner.id() % 7 == value % 7 {
                    *pair.get_mut().access_mut() += 1;
                    note(world, "paired", (pair.get(), pair.get_other(other)));
                }
            }
        }
        _ => {
            let mut join = (&entities, &mut storage).lend_join();
            note(world, "lent", join.get(entity, &entities).as_ref().map(|(e, c)| (e, &**c)));
        }
    }
    note(world, "after", (storage.get(entity), storage.contains(other), storage.count()));
}

/// What only some storages can do.
pub fn particular_step(program: &mut Program) {
    let entity = program.pick();
    let Program { world, rng, .. } = program;
    match rng.u8(..12) {
        0 => {
            // Neither library fixes the order of these rows.
            let dense = world.read_storage::<Dense>();
            let mut rows: Vec<_> = dense.as_slice().iter().map(|row| row.0).collect();
            rows.sort();
            note(world, "dense slice", rows);
        }
        1 => note(world, "filled slice", world.read_storage::<Filled>().as_slice()),
        2 => world.write_storage::<Flagged>().set_event_emission(rng.u8(..4) > 0),
        3 => world.write_storage::<Touched>().flag(ComponentEvent::Modified(entity.id())),
        4 => world.write_storage::<Hashed>().clear(),
        5 => note(world, "untag", world.write_storage::<Tag>().remove(entity)),
        _ => note(world, "tag", world.write_storage().insert(entity, Tag)),
    }
}
