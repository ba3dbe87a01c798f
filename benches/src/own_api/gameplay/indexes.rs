//! An index of a component in the default storage.

use bench_kit::gameplay::indexes::Directory;
use turnstile_ecs::prelude::*;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
struct Serial(u64);

pub struct Serials {
    world: World,
    entities: Vec<Entity>,
}

impl Directory for Serials {
    fn new(values: impl Iterator<Item = u64>) -> Self {
        let mut world = World::new();
        let entities = world.spawn_batch(values.map(Serial));
        Self { world, entities }
    }

    fn change(&mut self, entities: &[usize], values: &[u64]) {
        let mut serials = self.world.write_storage::<Serial>();
        for (&entity, &value) in entities.iter().zip(values) {
            serials.get_mut(self.entities[entity]).unwrap().0 = value;
        }
    }

    fn find(&self, values: &[u64]) -> u64 {
        let serials = self.world.read_storage::<Serial>();
        let index = serials.index::<Serial>();
        // A spawn passes over the last 64 of every 1,024 indices.
        let number = |entity: Entity| u64::from(entity.id() - entity.id() / 1024 * 64);
        values.iter().map(|&value| number(index.unique(&Serial(value)).unwrap())).sum()
    }
}
