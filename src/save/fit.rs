//! Whether a save fits the world that it is about to enter: its types, and the memory that it takes.

use std::any::Any;

use shred::World;

use super::{
    LoadError, Save,
    contents::{Section, describe},
    names::{find, linked, saved_as},
};
use crate::{
    entity::fetch_entities,
    world::registry::{
        Subject,
        saved::{Shape, Values},
    },
};

/// A generation, a handle, a place in a free list, and the masks.
const BYTES_PER_INDEX: usize = 32;

impl Save {
    /// Gives each section this world's facts, since the save may have been made for another.
    pub(super) fn bind(
        &mut self,
        world: &World,
        subjects: &[Subject],
        skips_unknown: bool,
    ) -> Result<(), LoadError> {
        let type_of = |values: &dyn Values| (values as &dyn Any).type_id();
        for mut section in std::mem::take(&mut self.sections) {
            let is_it = |it: &&Subject| {
                it.saved().is_some_and(|(name, saved)| {
                    name == section.name()
                        && type_of(&*saved.no_values()) == type_of(&*section.values)
                })
            };
            let (noun, name) = (section.shape.noun(), section.name());
            let met = saved_as(subjects, noun).find(is_it);
            match met.or_else(|| linked(subjects, noun, name).find(is_it)) {
                Some(subject) => section.subject = subject.clone(),
                None if skips_unknown => {
                    self.skipped.push(section.describe());
                    continue;
                }
                None => return Err(LoadError::UnknownType(section.describe())),
            }
            if let Some(cause) = section.operations().obstacle(world, &section.subject.id) {
                return Err(LoadError::invalid(None, Some(section.describe()), cause));
            }
            self.sections.push(section);
        }
        for (noun, name) in self.progress.iter().flat_map(|progress| progress.types()) {
            match find(subjects, noun, name).or_else(|| linked(subjects, noun, name).next()) {
                Some(_) => {}
                None if skips_unknown => self.skipped.push(describe(noun, name)),
                None => return Err(LoadError::UnknownType(describe(noun, name))),
            }
        }
        self.skipped.sort();
        self.skipped.dedup();
        Ok(())
    }

    /// Has the world meet the types that were only linked. Nothing may be refused after it.
    pub(super) fn introduce_types(&self, world: &World) {
        let registry = &fetch_entities(world).registry;
        let unmet = self.sections.iter().filter(|it| registry.facts_of(&it.subject.id).is_none());
        unmet.for_each(|section| registry.enrol(&section.subject));
    }

    pub(super) fn pay_for_indices(&self, end: usize) -> Result<(), LoadError> {
        let refusal = || LoadError::TooLarge(format!("its {end} indices"));
        self.budget.spend(end, BYTES_PER_INDEX).then_some(()).ok_or_else(refusal)
    }

    /// `index_at` gives the index that the entity at a position will have.
    pub(super) fn pay_for_rows(&self, index_at: impl Fn(usize) -> usize) -> Result<(), LoadError> {
        for section @ Section { shape, subject, .. } in &self.sections {
            let Shape::Column { holders, .. } = shape else { continue };
            let Some((footprint, row_size)) = section.operations().footprint() else { continue };
            let Some(end) = holders.end().checked_sub(1).map(|last| index_at(last) + 1) else {
                continue;
            };
            let together = footprint.rows_together;
            let rows = holders.iter().fold(0, |rows: usize, stretch| {
                let span = index_at(stretch.end - 1) - index_at(stretch.start) + together;
                rows.saturating_add(span.min(stretch.len().saturating_mul(together)))
            });
            // The masks take a byte at most, and a storage with hooks keeps its owners' generations.
            let per_index =
                footprint.bytes_per_index + if subject.facts.are_inert() { 1 } else { 5 };
            let count = holders.count();
            let spare = rows.min(end).saturating_sub(count).saturating_mul(row_size);
            let spare = spare.min(end.saturating_mul(footprint.spare_bytes_per_index));
            let costs = [(count, row_size), (spare, 1), (end, per_index)];
            if !costs.into_iter().all(|(count, size)| self.budget.spend(count, size)) {
                let last = end - 1;
                return Err(LoadError::TooLarge(format!(
                    "the {} up to index {last}",
                    section.describe()
                )));
            }
        }
        Ok(())
    }
}
