//! The user's device, and every call that is made to it.

mod compute;
mod link;
mod read_back;

pub use self::link::Transfers;
pub(crate) use self::{
    compute::Kernels,
    link::{Link, buffer_limit},
};
