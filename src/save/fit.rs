//! Whether a save fits the world that it is about to enter: its types, and the memory that it takes.

use std::{any::Any, collections::BTreeSet};

use shred::World;

use super::{
    LoadError, Save, SaveError,
    codec::Budget,
    contents::{Section, describe, describe_field},
    names::{directory, find, linked},
};
use crate::{
    entity::fetch_entities,
    reflect::RuntimeComponent,
    world::registry::{
        Subject,
        saved::{Item, Shape, Trial, Values},
    },
};

type RuntimeValues = Vec<Item<RuntimeComponent>>;

/// A generation, a handle, a place in a free list, and the masks.
const BYTES_PER_INDEX: usize = 32;

/// What the gaps of the default storage counted for when format 1 was written, at most.
const OLD_GAP_BYTES_PER_INDEX: usize = 4;

/// How long a file must be to earn this much memory beyond the default limit.
pub(super) fn length_for(demand: u64) -> usize {
    let length = demand.saturating_sub(Budget::DEFAULT).div_ceil(Budget::PER_BYTE);
    length.try_into().unwrap_or(usize::MAX)
}

impl Save {
    /// Gives each section this world's facts, since the save may have been made for another.
    pub(super) fn bind(
        &mut self,
        world: &World,
        subjects: &[Subject],
        skips_unknown: bool,
    ) -> Result<(), LoadError> {
        let type_of = |values: &dyn Values| (values as &dyn Any).type_id();
        let directory = directory(subjects);
        for mut section in std::mem::take(&mut self.sections) {
            let is_it = |it: &&Subject| {
                it.saved().is_some_and(|(name, saved)| {
                    name == section.name()
                        && type_of(&*saved.no_values()) == type_of(&*section.values)
                })
            };
            let (noun, name) = (section.shape.noun(), section.name());
            let met = directory.get(&(noun, name)).map(|&at| &subjects[at]).filter(is_it);
            match met.or_else(|| linked(subjects, noun, name).find(is_it)) {
                Some(subject) => section.subject = subject.clone(),
                None if skips_unknown => {
                    self.skipped.push(section.describe());
                    continue;
                }
                None => return Err(LoadError::unknown(None, section.describe(), None)),
            }
            if let Some(cause) = section.operations().obstacle(world, &section.subject.id) {
                return Err(LoadError::invalid(None, Some(section.describe()), cause));
            }
            self.fit_template(&mut section, skips_unknown)?;
            self.sections.push(section);
        }
        for (noun, name) in self.progress.iter().flat_map(|progress| progress.types()) {
            match find(subjects, noun, name).or_else(|| linked(subjects, noun, name).next()) {
                Some(_) => {}
                None if skips_unknown => self.skipped.push(describe(noun, name)),
                None => return Err(LoadError::unknown(None, describe(noun, name), None)),
            }
        }
        self.skipped.sort();
        self.skipped.dedup();
        Ok(())
    }

    /// Gives a run-time type's values the fields that its template has gained.
    fn fit_template(
        &mut self,
        section: &mut Section,
        skips_unknown: bool,
    ) -> Result<(), LoadError> {
        let Some(template) = section.subject.facts.template.clone() else { return Ok(()) };
        let (name, mut strays) = (section.describe(), BTreeSet::new());
        let values = (&mut *section.values as &mut dyn Any).downcast_mut::<RuntimeValues>();
        for (nth, item) in values.into_iter().flatten().enumerate() {
            let outcome = template.complete(&mut item.0.0, skips_unknown.then_some(&mut strays));
            outcome.map_err(|error| {
                let cause = format!(
                    "{error}. If the template has changed, define the new one under another name. \
                     To leave a field out, use `skip_unknown`"
                );
                LoadError::invalid(
                    section.shape.owner(nth, &self.entities),
                    Some(name.clone()),
                    cause,
                )
            })?;
        }
        self.skipped.extend(strays.iter().map(|field| describe_field(field, &name)));
        Ok(())
    }

    /// A guard can write what the template does not allow, and no load would take.
    pub(super) fn check_template(&self, section: &Section) -> Result<(), SaveError> {
        let Some(template) = &section.subject.facts.template else { return Ok(()) };
        let values = (&*section.values as &dyn Any).downcast_ref::<RuntimeValues>();
        values.into_iter().flatten().enumerate().try_for_each(|(nth, item)| {
            let outcome = template.complete(&mut item.0.0.clone(), None);
            outcome.map_err(|cause| self.unwritable(section, nth, cause))
        })
    }

    /// Has the world meet the types that were only linked. Nothing may be refused after it.
    pub(super) fn introduce_types(&self, world: &World) {
        let registry = &fetch_entities(world).registry;
        let unmet = self.sections.iter().filter(|it| registry.facts_of(&it.subject.id).is_none());
        unmet.for_each(|section| registry.enrol(&section.subject));
    }

    /// The least memory limit with which it loads. `trial` has what decoding it takes.
    pub(super) fn demand_of_a_load(&self, Trial { budget, end, .. }: &Trial) -> u64 {
        if self.is_only_for_merge {
            _ = budget.spend(self.entities.len(), BYTES_PER_INDEX);
            _ = self.spend_on_rows(budget, |position| position, true);
            return budget.demand();
        }
        let listed = [self.entities.last(), self.dead.last()].into_iter().flatten();
        let end = listed.fold(*end, |end, last| end.max(last.id() as usize + 1));
        let unseen = self.progress.as_ref().map_or(0, |progress| progress.words_unseen());
        _ = budget.spend(end, BYTES_PER_INDEX) && budget.spend(unseen, size_of::<[usize; 2]>());
        _ = self.spend_on_rows(budget, |position| self.entities[position].id() as usize, true);
        self.allocator.iter().for_each(|allocator| _ = allocator.is_plausible(end, budget));
        budget.demand()
    }

    pub(super) fn pay_for_indices(&self, end: usize) -> Result<(), LoadError> {
        let refusal = || LoadError::TooLarge(format!("its {end} indices"));
        self.budget.spend(end, BYTES_PER_INDEX).then_some(()).ok_or_else(refusal)
    }

    /// `index_at` gives the index that the entity at a position will have.
    pub(super) fn pay_for_rows(&self, index_at: impl Fn(usize) -> usize) -> Result<(), LoadError> {
        self.spend_on_rows(&self.budget, index_at, false)
    }

    fn spend_on_rows(
        &self,
        budget: &Budget,
        index_at: impl Fn(usize) -> usize,
        is_writing: bool,
    ) -> Result<(), LoadError> {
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
            // The world that loads it may have hooks where the writer's has none.
            let is_inert = subject.facts.are_inert() && !is_writing;
            let per_index = footprint.bytes_per_index + if is_inert { 1 } else { 5 };
            let count = holders.count();
            let spare = rows.min(end).saturating_sub(count).saturating_mul(row_size);
            let gap_bytes = match footprint.spare_bytes_per_index {
                ..usize::MAX if self.has_free_gaps && !is_writing => OLD_GAP_BYTES_PER_INDEX,
                bytes => bytes,
            };
            let spare = spare.min(end.saturating_mul(gap_bytes));
            let costs = [(count, row_size), (spare, 1), (end, per_index)];
            if !costs.into_iter().all(|(count, size)| budget.spend(count, size)) {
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
