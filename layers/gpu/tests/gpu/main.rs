//! Those that need an adapter run only with `--include-ignored`. `.ci/run gpu` does that.

mod assets;
mod cells;
mod costs;
mod drawing;
mod everything;
mod faults;
mod mirror;
mod model;
mod registry;
mod support;
