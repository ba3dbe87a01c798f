#![doc = include_str!("../README.md")]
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
    device::Traffic,
    error::GpuError,
    gpu::Gpu,
    key::Key,
    mirror::{Mirrored, ShaderField, mirrored, mirrored_as},
};
