//! Trees, links and handles that reach from one cell into another.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{OnDelete, prelude::*};
use turnstile_scene::*;

use crate::support::*;

#[derive(Clone, Serialize, Deserialize)]
struct Serves;

impl Relation for Serves {
    const ON_DELETE: OnDelete = OnDelete::DeleteSources;
}

#[derive(Component, Clone, Portable)]
#[turnstile(saved)]
struct Watches([Entity; 3]);

#[test]
fn a_tree_goes_with_its_root() {
    let mut road = Road::in_memory();
    let far_child = (coin(2), at(505.0), Streamed, Children([coin(3)]));
    road.world.spawn((coin(1), at(5.0), Streamed, Children([far_child])));
    road.visit(5.0);
    assert_eq!(road.awake(), [1, 2, 3]);
    road.visit(505.0);
    assert!(road.present().is_empty());
    road.visit(5.0);
    assert!(
        road.world
            .links::<ChildOf>()
            .ancestors(road.holder(3))
            .eq([2, 1].map(|it| road.holder(it)))
    );

    let [root, child] = [1, 2].map(|it| road.holder(it));
    road.world.links_mut::<ChildOf>().unlink(child, root);
    road.visit(5.0);
    assert_eq!(road.present(), [1]);
    road.visit(505.0);
    assert_eq!(road.awake(), [2, 3]);
}

#[test]
fn what_the_player_picks_up_stays_with_the_player() {
    let mut road = Road::in_memory();
    let loot = road.drop_coin(1, 5.0);
    road.visit(5.0);
    road.world.link(loot, ChildOf, road.eye).unwrap();
    road.visit(505.0);
    road.visit(5.0);
    assert_eq!((road.awake(), road.holder(1)), (vec![1], loot));
}

#[test]
fn unloading_fires_no_cascade_and_no_observer_but_hooks() {
    #[derive(Default)]
    struct Observed(u32);

    let (mut road, removals) = (Road::in_memory(), Arc::new(AtomicUsize::new(0)));
    let lord = road.world.spawn((coin(1), at(5.0), Streamed, PersistentId(7)));
    let servant = road.world.spawn(Link(Serves, lord));
    road.visit(5.0);
    let counter = removals.clone();
    road.world.declare::<Coin>(|it| it.on_remove(move |_, _| _ = counter.fetch_add(1, SeqCst)));
    road.world.insert(Observed(0));
    road.world.observe(|_: OnRemove<Coin>, mut count: Write<Observed>| count.0 += 1);
    road.world.observe(|_: OnInsert<Coin>, mut count: Write<Observed>| count.0 += 1);

    road.visit(505.0);
    assert_eq!(road.world.links::<Serves>().target(servant), Some(lord));
    assert_eq!(get::<Stored>(&road.world, lord).unwrap().cell(), Some(cell(0)));
    assert_eq!(road.streaming.find(&road.world, PersistentId(7)), None);
    assert_eq!(road.streaming.find_anywhere(&road.world, PersistentId(7)), Some(lord));

    road.visit(15.0);
    assert_eq!(road.streaming.find(&road.world, PersistentId(7)), Some(lord));
    assert_eq!((road.holder(1), get::<Stored>(&road.world, lord)), (lord, None));
    road.world.maintain();
    assert_eq!((road.world.fetch::<Observed>().0, removals.load(SeqCst)), (0, 1));
}

#[test]
fn handles_and_links_last_whichever_cell_comes_first() {
    for order in
        [[25.0, 505.0, 25.0], [25.0, 505.0, -5.0], [-5.0, -505.0, 25.0], [-5.0, -505.0, -5.0]]
    {
        let mut road = Road::in_memory();
        road.world.declare_relation::<Serves>(|it| it.saved("serves"));
        let neighbour = road.drop_coin(2, 6.0);
        let lord = road.world.spawn((coin(3), at(15.0), Streamed, PersistentId(7)));
        let nameless = road.drop_coin(4, 15.0);
        let watches = (Watches([neighbour, lord, nameless]), Aim(road.eye));
        let watcher = road.world.spawn((coin(1), at(5.0), Streamed, watches, Link(Serves, lord)));
        for x in [5.0].into_iter().chain(order).chain([5.0]) {
            road.visit(x);
            assert_eq!(road.world.links::<Serves>().target(watcher), Some(lord));
        }
        assert_eq!([1, 3].map(|it| road.holder(it)), [watcher, lord]);
        let watched = get::<Watches>(&road.world, watcher).unwrap().0;
        assert_eq!(watched[..2], [road.holder(2), lord]);
        assert!(!road.world.is_alive(watched[2]));
        assert_eq!(get(&road.world, watcher), Some(Aim(road.eye)));
    }
}

#[test]
fn links_keep_their_data_and_their_order_at_both_ends() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    let towns = [(0, 5.0), (1, 6.0), (2, 305.0), (3, 7.0), (4, 15.0)];
    let towns = towns.map(|(number, x)| road.drop_coin(number, x));
    for other in [3, 2, 1, 4] {
        road.world.link(towns[0], Trades(other), towns[other as usize]).unwrap();
    }
    for other in [4, 1, 2, 3] {
        road.world.link(towns[other], Trades(0), towns[0]).unwrap();
    }
    let check = |road: &mut Road| {
        road.census();
        let (links, hub) = (road.world.links::<Trades>(), road.holder(0));
        let outward = links.targets(hub).with_data().map(|(to, data)| (to, data.0));
        assert!(outward.eq([3, 2, 1, 4].map(|it| (road.holder(it), it))));
        assert!(links.sources(hub).eq([4, 1, 2, 3].map(|it| road.holder(it))));
    };
    road.visit(705.0);
    check(&mut road);
    road.visit(305.0);
    road.flush().unwrap();
    drop(road);
    check(&mut Road::on(store));
}

#[test]
fn a_new_world_mends_handles_by_id_and_takes_no_stranger_for_an_old_entity() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    let [first, second, third] = [(1, 9.0), (2, 11.0), (3, 9.0)].map(|(n, x)| road.drop_coin(n, x));
    road.world.insert_bundle(first, (PersistentId(1), Aim(second))).unwrap();
    road.world.insert_bundle(second, (PersistentId(2), Aim(first))).unwrap();
    road.world.insert_bundle(third, Aim(road.eye)).unwrap();
    road.flush().unwrap();
    drop(road);

    let mut road = Road::on(store);
    road.world.spawn_batch((0..200).map(|_| at(0.0)));
    [-5.0, 5.0].into_iter().for_each(|x| road.visit(x));
    let aim = |number| get::<Aim>(&road.world, road.holder(number)).unwrap().0;
    assert_eq!([aim(1), aim(2)], [2, 1].map(|it| road.holder(it)));
    assert!(!road.world.is_alive(aim(3)));
}

#[test]
fn a_player_who_is_spawned_late_gets_his_links_back() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    let (player, horse) = (road.world.spawn(PersistentId(9)), road.drop_coin(1, 505.0));
    road.world.link(player, Trades(1), horse).unwrap();
    road.world.link(horse, Trades(2), player).unwrap();
    let stable = road.drop_coin(2, 505.0);
    road.world.link(horse, Trades(3), stable).unwrap();
    road.visit(5.0);
    drop(road);

    // A run in which he never appears forgets nothing.
    Road::on(store.clone()).visit(505.0);
    let mut road = Road::on(store);
    road.visit(505.0);
    let player = road.world.spawn((PersistentId(9), Link(Trades(0), road.eye)));
    road.update().unwrap();
    let (links, horse) = (road.world.links::<Trades>(), road.holder(1));
    assert!(links.targets(player).with_data().eq([(road.eye, &Trades(0)), (horse, &Trades(1))]));
    assert!(
        links.targets(horse).with_data().eq([(player, &Trades(2)), (road.holder(2), &Trades(3))])
    );
}

#[test]
fn what_is_done_to_a_stored_entity_holds() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    let mut stored = |number: u32| {
        let parts = (coin(number), at(505.0), Streamed, PersistentId(number.into()));
        road.world.spawn((parts, Children([coin(number + 10)])))
    };
    let [deleted, edited, parent, moved] = [1, 2, 3, 4].map(&mut stored);
    road.visit(5.0);
    road.world.delete_entity(deleted).unwrap();
    road.world.insert_bundle(edited, Coin { number: 2, value: 7 }).unwrap();
    road.world.insert_bundle(moved, at(905.0)).unwrap();
    road.world.spawn((coin(5), Link(ChildOf, parent)));
    road.flush().unwrap();
    let mut later = Road::on(store);

    for road in [&mut road, &mut later] {
        road.visit(5.0);
        assert!(road.awake().is_empty());
        road.visit(505.0);
        assert_eq!(road.awake(), [2, 3, 5, 12, 13]);
        assert!(
            road.world
                .links::<ChildOf>()
                .sources(road.holder(3))
                .eq([13, 5].map(|it| road.holder(it)))
        );
        assert_eq!(road.census(), [(2, 7), (3, 0), (4, 0), (5, 0), (12, 0), (13, 0), (14, 0)]);
    }
}

#[test]
fn a_deletion_without_cascade_takes_all_or_none() {
    let mut world = World::new();
    let [parent, gone] = [(); 2].map(|()| world.spawn(()));
    let child = world.spawn(Link(ChildOf, parent));
    world.delete_entity(gone).unwrap();
    assert!(world.delete_without_cascade(&[parent, gone]).is_err());
    assert_eq!(world.links::<ChildOf>().target(child), Some(parent));
    world.delete_without_cascade(&[parent, parent]).unwrap();
    assert!(world.is_alive(child) && !world.is_alive(parent));
}

#[test]
fn a_child_takes_the_zone_of_its_new_root() {
    let mut road = Road::in_memory();
    let chest = road.drop_coin(1, 15.0);
    let purse = road.world.spawn((coin(2), Children([coin(3)])));
    for (parent, awake) in [(Some(chest), 0), (Some(road.eye), 2), (Some(chest), 0), (None, 2)] {
        match parent {
            Some(parent) => _ = road.world.link(purse, ChildOf, parent).unwrap(),
            None => _ = road.world.remove_bundle::<Link<ChildOf>>(purse),
        }
        road.update().unwrap();
        assert_eq!(road.awake().len(), awake, "under {parent:?}");
    }
}

#[test]
fn a_stored_entity_comes_to_the_box_or_the_parent_that_it_is_given() {
    for waits in [true, false] {
        let configure = |it: Streaming| if waits { it.waiting() } else { it };
        let mut road = Road::new(MemoryStore::default(), configure);
        let [horse, sword] = [(1, 505.0), (2, 705.0)]
            .map(|(id, x)| road.world.spawn((coin(id), at(x), Streamed, PersistentId(id.into()))));
        road.world.spawn((coin(3), Link(ChildOf, horse)));
        road.drop_coin(4, 505.0);
        road.visit(5.0);
        assert!(road.present().is_empty());

        road.put(horse, 5.0);
        road.world.link(sword, ChildOf, road.eye).unwrap();
        road.visit(5.0);
        assert_eq!((road.awake(), road.present()), (vec![1, 2, 3], vec![1, 2, 3]));
        assert_eq!([1, 2].map(|number| road.holder(number)), [horse, sword]);
        assert_eq!(road.census().len(), 4);
    }
}

#[test]
fn two_entities_with_one_id_are_reported_wherever_they_are() {
    for (first, second) in [(5.0, 5.0), (505.0, 5.0), (505.0, 905.0), (15.0, 505.0)] {
        let mut road = Road::in_memory();
        let one = road.world.spawn((coin(1), at(first), Streamed, PersistentId(7)));
        road.visit(5.0);
        let other = road.world.spawn((coin(2), at(second), Streamed, PersistentId(7)));
        let Err(StreamError::DuplicateId(PersistentId(7), holders)) = road.update() else {
            panic!("at {first} and {second}");
        };
        assert!(holders == [one, other] || holders == [other, one]);

        road.world.insert_bundle(other, PersistentId(8)).unwrap();
        assert_eq!(road.census(), [(1, 0), (2, 0)]);
        assert_eq!(road.streaming.find_anywhere(&road.world, PersistentId(7)), Some(one));
    }
}

#[test]
fn an_id_that_the_store_has_from_the_last_world_is_reported_too() {
    let store = MemoryStore::default();
    let outcomes = [1, 2].map(|number| {
        let mut road = Road::on(store.clone());
        road.world.insert_bundle(road.eye, PersistentId(1)).unwrap();
        let chest = road.world.spawn((coin(number), at(505.0), Streamed, PersistentId(7)));
        road.world.link(chest, Trades(0), road.eye).unwrap();
        let outcome = road.update().map_err(|error| error.to_string());
        assert!(road.streaming.other_errors().is_empty());
        road.flush().unwrap();
        outcome
    });
    assert!(matches!(&outcomes, [Ok(()), Err(text)] if text.contains("both have PersistentId(7)")));
}
