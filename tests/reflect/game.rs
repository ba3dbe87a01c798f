//! The types that the topics share.

use turnstile_ecs::{Value, prelude::*};

pub const HEAT: &str = "fire:Heat";
pub const WET: &str = "fire:Wet";
pub const AIM: &str = "war:Aim";

#[derive(Component, Clone, Debug, Default, PartialEq, Portable)]
#[storage(WatchedStorage)]
#[turnstile(saved)]
pub struct Health {
    pub now: u8,
    pub most: u8,
}

#[derive(Component, Clone, Debug, Default, PartialEq, Portable)]
#[turnstile(saved, name = "game.position")]
pub struct Position(pub i64);

#[derive(Clone, Debug, Default, PartialEq, Portable)]
pub struct Weather {
    pub wind: [f32; 2],
}

pub fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::from_iter(entries)
}

pub fn health(now: u8) -> Health {
    Health { now, most: 9 }
}

pub fn world() -> World {
    let mut world = World::new();
    world.register::<Health>();
    world.register::<Position>();
    world.declare_resource::<Weather>(|it| it.saved("Weather"));
    world.insert(Weather::default());
    world.define_component(HEAT, 20).unwrap();
    world.define_component(WET, ()).unwrap();
    world.define_component(AIM, map([("at", ().into()), ("range", 1.5.into())])).unwrap();
    world
}

pub fn spawn_hot(world: &mut World, heat: i64) -> Entity {
    let entity = world.spawn(Position(0));
    world.insert_by_name(entity, HEAT, heat).unwrap();
    entity
}

pub fn heat_of(world: &World, entity: Entity) -> Option<i64> {
    world.reflect().get(entity, HEAT, "").ok()?.as_i64()
}

pub fn joined(world: &World, with: &[&str], without: &[&str]) -> Vec<Entity> {
    world.reflect().join(with, without).unwrap().into_iter().map(|row| row.0).collect()
}

#[track_caller]
pub fn message<T: std::fmt::Debug>(outcome: Result<T, impl ToString>) -> String {
    outcome.unwrap_err().to_string()
}
