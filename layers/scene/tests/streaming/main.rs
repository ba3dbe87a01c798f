//! Streaming, as a game uses it.

mod exits;
mod faults;
mod fixtures;
mod flights;
mod growth;
mod kills;
mod model;
mod neighbours;
mod references;
mod rollback;
mod slots;
mod support;
mod zones;
