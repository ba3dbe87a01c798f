//! What must be settled before text is written: which values need their exact form, and the padding.

use crate::{
    save::{Save, SaveError, codec::Budget, contents::Section, fit::length_for},
    world::registry::saved::Trial,
};

#[derive(Default)]
pub(in crate::save) struct Plan {
    /// The place of a section and that of a value in it, in ascending order.
    exact: Vec<(usize, usize)>,
    pub(in crate::save) padding: usize,
}

impl Plan {
    pub(super) fn is_exact(&self, section: usize, nth: usize) -> bool {
        self.exact.binary_search(&(section, nth)).is_ok()
    }

    pub(super) fn has_exact(&self, section: usize) -> bool {
        self.exact.binary_search_by_key(&section, |it| it.0).is_ok()
    }
}

impl Save {
    /// `is_held` gets what `Values::check` says of a value, and says whether its plain form will do.
    pub(in crate::save) fn plan(
        &self,
        trial: &mut Trial,
        is_held: impl Fn(&Section, usize, (u64, bool)) -> bool,
    ) -> Result<Plan, SaveError> {
        let mut plan = Plan::default();
        for (place, section @ Section { subject, values, .. }) in self.sections.iter().enumerate() {
            trial.map_handles = subject.facts.map_handles;
            for nth in 0..values.count() {
                trial.budget.earn(Budget::PER_ENTRY);
                _ = trial.budget.spend(1, values.item_size());
                let found = values.check(nth, trial);
                let found = found.map_err(|cause| self.unwritable(section, nth, cause))?;
                plan.exact.extend((!is_held(section, nth, found)).then_some((place, nth)));
            }
        }
        Ok(plan)
    }

    /// For a serializer of the caller's, whose text cannot be read back here.
    pub(in crate::save) fn plan_for_any_text(&self) -> Result<Plan, SaveError> {
        self.sections.iter().try_for_each(|section| self.check_template(section))?;
        let mut trial = Trial::new();
        let plan = self.plan(&mut trial, |_, _, (_, suits_any_text)| suits_any_text)?;
        trial.budget.earn(Budget::PER_ENTRY * self.entities.len() as u64);
        trial.budget.earn(Budget::PER_BYTE * self.dead.len() as u64);
        Ok(Plan { padding: length_for(self.demand_of_a_load(&trial)), ..plan })
    }
}
