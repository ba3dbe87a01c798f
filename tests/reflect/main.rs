//! Reflection by name, and component types that are defined at run time.

#![cfg(feature = "derive")]

mod by_name;
mod churn;
mod definitions;
mod game;
mod hidden;
mod runtime;
mod saves;
#[allow(dead_code, unused_imports)]
#[path = "../behaviour/support.rs"]
mod support;
mod survey;
mod systems;
