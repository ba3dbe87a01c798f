//! What saves ask of the entities, and what loads tell them.

use hibitset::BitSet;

use super::{EntitiesRes, Kind};
use crate::entity::handle::Entity;

impl EntitiesRes {
    /// The last owner of each index that has had one and has none now, in ascending order.
    pub(crate) fn last_owners(&self) -> impl Iterator<Item = Entity> {
        let entries = self.liveness.generations().iter().zip(0..);
        entries
            .filter(|(stored, _)| **stored < 0)
            .map(|(stored, index)| Entity::new(index, -stored))
    }

    /// [`put`](Self::put) for every index at once, with 0 for those beyond `generations`. The caller
    /// sees to the components of those that were alive.
    pub(crate) fn put_all(&mut self, generations: Vec<i32>, dormant: BitSet) {
        self.liveness.put_all(generations, dormant);
    }

    /// By kind, what a save calls it.
    pub(crate) fn kind_names(&mut self) -> Vec<String> {
        self.placement.get_mut().kinds.sets.names.list()
    }

    pub(crate) fn kinds_named(&mut self, names: &[String]) -> Vec<Kind> {
        self.placement.get_mut().kinds.sets.names.resolve(names)
    }
}
