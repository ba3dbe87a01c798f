//! Who sees which events, and for how long they are kept.

use std::{sync::Arc, time::Duration};

use fastrand::Rng;
use turnstile_ecs::{event::Events, prelude::*};

/// Sends `BASE` plus the number of its run.
fn send<const BASE: u32>(mut runs: Local<u32>, mut events: EventWriter<u32>) {
    events.send(BASE + *runs);
    *runs += 1;
}

/// What each run of one reader saw.
#[derive(Default)]
struct Heard<const READER: u8>(Vec<Vec<u32>>);

fn hear<const READER: u8>(events: EventReader<u32>, mut heard: Write<Heard<READER>>) {
    heard.0.push(events.iter().copied().collect());
}

#[test]
fn every_reader_sees_exactly_the_previous_frames_events_in_schedule_order() {
    let mut schedule = Schedule::builder()
        .add(Stage::Last, (send::<30>, hear::<0>))
        .add(Stage::Update, (send::<20>.after(send::<10>), hear::<1>, send::<10>))
        .add(Stage::First, hear::<2>)
        .build()
        .unwrap();
    let mut world = World::new();
    world.send_event(5_u32);
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    let expected = [vec![5], vec![10, 20, 30], vec![11, 21, 31]];
    assert_eq!(world.fetch::<Heard<0>>().0, expected);
    assert_eq!(world.fetch::<Heard<1>>().0, expected);
    assert_eq!(world.fetch::<Heard<2>>().0, expected);
    assert!(world.fetch::<Events<u32>>().iter().eq(&[12, 22, 32]));
}

#[test]
fn events_that_nobody_reads_are_dropped() {
    let (from_system, from_outside) = (Arc::new(1_u8), Arc::new(1_u16));
    let original = Arc::downgrade(&from_system);
    let system = move |mut events: EventWriter<Arc<u8>>| events.send(from_system.clone());
    let mut schedule = Schedule::builder().add(Stage::Update, system).build().unwrap();
    let mut world = World::new();
    for _ in 0..500 {
        world.send_event(from_outside.clone());
        schedule.run(&mut world).unwrap();
        assert!(original.strong_count() <= 3 && Arc::strong_count(&from_outside) <= 3);
    }
}

#[test]
fn a_reader_in_the_fixed_stage_neither_misses_nor_repeats_an_event() {
    let step = Duration::from_millis(10);
    for seed in 0..10 {
        let mut schedule = Schedule::builder()
            .with_fixed_step(step)
            .add(Stage::Fixed, (send::<1000>, hear::<0>))
            .add(Stage::Update, (send::<0>, hear::<1>))
            .build()
            .unwrap();
        let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
        world.send_event(999_u32);
        for _ in 0..100 {
            schedule.run_for(&mut world, step * rng.u32(..8).saturating_sub(4)).unwrap();
        }
        schedule.run(&mut world).unwrap();
        let (fixed, plain) = (world.fetch::<Heard<0>>(), world.fetch::<Heard<1>>());
        assert_eq!(fixed.0.concat(), plain.0.concat());
        assert!(plain.0.concat().into_iter().filter(|&event| event < 999).eq(0..100));
    }
}

#[test]
fn a_second_schedule_leaves_the_events_of_the_first_alone() {
    let build = |systems| Schedule::builder().add(Stage::Update, systems).build().unwrap();
    let mut game = build((send::<0>, hear::<0>).into_systems());
    let (mut menu, mut world) = (build((|| ()).into_systems()), World::new());
    for _ in 0..50 {
        game.run(&mut world).unwrap();
        (0..3).for_each(|_| menu.run(&mut world).unwrap());
    }
    assert!(world.fetch::<Heard<0>>().0.concat().into_iter().eq(0..49));
}
