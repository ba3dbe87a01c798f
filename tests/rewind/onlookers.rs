//! The event readers of a schedule that is not rewound miss nothing of the replay.

use turnstile_ecs::{SameFrameReader, prelude::*};

#[derive(Clone)]
struct Ping(u32);

#[derive(Default)]
struct Heard(Vec<u32>);

fn world_and_start() -> (World, Snapshot) {
    let mut world = World::new();
    world.declare_event::<Ping>(|it| it.rewound());
    let start = Snapshot::take(&mut world, []).unwrap();
    (world, start)
}

#[test]
fn a_same_frame_reader_gets_the_events_that_take_the_numbers_of_those_it_read_ahead() {
    fn send(mut pings: EventWriter<Ping>) {
        pings.send(Ping(0));
    }
    fn listen(pings: SameFrameReader<Ping>, mut heard: Write<Heard>) {
        heard.0.extend(pings.iter().map(|ping| ping.0));
    }
    let (mut world, start) = world_and_start();
    let mut schedule =
        Schedule::builder().add(Stage::Update, (send, listen).chain()).build().unwrap();
    schedule.run(&mut world).unwrap();
    start.restore(&mut world, []).unwrap();
    world.send_event(Ping(1));
    schedule.run(&mut world).unwrap();
    assert_eq!(world.fetch::<Heard>().0, [0, 1, 0]);
}

#[test]
fn a_reader_that_follows_a_restore_in_its_frame_stays_within_the_log() {
    fn listen(pings: EventReader<Ping>, mut heard: Write<Heard>) {
        heard.0.extend(pings.iter().map(|ping| ping.0));
    }
    let (mut world, start) = world_and_start();
    let undo = move |world: &mut World| match world.remove::<bool>() {
        Some(_) => start.restore(world, []),
        None => Ok(()),
    };
    let mut schedule =
        Schedule::builder().add(Stage::Update, (undo, listen).chain()).build().unwrap();
    schedule.run(&mut world).unwrap();
    world.insert(true);
    for number in [1, 2] {
        world.send_event(Ping(number));
        schedule.run(&mut world).unwrap();
    }
    assert_eq!(world.fetch::<Heard>().0, [2]);
}

#[test]
fn a_snapshot_before_a_readers_first_frame_keeps_no_events_for_it() {
    fn listen(pings: EventReader<Ping>, at_once: SameFrameReader<Ping>, mut heard: Write<usize>) {
        *heard += pings.iter().count() + at_once.iter().count();
    }
    let heard = [false, true].map(|is_looked_at| {
        let (mut world, _) = world_and_start();
        world.declare_resource::<usize>(|it| it.rewound());
        let send = |mut pings: EventWriter<Ping>| pings.send(Ping(0));
        let mut sender = Schedule::builder().add(Stage::Update, send).build().unwrap();
        let mut reader = Schedule::builder().add(Stage::Update, listen).build().unwrap();
        if is_looked_at {
            Snapshot::take(&mut world, [&mut sender, &mut reader]).unwrap();
        }
        (0..50).for_each(|_| sender.run(&mut world).unwrap());
        reader.run(&mut world).unwrap();
        *world.fetch::<usize>()
    });
    assert_eq!(heard, [2, 2]);
}
