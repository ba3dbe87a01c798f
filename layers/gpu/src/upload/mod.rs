//! How rows reach a buffer, and how a buffer is shared out.

mod allocator;
mod arena;
mod plan;
mod table;
mod uploader;

pub(crate) use self::{
    allocator::Allocator, arena::Arena, plan::push_span, table::Table, uploader::Uploader,
};
