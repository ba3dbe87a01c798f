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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{entity::Layout, snapshot::image::Chunks};

    #[test]
    fn a_kind_that_an_old_save_has_in_the_gaps_stays_whole_and_then_leaves_them() {
        let mut entities = EntitiesRes::default();
        let menu = entities.create_of_kind(Kind::VIEW);
        let kind = entities.kinds_named(&["Old".into()])[0];
        let moved = entities.put_all(vec![1; 2040], BitSet::new()).moved;
        let owners = Chunks::default().next(&[Layout::FIRST_KIND + kind.0; 32]);
        entities.lay_out(&Layout { owners, current: vec![31], ..Layout::default() });

        assert!(matches!(moved[..], [[old, new]] if old == menu && new.id() > 2048));
        assert!(entities.living().map(Entity::id).eq(0..2040));
        entities.placement.get_mut().check(&BitSet::from_iter(0..2040));

        Vec::from_iter(entities.living()).into_iter().for_each(|it| entities.kill(it).unwrap());
        entities.placement.get_mut().check(&BitSet::new());
        assert!((0..4000).all(|_| !Entity::is_in_gap(entities.create_of_kind(kind).id())));
    }
}
