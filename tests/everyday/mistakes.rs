//! What a frame says when the game has gone wrong.

use turnstile_ecs::{OnInsert, prelude::*, schedule::RunError};

use crate::{ms, schedule};

#[derive(Component, Default)]
struct Gold(u32);

#[test]
fn a_frame_returns_every_error_once() {
    let fail = |message| move || Err::<(), &str>(message);
    let count = |mut steps: Local<u32>| {
        *steps += 1;
        Err::<(), _>(format!("step {steps}", steps = *steps))
    };
    let mut game = schedule(Stage::Fixed, (fail("no fuel"), fail("no map"), count));
    let mut world = World::new();
    world.observe(|_: OnInsert<Gold>| Err::<(), _>("no purse"));
    world.spawn(Gold(1));

    let error = game.run_for(&mut world, ms(20)).unwrap_err();
    assert!(matches!(&error, RunError::System { source, .. } if source.to_string() == "no fuel"));
    assert_eq!(error.others().len(), 4);
    let text = error.to_string();
    let causes = text.lines().map(|line| line.rsplit(": ").next().unwrap());
    assert!(causes.eq(["no fuel", "no map", "step 1", "step 2", "no purse"]), "{text}");
    let nouns = text.lines().map(|line| line.split(' ').next().unwrap());
    assert!(nouns.eq(["system", "system", "system", "system", "observer"]), "{text}");
}

#[test]
fn an_observers_error_outlasts_a_panic() {
    let mut game = schedule(Stage::Update, |mut has_tripped: Local<bool>| {
        assert!(std::mem::replace(&mut *has_tripped, true));
    });
    let mut world = World::new();
    world.observe(|_: OnInsert<Gold>| Err::<(), _>("no purse"));
    world.spawn(Gold(1));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| game.run(&mut world))).unwrap_err();
    assert!(game.run(&mut world).unwrap_err().to_string().contains("no purse"));
    game.run(&mut world).unwrap();
}

#[test]
fn a_component_is_not_taken_for_a_resource() {
    let earn = |mut gold: Write<Gold>| gold.0 += 1;
    let is_named = |error: RunError| error.to_string().contains("`WriteStorage<Gold>`");

    let mut world = World::new();
    world.spawn(Gold(7));
    assert!(is_named(schedule(Stage::Update, earn).run(&mut world).unwrap_err()));

    let spawn = |mut commands: Commands| _ = commands.spawn(Gold(7));
    let (mut world, mut game) = (World::new(), schedule(Stage::Update, (earn, spawn)));
    game.run(&mut world).unwrap();
    assert!(is_named(game.run(&mut world).unwrap_err()));

    let mut world = World::new();
    world.spawn(Gold(7));
    world.insert(Gold(1));
    schedule(Stage::Update, earn).run(&mut world).unwrap();
    assert_eq!(world.fetch::<Gold>().0, 2);
}

#[test]
#[should_panic = "`ReadStorage<Gold>`"]
fn nor_by_a_system_that_is_run_once() {
    let mut world = World::new();
    world.spawn(Gold(7));
    world.run(|_: Read<Gold>| ());
}
