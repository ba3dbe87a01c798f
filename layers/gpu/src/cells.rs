//! Buffers that streamed cells share, a region each.

use std::{collections::BTreeMap, ops::Range};

use bytemuck::Pod;

use crate::{
    error::{GpuError, require},
    gpu::Gpu,
    key::Key,
    own_buffers::OwnBuffer,
    upload::Arena,
};

pub(crate) struct Regions {
    pub(crate) arena: Arena,
    item_words: u32,
    /// In words.
    claimed: BTreeMap<[i32; 3], Range<u32>>,
}

impl Regions {
    fn in_items(&self, words: &Range<u32>) -> Range<u32> {
        words.start / self.item_words..words.end / self.item_words
    }
}

impl Gpu {
    /// Gives a cell that has loaded a region of the buffer with this name, and returns the items'
    /// positions there. They are sent at the next flush. The first call adds the buffer.
    ///
    /// A region that the cell had in that buffer is [released](Self::release_cell).
    ///
    /// # Errors
    /// If something else has the name, an item's size is not the buffer's or no positive multiple of 4,
    /// or they do not fit. The cell then keeps what it had.
    pub fn claim_region<T: Pod>(
        &mut self,
        name: &'static str,
        cell: impl Into<[i32; 3]>,
        items: &[T],
    ) -> Result<Range<u32>, GpuError> {
        let (key, cell, size) = (Key::named(name), cell.into(), size_of::<T>());
        let (limits, item_words) = (self.uploader.link.limits.clone(), (size / 4) as u32);
        require!(
            size > 0 && size % 4 == 0,
            key,
            "an item has {size} bytes. Pad it to a multiple of 4"
        );
        let new = || {
            let (arena, claimed) = (Arena::new(key), BTreeMap::new());
            OwnBuffer::Cells(Regions { arena, item_words, claimed })
        };
        let regions = match self.own_buffer(name, size_of_val(items) as u64, new)? {
            OwnBuffer::Cells(regions) => regions,
            other => return Err(other.refuse(key)),
        };
        let known = 4 * regions.item_words;
        require!(
            known == 4 * item_words,
            key,
            "its items have {known} bytes, not {size}. Use one type"
        );

        let (owner, length) = (format!("the cell {cell:?}"), size_of_val(items) / 4);
        let words = regions.arena.claim(&owner, length, size / 4, &limits)?;
        regions.arena.table.write(words.start, bytemuck::cast_slice(items));
        if let Some(old) = regions.claimed.insert(cell, words.clone()) {
            regions.arena.allocator.release(old);
        }
        Ok(regions.in_items(&words))
    }

    /// Gives up each region of a cell that has unloaded. They are used again once the GPU has finished
    /// every frame that was submitted before the next flush.
    pub fn release_cell(&mut self, cell: impl Into<[i32; 3]>) {
        let cell = cell.into();
        for buffer in self.own_buffers.values_mut() {
            if let OwnBuffer::Cells(regions) = buffer
                && let Some(words) = regions.claimed.remove(&cell)
            {
                regions.arena.allocator.release(words);
            }
        }
    }

    /// Each cell that has a region of this buffer, with its items' positions, in the cells' order.
    pub fn regions(&self, name: &'static str) -> impl Iterator<Item = ([i32; 3], Range<u32>)> {
        let regions = match self.own_buffers.get(&Key::named(name)) {
            Some(OwnBuffer::Cells(regions)) => Some(regions),
            _ => None,
        };
        regions.into_iter().flat_map(|regions| {
            regions.claimed.iter().map(|(&cell, words)| (cell, regions.in_items(words)))
        })
    }
}
