//! Changes that do not come from the game: state that is put back, and components from elsewhere.

use turnstile_storages::internal::HeldPanic;

use crate::{
    entity::handle::Entity,
    world::{
        editor::Editor,
        registry::{Facts, Maintenance, Source, TypeNumber, Upkeep},
    },
};

impl Editor<'_> {
    /// Runs `work`, of which the simulation's observers and change terms are not told.
    pub(crate) fn put_back<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.apart(Self::set_putting_back, true, work)
    }

    /// Runs `work`, in which no type that `source` knows is added for a requirement.
    pub(crate) fn receive<R>(&mut self, source: &Source, work: impl FnOnce(&mut Self) -> R) -> R {
        self.apart(Self::set_source, Some(source.clone()), work)
    }

    /// Runs `work` as if it were inside neither of those. What observers do is always the game's doing.
    #[inline]
    pub(crate) fn as_the_game<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let registry = &self.entities().registry;
        if !registry.is_putting_back && registry.source.is_none() {
            return work(self);
        }
        self.apart(Self::set_putting_back, false, |it| it.apart(Self::set_source, None, work))
    }

    /// Runs `work` with a setting, which `swap` exchanges. A requirement is met under the setting in
    /// which it arose.
    fn apart<S, R>(
        &mut self,
        swap: fn(&mut Self, S) -> S,
        setting: S,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let mut panic = HeldPanic::default();
        self.meet_outstanding(&mut panic);
        let outer = swap(self, setting);
        let outcome = panic.catch(|| work(self));
        self.meet_outstanding(&mut panic);
        swap(self, outer);
        panic.resume();
        outcome.expect("it has not panicked")
    }

    fn set_source(&mut self, source: Option<Source>) -> Option<Source> {
        std::mem::replace(&mut self.entities().registry.source, source)
    }

    fn set_putting_back(&mut self, is_on: bool) -> bool {
        let was_on = std::mem::replace(&mut self.entities().registry.is_putting_back, is_on);
        if was_on != is_on {
            self.keep_all_up(Upkeep::PutBack(is_on));
        }
        was_on
    }

    pub(super) fn keep_all_up(&mut self, upkeep: Upkeep) {
        (0..self.entities().registry.len()).for_each(|n| _ = self.keep_up(TypeNumber(n), upkeep));
    }

    /// Meets the requirements of what was inserted through guards.
    pub(crate) fn meet_outstanding(&mut self, panic: &mut HeldPanic) {
        let reminders = &self.entities().registry.reminders;
        if reminders.has_any(Maintenance::React) {
            let mut asking = reminders.list(Maintenance::React);
            self.meet_requirements(&mut asking, panic);
        }
    }

    /// The same for these storages, in an order that does not depend on theirs.
    pub(crate) fn meet_requirements(&mut self, asking: &mut [TypeNumber], panic: &mut HeldPanic) {
        let registry = &mut self.entities().registry;
        asking.sort_by_cached_key(|&number| {
            registry.component(number).map_or("", |it| it.rust_name())
        });
        for &number in &*asking {
            if !self.keep_up(number, Upkeep::Asked(Maintenance::React)) {
                // It has been taken out of the world. It will ask again if it comes back.
                self.entities().registry.reminders.ask(Maintenance::Adopt, number);
            }
            panic.catch(|| self.finish_pending());
        }
    }

    /// Does what one storage's reactions have left for want of the others.
    pub(super) fn follow_reactions(
        &mut self,
        (facts, rust_name): (&Facts, &'static str),
        unmet: Vec<Entity>,
        retold: Vec<(Entity, bool)>,
    ) {
        self.record_untold(facts.stable_name.unwrap_or(rust_name), retold);
        for entity in unmet {
            if self.entities().is_alive(entity) {
                self.owe_requirements(facts, entity);
            }
        }
    }

    /// Ends a restore or a load in place: adds the required types that `source` does not know, and
    /// forgets what the storages have noted for observers.
    pub(crate) fn settle_storages(&mut self, source: &Source) {
        let (reminders, mut panic) =
            (self.entities().registry.reminders.clone(), HeldPanic::default());
        let hush = |editor: &mut Self, asking: Vec<TypeNumber>| {
            asking.into_iter().for_each(|number| _ = editor.keep_up(number, Upkeep::Hush));
        };
        if reminders.has_any(Maintenance::React) {
            hush(self, reminders.list(Maintenance::React));
            let outer = self.set_source(Some(source.clone()));
            self.meet_outstanding(&mut panic);
            self.set_source(outer);
            hush(self, reminders.take_all(Maintenance::React));
        }
        self.recall_all_untold();
        panic.resume();
    }
}
