//! The one value that a program holds.

use std::{collections::BTreeMap, fmt};

use bytemuck::Pod;
use turnstile_ecs::World;
use turnstile_scene::{Boundary, HookResult, Methods, Subsystem, Witness};
use wgpu::{BindingResource, Buffer, Device, Queue};

use crate::{
    assets::{Asset, Assets},
    device::{Link, Transfers},
    draw::Views,
    error::GpuError,
    key::Key,
    mirror::Mirror,
    own_buffers::OwnBuffer,
    upload::Uploader,
};

/// A world's mirror, the asset stores and the registry of their buffers, on your device.
///
/// In a [`Scene`](turnstile_scene::Scene) it is the subsystem `gpu`, which flushes at the boundary.
/// Register it after the subsystems that change the world there.
///
/// # Costs
///
/// For each buffer, a flush takes the cheaper of two ways. It merges the changed ranges into at most eight
/// writes, of which a whole upload is the extreme. Or it writes one patch, which a compute pass scatters.
/// Then it submits once. A buffer that grows doubles, and costs a copy on the GPU and a submission. A
/// `WatchedStorage` knows which rows were written. Any other knows those that `get_mut` took, and sends whole
/// words of 64 after a join.
///
/// On the GPU, a component takes a row for every index up to its highest, and up to as much again. On the
/// CPU, the mirror keeps 4 bytes for each entity, the presence masks, and the once rows. A type with once
/// fields has hooks, which slow its insertions.
///
/// A component's rows must fit one storage binding, which is 128 MiB by default. One index in 16 is kept for the
/// view's entities, so a component of 1,000 of those needs 16,000 rows.
///
/// # Faults
///
/// It checks before it calls wgpu, and keeps errors from your device's handler.
///
/// | Error | Then |
/// |---|---|
/// | `Limit`, `OutOfMemory` | It names the buffer, its size and the limit. What it holds stays, all else is sent, and each flush tries again |
/// | `DeviceLost` | Request a device, and call `gpu.rebuild(&device, &queue, &world)`. Make your own pipelines again. Keys and handles stay good |
///
/// wgpu counts a failed allocation of its own staging memory as the loss of the device. It panics if the
/// hardware fails while `read_back` or `verify` waits.
pub struct Gpu {
    pub(crate) uploader: Uploader,
    pub(crate) assets: Assets,
    pub(crate) own_buffers: BTreeMap<Key, OwnBuffer>,
    pub(crate) views: Views,
    mirror: Mirror,
    last_flush: Transfers,
}

impl Gpu {
    /// It shares the device and its queue with you, and leaves their callbacks alone.
    ///
    /// # Errors
    /// If the device is lost or has no compute shaders, or the queue is another's.
    ///
    /// # Panics
    /// If the queue is another's, and the device's own has been dropped.
    pub fn new(device: &Device, queue: &Queue) -> Result<Self, GpuError> {
        Ok(Self {
            uploader: Uploader::new(Link::new(device, queue)?),
            assets: Assets::new(device),
            own_buffers: BTreeMap::new(),
            views: Views::default(),
            mirror: Mirror::default(),
            last_flush: Transfers::default(),
        })
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.uploader.link.device
    }

    /// That device's queue.
    pub fn queue(&self) -> &Queue {
        &self.uploader.link.queue
    }

    /// The asset stores.
    pub fn assets(&self) -> &Assets {
        &self.assets
    }

    /// The asset stores, to add to and remove from.
    pub fn assets_mut(&mut self) -> &mut Assets {
        &mut self.assets
    }

    /// Sends and submits all that has changed in the world, the assets and your buffers. It does not wait
    /// for the GPU. Call it once a frame, after submitting the last frame's commands.
    ///
    /// # Errors
    /// The first of: a lost device, a limit, or no memory. What is not affected is still sent, and the
    /// next flush tries the rest again.
    ///
    /// # Panics
    /// If a mirrored storage is borrowed mutably.
    pub fn flush(&mut self, world: &World) -> Result<Transfers, GpuError> {
        let uploader = &mut self.uploader;
        uploader.link.traffic = Transfers::default();
        // What a panic has left recorded would land after this flush's writes, and undo them.
        let mut outcome = uploader.link.submit();
        outcome = outcome.and(self.mirror.flush(world, uploader)).and(self.assets.flush(uploader));
        for (&key, buffer) in &mut self.own_buffers {
            outcome = outcome.and(buffer.flush(key, world, uploader));
        }
        outcome = outcome.and(uploader.link.submit());
        self.last_flush = uploader.link.traffic;
        outcome.map(|()| self.last_flush)
    }

    /// What the last flush sent.
    pub fn last_flush(&self) -> Transfers {
        self.last_flush
    }

    /// The buffer that a key stands for, until the next call that takes `&mut self`. To keep it in a
    /// bind group, see [`Bindings`](crate::Bindings).
    ///
    /// # Errors
    /// If there is none.
    pub fn buffer(&self, key: Key) -> Result<&Buffer, GpuError> {
        self.uploader.registry.buffer(key)
    }

    /// The whole buffer or texture array that a key stands for.
    ///
    /// # Errors
    /// If there is none.
    pub fn binding(&self, key: Key) -> Result<BindingResource<'_>, GpuError> {
        self.uploader.registry.binding(key)
    }

    /// Waits for the GPU, and returns as many items as a buffer holds, spare room included. It is for
    /// tests and tools.
    ///
    /// # Errors
    /// If there is no such buffer, or the device is lost or out of memory.
    pub fn read_back<T: Pod>(&mut self, key: Key) -> Result<Vec<T>, GpuError> {
        const { assert!(size_of::<T>() > 0, "an item of no size cannot be read back") };
        let bytes = self.uploader.read_back(key)?;
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    /// Sends what the stores have yet to send, reads one of them back, and compares it with its source.
    ///
    /// # Errors
    /// If it [differs](GpuError::Differs), or as [`flush`](Self::flush). On OpenGL it refuses a texture format
    /// that cannot be rendered to, such as a compressed one.
    pub fn verify<A: Asset>(&mut self) -> Result<(), GpuError> {
        self.flush_assets()?;
        self.assets.verify::<A>(&mut self.uploader)
    }

    /// Makes one store's buffers and textures anew, from its source.
    ///
    /// # Errors
    /// As [`flush`](Self::flush).
    pub fn repair<A: Asset>(&mut self) -> Result<(), GpuError> {
        self.assets.keys::<A>().into_iter().for_each(|key| self.uploader.remove(key));
        self.flush_assets()
    }

    fn flush_assets(&mut self) -> Result<(), GpuError> {
        self.assets.send(&mut self.uploader).and(self.uploader.link.submit())
    }

    /// Whether the device is lost. A flush finds that out too, unless it has nothing to send.
    pub fn is_lost(&self) -> bool {
        self.uploader.link.is_lost()
    }

    /// Moves to another device, and makes everything anew there: the mirror, the assets, your buffers
    /// and the views. Keys and handles stay good, and every [`Bindings`](crate::Bindings) goes stale.
    ///
    /// # Errors
    /// As [`new`](Self::new), which leaves it on the old device, or as [`flush`](Self::flush).
    pub fn rebuild(
        &mut self,
        device: &Device,
        queue: &Queue,
        world: &World,
    ) -> Result<(), GpuError> {
        self.uploader = Uploader::new(Link::new(device, queue)?);
        self.assets.move_to(device);
        self.own_buffers.values_mut().for_each(OwnBuffer::forget_device);
        self.flush(world).and(self.views.rebuild(&mut self.uploader))
    }
}

impl Methods for Gpu {}

impl Subsystem for Gpu {
    fn name(&self) -> &'static str {
        "gpu"
    }

    fn boundary(&mut self, world: &mut World, _: Witness<'_, Boundary>) -> HookResult {
        self.flush(world)?;
        Ok(())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("assets", &self.assets)
            .field("last_flush", &self.last_flush)
            .finish_non_exhaustive()
    }
}
