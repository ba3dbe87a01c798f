//! Snapshots, histories, partial restores, checksums and the replay check.

#![cfg(feature = "derive")]

mod checksums;
mod costs;
mod exact;
mod faults;
mod game;
mod mirrors;
mod onlookers;
mod parts;
mod past;
mod replays;
#[allow(dead_code, unused_imports)]
#[path = "../behaviour/support.rs"]
mod support;
mod sync_test;
mod traces;
