//! Changing the shape of a tree.

use std::fmt::Debug;

use crate::{Routine, random::Random, work::BATCH};

/// The children of a node at each depth, which makes [`BATCH`] nodes.
pub const FAN_OUTS: [usize; 4] = [9, 10, 10, 10];
/// Children moved in one iteration. One alone would take less time than a look at the clock.
const MOVES: usize = 100;

/// One contestant's world, whose nodes have three components.
pub trait Hierarchy: 'static {
    type Node: Copy + PartialEq + Debug;

    fn spawn(&mut self, parent: Option<Self::Node>) -> Self::Node;

    /// Deletes its descendants too.
    fn delete(&mut self, root: Self::Node);

    fn set_parent(&mut self, child: Self::Node, parent: Self::Node);

    fn children(&self, parent: Self::Node) -> Vec<Self::Node>;

    /// How many entities have all three components.
    fn count(&mut self) -> usize;
}

/// Spawns a tree of [`FAN_OUTS`] depth first, with one call of `spawn` for each node.
pub fn node_by_node<N: Copy>(mut spawn: impl FnMut(Option<N>) -> N) -> N {
    fn grow<N: Copy>(spawn: &mut impl FnMut(Option<N>) -> N, parent: N, fan_outs: &[usize]) {
        let [children, below @ ..] = fan_outs else { return };
        for _ in 0..*children {
            let child = spawn(Some(parent));
            grow(spawn, child, below);
        }
    }
    let root = spawn(None);
    grow(&mut spawn, root, &FAN_OUTS);
    root
}

/// `spawn_tree` makes a tree of [`FAN_OUTS`], and returns its root.
pub fn spawn_and_delete<H: Hierarchy>(
    mut world: H,
    spawn_tree: impl Fn(&mut H) -> H::Node + 'static,
) -> Routine {
    let root = spawn_tree(&mut world);
    assert_eq!(world.count(), BATCH);
    let mut level = vec![root];
    for fan_out in FAN_OUTS {
        assert!(level.iter().all(|&node| world.children(node).len() == fan_out));
        level = level.iter().flat_map(|&node| world.children(node)).collect();
    }
    world.delete(root);
    assert_eq!(world.count(), 0);
    Routine::repeat(move || {
        let root = spawn_tree(&mut world);
        world.delete(root);
    })
}

/// A parent of [`BATCH`] children, and another to which the first [`MOVES`] of `siblings` go.
struct TwoFamilies<H: Hierarchy> {
    world: H,
    large: H::Node,
    small: H::Node,
    siblings: Vec<H::Node>,
    random: Random,
}

impl<H: Hierarchy> TwoFamilies<H> {
    fn move_to(&mut self, parent: H::Node) {
        self.siblings[..MOVES].iter().for_each(|&child| self.world.set_parent(child, parent));
    }

    fn choose(&mut self) {
        self.random.choose(&mut self.siblings, MOVES);
    }
}

/// Times moving random children out, and not moving them back.
pub fn move_children<H: Hierarchy>(mut world: H) -> Routine {
    let [large, small] = [(); 2].map(|()| world.spawn(None));
    // So that nobody pays for making or dropping a list of children.
    let resident = world.spawn(Some(small));
    let mut left: Vec<_> = (0..BATCH).map(|_| world.spawn(Some(large))).collect();
    let (siblings, random) = (left.clone(), Random::default());
    let mut families = TwoFamilies { world, large, small, siblings, random };

    families.choose();
    families.move_to(small);
    let moved = &families.siblings[..MOVES];
    left.retain(|child| !moved.contains(child));
    assert_eq!(families.world.children(large), left);
    assert_eq!(families.world.children(small), [&[resident], moved].concat());

    let bring_back = |families: &mut TwoFamilies<H>| {
        families.move_to(families.large);
        families.choose();
    };
    Routine::prepared(families, bring_back, |families| families.move_to(families.small))
}
