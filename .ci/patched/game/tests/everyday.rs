//! Ordinary use: a library's systems, the old derive crate, and types that users spell out.

#![allow(deprecated)]

use std::ops::Deref;

use physics::{Movement, Position, Velocity};
use serde::{Deserialize, Serialize};
use specs::{
    error::NoError,
    prelude::*,
    saveload::{ConvertSaveload, Marker, SimpleMarker},
    shred::Fetch,
    storage::{BTreeStorage, DerefFlaggedStorage, MaskedStorage, UnprotectedStorage},
};
use specs_derive::{Component, ConvertSaveload};

#[derive(Component, ConvertSaveload, Debug, PartialEq)]
struct Target {
    entity: Entity,
    range: u8,
}

#[test]
fn a_library_shares_the_world() {
    let mut world = World::new();
    let mut dispatcher = DispatcherBuilder::new().with(Movement, "movement", &[]).build();
    dispatcher.setup(&mut world);
    let ball = world.create_entity().with(Position(1)).with(Velocity(2)).build();
    dispatcher.dispatch(&world);
    assert_eq!(world.read_storage().get(ball), Some(&Position(3)));
}

#[test]
fn the_old_derive_takes_every_storage() {
    macro_rules! check {
        ($($storage:ident),*) => {$({
            #[derive(Component, Default)]
            #[storage($storage)]
            struct Tag;

            let mut world = World::new();
            world.register::<Tag>();
            world.create_entity().with(Tag).build();
            assert_eq!(world.read_storage::<Tag>().join().count(), 1);
        })*};
    }
    check!(VecStorage, DenseVecStorage, DefaultVecStorage, HashMapStorage, BTreeStorage);
    check!(NullStorage, FlaggedStorage, DerefFlaggedStorage);
}

#[test]
fn the_old_derive_converts_entities() {
    let entity = World::new().create_entity().build();
    let marker: SimpleMarker<()> = serde_json::from_str("[7]").unwrap();
    let saved = Target { entity, range: 3 }.convert_into(|_| Some(marker)).unwrap();
    assert_eq!(serde_json::to_string(&saved).unwrap(), r#"{"entity":[7],"range":3}"#);
    assert_eq!(Target::convert_from(saved, |_| Some(entity)), Ok(Target { entity, range: 3 }));
}

#[test]
fn storage_types_and_builder_fields_can_be_named() {
    fn total<D: Deref<Target = MaskedStorage<Position>>>(all: &Storage<'_, Position, D>) -> i32 {
        all.join().map(|position| position.0).sum()
    }
    let mut world = World::new();
    world.register::<Position>();
    let builder = world.create_entity();
    builder.world.write_storage().insert(builder.entity, Position(4)).unwrap();
    builder.build();
    {
        let lazy = world.fetch::<LazyUpdate>();
        let builder = lazy.create_entity(&world.entities());
        builder.lazy.insert(builder.entity, Position(5));
    }
    world.maintain();
    assert_eq!(total(&world.write_storage()), 9);
    let fetched: Storage<Position, Fetch<MaskedStorage<Position>>> = world.read_storage();
    assert_eq!(total(&fetched), 9);
}

#[test]
fn a_raw_storage_works_without_a_world() {
    let mut storage = DenseVecStorage::<u8>::default();
    // SAFETY: index 9 is filled before it is read, and is removed once.
    unsafe {
        storage.insert(9, 1);
        *storage.get_mut(9) += 1;
        assert_eq!(storage.remove(9), 2);
    }
}

#[test]
fn reexported_crates_are_the_real_ones() {
    let mut world: shred::World = <World as WorldExt>::new();
    world.insert::<shrev::EventChannel<u8>>(specs::shrev::EventChannel::new());
    let mask: hibitset::BitSet = [3, 70].into_iter().collect::<BitSet>();
    let pool: rayon::ThreadPool = specs::rayon::ThreadPoolBuilder::new().build().unwrap();
    assert_eq!(pool.install(|| (&mask).par_join().sum::<u32>()), 73);
}

#[cfg(feature = "unreleased")]
mod unreleased {
    use specs::{DispatcherBuilder, ReadStorage, SystemData, WorldExt, shred};

    #[derive(SystemData)]
    struct Positions<'a>(ReadStorage<'a, physics::Position>);

    #[test]
    fn a_dispatcher_crosses_threads_and_the_derive_needs_only_shred() {
        let builder = DispatcherBuilder::new().with(physics::Movement, "", &[]);
        let mut sendable: shred::SendDispatcher = builder.build().try_into_sendable().ok().unwrap();
        let count = std::thread::spawn(move || {
            let mut world = shred::World::new();
            sendable.setup(&mut world);
            sendable.dispatch(&world);
            let count = world.system_data::<Positions>().0.count();
            count
        });
        assert_eq!(count.join().unwrap(), 0);
    }
}
