//! Readies a world for the snapshot of another.

use std::sync::Arc;

use shred::World;

use super::{SnapshotError, whole::Contents};
use crate::{
    entity::fetch_entities,
    event::observe::Observers,
    system::Memo,
    world::{
        editor::Editor,
        registry::{Coverage, Facts, Role, Subject, Upkeep},
    },
};

/// `keeps_own`: whether what the world has declared of a type itself stands.
pub(super) fn meet_types(world: &mut World, subjects: &[Subject], keeps_own: bool) {
    let is_declared = |facts: &Facts| !matches!(facts.coverage, Coverage::Undeclared);
    let mut editor = Editor::new(world);
    for subject in subjects.iter().filter(|it| is_declared(&it.facts)) {
        let registry = &mut editor.entities().registry;
        let number = match subject.role {
            Role::Component(component) => Some((component, registry.enrol_component(component))),
            _ => None,
        };
        let own = registry.facts_of(&subject.id).unwrap_or_default();
        if keeps_own && is_declared(&own) {
            continue;
        }
        // Hooks and observers act on things outside the world that has them.
        let (hooks, interests) = (own.hooks.clone(), own.interests);
        let facts = Facts { hooks, interests, ..Facts::clone(&subject.facts) };
        match number {
            Some((component, number)) => {
                registry.set_facts(number, facts);
                component.upkeep(&mut editor, Upkeep::Redeclared);
            }
            None => registry.set_subject(Subject { facts: Arc::new(facts), ..subject.clone() }),
        }
    }
}

impl Contents {
    /// Has the world meet the snapshot's types and groups.
    pub(super) fn introduce_types(&self, world: &mut World) -> Result<(), SnapshotError> {
        let lacking = self
            .unheld
            .iter()
            .filter(|it| !it.has_rows_in(world, fetch_entities(world).view_mask()));
        let lacking = Vec::from_iter(lacking.map(Subject::describe));
        if !lacking.is_empty() {
            return Err(SnapshotError::NotHeld(lacking));
        }
        meet_types(world, &self.subjects, true);
        let mut editor = Editor::new(world);
        for (members, _) in &self.groups {
            // Where it overlaps a group of this world, there is no order to restore.
            _ = editor.entities().registry.groups.claim(members.to_vec());
        }
        Ok(())
    }

    /// The state of each of a world's observers. Those of one name go in their order.
    pub(super) fn memos_for(&self, observers: &Observers) -> Vec<&[Memo]> {
        let mut left = Vec::from_iter(self.observer_names.iter().zip(&self.observers).map(Some));
        let mut take = |name: &str| {
            let found = left.iter_mut().find_map(|it| it.take_if(|(known, _)| *known == name));
            found.map_or(&[][..], |(_, memos)| memos)
        };
        observers.iter().map(|observer| take(&observer.name)).collect()
    }
}
