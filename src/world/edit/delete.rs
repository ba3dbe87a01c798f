//! Deletes entities together with their components.

use turnstile_storages::internal::{HeldPanic, WORD_BITS};

use crate::{
    entity::{error::WrongGeneration, handle::Entity},
    storage::AnyStorage,
    world::{editor::Editor, registry::Presence},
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
    /// Deletes the entities in order, up to the first that is not alive. Then their relations act.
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
        let living = self.entities();
        let (mut deleted, mut refusal) = (0, None);
        while deleted < entities.len() && refusal.is_none() {
            refusal = living.kill(entities[deleted]).err();
            deleted += usize::from(refusal.is_none());
        }
        let has_relations = !living.registry.relations.is_empty();
        match N {
            1 => self.erase_by::<1>(&entities[..deleted], &mut panic),
            _ => self.erase(&entities[..deleted], &mut panic),
        }
        if has_relations {
            self.cascade(&entities[..deleted], &mut panic);
        }
        Deletion { deleted, refusal, panic }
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
