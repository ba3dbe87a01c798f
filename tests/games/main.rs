//! Hooks, observers, relations, hierarchies, prefabs and states.

#![cfg(feature = "derive")]

#[cfg(feature = "save")]
mod arrival;
mod deletion;
mod dormancy;
mod hierarchies;
mod hooks;
mod log;
mod mapping;
mod model;
mod observers;
mod options;
mod prefabs;
mod propagation;
mod relations;
mod requirements;
#[cfg(feature = "serde")]
mod saves;
mod states;
#[allow(dead_code)]
#[path = "../behaviour/support.rs"]
mod support;
#[cfg(feature = "parallel")]
mod threads;
mod tools;
#[cfg(feature = "save")]
mod view;
