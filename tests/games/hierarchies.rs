//! The order of children, and trees of great depth.

use turnstile_ecs::prelude::*;

use crate::{relations::sources, support::*, tools::*};

fn numbers_below(world: &World, root: Entity) -> Vec<u32> {
    world.links::<ChildOf>().descendants(root).map(|e| get::<A>(world, e).unwrap().0).collect()
}

#[test]
fn a_tree_is_spawned_in_one_call_and_walked_depth_first() {
    let tree = || (A(0), Children([(A(1), Children([A(2), A(3)]))]), Children((4..6).map(A)));
    let mut world = World::new();
    let direct = world.spawn(tree());
    let commanded = world.run(|mut commands: Commands| commands.spawn(tree()).id());
    for root in [direct, commanded] {
        assert_eq!(numbers_below(&world, root), [1, 2, 3, 4, 5]);
        let links = world.links::<ChildOf>();
        let below: Vec<_> = links.descendants(root).collect();
        assert!(links.ancestors(below[2]).eq([below[0], root]));
    }
}

#[test]
fn children_keep_their_order_unless_they_are_moved() {
    let mut world = World::new();
    let root = world.spawn((A(9), Children((0..5).map(A))));
    let children = sources::<ChildOf>(&world, root);
    let mut links = world.links_mut::<ChildOf>();
    assert!(links.move_before(children[4], Some(children[0]), root));
    assert!(links.move_before(children[1], None, root));
    assert!(links.move_before(children[2], Some(children[2]), root));
    assert!(!links.move_before(children[2], Some(root), root));
    drop(links);
    assert_eq!(numbers_below(&world, root), [4, 0, 2, 3, 1]);

    world.delete_entity(children[0]).unwrap();
    world.spawn((A(5), Link(ChildOf, root)));
    world.link(children[4], ChildOf, children[3]).unwrap();
    assert!(world.link(children[3], ChildOf, children[4]).is_err());
    assert_eq!(numbers_below(&world, root), [2, 3, 4, 1, 5]);
}

fn exercise_a_chain(depth: usize) {
    let mut world = World::new();
    let chain = world.spawn_batch(std::iter::repeat_n((A(1), B(0)), depth));
    let (root, leaf) = (chain[0], chain[depth - 1]);
    let mut links = world.links_mut::<ChildOf>();
    chain.windows(2).for_each(|pair| _ = links.link(pair[1], ChildOf, pair[0]).unwrap());
    assert_eq!([links.descendants(root).count(), links.ancestors(leaf).count()], [depth - 1; 2]);
    assert!(links.link(root, ChildOf, leaf).unwrap_err().to_string().len() < 1000);
    drop(links);
    world.run(|mut depths: Propagate<A, B>| depths.run(|up, a| B(up.map_or(0, |b| b.0) + a.0)));
    assert_eq!(get(&world, leaf), Some(B(depth as u32)));

    world.set_dormant(root, true).unwrap();
    let copy = world.instantiate(root, ()).unwrap();
    let copys_leaf = world.links::<ChildOf>().descendants(copy).last().unwrap();
    assert_eq!(get(&world, copys_leaf), Some(B(depth as u32)));
    world.delete_entity(root).unwrap();
    world.try_delete(copy).unwrap();
    assert!(!world.is_alive(leaf) && awake(&world).is_empty());
}

/// Recursion would need many times this stack.
fn on_a_small_stack(depth: usize) {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(move || exercise_a_chain(depth)).unwrap().join().unwrap();
}

#[test]
fn a_deep_chain_needs_no_stack() {
    on_a_small_stack(30_000);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow without optimisation")]
fn a_chain_a_million_deep_needs_no_stack() {
    on_a_small_stack(1_000_000);
}
