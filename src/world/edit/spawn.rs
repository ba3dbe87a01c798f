//! Spawns, inserts and removes bundles.

use turnstile_dispatcher::internal::short_name;
use turnstile_storages::internal::{MAX_INDICES, WORD_BITS};

use super::{Parts, bundle_type};
use crate::{
    entity::{EntitiesRes, Kind, error::WrongGeneration, handle::Entity},
    world::editor::Editor,
};

#[cold]
fn refuse_repeat(component: &str) -> ! {
    panic!(
        "a bundle holds `{}` twice, but an entity has one of each component. Leave one out, or wrap \
         it in a type of its own",
        short_name(component)
    )
}

#[cold]
fn refuse_second_link(relation: &str) -> ! {
    panic!(
        "a bundle holds two links of `{}`, but a source has one target by it. Leave one out, or give \
         the relation `many_targets`",
        short_name(relation)
    )
}

#[inline(always)]
fn check_links<P: Parts>(parts: &P) {
    if let Some(relation) = parts.find_link(&|relation| parts.count_links(relation) > 1) {
        refuse_second_link(relation);
    }
}

impl Editor<'_> {
    /// Refuses a bundle that holds a component twice.
    #[inline(always)]
    pub(crate) fn kind<P: Parts>(&mut self, variant: u64) -> Kind {
        let kind = self.entities().kind(bundle_type::<P>(variant));
        kind.unwrap_or_else(|component| refuse_repeat(component))
    }

    #[inline(always)]
    pub(crate) fn spawn<P: Parts>(&mut self, parts: P) -> Entity {
        check_links(&parts);
        let kind = self.kind::<P>(parts.variant());
        let entity = self.entities().create_of_kind(kind);
        self.equip(entity, parts);
        entity
    }

    /// Gives a new entity its components, and those that they require.
    #[inline(always)]
    fn equip<P: Parts>(&mut self, entity: Entity, parts: P) {
        let was_spawning = std::mem::replace(&mut self.is_spawning, true);
        parts.insert(entity, self);
        self.finish_pending();
        self.is_spawning = was_spawning;
    }

    /// The same, for a caller that has more to insert, and does the pending work.
    #[inline]
    pub(crate) fn begin_to_equip<P: Parts>(&mut self, entity: Entity, parts: P) {
        let was_spawning = std::mem::replace(&mut self.is_spawning, true);
        parts.insert(entity, self);
        self.is_spawning = was_spawning;
    }

    /// Refuses a bundle of which one part would take the place of another.
    #[inline(always)]
    pub(crate) fn check_bundle<P: Parts>(&mut self, parts: &P) {
        check_links(parts);
        if P::LEN > 1
            && let Some(component) =
                self.entities().facts(bundle_type::<P>(parts.variant())).repeated
        {
            refuse_repeat(component);
        }
    }

    /// With a `kind`, the caller has more to insert, and does the pending work.
    #[inline]
    pub(crate) fn spawn_each<P: Parts>(
        &mut self,
        kind: Option<Kind>,
        batch: impl Iterator<Item = P>,
        mut spawned: impl FnMut(Entity),
    ) {
        let own_kind = self.kind::<P>(0);
        let count = batch.size_hint().0.min(MAX_INDICES);
        let end =
            if count < WORD_BITS { 0 } else { self.entities().end_after(count).min(MAX_INDICES) };
        if !P::prepare(self, count, end) {
            return self.spawn_one_by_one(kind, batch, spawned);
        }
        let kind = kind.unwrap_or(own_kind);
        let mut entities = self.locate_pinned::<EntitiesRes>();
        // SAFETY: `kind` has refused a repeated storage, and the entities are another resource. The
        // iterator and `spawned` cannot reach the world, which `self` borrows, and both borrows
        // end with this function.
        let (entities, mut fillers) = unsafe { (entities.as_mut(), P::fillers(self)) };
        entities.create_each(kind, batch, &mut fillers, P::begin_word, |fillers, entity, parts| {
            // SAFETY: `create_each` announces each index to `begin_word`, and then fills it once.
            unsafe { parts.fill(entity, fillers) };
            spawned(entity);
        });
    }

    #[inline(never)]
    fn spawn_one_by_one<P: Parts>(
        &mut self,
        kind: Option<Kind>,
        batch: impl Iterator<Item = P>,
        mut spawned: impl FnMut(Entity),
    ) {
        for parts in batch {
            check_links(&parts);
            let own_kind = self.kind::<P>(parts.variant());
            let entity = self.entities().create_of_kind(kind.unwrap_or(own_kind));
            spawned(entity);
            match kind {
                None => self.equip(entity, parts),
                Some(_) => self.begin_to_equip(entity, parts),
            }
        }
    }

    /// Spawns under a handle that was given out beforehand.
    pub(crate) fn spawn_reserved<P: Parts>(
        &mut self,
        entity: Entity,
        parts: P,
    ) -> Result<(), WrongGeneration> {
        check_links(&parts);
        self.kind::<P>(parts.variant());
        let entities = self.entities();
        entities.check(entity, "spawn")?;
        entities.commit(entity);
        self.equip(entity, parts);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn insert<P: Parts>(
        &mut self,
        entity: Entity,
        parts: P,
    ) -> Result<(), WrongGeneration> {
        self.entities().check(entity, "insert component for entity")?;
        self.check_bundle(&parts);
        parts.insert(entity, self);
        self.finish_pending();
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn remove<P: Parts>(
        &mut self,
        entity: Entity,
    ) -> Result<Option<P>, WrongGeneration> {
        self.entities().check(entity, "remove component from entity")?;
        let parts = P::remove(entity, self);
        self.finish_pending();
        Ok(parts)
    }

    #[inline(always)]
    pub(crate) fn discard<P: Parts>(&mut self, entity: Entity) -> Result<(), WrongGeneration> {
        self.entities().check(entity, "remove component from entity")?;
        P::discard(entity, self);
        self.finish_pending();
        Ok(())
    }
}
