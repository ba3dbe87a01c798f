//! Handles, and the values that hold them.

mod entity;
mod mapping;

pub use self::{
    entity::{Entity, Generation},
    mapping::{Field, HasNoHandles, Keys, MapEntities},
};
