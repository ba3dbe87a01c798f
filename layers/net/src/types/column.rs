//! What replication needs of a component, a resource or a relation, with the type erased.

use std::any::Any;

use turnstile_ecs::{
    Entity, Portable, World,
    save::{ValueError, codec},
};

use crate::{
    reason::Reason,
    wire::{MapHandle, Reader, put_value, record::Presence},
};

/// What may have changed in one word of rows.
pub(crate) struct Finding {
    pub word: usize,
    /// The rows that may have gained or lost the type.
    pub surveyed: u64,
    /// Those of them that have it.
    pub filled: u64,
    /// The rows whose value may have changed.
    pub suspects: u64,
}

/// Asks for some entities' values, and takes their bytes.
pub(crate) trait Collector {
    fn next_entity(&mut self) -> Option<Entity>;
    /// How a handle in the current value travels.
    fn map(&mut self, handle: Entity) -> Entity;
    /// The same for the target of a link. With `HIDDEN`, the link is left out.
    fn map_target(&mut self, target: Entity) -> Entity {
        self.map(target)
    }
    fn put(&mut self, presence: Presence, bytes: &[u8]);
    /// In place of `put`, for a value that no peer could read.
    fn refuse(&mut self, error: ValueError);
}

/// The column of resources takes no notice of the entities that it is given.
pub(crate) trait Column: Send + Sync {
    fn set_up(&self, world: &mut World);

    /// Reports what may have changed since the last call. Returns `false` if the findings are all there
    /// is, and what was known before is void.
    fn survey(&mut self, world: &World, found: &mut Vec<Finding>) -> bool;

    /// Has `survey` tell only of words, which makes writing cheaper.
    fn ignore_rows(&mut self) {}

    fn encode(&self, world: &World, collector: &mut dyn Collector);

    fn may_hold_handles(&self) -> bool;

    /// Whether equal values can differ in their bytes. A type that owns no memory has no hash map.
    fn may_be_unordered(&self) -> bool {
        true
    }

    /// Whether two encodings are of one value, whatever the order of its hash maps.
    fn decodes_equal(&self, one: &[u8], other: &[u8]) -> bool;

    /// Appends the value with other handles. Returns `false` if nothing is left of it.
    fn translate(&self, bytes: &[u8], map: MapHandle<'_>, out: &mut Vec<u8>) -> bool;

    /// Reads a value, unless it is absent. It is kept for the next `flush` if it has a target.
    fn stage(
        &mut self,
        target: Option<Entity>,
        presence: Presence,
        reader: &mut Reader<'_>,
        map: MapHandle<'_>,
    ) -> Result<(), Reason>;

    fn flush(&mut self, world: &mut World);

    /// Drops the newest staged value unless `is_valid` accepts it, and says whether it did.
    fn vet(&mut self, _is_valid: &mut dyn FnMut(&dyn Any) -> bool) -> bool {
        true
    }

    /// Keeps the deletion of these replicas from taking other replicas along.
    fn detach(&self, _world: &mut World, _doomed: &[Entity]) {}
}

/// Appends a value that cannot be changed in place, with its handles mapped in a decoded copy.
#[inline]
pub(super) fn put_mapped<T: Portable>(
    out: &mut Vec<u8>,
    value: &T,
    map: MapHandle<'_>,
) -> Result<(), ValueError> {
    let start = out.len();
    put_value(out, value)?;
    if T::MAY_HOLD_HANDLES {
        let mut copy: T = codec::decode(&mut &out[start..])?;
        copy.map_portable(map);
        out.truncate(start);
        put_value(out, &copy)?;
    }
    Ok(())
}

pub(super) fn translate<T: Portable>(bytes: &[u8], map: MapHandle<'_>, out: &mut Vec<u8>) -> bool {
    Reader(bytes).mapped::<T>(map).is_ok_and(|value| put_value(out, &value).is_ok())
}

pub(super) fn decodes_equal<T: Portable>(one: &[u8], other: &[u8]) -> bool {
    let values = (Reader(one).value::<T>(), Reader(other).value::<T>());
    matches!(values, (Ok(one), Ok(other)) if codec::same(&one, &other))
}
