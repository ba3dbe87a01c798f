//! Propagating transforms through a tree.

pub use glam::Affine3A;
use glam::{Quat, Vec3};

use crate::{
    Routine,
    random::{Random, hash},
    work::{Moving, Tree},
};

const NODES: usize = 100_000;

/// A transform from the parent, with the fields and the arithmetic of bevy's.
#[derive(Clone, Copy)]
pub struct Pose {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Pose {
    fn of_node(node: usize) -> Self {
        let number = |salt| 0.5 + (hash(node as u64, salt) % 1000) as f32 / 1000.0;
        Self {
            translation: Vec3::new(number(0), number(1), number(2)),
            rotation: Quat::from_rotation_y(number(3)),
            scale: Vec3::ONE,
        }
    }

    #[inline]
    pub fn under(&self, parent: Option<&Affine3A>) -> Affine3A {
        let own =
            Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation);
        parent.map_or(own, |parent| *parent * own)
    }
}

/// One contestant's world.
pub trait Scene: 'static {
    type Node: Copy;

    fn spawn(&mut self, pose: Pose, parent: Option<Self::Node>) -> Self::Node;

    /// Negates the `x` of each one's translation.
    fn mirror(&mut self, nodes: impl Iterator<Item = Self::Node>);

    fn propagate(&mut self);

    fn global(&self, node: Self::Node) -> Affine3A;
}

/// Each node's parent, depth first, which is the order in which a game spawns a tree.
fn parents(tree: Tree) -> Vec<Option<usize>> {
    fn grow(parents: &mut Vec<Option<usize>>, parent: Option<usize>, fan_outs: &[usize]) {
        let node = parents.len();
        parents.push(parent);
        if let [children, below @ ..] = fan_outs {
            (0..*children).for_each(|_| grow(parents, Some(node), below));
        }
    }
    let fan_outs = match tree {
        Tree::Wide => vec![41, 46, 52],
        Tree::Deep => [813].into_iter().chain([1; 122]).collect(),
    };
    let mut parents = Vec::new();
    grow(&mut parents, None, &fan_outs);
    assert_eq!(parents.len(), NODES);
    parents
}

/// Picks the nodes that move in each frame.
struct Movers {
    candidates: Vec<usize>,
    count: usize,
    random: Random,
}

impl Movers {
    fn new(moving: Moving, parents: &[Option<usize>]) -> Self {
        let is_leaf = |&node: &usize| parents.get(node + 1) != Some(&Some(node));
        let candidates: Vec<_> = match moving {
            Moving::All => (0..NODES).collect(),
            Moving::FewLeaves => (0..NODES).filter(is_leaf).collect(),
        };
        let count = if moving == Moving::All { NODES } else { candidates.len() / 100 };
        Self { candidates, count, random: Random::default() }
    }

    fn pick(&mut self) -> &[usize] {
        match self.count {
            NODES => &self.candidates,
            count => self.random.choose(&mut self.candidates, count),
        }
    }
}

/// Times the propagation, and not the writes before it.
pub fn propagate<S: Scene>(mut scene: S, tree: Tree, moving: Moving) -> Routine {
    let parents = parents(tree);
    let mut poses: Vec<_> = (0..NODES).map(Pose::of_node).collect();
    let mut nodes: Vec<S::Node> = Vec::new();
    for (&pose, parent) in poses.iter().zip(&parents) {
        nodes.push(scene.spawn(pose, parent.map(|parent| nodes[parent])));
    }
    scene.propagate();

    let mut movers = Movers::new(moving, &parents);
    for _ in 0..2 {
        let moved = movers.pick();
        moved.iter().for_each(|&node| poses[node].translation.x *= -1.0);
        scene.mirror(moved.iter().map(|&node| nodes[node]));
        scene.propagate();
        let mut expected = Vec::new();
        for ((pose, parent), &node) in poses.iter().zip(&parents).zip(&nodes) {
            let global = pose.under(parent.map(|parent| &expected[parent]));
            assert_eq!(scene.global(node), global, "node {}", expected.len());
            expected.push(global);
        }
    }
    let mirror = move |scene: &mut S| scene.mirror(movers.pick().iter().map(|&node| nodes[node]));
    Routine::prepared(scene, mirror, S::propagate)
}
