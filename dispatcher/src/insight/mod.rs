//! Views of a plan, for people and their tools.

mod dot;
mod graph;
mod profile;

#[cfg(feature = "parallel")]
pub(crate) use self::graph::rule_edges;
pub use self::{
    graph::{Cause, Edge, Graph, GraphNode},
    profile::{Profile, SystemProfile},
};
