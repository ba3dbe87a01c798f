//! The view's observers: sprites, health bars and bodies that follow the world however it changes.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use turnstile_ecs::{ReadOnlySchedule, prelude::*, snapshot::Selection};

use crate::{log::Log, relations::Guards, support::*, tools::*};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[storage(WatchedStorage)]
#[turnstile(saved, name = "view.unit")]
struct Unit(u32);

#[derive(Component, Clone, Debug, PartialEq)]
#[turnstile(outside_simulation, left_out_of_clones)]
struct Sprite(Entity);

#[derive(Component, Default)]
#[turnstile(outside_simulation, left_out_of_clones)]
struct Shadow;

#[derive(Component, Clone)]
struct Bar;

/// A physics engine.
#[derive(Resource, Default)]
#[turnstile(outside_simulation)]
struct Bodies {
    all: BTreeSet<Entity>,
    calls: usize,
}

fn dress(unit: OnAppear<Unit>, mut bodies: Write<Bodies>, mut view: ViewCommands) {
    assert!(bodies.all.insert(unit.entity()));
    bodies.calls += 1;
    view.insert(unit.entity(), (Sprite(unit.entity()), Shadow));
    view.spawn((Bar, Link(ChildOf, unit.entity())));
}

fn undress(unit: OnVanish<Unit>, mut bodies: Write<Bodies>, mut view: ViewCommands) {
    assert!(bodies.all.remove(&unit.entity()));
    bodies.calls += 1;
    view.remove::<(Sprite, Shadow)>(unit.entity());
}

fn viewed() -> World {
    let mut world = World::new();
    world.observe(dress);
    world.observe(undress);
    world.setup::<(ReadStorage<Unit>, ReadStorage<Sprite>, ReadStorage<Bar>)>();
    world
}

/// Updates the view, holds it against joins, and returns how many calls that took.
#[track_caller]
fn show(world: &mut World, context: &str) -> usize {
    world.update_view().unwrap();
    let units = Vec::from_iter(all::<Unit>(world).into_iter().map(|it| it.0));
    let (links, mut bodies) = (world.links::<ChildOf>(), world.fetch_mut::<Bodies>());
    assert_eq!(bodies.all, BTreeSet::from_iter(units.clone()), "{context}");
    assert_eq!(all(world), Vec::from_iter(units.iter().map(|&it| (it, Sprite(it)))), "{context}");
    let mut owners = Vec::from_iter(all::<Bar>(world).iter().map(|bar| links.target(bar.0)));
    owners.sort_unstable_by_key(|it| it.map(Entity::id));
    assert_eq!(owners, Vec::from_iter(units.into_iter().map(Some)), "{context}");
    let entities = world.entities();
    let hidden = entities.view_mask().join().filter(|&it| entities.is_dormant(entities.entity(it)));
    assert_eq!(hidden.count(), 0, "{context}");
    std::mem::take(&mut bodies.calls)
}

#[test]
fn a_sprite_and_one_bar_come_back_after_a_load_a_rollback_a_cell_and_a_sleep() {
    let mut world = viewed();
    let orc = world.spawn(Unit(1));
    assert_eq!([show(&mut world, "spawn"), show(&mut world, "nothing new")], [1, 0]);
    let bytes = Save::of(&mut world, []).unwrap().to_bytes().unwrap();
    Load::in_place(&mut world, []).from_bytes(&bytes).unwrap();
    assert_eq!(show(&mut world, "load"), 2);

    let before = Snapshot::take(&mut world, []).unwrap();
    world.delete_entity(orc).unwrap();
    before.restore(&mut world, []).unwrap();
    assert_eq!(show(&mut world, "rollback"), 2);

    world.unload(&[orc]).unwrap();
    Load::merge(&mut world).returning(Some).from_bytes(&bytes).unwrap();
    assert_eq!(show(&mut world, "cell"), 2);
    for is_dormant in [true, false] {
        world.set_dormant(orc, is_dormant).unwrap();
        assert_eq!(show(&mut world, "sleep"), 1);
    }
}

#[test]
fn a_rollback_and_its_replay_tell_nothing_and_lose_nothing() {
    let mut world = viewed();
    let mut schedule =
        each_frame(|entities: Entities, units: ReadStorage<Unit>, mut commands: Commands| {
            (0..3).for_each(|n| _ = commands.spawn(Unit(n)));
            (&entities, &units).join().take(1).for_each(|(oldest, _)| commands.delete(oldest));
        });
    world.spawn(Unit(0));
    let start = Snapshot::take(&mut world, [&mut schedule]).unwrap();
    for _ in 0..6 {
        schedule.run(&mut world).unwrap();
        assert!(show(&mut world, "first run") >= 3);
    }
    let bars = all::<Bar>(&world).into_iter().map(|it| it.0).collect::<Vec<_>>();
    for _ in 0..2 {
        start.restore(&mut world, [&mut schedule]).unwrap();
        (0..6).for_each(|_| schedule.run(&mut world).unwrap());
    }
    assert_eq!(show(&mut world, "replay"), 0);
    assert!(all::<Bar>(&world).into_iter().map(|it| it.0).eq(bars));
}

/// Plays a random game with no frames, and returns its checksum and handles after each step.
fn play(seed: u64, has_view: bool) -> Vec<(u64, Vec<Entity>)> {
    let (mut world, mut rng) =
        (if has_view { viewed() } else { World::new() }, Rng::with_seed(seed));
    world.register::<Unit>();
    let (mut known, mut trace) = (vec![world.spawn(Unit(0))], Vec::new());
    let take = |world: &mut World| {
        (Snapshot::take(world, []).unwrap(), Save::of(world, []).unwrap().to_bytes().unwrap())
    };
    let mut past = vec![take(&mut world)];
    for step in 0..250 {
        let [e, other] =
            [(); 2].map(|()| known[rng.usize(known.len().saturating_sub(12)..known.len())]);
        let ((snapshot, bytes), action) = (past[rng.usize(..past.len())].clone(), rng.u8(..20));
        match action {
            0..3 => known.push(world.spawn(Unit(step))),
            3..5 => known.push(world.spawn((Unit(step), Link(ChildOf, e)))),
            5 => _ = world.insert_bundle(e, Unit(step)),
            6 => _ = world.remove_bundle::<Unit>(e),
            7 => _ = world.write_storage::<Unit>().disable(e),
            8 => _ = world.write_storage::<Unit>().enable(e),
            9..11 => _ = world.set_dormant(e, rng.bool()),
            11 => _ = world.delete_entity(e),
            12 => _ = world.delete_without_cascade(&[e]),
            13 => known.extend(world.instantiate(e, ())),
            14 => past.push(take(&mut world)),
            15..17 => snapshot.restore(&mut world, []).unwrap(),
            17 => {
                _ = snapshot.restore_part(
                    &mut world,
                    &Selection::default().entities([e, other]).skip_lost_links(),
                )
            }
            18 => _ = Load::in_place(&mut world, []).from_bytes(&bytes).unwrap(),
            _ => {
                if let Ok(cell) = Save::of_entities(&mut world, [e]) {
                    world.unload(&[e]).unwrap();
                    Load::merge(&mut world)
                        .returning(Some)
                        .with_outside(Some)
                        .from_save(cell)
                        .unwrap();
                }
            }
        }
        if rng.u8(..3) == 0 && has_view {
            show(&mut world, &format!("seed {seed}, step {step}, action {action}"));
        }
        let mut handles = awake(&world);
        handles.retain(|it| !it.is_view());
        trace.push((world.checksum(), handles));
    }
    trace
}

#[test]
fn in_random_games_the_view_matches_joins_and_changes_nothing() {
    for seed in 0..12 {
        assert!(play(seed, true) == play(seed, false), "seed {seed}");
    }
}

#[test]
fn a_late_observer_is_told_of_all_and_of_what_another_has_done() {
    let (mut world, log) = (viewed(), Log::default());
    let units = world.spawn_batch([Unit(0), Unit(1)]);
    show(&mut world, "early");
    let [late, of_sprites] = [log.clone(), log.clone()];
    world.observe(move |it: OnAppear<Unit>| late.push(it.entity()));
    assert_eq!((show(&mut world, "late"), log.take()), (0, units));
    world.observe(move |it: OnVanish<Sprite>| of_sprites.push(it.entity()));
    let orc = world.spawn(Unit(2));
    ReadOnlySchedule::builder().add(|| ()).build().unwrap().run(&mut world).unwrap();
    assert_eq!(log.take(), [orc]);
    world.remove_bundle::<Unit>(orc);
    assert_eq!((show(&mut world, "chain"), log.take()), (2, vec![orc]));
}

#[test]
fn an_observer_that_could_write_the_simulation_is_refused() {
    let mut world = World::new();
    let refusals = [
        (panic_of(|| world.observe(|_: OnAppear<A>, _: Commands| ())), "`ViewCommands`"),
        (panic_of(|| world.observe(|_: OnAppear<A>, _: WriteStorage<Unit>| ())), "Unit"),
        (panic_of(|| world.observe(|_: OnVanish<A>, _: Write<u32>| ())), "u32"),
        (panic_of(|| world.observe(|_: OnAppear<A>, _: WriteLinks<ChildOf>| ())), "ChildOf"),
        (panic_of(|| world.observe(|_: OnAppear<A>, _: EventWriter<u8>| ())), "u8"),
    ];
    refusals.iter().for_each(|(message, word)| assert_mentions(message, &["the simulation", word]));
    world.insert_non_send(0_u8);
    world.observe(|_: OnAppear<A>, _: WriteStorage<Sprite>, mut calls: NonSendMut<u8>| *calls += 1);
    world.spawn(A(0));
    world.update_view().unwrap();
    assert_eq!(*world.non_send::<u8>(), 1);
}

#[test]
fn nor_can_it_change_the_simulation_by_a_side_door() {
    #[derive(Component)]
    #[turnstile(outside_simulation, requires(B))]
    struct Greedy;

    type Attempt = fn(Entity, Entities, Read<LazyUpdate>, ViewCommands);
    let attempts: [Attempt; 8] = [
        |e, _, _, mut view| view.insert(e, (Shadow, Some(B(0)))),
        |e, _, _, mut view| view.insert(e, Greedy),
        |e, _, _, mut view| view.insert(e, Children([()])),
        |e, _, _, mut view| view.remove::<A>(e),
        |e, _, _, mut view| view.delete(e),
        |e, entities, _, _| _ = entities.delete(e),
        |_, entities, _, _| _ = entities.create(),
        |e, _, lazy, _| lazy.insert(e, B(0)),
    ];
    for attempt in attempts {
        let mut world = World::new();
        world.observe(
            move |it: OnAppear<A>,
                  entities: Entities,
                  lazy: Read<LazyUpdate>,
                  view: ViewCommands| {
                attempt(it.entity(), entities, lazy, view);
            },
        );
        let e = world.spawn(A(0));
        assert_mentions(&panic_of(|| world.update_view()), &["cannot"]);
        world.maintain();
        assert_eq!(
            (awake(&world), world.component::<B>(e).is_some(), get(&world, e)),
            (vec![e], false, Some(A(0)))
        );
        world.entities().create();
    }
}

#[test]
fn the_simulation_is_told_nothing_of_the_views_entities_and_is_not_held_by_them() {
    let (mut world, log) = (World::new(), Log::default());
    let [first, second, third] = [(); 3].map(|()| log.clone());
    world.observe(move |_: OnInsert<Unit>| first.push(1));
    world.observe(move |_: BeforeDelete<Unit>| second.push(1));
    let mut schedule = each_frame(move |added: Added<Unit>, removed: Removed<Unit>| {
        third.push(added.join().count() + removed.iter().count());
    });
    let gate = world.spawn(());
    schedule.run(&mut world).unwrap();
    let ghost = world.run(|mut view: ViewCommands| view.spawn((Unit(0), Link(Guards(0), gate))));
    schedule.run(&mut world).unwrap();
    world.delete_entities(&[gate]).unwrap();
    world.delete_entity(ghost).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(log.take(), [0; 3]);
}

#[test]
fn errors_and_endless_chains_are_returned_and_the_others_are_still_told() {
    let mut world = viewed();
    world.observe(|_: OnAppear<Unit>| Err::<(), _>("no texture"));
    world
        .observe(|it: OnAppear<Shadow>, mut view: ViewCommands| view.remove::<Shadow>(it.entity()));
    world.observe(|it: OnVanish<Shadow>, mut view: ViewCommands| view.insert(it.entity(), Shadow));
    world.spawn_batch([Unit(0), Unit(1)]);
    let error = world.update_view().unwrap_err();
    assert_mentions(&error.to_string(), &["no texture", "kept causing"]);
    assert_eq!((error.failures.len(), world.fetch::<Bodies>().all.len()), (3, 2));
}

#[test]
fn a_system_with_view_commands_changes_no_handle() {
    let [plain, with_sparks] = [false, true].map(|has_sparks| {
        let fire = |mut commands: Commands| (0..100).for_each(|n| _ = commands.spawn(A(n)).id());
        let sparkle = |mut view: ViewCommands| _ = view.spawn(B(0));
        let (mut world, mut builder) = (World::new(), Schedule::builder());
        if has_sparks {
            builder = builder.add(Stage::Update, sparkle);
        }
        let mut schedule = builder.add(Stage::Update, fire).build().unwrap();
        (0..3).for_each(|_| schedule.run(&mut world).unwrap());
        assert_eq!(awake(&world).len(), if has_sparks { 303 } else { 300 });
        all::<A>(&world)
    });
    assert_eq!(plain, with_sparks);
}
