//! An image of the entities, and the way back to it.

use turnstile_storages::{
    Index,
    internal::{WORD_BITS, ones},
};

use super::{EntitiesRes, placement::Layout};
use crate::{
    entity::handle::Entity,
    snapshot::image::{Image, Imager, Source},
};

#[derive(Clone, Default)]
pub(crate) struct EntitiesImage {
    pub(crate) generations: Image<i32>,
    layout: Layout,
}

/// `generations` are those of the indices from `first` on.
#[inline]
fn living_in(generations: &[i32], first: Index) -> impl Iterator<Item = Entity> {
    let entries = generations.iter().zip(first..);
    entries.filter(|(stored, _)| **stored > 0).map(|(&stored, index)| Entity::new(index, stored))
}

impl EntitiesImage {
    /// Dormant ones too.
    pub(crate) fn living(&self) -> impl Iterator<Item = Entity> {
        // There are gaps: a later image lacks the words that no entity has used yet.
        self.generations.words().flat_map(|word| living_in(word.values, word.index(0)))
    }

    /// Whether the entity was dormant, if it was alive.
    pub(crate) fn dormancy_of(&self, entity: Entity) -> Option<bool> {
        let (index, generation) = (entity.id() as usize, entity.generation().id());
        let dormant = self.generations.word(index / WORD_BITS).switched_off;
        let was_alive = generation > 0 && self.generations.get(entity.id()) == Some(&generation);
        was_alive.then_some(dormant >> (index % WORD_BITS) & 1 == 1)
    }
}

#[derive(Default)]
pub(crate) struct EntitiesImager {
    generations: Imager<i32>,
    layout: Layout,
}

/// What is left for the storages to do after entities were put in place.
#[derive(Default)]
pub(crate) struct Displaced {
    pub(crate) gone: Vec<Entity>,
    /// Those that stay, and have woken or become dormant.
    pub(crate) toggled: Vec<Entity>,
}

impl EntitiesRes {
    /// Those that are committed, dormant ones too, in ascending order.
    pub(crate) fn living(&self) -> impl Iterator<Item = Entity> {
        living_in(self.liveness.generations(), 0)
    }

    /// Every entity is committed.
    pub(crate) fn capture(&mut self, imager: &mut EntitiesImager) -> EntitiesImage {
        imager.layout = self.layout(&imager.layout);
        let generations = imager.generations.capture(&self.liveness);
        EntitiesImage { generations, layout: imager.layout.clone() }
    }

    pub(crate) fn restore(
        &mut self,
        imager: &mut EntitiesImager,
        image: &EntitiesImage,
    ) -> Displaced {
        self.commit_all();
        let restoring = imager.generations.begin_restore(&self.liveness, &image.generations);
        let (mut displaced, mut is_same) = (Displaced::default(), true);
        for word in restoring.words() {
            for bit in ones(self.liveness.differences(&word)) {
                let stored = word.values.get(bit).copied().unwrap_or(0);
                self.put(
                    word.index(bit),
                    stored,
                    word.switched_off >> bit & 1 == 1,
                    &mut displaced,
                );
                is_same = false;
            }
        }
        imager.generations.end_restore(&self.liveness, restoring);
        if !is_same || self.layout(&image.layout) != image.layout {
            self.lay_out(&image.layout);
        }
        imager.layout = image.layout.clone();
        displaced
    }

    /// Commits every entity that has a handle, and forgets which were to be deleted.
    pub(crate) fn commit_all(&mut self) {
        self.liveness.commit_all();
    }

    /// Gives an index to a generation, or with the negative of its last one to nobody. Every entity
    /// is committed, and [`lay_out`](Self::lay_out) follows the last call.
    pub(crate) fn put(
        &mut self,
        index: Index,
        stored: i32,
        is_dormant: bool,
        displaced: &mut Displaced,
    ) {
        let was_dormant = self.dormant().contains(index);
        match self.liveness.put(index, stored, is_dormant) {
            ..=0 => {}
            old if old != stored => displaced.gone.push(Entity::new(index, old)),
            old => displaced
                .toggled
                .extend((was_dormant != is_dormant).then(|| Entity::new(index, old))),
        }
    }

    /// It shares with `earlier` what is the same.
    pub(crate) fn layout(&mut self, earlier: &Layout) -> Layout {
        self.placement.get_mut().layout(earlier)
    }

    /// Makes the placement agree with the living entities, and otherwise follow `layout`.
    pub(crate) fn lay_out(&mut self, layout: &Layout) {
        let liveness = &self.liveness;
        self.placement.get_mut().lay_out(layout, liveness.words(), |word| liveness.occupied(word));
        self.layouts += 1;
    }
}
