//! The slots and records of one kind of asset.

use std::{fmt, ops::Range};

use super::handle::StoreId;
use crate::{
    error::GpuError,
    key::{Key, Kind},
    upload::{Table, Uploader},
};

/// A generation, and the five words that `assets.wgsl` names.
pub(super) const RECORD_WORDS: usize = 6;

/// An asset in a message.
#[derive(Clone, Copy)]
pub(super) struct Named<'a>(pub(super) StoreId, pub(super) &'a str);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} `{}`", self.0.noun(), self.1)
    }
}

/// What an asset holds of an allocator.
pub(super) enum Claim {
    Vertices(Range<u32>),
    Indices(Range<u32>),
    Data(Range<u32>),
    Layer { array: usize, layer: u32 },
}

pub(super) struct Live {
    pub(super) name: String,
    pub(super) claims: Vec<Claim>,
    /// The assets that it refers to, which cannot be removed before it.
    pub(super) uses: Vec<(StoreId, u32)>,
    pub(super) users: usize,
}

#[derive(Default)]
pub(super) struct Slot {
    /// That of the present or the last asset.
    pub(super) generation: u32,
    pub(super) live: Option<Live>,
}

pub(super) struct Store {
    pub(super) slots: Vec<Slot>,
    pub(super) records: Table,
    vacant: Vec<u32>,
}

impl Store {
    pub(super) fn new(id: StoreId) -> Self {
        let records = Table::new(Key(Kind::Records(id.noun())), RECORD_WORDS);
        Self { slots: Vec::new(), records, vacant: Vec::new() }
    }

    /// The slot of the next insertion.
    pub(super) fn next_index(&self) -> u32 {
        self.vacant.last().copied().unwrap_or(self.slots.len() as u32)
    }

    /// Returns the index and the generation.
    pub(super) fn insert(&mut self, live: Live, [a, b, c, d, e]: [u32; 5]) -> (u32, u32) {
        let index = self.next_index();
        if self.vacant.pop().is_none() {
            self.slots.push(Slot::default());
        }
        let slot = &mut self.slots[index as usize];
        *slot = Slot { generation: slot.generation + 1, live: Some(live) };
        self.records.set(index, &[slot.generation, a, b, c, d, e]);
        (index, slot.generation)
    }

    pub(super) fn get(&self, index: u32, generation: u32) -> Option<&Live> {
        self.slots.get(index as usize).filter(|slot| slot.generation == generation)?.live.as_ref()
    }

    /// A living asset's record, without the generation.
    pub(super) fn record(&self, index: u32) -> [u32; 5] {
        std::array::from_fn(|word| self.records.words()[index as usize * RECORD_WORDS + 1 + word])
    }

    /// The GPU sees the `withheld` slots as vacant, and they stay due.
    pub(super) fn send(
        &mut self,
        withheld: &[u32],
        uploader: &mut Uploader,
    ) -> Result<(), GpuError> {
        let records = self.records.words().as_chunks::<RECORD_WORDS>().0;
        let kept = Vec::from_iter(withheld.iter().map(|&index| (index, records[index as usize])));
        withheld.iter().for_each(|&index| self.records.set(index, &[0; RECORD_WORDS]));
        let outcome = self.records.send(uploader);
        kept.iter().for_each(|(index, record)| self.records.set(*index, record));
        outcome
    }

    pub(super) fn remove(&mut self, index: u32) -> Option<Live> {
        let slot = &mut self.slots[index as usize];
        self.records.set(index, &[0; RECORD_WORDS]);
        self.vacant.extend((slot.generation < u32::MAX).then_some(index));
        slot.live.take()
    }
}
