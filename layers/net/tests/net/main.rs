//! The network layer, used as a game would use it.

mod authority;
mod budget;
mod deltas;
mod derived;
mod events;
mod games;
mod interest;
mod joining;
mod prediction;
mod safety;
mod support;
#[cfg(feature = "udp")]
mod udp;
