//! Indexes, pairs and shared values.

#![cfg(feature = "derive")]

mod costs;
mod faults;
mod game;
mod indexes;
mod pairs;
mod shared;
#[allow(dead_code)]
#[path = "../behaviour/support.rs"]
mod support;
#[cfg(feature = "parallel")]
mod threads;
mod writes;
