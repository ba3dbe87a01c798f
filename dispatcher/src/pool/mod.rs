//! How a run borrows threads from a rayon pool.

mod calls;
mod loan;
mod occupied;

pub use self::occupied::without_systems;
pub(crate) use self::{
    calls::{Call, Caller, Calls},
    occupied::{is_occupied, must_not_wait},
};
