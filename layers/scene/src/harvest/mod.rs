//! Harvest: what each camera draws, as instance lists and indirect draws.

mod camera;
mod draw_list;
mod error;
mod table;

pub use self::{
    camera::Camera,
    draw_list::{Bucket, DrawIndexedIndirect, DrawList},
    error::HarvestError,
    table::{Detail, MeshClass, MeshRange, MeshTable},
};
