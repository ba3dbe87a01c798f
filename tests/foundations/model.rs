//! Several schedules on several worlds, in a random order, beside a model of each pair.

use std::collections::{BTreeMap, BTreeSet};

use turnstile_ecs::{SameFrameReader, prelude::*};

use crate::{builder, support::*};

/// What a frame is to do, and what it saw.
#[derive(Default)]
struct Script {
    sends: Vec<u32>,
    spawns: bool,
    deletes: Option<Entity>,
    spawned: Option<Entity>,
    saw: Sight,
}

#[derive(Debug, Default, PartialEq)]
struct Sight {
    started: bool,
    events: Vec<u32>,
    at_once: Vec<u32>,
    changed: BTreeSet<Entity>,
    removed: Vec<Entity>,
}

fn act(mut script: Write<Script>, mut events: EventWriter<u32>, mut commands: Commands) {
    events.extend(script.sends.iter().copied());
    script.spawned = script.spawns.then(|| commands.spawn(Hp(0)).id());
    script.deletes.into_iter().for_each(|entity| commands.delete(entity));
}

fn look(
    (events, at_once): (EventReader<u32>, SameFrameReader<u32>),
    (all, changed, removed): (Entities, Changed<Hp>, Removed<Hp>),
    mut script: Write<Script>,
) {
    script.saw.events.extend(&events);
    script.saw.at_once.extend(&at_once);
    script.saw.changed.extend((&all, &changed).join().map(|(entity, ())| entity));
    script.saw.removed.extend(removed.iter());
}

fn game(number: usize) -> Schedule {
    let stage = [Stage::First, Stage::Fixed, Stage::Last][number];
    let start = |mut script: Write<Script>| script.saw.started = true;
    builder().add(Stage::Startup, start).add(stage, (act, look).chain()).build().unwrap()
}

struct Place {
    world: World,
    alive: Vec<Entity>,
    /// What each schedule that has been here is to see next.
    due: BTreeMap<usize, Sight>,
}

impl Place {
    fn new() -> Self {
        let mut world = World::new();
        world.register::<Hp>();
        Self { world, alive: Vec::new(), due: BTreeMap::new() }
    }

    fn changed(&mut self, entity: Entity) {
        self.due.values_mut().for_each(|due| _ = due.changed.insert(entity));
    }

    fn spawned(&mut self, entity: Entity) {
        self.alive.push(entity);
        self.changed(entity);
    }

    fn deleted(&mut self, entity: Entity) {
        self.alive.retain(|&other| other != entity);
        for due in self.due.values_mut() {
            due.changed.remove(&entity);
            due.removed.push(entity);
        }
    }

    fn frame(&mut self, number: usize, schedule: &mut Schedule, script: Script) {
        let (sends, deletes) = (script.sends.clone(), script.deletes);
        self.world.insert(script);
        schedule.run(&mut self.world).unwrap();
        let Script { mut saw, spawned, .. } = self.world.remove().unwrap();
        self.due.values_mut().for_each(|due| due.at_once.extend(&sends));
        let expected = self.due.insert(number, Sight::default()).unwrap_or_else(|| {
            // What was sent before a schedule came is not promised to it.
            saw.at_once.drain(..std::mem::take(&mut saw.events).len());
            let changed = self.alive.iter().copied().collect();
            Sight { started: true, at_once: sends.clone(), changed, ..Sight::default() }
        });
        assert_eq!(saw, expected);
        self.due.values_mut().for_each(|due| due.events.extend(&sends));
        spawned.into_iter().for_each(|entity| self.spawned(entity));
        deletes.into_iter().for_each(|entity| self.deleted(entity));
    }
}

#[test]
fn each_schedule_sees_each_world_as_if_it_were_alone() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut schedules, mut places) = ([0, 1, 2].map(game), [(); 3].map(|()| Place::new()));
        for event in 0..600 {
            let (number, place) = (rng.usize(..3), &mut places[rng.usize(..3)]);
            match (rng.u8(..100), rng.choice(&place.alive).copied()) {
                (0, _) => *place = Place::new(),
                (1, _) => {
                    schedules[number] = game(number);
                    places.iter_mut().for_each(|place| _ = place.due.remove(&number));
                }
                (2..10, _) => {
                    let state = schedules[number].state(&place.world);
                    let unread = state.map(|state| state.systems[2].unread_events);
                    let due = place.due.get(&number);
                    assert_eq!(unread, due.map(|due| due.events.len() + due.at_once.len()));
                }
                (10..20, _) => {
                    place.world.send_event(event);
                    for due in place.due.values_mut() {
                        due.events.push(event);
                        due.at_once.push(event);
                    }
                }
                (20..30, Some(entity)) => {
                    place.world.write_storage::<Hp>().get_mut(entity).unwrap().0 += 1;
                    place.changed(entity);
                }
                (30..35, Some(entity)) => {
                    place.world.delete_entity(entity).unwrap();
                    place.deleted(entity);
                }
                (20..45, _) => {
                    let entity = place.world.spawn(Hp(0));
                    place.spawned(entity);
                }
                (_, entity) => {
                    let sends = (0..rng.u32(..3)).map(|n| 1000 * n + event).collect();
                    let (spawns, deletes) = (rng.bool(), entity.filter(|_| rng.bool()));
                    let script = Script { sends, spawns, deletes, ..Script::default() };
                    place.frame(number, &mut schedules[number], script);
                }
            }
        }
    }
}
