//! The planner, through the interface that `turnstile-ecs` uses.

mod messages;
mod order;
#[cfg(feature = "parallel")]
mod pools;
#[cfg(feature = "parallel")]
mod precedence;
mod steps;
mod support;
