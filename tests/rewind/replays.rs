//! The replay check passes a repeatable game, and names the culprit of any other.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use turnstile_ecs::{
    check_replay,
    prelude::*,
    snapshot::{Divergence, ReplayError},
};

use crate::{
    game::{Fate, Game, Gold, Hp, Tick, uninterrupted},
    support::assert_mentions,
};

#[test]
fn a_repeatable_game_passes_and_is_not_disturbed() {
    let (expected, mut game) = (uninterrupted(2, 16), Game::new(2));
    for frame in 0..16 {
        let run = |world: &mut World, [schedule]: [&mut Schedule; 1]| {
            schedule.run_for(world, Game::elapsed(frame))
        };
        match frame % 4 {
            0 => game.run_frame(frame),
            _ => check_replay(&mut game.world, [&mut game.schedule], run).unwrap(),
        }
        game.assert_is(&expected[frame + 1], frame);
    }
}

/// Gives 0, 1, 2 and so on, whatever is restored.
fn counter() -> impl Fn() -> u32 + Send + Sync {
    let count = AtomicU32::new(0);
    move || count.fetch_add(1, Relaxed)
}

/// Honest systems run before and after the culprit, and pass its difference on.
fn diverge<M>(
    culprit: impl IntoSystems<M>,
    prepare: impl FnOnce(&mut World),
) -> (Divergence, Vec<Entity>) {
    fn heal(mut hp: WriteStorage<Hp>) {
        (&mut hp).join().for_each(|mut hp| hp.0 += 1);
    }
    fn pay(hp: ReadStorage<Hp>, mut gold: WriteStorage<Gold>) {
        (&hp, &mut gold).join().for_each(|(hp, gold)| gold.0 += u64::from(hp.0));
    }
    let mut world = World::new();
    world.declare_resource::<Fate>(|it| it.saved("fate"));
    world.declare_event::<Tick>(|it| it.saved("tick"));
    let all = world.spawn_batch((0..200).map(|n| (Hp(n), Gold(0))));
    prepare(&mut world);
    let systems = (heal, workload("middle", culprit.label("culprit")), pay).chain();
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    match check_replay(&mut world, [&mut schedule], |world, [schedule]| schedule.run(world)) {
        Err(ReplayError::Diverged(divergence)) => (divergence, all),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_blames(found: &Divergence, data: &str, entity: Option<Entity>) {
    assert_eq!(
        (found.system.as_deref(), &*found.data, found.entity),
        (Some("culprit"), data, entity)
    );
}

#[test]
fn a_write_is_named_with_its_entity() {
    let next = counter();
    let culprit = move |mut hp: WriteStorage<Hp>| {
        if next() == 1 {
            (&mut hp).join().filter(|hp| hp.0 == 131).for_each(|mut hp| hp.0 = 0);
        }
    };
    let (found, all) = diverge(culprit, |_| ());
    assert_blames(&found, "component `Hp`", Some(all[130]));
    assert_mentions(&found.to_string(), &["`culprit`", "`Hp`", "Entity(130", "closure"]);
}

#[test]
fn commands_events_locals_resources_and_exclusive_systems_are_named() {
    let next = counter();
    let culprit = move |entities: Entities, mut commands: Commands| {
        commands.delete(entities.entity(70 + next()))
    };
    let (found, all) = diverge(culprit, |_| ());
    assert_blames(&found, "the living entities", Some(all[70]));

    let next = counter();
    let culprit = move |mut ticks: EventWriter<Tick>| ticks.send(Tick(next().into()));
    assert_blames(&diverge(culprit, |_| ()).0, "event `Tick`", None);

    let next = counter();
    assert_blames(
        &diverge(move |mut seen: Local<u32>| *seen = next(), |_| ()).0,
        "local `u32`",
        None,
    );

    let next = counter();
    let culprit = move |world: &mut World| world.insert(Fate(next().into()));
    assert_blames(&diverge(culprit, |_| ()).0, "resource `Fate`", None);
}

#[test]
fn an_observer_is_not_taken_for_the_system_that_follows_it() {
    let next = counter();
    let observer = move |on: OnInsert<Hp>, mut hp: WriteStorage<Hp>| {
        hp.get_mut(on.entity()).unwrap().0 = next()
    };
    let spawn = |mut commands: Commands| _ = commands.spawn((Hp(9), Gold(0)));
    let (found, _) = diverge(spawn, |world| world.observe(observer));
    assert_eq!(
        (found.system, &*found.data, found.entity.map(Entity::id)),
        (None, "component `Hp`", Some(200))
    );
}
