//! The asset stores.

mod geometry;
mod handle;
mod materials;
mod meshlets;
mod store;
mod stores;
mod texture_array;
mod textures;

pub use self::{
    handle::{Asset, Clusters, Geometry, Handle, Material, Mesh, Meshlets, Texture},
    meshlets::Cluster,
    stores::Assets,
    texture_array::TextureShape,
};
