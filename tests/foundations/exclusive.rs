//! Systems that take `&mut World`.

use turnstile_ecs::prelude::*;

use crate::{builder, run, schedule, support::*, take};

fn spawn(mut commands: Commands) {
    commands.spawn(A(0));
}

fn census(world: &mut World) {
    world.run(|a: ReadStorage<A>, mut seen: Write<Vec<usize>>| seen.push(a.count()));
}

#[test]
fn it_sees_the_commands_before_it_and_no_others() {
    let systems = (census, spawn, workload("more", spawn), census, spawn).chain();
    let mut world = World::new();
    run(&mut schedule(Stage::Update, systems), &mut world, 2);
    assert_eq!(take::<usize>(&mut world), [0, 2, 3, 5]);
}

#[test]
fn it_is_ordered_by_its_name_or_its_label() {
    let orders = [
        ((census, spawn.before(census)).into_systems(), 1),
        ((spawn.after(census), census).into_systems(), 0),
        ((census.label("count"), spawn.before("count")).into_systems(), 1),
        ((census.after(spawn), spawn).into_systems(), 1),
    ];
    for (systems, count) in orders {
        let mut world = World::new();
        schedule(Stage::Update, systems).run(&mut world).unwrap();
        assert_eq!(take::<usize>(&mut world), [count]);
    }
}

#[test]
fn it_needs_an_order_against_whatever_uses_data() {
    fn read(_: ReadStorage<A>) {}
    fn other(_: &mut World) {}
    for (rival, name) in [(read.into_systems(), "`read`"), (other.into_systems(), "`other`")] {
        let error = builder().add(Stage::Update, (census, rival)).build().unwrap_err();
        assert_mentions(&error.to_string(), &["`census`", name]);
    }
}

#[test]
fn a_condition_skips_it() {
    let every_other = |mut is_due: Local<bool>| {
        *is_due ^= true;
        *is_due
    };
    let mut world = World::new();
    run(&mut schedule(Stage::Fixed, (spawn, census.run_if(every_other)).chain()), &mut world, 4);
    assert_eq!(take::<usize>(&mut world), [1, 3]);
}

#[test]
fn its_error_is_returned_after_the_frame() {
    fn load(_: &mut World) -> Result<(), std::io::Error> {
        Err(std::io::Error::other("no such level"))
    }
    let mut world = World::new();
    let error = schedule(Stage::Update, (load, census).chain()).run(&mut world).unwrap_err();
    assert_mentions(&error.to_string(), &["`load`", "no such level"]);
    assert_eq!(take::<usize>(&mut world), [0]);
}

#[test]
fn it_can_run_another_schedule_between_two_spawners() {
    fn breed(mut commands: Commands, mut born: Write<Vec<Entity>>) {
        born.extend((0..40).map(|n| commands.spawn(A(n)).id()));
    }
    let nest = |world: &mut World| schedule(Stage::Update, breed).run(world);
    let mut world = World::new();
    run(&mut schedule(Stage::Update, (breed, nest, breed).chain()), &mut world, 5);
    let mut born = take::<Entity>(&mut world);
    born.sort();
    assert!(born.len() == 600 && world.entities().join().eq(born));
}

#[cfg(feature = "parallel")]
#[test]
fn it_runs_on_a_shared_world() {
    let shared = SharedWorld::new(World::new());
    let mut game = schedule(Stage::Update, (spawn, census, spawn).chain());
    (0..2).for_each(|_| game.run_shared(&shared).unwrap());
    assert_eq!(take::<usize>(&mut shared.exclusive().wait().unwrap()), [1, 3]);

    *shared.exclusive().wait().unwrap() = World::new();
    game.run_shared(&shared).unwrap();
    assert_eq!(take::<usize>(&mut shared.exclusive().wait().unwrap()), [1]);
}
