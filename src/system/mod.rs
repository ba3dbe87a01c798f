//! Systems, which are plain functions, and their parameters.

pub(crate) mod commands;
pub mod custom;
mod function;
mod memo;
pub(crate) mod non_send;
mod notice;
mod param;
mod parts;
mod per_world;
pub(crate) mod read_only;
pub(crate) mod tracer;
mod two_stage;

#[cfg(feature = "parallel")]
pub use self::commands::ParCommands;
pub use self::{
    commands::{Commands, Spawned, ViewCommands},
    function::{Outcome, SystemFn},
    non_send::{NonSend, NonSendMut},
    param::{Local, Param},
    per_world::SystemState,
    read_only::{OutputResource, ReadOnlyFn, ReadOnlyParam},
    tracer::{Actor, trace, trace_within},
    two_stage::{Ask, Desk, Request, TwoStageSystem, two_stage},
};
pub(crate) use self::{
    custom::Scope,
    function::{Function, run_once},
    memo::{Keeper, Memo, local_id},
    memo::{Recording, Replay},
    notice::Notice,
    notice::{Look, OldValues, Payload, Topic},
    param::Unordered,
    parts::HasParts,
    read_only::OnlyReads,
    tracer::report_to_trace,
};
pub use shred::{Read, ReadExpect, Write, WriteExpect};
#[cfg(feature = "derive")]
pub use turnstile_derive::Param;
