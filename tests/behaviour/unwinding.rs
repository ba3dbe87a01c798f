//! A panic in the user's code, in the middle of an operation, leaves a world that works.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
};

use turnstile_ecs::{MaskedStorage, prelude::*};

use crate::{
    samples::{DROP_FUSE, LIVE, Sample, for_every_storage},
    support::{A, B, panic_of},
};

/// The mask holds only values that are there and that belong to living entities, and the world can
/// be filled and emptied again. A leak is allowed, and a second drop fails in the sample itself.
fn assert_works<T: Sample>(mut world: World) {
    world.maintain();
    world.run(|entities: Entities, samples: ReadStorage<T>, a: ReadStorage<A>| {
        let values = (&entities, &samples).join().filter(|(_, sample)| sample.value() < 100);
        assert_eq!(values.count(), samples.count());
        assert_eq!((&entities, &a).join().count(), a.count());
        assert!(samples.count() + samples.disabled().join().count() <= LIVE.get());
    });
    world.delete_all();
    let mut fresh = world.spawn_batch((0..200).map(|_| (T::new(0), A(0))));
    fresh.sort();
    assert!(world.entities().join().eq(fresh));
    assert_eq!(world.read_storage::<T>().join().filter(|sample| sample.value() == 0).count(), 200);
    drop(world);
    LIVE.set(0);
}

fn a_panic_in_drop_leaves_a_working_world<T: Sample>() {
    let operations: [fn(&mut World, &[Entity]); 8] = [
        |world, _| world.write_storage::<T>().clear(),
        |world, _| world.write_storage::<T>().drain().join().for_each(drop),
        |world, _| world.delete_all(),
        |world, all| {
            all.iter().for_each(|&entity| world.entities().delete(entity).unwrap());
            world.maintain();
        },
        |world, all| all.iter().for_each(|&e| world.insert_bundle(e, T::new(0)).unwrap()),
        |world, all| {
            all.iter().for_each(|&entity| world.fetch::<LazyUpdate>().insert(entity, T::new(0)));
            world.maintain();
        },
        |world, all| world.run(|mut c: Commands| all.iter().for_each(|&e| c.remove::<(T, A)>(e))),
        |world, _| *world = World::new(),
    ];
    for operation in operations {
        for fuse in [1, 2, 40, 99] {
            let mut world = World::new();
            let all = world.spawn_batch((0..100).map(|value| (T::new(value), A(value))));
            world.write_storage::<T>().disable(all[0]);
            DROP_FUSE.set(fuse);
            assert_eq!(panic_of(|| operation(&mut world, &all)), "the fuse has burnt down");
            assert_works::<T>(world);
        }
    }
}

for_every_storage!(a_panic_in_drop_leaves_a_working_world);

fn a_batch_whose_iterator_panics_keeps_the_entities_so_far<T: Sample>() {
    for made in [0, 1, 64, 70] {
        let mut world = World::new();
        let bundles = (0..100).map(|value| {
            assert!(value < made, "out of cheese");
            (T::new(value), A(value))
        });
        assert_eq!(panic_of(|| world.spawn_batch(bundles)), "out of cheese");
        assert_eq!([world.inspect().entities, LIVE.get()], [made as usize; 2]);
        assert_eq!(world.read_storage::<T>().count(), made as usize);
        assert_works::<T>(world);
    }
}

for_every_storage!(a_batch_whose_iterator_panics_keeps_the_entities_so_far);

#[test]
fn a_panic_in_default_leaves_mask_and_data_in_agreement() {
    thread_local!(static FAILS: Cell<bool> = const { Cell::new(false) });

    #[derive(Component)]
    #[storage(DefaultVecStorage)]
    struct Name(String);

    impl Default for Name {
        fn default() -> Self {
            assert!(!FAILS.take(), "out of cheese");
            Self(String::new())
        }
    }

    let mut world = World::new();
    let [first, _, third] = [world.spawn(A(0)), world.spawn(A(1)), world.spawn(A(2))];
    let name = || Name("named".into());
    let names = |world: &World| world.read_storage::<Name>().join().map(|n| n.0.len()).collect();
    let fail = |world: &mut World, operation: &dyn Fn(&mut World)| -> Vec<usize> {
        FAILS.set(true);
        assert_eq!(panic_of(|| operation(world)), "out of cheese");
        names(world)
    };
    assert!(fail(&mut world, &|world| _ = world.insert_bundle(third, name())).is_empty());
    [first, third].into_iter().for_each(|entity| world.insert_bundle(entity, name()).unwrap());
    assert_eq!(fail(&mut world, &|world| _ = world.remove_bundle::<Name>(first)), [5]);
    assert!(fail(&mut world, &|world| _ = world.delete_entity(third)).is_empty());
    assert!(fail(&mut world, &|world| _ = world.spawn_batch([(B(0), name())])).is_empty());
    assert_eq!(world.read_storage::<A>().count(), 2);
    world.delete_all();
    assert!(world.inspect().storages.iter().all(|storage| storage.count == 0));
}

#[test]
fn the_lazy_updates_behind_one_that_panics_apply_at_the_next_maintain() {
    let mut world = World::new();
    let entity = world.spawn(());
    world.run(|lazy: Read<LazyUpdate>| {
        lazy.insert(entity, A(1));
        lazy.exec(move |world| {
            world.fetch::<LazyUpdate>().insert(entity, B(3));
            panic!("out of cheese");
        });
        lazy.insert_all((0..2).map(move |n| (entity, A([2][n]))));
        lazy.insert(entity, B(2));
    });
    let state = |world: &mut World| {
        world.run(|a: ReadStorage<A>, b: ReadStorage<B>| {
            (a.get(entity).copied(), b.get(entity).copied())
        })
    };
    assert_eq!(panic_of(|| world.maintain()), "out of cheese");
    assert_eq!(state(&mut world), (Some(A(1)), None));
    assert!(panic_of(|| world.maintain()).contains("out of bounds"));
    assert_eq!(state(&mut world), (Some(A(2)), None));
    world.maintain();
    assert_eq!(state(&mut world), (Some(A(2)), Some(B(3))));
}

#[test]
fn a_join_whose_closure_panics_keeps_the_writes_so_far() {
    let mut world = World::new();
    world.spawn_batch((0..200).map(A));
    let clear = |a: &mut A| a.0 = if a.0 == 100 { panic!("out of cheese") } else { 0 };
    panic_of(|| (&mut world.write_storage::<A>()).join().for_each(clear));
    assert!(world.read_storage::<A>().join().map(|a| a.0).eq([0; 100].into_iter().chain(100..200)));
    #[cfg(feature = "parallel")]
    panic_of(|| (&mut world.write_storage::<A>()).par_join().for_each(clear));
    assert_eq!(world.write_storage::<A>().join().count(), 200);
}

#[test]
fn a_schedule_applies_the_commands_of_a_frame_that_panicked_in_the_next() {
    fn spawn(mut frame: Local<u32>, mut commands: Commands) {
        *frame += 1;
        let (entity, frame) = (commands.spawn(()).id(), *frame);
        commands.run(move |_| assert!(frame != 3, "in a command"));
        commands.insert(entity, A(frame));
        assert!(frame != 1, "in a system");
    }

    let mut world = World::new();
    let mut schedule =
        Schedule::builder().add(Stage::Update, workload("all", spawn)).build().unwrap();
    let frames = [(); 4].map(|()| catch_unwind(AssertUnwindSafe(|| schedule.run(&mut world))));
    assert_eq!(frames.map(|frame| frame.is_ok()), [false, true, false, true]);
    assert!(world.read_storage::<A>().join().map(|a| a.0).eq(1..=4));
    assert_eq!(world.inspect().entities, 4);
}

#[test]
fn a_system_that_is_run_once_leaves_no_handle_without_its_entity() {
    for system_panics in [true, false] {
        let mut world = World::new();
        let system = |mut commands: Commands| {
            commands.run(|_| panic!("in a command"));
            let entity = commands.spawn(A(1)).id();
            commands.run(|_| panic!("in another"));
            commands.insert(entity, B(2));
            assert!(!system_panics, "in a system");
        };
        let first = if system_panics { "in a system" } else { "in a command" };
        assert_eq!(panic_of(|| world.run(system)), first);
        let entity = world.entities().join().next().unwrap();
        assert_eq!(world.components_of(entity).unwrap(), ["A", "B"]);
    }
}

#[test]
fn a_command_that_cannot_apply_does_not_block_its_queue() {
    let mut world = World::new();
    let entity = world.spawn(());
    let system = |mut commands: Commands| {
        commands.spawn((A(1), A(2)));
        commands.insert(entity, B(1));
    };
    assert!(panic_of(|| world.run(system)).contains("`A` twice"));
    assert_eq!(world.components_of(entity).unwrap(), ["B"]);
}

#[test]
fn a_deletion_ends_although_a_storage_that_it_finds_is_refused() {
    #[derive(Component)]
    #[turnstile(name = "game.health")]
    struct Health;
    #[derive(Component)]
    #[turnstile(name = "game.health")]
    struct Vigour;

    let mut world = World::new();
    let [first, second] = [world.spawn(Health), world.spawn(Health)];
    world.insert(MaskedStorage::<Vigour>::default());
    assert!(panic_of(|| world.delete_entity(first)).contains("game.health"));
    world.delete_entity(second).unwrap();
    assert!(world.read_storage::<Health>().is_empty());
}
