//! What a plan is made of.

mod cause;
#[cfg(feature = "parallel")]
mod cost;
mod rules;
mod step;
mod work;

#[cfg(feature = "parallel")]
pub(crate) use self::cost::WORTH_A_WORKER;
pub(crate) use self::rules::{Wait, rule_waits};
pub use self::{
    cause::Cause,
    step::{Step, SystemRun},
    work::{Flow, TwoStage, Work},
};
