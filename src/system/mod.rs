//! Systems that are plain functions.

mod function;
mod param;
mod two_stage;

pub(crate) use self::function::{Function, run_once};
pub use self::{
    function::{Outcome, SystemFn},
    param::{Local, Moment, Param, Survey},
    two_stage::{Ask, Desk, Request, TwoStageSystem, two_stage},
};
