//! Worlds in which work that grew with the square would not end in a test's time.

use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

#[test]
fn a_long_chain_is_followed_parked_and_stored() {
    for id in [None, Some(PersistentId(1))] {
        let mut road = Road::in_memory();
        let root = road.world.spawn((at(5.0), Streamed, id));
        (0..20_000)
            .fold(root, |parent, number| road.world.spawn((coin(number), Link(ChildOf, parent))));
        for (x, awake) in [(5.0, 20_000), (505.0, 0), (5.0, 20_000)] {
            road.visit(x);
            assert_eq!(road.awake().len(), awake);
        }
    }
}

#[test]
fn a_spawn_beside_a_large_tree_does_not_walk_it() {
    let mut road = Road::in_memory();
    let root = road.world.spawn((at(5.0), Streamed));
    road.world.spawn_batch((0..20_000).map(|number| (coin(number), Link(ChildOf, root))));
    road.visit(5.0);
    // A walk would park it again.
    road.visit(15.0);
    let child = road.holder(7);
    road.world.set_dormant(child, false).unwrap();
    let passer = road.world.spawn((at(15.0), Streamed));
    road.update().unwrap();
    assert_eq!((passer.id() / 64, road.awake()), (root.id() / 64, vec![7]));
}

#[test]
fn catching_up_brings_and_drops_tens_of_thousands_of_cells() {
    let mut road = Road::in_memory();
    road.world.insert_bundle(road.eye, Observer::new(150_000.0, 150_000.0, 0.0)).unwrap();
    road.visit(5.0);
    assert_eq!(road.world.fetch::<Cells>().iter().count(), 30_001);
    road.world.insert_bundle(road.eye, observer()).unwrap();
    road.visit(5.0);
    assert_eq!(road.world.fetch::<Cells>().iter().count(), 3);
}
