//! bevy_ggrs' snapshots, with its strategy for `Copy` types and no checksums.

// Its derives look for `bevy_ecs`, which would otherwise be the newer one.
use bevy_for_ggrs::{self as bevy, ecs as bevy_ecs};

use bench_kit::{
    Entry, Library, Work,
    rollback::{Bodies, Body, RARE, Rewinds, rewind},
    work::Written,
};
use bevy::prelude::{App, Component, With};
use bevy_ggrs::{LoadWorld, Rollback, RollbackApp, RollbackFrameCount, SaveWorld, SnapshotPlugin};

#[derive(Component, Clone, Copy)]
struct Position([f32; 3]);

#[derive(Component, Clone, Copy)]
struct Velocity([f32; 3]);

#[derive(Component, Clone, Copy)]
struct Heading(f32);

#[derive(Component, Clone, Copy)]
struct Health(u32);

#[derive(Component)]
struct Rare;

struct Game(App);

impl Bodies for Game {
    fn new(count: usize) -> Self {
        let mut app = App::new();
        app.add_plugins(SnapshotPlugin);
        app.rollback_component_with_copy::<Position>().rollback_component_with_copy::<Velocity>();
        app.rollback_component_with_copy::<Heading>().rollback_component_with_copy::<Health>();
        for (n, it) in Body::all(count).enumerate() {
            let parts = (
                Position(it.position),
                Velocity(it.velocity),
                Heading(it.heading),
                Health(it.health),
            );
            let mut entity = app.world_mut().spawn((parts, Rollback));
            if n + RARE >= count {
                entity.insert(Rare);
            }
        }
        Self(app)
    }

    fn list(&mut self) -> Vec<Body> {
        let mut all = self.0.world_mut().query::<(&Position, &Velocity, &Heading, &Health)>();
        let all = all.iter(self.0.world());
        all.map(|(a, b, c, d)| Body { position: a.0, velocity: b.0, heading: c.0, health: d.0 })
            .collect()
    }
}

impl Game {
    fn write_where<F: bevy::ecs::query::QueryFilter>(&mut self) {
        let world = self.0.world_mut();
        let mut all =
            world.query_filtered::<(&mut Position, &mut Velocity, &mut Heading, &mut Health), F>();
        for (mut a, mut b, mut c, mut d) in all.iter_mut(world) {
            Body::advance(&mut a.0, &mut b.0, &mut c.0, &mut d.0);
        }
    }
}

impl Rewinds for Game {
    fn write(&mut self, written: Written) {
        match written {
            Written::RareKind => self.write_where::<With<Rare>>(),
            Written::All => self.write_where::<()>(),
        }
    }

    fn keep(&mut self) {
        self.0.insert_resource(RollbackFrameCount(0)).world_mut().run_schedule(SaveWorld);
    }

    fn snapshot_and_restore(&mut self) {
        self.0.insert_resource(RollbackFrameCount(1)).world_mut().run_schedule(SaveWorld);
        self.0.insert_resource(RollbackFrameCount(0)).world_mut().run_schedule(LoadWorld);
    }
}

pub fn enter(work: Work) -> Vec<Entry> {
    let Work::Rewind(written) = work else { return Vec::new() };
    vec![Library::Bevy.entry("bevy-ggrs", move || rewind::<Game>(written))]
}
