//! Views of a plan, for people and their tools.

mod dot;
mod graph;
mod profile;
mod waits;

pub use self::{
    graph::{Edge, Graph, GraphNode},
    profile::{Profile, SystemProfile},
};
