//! Ticket queues, and the planner that runs systems by them.
//!
//! This crate knows of resources and systems, and nothing of entities or components. Use it through
//! `turnstile-ecs`, which re-exports it.

// Each module imports only from those before it here:
// threading, sync, tickets, frame_world, steps, insight, pool, workers, shared, planner, declared.

#![deny(unsafe_code)]

mod declared;
mod frame_world;
mod insight;
#[cfg(all(test, turnstile_model, feature = "parallel"))]
mod model;
mod planner;
#[cfg(feature = "parallel")]
mod pool;
#[cfg(feature = "parallel")]
mod shared;
mod steps;
#[cfg(feature = "parallel")]
#[cfg_attr(all(test, turnstile_model), path = "model/sync.rs")]
mod sync;
mod threading;
mod tickets;
mod workers;

#[cfg(feature = "parallel")]
pub use self::{
    declared::AsyncDispatcher,
    shared::{ExclusiveTicket, ExclusiveTurn, SharedWorld, Ticket, TicketError, Turn},
};
pub use self::{
    declared::{
        BatchController, Dispatcher, DispatcherBuilder, MultiDispatchController, MultiDispatcher,
        SendDispatcher,
    },
    insight::{Edge, Graph, GraphNode, Profile, SystemProfile},
    steps::Cause,
    steps::SystemRun,
    threading::{MaybeSend, MaybeSync},
};

/// What `turnstile-ecs` builds on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "parallel")]
    pub use crate::pool::in_pool_for_joins;
    pub use crate::{
        declared::{declared_access, run_declared, system_name},
        frame_world::FrameWorld,
        planner::{Plan, blame, fetching, watcher, with_watcher, without_systems},
        steps::{Flow, Step, TwoStage, Work},
        tickets::{Access, Slot, distinct_names, learn_names, short_name},
        workers::Workers,
    };
    #[cfg(feature = "parallel")]
    pub use crate::{shared::FrameTurn, tickets::WorldQueues};
}
