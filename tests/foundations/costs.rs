//! Costs that must not outgrow the work. The sizes would take minutes or gigabytes if they did.

use std::time::Duration;

use turnstile_ecs::{ChangeReader, JournalReader, prelude::*, schedule::Systems};

use crate::{builder, meters::*, run, schedule, support::*, take};

fn many<M, S: IntoSystems<M>>(count: usize, system: impl Fn(usize) -> S) -> Vec<Systems> {
    (0..count).map(|n| system(n).into_systems()).collect()
}

fn bump(mut total: Write<usize>) {
    *total += 1;
}

#[test]
fn building_allocates_in_proportion_to_the_systems() {
    let shapes: [fn(usize) -> Systems; 6] = [
        |n| many(n, |_| bump.label("all").ambiguous_with("all")).into_systems(),
        |n| (many(n / 2, |_| || {}), many(n / 2, |_| || {})).chain(),
        |n| {
            (many(n / 2, |_| (|| {}).label("a")), many(n / 2, |_| (|| {}).after("a")))
                .into_systems()
        },
        |n| many(n, |_| bump).chain(),
        |n| many(n, |n| workload(n.to_string(), |_: Entities, _: Commands| {})).chain(),
        |n| many(2, |side| workload(side.to_string(), many(n / 2, |_| |_: Entities| {}))).chain(),
    ];
    for (number, shape) in shapes.into_iter().enumerate() {
        let [small, large] = [500, 2000].map(|systems| {
            let before = ALLOCATED.get();
            schedule(Stage::Update, shape(systems));
            ALLOCATED.get().wrapping_sub(before)
        });
        assert!(large < 6 * small, "shape {number}: {small} bytes, and then {large}");
    }
}

#[test]
fn thousands_of_workloads_each_apply_a_command() {
    let give = |mut commands: Commands| _ = commands.spawn(A(0));
    let mut game = schedule(Stage::Update, many(5000, |n| workload(n.to_string(), give)));
    let mut world = World::new();
    run(&mut game, &mut world, 4);
    assert_eq!(world.read_storage::<A>().count(), 20_000);
}

fn churn(world: &mut World) {
    world.delete_all();
    world.spawn_batch((0..4).map(Hp));
    (0..32).for_each(|event: u64| world.send_event(event));
}

#[test]
fn readers_that_do_not_run_keep_memory_flat() {
    fn read(_: Removed<Hp>, _: Changed<Hp>, _: EventReader<u64>) {}
    let once = |mut done: Local<bool>| !std::mem::replace(&mut *done, true);
    on_one_thread(|| {
        let game = builder().add(Stage::Startup, read).add(Stage::Fixed, read);
        let game = game.add(Stage::Update, (read.run_if(|| false), read.run_if(once)));
        let (mut game, mut world) = (game.add(Stage::Last, churn).build().unwrap(), World::new());
        let (mut idle, mut journal) = (schedule(Stage::Update, read), JournalReader::default());
        game.run(&mut world).unwrap();
        idle.run(&mut world).unwrap();
        journal.read(&world.read_storage::<Hp>());
        let [early, late] = [3000, 6000].map(|frames| {
            (0..frames).for_each(|_| game.run_for(&mut world, Duration::ZERO).unwrap());
            KEPT.get()
        });
        assert!(late - early < 10_000, "it grew by {} bytes", late - early);
    });
}

#[test]
fn a_late_system_keeps_an_exact_term_and_a_change_reader_loses_nothing() {
    let note = |all: Entities, removed: Removed<Hp>, mut seen: Write<Vec<Entity>>| {
        seen.extend((&all, &removed).join().map(|(entity, ())| entity));
    };
    let (mut world, mut reader) = (World::new(), ChangeReader::<Hp>::default());
    let (mut late, mut idle) = (schedule(Stage::Update, note), schedule(Stage::Update, || {}));
    let stripped = world.spawn(Hp(0));
    late.run(&mut world).unwrap();
    reader.read(&world.read_storage());
    world.remove_bundle::<Hp>(stripped);
    for _ in 0..2000 {
        let entity = world.spawn(Hp(0));
        world.delete_entity(entity).unwrap();
        idle.run(&mut world).unwrap();
    }
    world.spawn(Hp(0));
    late.run(&mut world).unwrap();
    assert_eq!(take::<Entity>(&mut world), [stripped]);
    assert_eq!(reader.read(&world.read_storage()).removed.iter().count(), 2001);
}

#[test]
fn passing_worlds_and_schedules_leave_nothing_behind() {
    fn busy(_: Removed<Hp>, _: EventReader<u64>, mut commands: Commands) {
        _ = commands.spawn(()).id();
    }
    on_one_thread(|| {
        let (mut game, mut world) = (schedule(Stage::Update, busy), World::new());
        let [early, late] = [50, 400].map(|rounds| {
            for _ in 0..rounds {
                game.run(&mut World::new()).unwrap();
                schedule(Stage::Update, busy).run(&mut world).unwrap();
                world.delete_all();
            }
            KEPT.get()
        });
        assert!(late - early < 4000, "it grew by {} bytes", late - early);
    });
}

#[test]
fn a_ring_of_60_frames_that_each_write_1_percent_is_under_twice_the_world() {
    #[derive(Component, Clone)]
    #[storage(VecStorage)]
    #[turnstile(rewound)]
    struct Column<const N: usize>([f32; 2]);

    let (mut world, mut ring) = (World::new(), turnstile_ecs::History::new(60));
    let columns = |_| {
        (Column::<0>([0.0; 2]), Column::<1>([0.0; 2]), Column::<2>([0.0; 2]), Column::<3>([0.0; 2]))
    };
    let start = KEPT.get();
    world.spawn_batch((0..99_000).map(columns));
    let rare = world.spawn_batch((0..1000).map(columns));
    let of_world = KEPT.get() - start;
    for _ in 0..100 {
        rare.iter().for_each(|&entity| world.insert_bundle(entity, columns(0)).unwrap());
        world.write_storage::<Column<0>>().get_mut(rare[0]).unwrap().0[0] += 1.0;
        ring.record(&mut world, []).unwrap();
    }
    let ratio = (KEPT.get() - start - of_world) as f64 / of_world as f64;
    println!("the ring is {ratio:.2} times the world");
    assert!(ratio < 2.0);
}
