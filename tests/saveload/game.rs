//! The small game whose saves the tests read and write.

use std::{convert::Infallible, fmt};

use postcard::ser_flavors::{AllocVec, Flavor};
use serde::{Deserialize, Serialize};
use turnstile_ecs::{
    Component, ConvertSaveload, Entity, World,
    join::{Join, LendJoin},
    saveload::*,
    storage::{ReadStorage, WriteStorage},
    system::Read,
    world::WorldExt,
};

pub use crate::messages::assert_mentions;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    Bincode,
    MessagePack,
    Postcard,
}

pub const FORMATS: [Format; 5] =
    [Format::Json, Format::Ron, Format::Bincode, Format::MessagePack, Format::Postcard];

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
    save_from(&world.system_data::<Storages>(), world, format)
}

pub fn save_from<C>(storages: &C, world: &World, format: Format) -> Result<Vec<u8>, String>
where
    C: SerializeComponents<TooHealthy, Mark>,
{
    let mut bytes = Vec::new();
    macro_rules! to {
        ($serializer:expr) => {
            storages
                .serialize(&world.entities(), &world.read_storage(), &mut $serializer)
                .map_err(|error| error.to_string())?
        };
    }
    match format {
        Format::Json => to!(serde_json::Serializer::new(&mut bytes)),
        Format::Ron => to!(ron::Serializer::new(&mut bytes, None).unwrap()),
        Format::Bincode => to!(bincode::Serializer::new(&mut bytes, bincode_options())),
        Format::MessagePack => to!(rmp_serde::Serializer::new(&mut bytes)),
        Format::Postcard => {
            let mut serializer = postcard::Serializer { output: AllocVec::new() };
            to!(serializer);
            bytes = serializer.output.finalize().unwrap();
        }
    }
    Ok(bytes)
}

pub fn load(world: &World, format: Format, bytes: &[u8]) -> Result<(), String> {
    load_into(&mut world.system_data::<Storages>(), world, format, bytes)
}

pub fn load_into<C>(into: &mut C, world: &World, format: Format, bytes: &[u8]) -> Result<(), String>
where
    C: DeserializeComponents<TooHealthy, Mark>,
{
    let (mut markers, mut allocator) = (world.write_storage(), world.write_resource::<Allocator>());
    macro_rules! from {
        ($deserializer:expr) => {
            into.deserialize(&world.entities(), &mut markers, &mut allocator, &mut $deserializer)
                .map_err(|error| error.to_string())
        };
    }
    match format {
        Format::Json => from!(serde_json::Deserializer::from_slice(bytes)),
        Format::Ron => from!(ron::Deserializer::from_bytes(bytes).map_err(|e| e.to_string())?),
        Format::Bincode => from!(bincode::Deserializer::from_slice(bytes, bincode_options())),
        Format::MessagePack => from!(rmp_serde::Deserializer::from_read_ref(bytes)),
        Format::Postcard => from!(postcard::Deserializer::from_bytes(bytes)),
    }
}

/// Each entity, with all that it has.
pub fn contents(world: &World) -> Vec<String> {
    let (names, orders, hp) = world.system_data::<Storages>();
    let (entities, marks) = (world.entities(), world.read_storage::<Mark>());
    let rows = (&entities, marks.maybe(), names.maybe(), orders.maybe(), hp.maybe()).join();
    rows.map(|row| format!("{row:?}")).collect()
}
