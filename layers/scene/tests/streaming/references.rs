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
    assert!(road.world.is_alive(servant) && !road.world.is_alive(lord));
    assert_eq!(road.world.links::<Serves>().target(servant), None);
    assert_eq!(road.streaming.find(&road.world, PersistentId(7)), None);

    road.visit(15.0);
    assert_eq!(road.streaming.find(&road.world, PersistentId(7)), Some(road.holder(1)));
    road.world.maintain();
    assert_eq!((road.world.fetch::<Observed>().0, removals.load(SeqCst)), (0, 1));
}

#[test]
fn a_cell_finds_its_own_entities_again_and_others_by_their_ids() {
    let mut road = Road::in_memory();
    road.world.declare_relation::<Serves>(|it| it.saved("serves"));
    let neighbour = road.drop_coin(2, 6.0);
    let lord = road.world.spawn((coin(3), at(15.0), Streamed, PersistentId(7)));
    let nameless = road.drop_coin(4, 15.0);
    let watches = Watches([neighbour, lord, nameless]);
    road.world.spawn((coin(1), at(5.0), Streamed, watches, Link(Serves, lord)));

    // The lord's cell goes last and returns first, under new handles.
    for x in [5.0, 25.0, 505.0, 25.0, 5.0] {
        road.visit(x);
    }
    let [watcher, neighbour, lord] = [1, 2, 3].map(|it| road.holder(it));
    let watched = road.world.read_storage::<Watches>().get(watcher).unwrap().0;
    assert_eq!(watched[..2], [neighbour, lord]);
    assert!(!road.world.is_alive(watched[2]));
    assert_eq!(road.world.links::<Serves>().target(watcher), Some(lord));

    // Now it returns too late.
    for x in [25.0, 505.0, -5.0, 5.0] {
        road.visit(x);
    }
    assert_eq!(road.world.links::<Serves>().target(road.holder(1)), None);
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
