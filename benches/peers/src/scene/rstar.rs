//! rstar's R*-tree, loaded in bulk.

use bench_kit::scene::{Aabb, Frustum, NEAREST, Ray, Searches, Space};
use rstar::{
    AABB, ParentNode, RTreeNode, RTreeObject,
    primitives::{GeomWithData, Rectangle},
};

type Item = GeomWithData<Rectangle<[f32; 3]>, u32>;

pub struct RTree {
    tree: rstar::RTree<Item>,
    /// A removal has to name the old box.
    items: Vec<Item>,
}

fn item(number: u32, aabb: &Aabb) -> Item {
    Item::new(Rectangle::from_corners(aabb.min, aabb.max), number)
}

fn box_of(node: &RTreeNode<Item>) -> Aabb {
    let envelope = node.envelope();
    Aabb { min: envelope.lower(), max: envelope.upper() }
}

fn cull(parent: &ParentNode<Item>, frustum: &Frustum, found: &mut impl FnMut(u32)) {
    for node in parent.children().iter().filter(|node| frustum.meets(&box_of(node))) {
        match node {
            RTreeNode::Leaf(item) => found(item.data),
            RTreeNode::Parent(parent) => cull(parent, frustum, found),
        }
    }
}

/// rstar casts no rays, so this walks its nodes, nearest first. `due` is a stack that all depths share.
fn cast<'a>(
    parent: &'a ParentNode<Item>,
    ray: &Ray,
    due: &mut Vec<(f32, &'a ParentNode<Item>)>,
    best: &mut (u32, f32),
) {
    let start = due.len();
    for node in parent.children() {
        match (ray.distance(&box_of(node)), node) {
            (distance, _) if distance >= best.1 => {}
            (distance, RTreeNode::Leaf(item)) => *best = (item.data, distance),
            (distance, RTreeNode::Parent(child)) => due.push((distance, child)),
        }
    }
    due[start..].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    for nth in start..due.len() {
        if due[nth].0 < best.1 {
            cast(due[nth].1, ray, due, best);
        }
    }
    due.truncate(start);
}

impl Space for RTree {
    fn new(boxes: &[Aabb]) -> Self {
        let items = Vec::from_iter((0..).zip(boxes).map(|(number, aabb)| item(number, aabb)));
        Self { tree: rstar::RTree::bulk_load(items.clone()), items }
    }
}

impl Searches for RTree {
    fn move_boxes(&mut self, moves: &[(u32, Aabb)]) {
        for (number, aabb) in moves {
            let moved = item(*number, aabb);
            self.tree.remove(&std::mem::replace(&mut self.items[*number as usize], moved));
            self.tree.insert(moved);
        }
    }

    fn in_boxes(&mut self, areas: &[Aabb], mut found: impl FnMut(u32)) {
        for area in areas {
            let area = AABB::from_corners(area.min, area.max);
            _ = self.tree.locate_in_envelope_intersecting_int(area, |item| {
                found(item.data);
                std::ops::ControlFlow::<()>::Continue(())
            });
        }
    }

    fn in_frustums(&mut self, frustums: &[Frustum], mut found: impl FnMut(u32)) {
        frustums.iter().for_each(|frustum| cull(self.tree.root(), frustum, &mut found));
    }

    fn cast(&mut self, rays: &[Ray], mut found: impl FnMut(u32, f32)) {
        let mut due = Vec::new();
        for ray in rays {
            let mut best = (0, f32::INFINITY);
            cast(self.tree.root(), ray, &mut due, &mut best);
            if best.1.is_finite() {
                found(best.0, best.1);
            }
        }
    }

    fn nearest(&mut self, points: &[[f32; 3]], mut found: impl FnMut(u32, f32)) {
        for &point in points {
            let nearest = self.tree.nearest_neighbor_iter_with_distance_2(point).take(NEAREST);
            nearest.for_each(|(item, squared)| found(item.data, squared.sqrt()));
        }
    }
}
