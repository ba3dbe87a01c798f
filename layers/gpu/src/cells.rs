//! Buffers that streamed cells share, a region each.

use std::{collections::BTreeMap, ops::Range};

use bytemuck::Pod;
use turnstile_ecs::World;
use turnstile_scene::{Cell, Cells, Zone};

use crate::{
    error::{GpuError, require},
    gpu::Gpu,
    key::Key,
    own_buffers::OwnBuffer,
    upload::{Arena, Uploader},
};

type Fill = dyn FnMut(&World, Cell) -> Vec<u8> + Send;

pub(crate) struct Regions {
    pub(crate) arena: Arena,
    item_words: u32,
    fill: Box<Fill>,
    claimed: BTreeMap<Cell, Region>,
}

struct Region {
    words: Range<u32>,
    is_outdated: bool,
}

impl Regions {
    /// It goes by the zones and not by transitions, as a restore makes none.
    pub(crate) fn flush(&mut self, world: &World, uploader: &mut Uploader) -> Result<(), GpuError> {
        let cells =
            world.try_fetch::<Cells>().map(|cells| Cells::clone(&cells)).unwrap_or_default();
        self.claimed.retain(|&cell, region| {
            let is_loaded = cells.zone(cell) != Zone::Outer;
            if !is_loaded {
                self.arena.release(region.words.clone());
            }
            is_loaded
        });
        // Before the claims, so that they get what the GPU has finished with.
        self.arena.allocator.retire(&mut uploader.link);
        let mut outcome = Ok(());
        for (cell, _) in cells.iter() {
            if self.claimed.get(&cell).is_none_or(|region| region.is_outdated) {
                outcome = outcome.and(self.claim(world, cell, &uploader.link.limits));
            }
        }
        outcome.and(self.arena.send(uploader))
    }

    fn claim(&mut self, world: &World, cell: Cell, limits: &wgpu::Limits) -> Result<(), GpuError> {
        let bytes = (self.fill)(world, cell);
        let words = self.arena.claim(&cell, bytes.len() / 4, self.item_words as usize, limits)?;
        self.arena.table.write(words.start, &bytes);
        if let Some(old) = self.claimed.insert(cell, Region { words, is_outdated: false }) {
            self.arena.release(old.words);
        }
        Ok(())
    }
}

impl Gpu {
    /// Adds a buffer in which each of the world's loaded [`Cells`], Inner or Margin, has a region.
    ///
    /// The first flush that finds a cell loaded claims a region for the items that `fill` gives. The
    /// first that finds it gone releases the region, which is used again only when the GPU has finished
    /// every frame that was submitted before. A copy stays on the CPU for a rebuild.
    ///
    /// It is for what belongs to a cell as a whole, such as terrain or grass. Each such buffer costs a flush
    /// a look-up for each loaded cell.
    ///
    /// ```
    /// use turnstile_gpu::{Gpu, GpuError, Key};
    /// use turnstile_scene::Cell;
    ///
    /// fn set_up(gpu: &mut Gpu) -> Result<Key, GpuError> {
    ///     gpu.add_cell_buffer("grass", |_world, Cell([x, _, z])| {
    ///         Vec::from_iter((0..64).map(|blade| [(64 * x + blade) as f32, (64 * z) as f32]))
    ///     })
    /// }
    ///
    /// fn record(gpu: &Gpu, grass: Key, pass: &mut wgpu::RenderPass) -> Result<(), GpuError> {
    ///     gpu.regions(grass)?.for_each(|(_cell, blades)| pass.draw(0..3, blades));
    ///     Ok(())
    /// }
    /// ```
    ///
    /// # Errors
    /// If something else has the name, or an item's size is no positive multiple of 4.
    pub fn add_cell_buffer<T: Pod>(
        &mut self,
        name: &'static str,
        mut fill: impl FnMut(&World, Cell) -> Vec<T> + Send + 'static,
    ) -> Result<Key, GpuError> {
        let (key, size) = (Key::named(name), size_of::<T>());
        require!(
            size > 0 && size % 4 == 0,
            key,
            "an item has {size} bytes. Pad it to a multiple of 4"
        );
        self.assets.take_name(name)?;
        let regions = Regions {
            arena: Arena::new(key, size / 4),
            item_words: (size / 4) as u32,
            fill: Box::new(move |world, cell| bytemuck::cast_slice(&fill(world, cell)).to_vec()),
            claimed: BTreeMap::new(),
        };
        self.own_buffers.insert(key, OwnBuffer::Cells(regions));
        Ok(key)
    }

    /// Has the next flush fill new regions for a cell, as after an edit to it.
    pub fn refill_cell(&mut self, cell: Cell) {
        for buffer in self.own_buffers.values_mut() {
            if let OwnBuffer::Cells(regions) = buffer
                && let Some(region) = regions.claimed.get_mut(&cell)
            {
                region.is_outdated = true;
            }
        }
    }

    /// Each cell whose region of a buffer is on the GPU, in ascending order, with its items' positions there.
    ///
    /// # Errors
    /// If the key is not from [`add_cell_buffer`](Self::add_cell_buffer).
    pub fn regions(&self, key: Key) -> Result<impl Iterator<Item = (Cell, Range<u32>)>, GpuError> {
        let Some(OwnBuffer::Cells(Regions { arena, claimed, item_words, .. })) =
            self.own_buffers.get(&key)
        else {
            return Err(GpuError::refused(
                key,
                "it has no regions. Pass a key from `add_cell_buffer`",
            ));
        };
        let items = move |words: &Range<u32>| words.start / item_words..words.end / item_words;
        let sent = claimed.iter().filter(|(_, region)| !arena.table.lacks(&region.words));
        Ok(sent.map(move |(&cell, region)| (cell, items(&region.words))))
    }
}
