//! A hook sees each value come and go, whichever way it does.

use turnstile_ecs::{MaskedStorage, prelude::*, specs::GenericWriteStorage, storage::StorageEntry};

use self::Call::*;
use crate::{log::Log, support::*, tools::*};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Insert(Entity, u32),
    Replace(Entity, u32, u32),
    Remove(Entity, u32),
}

pub fn hook<T: Component>(world: &mut World, number: fn(&T) -> u32) -> Log<Call> {
    let log = Log::default();
    let [first, second, third] = [(); 3].map(|()| log.clone());
    world.register_with_storage::<_, T>(turnstile_ecs::specs::TryDefault::unwrap_default);
    world.declare::<T>(|it| {
        it.on_insert(move |e, new| first.push(Insert(e, number(new))))
            .on_replace(move |e, old, new| second.push(Replace(e, number(old), number(new))))
            .on_remove(move |e, old| third.push(Remove(e, number(old))))
    });
    log
}

fn hooked() -> (World, Log<Call>) {
    let mut world = World::new();
    let log = hook::<B>(&mut world, |b| b.0);
    (world, log)
}

fn lazily(world: &mut World, queue: impl FnOnce(&LazyUpdate)) {
    queue(&world.fetch());
    world.maintain();
}

#[test]
fn each_way_of_inserting_tells_of_the_new_value_and_then_of_the_old() {
    let ways: &[fn(&mut World, Entity, B)] = &[
        |world, e, b| _ = world.write_storage().insert(e, b),
        |world, e, b| _ = world.write_storage().entry(e).unwrap().replace(b),
        |world, e, b| {
            let (entities, mut storage) = (world.entities(), world.write_storage());
            (&entities, storage.entries()).lend_join().get(e, &entities).unwrap().1.replace(b);
        },
        |world, e, b| _ = GenericWriteStorage::insert(&mut world.write_storage(), e, b),
        |world, e, b| world.insert_bundle(e, (A(0), b)).unwrap(),
        |world, e, b| world.insert_bundle(e, Some(b)).unwrap(),
        |world, e, b| world.run(|mut commands: Commands| commands.insert(e, b)),
        |world, e, b| lazily(world, |lazy| lazy.insert(e, b)),
        |world, e, b| lazily(world, |lazy| lazy.insert_all([(e, b)])),
    ];
    for (nth, insert) in ways.iter().enumerate() {
        let (mut world, log) = hooked();
        let e = world.spawn(());
        insert(&mut world, e, B(1));
        insert(&mut world, e, B(2));
        assert_eq!(log.take(), [Insert(e, 1), Replace(e, 1, 2)], "way {nth}");
        assert_eq!(get(&world, e), Some(B(2)));
    }
}

#[test]
fn each_way_of_spawning_tells_of_each_value() {
    let ways: &[fn(&mut World)] = &[
        |world| _ = world.spawn((A(0), B(1))),
        |world| _ = world.spawn_batch((0..200).map(|n| (A(n), B(n)))),
        |world| _ = world.spawner().spawn(B(1)),
        |world| _ = world.spawn(Children([B(1), B(2)])),
        |world| _ = world.create_entity().with(B(1)).build(),
        |world| _ = world.entities().build_entity().with(B(1), &mut world.write_storage()).build(),
        |world| _ = world.fetch::<LazyUpdate>().create_entity(&world.entities()).with(B(1)).build(),
        |world| world.run(|mut commands: Commands| (0..99).for_each(|n| _ = commands.spawn(B(n)))),
        |world| world.run(|mut commands: Commands| _ = commands.spawn(B(1)).id()),
        |world| _ = world.write_storage::<B>().get_mut_or_default(world.entities().create()),
        |world| {
            let template = world.spawn(B(1));
            world.instantiate_batch(template, [(); 70]).unwrap();
        },
    ];
    for (nth, spawn) in ways.iter().enumerate() {
        let (mut world, log) = hooked();
        spawn(&mut world);
        world.maintain();
        let expected: Vec<_> = all(&world).into_iter().map(|(e, B(n))| Insert(e, n)).collect();
        let mut calls = log.take();
        calls.sort();
        assert!(!calls.is_empty() && calls == expected, "way {nth}: {calls:?}");
    }
}

#[test]
fn each_way_of_removing_tells_of_the_old_value_and_its_owner() {
    let ways: &[fn(&mut World, Entity)] = &[
        |world, e| _ = world.write_storage::<B>().remove(e),
        |world, e| match world.write_storage::<B>().entry(e).unwrap() {
            StorageEntry::Occupied(entry) => _ = entry.remove(),
            StorageEntry::Vacant(_) => unreachable!(),
        },
        |world, _| world.write_storage::<B>().drain().join().for_each(drop),
        |world, _| world.write_storage::<B>().clear(),
        |world, e| MaskedStorage::drop(&mut *world.fetch_mut::<MaskedStorage<B>>(), e.id()),
        |world, e| _ = world.remove_bundle::<(A, B)>(e),
        |world, e| world.run(|mut commands: Commands| commands.remove::<B>(e)),
        |world, e| lazily(world, |lazy| lazy.remove::<B>(e)),
        |world, _| world.delete_all(),
    ];
    let deletions = ways_to_delete().into_iter().map(|way| way.delete);
    for (nth, remove) in ways.iter().copied().chain(deletions).enumerate() {
        let (mut world, log) = hooked();
        let earlier = world.spawn(B(0));
        world.delete_entity(earlier).unwrap();
        let e = world.spawn(B(1));
        assert_eq!((e.id(), log.take().len()), (earlier.id(), 3));
        remove(&mut world, e);
        assert_eq!(log.take(), [Remove(e, 1)], "way {nth}");
        assert_eq!(all::<B>(&world), []);
    }
}

#[test]
fn a_late_hook_knows_the_owners_of_earlier_values() {
    let mut world = World::new();
    let earlier = world.spawn(C(0));
    world.delete_entity(earlier).unwrap();
    let parent = world.spawn((C(1), Children([C(2)])));
    let child = all::<C>(&world).into_iter().find(|it| it.1 == C(2)).unwrap().0;
    let log = hook::<C>(&mut world, |c| c.0);
    world.delete_entity(parent).unwrap();
    assert_eq!(log.take(), [Remove(child, 2), Remove(parent, 1)]);
}

#[test]
fn toggles_writes_in_place_and_the_end_of_the_world_run_no_hook() {
    let (mut world, log) = hooked();
    let [e, off] = [1, 2].map(|n| world.spawn(B(n)));
    log.take();
    assert!(world.write_storage::<B>().disable(e) && world.write_storage::<B>().enable(e));
    world.write_storage::<B>().get_mut(e).unwrap().0 = 5;
    world.write_storage::<B>().disable(off);
    assert_eq!(log.take(), []);
    world.delete_entity(off).unwrap();
    drop(world);
    assert_eq!(log.take(), [Remove(off, 2)]);
}

#[test]
fn after_a_panic_the_other_hooks_run_and_the_change_is_whole() {
    let mut world = World::new();
    world.declare::<B>(|b| b.on_insert(|_, _| panic!("in")).on_remove(|_, _| panic!("out")));
    let log = hook::<B>(&mut world, |b| b.0);
    assert_eq!(panic_of(|| world.spawn((B(1), Children([(B(2), C(2))]), A(1)))), "in");
    let (parent, child) = (all::<A>(&world)[0].0, all::<C>(&world)[0].0);
    assert_eq!(log.take(), [Insert(parent, 1), Insert(child, 2)]);

    assert_eq!(panic_of(|| world.delete_entity(parent)), "out");
    assert_eq!(log.take(), [Remove(child, 2), Remove(parent, 1)]);
    assert!(awake(&world).is_empty() && world.read_storage::<B>().is_empty());
    assert!(world.read_storage::<A>().is_empty() && world.read_storage::<C>().is_empty());
}

#[test]
fn hooks_belong_to_the_world_and_not_to_the_storage() {
    let ((mut world, log), mut other) = (hooked(), World::new());
    other.insert(world.remove::<MaskedStorage<B>>().unwrap());
    other.spawn(B(1));
    world.insert(MaskedStorage::<B>::default());
    let e = world.create_entity().with(B(2)).build();
    assert_eq!(log.take(), [Insert(e, 2)]);
}
