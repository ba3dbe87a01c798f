//! `ChildOf` and `Children`.

use bench_kit::gameplay::hierarchy::{FAN_OUTS, Hierarchy, node_by_node};
use bevy_ecs::{prelude::*, spawn::SpawnIter};

use crate::column::{Col, triple};

#[derive(Default)]
pub struct Nodes(World);

impl Nodes {
    pub fn spawn_nested(&mut self) -> Entity {
        fn parent<B: Bundle>(depth: usize, child: fn() -> B) -> impl Bundle {
            (triple(), Children::spawn(SpawnIter((0..FAN_OUTS[depth]).map(move |_| child()))))
        }
        self.0.spawn(parent(0, || parent(1, || parent(2, || parent(3, triple))))).id()
    }

    pub fn spawn_node_by_node(&mut self) -> Entity {
        node_by_node(|parent| self.spawn(parent))
    }
}

impl Hierarchy for Nodes {
    type Node = Entity;

    fn spawn(&mut self, parent: Option<Entity>) -> Entity {
        match parent {
            Some(parent) => self.0.spawn((triple(), ChildOf(parent))).id(),
            None => self.0.spawn(triple()).id(),
        }
    }

    fn delete(&mut self, root: Entity) {
        assert!(self.0.despawn(root));
        self.0.clear_trackers();
    }

    fn set_parent(&mut self, child: Entity, parent: Entity) {
        self.0.entity_mut(child).insert(ChildOf(parent));
    }

    fn children(&self, parent: Entity) -> Vec<Entity> {
        self.0.get::<Children>(parent).map_or_else(Vec::new, |children| children.to_vec())
    }

    fn count(&mut self) -> usize {
        self.0.query::<(&Col<0>, &Col<1>, &Col<2>)>().iter(&self.0).count()
    }
}
