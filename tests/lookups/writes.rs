//! Random writes through every path, and what the lookups must agree with afterwards.

use turnstile_ecs::{
    prelude::*,
    specs::{AccessMut, DistinctStorage, SharedGetMutStorage},
    storage::Matches,
};

use crate::support::A;

pub trait Sample: Component + Clone + Send + Sync {}

impl<T: Component + Clone + Send + Sync> Sample for T {}

/// Gives `value` to some entities, or takes their components away, in one of many ways.
pub fn write<T: Sample>(world: &mut World, rng: &mut fastrand::Rng, chosen: &[Entity], value: T) {
    let new = || value.clone();
    let (mask, each) = (mask_of(chosen), chosen.iter().copied());
    let way = rng.u32(..20);
    if way < 11 {
        let mut storage = world.write_storage::<T>();
        return match way {
            0 | 1 => each.for_each(|e| drop(storage.insert(e, new()))),
            2 => each.for_each(|e| drop(storage.remove(e))),
            3 => each.for_each(|e| _ = storage.get_mut(e).map(|mut it| *it.access_mut() = new())),
            4 => (&mask, &mut storage).lend_join().for_each(|(_, mut it)| *it.access_mut() = new()),
            5 => (&mask, &mut storage.restrict_mut())
                .lend_join()
                .for_each(|(_, mut it)| *it.get_mut().access_mut() = new()),
            6 => (&mask, storage.entries()).lend_join().for_each(|(_, it)| drop(it.replace(new()))),
            7 => (&mask, storage.drain()).join().for_each(drop),
            8 => each.for_each(|e| _ = storage.disable(e)),
            9 => {
                let entities = world.entities();
                let disabled = (&entities, storage.disabled()).join().map(|(e, _)| e);
                let some = rng.choose_multiple(disabled, chosen.len());
                some.into_iter().for_each(|e| assert!(storage.enable(e)));
            }
            _ if rng.u8(..8) == 0 => storage.clear(),
            _ => {}
        };
    }
    match way {
        11 => each.for_each(|e| world.insert_bundle(e, (new(), A(0))).unwrap()),
        12 => each.for_each(|e| drop(world.remove_bundle::<T>(e))),
        13 => _ = world.spawn_batch(each.map(|_| new())),
        14 => world.run(|mut commands: Commands| {
            commands.spawn(new());
            each.clone().for_each(|e| commands.insert(e, new()));
            each.clone().take(1).for_each(|e| commands.remove::<T>(e));
        }),
        15 => {
            world.run(|lazy: Read<LazyUpdate>, entities: Entities| {
                lazy.create_entity(&entities).with(new()).build();
                each.clone().for_each(|e| lazy.insert(e, new()));
                each.clone().take(1).for_each(|e| lazy.remove::<T>(e));
            });
            world.maintain();
        }
        16 => world.delete_entities(chosen).unwrap(),
        17 => {
            each.for_each(|e| world.entities().delete(e).unwrap());
            world.maintain();
        }
        18 => drop(world.write_storage().insert(world.entities().create(), new())),
        // The index is likely to come back, with a new generation and an equal component.
        _ => each.for_each(|e| {
            let old = world.read_storage::<T>().get(e).cloned();
            world.delete_entity(e).unwrap();
            world.spawn(old.unwrap_or_else(new));
        }),
    }
}

/// As `write`, also through the paths that need many components out at once.
pub fn write_any_way<T>(world: &mut World, rng: &mut fastrand::Rng, chosen: &[Entity], value: T)
where
    T: Sample<Storage: DistinctStorage + SharedGetMutStorage<T>>,
    for<'a> turnstile_ecs::specs::AccessMutReturn<'a, T>: Send,
{
    if rng.u8(..5) > 0 {
        return write(world, rng, chosen, value);
    }
    let (mask, mut storage) = (mask_of(chosen), world.write_storage::<T>());
    #[cfg(feature = "parallel")]
    if rng.bool() {
        let join = (&mask, &mut storage).par_join();
        return join.for_each(|(_, mut it)| *it.access_mut() = value.clone());
    }
    for (_, mut it) in (&mask, &mut storage).join() {
        *it.access_mut() = value.clone();
    }
}

fn mask_of(entities: &[Entity]) -> BitSet {
    entities.iter().map(|entity| entity.id()).collect()
}

/// Mostly a few entities, and now and then up to `most`.
pub fn choose(world: &World, rng: &mut fastrand::Rng, most: usize) -> Vec<Entity> {
    let count = if rng.u8(..6) == 0 { rng.usize(..=most) } else { rng.usize(..4) };
    rng.choose_multiple(world.entities().join(), count)
}

/// The enabled components, as a plain join finds them.
pub fn contents<T: Sample>(world: &World) -> Vec<(Entity, T)> {
    (&world.entities(), &world.read_storage::<T>()).join().map(|(e, it)| (e, it.clone())).collect()
}

/// Checks a result in each of its roles.
#[track_caller]
pub fn assert_finds(world: &World, found: Matches<'_>, expected: &[Entity]) {
    let entities = world.entities();
    assert_eq!(found.iter().collect::<Vec<_>>(), expected);
    assert_eq!((found.len(), found.is_empty()), (expected.len(), expected.is_empty()));
    assert!(expected.iter().all(|&entity| found.contains(entity)));
    assert!((&entities, &found).join().map(|(e, ())| e).eq(expected.iter().copied()));
    let mut lent = Vec::new();
    (&entities, found.clone()).lend_join().for_each(|(e, ())| lent.push(e));
    assert_eq!(lent, expected);
    assert!((&entities, found.into_owned()).join().map(|(e, ())| e).eq(expected.iter().copied()));
}
