//! The inspector of the Turnstile ECS: look into a running game from a browser, go back in time, and
//! see which system changed a value.
//!
//! | To | Start at |
//! |---|---|
//! | Add it to a game | [`Inspector`] |
//! | Put it around a frame of your own | [`Game`] |
//! | Replay a match in a test, or explain a desync | [`Recording`] |
//! | Call it from a script or a test | [`Inspector::call`], [`Caller`] |
//!
//! # Threads
//!
//! ```text
//! a connection ──> protocol ──┬──> the game's thread     the present and edits, between two frames
//!                             ├──> the history           snapshots, which any thread can read
//!                             └──> the twin's thread     a second copy of the game: the past and replays
//! ```

#![forbid(unsafe_code)]

mod errands;
mod fault;
mod fields;
mod game;
mod history;
mod http;
mod inputs;
mod inspector;
mod protocol;
mod recording;
mod runner;
mod service;
mod target;
mod twin;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

pub use self::{
    game::Game,
    inspector::Inspector,
    protocol::Caller,
    recording::{Desync, Recording, RecordingError},
};
