//! The column of a component.

use std::{any::Any, marker::PhantomData, sync::Mutex};

use turnstile_ecs::{JournalReader, prelude::*, save::ValueError};

use super::column::{Collector, Column, Finding, decodes_equal, put_mapped, translate};
use crate::{
    reason::Reason,
    rows::place_of,
    wire::{MapHandle, Reader, record::Presence},
};

/// How a `T` travels.
pub(super) trait Encoding<T>: 'static {
    type Wire: Portable;
    fn put(out: &mut Vec<u8>, value: &T, map: MapHandle<'_>) -> Result<(), ValueError>;
    fn restore(wire: Self::Wire) -> T;
}

pub(super) struct Itself;

impl<T: Portable> Encoding<T> for Itself {
    type Wire = T;

    #[inline]
    fn put(out: &mut Vec<u8>, value: &T, map: MapHandle<'_>) -> Result<(), ValueError> {
        put_mapped(out, value, map)
    }

    #[inline]
    fn restore(wire: T) -> T {
        wire
    }
}

pub(super) struct Converted<W>(PhantomData<W>);

impl<T, W: Portable + for<'a> From<&'a T> + Into<T> + 'static> Encoding<T> for Converted<W> {
    type Wire = W;

    #[inline]
    fn put(out: &mut Vec<u8>, value: &T, map: MapHandle<'_>) -> Result<(), ValueError> {
        put_mapped(out, &W::from(value), map)
    }

    #[inline]
    fn restore(wire: W) -> T {
        wire.into()
    }
}

type Staged<T> = Vec<(Entity, Presence, Option<T>)>;

pub(super) struct Components<T, E> {
    words: JournalReader,
    /// The lock is never taken. It spares `T` from being `Sync`.
    staged: Mutex<Staged<T>>,
    encoding: PhantomData<fn() -> E>,
}

impl<T, E> Default for Components<T, E> {
    fn default() -> Self {
        let (staged, encoding) = Default::default();
        Self { words: JournalReader::with_rows(), staged, encoding }
    }
}

impl<T, E> Components<T, E> {
    #[inline]
    fn staged(&mut self) -> &mut Staged<T> {
        self.staged.get_mut().expect("it is never locked")
    }
}

impl<T: Component + Send, E: Encoding<T>> Column for Components<T, E> {
    fn set_up(&self, world: &mut World) {
        <ReadStorage<T> as SystemData>::setup(world);
    }

    fn survey(&mut self, world: &World, found: &mut Vec<Finding>) -> bool {
        let storage = world.read_storage::<T>();
        let touched = self.words.read(&storage);
        found.extend(touched.details(&storage).map(|it| {
            let ((word, rows), disabled) = (place_of(&it), it.disabled().bits());
            // Change detection takes a disabled component as absent, so those are all compared.
            let suspects = rows(it.written().bits() | disabled);
            let filled = rows(it.enabled().bits() | disabled);
            Finding { word, surveyed: rows(!0), filled, suspects }
        }));
        !touched.is_restart()
    }

    fn ignore_rows(&mut self) {
        self.words = JournalReader::default();
    }

    fn encode(&self, world: &World, collector: &mut dyn Collector) {
        let (entities, storage) = (world.entities(), world.read_storage::<T>());
        let (mut disabled, mut bytes) = (storage.disabled().lend_join(), Vec::new());
        while let Some(entity) = collector.next_entity() {
            let (presence, value) = match storage.get(entity) {
                None => (Presence::Disabled, disabled.get(entity, &entities)),
                enabled => (Presence::Enabled, enabled),
            };
            bytes.clear();
            match value.map(|it| E::put(&mut bytes, it, &mut |handle| collector.map(handle))) {
                None => collector.put(Presence::Absent, &[]),
                Some(Ok(())) => collector.put(presence, &bytes),
                Some(Err(error)) => collector.refuse(error),
            }
        }
    }

    fn may_hold_handles(&self) -> bool {
        E::Wire::MAY_HOLD_HANDLES
    }

    fn may_be_unordered(&self) -> bool {
        std::mem::needs_drop::<E::Wire>()
    }

    fn decodes_equal(&self, one: &[u8], other: &[u8]) -> bool {
        decodes_equal::<E::Wire>(one, other)
    }

    fn translate(&self, bytes: &[u8], map: MapHandle<'_>, out: &mut Vec<u8>) -> bool {
        translate::<E::Wire>(bytes, map, out)
    }

    fn stage(
        &mut self,
        target: Option<Entity>,
        presence: Presence,
        reader: &mut Reader<'_>,
        map: MapHandle<'_>,
    ) -> Result<(), Reason> {
        let wire = if presence == Presence::Absent { None } else { Some(reader.mapped(map)?) };
        if let Some(entity) = target {
            self.staged().push((entity, presence, wire.map(E::restore)));
        }
        Ok(())
    }

    fn flush(&mut self, world: &mut World) {
        if self.staged().is_empty() {
            return;
        }
        let mut storage = world.write_storage::<T>();
        for (entity, presence, value) in self.staged().drain(..) {
            let Some(value) = value else {
                storage.remove(entity);
                continue;
            };
            // Not a write in place, or hooks would miss that the other side has replaced it. It fails
            // only if the game has deleted the replica.
            _ = storage.insert(entity, value);
            if presence == Presence::Disabled {
                storage.disable(entity);
            }
        }
    }

    fn vet(&mut self, is_valid: &mut dyn FnMut(&dyn Any) -> bool) -> bool {
        let is_refused = |(_, _, value): &mut (_, _, Option<T>)| {
            !value.as_ref().is_some_and(|value| is_valid(value))
        };
        self.staged().pop_if(is_refused).is_none()
    }
}
