//! The event that tells of a change that could not be made, where there is no caller to tell.

use std::{error::Error, fmt};

use turnstile_dispatcher::internal::short_name;

use super::Events;
use crate::{
    entity::{Names, error::RelationError, handle::Entity},
    world::editor::Editor,
};

/// A command, a lazy update or a bundle's link that was skipped: because its entity had been
/// deleted, or else for its [`refusal`](Self::refusal).
///
/// It is logged as a warning, and sent as an event if an `EventReader<CommandError>` has been set up.
/// One for an entity of the view is only logged, since the simulation reads those events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandError {
    /// The entity that the command was for.
    pub entity: Entity,
    pub(crate) action: &'static str,
    /// The type name of the bundle or relation, or nothing.
    pub(crate) bundle: &'static str,
    /// The reason, if it lies with a relation.
    pub refusal: Option<RelationError>,
    names: Names,
}

impl fmt::Display for CommandError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "skipped `{}({}", self.action, self.names.show(self.entity))?;
        if !self.bundle.is_empty() {
            write!(f, ", {}", short_name(self.bundle))?;
        }
        match &self.refusal {
            Some(refusal) => write!(f, ")`: {refusal}"),
            None => f.write_str(
                ")`: the entity was deleted before it applied. Order the system before the one that deletes",
            ),
        }
    }
}

impl Error for CommandError {}

impl Editor<'_> {
    /// Deletes distinct living entities, and reports those that a relation holds.
    pub(crate) fn delete_or_report(&mut self, mut entities: Vec<Entity>) {
        let held = self.held_among(&entities);
        if !held.is_empty() {
            let mut next = held.iter().map(|it| it.0).peekable();
            entities.retain(|entity| next.next_if_eq(entity).is_none());
        }
        for (entity, hold) in held {
            self.entities().cancel_deletion(entity);
            self.report(entity, "delete", "", Some(hold.into()));
        }
        self.delete(&entities).conclude().expect("they are alive");
    }

    #[cold]
    pub(crate) fn report_dead(
        &mut self,
        entity: Entity,
        action: &'static str,
        bundle: &'static str,
    ) {
        self.report(entity, action, bundle, None);
    }

    #[cold]
    pub(crate) fn report(
        &mut self,
        entity: Entity,
        action: &'static str,
        bundle: &'static str,
        refusal: Option<RelationError>,
    ) {
        let world = &*self.world();
        let (refusal, names) = (refusal.map(|it| it.with_names(world)), Names::of(world, [entity]));
        let error = CommandError { entity, action, bundle, refusal, names };
        log::warn!("{error}");
        if let Some(events) = self.existing::<Events<CommandError>>().filter(|_| !entity.is_view())
        {
            events.send(error);
        }
    }
}
