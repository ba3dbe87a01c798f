//! The planner, through the interface that `turnstile-ecs` uses.

mod messages;
mod order;
#[cfg(feature = "parallel")]
mod pools;
mod steps;
mod support;
