//! Keeps a replay from the observers that cannot change the simulation, until it is known what was new in it.

use std::sync::Arc;

use shred::World;
use turnstile_storages::internal::HeldPanic;

use super::{
    reaction::Reaction,
    roster::{Errand, Observer, Roster},
};
use crate::{
    entity::handle::Entity,
    system::Notice,
    world::{editor::Editor, registry::Coverage},
};

/// The calls that have been put off, oldest first, each with the entity that it is about.
pub(super) type Deferred = Vec<(Entity, Box<dyn Errand>)>;

/// Whether a replay puts off the observer's calls.
pub(super) fn has_to_wait(editor: &mut Editor<'_>, observer: &Observer) -> bool {
    if observer.has_commands || observer.has_events {
        return false;
    }
    let registry = &editor.entities().registry;
    let is_rewound =
        |id| registry.facts_of(&id).is_some_and(|it| matches!(it.coverage, Coverage::Rewound(_)));
    !observer.access.written().any(|(id, _)| is_rewound(id))
}

pub(super) fn defer(editor: &mut Editor<'_>, observers: Vec<Arc<Observer>>, mut notice: Notice) {
    let entity = notice.entity;
    let errand = move |reaction: &mut Reaction<'_>| {
        observers.iter().for_each(|observer| reaction.call(observer, Some(&mut notice)));
    };
    if let Some(all) = Roster::of(editor).deferred.get_mut() {
        all.push((entity, Box::new(errand)));
    }
}

/// Runs `work`. The onlookers are then told of the entities that are alive, and of those for which `was_alive` holds.
pub(crate) fn without_onlookers<R>(
    world: &mut World,
    was_alive: impl Fn(Entity) -> bool,
    work: impl FnOnce(&mut World) -> R,
) -> R {
    let mut editor = Editor::new(world);
    if Roster::of(&mut editor).deferred.get_mut().is_some() {
        return work(editor.world());
    }
    *Roster::of(&mut editor).deferred.get_mut() = Some(Vec::new());
    let mut panic = HeldPanic::default();
    let outcome = panic.catch(|| work(editor.world()));
    for (entity, errand) in Roster::of(&mut editor).deferred.get_mut().take().unwrap_or_default() {
        if was_alive(entity) || editor.entities().is_alive(entity) {
            Roster::send(&mut editor, errand);
        }
    }
    panic.resume();
    outcome.expect("it has not panicked")
}
