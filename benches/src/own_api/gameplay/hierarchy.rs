//! `ChildOf` and `Children`.

use bench_kit::gameplay::hierarchy::{FAN_OUTS, Hierarchy, node_by_node};
use turnstile_ecs::prelude::*;

use crate::own_api::columns::{Plain, plain};

pub struct Nodes(World);

fn node() -> (Plain<0>, Plain<1>, Plain<2>) {
    (plain(), plain(), plain())
}

fn node_under(parent: Option<Entity>) -> impl Bundle {
    (node(), parent.map(|parent| Link(ChildOf, parent)))
}

impl Default for Nodes {
    fn default() -> Self {
        Self(World::new())
    }
}

impl Nodes {
    pub fn spawn_nested(&mut self) -> Entity {
        fn parent<B: Bundle + 'static>(depth: usize, child: fn() -> B) -> impl Bundle {
            (node(), Children((0..FAN_OUTS[depth]).map(move |_| child())))
        }
        self.0.spawn(parent(0, || parent(1, || parent(2, || parent(3, node)))))
    }

    pub fn spawn_node_by_node(&mut self) -> Entity {
        let mut spawner = self.0.spawner();
        node_by_node(|parent| spawner.spawn(node_under(parent)))
    }
}

impl Hierarchy for Nodes {
    type Node = Entity;

    fn spawn(&mut self, parent: Option<Entity>) -> Entity {
        self.0.spawn(node_under(parent))
    }

    fn delete(&mut self, root: Entity) {
        self.0.delete_entity(root).unwrap();
    }

    fn set_parent(&mut self, child: Entity, parent: Entity) {
        self.0.link(child, ChildOf, parent).unwrap();
    }

    fn children(&self, parent: Entity) -> Vec<Entity> {
        self.0.links::<ChildOf>().sources(parent).collect()
    }

    fn count(&mut self) -> usize {
        self.0.run(
            |a: ReadStorage<Plain<0>>, b: ReadStorage<Plain<1>>, c: ReadStorage<Plain<2>>| {
                (&a, &b, &c).join().count()
            },
        )
    }
}
