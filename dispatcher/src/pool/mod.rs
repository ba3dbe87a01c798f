//! How a run borrows threads from a rayon pool.
//!
//! A run calls workers by giving jobs to the pool, and waits only for those that came. None of these may
//! stall it:
//!
//! - If the caller is a worker, it runs the pool's jobs while it has no system to run, and looks for
//!   more every 100 µs.
//! - A worker that waits inside a system, or inside part of a `par_join`, starts no system. It passes
//!   the call on to the other workers, and answers it once it is free.
//! - A worker with a long job takes no calls. Each thread leaves at most 256 queued for it.
//! - For a system that stays on the calling thread, the planner halts once the earlier systems have
//!   ended. The caller runs it under its own ticket, outside the pool. That is no exclusive step, so the
//!   frame stays inside the gate.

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
