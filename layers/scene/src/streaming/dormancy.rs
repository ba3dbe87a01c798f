//! Putting trees to sleep, and waking only what streaming has put to sleep.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use super::Stored;

/// Marks an entity that is dormant because of its cell, and not because the user made it so.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_scene::Parked", left_out_of_clones)]
pub(super) struct Parked;

/// Marks a streamed entity that has been left awake for a frame. Waking any other is news to `Added`.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_scene::Seen", left_out_of_clones)]
pub(super) struct Seen;

/// An entity's component, even if the entity is dormant or the component is disabled.
#[inline]
pub(super) fn get_anyway<'a, T: Component>(
    storage: &'a ReadStorage<'_, T>,
    entity: Entity,
) -> Option<&'a T> {
    storage.get_even_if_dormant(entity).or_else(|| storage.get_disabled(entity))
}

/// Visits an entity and then its descendants, without the view's. It goes no further down than a stored
/// entity, whose children belong to that one's cell. `visit` is told whether an entity is stored.
pub(super) fn walk_trees(
    world: &World,
    roots: impl IntoIterator<Item = Entity>,
    mut visit: impl FnMut(Entity, bool),
) {
    let (links, stored) = (world.links::<ChildOf>(), world.read_storage::<Stored>());
    let mut due = Vec::new();
    for root in roots {
        due.push(root);
        while let Some(entity) = due.pop() {
            let is_stored = stored.get_even_if_dormant(entity).is_some();
            visit(entity, is_stored);
            if !is_stored {
                due.extend(links.sources(entity).filter(|child| !child.is_view()));
            }
        }
    }
}

/// What a tree's place asks of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Parked,
    Awake,
    /// Awake, and no longer streaming's concern.
    Resident,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Sleep,
    Wake,
    WakeAsNew,
}

/// The tops are alive, and none is below another.
pub(super) fn park_or_wake(world: &mut World, tops: &[(Entity, Wanted)]) {
    let mut plan = Vec::new();
    world.put_back(|world| {
        plan = mark(world, tops);
        apply(world, &plan, |step| step != Step::Wake);
    });
    let mut new = plan.iter().filter(|it| it.1 == Step::WakeAsNew).peekable();
    if new.peek().is_some() {
        new.for_each(|&(entity, _)| set_dormant(world, entity, false));
        world.put_back(|world| apply(world, &plan, |step| step == Step::Sleep));
    }
}

/// Sets the markers. In the plan, each entity comes before its descendants.
fn mark(world: &World, tops: &[(Entity, Wanted)]) -> Vec<(Entity, Step)> {
    let (entities, mut plan) = (world.entities(), Vec::new());
    let (mut parked, mut seen) = (world.write_storage::<Parked>(), world.write_storage::<Seen>());
    for run in tops.chunk_by(|a, b| a.1 == b.1) {
        let wanted = run[0].1;
        walk_trees(world, run.iter().map(|it| it.0), |entity, is_stored| {
            let is_dormant = entities.is_dormant(entity);
            let step = if is_stored {
                Step::Sleep
            } else if wanted == Wanted::Parked {
                if !is_dormant {
                    parked.insert(entity, Parked).expect("it is alive");
                }
                Step::Sleep
            } else if parked.remove(entity).is_none() && is_dormant {
                Step::Sleep
            } else {
                let is_new = seen.get_even_if_dormant(entity).is_none();
                if is_new {
                    seen.insert(entity, Seen).expect("it is alive");
                }
                if is_new && is_dormant { Step::WakeAsNew } else { Step::Wake }
            };
            plan.push((entity, step));
        });
    }
    plan
}

/// `set_dormant` reaches descendants too. They come later in the plan, which puts them right.
fn apply(world: &mut World, plan: &[(Entity, Step)], sleeps: impl Fn(Step) -> bool) {
    plan.iter().for_each(|&(entity, step)| set_dormant(world, entity, sleeps(step)));
}

fn set_dormant(world: &mut World, entity: Entity, is_dormant: bool) {
    if world.entities().is_dormant(entity) != is_dormant {
        world.set_dormant(entity, is_dormant).expect("it is alive");
    }
}
