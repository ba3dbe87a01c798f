//! How a run borrows threads from a rayon pool.

mod backlog;
mod calls;
mod for_joins;
mod loan;
mod occupied;

pub(crate) use self::{
    calls::{Call, Caller, Calls},
    for_joins::with_pool_for_joins,
    occupied::{is_occupied, must_not_wait},
};
pub use self::{for_joins::in_pool_for_joins, occupied::without_systems};
