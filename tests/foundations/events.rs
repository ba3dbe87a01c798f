//! Events among several schedules, in the same frame, and in a log that is replaced.

use std::sync::Arc;

use turnstile_ecs::{SameFrameReader, event::Events, prelude::*};

use crate::{STEP, builder, meters::warnings_about, run, schedule, support::*, take};

fn count(mut next: Local<u32>, mut events: EventWriter<u32>) {
    events.send(*next);
    *next += 1;
}

fn note(events: EventReader<u32>, mut seen: Write<Vec<u32>>) {
    seen.extend(&events);
}

fn note_at_once(events: SameFrameReader<u32>, mut seen: Write<Vec<u32>>) {
    seen.extend(&events);
}

fn send(event: u32) -> impl FnMut(EventWriter<u32>) {
    move |mut events| events.send(event)
}

/// One schedule for each way to read.
fn readers(world: &mut World) -> [Schedule; 4] {
    let mut readers = [
        schedule(Stage::Update, note),
        schedule(Stage::Fixed, note),
        schedule(Stage::First, note_at_once),
        schedule(Stage::Fixed, note_at_once),
    ];
    readers.iter_mut().for_each(|reader| reader.setup(world));
    readers
}

#[test]
fn each_reader_gets_each_event_once_at_any_ratio_of_frames() {
    for (sends, reads) in [(1, 1), (1, 3), (3, 1), (33, 2), (99, 20)] {
        let mut world = World::new();
        let (mut sender, mut readers) = (schedule(Stage::Update, count), readers(&mut world));
        for first in (0..99).step_by(sends) {
            run(&mut sender, &mut world, sends);
            for reader in &mut readers {
                run(reader, &mut world, reads);
                assert_eq!(take::<u32>(&mut world), Vec::from_iter((first..).take(sends)));
            }
        }
    }
}

#[test]
fn unrelated_frames_lose_nothing() {
    for frames in [15, 16, 17, 3000] {
        let mut world = World::new();
        let readers = readers(&mut world);
        world.send_event(7_u32);
        run(&mut schedule(Stage::Update, || {}), &mut world, frames);
        for mut reader in readers {
            run(&mut reader, &mut world, 2);
            assert_eq!(take::<u32>(&mut world), [7]);
        }
    }
}

#[test]
fn a_removed_log_is_replaced_for_every_reader() {
    for frames in [0, 1, 2, 40] {
        let mut world = World::new();
        let (mut sender, mut readers) = (schedule(Stage::Update, send(1)), readers(&mut world));
        for _ in 0..3 {
            assert!(world.remove::<Events<u32>>().is_some());
            run(&mut sender, &mut world, frames);
            world.send_event(2_u32);
            for reader in &mut readers {
                run(reader, &mut world, 3);
                assert_eq!(take::<u32>(&mut world), [vec![1; frames], vec![2]].concat());
            }
        }
    }
}

#[test]
fn a_log_that_is_removed_in_every_frame_still_delivers() {
    let remove = |world: &mut World| drop(world.remove::<Events<u32>>());
    let mut world = World::new();
    let mut game = builder().add(Stage::First, note).add(Stage::Update, (remove, count).chain());
    game = game.add(Stage::Last, note.run_if(|| false));
    run(&mut game.build().unwrap(), &mut world, 4);
    assert_eq!(take::<u32>(&mut world), [0, 1, 2]);
}

#[test]
fn a_log_that_is_replaced_within_a_frame_repeats_nothing() {
    let replace = |world: &mut World| {
        world.remove::<Events<u32>>();
        world.send_event(100_u32);
    };
    let once = |mut done: Local<bool>| !std::mem::replace(&mut *done, true);
    let mut game = schedule(Stage::Update, (replace.run_if(once), count, note_at_once).chain());
    let mut world = World::new();
    run(&mut game, &mut world, 3);
    let mut seen = take::<u32>(&mut world);
    seen.sort();
    assert_eq!(seen, [0, 1, 2, 100]);
}

#[test]
fn a_world_that_is_put_aside_within_a_frame_keeps_its_events() {
    for (frames_away, is_at_once) in [(0, true), (2, true), (0, false), (2, false)] {
        let mut is_due = true;
        let put_aside = move |world: &mut World| {
            if std::mem::take(&mut is_due) {
                let old = std::mem::replace(world, World::new());
                world.insert(old);
            }
        };
        let reader = if is_at_once { note_at_once.into_systems() } else { note.into_systems() };
        let mut game = schedule(Stage::Update, (count, reader, put_aside).chain());
        let mut world = World::new();
        run(&mut game, &mut world, 1 + frames_away);
        world = world.remove().unwrap();
        run(&mut game, &mut world, 3);
        let expected = [0, 1, 2, 3];
        assert_eq!(take::<u32>(&mut world), expected[..3 + usize::from(is_at_once)]);
    }
}

#[test]
fn a_skipped_fixed_reader_misses_nothing() {
    let but_third = |mut step: Local<u32>| {
        *step += 1;
        *step != 3
    };
    for steps in [1, 2, 3, 6] {
        let games = [
            ((count, note.run_if(but_third)).chain(), vec![0, 1, 2, 3, 4]),
            ((count, note_at_once.run_if(but_third)).chain(), vec![0, 1, 2, 3, 4, 5]),
        ];
        for (systems, expected) in games {
            let (mut world, mut game) = (World::new(), schedule(Stage::Fixed, systems));
            (0..6 / steps).for_each(|_| game.run_for(&mut world, STEP * steps).unwrap());
            assert_eq!(take::<u32>(&mut world), expected);
        }
    }
}

#[test]
fn a_reader_that_seldom_runs_gets_every_event() {
    for period in [3, 2000] {
        let is_due = move |mut frame: Local<u32>| {
            *frame += 1;
            frame.is_multiple_of(period)
        };
        for (reader, delay) in [(note.run_if(is_due), 1), (note_at_once.run_if(is_due), 0)] {
            let mut world = World::new();
            run(&mut schedule(Stage::Update, (count, reader).chain()), &mut world, 6000);
            assert_eq!(take::<u32>(&mut world), Vec::from_iter(0..6000 - delay));
        }
    }
}

#[test]
fn a_system_that_is_run_once_sees_what_was_just_sent() {
    let mut world = World::new();
    world.send_event(1_u32);
    world.run(send(2));
    world.run(|mut commands: Commands| commands.send_event(3_u32));
    world.run(note_at_once);
    assert_eq!(take::<u32>(&mut world), [1, 2, 3]);
}

#[test]
fn a_same_frame_reader_gets_later_senders_next_time() {
    let command = workload("command", |mut commands: Commands| commands.send_event(3_u32));
    let mut game = schedule(Stage::Update, (send(1), note_at_once, send(2), command).chain());
    let mut world = World::new();
    for expected in [&[1][..], &[3, 2, 1], &[3, 2, 1]] {
        game.run(&mut world).unwrap();
        assert_eq!(take::<u32>(&mut world), expected);
    }
}

#[test]
fn senders_conflict_only_with_same_frame_readers() {
    assert!(builder().add(Stage::Update, (count, send(1), note)).build().is_ok());
    let error = builder().add(Stage::Update, (count, note_at_once)).build().unwrap_err();
    assert_mentions(&error.to_string(), &["count", "note_at_once", "u32"]);
}

#[test]
fn a_panic_neither_loses_nor_repeats_events() {
    for reader in [|| note.into_systems(), || note_at_once.into_systems()] {
        for place in 0..3 {
            let mut systems = vec![count.into_systems(), reader()];
            let trip = |mut frame: Local<u32>| {
                *frame += 1;
                assert_ne!(*frame, 3);
            };
            systems.insert(place, trip.into_systems());
            let (mut world, mut game) = (World::new(), schedule(Stage::Update, systems.chain()));
            run(&mut game, &mut world, 2);
            panic_of(|| game.run(&mut world));
            run(&mut game, &mut world, 4);
            assert_eq!(take::<u32>(&mut world)[..5], [0, 1, 2, 3, 4]);
        }
    }
}

#[test]
fn a_reader_past_the_limit_loses_the_oldest_and_warns_once() {
    struct Overdue(usize);
    let send = |mut next: Local<usize>, mut events: EventWriter<Overdue>| {
        events.extend((*next..*next + 100).map(Overdue));
        *next += 100;
    };
    let read = |events: EventReader<Overdue>, mut seen: Write<Vec<usize>>| {
        seen.push(events.lost());
        seen.extend(events.iter().map(|event| event.0));
    };
    let mut world = World::new();
    let mut game = builder().add(Stage::Update, send).build().unwrap();
    let mut reader = schedule(Stage::Update, read);
    reader.setup(&mut world);
    let warnings = warnings_about("Overdue", || {
        let mut sent = 0;
        for frames in [1024, 2000, 2000] {
            run(&mut game, &mut world, frames);
            reader.run(&mut world).unwrap();
            let seen = take::<usize>(&mut world);
            assert_eq!(seen[0] > 0, frames > 1024);
            assert!(seen.len() > 102_400);
            assert_eq!(seen[1..], Vec::from_iter(sent + seen[0]..sent + frames * 100));
            sent += frames * 100;
        }
    });
    assert_eq!(warnings.len(), 1);
}

#[test]
fn events_go_when_nobody_needs_them() {
    let (event, mut world) = (Arc::new(()), World::new());
    let reader = |stage| schedule(stage, |_: EventReader<Arc<()>>| {});
    let [mut startup, mut quick, mut slow] = [Stage::Startup, Stage::Last, Stage::Last].map(reader);
    startup.run(&mut world).unwrap();
    slow.setup(&mut world);
    world.send_event(event.clone());
    run(&mut quick, &mut world, 40);
    assert_eq!(Arc::strong_count(&event), 2);
    drop(slow);
    quick.run(&mut world).unwrap();
    assert_eq!(Arc::strong_count(&event), 1);

    drop(quick);
    world.send_event(event.clone());
    run(&mut startup, &mut world, 1025);
    assert_eq!(Arc::strong_count(&event), 1);
}

#[cfg(feature = "parallel")]
#[test]
fn parallel_sends_keep_the_order_of_the_items() {
    fn shout(a: ReadStorage<A>, mut events: EventWriter<u32>) {
        events.send(0);
        events.par_for_each(a.par_join(), |events, a| events.extend([2 * a.0 + 1, 2 * a.0 + 2]));
        events.send(20_001);
    }
    for threads in [1, 2, 8] {
        let mut world = World::new();
        world.spawn_batch((0..10_000).map(A));
        let game =
            builder().with_pool(pool(threads)).add(Stage::Last, (shout, note_at_once).chain());
        game.build().unwrap().run(&mut world).unwrap();
        assert!(take::<u32>(&mut world).into_iter().eq(0..=20_001));
    }
}
