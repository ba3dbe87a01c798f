//! Deletes entities together with their components.

use rustc_hash::FxHashSet;
use turnstile_storages::internal::{HeldPanic, WORD_BITS};

use super::cascade::Cascade;
use crate::{
    entity::{error::WrongGeneration, handle::Entity},
    storage::AnyStorage,
    world::{
        editor::Editor,
        registry::{LinkList, Presence},
    },
};

/// This many entities visit each of their storages together. It is a constant, so that the order of
/// drops does not depend on what the registry has noted, which varies with the number of threads.
const BATCH: usize = 16;

/// How far a deletion got.
#[must_use]
pub(crate) struct Deletion {
    pub(crate) deleted: usize,
    refusal: Option<WrongGeneration>,
    /// A panic in a component's `Drop` is held back to the end, since whatever was left in a storage
    /// would pass to the index's next owner.
    panic: HeldPanic,
}

impl Deletion {
    /// Lets a panic go on, or says which entity was not alive.
    #[inline]
    pub(crate) fn conclude(self) -> Result<(), (WrongGeneration, usize)> {
        self.panic.resume();
        self.refusal.map_or(Ok(()), |refusal| Err((refusal, self.deleted)))
    }
}

impl Editor<'_> {
    /// Deletes the entities in order, up to the first that is not alive, and those that go with them.
    /// No relation refuses.
    pub(crate) fn delete(&mut self, entities: &[Entity]) -> Deletion {
        // A copy for the commonest case, in which the loops vanish.
        match entities {
            [_] => self.delete_by::<1>(entities),
            _ => self.delete_by::<BATCH>(entities),
        }
    }

    #[inline(always)]
    fn delete_by<const N: usize>(&mut self, entities: &[Entity]) -> Deletion {
        let mut panic = HeldPanic::default();
        panic.persist(|| self.adopt_strangers());
        if self.entities().registry.deletions.announce.is_some() {
            self.announce(entities, &mut panic);
        }
        let living = self.entities();
        let (mut deleted, mut refusal) = (0, None);
        while deleted < entities.len() && refusal.is_none() {
            refusal = living.kill(entities[deleted]).err();
            deleted += usize::from(refusal.is_none());
        }
        let named = &entities[..deleted];
        if !(living.registry.deletions.are_involved
            && self.delete_with_dependants(named, &mut panic))
        {
            match N {
                1 => self.erase_by::<1>(named, &mut panic),
                _ => self.erase(named, &mut panic),
            }
        }
        Deletion { deleted, refusal, panic }
    }

    /// Shows observers all that is about to go, while it is whole.
    #[inline(never)]
    fn announce(&mut self, entities: &[Entity], panic: &mut HeldPanic) {
        let registry = &self.entities().registry;
        let Some(announce) = registry.deletions.announce.filter(|_| !registry.is_putting_back)
        else {
            return;
        };
        let (named, mut announced) = (self.living_prefix(entities), FxHashSet::default());
        // An observer may link more to those that are going.
        loop {
            let mut cascade = self.foresee(named, &mut FxHashSet::default());
            let all = cascade.children_first().flatten().copied();
            let fresh = Vec::from_iter(all.filter(|&entity| announced.insert(entity)));
            if fresh.is_empty() {
                return;
            }
            announce(self, &fresh, panic);
        }
    }

    /// Unlinks entities that have just been ended. If others go with them, it ends those too, drops
    /// the components of all, and returns `true`.
    #[inline(never)]
    fn delete_with_dependants(&mut self, named: &[Entity], panic: &mut HeldPanic) -> bool {
        let mut links = LinkList::new();
        self.list_dependants(named, &mut links);
        if links.is_empty() {
            self.note_losses(named);
            self.unlink_all(named, panic);
            return false;
        }
        let mut cascade = self.spread(named, links, |living, source| living.kill(source).is_ok());
        if self.has_commanded_deletions {
            self.entities().registry.deletions.commanded.add(&cascade.going[named.len()..]);
        }
        self.note_losses(&cascade.going);
        self.unlink_all(&cascade.going, panic);
        for wave in cascade.children_first() {
            match wave {
                [_] => self.erase_by::<1>(wave, panic),
                _ => self.erase(wave, panic),
            }
        }
        true
    }

    /// Deletes exactly these entities, with no relation acting. That of a dormant one is no news.
    pub(crate) fn delete_without_cascade(
        &mut self,
        entities: &[Entity],
    ) -> Result<(), WrongGeneration> {
        entities.iter().try_for_each(|&it| self.entities().check(it, "delete_without_cascade"))?;
        let (mut distinct, mut panic) = (entities.to_vec(), HeldPanic::default());
        distinct.sort_unstable();
        distinct.dedup();
        let mut links = LinkList::new();
        self.list_dependants(&distinct, &mut links);
        links.retain(|link| distinct.binary_search(&link[0]).is_ok());
        let mut cascade = Cascade::of(distinct.clone(), links);
        let order = Vec::from_iter(cascade.children_first().map(<[_]>::to_vec));
        let has_dormant = distinct.iter().any(|&it| self.entities().is_dormant(it));
        let living = self.entities();
        let split = |wave: Vec<_>| wave.into_iter().partition(|&it| living.is_dormant(it));
        let (dormant, awake): (Vec<Vec<_>>, Vec<Vec<_>>) = order.into_iter().map(split).unzip();

        panic.persist(|| self.adopt_strangers());
        let registry = &self.entities().registry;
        if let Some(announce) = registry.deletions.announce.filter(|_| !registry.is_putting_back) {
            announce(self, &awake.concat(), &mut panic);
        }
        self.take_view_from(&distinct, &mut panic);
        distinct.iter().for_each(|&entity| _ = self.entities().kill(entity));
        self.unlink_all(&distinct, &mut panic);
        if has_dormant {
            let mut inner = HeldPanic::default();
            panic.catch(|| {
                self.put_back(|it| dormant.iter().for_each(|wave| it.erase(wave, &mut inner)))
            });
            panic.absorb(inner);
        }
        awake.iter().for_each(|wave| self.erase(wave, &mut panic));
        panic.resume();
        Ok(())
    }

    /// Drops the components of entities, whether or not those are alive.
    pub(crate) fn delete_components(&mut self, entities: &[Entity]) {
        let mut panic = HeldPanic::default();
        self.adopt_strangers();
        self.erase(entities, &mut panic);
        panic.resume();
    }

    pub(super) fn erase(&mut self, entities: &[Entity], panic: &mut HeldPanic) {
        self.erase_by::<BATCH>(entities, panic);
    }

    #[inline(always)]
    fn erase_by<const N: usize>(&mut self, entities: &[Entity], panic: &mut HeldPanic) {
        for batch in entities.chunks(N) {
            self.erase_batch::<N>(batch, panic);
        }
        if self.has_listeners != Some(false) {
            panic.catch(|| self.tell_listeners(entities));
        }
    }

    #[inline(always)]
    fn erase_batch<const N: usize>(&mut self, batch: &[Entity], panic: &mut HeldPanic) {
        for cell in 0..self.entities().registry.presence().width() {
            let presence = self.entities().registry.presence();
            let (mut noted, mut of_any, mut of_all) = ([0; N], 0, !0);
            for (types, entity) in noted.iter_mut().zip(batch) {
                *types = presence.cell(entity.id() as usize / WORD_BITS, cell);
                (of_any, of_all) = (of_any | *types, of_all & *types);
            }
            for (number, bit) in Presence::types(cell, of_any) {
                let Some(component) = self.entities().registry.component(number) else { continue };
                let (mut some, mut count);
                let concerned = if N == 1 || of_all & bit != 0 {
                    batch
                } else {
                    (some, count) = ([batch[0]; N], 0);
                    for (types, &entity) in noted.iter().zip(batch) {
                        some[count] = entity;
                        count += usize::from(types & bit != 0);
                    }
                    &some[..count]
                };
                // A component leaves the mask before it is dropped, so each try gets further.
                panic.persist(|| component.erase(self, concerned));
            }
        }
    }

    fn tell_listeners(&mut self, deleted: &[Entity]) {
        let has_listeners =
            self.each_in_table::<dyn AnyStorage>(|it| AnyStorage::drop(it, deleted));
        self.has_listeners = Some(has_listeners);
    }
}
