//! Deletes entities together with their components.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use shred::MetaTable;

use super::Editor;
use crate::{AnyStorage, Entity, WrongGeneration, storage::types_in};

type Panic = Option<Box<dyn Any + Send>>;

/// How far a deletion got.
#[must_use]
pub(crate) struct Deletion {
    pub(crate) deleted: usize,
    refusal: Option<WrongGeneration>,
    /// A panic in a component's `Drop` is held back to the end, since whatever was left in a storage
    /// would pass to the index's next owner.
    panic: Panic,
}

impl Deletion {
    /// Lets a panic go on, or says which entity was not alive.
    #[inline]
    pub(crate) fn conclude(self) -> Result<(), (WrongGeneration, usize)> {
        if let Some(payload) = self.panic {
            resume_unwind(payload);
        }
        self.refusal.map_or(Ok(()), |refusal| Err((refusal, self.deleted)))
    }
}

impl Editor<'_> {
    /// Deletes the entities in order, up to the first that is not alive.
    #[inline]
    pub(crate) fn delete(&mut self, entities: &[Entity]) -> Deletion {
        let mut deletion = Deletion { deleted: 0, refusal: None, panic: None };
        // Neighbours mostly have the same classes, and then visit each storage together.
        let (mut first_alike, mut their_classes) = (0, 0);
        for &entity in entities {
            match self.entities().kill(entity) {
                Ok(classes) if classes == their_classes => {}
                Ok(classes) => {
                    let alike = &entities[first_alike..deletion.deleted];
                    self.erase(alike, their_classes, &mut deletion.panic);
                    (first_alike, their_classes) = (deletion.deleted, classes);
                }
                Err(refusal) => {
                    deletion.refusal = Some(refusal);
                    break;
                }
            }
            deletion.deleted += 1;
        }
        self.erase(&entities[first_alike..deletion.deleted], their_classes, &mut deletion.panic);
        if self.has_listeners != Some(false) {
            hold_back(&mut deletion.panic, || self.tell_listeners(&entities[..deletion.deleted]));
        }
        deletion
    }

    /// Drops the components of entities, whether or not those are alive.
    pub(super) fn delete_components(&mut self, entities: &[Entity]) {
        let mut panic = None;
        self.erase(entities, !0, &mut panic);
        self.tell_listeners(entities);
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
    }

    #[inline]
    fn erase(&mut self, entities: &[Entity], classes: usize, panic: &mut Panic) {
        // A component leaves the mask before it is dropped, so each try gets further.
        types_in(
            classes,
            |component| while hold_back(panic, || (component.erase)(self, entities)) {},
        );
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

/// Runs `work`, keeps the first panic, and says whether there was one.
#[inline(always)]
fn hold_back(first: &mut Panic, work: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| _ = first.get_or_insert(payload))
        .is_err()
}
