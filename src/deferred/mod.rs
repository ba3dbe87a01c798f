//! Work that systems ask for, and that is done once the world is free.

mod apply;
mod commands;
mod lazy;
#[cfg(feature = "parallel")]
mod par_commands;
mod queue;

#[cfg(feature = "parallel")]
pub use self::par_commands::ParCommands;
pub use self::{
    commands::{Commands, Spawned},
    lazy::{LazyBuilder, LazyUpdate},
};
