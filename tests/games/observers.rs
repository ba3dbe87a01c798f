//! When observers run, in which order, and what becomes of those that go wrong.

use turnstile_ecs::{RunError, prelude::*, schedule::BuildError};

use crate::{log::Log, support::*, tools::*};

type Notes = Vec<String>;

struct Ping(u32);

fn notes(world: &World) -> Notes {
    std::mem::take(&mut world.fetch_mut())
}

fn note_a(on: OnInsert<A>, mut notes: Write<Notes>) {
    notes.push(format!("a{}", on.entity().id()));
}

fn note_b(_: OnInsert<B>, mut notes: Write<Notes>) {
    notes.push("b".into());
}

fn note_ping(ping: On<Ping>, mut notes: Write<Notes>) {
    notes.push(format!("ping{}", ping.0));
}

#[test]
fn types_go_by_their_first_observer_then_by_time_and_events_come_last() {
    let mut world = World::new();
    let [first, second] = blanks(&mut world);
    world.observe(note_ping);
    world.observe(note_a);
    world.observe(note_b);
    world.observe(|_: OnInsert<A>, mut notes: Write<Notes>| notes.push("again".into()));
    world.trigger(first, Ping(1));
    world.insert_bundle(second, (B(0), A(0))).unwrap();
    world.insert_bundle(first, A(0)).unwrap();
    assert!(notes(&world).is_empty());
    world.maintain();
    assert_eq!(notes(&world), ["a1", "again", "a0", "again", "b", "ping1"]);
}

#[test]
fn each_observer_gets_each_old_value_although_the_entity_is_gone() {
    let mut world = World::new();
    world.observe(|_: OnReplace<A>, old: Old<A>, mut notes: Write<Notes>| {
        notes.push(format!("replaced {}", old.0));
    });
    for _ in 0..2 {
        world.observe(|old: Old<A>, on: OnRemove<A>, all: Entities, mut notes: Write<Notes>| {
            assert!(!all.is_alive(on.entity()));
            notes.push(format!("removed {}", old.0));
        });
    }
    let e = world.spawn(A(1));
    [2, 3].into_iter().for_each(|n| world.insert_bundle(e, A(n)).unwrap());
    world.delete_entity(e).unwrap();
    world.run(|| ());
    assert_eq!(notes(&world), ["replaced 1", "replaced 2", "removed 3", "removed 3"]);
}

#[test]
fn they_run_at_each_exclusive_step_on_the_calling_thread() {
    let (mut world, caller) = (World::new(), std::thread::current().id());
    world.observe(move |ping: On<Ping>, notes: Write<Notes>| {
        assert_eq!(std::thread::current().id(), caller);
        note_ping(ping, notes);
    });
    let e = world.spawn(());
    let step = move |n| {
        move |mut commands: Commands, mut notes: Write<Notes>| {
            notes.push(format!("system{n}"));
            commands.trigger(e, Ping(n));
        }
    };
    let exclusive = move |world: &mut World| {
        world.fetch_mut::<Notes>().push("exclusive".into());
        world.trigger(e, Ping(3));
    };
    let systems = (workload("first", step(1)), step(2), exclusive, step(4)).chain();
    let mut schedule = on_threads(2).add(Stage::Update, systems).build().unwrap();
    world.trigger(e, Ping(0));
    schedule.run(&mut world).unwrap();
    let expected = "ping0 system1 ping1 system2 ping2 exclusive ping3 system4 ping4";
    assert_eq!(notes(&world).join(" "), expected);
}

#[test]
fn commands_apply_after_each_call_and_locals_last() {
    let mut world = World::new();
    world.observe(|_: On<Ping>, a: ReadStorage<A>, mut calls: Local<u32>, mut c: Commands| {
        assert_eq!(a.count(), *calls as usize);
        *calls += 1;
        let spawned = c.spawn(A(*calls)).id();
        c.insert(spawned, B(0));
        // The reaction that is under way does the rest.
        c.run(|world| world.maintain());
    });
    world.observe(note_b);
    let e = world.spawn(());
    (0..3).for_each(|n| world.trigger(e, Ping(n)));
    world.maintain();
    assert_eq!(notes(&world), ["b"; 3]);
}

#[test]
fn an_event_bubbles_with_its_changes_until_it_is_stopped() {
    let (mut world, log) = (World::new(), Log::default());
    let top = world.spawn(());
    let middle = world.spawn(Link(ChildOf, top));
    let leaf = world.spawn(Link(ChildOf, middle));
    world.observe(|mut ping: On<Ping>| match ping.0 {
        0 => ping.stop(),
        _ => ping.0 -= 1,
    });
    let writer = log.clone();
    world.observe(move |ping: On<Ping>| writer.push((ping.origin(), ping.entity(), ping.0)));
    world.bubble::<ChildOf>(leaf, Ping(9));
    world.run(|mut commands: Commands| commands.bubble::<ChildOf>(leaf, Ping(1)));
    let whole_way = [(leaf, leaf, 8), (leaf, middle, 7), (leaf, top, 6)];
    assert_eq!(log.take(), [&whole_way[..], &[(leaf, leaf, 0), (leaf, middle, 0)]].concat());

    world.trigger(middle, Ping(5));
    world.delete_entity(leaf).unwrap();
    world.spawn(Link(ChildOf, middle));
    world.bubble::<ChildOf>(leaf, Ping(5));
    world.maintain();
    assert_eq!(log.take(), [(middle, middle, 4), (leaf, leaf, 4)]);
}

fn give(on: OnRemove<C>, mut storage: WriteStorage<C>) {
    storage.insert(on.entity(), C(0)).unwrap();
}

fn take(on: OnInsert<C>, mut storage: WriteStorage<C>) {
    storage.remove(on.entity());
}

#[test]
fn an_endless_chain_is_an_error_that_names_it_and_the_world_goes_on() {
    let mut world = World::new();
    world.observe(note_a);
    world.observe(take);
    world.observe(give);
    world.spawn((A(0), C(0)));
    let mut schedule = each_frame(|mut frames: Write<u32>| *frames += 1);
    let error = schedule.run(&mut world).unwrap_err();
    assert_mentions(&error.to_string(), &["`give`, `take`", "`EventWriter`"]);
    assert!(matches!(error, RunError::EndlessObservers { observers, .. } if observers.len() == 2));
    world.spawn(A(0));
    schedule.run(&mut world).unwrap();
    assert_eq!((*world.fetch::<u32>(), notes(&world).len()), (2, 2));
}

#[test]
fn a_chain_that_doubles_is_a_panic_in_maintain() {
    fn echo(ping: On<Ping>, mut commands: Commands) {
        (0..2).for_each(|n| commands.trigger(ping.entity(), Ping(n)));
    }
    let mut world = World::new();
    world.observe(echo);
    let e = world.spawn(());
    world.trigger(e, Ping(0));
    assert_mentions(&panic_of(|| world.maintain()), &["`echo`"]);
    world.maintain();
}

#[test]
fn maintain_follows_a_long_chain_through_lazy_updates_to_its_end() {
    let mut world = World::new();
    world.observe(|_: OnReplace<A>, old: Old<A>, all: Entities, lazy: Read<LazyUpdate>| {
        all.join().filter(|_| old.0 < 500).for_each(|e| lazy.insert(e, A(old.0 + 2)));
    });
    let e = world.spawn(A(0));
    world.insert_bundle(e, A(1)).unwrap();
    world.maintain();
    assert_eq!(get(&world, e), Some(A(501)));
}

#[test]
fn a_panic_waits_until_all_have_been_told() {
    let mut world = World::new();
    world.observe(|on: OnInsert<A>, mut commands: Commands| -> () {
        commands.insert(on.entity(), B(0));
        panic!("boom");
    });
    world.observe(note_a);
    world.observe(note_b);
    for expected in [["a0", "a1", "b", "b"], ["a2", "a3", "b", "b"]] {
        world.spawn_batch([A(0); 2]);
        assert_mentions(&panic_of(|| world.maintain()), &["boom"]);
        assert_eq!(notes(&world), expected);
    }
}

#[test]
fn an_observers_error_is_the_frames() {
    fn complain(ping: On<Ping>) -> Result<(), String> {
        Err(format!("ping {}", ping.0))
    }
    let mut world = World::new();
    world.observe(complain);
    let e = world.spawn(());
    let pings = move |mut commands: Commands| (1..4).for_each(|n| commands.trigger(e, Ping(n)));
    let error = each_frame(pings).run(&mut world).unwrap_err();
    assert_mentions(&error.to_string(), &["`complain`", "ping 1"]);
}

#[test]
fn errors_are_logged_for_each_observer_even_if_another_panics() {
    struct Logger(Log<String>);

    impl ::log::Log for Logger {
        fn enabled(&self, _: &::log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &::log::Record<'_>) {
            self.0.push(record.args().to_string());
        }

        fn flush(&self) {}
    }

    let (mut world, log) = (World::new(), Log::default());
    ::log::set_logger(Box::leak(Box::new(Logger(log.clone())))).unwrap();
    ::log::set_max_level(::log::LevelFilter::Error);
    for complaint in ["grumble", "grumble again"] {
        world.observe(move |_: OnInsert<A>| Err(complaint));
    }
    world.observe(|_: OnInsert<A>| -> () { panic!("boom") });
    world.spawn_batch([A(0); 3]);
    assert_mentions(&panic_of(|| world.maintain()), &["boom"]);
    assert_eq!(log.take().iter().filter(|line| line.contains("grumble")).count(), 2);
}

#[test]
fn a_replaced_world_ends_the_frame_and_takes_its_observers_along() {
    let mut world = World::new();
    world.observe(|_: OnInsert<A>, mut c: Commands| c.run(|world| *world = World::new()));
    world.observe(note_a);
    world.spawn_batch([A(0); 2]);
    let mut schedule = each_frame(|mut frames: Write<u32>| *frames += 1);
    schedule.run(&mut world).unwrap();
    assert!(!world.has_value::<u32>() && !world.has_value::<Notes>());
    world.spawn(A(0));
    schedule.run(&mut world).unwrap();
    assert_eq!((*world.fetch::<u32>(), awake(&world).len()), (1, 1));
}

#[cfg(feature = "parallel")]
#[test]
fn a_world_that_an_observer_has_put_aside_still_reacts_when_it_comes_back() {
    let mut world = World::new();
    world.observe(|_: OnInsert<A>, mut commands: Commands| {
        commands.run(|world| {
            let level = std::mem::replace(world, World::new());
            world.insert(level);
        });
    });
    world.observe(note_b);
    world.spawn((A(0), B(0)));
    world.maintain();
    let mut world = world.remove::<World>().unwrap();
    world.spawn(B(0));
    world.maintain();
    assert_eq!(notes(&world), ["b", "b"]);
}

#[test]
fn observers_belong_to_one_world_whichever_schedule_runs_it() {
    let spawn = |mut commands: Commands| _ = commands.spawn(A(0));
    let builder = Schedule::builder().on_setup(|world| world.observe(note_a));
    let mut observing = builder.add(Stage::Update, spawn).build().unwrap();
    let mut worlds = [World::new(), World::new()];
    [0, 1, 0].into_iter().for_each(|nth| observing.run(&mut worlds[nth]).unwrap());
    each_frame(spawn).run(&mut worlds[0]).unwrap();
    assert_eq!(worlds.each_ref().map(|world| notes(world).len()), [3, 1]);
}

#[test]
fn a_function_in_the_wrong_place_is_told_where_it_belongs() {
    let world = &mut World::new();
    let error = Schedule::builder().add(Stage::Update, note_a).build().err().unwrap();
    assert!(matches!(error, BuildError::MisplacedObserver { .. }));
    assert_mentions(&error.to_string(), &["`note_a`", "world.observe"]);
    assert_mentions(&panic_of(|| world.run(note_a)), &["OnInsert<A>", "world.observe"]);
    assert_mentions(&panic_of(|| world.on_enter(1, note_a)), &["`note_a`", "state"]);
    assert_mentions(&panic_of(|| world.observe(|| ())), &["`OnInsert`"]);
    assert_mentions(&panic_of(|| world.observe(|_: On<Ping>, _: OnRemove<A>| ())), &["several"]);
    assert_mentions(&panic_of(|| world.observe(|_: OnInsert<A>, _: Old<A>| ())), &["`Old<T>`"]);
    assert_mentions(&panic_of(|| world.observe(|_: OnRemove<A>, _: Old<B>| ())), &["`Old<T>`"]);
}
