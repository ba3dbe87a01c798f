//! Deletes entities together with their components.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use shred::MetaTable;

use super::Editor;
use crate::{AnyStorage, Entity, WrongGeneration, storage::types_in};

type Panic = Option<Box<dyn Any + Send>>;

impl Editor<'_> {
    /// Deletes the entities in order, up to the first that is not alive.
    ///
    /// A panic in a component's `Drop` is held back to the end, since whatever was left in a storage
    /// would pass to the index's next owner.
    #[inline]
    pub(crate) fn delete(&mut self, entities: &[Entity]) -> Result<(), (WrongGeneration, usize)> {
        let mut panic = None;
        let outcome = entities.iter().enumerate().try_for_each(|(position, &entity)| {
            let classes = self.entities().kill(entity).map_err(|error| (error, position))?;
            self.erase(entity, classes, &mut panic);
            Ok(())
        });
        let deleted = outcome.as_ref().err().map_or(entities.len(), |(_, position)| *position);
        self.finish(&entities[..deleted], panic);
        outcome
    }

    /// Drops the components of entities, whether or not those are alive.
    pub(super) fn delete_components(&mut self, entities: &[Entity]) {
        let mut panic = None;
        entities.iter().for_each(|&entity| self.erase(entity, !0, &mut panic));
        self.finish(entities, panic);
    }

    #[inline]
    fn erase(&mut self, entity: Entity, classes: usize, panic: &mut Panic) {
        types_in(classes, |component| {
            if let Err(payload) =
                catch_unwind(AssertUnwindSafe(|| (component.erase)(self, entity.id())))
            {
                panic.get_or_insert(payload);
            }
        });
    }

    #[inline]
    fn finish(&mut self, deleted: &[Entity], panic: Panic) {
        if self.has_listeners != Some(false) {
            self.tell_listeners(deleted);
        }
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
    }

    fn tell_listeners(&mut self, deleted: &[Entity]) {
        let (world, mut has_listeners) = (&*self.world(), false);
        if let Some(table) = world.try_fetch::<MetaTable<dyn AnyStorage>>() {
            for mut listener in table.iter_mut(world) {
                has_listeners = true;
                AnyStorage::drop(&mut *listener, deleted);
            }
        }
        self.has_listeners = Some(has_listeners);
    }
}
