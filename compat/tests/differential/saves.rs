//! Random worlds, saved and loaded in each format.

#![allow(deprecated, reason = "specs' derive needs `NoError` in scope")]

use bincode::Options;
use fastrand::Rng;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::ecs::{Component, ConvertSaveload, error::NoError, prelude::*, saveload::*, uuid::Uuid};
use crate::{FORMATS, Format};

type Mark = SimpleMarker<str>;
type Allocator = SimpleMarkerAllocator<str>;

#[derive(Clone, Component, Debug, Serialize, Deserialize)]
#[storage(FlaggedStorage)]
struct Name(String);

#[derive(Clone, Component, ConvertSaveload, Debug)]
struct Follows {
    leader: Entity,
    route: Vec<(i8, f32)>,
    rest: Option<[u8; 2]>,
}

#[derive(Clone, Component, ConvertSaveload, Debug)]
#[storage(HashMapStorage)]
enum Order {
    Wait,
    Guard(Entity, u8),
    Attack { target: Entity },
}

#[derive(Clone, Component, ConvertSaveload, Debug)]
#[storage(VecStorage)]
struct Owner(Entity);

type Storages<'a> = (
    WriteStorage<'a, Name>,
    WriteStorage<'a, Follows>,
    WriteStorage<'a, Order>,
    WriteStorage<'a, Owner>,
);

fn empty_world() -> World {
    let mut world = World::new();
    world.setup::<(Storages, ReadStorage<Mark>, Read<Allocator>)>();
    world
}

/// Without `all_marked`, only a recursive save can succeed.
fn random_world(rng: &mut Rng, all_marked: bool) -> World {
    let mut world = empty_world();
    let mut made: Vec<_> = world.create_iter().take(rng.usize(3..20)).collect();
    rng.shuffle(&mut made);
    world.delete_entities(&made.split_off(made.len() - 2)).unwrap();
    made.push(world.create_entity().marked::<Mark>().build());
    made.push(
        world.fetch::<LazyUpdate>().create_entity(&world.entities()).marked::<Mark>().build(),
    );
    world.maintain();

    let (mut names, mut follows, mut orders, mut owners) = world.system_data::<Storages>();
    for &entity in &made {
        if all_marked || rng.u8(..4) == 0 {
            world.fetch_mut::<Allocator>().mark(entity, &mut world.write_storage());
        }
        let other = made[rng.usize(..made.len())];
        let order = match rng.u8(..3) {
            0 => Order::Wait,
            1 => Order::Guard(other, rng.u8(..)),
            _ => Order::Attack { target: made[0] },
        };
        let route = (0..rng.u8(..3)).map(|_| (rng.i8(..), rng.f32())).collect();
        let follow = Follows { leader: other, route, rest: rng.bool().then_some([1, 2]) };
        rng.bool().then(|| names.insert(entity, Name(format!("é\"{}", rng.u8(..)))));
        rng.bool().then(|| follows.insert(entity, follow));
        rng.bool().then(|| orders.insert(entity, order));
        rng.bool().then(|| owners.insert(entity, Owner(made[rng.usize(..made.len())])));
    }
    drop((names, follows, orders, owners));
    world
}

fn save_with<S: Serializer>(world: &World, recursive: bool, out: S) {
    let (storages, entities) = (world.system_data::<Storages>(), world.entities());
    let result = if recursive {
        let (markers, allocator) =
            (&mut world.write_storage(), &mut world.fetch_mut::<Allocator>());
        SerializeComponents::<NoError, Mark>::serialize_recursive(
            &storages, &entities, markers, allocator, out,
        )
    } else {
        SerializeComponents::<NoError, Mark>::serialize(
            &storages,
            &entities,
            &world.read_storage(),
            out,
        )
    };
    result.unwrap();
}

fn save(world: &World, recursive: bool, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    match format {
        Format::Json => save_with(world, recursive, &mut serde_json::Serializer::new(&mut bytes)),
        Format::Ron | Format::NamedRon => {
            let named = ron::ser::PrettyConfig::new().struct_names(true);
            let style = matches!(format, Format::NamedRon).then_some(named);
            save_with(world, recursive, &mut ron::Serializer::new(&mut bytes, style).unwrap());
        }
        Format::Bincode => {
            save_with(
                world,
                recursive,
                &mut bincode::Serializer::new(&mut bytes, bincode::options()),
            );
        }
    }
    bytes
}

fn load_with<'de>(world: &World, from: impl Deserializer<'de>) {
    DeserializeComponents::<NoError, Mark>::deserialize(
        &mut world.system_data::<Storages>(),
        &world.entities(),
        &mut world.write_storage(),
        &mut world.fetch_mut::<Allocator>(),
        from,
    )
    .unwrap();
}

/// Returns the events that the load caused, and then everything in the world.
fn load(world: &mut World, bytes: &[u8], format: Format) -> Vec<String> {
    let mut reader = world.write_storage::<Name>().register_reader();
    match format {
        Format::Json => load_with(world, &mut serde_json::Deserializer::from_slice(bytes)),
        Format::Ron | Format::NamedRon => {
            load_with(world, &mut ron::Deserializer::from_bytes(bytes).unwrap());
        }
        Format::Bincode => {
            load_with(world, &mut bincode::Deserializer::from_slice(bytes, bincode::options()));
        }
    }
    world.maintain();
    world.fetch_mut::<Allocator>().maintain(&world.entities(), &world.read_storage());
    world.create_entity().marked::<Mark>().build();

    let (names, follows, orders, owners) = world.system_data::<Storages>();
    let (entities, marks) = (world.entities(), world.read_storage::<Mark>());
    let all =
        (&entities, marks.maybe(), names.maybe(), follows.maybe(), orders.maybe(), owners.maybe());
    let events = names.channel().read(&mut reader).map(|event| format!("{event:?}"));
    events.chain(all.join().map(|row| format!("{row:?}"))).collect()
}

pub fn trace(seed: u64) -> Vec<String> {
    let (mut rng, mut trace) = (Rng::with_seed(seed), Vec::new());
    for format in FORMATS {
        let recursive = rng.bool() && !matches!(format, Format::Bincode);
        let bytes = save(&random_world(&mut rng, !recursive), recursive, format);
        trace.push(bytes.escape_ascii().to_string());
        trace.extend(load(&mut empty_world(), &bytes, format));
        // This world knows some of the markers already.
        trace.extend(load(&mut random_world(&mut rng, false), &bytes, format));
    }
    trace
}

pub fn sample(seed: u64, format: Format) -> Vec<u8> {
    save(&random_world(&mut Rng::with_seed(seed), true), false, format)
}

pub fn reloaded(bytes: &[u8], format: Format) -> Vec<String> {
    load(&mut empty_world(), bytes, format)
}

pub fn uuid_forms() -> (String, String, Vec<u8>) {
    let marker = UuidMarker::new(Uuid::from_u128(0x0123_4567_89ab_cdef << 40));
    let binary = bincode::options().serialize(&marker).unwrap();
    (serde_json::to_string(&marker).unwrap(), ron::to_string(&marker).unwrap(), binary)
}
