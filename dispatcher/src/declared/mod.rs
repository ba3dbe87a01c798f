//! The dispatcher of the specs API, whose systems declare their data in their types.

#[cfg(feature = "parallel")]
mod background;
mod batch;
mod builder;
mod dispatcher;
mod member;
mod order;
mod sendable;

#[cfg(feature = "parallel")]
pub use self::background::AsyncDispatcher;
#[cfg(feature = "parallel")]
pub(crate) use self::member::data_access;
pub use self::{
    batch::{BatchController, MultiDispatchController, MultiDispatcher},
    builder::DispatcherBuilder,
    dispatcher::Dispatcher,
    member::{declared_access, system_name},
    sendable::SendDispatcher,
};
