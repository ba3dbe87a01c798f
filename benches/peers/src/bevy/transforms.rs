//! bevy_transform's parallel propagation.

use bench_kit::gameplay::transforms::{Affine3A, Pose, Scene};
use bevy_ecs::prelude::*;
use bevy_transform::{
    components::{GlobalTransform, Transform},
    systems::{
        StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms,
        sync_simple_transforms,
    },
};

use super::systems::{schedule, start_pool};

pub struct Transforms {
    world: World,
    schedule: Schedule,
}

impl Transforms {
    /// The systems are those of `TransformPlugin`.
    pub fn new(optimizations: StaticTransformOptimizations) -> Self {
        start_pool();
        // They form a chain and use the pool themselves, so the other executor would only add cost.
        let (mut world, mut schedule) = (World::new(), schedule(false));
        world.insert_resource(optimizations);
        let systems = (mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms);
        schedule.add_systems(systems.chain());
        Self { world, schedule }
    }
}

impl Scene for Transforms {
    type Node = Entity;

    fn spawn(&mut self, pose: Pose, parent: Option<Entity>) -> Entity {
        let Pose { translation, rotation, scale } = pose;
        let transform = Transform { translation, rotation, scale };
        match parent {
            Some(parent) => self.world.spawn((transform, ChildOf(parent))).id(),
            None => self.world.spawn(transform).id(),
        }
    }

    fn mirror(&mut self, nodes: impl Iterator<Item = Entity>) {
        nodes.for_each(|node| self.world.get_mut::<Transform>(node).unwrap().translation.x *= -1.0);
    }

    fn propagate(&mut self) {
        self.schedule.run(&mut self.world);
        self.world.clear_trackers();
    }

    fn global(&self, node: Entity) -> Affine3A {
        self.world.get::<GlobalTransform>(node).unwrap().affine()
    }
}
