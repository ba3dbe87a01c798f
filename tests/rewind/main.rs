//! Snapshots, histories and partial restores.

#![cfg(feature = "derive")]

mod costs;
mod exact;
mod faults;
mod game;
mod mirrors;
mod parts;
#[allow(dead_code, unused_imports)]
#[path = "../behaviour/support.rs"]
mod support;
