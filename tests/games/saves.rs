//! Hooks, clones and dormancy beside specs' way of saving.

use std::convert::Infallible;

use serde::{Deserialize, Serialize};
use turnstile_ecs::{prelude::*, saveload::*};

use crate::{
    hooks::{Call::*, hook},
    support::*,
    tools::*,
};

type Mark = SimpleMarker<()>;
type Allocator = SimpleMarkerAllocator<()>;

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(requires(A))]
struct Coin(u32);

fn empty_world() -> World {
    let mut world = World::new();
    world.setup::<(ReadStorage<Coin>, ReadStorage<Mark>, Read<Allocator>)>();
    world
}

fn save(world: &World) -> Vec<u8> {
    let mut json = serde_json::Serializer::new(Vec::new());
    let (coins, marks) = ((world.read_storage::<Coin>(),), world.read_storage::<Mark>());
    SerializeComponents::<Infallible, _>::serialize(&coins, &world.entities(), &marks, &mut json)
        .unwrap();
    json.into_inner()
}

fn load(world: &mut World, json: &[u8]) {
    DeserializeComponents::<Infallible, _>::deserialize(
        &mut (world.write_storage::<Coin>(),),
        &world.entities(),
        &mut world.write_storage::<Mark>(),
        &mut world.fetch_mut::<Allocator>(),
        &mut serde_json::Deserializer::from_slice(json),
    )
    .unwrap();
    world.maintain();
}

#[test]
fn a_load_runs_hooks_and_meets_requirements() {
    let (mut original, mut world) = (empty_world(), empty_world());
    let purse = original.create_entity().with(Coin(5)).marked::<Mark>().build();
    let log = hook::<Coin>(&mut world, |coin| coin.0);
    load(&mut world, &save(&original));
    load(&mut world, &save(&original));
    original.remove_bundle::<Coin>(purse);
    load(&mut world, &save(&original));
    let e = all::<A>(&world)[0].0;
    assert_eq!(log.take(), [Insert(e, 5), Replace(e, 5, 5), Remove(e, 5)]);
}

#[test]
fn a_clone_does_not_share_its_originals_marker() {
    let mut world = empty_world();
    let original = world.create_entity().with(Coin(5)).marked::<Mark>().build();
    let copy = world.clone_entity(original).unwrap();
    assert!(get::<Coin>(&world, copy).is_some() && get::<Mark>(&world, copy).is_none());
}

#[test]
fn a_dormant_entity_cannot_be_marked_and_a_save_that_needs_it_says_so() {
    #[derive(Component, turnstile_ecs::ConvertSaveload)]
    struct Mints(Entity);

    let mut world = empty_world();
    let template = world.spawn(Coin(5));
    world.set_dormant(template, true).unwrap();
    assert!(world.fetch_mut::<Allocator>().mark(template, &mut world.write_storage()).is_none());

    world.register::<Mints>();
    world.create_entity().with(Mints(template)).marked::<Mark>().build();
    let outcome = SerializeComponents::<Infallible, Mark>::serialize_recursive(
        &(world.read_storage::<Mints>(),),
        &world.entities(),
        &mut world.write_storage(),
        &mut world.fetch_mut(),
        &mut serde_json::Serializer::new(Vec::new()),
    );
    assert_mentions(&outcome.unwrap_err().to_string(), &["dormant", "wake"]);
}
