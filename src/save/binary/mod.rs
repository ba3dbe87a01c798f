//! The binary layout: a list of parts, each of which is postcard whatever the format around it.
//!
//! ```text
//! entities    the living, the dormant and the dead, and a whole world's progress
//! allocator   advice, or nothing
//! known       the types that the writer knew and has no value of
//! head        one type's name, version and shape              \ for each type
//! run ...     how many values, their form, and their bytes    /
//! ```
//!
//! A run is plain if it can be: postcard, with a digest and a layout. A reader tries its own type on
//! the bytes, and the digest tells whether that was right. If not, it goes by the layout's names.
//!
//! Format 1 has no `known`, and a type's values follow its head in one part, as bare postcard.

mod blocks;
mod entities;
mod format_1;
mod read;
mod write;

pub(super) use self::{
    blocks::{Bytes, append},
    format_1::{ReadPacked, WithBytes},
};
