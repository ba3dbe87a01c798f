//! A schedule's state belongs to a world, which may be swapped, replaced or left by a panic.

use std::sync::Arc;

use turnstile_ecs::prelude::*;

use crate::{STEP, builder, run, schedule, support::*, take};

fn say(word: &'static str) -> impl FnMut(Write<Vec<&'static str>>) {
    move |mut said| said.push(word)
}

fn trip_once(mut has_tripped: Local<bool>) {
    assert!(std::mem::replace(&mut *has_tripped, true), "tripped");
}

#[test]
fn each_world_has_its_own_startup_clock_and_locals() {
    let count = |mut frames: Local<u32>, mut seen: Write<Vec<u32>>| {
        *frames += 1;
        seen.push(*frames);
    };
    let game = builder().add(Stage::Startup, say("start")).add(Stage::Fixed, say("step"));
    let mut game = game.add(Stage::Last, count).build().unwrap();
    let mut worlds = [World::new(), World::new()];
    for which in [0, 1, 0, 1, 0, 1] {
        game.run_for(&mut worlds[which], STEP / 2).unwrap();
    }
    for world in &mut worlds {
        assert_eq!(take::<&str>(world), ["start", "step"]);
        assert_eq!(take::<u32>(world), [1, 2, 3]);
    }
}

#[test]
fn what_a_panic_leaves_stays_with_its_world() {
    fn act(
        trips: Option<Read<bool>>,
        tripped: Local<bool>,
        mut commands: Commands,
        mut events: EventWriter<u32>,
    ) {
        if trips.is_some() && !*tripped {
            commands.spawn(A(1));
            let entity = commands.spawn(A(2)).id();
            commands.insert(entity, B(2));
            events.send(7);
            trip_once(tripped);
        }
    }
    let note = |events: EventReader<u32>, mut seen: Write<Vec<u32>>| seen.extend(&events);
    for systems in [act.into_systems(), workload("act", act)] {
        let mut game = schedule(Stage::Update, (systems, note));
        let [mut first, mut second] = [World::new(), World::new()];
        first.insert(true);
        panic_of(|| game.run(&mut first));
        assert_eq!(game.state(&first).unwrap().systems[0].pending_commands, 3);
        run(&mut game, &mut second, 2);
        assert_eq!(second.entities().join().count(), 0);
        assert_eq!(take::<u32>(&mut second), [0; 0]);
        run(&mut game, &mut first, 2);
        assert_eq!((report(&first, "A").count, report(&first, "B").count), (2, 1));
        assert_eq!(take::<u32>(&mut first), [7]);
    }
}

#[test]
fn pending_commands_go_with_the_world_or_the_schedule() {
    for drops_world in [true, false] {
        let held = Arc::new(());
        let weak = Arc::downgrade(&held);
        let mut game = schedule(Stage::Update, move |trip: Local<bool>, mut commands: Commands| {
            let held = weak.upgrade();
            commands.run(move |_| drop(held));
            trip_once(trip);
        });
        let mut world = World::new();
        panic_of(|| game.run(&mut world));
        assert_eq!(Arc::strong_count(&held), 2);
        if drops_world {
            drop(world)
        } else {
            drop(game)
        }
        assert_eq!(Arc::strong_count(&held), 1);
    }
}

#[test]
fn a_replaced_world_ends_the_frame_and_starts_in_the_next() {
    fn reset(world: &mut World) {
        *world = World::new();
    }
    let command = |mut commands: Commands| commands.run(reset);
    let mut is_done = false;
    let once = move || !std::mem::replace(&mut is_done, true);
    for stage in [Stage::Startup, Stage::First, Stage::Fixed, Stage::Update] {
        let ways = [
            command.into_systems(),
            workload("reset", command),
            reset.into_systems(),
            (|lazy: Read<LazyUpdate>| lazy.exec_mut(reset)).into_systems(),
        ];
        for way in ways {
            let busy = |_: Changed<Hp>, mut events: EventWriter<u32>, mut commands: Commands| {
                events.send(commands.spawn(Hp(1)).id().id());
            };
            let game = builder().add(Stage::Startup, say("start")).add(Stage::Last, say("last"));
            let read = |events: SameFrame, mut seen: Write<Vec<u32>>| seen.extend(&events);
            let systems = (busy, read, way.run_if(once)).chain().ambiguous_with("all").label("all");
            let mut game = match stage {
                Stage::Startup => game.add(stage, systems.after(say(""))),
                _ => game.add(stage, systems),
            }
            .build()
            .unwrap();
            let mut world = World::new();
            game.run(&mut world).unwrap();
            assert_eq!(take::<&str>(&mut world), [""; 0]);
            game.run(&mut world).unwrap();
            assert_eq!(take::<&str>(&mut world), ["start", "last"]);
            assert_eq!(take::<u32>(&mut world).len(), 1);
            assert_eq!(world.entities().join().count(), 1);
        }
    }
}

type SameFrame<'a> = turnstile_ecs::SameFrameReader<'a, u32>;

#[test]
fn only_the_replacing_systems_commands_reach_the_new_world() {
    let reset = |mut commands: Commands| {
        commands.spawn(A(1));
        commands.run(|world| *world = World::new());
        commands.spawn(A(2));
    };
    let other = |mut commands: Commands| _ = commands.spawn(A(3));
    let (mut world, mut game) = (World::new(), schedule(Stage::Update, (reset, other)));
    for _ in 0..2 {
        game.run(&mut world).unwrap();
        assert!(world.read_storage::<A>().join().eq(&[A(2)]));
    }
}

#[test]
fn a_panic_in_startup_leaves_the_rest_for_the_next_frame() {
    let exclusive = |world: &mut World| world.run(say("exclusive"));
    let trips = [
        trip_once.into_systems(),
        (|world: &mut World| assert!(world.has_value::<u8>())).into_systems(),
        workload("trip", |mut commands: Commands| commands.run(|_| panic!())),
    ];
    for trip in trips {
        let startup = (say("before"), trip, exclusive, say("after")).chain();
        let game = builder().add(Stage::Startup, startup).add(Stage::Last, say("last"));
        let (mut game, mut world) = (game.build().unwrap(), World::new());
        panic_of(|| game.run(&mut world));
        assert!(!game.state(&world).unwrap().has_started);
        run(&mut game, &mut world, 2);
        assert_eq!(take::<&str>(&mut world), ["before", "exclusive", "after", "last", "last"]);
    }
}

#[test]
fn a_specs_system_is_set_up_at_each_change_of_world() {
    struct Old;
    impl System<'_> for Old {
        type SystemData = ();
        fn run(&mut self, (): ()) {}
        fn setup(&mut self, world: &mut World) {
            world.run(say("setup"));
        }
    }
    let (mut game, mut worlds) = (schedule(Stage::Update, Old), [World::new(), World::new()]);
    game.setup(&mut worlds[0]);
    [0, 0, 1, 1, 0].into_iter().for_each(|which| game.run(&mut worlds[which]).unwrap());
    assert_eq!(worlds.map(|mut world| take::<&str>(&mut world).len()), [2, 1]);
}

#[test]
fn the_state_is_reached_by_stable_names() {
    fn listen(_: EventReader<u32>, _: ReadStorage<A>) {}
    let game = builder().with_name("game").add(Stage::Startup, say("start").label("boot"));
    let mut game = game.add(Stage::Fixed, (listen, listen, listen.label("ear"))).build().unwrap();
    let mut world = World::new();
    assert_eq!(game.state(&world), None);

    game.setup(&mut world);
    assert!(world.read_storage::<A>().is_empty() && world.fetch::<Vec<&str>>().is_empty());
    assert!(!game.state(&world).unwrap().has_started);
    world.send_event(1_u32);
    game.run_for(&mut world, STEP / 4).unwrap();
    game.run_for(&mut World::new(), STEP / 2).unwrap();

    let state = game.state(&world).unwrap();
    assert_eq!((&*state.name, state.has_started, state.leftover_time), ("game", true, STEP / 4));
    let systems: Vec<_> = state.systems.iter().map(|it| (&*it.name, it.unread_events)).collect();
    assert_eq!(systems, [("boot", 0), ("listen", 1), ("listen#2", 1), ("ear", 1)]);
}
