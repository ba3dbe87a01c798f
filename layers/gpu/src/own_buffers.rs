//! A pipeline's own growable buffers.

use bytemuck::Pod;
use turnstile_ecs::World;

use crate::{
    cells::Regions,
    device::buffer_limit,
    error::{GpuError, require},
    gpu::Gpu,
    key::Key,
    upload::{Table, Uploader},
};

/// One side writes a buffer, since a merged upload would undo what a shader wrote between its ranges.
pub(crate) enum OwnBuffer {
    FromCpu(Table),
    Scratch { bytes: u64 },
    Cells(Regions),
}

impl OwnBuffer {
    pub(crate) fn flush(
        &mut self,
        key: Key,
        world: &World,
        uploader: &mut Uploader,
    ) -> Result<(), GpuError> {
        match self {
            Self::FromCpu(table) => table.send(uploader),
            Self::Scratch { bytes } => {
                uploader.registry.reserve(&mut uploader.link, key, bytes.div_ceil(4), 4).map(drop)
            }
            Self::Cells(regions) => regions.flush(world, uploader),
        }
    }

    pub(crate) fn forget_device(&mut self) {
        if let Self::Cells(regions) = self {
            regions.arena.allocator.forget_device();
        }
    }

    /// The error for using it as another kind.
    fn refuse(&self, key: Key) -> GpuError {
        let kind = match self {
            Self::FromCpu(_) => "written from the CPU",
            Self::Scratch { .. } => "reserved for shaders to write",
            Self::Cells(_) => "shared by cells",
        };
        GpuError::refused(key, format!("it is {kind}. Choose another name"))
    }
}

impl Gpu {
    /// Writes items into the buffer of this name, from the position `first` on, at the next flush. The
    /// first call adds the buffer, and it grows as needed. A copy stays on the CPU for a rebuild.
    ///
    /// It can be bound as storage, uniforms, vertices or indirect arguments.
    ///
    /// # Errors
    /// If something else has the name, an item's size is no multiple of 4, or they do not fit.
    pub fn write_buffer<T: Pod>(
        &mut self,
        name: &'static str,
        first: usize,
        items: &[T],
    ) -> Result<Key, GpuError> {
        let (key, size) = (Key::named(name), size_of::<T>() as u64);
        require!(size % 4 == 0, key, "an item has {size} bytes. Pad it to a multiple of 4");
        let end = (first as u64).saturating_add(items.len() as u64).saturating_mul(size);
        match self.own_buffer(name, end.max(size), || OwnBuffer::FromCpu(Table::new(key, 1)))? {
            OwnBuffer::FromCpu(table) => {
                table.item_words = (size as usize / 4).max(1);
                table.write((first as u64 * size / 4) as u32, bytemuck::cast_slice(items));
                Ok(key)
            }
            other => Err(other.refuse(key)),
        }
    }

    /// Has a buffer of this name hold at least so many bytes from the next flush on, for shaders to
    /// write. It keeps its contents when it grows, and is all zeros at first and after a rebuild.
    ///
    /// # Errors
    /// If something else has the name, or the size is past the device's limit.
    pub fn reserve_buffer(&mut self, name: &'static str, bytes: u64) -> Result<Key, GpuError> {
        let (key, padded) = (Key::named(name), bytes.div_ceil(4).saturating_mul(4));
        match self.own_buffer(name, padded, || OwnBuffer::Scratch { bytes })? {
            OwnBuffer::Scratch { bytes: reserved } => {
                *reserved = bytes;
                Ok(key)
            }
            other => Err(other.refuse(key)),
        }
    }

    /// Removes a buffer that you have added, and frees its name. Its memory goes with the last bind group
    /// that has it.
    ///
    /// # Errors
    /// If the key is not from `write_buffer`, `reserve_buffer` or `add_cell_buffer`, or is gone already.
    pub fn remove_buffer(&mut self, key: Key) -> Result<(), GpuError> {
        require!(
            self.own_buffers.remove(&key).is_some(),
            format!("the removal of {key}"),
            "you have no such buffer. Pass a key from `write_buffer`, `reserve_buffer` or `add_cell_buffer`"
        );
        self.assets.free_name(key);
        self.uploader.remove(key);
        Ok(())
    }

    fn own_buffer(
        &mut self,
        name: &'static str,
        bytes: u64,
        new: impl FnOnce() -> OwnBuffer,
    ) -> Result<&mut OwnBuffer, GpuError> {
        let key = Key::named(name);
        GpuError::check_limit(&key, bytes, buffer_limit(&self.uploader.link.limits))?;
        if !self.own_buffers.contains_key(&key) {
            self.assets.take_name(name)?;
        }
        Ok(self.own_buffers.entry(key).or_insert_with(new))
    }
}
