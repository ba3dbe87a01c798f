//! The one registry: which buffer or texture array each key stands for.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use wgpu::{BindingResource, Buffer, BufferUsages, Texture, TextureView};

use crate::{
    device::{Link, buffer_limit},
    error::GpuError,
    key::{Key, Kind},
};

/// One count for the process, so that no version recurs after a rebuild or in another registry.
static VERSIONS: AtomicU64 = AtomicU64::new(0);

enum Resource {
    Buffer(Buffer),
    Textures(Texture, TextureView),
}

struct Entry {
    resource: Resource,
    version: u64,
}

#[derive(Default)]
pub(crate) struct Registry(BTreeMap<Key, Entry>);

impl Registry {
    pub(crate) fn has(&self, key: Key) -> bool {
        self.0.contains_key(&key)
    }

    pub(crate) fn version(&self, key: Key) -> Option<u64> {
        self.0.get(&key).map(|entry| entry.version)
    }

    pub(crate) fn remove(&mut self, key: Key) {
        self.0.remove(&key);
    }

    pub(crate) fn buffer(&self, key: Key) -> Result<&Buffer, GpuError> {
        self.find(key, |resource| match resource {
            Resource::Buffer(buffer) => Some(buffer),
            Resource::Textures(..) => None,
        })
    }

    pub(crate) fn textures(&self, key: Key) -> Result<(&Texture, &TextureView), GpuError> {
        self.find(key, |resource| match resource {
            Resource::Buffer(_) => None,
            Resource::Textures(texture, view) => Some((texture, view)),
        })
    }

    pub(crate) fn binding(&self, key: Key) -> Result<BindingResource<'_>, GpuError> {
        self.find(key, |resource| match resource {
            Resource::Buffer(buffer) => Some(buffer.as_entire_binding()),
            Resource::Textures(_, view) => Some(BindingResource::TextureView(view)),
        })
    }

    fn find<'a, R>(
        &'a self,
        key: Key,
        pick: impl Fn(&'a Resource) -> Option<R>,
    ) -> Result<R, GpuError> {
        self.0.get(&key).and_then(|entry| pick(&entry.resource)).ok_or_else(|| {
            let alike = self.0.iter().filter(|(_, entry)| pick(&entry.resource).is_some());
            GpuError::UnknownKey { key, known: alike.map(|(&key, _)| key).collect() }
        })
    }

    pub(crate) fn put_textures(&mut self, key: Key, texture: Texture, view: TextureView) {
        self.put(key, Resource::Textures(texture, view));
    }

    fn put(&mut self, key: Key, resource: Resource) {
        self.0.insert(key, Entry { resource, version: VERSIONS.fetch_add(1, Relaxed) });
    }

    /// The key's buffer, grown to so many rows or more, with its contents and then zeros.
    pub(crate) fn reserve(
        &mut self,
        link: &mut Link,
        key: Key,
        rows: u64,
        row_bytes: u64,
    ) -> Result<Buffer, GpuError> {
        // An empty buffer cannot be bound.
        let needed = rows.max(1).saturating_mul(row_bytes);
        let old = if self.has(key) { Some(self.buffer(key)?) } else { None };
        if let Some(old) = old.filter(|old| old.size() >= needed) {
            return Ok(old.clone());
        }
        let limit = buffer_limit(&link.limits);
        GpuError::check_limit(&key, needed, limit)?;
        let (usage, uniform_limit) =
            (usage(key) & link.usages, link.limits.max_uniform_buffer_binding_size);
        // Spare room must not be what keeps it from being bound as uniforms.
        let is_uniform = usage.contains(BufferUsages::UNIFORM) && needed <= uniform_limit;
        let most = if is_uniform { limit.1.min(uniform_limit) } else { limit.1 };
        let doubled = old.map_or(0, |old| 2 * old.size()).min(most) / row_bytes * row_bytes;
        let new = match link.create_buffer(&key, needed.max(doubled), usage) {
            Err(GpuError::OutOfMemory { .. }) if doubled > needed => {
                link.create_buffer(&key, needed, usage)
            }
            outcome => outcome,
        }?;
        if let Some(old) = old {
            link.record().copy_buffer_to_buffer(old, 0, &new, 0, old.size());
            // Or the copy would land after the writes that follow, and undo them.
            link.submit()?;
        }
        self.put(key, Resource::Buffer(new.clone()));
        Ok(new)
    }
}

fn usage(key: Key) -> BufferUsages {
    let role = match key.0 {
        Kind::Indices => BufferUsages::INDEX,
        Kind::Draws(_) | Kind::DrawCount(_) => BufferUsages::INDIRECT,
        Kind::Named(_) => BufferUsages::VERTEX | BufferUsages::INDIRECT | BufferUsages::UNIFORM,
        _ => BufferUsages::VERTEX,
    };
    role | BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST
}
