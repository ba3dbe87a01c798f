//! What all stores share: references, removal, and the way to the GPU.

use std::{fmt, marker::PhantomData, ops::Range};

use super::{
    Asset, Handle,
    handle::StoreId,
    store::{Claim, Live, Named, RECORD_WORDS, Store},
    texture_array::TextureArray,
};
use crate::{
    device::buffer_limit,
    error::GpuError,
    key::Key,
    upload::{Allocator, Arena, Table, Uploader},
};

/// In words, so that a shader can also bind the asset data as `vec4`s.
const DATA_ALIGN: usize = 4;
/// An asset refers only to those of earlier stores.
const USED_FIRST: [StoreId; 6] = {
    use StoreId::*;
    [Texture, Material, Geometry, Mesh, Meshlets, Clusters]
};

/// The stores of geometry, meshes, meshlets, clusters, textures and materials.
///
/// Each checks what it is given, keeps a copy as its source, and sends it at the next flush. Bad data is
/// [refused](GpuError::Refused) by its name, and so is what would pass a [limit](GpuError::Limit). Either
/// way, nothing changes.
///
/// ```
/// use turnstile_gpu::{Assets, GpuError, TextureShape};
/// use turnstile_scene::MeshRange;
///
/// fn load(assets: &mut Assets) -> Result<MeshRange, GpuError> {
///     let shape = TextureShape::new(wgpu::TextureFormat::Rgba8UnormSrgb, 2, 2);
///     let tiles = assets.add_texture_array("tiles", shape)?;
///     let slate = assets.add_texture("slate", tiles, &[90; 16])?;
///     let material = assets.add_material("roofing", &[0.8_f32, 0.1], &[slate])?;
///
///     let corners = [[0.0_f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
///     let geometry = assets.add_geometry("gable", &corners, &[0, 1, 2])?;
///     let mesh = assets.add_mesh("gable", geometry, .., Some(material))?;
///     assets.locate(mesh) // For the scene's `MeshTable`.
/// }
/// ```
///
/// | Store | Refers to | Contents in | Checks |
/// |---|---|---|---|
/// | `Geometry` | | `Key::VERTICES`, `Key::INDICES` | Whole triangles, indices in range, the vertex's size |
/// | `Mesh` | A geometry, a material | | Whole triangles of that geometry |
/// | `Meshlets` | A mesh | `Key::ASSET_DATA` | Both kinds of index, and at most 256 vertices and triangles in each |
/// | `Clusters` | Meshlets | `Key::ASSET_DATA` | Ranges, finite spheres, and parents that are later and no finer |
/// | `Texture` | | Its array's key | The format, the size and the mip levels |
/// | `Material` | Textures | `Key::ASSET_DATA` | The parameters' size |
///
/// An asset costs its size on both sides, and each new texture a write for each mip level. Nothing moves
/// once it is placed, and arenas never shrink. A handle can be a `#[gpu]` field.
///
/// While the device has no memory for an asset, shaders see its record as vacant, and those of the assets
/// that refer to it. The others are sent. Remove it, and flushes succeed again.
pub struct Assets {
    pub(super) limits: wgpu::Limits,
    pub(super) features: wgpu::Features,
    pub(super) vertices: Arena,
    pub(super) indices: Arena,
    pub(super) data: Arena,
    pub(super) arrays: Vec<TextureArray>,
    /// The names of arrays, and of the user's buffers. They share one space of keys.
    names: Vec<&'static str>,
    stores: [Store; 6],
}

impl Assets {
    /// The WGSL structs of each store's [records](Key::records), with the layout of the
    /// [asset data](Key::ASSET_DATA).
    ///
    /// ```wgsl
    #[doc = include_str!("assets.wgsl")]
    /// ```
    pub const WGSL: &'static str = include_str!("assets.wgsl");

    pub(crate) fn new(device: &wgpu::Device) -> Self {
        Self {
            limits: device.limits(),
            features: device.features(),
            vertices: Arena::new(Key::VERTICES, 1),
            indices: Arena::new(Key::INDICES, 1),
            data: Arena::new(Key::ASSET_DATA, DATA_ALIGN),
            arrays: Vec::new(),
            names: Vec::new(),
            stores: StoreId::ALL.map(Store::new),
        }
    }

    /// Whether the asset lives.
    pub fn contains<A: Asset>(&self, handle: Handle<A>) -> bool {
        self.store(A::STORE).get(handle.index, handle.generation).is_some()
    }

    /// Removes an asset. Its room is used again once the GPU has finished every frame that was
    /// submitted before the next flush.
    ///
    /// # Errors
    /// If it is gone already, or another asset refers to it.
    pub fn remove<A: Asset>(&mut self, handle: Handle<A>) -> Result<(), GpuError> {
        let (live, _) = self.find(&"a removal", handle)?;
        if let Some(user) = (live.users > 0).then(|| self.user_of(A::STORE, handle.index)).flatten()
        {
            let subject = format!("the removal of {}", Named(A::STORE, &live.name));
            return Err(GpuError::refused(subject, format!("{user} uses it. Remove that first")));
        }
        if let Some(live) = self.stores[A::STORE as usize].remove(handle.index) {
            self.count_users(&live.uses, -1);
            live.claims.into_iter().for_each(|claim| self.release(claim));
        }
        Ok(())
    }

    fn user_of(&self, store: StoreId, index: u32) -> Option<Named<'_>> {
        StoreId::ALL.into_iter().find_map(|id| {
            let mut living = self.store(id).slots.iter().flat_map(|slot| &slot.live);
            living.find(|it| it.uses.contains(&(store, index))).map(|it| Named(id, &it.name))
        })
    }

    fn count_users(&mut self, used: &[(StoreId, u32)], change: isize) {
        for &(store, index) in used {
            if let Some(live) = &mut self.stores[store as usize].slots[index as usize].live {
                live.users = live.users.saturating_add_signed(change);
            }
        }
    }

    fn release(&mut self, claim: Claim) {
        match claim {
            Claim::Vertices(range) => self.vertices.release(range),
            Claim::Indices(range) => self.indices.release(range),
            Claim::Data(range) => self.data.release(range),
            Claim::Layer { array, layer } => self.arrays[array].release(layer),
        }
    }

    fn is_unsent(&self, claim: &Claim) -> bool {
        match claim {
            Claim::Vertices(range) => self.vertices.table.lacks(range),
            Claim::Indices(range) => self.indices.table.lacks(range),
            Claim::Data(range) => self.data.table.lacks(range),
            Claim::Layer { array, layer } => self.arrays[*array].lacks(*layer),
        }
    }

    /// For each store, the assets of which the GPU lacks a part, or something that they refer to.
    fn incomplete(&self) -> [Vec<u32>; 6] {
        let mut found: [Vec<u32>; 6] = Default::default();
        for id in USED_FIRST {
            for (slot, index) in self.store(id).slots.iter().zip(0..) {
                let is_found = |&(store, used): &(StoreId, u32)| {
                    found[store as usize].binary_search(&used).is_ok()
                };
                if let Some(Live { claims, uses, .. }) = &slot.live
                    && (claims.iter().any(|it| self.is_unsent(it)) || uses.iter().any(is_found))
                {
                    found[id as usize].push(index);
                }
            }
        }
        found
    }

    pub(super) fn store(&self, id: StoreId) -> &Store {
        &self.stores[id as usize]
    }

    /// The asset that `subject` refers to, and its record.
    pub(super) fn find<A: Asset>(
        &self,
        subject: &dyn fmt::Display,
        handle: Handle<A>,
    ) -> Result<(&Live, [u32; 5]), GpuError> {
        let store = self.store(A::STORE);
        match store.get(handle.index, handle.generation) {
            Some(live) => Ok((live, store.record(handle.index))),
            None => {
                let reason = format!("{handle:?} is gone, or was never here. Pass a living asset");
                Err(GpuError::refused(subject, reason))
            }
        }
    }

    /// Checks that a store can take one more record, before anything is claimed for it.
    pub(super) fn admit<'a>(&self, id: StoreId, name: &'a str) -> Result<Named<'a>, GpuError> {
        let store = self.store(id);
        let size = (u64::from(store.next_index()) + 1) * 4 * RECORD_WORDS as u64;
        let subject = format!("{} with `{name}`", store.records.key);
        GpuError::check_limit(&subject, size, buffer_limit(&self.limits))?;
        Ok(Named(id, name))
    }

    pub(super) fn put_data(&mut self, of: Named, words: &[u32]) -> Result<Range<u32>, GpuError> {
        let range = self.data.claim(&of, words.len(), DATA_ALIGN, &self.limits)?;
        self.data.table.write(range.start, bytemuck::cast_slice(words));
        Ok(range)
    }

    pub(super) fn insert<A: Asset>(
        &mut self,
        name: &str,
        claims: Vec<Claim>,
        uses: Vec<(StoreId, u32)>,
        record: [u32; 5],
    ) -> Handle<A> {
        self.count_users(&uses, 1);
        let live = Live { name: name.into(), claims, uses, users: 0 };
        let (index, generation) = self.stores[A::STORE as usize].insert(live, record);
        Handle { index, generation, kind: PhantomData }
    }

    pub(crate) fn take_name(&mut self, name: &'static str) -> Result<Key, GpuError> {
        if self.names.contains(&name) {
            let reason = "a buffer or a texture array has that name. Choose another";
            return Err(GpuError::refused(Key::named(name), reason));
        }
        self.names.push(name);
        Ok(Key::named(name))
    }

    pub(crate) fn free_name(&mut self, key: Key) {
        self.names.retain(|&name| Key::named(name) != key);
    }

    pub(crate) fn flush(&mut self, uploader: &mut Uploader) -> Result<(), GpuError> {
        self.allocators().for_each(|allocator| allocator.retire(&mut uploader.link));
        self.send(uploader)
    }

    fn allocators(&mut self) -> impl Iterator<Item = &mut Allocator> {
        let arenas = [&mut self.vertices, &mut self.indices, &mut self.data].into_iter();
        arenas.map(|it| &mut it.allocator).chain(self.arrays.iter_mut().map(|it| &mut it.layers))
    }

    pub(crate) fn send(&mut self, uploader: &mut Uploader) -> Result<(), GpuError> {
        let arenas = [&mut self.vertices, &mut self.indices, &mut self.data];
        let mut outcome = arenas.map(|arena| arena.send(uploader)).into_iter().collect();
        for array in &mut self.arrays {
            outcome = Result::and(outcome, array.send(uploader));
        }
        // After an error, no record goes out that points at what the GPU lacks.
        let withheld = if outcome.is_err() { self.incomplete() } else { Default::default() };
        let mut stores = USED_FIRST.into_iter().map(|id| id as usize);
        outcome.and(stores.try_for_each(|id| self.stores[id].send(&withheld[id], uploader)))
    }

    pub(crate) fn move_to(&mut self, device: &wgpu::Device) {
        (self.limits, self.features) = (device.limits(), device.features());
        self.allocators().for_each(Allocator::forget_device);
    }

    /// All that a store keeps on the GPU.
    fn parts(&self, id: StoreId) -> (Vec<&Table>, &[TextureArray]) {
        let mut tables = vec![&self.store(id).records];
        match id {
            StoreId::Geometry => tables.extend([&self.vertices.table, &self.indices.table]),
            StoreId::Meshlets | StoreId::Clusters | StoreId::Material => {
                tables.push(&self.data.table);
            }
            StoreId::Mesh => {}
            StoreId::Texture => return (tables, &self.arrays),
        }
        (tables, &[])
    }

    pub(crate) fn verify<A: Asset>(&self, uploader: &mut Uploader) -> Result<(), GpuError> {
        let (tables, arrays) = self.parts(A::STORE);
        tables.iter().try_for_each(|table| table.verify(uploader))?;
        arrays.iter().try_for_each(|array| array.verify(uploader))
    }

    pub(crate) fn keys<A: Asset>(&self) -> Vec<Key> {
        let (tables, arrays) = self.parts(A::STORE);
        tables.iter().map(|table| table.key).chain(arrays.iter().map(|array| array.key)).collect()
    }
}

impl fmt::Debug for Assets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let living = |id| self.store(id).slots.iter().filter(|slot| slot.live.is_some()).count();
        f.debug_map().entries(StoreId::ALL.map(|id| (id.noun(), living(id)))).finish()
    }
}
