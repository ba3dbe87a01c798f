//! Follows a world: its entities, and each component type that is declared mirrored.

use std::sync::Arc;

use turnstile_ecs::{
    JournalReader, World,
    world::{WorldExt, WorldOps},
};

use super::{column::Follow, declare::Mirroring};
use crate::{
    error::GpuError,
    key::Key,
    upload::{Table, Uploader},
};

pub(crate) struct Mirror {
    entities: JournalReader,
    generations: Table,
    columns: Vec<(Arc<Mirroring>, Box<dyn Follow>)>,
}

impl Default for Mirror {
    fn default() -> Self {
        let generations = Table::new(Key::GENERATIONS, 1);
        Self { entities: JournalReader::default(), generations, columns: Vec::new() }
    }
}

impl Mirror {
    /// One type's error does not hold the others up.
    pub(crate) fn flush(&mut self, world: &World, uploader: &mut Uploader) -> Result<(), GpuError> {
        self.match_declarations(world, uploader);
        self.read_entities(world);
        let mut outcome = self.generations.send(uploader);
        for (_, column) in &mut self.columns {
            outcome = outcome.and(column.flush(world, uploader));
        }
        outcome
    }

    fn match_declarations(&mut self, world: &World, uploader: &mut Uploader) {
        let declared = || world.attached::<Mirroring>().map(|(_, mirroring)| mirroring);
        let known = self.columns.iter().map(|(mirroring, _)| Arc::as_ptr(mirroring));
        if declared().map(|mirroring| Arc::as_ptr(&mirroring)).eq(known) {
            return;
        }
        let mut old = std::mem::take(&mut self.columns);
        for mirroring in declared() {
            self.columns.push(match old.iter().position(|(it, _)| Arc::ptr_eq(it, &mirroring)) {
                Some(position) => old.swap_remove(position),
                None => (mirroring.clone(), (mirroring.0)()),
            });
        }
        // These are of another world, or were declared anew, perhaps with another size of row.
        old.iter().flat_map(|(_, column)| column.keys()).for_each(|key| uploader.remove(key));
    }

    fn read_entities(&mut self, world: &World) {
        let entities = world.entities();
        let touched = self.entities.read(&entities);
        if touched.is_restart() {
            self.generations.zero();
        }
        for word in touched.details(&entities) {
            let mut generations = [0; usize::BITS as usize];
            for entity in word.enabled().entities(&entities) {
                generations[(entity.id() % usize::BITS) as usize] = entity.generation().id() as u32;
            }
            for (index, generation) in word.indices().zip(generations) {
                self.generations.set(index, &[generation]);
            }
        }
    }
}
