//! Saving and loading, of good files and bad.

#![cfg(all(feature = "serde", feature = "derive"))]

mod bad_files;
mod blank;
mod causes;
mod conversions;
mod fixtures;
mod fuzz;
mod game;
mod limits;
mod logged;
mod markers;
#[allow(dead_code)]
#[path = "../common/messages.rs"]
mod messages;
