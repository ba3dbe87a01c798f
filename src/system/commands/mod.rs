//! Work that systems ask for, and that is done once the world is free.

mod apply;
mod lazy;
#[cfg(feature = "parallel")]
mod par_commands;
mod param;
mod queue;
mod view;

#[cfg(feature = "parallel")]
pub use self::par_commands::ParCommands;
pub use self::{
    lazy::{LazyBuilder, LazyUpdate},
    param::{Commands, Spawned},
    view::ViewCommands,
};
