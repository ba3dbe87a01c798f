//! Snapshots and the replay check, through a scene.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use turnstile_ecs::{OutputResource, prelude::*, snapshot::ReplayError};
use turnstile_scene::*;

use crate::support::*;

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
struct Height(u32);

#[derive(Clone, Serialize, Deserialize)]
struct Bump(u32);

#[derive(Default)]
struct Pictures(Vec<(Vec<(Entity, u32)>, u32)>);

impl OutputResource for Pictures {}

fn launch(mut launched: Local<u32>, mut commands: Commands, mut bumps: EventWriter<Bump>) {
    *launched += 1;
    commands.spawn(Height(*launched % 3));
    bumps.send(Bump(*launched % 2 + 1));
}

fn rise(entities: Entities, bumps: EventReader<Bump>, mut commands: Commands) {
    let lift: u32 = bumps.iter().map(|bump| bump.0).sum();
    entities.join().for_each(|it| commands.modify(it, move |it: &mut Height| it.0 += lift));
}

fn draw(
    entities: Entities,
    heights: ReadStorage<Height>,
    bumps: EventReader<Bump>,
    mut pictures: Write<Pictures>,
) {
    let rockets = (&entities, &heights).join().map(|(entity, height)| (entity, height.0));
    pictures.0.push((rockets.collect(), bumps.iter().map(|bump| bump.0).sum()));
}

fn retire(entities: Entities, heights: ReadStorage<Height>, mut commands: Commands) {
    (&entities, &heights).join().filter(|(_, it)| it.0 > 6).for_each(|(it, _)| commands.delete(it));
}

fn game(builder: DriverBuilder) -> Scene {
    let mut scene = scene(
        builder
            .simulate_a(|it| it.add(Stage::Fixed, launch))
            .simulate_b(|it| it.add(Stage::Fixed, rise))
            .harvest(draw)
            .boundary(|it| it.add(Stage::Update, retire)),
    );
    scene.world.declare_event::<Bump>(|it| it.saved("Bump"));
    scene
}

#[test]
fn a_restored_scene_plays_the_same_frames_on_any_threads() {
    let play = |scene: &mut Scene| {
        (0..12).for_each(|_| scene.step_for(Duration::from_millis(23)).unwrap());
        (scene.world.checksum(), std::mem::take(&mut scene.world.fetch_mut::<Pictures>().0))
    };
    let mut endings = Vec::new();
    for mut scene in builders().map(game) {
        let opening = play(&mut scene);
        let (world, schedules) = scene.simulation();
        let middle = Snapshot::take(world, schedules).unwrap();
        endings.push(play(&mut scene));
        assert_ne!(endings[0], opening);

        let (world, schedules) = scene.simulation();
        middle.restore(world, schedules).unwrap();
        endings.push(play(&mut scene));
        scene.check_replay().unwrap();
    }
    endings.iter().for_each(|ending| assert_eq!(*ending, endings[0]));
}

#[test]
fn the_schedules_have_stable_names() {
    let mut scene = game(Driver::builder());
    scene.step().unwrap();
    let (world, schedules) = scene.simulation();
    assert_eq!(
        schedules.map(|it| it.state(world).unwrap().name),
        ["simulate A", "simulate B", "boundary"]
    );
}

#[test]
fn the_replay_check_finds_a_subsystem_that_keeps_the_simulations_state() {
    struct Wind(u32);
    impl Methods for Wind {}
    impl Subsystem for Wind {
        fn name(&self) -> &'static str {
            "wind"
        }

        fn simulate_b(&mut self, world: &mut World, _: Witness<SimulateB>) -> HookResult {
            self.0 += 1;
            (&mut world.write_storage::<Height>()).join().for_each(|it| it.0 += self.0);
            Ok(())
        }
    }
    let mut scene = game(Driver::builder());
    scene.check_replay().unwrap();
    scene.subsystems.register(Wind(0)).unwrap();
    let Err(FrameError::Replay(ReplayError::Diverged(found))) = scene.check_replay() else {
        panic!()
    };
    assert_eq!((found.system, &*found.data), (None, "component `Height`"));
}
