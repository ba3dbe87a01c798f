//! Random games with links, slots, rollbacks, restarts and kills, against a plain model.

use std::collections::BTreeMap;

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

const LENGTH: f32 = 120.0;
/// The number of the observer, which is not streamed.
const PLAYER: u32 = 0;

#[derive(Clone, Debug, Default, PartialEq)]
struct Thing {
    value: u32,
    parent: Option<u32>,
    /// `None` also for one that has been deleted.
    aim: Option<u32>,
    trades: BTreeMap<u32, u32>,
}

#[derive(Clone, Default)]
struct Model {
    things: BTreeMap<u32, Thing>,
    /// Of those that have an id, which are those with even numbers.
    handles: BTreeMap<u32, Entity>,
}

impl Model {
    fn delete(&mut self, number: u32) {
        self.things.remove(&number);
        self.handles.remove(&number);
        for thing in self.things.values_mut() {
            thing.trades.remove(&number);
            thing.aim.take_if(|it| *it == number);
        }
        while let Some((&child, _)) = self.things.iter().find(|it| it.1.parent == Some(number)) {
            self.delete(child);
        }
    }
}

struct Game {
    road: Road,
    disk: Disk,
    configure: fn(Streaming) -> Streaming,
    now: Model,
    /// What a new world would get.
    flushed: Model,
    slots: BTreeMap<String, Model>,
    snapshots: Vec<(Snapshot, Model)>,
}

fn open(disk: &Disk, configure: fn(Streaming) -> Streaming) -> Road {
    let mut road = Road::new(disk.clone(), configure);
    road.world.insert_bundle(road.eye, (coin(PLAYER), PersistentId(PLAYER.into()))).unwrap();
    road
}

impl Game {
    fn new(configure: fn(Streaming) -> Streaming) -> Self {
        let (disk, (slots, snapshots)) = (Disk::default(), Default::default());
        let road = open(&disk, configure);
        let now = Model {
            things: BTreeMap::from([(PLAYER, Thing::default())]),
            handles: BTreeMap::from([(PLAYER, road.eye)]),
        };
        Self { road, disk, configure, flushed: now.clone(), now, slots, snapshots }
    }

    /// It picks among those in memory, and the stored ones that have an id.
    fn edit(&mut self, rng: &mut Rng, step: u32) {
        let (Road { world, .. }, model) = (&mut self.road, &mut self.now);
        let mut known = model.handles.clone();
        known.extend(coins(world).into_iter().map(|it| (it.0, it.1.0)));
        let [(number, entity), (other, other_entity)] =
            [(); 2].map(|()| rng.choice(&known).map(|it| (*it.0, *it.1)).unwrap());
        let thing = model.things.get_mut(&number).unwrap();
        match rng.u32(..11) {
            0 | 1 if number != other => {
                world.link(entity, Trades(step), other_entity).unwrap();
                thing.trades.insert(other, step);
            }
            2 => {
                world.links_mut::<Trades>().unlink(entity, other_entity);
                thing.trades.remove(&other);
            }
            3 if number != PLAYER => {
                world.insert_bundle(entity, Coin { number, value: step }).unwrap();
                thing.value = step;
            }
            4 if number != PLAYER && model.handles.contains_key(&other) => {
                world.insert_bundle(entity, Aim(other_entity)).unwrap();
                thing.aim = Some(other);
            }
            5 if number != PLAYER => world.insert_bundle(entity, at(rng.f32() * LENGTH)).unwrap(),
            6 if number != PLAYER && other != PLAYER => {
                if world.link(entity, ChildOf, other_entity).is_ok() {
                    thing.parent = Some(other);
                }
            }
            7 if number != PLAYER && rng.bool() => {
                world.delete_entity(entity).unwrap();
                model.delete(number);
            }
            7 if world.remove_bundle::<Link<ChildOf>>(entity).is_some() => thing.parent = None,
            _ => {
                let id = step.is_multiple_of(2).then_some(PersistentId(step.into()));
                let entity = world.spawn((coin(step), at(rng.f32() * LENGTH), Streamed, id));
                model.things.insert(step, Thing::default());
                model.handles.extend(id.map(|_| (step, entity)));
            }
        }
    }

    fn travel_in_time(&mut self, rng: &mut Rng) {
        let (Road { world, streaming, .. }, slot) = (&mut self.road, rng.u32(..3).to_string());
        match rng.u32(..14) {
            0..3 => {
                streaming.save_slot(&slot, world, []).unwrap();
                self.slots.insert(slot, self.now.clone());
            }
            3 | 4 if self.slots.contains_key(&slot) => {
                streaming.load_slot(&slot, world, []).unwrap();
                self.now = self.slots[&slot].clone();
            }
            5 if self.slots.remove(&slot).is_some() => streaming.delete_slot(&slot).unwrap(),
            6 | 7 => self.snapshots.push((Snapshot::take(world, []).unwrap(), self.now.clone())),
            8 if !self.snapshots.is_empty() => {
                let (snapshot, then) = self.snapshots.remove(rng.usize(..self.snapshots.len()));
                snapshot.restore(world, []).unwrap();
                self.now = then;
            }
            9 => {
                streaming.flush(world).unwrap();
                self.flushed = self.now.clone();
            }
            10..14 => self.restart(rng.bool(), rng.bool()),
            _ => {}
        }
    }

    fn restart(&mut self, is_orderly: bool, goes_on: bool) {
        self.road.streaming.wait_for_saves().unwrap();
        let left = Disk::with(self.disk.contents());
        let mut old = std::mem::replace(&mut self.road, Road::in_memory());
        if is_orderly {
            old.streaming.close(&mut old.world, []).unwrap();
            self.flushed = self.now.clone();
        } else {
            self.disk = left;
        }
        self.snapshots.clear();
        self.road = open(&self.disk, self.configure);
        assert!(self.road.slots().iter().eq(self.slots.keys()));
        let Road { world, streaming, .. } = &mut self.road;
        if is_orderly && goes_on {
            return assert!(streaming.resume(world, []).unwrap());
        }
        streaming.update(world).unwrap();
        self.now = self.flushed.clone();
        for (&number, handle) in &mut self.now.handles {
            *handle = streaming.find_anywhere(world, PersistentId(number.into())).unwrap();
        }
    }

    /// It looks at every cell, and then takes that back.
    fn check(&mut self, seed: u64) {
        let before = Snapshot::take(&mut self.road.world, []).unwrap();
        self.road.census();
        let world = &mut self.road.world;
        let (coins, number) = (coins(world), |it| get::<Coin>(world, it).map(|it| it.number));
        let (family, trades) = (world.links::<ChildOf>(), world.links::<Trades>());
        let describe = |&(entity, value): &(Entity, u32)| Thing {
            value,
            parent: family.target(entity).map(|it| number(it).unwrap()),
            aim: get::<Aim>(world, entity)
                .filter(|it| world.is_alive(it.0))
                .map(|it| number(it.0).unwrap()),
            trades: trades
                .targets(entity)
                .with_data()
                .map(|it| (number(it.0).unwrap(), it.1.0))
                .collect(),
        };
        let things = BTreeMap::from_iter(coins.iter().map(|it| (*it.0, describe(it.1))));
        assert_eq!(things, self.now.things, "seed {seed}");
        assert!(self.now.handles.iter().all(|it| coins[it.0].0 == *it.1), "seed {seed}");
        assert_eq!(awake(world).len(), things.len(), "seed {seed}");
        drop((family, trades));
        assert_eq!(Save::of(world, []).unwrap().entities().len(), things.len(), "seed {seed}");
        before.restore(world, []).unwrap();
    }
}

fn play(seed: u64, configure: fn(Streaming) -> Streaming) {
    let (mut game, mut rng) = (Game::new(configure), Rng::with_seed(seed));
    for step in 1..=400 {
        match rng.u32(..10) {
            0 => game.travel_in_time(&mut rng),
            1 => game.road.visit(rng.f32() * LENGTH),
            2 => game.road.put(game.road.eye, rng.f32() * LENGTH),
            _ => game.edit(&mut rng, step),
        }
        if step == 1 || rng.u32(..4) > 0 {
            game.road.update().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
        if step % 50 == 0 {
            game.check(seed);
        }
    }
    for (slot, model) in game.slots.clone() {
        game.road.load(&slot).unwrap();
        game.now = model;
        game.check(seed);
    }
}

#[test]
fn every_entity_value_link_and_handle_is_the_models() {
    (0..3).for_each(|seed| play(seed, Streaming::waiting));
}

#[test]
fn so_it_is_when_frames_do_not_wait() {
    (10..13).for_each(|seed| play(seed, |it| it.with_budget(2, 2)));
}
