//! Finds what a save would lose without anyone having said that it may.

use shred::World;
use turnstile_dispatcher::internal::short_name;

use super::SaveError;
use crate::{
    entity::{fetch_entities, handle::Entity},
    event::observe::Observers,
    schedule::{Schedule, undeclared_resources},
    world::{
        editor::Editor,
        registry::{Coverage, Role, Subject},
    },
};

fn at_risk(subjects: &[Subject]) -> impl Iterator<Item = &Subject> {
    subjects.iter().filter(|it| {
        let is_excused = it.facts.is_unsaved || matches!(it.facts.coverage, Coverage::Outside);
        it.saved().is_none() && !is_excused
    })
}

fn verdict(mut lost: Vec<String>) -> Result<(), SaveError> {
    lost.sort();
    lost.dedup();
    if lost.is_empty() { Ok(()) } else { Err(SaveError::Unsaved(lost)) }
}

/// `locals` has the type names of the `Local`s that nothing covers.
pub(super) fn check_world(
    world: &World,
    subjects: &[Subject],
    (schedules, observers): (&[&mut Schedule], &Observers),
    locals: &[&str],
) -> Result<(), SaveError> {
    let has_data = |subject: &Subject| {
        let Role::Component(component) = subject.role else {
            return world.has_value_raw(subject.id.clone());
        };
        let mut has_any = false;
        component
            .inspect(world, &mut |it| has_any = it.has_rows(fetch_entities(world).view_mask()));
        has_any
    };
    let is_of_view = |it: &Subject| matches!(it.role, Role::Relation(it) if it.is_of_view(world));
    let is_lost = |it: &&Subject| match it.facts.coverage {
        // A reader has made the log, and the layer declares it before it sends anything.
        Coverage::Undeclared if matches!(it.role, Role::Event(_)) && it.is_of_layer() => false,
        Coverage::Undeclared => has_data(it),
        _ => !is_of_view(it),
    };
    let mut lost: Vec<_> = at_risk(subjects).filter(is_lost).map(Subject::describe).collect();
    let resources = undeclared_resources(world, schedules, observers);
    lost.extend(resources.iter().map(|name| format!("resource `{name}`")));
    let is_excused = |name: &str| {
        let mut excused = subjects.iter().filter(|it| it.facts.is_unsaved);
        excused.any(|it| matches!(it.role, Role::Local) && it.rust_name == name)
    };
    let locals = locals.iter().filter(|name| !is_excused(name));
    lost.extend(locals.map(|name| format!("local `{}`", short_name(name))));
    verdict(lost)
}

/// Only what these entities have counts.
pub(super) fn check_entities(
    world: &mut World,
    subjects: &[Subject],
    entities: &[Entity],
) -> Result<(), SaveError> {
    let is_lost = |subject: &&Subject| match subject.role {
        Role::Component(component) => {
            let mut has_any = false;
            component.inspect(world, &mut |storage| {
                has_any = entities.iter().any(|it| storage.is_switched_on(it.id()).is_some());
            });
            has_any
        }
        Role::Relation(relation) => {
            let mut links = Vec::new();
            relation.list_links_from(&mut Editor::new(world), entities, &mut links);
            !links.is_empty()
        }
        _ => false,
    };
    verdict(at_risk(subjects).filter(is_lost).map(Subject::describe).collect())
}
