//! What an error knows of its entities' names.

use crate::entity::handle::Entity;

/// The names of the entities that an error mentions. They play no part in comparing errors.
#[derive(Clone, Debug, Default)]
pub struct Names(pub(crate) Vec<(Entity, String)>);

impl Names {
    /// The handle, and then the name if there is one.
    pub(crate) fn show(&self, entity: Entity) -> String {
        match self.0.iter().find(|(owner, _)| *owner == entity) {
            Some((_, name)) => format!("{entity:?} \"{name}\""),
            None => format!("{entity:?}"),
        }
    }
}

impl PartialEq for Names {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Names {}
