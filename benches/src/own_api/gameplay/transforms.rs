//! `Propagate`, with the arithmetic of bevy_transform.

use bench_kit::gameplay::transforms::{Affine3A, Pose, Scene};
use turnstile_ecs::{prelude::*, specs::AccessMut};

use crate::own_api::frame::{Frame, scheduled};

pub struct Transform<const IS_WATCHED: bool>(Pose);

impl Component for Transform<false> {
    type Storage = DenseVecStorage<Self>;
}

impl Component for Transform<true> {
    type Storage = WatchedStorage<Self>;
}

#[derive(Component, Default, PartialEq)]
struct Global(Affine3A);

pub struct Transforms<const IS_WATCHED: bool> {
    world: World,
    frame: Frame,
}

impl<const IS_WATCHED: bool> Default for Transforms<IS_WATCHED>
where
    Transform<IS_WATCHED>: Component,
{
    fn default() -> Self {
        let propagate = |mut globals: Propagate<Transform<IS_WATCHED>, Global>| {
            globals.run(|parent, own| Global(own.0.under(parent.map(|parent| &parent.0))));
        };
        Self { world: World::new(), frame: scheduled(propagate) }
    }
}

impl<const IS_WATCHED: bool> Scene for Transforms<IS_WATCHED>
where
    Transform<IS_WATCHED>: Component,
{
    type Node = Entity;

    fn spawn(&mut self, pose: Pose, parent: Option<Entity>) -> Entity {
        let link = parent.map(|parent| Link(ChildOf, parent));
        self.world.spawn((Transform::<IS_WATCHED>(pose), Global::default(), link))
    }

    fn mirror(&mut self, nodes: impl Iterator<Item = Entity>) {
        let mut transforms = self.world.write_storage::<Transform<IS_WATCHED>>();
        for node in nodes {
            transforms.get_mut(node).unwrap().access_mut().0.translation.x *= -1.0;
        }
    }

    fn propagate(&mut self) {
        (self.frame)(&mut self.world);
    }

    fn global(&self, node: Entity) -> Affine3A {
        self.world.read_storage::<Global>().get(node).unwrap().0
    }
}
