//! Systems that are plain functions.

mod callback;
mod function;
mod memo;
mod notice;
mod param;
mod per_world;
mod read_only;
mod scope;
mod two_stage;

#[cfg(feature = "save")]
pub(crate) use self::memo::CoverageInSaves;
pub use self::{
    callback::{Callback, Place, Uses},
    function::{Outcome, SystemFn},
    memo::{Recording, Replay},
    notice::Notice,
    param::{Local, Param},
    per_world::{Stash, SystemState},
    read_only::{OnlyReads, OutputResource, ReadOnlyFn, ReadOnlyParam},
    scope::Scope,
    two_stage::{Ask, Desk, Request, TwoStageSystem, two_stage},
};
pub(crate) use self::{
    function::{Function, run_once},
    memo::{Keeper, Memo, local_id},
    notice::{OldValues, Payload, Topic},
    param::Unordered,
};
