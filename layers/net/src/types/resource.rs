//! The column of a resource.

use std::marker::PhantomData;

use turnstile_ecs::{
    Entity, Portable, World,
    world::{Resource, WorldOps},
};

use super::column::{Collector, Column, Finding, decodes_equal, put_mapped, translate};
use crate::{
    reason::Reason,
    rows::{RESOURCES, split},
    wire::{MapHandle, Reader, record::Presence},
};

/// A resource that says that a client's `T` is a server's. It outlasts the connection, so the next one
/// can remove a `T` that the server no longer has, and leave one that the client has made itself.
struct FromServer<T>(PhantomData<fn() -> T>);

pub(super) struct Resources<T> {
    was_present: bool,
    /// The inner `None` is a removal.
    staged: Option<Option<T>>,
}

impl<T> Default for Resources<T> {
    fn default() -> Self {
        Self { was_present: false, staged: None }
    }
}

impl<T: Resource + Portable> Column for Resources<T> {
    fn set_up(&self, _: &mut World) {}

    fn survey(&mut self, world: &World, found: &mut Vec<Finding>) -> bool {
        let ((word, bit), is_present) = (split(RESOURCES), world.has_value::<T>());
        let has_flipped = std::mem::replace(&mut self.was_present, is_present) != is_present;
        let surveyed = if has_flipped { bit } else { 0 };
        let filled = if is_present { surveyed } else { 0 };
        found.push(Finding { word, surveyed, filled, suspects: bit });
        true
    }

    fn encode(&self, world: &World, collector: &mut dyn Collector) {
        while collector.next_entity().is_some() {
            let Some(value) = world.try_fetch::<T>() else {
                collector.put(Presence::Absent, &[]);
                continue;
            };
            let mut bytes = Vec::new();
            match put_mapped(&mut bytes, &*value, &mut |handle| collector.map(handle)) {
                Ok(()) => collector.put(Presence::Enabled, &bytes),
                Err(error) => collector.refuse(error),
            }
        }
    }

    fn may_hold_handles(&self) -> bool {
        T::MAY_HOLD_HANDLES
    }

    fn decodes_equal(&self, one: &[u8], other: &[u8]) -> bool {
        decodes_equal::<T>(one, other)
    }

    fn translate(&self, bytes: &[u8], map: MapHandle<'_>, out: &mut Vec<u8>) -> bool {
        translate::<T>(bytes, map, out)
    }

    fn stage(
        &mut self,
        target: Option<Entity>,
        presence: Presence,
        reader: &mut Reader<'_>,
        map: MapHandle<'_>,
    ) -> Result<(), Reason> {
        let value = if presence == Presence::Absent { None } else { Some(reader.mapped(map)?) };
        if target.is_some() {
            self.staged = Some(value);
        }
        Ok(())
    }

    fn flush(&mut self, world: &mut World) {
        match self.staged.take() {
            Some(Some(value)) => {
                world.receive_resource(value);
                world.insert(FromServer::<T>(PhantomData));
            }
            Some(None) if world.remove::<FromServer<T>>().is_some() => _ = world.remove::<T>(),
            _ => {}
        }
    }
}
