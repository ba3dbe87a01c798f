//! Those that need an adapter run only with `--include-ignored`. `.ci/run gpu` does that.

mod assets;
mod cells;
mod costs;
mod drawing;
mod everything;
mod faults;
#[cfg(target_os = "linux")]
mod memory;
mod mirror;
mod model;
#[cfg(target_os = "linux")]
mod opengl;
mod registry;
mod support;
