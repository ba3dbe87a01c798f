//! Finds the types that take part in frames, and that nothing has been declared of.

use rustc_hash::FxHashMap;
use shred::{ResourceId, World};
use turnstile_dispatcher::internal::short_name;
use turnstile_storages::internal::JournalCursor;

use super::SnapshotError;
use crate::{
    entity::fetch_entities,
    event::observe::Observers,
    schedule::{Schedule, undeclared_resources},
    world::registry::{Coverage, Role, Subject},
};

#[derive(Default)]
pub(super) struct Audit {
    has_begun: bool,
    storages: FxHashMap<ResourceId, Watch>,
}

/// What is known of a storage that is not covered.
#[derive(Default)]
struct Watch {
    cursor: JournalCursor,
    had_rows: bool,
    /// Since the first snapshot.
    has_changed: bool,
}

impl Audit {
    /// `locals` has the type names of the `Local`s that are not covered.
    pub(super) fn check(
        &mut self,
        world: &World,
        subjects: &[Subject],
        (schedules, observers): (&[&mut Schedule], &Observers),
        locals: &[&str],
    ) -> Result<(), SnapshotError> {
        let undeclared =
            subjects.iter().filter(|it| matches!(it.facts.coverage, Coverage::Undeclared));
        let in_use = undeclared.filter(|subject| self.is_in_use(world, subject));
        let mut uncovered: Vec<_> = in_use.map(Subject::describe).collect();
        self.has_begun = true;
        let resources = undeclared_resources(world, schedules, observers);
        uncovered.extend(resources.iter().map(|name| format!("resource `{name}`")));
        uncovered.extend(locals.iter().map(|name| format!("local `{}`", short_name(name))));
        uncovered.sort_unstable();
        uncovered.dedup();
        if uncovered.is_empty() { Ok(()) } else { Err(SnapshotError::Uncovered(uncovered)) }
    }

    /// The components that are not covered, and that some entity had at the latest check.
    pub(super) fn unheld(&self, subjects: &[Subject]) -> Vec<Subject> {
        let has_rows = |it: &&Subject| {
            matches!(it.facts.coverage, Coverage::Undeclared)
                && self.storages.get(&it.id).is_some_and(|watch| watch.had_rows)
        };
        subjects.iter().filter(has_rows).cloned().collect()
    }

    fn is_in_use(&mut self, world: &World, subject: &Subject) -> bool {
        match subject.role {
            Role::Component(component) => {
                let watch = self.storages.entry(subject.id.clone()).or_default();
                let had_rows = std::mem::take(&mut watch.had_rows);
                let entities = fetch_entities(world);
                let view = entities.view_mask();
                component.inspect(world, &mut |storage| {
                    watch.has_changed |=
                        storage.has_news(&mut watch.cursor, view) && self.has_begun;
                    watch.had_rows = storage.has_rows(view);
                });
                // No journal tells of a storage that was taken out, or replaced with an empty one.
                watch.has_changed |= had_rows && !watch.had_rows;
                watch.has_changed
            }
            // A reader has made the log, and the layer declares it before it sends anything.
            Role::Event(_) if subject.is_of_layer() => false,
            // One that only travels has a name, and no log.
            Role::Event(_) => {
                subject.facts.stable_name.is_none() || world.has_value_raw(subject.id.clone())
            }
            _ => false,
        }
    }
}
