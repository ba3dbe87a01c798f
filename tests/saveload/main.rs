//! Saving and loading, of good files and bad.

#![cfg(all(feature = "serde", feature = "derive"))]

mod bad_files;
mod conversions;
mod fixtures;
mod fuzz;
mod game;
mod limits;
mod markers;
