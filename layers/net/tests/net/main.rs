//! The network layer, used as a game would use it.

mod authority;
mod budget;
mod coop;
mod corrections;
mod deltas;
mod derived;
mod events;
mod games;
mod heard;
mod hierarchies;
mod hits;
mod interest;
mod joining;
mod matches;
mod pacing;
mod prediction;
mod safety;
mod scenes;
mod support;
mod truth;
#[cfg(feature = "udp")]
mod udp;
mod values;
