//! The one planner, which runs dispatchers and schedules alike.

mod blame;
#[cfg(feature = "parallel")]
mod cost;
#[cfg(feature = "parallel")]
mod frame;
#[cfg(feature = "parallel")]
mod parallel;
mod plan;
#[cfg(feature = "parallel")]
mod progress;
mod step;
mod work;

pub use self::{
    plan::Plan,
    step::Step,
    work::{Flow, TwoStage, Venue, Work},
};
