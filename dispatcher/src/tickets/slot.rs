//! The process-wide numbering of resources, which keeps hashing out of frames.

use std::{any::type_name, sync::LazyLock};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use shred::{Resource, ResourceId};

use super::short_name;

/// One lockable place in a world: a storage or a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);

struct Facts {
    id: ResourceId,
    type_name: Option<&'static str>,
    keeps_order: bool,
}

#[derive(Default)]
struct SlotList {
    slots: FxHashMap<ResourceId, Slot>,
    facts: Vec<Facts>,
}

static SLOTS: LazyLock<RwLock<SlotList>> = LazyLock::new(RwLock::default);

impl Slot {
    /// The way into a shared world. An exclusive ticket writes it, and the others read it.
    pub(crate) const GATE: Self = Self(0);
    /// Written by each frame on a shared world, so that frames take turns.
    pub(crate) const FRAME: Self = Self(1);
    /// Read by whatever lists its data, and written by whatever cannot.
    pub(crate) const EVERYTHING: Self = Self(2);
    const RESERVED: u32 = 3;

    /// The slot of the resource `R`.
    pub fn of<R: Resource>() -> Self {
        Self::named(ResourceId::new::<R>(), type_name::<R>())
    }

    /// The slot of `id`, which messages will call `type_name`.
    pub fn named(id: ResourceId, type_name: &'static str) -> Self {
        let slot = Self::of_id(id);
        if slot.type_name().is_none() {
            slot.update(|facts| facts.type_name = Some(type_name));
        }
        slot
    }

    pub(crate) fn of_id(id: ResourceId) -> Self {
        if let Some(&slot) = SLOTS.read().slots.get(&id) {
            return slot;
        }
        let SlotList { slots, facts } = &mut *SLOTS.write();
        *slots.entry(id.clone()).or_insert_with(|| {
            facts.push(Facts { id, type_name: None, keeps_order: false });
            Self(Self::RESERVED + facts.len() as u32 - 1)
        })
    }

    /// Marks a queue that is written through shared references, so that its readers keep their order.
    pub fn keep_order(self) {
        self.update(|facts| facts.keeps_order = true);
    }

    pub(crate) fn keeps_order(self) -> bool {
        self.read(|facts| facts.keeps_order).unwrap_or(false)
    }

    /// What messages and graphs call the slot.
    pub fn name(self) -> String {
        match self {
            Self::GATE | Self::EVERYTHING => "the whole world".to_owned(),
            Self::FRAME => "the frame".to_owned(),
            _ => self.type_name().map_or_else(|| format!("resource #{}", self.0), short_name),
        }
    }

    pub(crate) fn id(self) -> Option<ResourceId> {
        self.read(|facts| facts.id.clone())
    }

    pub(super) fn type_name(self) -> Option<&'static str> {
        self.read(|facts| facts.type_name).flatten()
    }

    /// Its number in the process.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn read<R>(self, look: impl FnOnce(&Facts) -> R) -> Option<R> {
        let position = self.0.checked_sub(Self::RESERVED)?;
        Some(look(&SLOTS.read().facts[position as usize]))
    }

    fn update(self, change: impl FnOnce(&mut Facts)) {
        change(&mut SLOTS.write().facts[(self.0 - Self::RESERVED) as usize]);
    }
}
