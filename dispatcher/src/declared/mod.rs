//! The dispatcher of the specs API, whose systems declare their data in their types.

#[cfg(feature = "parallel")]
mod background;
mod batch;
mod builder;
mod dispatcher;
mod order;
mod sendable;
mod system;
#[cfg(feature = "parallel")]
mod venue;

#[cfg(feature = "parallel")]
pub use self::background::AsyncDispatcher;
pub use self::{
    batch::{BatchController, MultiDispatchController, MultiDispatcher},
    builder::DispatcherBuilder,
    dispatcher::Dispatcher,
    sendable::SendDispatcher,
    system::{declared_access, run_declared, system_name},
};
