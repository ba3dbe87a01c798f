//! An image of the entities, and the way back to it.

use turnstile_storages::{
    Index,
    internal::{WORD_BITS, ones},
};

use super::{
    EntitiesRes,
    kinds::KindList,
    liveness::Revived,
    placement::{Layout, WORD},
};
use crate::{
    entity::handle::Entity,
    snapshot::image::{Image, Imager},
};

#[derive(Clone, Default)]
pub(crate) struct EntitiesImage {
    pub(crate) generations: Image<i32>,
    revived: Revived,
    /// No later gap has anything of the simulation.
    last_gap: usize,
    layout: Layout,
    kinds: KindList,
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
    /// Those of the view that were in the way, each with its new handle.
    pub(crate) moved: Vec<[Entity; 2]>,
}

impl EntitiesRes {
    /// Those of the simulation that are committed, dormant ones too, in ascending order.
    pub(crate) fn living(&self) -> impl Iterator<Item = Entity> {
        living_in(self.liveness.generations(), 0).filter(|entity| !entity.is_view())
    }

    /// Every entity is committed.
    pub(crate) fn capture(&mut self, imager: &mut EntitiesImager) -> EntitiesImage {
        imager.layout = self.layout(&imager.layout);
        let generations = imager.generations.capture(&self.liveness);
        let revived = self.liveness.revived.clone();
        let kinds = self.placement.get_mut().kinds.sets.list.clone();
        let last_gap = self.placement.get_mut().view.last_of_simulation;
        EntitiesImage { generations, revived, last_gap, layout: imager.layout.clone(), kinds }
    }

    pub(crate) fn restore(
        &mut self,
        imager: &mut EntitiesImager,
        image: &EntitiesImage,
    ) -> Displaced {
        self.commit_all();
        let (mut displaced, mut is_same) = (Displaced::default(), true);
        self.make_way_for(image, &mut displaced);
        self.liveness.revived.clone_from(&image.revived);
        let restoring = imager.generations.begin_restore(&self.liveness, &image.generations);
        for word in restoring.words() {
            for bit in ones(self.liveness.differences(&word)) {
                let stored = word.values.get(bit).copied().unwrap_or(0);
                self.set(
                    word.index(bit),
                    stored,
                    word.switched_off >> bit & 1 == 1,
                    &mut displaced,
                );
                is_same = false;
            }
        }
        imager.generations.end_restore(&self.liveness, restoring);
        let sets = &mut self.placement.get_mut().kinds.sets;
        imager.layout = match sets.has(&image.kinds) {
            true => image.layout.clone(),
            false => image.layout.renumbered(|kind| sets.adopt(&image.kinds, kind)),
        };
        if !is_same || self.layout(&imager.layout) != imager.layout {
            self.lay_out(&imager.layout);
        }
        displaced
    }

    /// Only an image of another world can need a word that the view has.
    fn make_way_for(&mut self, image: &EntitiesImage, displaced: &mut Displaced) {
        let is_needed = |word: usize| {
            let mut parts = word * WORD / WORD_BITS..(word + 1) * WORD / WORD_BITS;
            parts.any(|part| image.generations.word(part).filled != 0)
        };
        self.make_way(image.last_gap + 1, is_needed, displaced);
    }

    /// Commits every entity that has a handle, and forgets which were to be deleted.
    pub(crate) fn commit_all(&mut self) {
        self.liveness.commit_all();
    }

    /// Gives an index to an entity that has had it before. When that dies, the index goes on from the
    /// highest generation that it has reached, so no dead handle comes to name another entity.
    ///
    /// Every entity is committed, and [`lay_out`](Self::lay_out) follows the last call.
    pub(crate) fn put(
        &mut self,
        index: Index,
        generation: i32,
        is_dormant: bool,
        displaced: &mut Displaced,
    ) {
        let word = index as usize / WORD;
        if self.placement.get_mut().view.holds(word) {
            self.make_way(word + 1, |it| it == word, displaced);
        }
        let reached = self.liveness.generations().get(index as usize).map_or(0, |it| it.abs());
        if reached > generation {
            self.liveness.note_reached(index, reached);
        }
        self.set(index, generation, is_dormant, displaced);
    }

    /// Gives an index to a generation, or with the negative of its last one to nobody.
    fn set(&mut self, index: Index, stored: i32, is_dormant: bool, displaced: &mut Displaced) {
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
        let (liveness, words) = (&self.liveness, self.liveness.generations().len().div_ceil(WORD));
        self.placement.get_mut().lay_out(layout, words, |word| liveness.occupied(word));
        self.layouts += 1;
    }
}
