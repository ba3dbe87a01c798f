//! The world's rows on the GPU.

mod column;
mod declare;
mod field;
mod follow;
pub mod generated;

pub use self::{
    declare::{Mirrored, mirrored, mirrored_as},
    field::ShaderField,
};
pub(crate) use self::{field::handle_field, follow::Mirror};
