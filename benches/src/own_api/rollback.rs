//! Snapshots and saves of four components in the default storage.

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Routine, Work,
    random::shuffled,
    rollback::{Bodies, Body, RARE, Rewinds, Saves, rewind, save_and_load},
    work::Written,
};
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::own_api::only;

macro_rules! components {
    ($($name:ident $fields:tt;)*) => {$(
        #[derive(Component, Clone, Copy, Serialize, Deserialize)]
        #[turnstile(saved)]
        struct $name $fields;
    )*};
}

components! {
    Position([f32; 3]);
    Velocity([f32; 3]);
    Heading(f32);
    Health(u32);
    Rare();
}

struct Game {
    world: World,
    kept: Option<Snapshot>,
    latest: Option<Snapshot>,
}

impl Bodies for Game {
    fn new(count: usize) -> Self {
        let parts = |it: Body| {
            (Position(it.position), Velocity(it.velocity), Heading(it.heading), Health(it.health))
        };
        let (mut world, common) = (World::new(), count.saturating_sub(RARE));
        world.spawn_batch(Body::all(count).take(common).map(parts));
        world.spawn_batch(Body::all(count).skip(common).map(|body| (parts(body), Rare())));
        Self { world, kept: None, latest: None }
    }

    fn list(&mut self) -> Vec<Body> {
        let (a, b, c, d): (
            ReadStorage<Position>,
            ReadStorage<Velocity>,
            ReadStorage<Heading>,
            ReadStorage<Health>,
        ) = self.world.system_data();
        let all = (&a, &b, &c, &d).join();
        all.map(|(a, b, c, d)| Body { position: a.0, velocity: b.0, heading: c.0, health: d.0 })
            .collect()
    }
}

impl Rewinds for Game {
    fn write(&mut self, written: Written) {
        let (mut a, mut b, mut c, mut d): (
            WriteStorage<Position>,
            WriteStorage<Velocity>,
            WriteStorage<Heading>,
            WriteStorage<Health>,
        ) = self.world.system_data();
        let (all, rare) = ((&mut a, &mut b, &mut c, &mut d), self.world.read_storage::<Rare>());
        let advance = |(a, b, c, d): (&mut Position, &mut Velocity, &mut Heading, &mut Health)| {
            Body::advance(&mut a.0, &mut b.0, &mut c.0, &mut d.0);
        };
        match written {
            Written::RareKind => (all, &rare).join().for_each(|(parts, _)| advance(parts)),
            Written::All => all.join().for_each(advance),
        }
    }

    fn keep(&mut self) {
        self.kept = Some(Snapshot::take(&mut self.world, []).unwrap());
    }

    fn snapshot_and_restore(&mut self) {
        self.latest = Some(Snapshot::take(&mut self.world, []).unwrap());
        self.kept.as_ref().unwrap().restore(&mut self.world, []).unwrap();
    }
}

impl Saves for Game {
    fn save(&mut self) -> Vec<u8> {
        Save::of(&mut self.world, []).unwrap().to_bytes().unwrap()
    }

    fn load(&mut self, bytes: &[u8]) {
        Load::in_place(&mut self.world, []).from_bytes(bytes).unwrap();
    }
}

fn compare(count: usize) -> Routine {
    let mut world = Game::new(count).world;
    let before = Snapshot::take(&mut world, []).unwrap();
    for &entity in &shuffled(before.entities().collect())[..100] {
        world.write_storage::<Position>().get_mut(entity).unwrap().0[1] += 1.0;
    }
    let after = Snapshot::take(&mut world, []).unwrap();
    Routine::repeat(move || assert_eq!(before.diff(&after).len(), 100))
}

pub fn enter(work: Work) -> Vec<Entry> {
    match work {
        Work::Rewind(written) => only(move || rewind::<Game>(written)),
        Work::Compare(count) => vec![
            Turnstile.entry("turnstile", move || compare(count)),
            Reference.entry("turnstile-10k", || compare(10_000)),
        ],
        Work::SaveAndLoad(count) => only(move || save_and_load::<Game>(count)),
        _ => Vec::new(),
    }
}
