//! Streaming, as a game uses it.

mod faults;
mod fixtures;
mod flights;
mod kills;
mod references;
mod rollback;
mod support;
mod zones;
