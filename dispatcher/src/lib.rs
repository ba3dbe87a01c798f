//! Ticket queues, and the planner that runs systems by them.
//!
//! This crate knows of resources and systems, and nothing of entities or components. Use it through
//! `turnstile-ecs`, which re-exports it.

#![deny(unsafe_code)]

mod declared;
mod insight;
#[cfg(all(test, turnstile_model, feature = "parallel"))]
mod model;
mod planner;
#[cfg(feature = "parallel")]
mod shared;
#[cfg(feature = "parallel")]
#[cfg_attr(all(test, turnstile_model), path = "model/sync.rs")]
mod sync;
mod threading;
mod tickets;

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
    insight::{Cause, Edge, Graph, GraphNode, Profile, SystemProfile},
    threading::{MaybeSend, MaybeSync},
};

/// What `turnstile-ecs` builds on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        declared::{declared_access, system_name},
        planner::{Flow, Plan, Step, TwoStage, Venue, Work},
        tickets::{Access, Slot, learn_names, short_name},
    };
    #[cfg(feature = "parallel")]
    pub use crate::{shared::FrameTurn, tickets::WorldQueues};
}
