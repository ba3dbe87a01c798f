//! A texture array that grows, and its source.

use std::{collections::BTreeSet, fmt::Display};

use wgpu::{Backend, Extent3d, TextureFormat, TextureUsages};

use crate::{
    device::Link,
    error::{GpuError, require},
    key::Key,
    registry::Registry,
    upload::{Allocator, Uploader},
};

const USAGE: TextureUsages =
    TextureUsages::TEXTURE_BINDING.union(TextureUsages::COPY_DST).union(TextureUsages::COPY_SRC);

/// What the textures of one array have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextureShape {
    /// A colour format, which may be a compressed one.
    pub format: TextureFormat,
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// How many there are, counting the full size.
    pub mip_levels: u32,
}

/// One mip level of one layer.
struct Level {
    number: u32,
    size: Extent3d,
    row_bytes: u32,
    rows: u32,
}

impl Level {
    fn bytes(&self) -> u64 {
        u64::from(self.row_bytes) * u64::from(self.rows)
    }

    fn within<'a>(&self, texture: &'a wgpu::Texture, layer: u32) -> wgpu::TexelCopyTextureInfo<'a> {
        let origin = wgpu::Origin3d { x: 0, y: 0, z: layer };
        wgpu::TexelCopyTextureInfo { mip_level: self.number, origin, ..texture.as_image_copy() }
    }
}

fn rows_apart(bytes: u32) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(bytes), rows_per_image: None }
}

impl TextureShape {
    /// A shape with one mip level.
    pub fn new(format: TextureFormat, width: u32, height: u32) -> Self {
        Self { format, width, height, mip_levels: 1 }
    }

    /// The same with so many mip levels.
    #[must_use]
    pub fn with_mip_levels(self, mip_levels: u32) -> Self {
        Self { mip_levels, ..self }
    }

    pub(super) fn check(
        self,
        key: Key,
        layers: u32,
        limits: &wgpu::Limits,
        features: wgpu::Features,
    ) -> Result<(), GpuError> {
        let Self { format, width, height, mip_levels } = self;
        let missing = format.required_features() - features;
        if !missing.is_empty() {
            let subject = format!("the format {format:?} of {key}");
            return Err(GpuError::MissingFeatures { subject, features: missing });
        }
        require!(
            format.has_color_aspect()
                && !format.is_multi_planar_format()
                && format.guaranteed_format_features(features).allowed_usages.contains(USAGE),
            key,
            "{format:?} cannot be both uploaded and sampled. Choose a colour format"
        );
        let (across, down) = format.block_dimensions();
        require!(
            width > 0 && height > 0 && width % across == 0 && height % down == 0,
            key,
            "it is {width} by {height}. Give a positive multiple of {across} by {down}"
        );
        let most = width.max(height).ilog2() + 1;
        require!(
            (1..=most).contains(&mip_levels),
            key,
            "it has {mip_levels} mip levels. Give 1 to {most}"
        );
        let side = ("max_texture_dimension_2d", limits.max_texture_dimension_2d.into());
        GpuError::check_limit(&key, width.max(height).into(), side)?;
        GpuError::check_limit(&key, layers.into(), layer_limit(limits))
    }

    fn levels(self) -> impl Iterator<Item = Level> {
        let Self { format, width, height, mip_levels } = self;
        let (across, down) = format.block_dimensions();
        (0..mip_levels).map(move |number| {
            let size = Extent3d { width, height, depth_or_array_layers: 1 };
            let size =
                size.mip_level_size(number, wgpu::TextureDimension::D2).physical_size(format);
            let row_bytes = size.width / across * format.block_copy_size(None).unwrap_or(0);
            Level { number, size, row_bytes, rows: size.height / down }
        })
    }

    pub(super) fn bytes(self) -> u64 {
        self.levels().map(|level| level.bytes()).sum()
    }

    /// Each level with its part of a texture's texels.
    fn split(self, mut texels: &[u8]) -> impl Iterator<Item = (Level, &[u8])> {
        self.levels().map_while(move |level| {
            let part = texels.split_off(..level.bytes() as usize)?;
            Some((level, part))
        })
    }
}

fn layer_limit(limits: &wgpu::Limits) -> (&'static str, u64) {
    ("max_texture_array_layers", limits.max_texture_array_layers.into())
}

pub(super) struct TextureArray {
    pub(super) key: Key,
    pub(super) shape: TextureShape,
    pub(super) layers: Allocator,
    /// By layer. A vacant one is empty.
    sources: Vec<Box<[u8]>>,
    dirty: BTreeSet<u32>,
    layers_on_gpu: u32,
}

impl TextureArray {
    pub(super) fn new(key: Key, shape: TextureShape) -> Self {
        let (layers, sources, dirty, layers_on_gpu) = Default::default();
        Self { key, shape, layers, sources, dirty, layers_on_gpu }
    }

    pub(super) fn add(
        &mut self,
        owner: &dyn Display,
        texels: &[u8],
        limits: &wgpu::Limits,
    ) -> Result<u32, GpuError> {
        let (limit_name, limit) = layer_limit(limits);
        let layers = self.layers.allocate(1, 1, limit).map_err(|size| {
            let subject = format!("{} with {owner}", self.key);
            GpuError::Limit { subject, size, limit, limit_name }
        })?;
        self.sources.resize(self.sources.len().max(layers.end as usize), Box::default());
        self.sources[layers.start as usize] = texels.into();
        self.dirty.insert(layers.start);
        Ok(layers.start)
    }

    /// A layer that the GPU never had is free at once, so the array need not grow for what is gone.
    pub(super) fn release(&mut self, layer: u32) {
        self.sources[layer as usize] = Box::default();
        self.dirty.remove(&layer);
        while self.sources.pop_if(|source| source.is_empty()).is_some() {}
        match layer < self.layers_on_gpu {
            true => self.layers.release(layer..layer + 1),
            false => self.layers.free(layer..layer + 1),
        }
    }

    pub(super) fn lacks(&self, layer: u32) -> bool {
        self.dirty.contains(&layer)
    }

    fn mark_all(&mut self) {
        let in_use = (0..).zip(&self.sources).filter(|(_, source)| !source.is_empty());
        self.dirty = in_use.map(|(layer, _)| layer).collect();
    }

    /// If the array cannot grow, the layers that fit are still sent.
    pub(super) fn send(&mut self, uploader: &mut Uploader) -> Result<(), GpuError> {
        let (Uploader { link, registry, .. }, key) = (uploader, self.key);
        let old = registry.textures(key).ok().map(|(texture, _)| texture.clone());
        self.layers_on_gpu = old.as_ref().map_or(0, wgpu::Texture::depth_or_array_layers);
        let fits = old.is_some() && self.sources.len() <= self.layers_on_gpu as usize;
        let grown = if fits { Ok(()) } else { self.grow(link, registry, old) };
        grown.and(self.write_layers(link, registry))
    }

    fn write_layers(&mut self, link: &mut Link, registry: &Registry) -> Result<(), GpuError> {
        if self.dirty.first().is_none_or(|&first| first >= self.layers_on_gpu) {
            return Ok(());
        }
        let (texture, _) = registry.textures(self.key)?;
        for &layer in self.dirty.range(..self.layers_on_gpu) {
            for (level, texels) in self.shape.split(&self.sources[layer as usize]) {
                let (place, layout) = (level.within(texture, layer), rows_apart(level.row_bytes));
                link.call(&self.key, level.bytes(), |_, queue| {
                    queue.write_texture(place, texels, layout, level.size);
                })?;
                link.note_sent(level.bytes());
            }
        }
        link.check_alive().map(|()| self.dirty.retain(|&layer| layer >= self.layers_on_gpu))
    }

    fn grow(
        &mut self,
        link: &mut Link,
        registry: &mut Registry,
        old: Option<wgpu::Texture>,
    ) -> Result<(), GpuError> {
        if old.is_none() {
            self.mark_all();
        }
        let (needed, most) = (self.sources.len() as u32, link.limits.max_texture_array_layers);
        self.shape.check(self.key, needed.max(1), &link.limits, link.device.features())?;
        // OpenGL takes a texture of one layer for no array.
        let [least, roomy] = [needed, needed.next_power_of_two()].map(|it| it.max(2).min(most));
        let (texture, view) = match self.create(link, roomy) {
            Err(GpuError::OutOfMemory { .. }) if roomy > least => self.create(link, least),
            outcome => outcome,
        }?;
        match old {
            // OpenGL copies through a framebuffer, which silently drops or converts many formats.
            Some(old) if link.backend != Backend::Gl => {
                for level in self.shape.levels() {
                    let depth_or_array_layers = old.depth_or_array_layers();
                    let size = Extent3d { depth_or_array_layers, ..level.size };
                    let (from, to) = (level.within(&old, 0), level.within(&texture, 0));
                    link.record().copy_texture_to_texture(from, to, size);
                }
                // Or the copy would land after the writes that follow, and undo them.
                link.submit()?;
            }
            _ => self.mark_all(),
        }
        self.layers_on_gpu = texture.depth_or_array_layers();
        registry.put_textures(self.key, texture, view);
        Ok(())
    }

    fn create(
        &self,
        link: &mut Link,
        layers: u32,
    ) -> Result<(wgpu::Texture, wgpu::TextureView), GpuError> {
        let TextureShape { format, width, height, mip_levels } = self.shape;
        let (label, dimension) = (self.key.to_string(), Some(wgpu::TextureViewDimension::D2Array));
        let size = self.shape.bytes() * u64::from(layers);
        let created = link.call(&self.key, size, |device, _| {
            let texture = device.create_texture(&wgpu::TextureDescriptor {
                label: Some(&label),
                size: Extent3d { width, height, depth_or_array_layers: layers },
                mip_level_count: mip_levels,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: USAGE,
                view_formats: &[],
                texture_binding_view_dimension: dimension,
            });
            let view = wgpu::TextureViewDescriptor { dimension, ..Default::default() };
            (texture.clone(), texture.create_view(&view))
        })?;
        link.check_alive().map(|()| created)
    }

    pub(super) fn verify(&self, uploader: &mut Uploader) -> Result<(), GpuError> {
        let (format, link) = (self.shape.format, &uploader.link);
        let usages = format.guaranteed_format_features(link.device.features()).allowed_usages;
        require!(
            link.backend != Backend::Gl || usages.contains(TextureUsages::RENDER_ATTACHMENT),
            format!("verifying {}", self.key),
            "OpenGL cannot read {format:?} back. Verify it on another backend"
        );
        let (texture, _) = uploader.registry.textures(self.key)?;
        for (source, layer) in self.sources.iter().zip(0..) {
            let mut offset = u64::from(layer) * self.shape.bytes();
            for (level, texels) in self.shape.split(source) {
                let pitch = level.row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
                let size = u64::from(pitch) * u64::from(level.rows);
                let found = uploader.link.read_back(&self.key, size, |encoder, buffer| {
                    let landing = wgpu::TexelCopyBufferInfo { buffer, layout: rows_apart(pitch) };
                    encoder.copy_texture_to_buffer(
                        level.within(texture, layer),
                        landing,
                        level.size,
                    );
                })?;
                let found =
                    found.chunks(pitch as usize).flat_map(|it| &it[..level.row_bytes as usize]);
                if let Some(position) = found.zip(texels).position(|(found, texel)| found != texel)
                {
                    return Err(GpuError::Differs {
                        key: self.key,
                        offset: offset + position as u64,
                    });
                }
                offset += level.bytes();
            }
        }
        Ok(())
    }
}
