//! What saves ask of the entities, and what loads tell them.

use hibitset::BitSet;

use super::{Displaced, EntitiesRes, Kind, placement::WORD};
use crate::entity::handle::Entity;

impl EntitiesRes {
    /// The last owner of each index of the simulation that has had one and has none now, in
    /// ascending order.
    pub(crate) fn last_owners(&self) -> impl Iterator<Item = Entity> {
        let entries = self.liveness.generations().iter().zip(0..);
        entries
            .filter(|&(stored, index)| *stored < 0 && !self.view_mask().contains(index))
            .map(|(stored, index)| Entity::new(index, -stored))
    }

    /// [`put`](Self::put) for every index of the simulation at once, with 0 for those beyond
    /// `generations`. The caller has seen to the components of those that were alive.
    #[must_use]
    pub(crate) fn put_all(&mut self, mut generations: Vec<i32>, dormant: BitSet) -> Displaced {
        // A saved value may have held a handle of the view, which says nothing of the simulation.
        for (stored, index) in generations.iter_mut().zip(0..).filter(|(it, _)| **it < 0) {
            if [-*stored, 1_i32.saturating_sub(*stored)]
                .iter()
                .any(|&it| Entity::new(index, it).is_view())
            {
                *stored = 0;
            }
        }
        let is_needed = |word| {
            generations.chunks(WORD).nth(word).is_some_and(|it| it.iter().any(|&it| it != 0))
        };
        let mut displaced = Displaced::default();
        self.make_way(generations.len().div_ceil(WORD), is_needed, &mut displaced);
        self.liveness.put_all(generations, dormant);
        displaced
    }

    /// By kind, what a save calls it.
    pub(crate) fn kind_names(&mut self) -> Vec<String> {
        self.placement.get_mut().kinds.sets.names.list()
    }

    pub(crate) fn kinds_named(&mut self, names: &[String]) -> Vec<Kind> {
        self.placement.get_mut().kinds.sets.resolve(names)
    }
}
