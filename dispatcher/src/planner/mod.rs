//! The one planner, which runs dispatchers and schedules alike.
//!
//! A *run* takes a range of a plan's steps from its start to its end, or to a checkpoint that halts.

mod blame;
#[cfg(feature = "parallel")]
mod by_tickets;
#[cfg(feature = "parallel")]
mod links;
#[cfg(feature = "parallel")]
mod parallel;
mod plan;
#[cfg(feature = "parallel")]
mod progress;
#[cfg(feature = "parallel")]
mod ready;
#[cfg(not(feature = "parallel"))]
mod sequential;
mod watch;

#[cfg(not(feature = "parallel"))]
pub use self::sequential::without_systems;
pub use self::{
    blame::{blame, fetching},
    plan::Plan,
    watch::{watcher, with_watcher},
};
#[cfg(feature = "parallel")]
pub use crate::pool::without_systems;
