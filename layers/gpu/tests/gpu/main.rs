//! These need an adapter, so they run only with `--include-ignored`. `.ci/run gpu` does that.

mod assets;
mod cells;
mod costs;
mod drawing;
mod faults;
mod mirror;
mod model;
mod registry;
mod support;
