//! What the library does, seen from outside. It is one binary, since linking is the slow part.

#![cfg(feature = "derive")]

mod changes;
mod commands;
mod custom_params;
mod dispatcher;
mod events;
mod faults;
mod groups;
mod in_order;
mod insight;
mod joins;
mod model;
#[cfg(feature = "parallel")]
mod overlap;
mod pages;
#[cfg(feature = "parallel")]
mod par_joins;
mod placement;
mod probe;
#[cfg(feature = "parallel")]
mod repeatable;
mod samples;
mod schedules;
mod spans;
mod storages;
mod support;
mod unwinding;
