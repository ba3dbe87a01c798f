//! Work that systems ask for, and that is done once the world is free.

mod changes;
mod commands;
mod events;
mod lazy;
#[cfg(feature = "parallel")]
mod par_commands;
mod queue;

pub(crate) use self::events::{EventUse, begin_frame};
#[cfg(feature = "parallel")]
pub use self::par_commands::ParCommands;
pub use self::{
    changes::CommandError,
    commands::{Commands, Spawned},
    events::{Event, EventReader, EventWriter, Events},
    lazy::{LazyBuilder, LazyUpdate},
};
