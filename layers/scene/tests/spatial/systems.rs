//! The index in schedules, in dispatchers and on many threads.

use std::thread;

use turnstile_ecs::prelude::*;
use turnstile_scene::{Bounds, Hits, SpatialIndex};

use crate::model::{Dice, check, world_of};

#[derive(Clone, Default)]
struct Sightings<const READER: u8>(Vec<usize>);

fn advance(mut bounds: WriteStorage<Bounds>) {
    (&mut bounds).join().for_each(|it| *it = it.translated([-1.0, 0.0, 0.0]));
}

fn look<const READER: u8>(bounds: ReadStorage<Bounds>, mut seen: Write<Sightings<READER>>) {
    let mut hits = Hits::default();
    SpatialIndex::of(&bounds).in_sphere([0.0; 3], 2.0, &mut hits);
    seen.0.push(hits.len());
}

fn queue_at_the_gate() -> World {
    let mut world = World::new();
    world.spawn_batch((3..99).map(|x| Bounds::around([x as f32, 0.0, 0.0], [0.0; 3])));
    world
}

#[test]
fn readers_need_no_order_see_this_frames_moves_and_rewind() {
    let mut world = queue_at_the_gate();
    world.declare_resource::<Sightings<0>>(|it| it.rewound());
    world.declare_resource::<Sightings<1>>(|it| it.rewound());
    let systems = (advance, (look::<0>, look::<1>)).chain();
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    schedule.run(&mut world).unwrap();

    let snapshot = Snapshot::take(&mut world, [&mut schedule]).unwrap();
    for _ in 0..2 {
        (0..2).for_each(|_| schedule.run(&mut world).unwrap());
        assert_eq!(world.read_resource::<Sightings<0>>().0, [1, 2, 3]);
        assert_eq!(world.read_resource::<Sightings<1>>().0, [1, 2, 3]);
        snapshot.restore(&mut world, [&mut schedule]).unwrap();
    }
}

#[test]
fn a_system_in_the_style_of_specs_can_use_it() {
    struct Look;

    impl<'a> System<'a> for Look {
        type SystemData = (ReadStorage<'a, Bounds>, Write<'a, Sightings<0>>);

        fn run(&mut self, (bounds, seen): Self::SystemData) {
            look(bounds, seen);
        }
    }

    let mut world = queue_at_the_gate();
    let mut dispatcher = DispatcherBuilder::new().with(Look, "look", &[]).build();
    dispatcher.setup(&mut world);
    for _ in 0..3 {
        dispatcher.dispatch(&world);
        world.run(advance);
    }
    assert_eq!(world.read_resource::<Sightings<0>>().0, [0, 1, 2]);
}

#[test]
fn threads_that_race_to_catch_up_all_see_the_current_bounds() {
    let (mut world, _) = world_of(200, &mut Dice::new(0, 12.0, 100));
    for frame in 0..6 {
        world.run(advance);
        thread::scope(|scope| {
            for mut dice in (0..4).map(|nth| Dice::new(4 * frame + nth, 12.0, 100)) {
                let world = &world;
                scope.spawn(move || check(world, &mut dice, 1));
            }
        });
    }
}
