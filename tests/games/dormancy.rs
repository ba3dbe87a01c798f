//! A dormant entity is whole, and seen by no join.

use turnstile_ecs::{MaskedStorage, SharedStorage, prelude::*, specs::GenericWriteStorage};

use crate::{
    hooks::{Call::*, hook},
    support::*,
    tools::*,
};

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[storage(SharedStorage)]
pub struct Skin(pub u8);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[storage(DenseVecStorage)]
struct Rank(u8);

fn counts(world: &mut World) -> Vec<usize> {
    let grouped = world.run(|group: Group<(B, Rank)>| group.iter().count());
    let (entities, links) = (world.entities(), world.links::<ChildOf>());
    let (ranks, skins) = (world.read_storage::<Rank>(), world.read_storage::<Skin>());
    vec![
        grouped,
        entities.join().count(),
        (&entities, !&world.read_storage::<Hp>()).join().count(),
        (&mut world.write_storage::<A>()).join().count(),
        world.read_storage::<C>().page_slices().map(|(_, slice)| slice.len()).sum(),
        links.outgoing().join().count() + links.incoming().join().count(),
        ranks.index::<Rank>().get(&Rank(1)).len(),
        ranks.sorted_index::<Rank>().range::<Rank>(..).len(),
        skins.with_value(&Skin(1)).len(),
        skins.by_value().map(|(_, wearers)| wearers.len()).sum(),
        #[cfg(feature = "parallel")]
        entities.par_join().count(),
        #[cfg(feature = "parallel")]
        (&mut world.write_storage::<B>()).par_join().count(),
    ]
}

#[test]
fn no_join_group_or_index_sees_a_dormant_tree() {
    let (mut world, node) = (World::new(), || (A(1), B(1), C(1), Rank(1), Skin(1)));
    world.register::<Hp>();
    let [template, _] = [99, 4].map(|count| world.spawn((node(), Children(vec![node(); count]))));
    for (is_dormant, count) in [(false, 105), (true, 5), (true, 5), (false, 105)] {
        world.set_dormant(template, is_dormant).unwrap();
        let counts = counts(&mut world);
        assert!(counts.iter().all(|&it| it == count), "{counts:?}");
        assert!(world.is_alive(template));
        assert_eq!(world.entities().is_dormant(template), is_dormant);
        assert_eq!(world.links::<ChildOf>().sources(template).len(), 99);
    }
}

#[test]
fn each_component_wakes_as_enabled_as_it_was() {
    let mut world = World::new();
    let e = world.spawn((A(1), B(1), Hp(1)));
    assert!(world.write_storage::<A>().disable(e) && world.write_storage::<B>().disable(e));
    world.set_dormant(e, true).unwrap();
    assert_eq!(world.read_storage::<A>().disabled().join().count(), 0);
    world.insert_bundle(e, (B(2), C(2))).unwrap();
    assert_eq!(world.remove_bundle(e), Some(Hp(1)));
    assert_eq!((get::<B>(&world, e), get::<C>(&world, e)), (None, None));
    assert_eq!(world.components_of(e).unwrap().len(), 3);
    world.run(|mut commands: Commands| commands.set_dormant(e, false));
    assert_eq!((get(&world, e), get(&world, e)), (Some(B(2)), Some(C(2))));
    assert!(world.write_storage::<A>().enable(e));
}

#[test]
fn hooks_see_each_change_to_the_dormant_and_observers_what_is_left_of_it() {
    let mut world = World::new();
    let e = world.spawn(());
    let log = hook::<A>(&mut world, |a| a.0);
    world.observe(|_: OnInsert<A>, mut calls: Write<u32>| *calls += 1);
    world.observe(|_: OnRemove<A>, mut calls: Write<u32>| *calls += 1);
    world.set_dormant(e, true).unwrap();
    world.insert_bundle(e, A(1)).unwrap();
    world.write_storage().insert(e, A(2)).unwrap();
    [false, true].into_iter().for_each(|it| world.set_dormant(e, it).unwrap());
    world.delete_all();
    world.maintain();
    assert_eq!(log.take(), [Insert(e, 1), Replace(e, 1, 2), Remove(e, 2)]);
    assert_eq!(*world.fetch::<u32>(), 2);
}

#[test]
fn the_heir_of_its_index_is_awake_and_inherits_nothing() {
    for WayToDelete { name, delete } in ways_to_delete() {
        let mut world = World::new();
        let e = world.spawn(A(1));
        world.insert_bundle(e, B(1)).unwrap();
        world.set_dormant(e, true).unwrap();
        delete(&mut world, e);
        assert!(!world.is_alive(e), "{name}");
        let heir = world.spawn_batch([A(2); 100]).into_iter().find(|it| it.id() == e.id()).unwrap();
        assert_eq!(get(&world, heir), Some(A(2)));
        assert_eq!(world.components_of(heir).unwrap(), ["A"]);
        assert!(world.set_dormant(e, true).is_err());
    }
}

#[test]
fn nothing_lends_or_overwrites_a_dormant_component_as_if_it_were_missing() {
    let mut world = World::new();
    let e = world.spawn(A(1));
    world.set_dormant(e, true).unwrap();
    assert!(world.write_storage::<A>().get_mut_or_default(e).is_none());
    let message = panic_of(|| _ = world.write_storage().entry(e).unwrap().or_insert(A(2)));
    assert_mentions(&message, &["dormant", "`insert`"]);
    world.set_dormant(e, false).unwrap();
    assert_eq!(get(&world, e), Some(A(1)));
}

#[test]
fn a_handle_that_is_made_dormant_before_its_copy_hides_that_copy() {
    let mut world = World::new();
    let template = world.spawn((A(1), B(1)));
    world.write_storage::<B>().disable(template);
    let handle = std::sync::Arc::new(std::sync::OnceLock::new());
    let copy = world.run(|mut commands: Commands| {
        let early = handle.clone();
        commands.run(move |world| world.set_dormant(*early.get().unwrap(), true).unwrap());
        *handle.get_or_init(|| commands.instantiate(template, ()).id())
    });
    assert_eq!(world.read_storage::<A>().count(), 1);
    world.set_dormant(copy, false).unwrap();
    assert_eq!((get(&world, copy), get::<B>(&world, copy)), (Some(A(1)), None));
}

#[test]
fn a_storage_that_was_out_of_the_world_catches_up_with_dormancy() {
    let mut world = World::new();
    let [sleeper, _] = [1, 2].map(|number| world.spawn(A(number)));
    for (is_dormant, seen) in [(true, &[2][..]), (false, &[1, 2])] {
        let storage = world.remove::<MaskedStorage<A>>().unwrap();
        world.set_dormant(sleeper, is_dormant).unwrap();
        world.maintain();
        world.insert(storage);
        world.maintain();
        assert_eq!(Vec::from_iter(world.read_storage::<A>().join().map(|it| it.0)), seen);
    }
}
