//! Components that bring others along.

use turnstile_ecs::prelude::*;

use crate::{support::*, tools::*};

#[derive(Component, Clone, Debug, Default, PartialEq)]
#[turnstile(requires(Body, A))]
struct Ship;

#[derive(Component, Clone, Debug, Default, PartialEq)]
#[turnstile(requires(B))]
struct Body;

#[test]
fn bundles_and_commands_meet_them_at_once_and_leave_what_is_given() {
    let mut world = World::new();
    let [inserted, commanded] = blanks(&mut world);
    world.insert_bundle(inserted, Ship).unwrap();
    world.run(|mut commands: Commands| {
        commands.insert(commanded, Ship);
        commands.run(move |world| assert_eq!(get(world, commanded), Some(B(0))));
    });
    let given = world.spawn((Ship, Children([Ship]), B(7)));
    world.spawn_batch(vec![Ship; 100]);
    assert_eq!([all::<A>(&world).len(), all::<B>(&world).len()], [104; 2]);
    assert_eq!(get(&world, given), Some(B(7)));
}

#[test]
fn a_guard_or_a_builder_leaves_them_to_maintain() {
    let mut world = World::new();
    world.register::<Ship>();
    world.register::<A>();
    let [kept, stripped, deleted] = [(); 3].map(|()| world.create_entity().with(Ship).build());
    world.write_storage::<Ship>().remove(stripped);
    world.delete_entity(deleted).unwrap();
    assert_eq!(world.create_entity().build().id(), deleted.id());
    assert_eq!(all::<A>(&world), []);
    world.maintain();
    assert_eq!((all(&world), all(&world)), (vec![(kept, A(0))], vec![(kept, B(0))]));
}

#[test]
fn they_may_form_a_ring_and_may_be_disabled_or_removed() {
    let mut world = World::new();
    world.declare::<A>(|a| a.requires::<B>());
    world.declare::<B>(|b| b.requires::<A>());
    let e = world.spawn(A(1));
    assert_eq!((get(&world, e), get(&world, e)), (Some(A(1)), Some(B(0))));
    world.write_storage::<A>().disable(e);
    world.insert_bundle(e, B(2)).unwrap();
    assert!(world.write_storage::<A>().enable(e));
    assert_eq!(world.remove_bundle(e), Some(A(1)));
    world.maintain();
    assert_eq!(get::<A>(&world, e), None);
}

#[test]
fn an_observer_finds_them_met_even_if_another_has_just_used_a_guard() {
    let mut world = World::new();
    world.observe(|on: OnInsert<C>, mut ships: WriteStorage<Ship>| {
        ships.insert(on.entity(), Ship).unwrap();
    });
    world.observe(|on: OnInsert<Ship>, b: ReadStorage<B>, mut found: Write<Vec<bool>>| {
        found.push(b.contains(on.entity()));
    });
    world.spawn_batch([(None, Some(Ship)), (Some(C(0)), None)]);
    world.maintain();
    assert_eq!(*world.fetch::<Vec<bool>>(), [true; 2]);
}

#[test]
fn a_panic_among_the_children_leaves_the_parent_whole() {
    let mut world = World::new();
    let children = (0..).map(|n| if n < 2 { C(n) } else { panic!("no more") });
    assert_eq!(panic_of(|| world.spawn((Ship, Children(children), Hp(1)))), "no more");
    let ship = all::<Ship>(&world)[0].0;
    assert_eq!((get(&world, ship), get(&world, ship)), (Some(B(0)), Some(Hp(1))));
}

#[test]
fn nothing_is_owed_to_an_entity_that_was_deleted_after_a_panic() {
    struct Brittle;

    impl Drop for Brittle {
        fn drop(&mut self) {
            panic!("crack");
        }
    }

    #[derive(Clone)]
    struct Holds(#[expect(dead_code)] std::sync::Arc<Brittle>);

    impl turnstile_ecs::Relation for Holds {}

    let mut world = World::new();
    world.register::<A>();
    let gone = world.spawn(());
    world.delete_entity(gone).unwrap();
    // A new world's handles are the same in every run.
    let refused = || turnstile_ecs::Link(Holds(Brittle.into()), gone);
    let mut twin = World::new();
    let twins_gone = twin.spawn(());
    twin.delete_entity(twins_gone).unwrap();
    let ship = twin.spawn(Ship);

    let mut spawner = world.spawner();
    assert_eq!(panic_of(|| spawner.spawn((Ship, refused()))), "crack");
    spawner.delete(ship).unwrap();
    spawner.spawn(C(0));
    assert!(world.read_storage::<A>().is_empty());
}
