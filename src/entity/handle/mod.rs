//! Handles, and the values that hold them.

mod entity;
mod mapping;
pub mod probing;
mod sensing;
mod slots;

pub(crate) use self::mapping::map_erased;
pub use self::{
    entity::{Entity, Generation},
    mapping::{LinkedMapping, MapEntities, MapHandles},
};
