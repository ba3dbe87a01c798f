//! Keeps a Turnstile world's components on your own [`wgpu`] device, and sends only the rows that changed.
//!
//! | To | Start at |
//! |---|---|
//! | Say what is mirrored | [`Mirrored`](trait@Mirrored), [`mirrored`], [`mirrored_as`], [`ShaderField`] |
//! | Send it, and know the costs and faults | [`Gpu`], [`Gpu::flush`] |
//! | Bind it | [`Key`], [`Bindings`] |
//! | Keep buffers of your own | [`Gpu::write_buffer`], [`Gpu::reserve_buffer`], [`Gpu::add_cell_buffer`], [`Gpu::remove_buffer`] |
//! | Store meshes, textures and materials | [`Assets`] |
//! | Cull and draw | [`Gpu::upload_draws`], [`Gpu::cull`], [`Gpu::draw`] |
//!
//! It needs compute shaders, so it does not work on WebGL, and it is not for browsers. Its tests run on Mesa's software
//! Vulkan and OpenGL.

#![forbid(unsafe_code)]

mod assets;
mod bindings;
mod cells;
mod device;
mod draw;
mod error;
mod gpu;
mod key;
mod mirror;
mod own_buffers;
mod registry;
mod upload;

#[cfg(doctest)]
mod doctests;

pub use turnstile_derive::Mirrored;
pub use {bytemuck, wgpu};

#[doc(hidden)]
pub use self::mirror::generated;
pub use self::{
    assets::{
        Asset, Assets, Cluster, Clusters, Geometry, Handle, Material, Mesh, Meshlets, Texture,
        TextureShape,
    },
    bindings::Bindings,
    device::Transfers,
    error::GpuError,
    gpu::Gpu,
    key::Key,
    mirror::{Mirrored, ShaderField, mirrored, mirrored_as},
};
