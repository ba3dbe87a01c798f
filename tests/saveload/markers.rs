//! Handing out markers, and saving entities that lack one.

use std::collections::HashMap;

use turnstile_ecs::{
    Entity, World,
    saveload::*,
    specs::{Builder, LazyUpdate},
    world::WorldExt,
};

use crate::game::*;

fn follower_of(world: &mut World, leader: Entity) -> Entity {
    world.create_entity().with(Order::Follow { leader, distance: 1.0 }).marked::<Mark>().build()
}

fn save_recursively(world: &World) -> serde_json::Result<serde_json::Value> {
    SerializeComponents::<TooHealthy, Mark>::serialize_recursive(
        &world.system_data::<Storages>(),
        &world.entities(),
        &mut world.write_storage(),
        &mut world.write_resource::<Allocator>(),
        serde_json::value::Serializer,
    )
}

fn id_of(world: &World, entity: Entity) -> u64 {
    world.read_storage::<Mark>().get(entity).unwrap().id()
}

#[test]
fn every_builder_marks() {
    let mut world = empty_world();
    let direct = world.create_entity().marked::<Mark>().marked::<Mark>().build();
    let lazy =
        world.fetch::<LazyUpdate>().create_entity(&world.entities()).marked::<Mark>().build();
    let shared = (world.entities().build_entity())
        .marked::<Mark>(&mut world.write_storage(), &mut world.write_resource())
        .build();
    world.maintain();
    assert_eq!([direct, shared, lazy].map(|entity| id_of(&world, entity)), [0, 1, 2]);
}

#[test]
fn an_unmarked_entity_is_named_and_a_recursive_save_marks_it() {
    let mut world = empty_world();
    let leader = world.create_entity().with(Hp(3)).build();
    let follower = follower_of(&mut world, leader);
    for (format, _) in FIXTURES {
        let error = save(&world, format).unwrap_err();
        assert_mentions(&error, &[&format!("{follower:?}"), &format!("{leader:?}"), "mark that"]);
    }
    let saved = save_recursively(&world).unwrap();
    assert_eq!(saved[1], serde_json::json!({ "marker": [1], "components": [null, null, 3] }));
    assert!(save(&world, Format::Json).is_ok());
}

#[test]
fn a_deleted_entity_is_named() {
    let mut world = empty_world();
    let leader = world.create_entity().marked::<Mark>().build();
    follower_of(&mut world, leader);
    world.delete_entity(leader).unwrap();
    world.create_entity().marked::<Mark>().build();
    let recursive = save_recursively(&world).unwrap_err().to_string();
    for error in [save(&world, Format::Json).unwrap_err(), recursive] {
        assert_mentions(&error, &[&format!("{leader:?}"), "deleted"]);
    }
}

#[test]
fn a_failed_conversion_names_its_entity() {
    let mut world = empty_world();
    let entity = world.create_entity().with(Hp(200)).marked::<Mark>().build();
    let error = save(&world, Format::Json).unwrap_err();
    assert_mentions(&error, &[&format!("{entity:?}"), "200 is too healthy"]);
}

#[test]
fn numbering_goes_round_without_repeating_a_marker() {
    let mut world = loaded(
        r#"[{"marker":[18446744073709551614],"components":[null,null,null]},
            {"marker":[1],"components":[null,null,null]}]"#,
    );
    let made = [(); 2].map(|()| world.create_entity().marked::<Mark>().build());
    assert_eq!(made.map(|entity| id_of(&world, entity)), [0, 2]);
}

#[test]
fn the_allocator_remembers_the_last_entity_for_any_number() {
    let (mut rng, mut world) = (fastrand::Rng::with_seed(1), World::new());
    let (mut allocator, mut model) = (Allocator::new(), HashMap::new());
    for entity in world.create_iter().take(6000) {
        let id = rng.u64(..8000) << (rng.u8(..2) * 30);
        assert_eq!(allocator.retrieve_entity_internal(id), model.insert(id, entity));
        allocator.allocate(entity, Some(id));
    }
    assert!(model.iter().all(|(&id, &e)| allocator.retrieve_entity_internal(id) == Some(e)));
}

#[test]
fn maintain_forgets_the_dead() {
    let mut world = empty_world();
    let [gone, kept] = [(); 2].map(|()| world.create_entity().marked::<Mark>().build());
    world.delete_entity(gone).unwrap();
    let mut allocator = world.write_resource::<Allocator>();
    allocator.maintain(&world.entities(), &world.read_storage());
    assert_eq!([0, 1].map(|id| allocator.retrieve_entity_internal(id)), [None, Some(kept)]);
    assert_eq!(allocator.mark(gone, &mut world.write_storage()), None);
}

#[cfg(feature = "uuid_entity")]
#[test]
fn uuid_markers_keep_two_worlds_apart() {
    let new_world = || {
        let mut world = empty_world();
        world.register::<UuidMarker>();
        world.insert(UuidMarkerAllocator::new());
        world.create_entity().with(Hp(1)).marked::<UuidMarker>().build();
        world
    };
    let (source, target) = (new_world(), new_world());
    let saved = SerializeComponents::<TooHealthy, UuidMarker>::serialize(
        &(source.read_storage::<Hp>(),),
        &source.entities(),
        &source.read_storage(),
        serde_json::value::Serializer,
    )
    .unwrap();
    for _ in 0..2 {
        DeserializeComponents::<TooHealthy, UuidMarker>::deserialize(
            &mut (target.write_storage::<Hp>(),),
            &target.entities(),
            &mut target.write_storage(),
            &mut target.write_resource::<UuidMarkerAllocator>(),
            &saved,
        )
        .unwrap();
        assert_eq!(target.read_storage::<Hp>().count(), 2);
    }
}
