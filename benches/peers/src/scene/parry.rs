//! parry3d's `Bvh`, with each of its ways to follow moves.

use std::cell::RefCell;

use bench_kit::scene::{Aabb, Frustum, NEAREST, Pairs, Ray, Searches, Space};
use parry3d::{
    bounding_volume,
    partitioning::{self, BvhBuildStrategy, BvhNode, BvhWorkspace, TraversalAction},
};

/// A refit and an incremental optimisation in each frame.
pub const OPTIMISED: u8 = 0;
/// Only the refit.
pub const REFITTED: u8 = 1;
/// Each move enlarges its ancestors at once, and nothing more is done.
pub const EAGER: u8 = 2;

pub struct Bvh<const UPKEEP: u8> {
    tree: partitioning::Bvh,
    workspace: BvhWorkspace,
    /// A search for the best leaf gives its number, and not its box.
    boxes: Vec<Aabb>,
}

fn to_parry(aabb: &Aabb) -> bounding_volume::Aabb {
    bounding_volume::Aabb::new(aabb.min.into(), aabb.max.into())
}

fn box_of(node: &BvhNode) -> Aabb {
    Aabb { min: node.mins().into(), max: node.maxs().into() }
}

impl<const UPKEEP: u8> Space for Bvh<UPKEEP> {
    fn new(boxes: &[Aabb]) -> Self {
        let leaves = Vec::from_iter(boxes.iter().map(to_parry));
        let tree = partitioning::Bvh::from_leaves(BvhBuildStrategy::Binned, &leaves);
        Self { tree, workspace: BvhWorkspace::default(), boxes: boxes.to_vec() }
    }
}

impl<const UPKEEP: u8> Searches for Bvh<UPKEEP> {
    /// It spares itself the writes to `boxes`, which no case with moves reads.
    fn move_boxes(&mut self, moves: &[(u32, Aabb)]) {
        if UPKEEP == EAGER {
            return moves.iter().for_each(|(leaf, aabb)| self.tree.insert(to_parry(aabb), *leaf));
        }
        for (leaf, aabb) in moves {
            self.tree.insert_or_update_partially(to_parry(aabb), *leaf, 0.0);
        }
        if UPKEEP == OPTIMISED {
            self.tree.optimize_incremental(&mut self.workspace);
            self.tree.refit(&mut self.workspace);
        } else {
            self.tree.refit_without_opt();
        }
    }

    fn in_boxes(&mut self, areas: &[Aabb], mut found: impl FnMut(u32)) {
        areas
            .iter()
            .for_each(|area| self.tree.intersect_aabb(&to_parry(area)).for_each(&mut found));
    }

    fn in_frustums(&mut self, frustums: &[Frustum], mut found: impl FnMut(u32)) {
        for frustum in frustums {
            self.tree.traverse(|node| {
                if !frustum.meets(&box_of(node)) {
                    return TraversalAction::Prune;
                }
                node.leaf_data().into_iter().for_each(&mut found);
                TraversalAction::Continue
            });
        }
    }

    /// The shared test has the direction's reciprocals at hand, and so beats `cast_ray`.
    fn cast(&mut self, rays: &[Ray], mut found: impl FnMut(u32, f32)) {
        for ray in rays {
            let first = self.tree.find_best(
                f32::MAX,
                |node, _| ray.distance(&box_of(node)),
                |leaf, _| Some(ray.distance(&self.boxes[leaf as usize])),
            );
            first.into_iter().for_each(|(leaf, distance)| found(leaf, distance));
        }
    }

    /// It has no such query. But a leaf that reports the eighth distance so far as its cost makes
    /// `find_best` prune by that.
    fn nearest(&mut self, points: &[[f32; 3]], mut found: impl FnMut(u32, f32)) {
        for &point in points {
            let best = RefCell::new([(f32::MAX, 0); NEAREST]);
            let offer = |leaf: u32, _| {
                let (mut best, mut at) = (best.borrow_mut(), NEAREST - 1);
                let distance = self.boxes[leaf as usize].squared_distance(point);
                if distance < best[at].0 {
                    while at > 0 && distance < best[at - 1].0 {
                        best[at] = best[at - 1];
                        at -= 1;
                    }
                    best[at] = (distance, leaf);
                }
                Some(best[NEAREST - 1].0)
            };
            self.tree.find_best(f32::MAX, |node, _| box_of(node).squared_distance(point), offer);
            best.into_inner().into_iter().for_each(|(squared, leaf)| found(leaf, squared.sqrt()));
        }
    }
}

impl<const UPKEEP: u8> Pairs for Bvh<UPKEEP> {
    fn pairs(&mut self, mut found: impl FnMut(u32, u32)) {
        self.tree.traverse_bvtt_single_tree::<false>(&mut self.workspace, &mut found);
    }
}
