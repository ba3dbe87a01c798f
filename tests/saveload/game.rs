//! The small game whose saves the tests read and write.

use std::{convert::Infallible, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use turnstile_ecs::{
    Component, ConvertSaveload, Entity, Join, LendJoin, Read, ReadStorage, World, WorldExt,
    WriteStorage, saveload::*,
};

pub type Mark = SimpleMarker<()>;
pub type Allocator = SimpleMarkerAllocator<()>;
pub type Storages<'a> = (WriteStorage<'a, Name>, WriteStorage<'a, Order>, WriteStorage<'a, Hp>);

#[derive(Clone, Component, Debug, PartialEq, Serialize, Deserialize)]
pub struct Name(pub String);

#[derive(Component, ConvertSaveload, Debug, PartialEq)]
pub enum Order {
    Wait,
    Follow { leader: Entity, distance: f32 },
}

/// At most 100, which its conversion checks.
#[derive(Component, Debug)]
pub struct Hp(pub u8);

pub struct TooHealthy(u8);

impl From<Infallible> for TooHealthy {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

impl fmt::Display for TooHealthy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is too healthy", self.0)
    }
}

impl<M> ConvertSaveload<M> for Hp {
    type Data = u8;
    type Error = TooHealthy;

    fn convert_from<F>(hp: u8, _: F) -> Result<Self, TooHealthy> {
        if hp <= 100 { Ok(Self(hp)) } else { Err(TooHealthy(hp)) }
    }

    fn convert_into<F>(&self, _: F) -> Result<u8, TooHealthy> {
        if self.0 <= 100 { Ok(self.0) } else { Err(TooHealthy(self.0)) }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Json,
    Ron,
    Bincode,
}

/// One world, as specs 0.20.0 saved it.
pub const FIXTURES: [(Format, &[u8]); 3] = [
    (Format::Json, include_bytes!("../fixtures/party.json")),
    (Format::Ron, include_bytes!("../fixtures/party.ron")),
    (Format::Bincode, include_bytes!("../fixtures/party.bincode")),
];

pub fn empty_world() -> World {
    let mut world = World::new();
    world.setup::<(Storages, ReadStorage<Mark>, Read<Allocator>)>();
    world
}

pub fn loaded(json: &str) -> World {
    let world = empty_world();
    load(&world, Format::Json, json.as_bytes()).unwrap();
    world
}

fn bincode_options() -> impl bincode::Options {
    bincode::Options::with_fixint_encoding(bincode::options())
}

pub fn save(world: &World, format: Format) -> Result<Vec<u8>, String> {
    fn to(world: &World, out: impl Serializer) -> Result<(), String> {
        let (storages, markers) = (world.system_data::<Storages>(), world.read_storage());
        SerializeComponents::<TooHealthy, Mark>::serialize(
            &storages,
            &world.entities(),
            &markers,
            out,
        )
        .map(drop)
        .map_err(|error| error.to_string())
    }
    let mut bytes = Vec::new();
    match format {
        Format::Json => to(world, &mut serde_json::Serializer::new(&mut bytes)),
        Format::Ron => to(world, &mut ron::Serializer::new(&mut bytes, None).unwrap()),
        Format::Bincode => to(world, &mut bincode::Serializer::new(&mut bytes, bincode_options())),
    }?;
    Ok(bytes)
}

pub fn load(world: &World, format: Format, bytes: &[u8]) -> Result<(), String> {
    fn from<'de>(world: &World, input: impl Deserializer<'de>) -> Result<(), String> {
        DeserializeComponents::<TooHealthy, Mark>::deserialize(
            &mut world.system_data::<Storages>(),
            &world.entities(),
            &mut world.write_storage(),
            &mut world.write_resource::<Allocator>(),
            input,
        )
        .map_err(|error| error.to_string())
    }
    match format {
        Format::Json => from(world, &mut serde_json::Deserializer::from_slice(bytes)),
        Format::Ron => {
            from(world, &mut ron::Deserializer::from_bytes(bytes).map_err(|e| e.to_string())?)
        }
        Format::Bincode => {
            from(world, &mut bincode::Deserializer::from_slice(bytes, bincode_options()))
        }
    }
}

/// Each entity, with all that it has.
pub fn contents(world: &World) -> Vec<String> {
    let (names, orders, hp) = world.system_data::<Storages>();
    let (entities, marks) = (world.entities(), world.read_storage::<Mark>());
    let rows = (&entities, marks.maybe(), names.maybe(), orders.maybe(), hp.maybe()).join();
    rows.map(|row| format!("{row:?}")).collect()
}

#[track_caller]
pub fn assert_mentions(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not in: {message}");
}
