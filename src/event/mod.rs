//! Events, observers and states.

mod log;
pub(crate) mod observe;
mod reader;
mod same_frame;
mod skipped;
mod writer;

#[cfg(feature = "save")]
pub(crate) use self::log::LogImage;
pub(crate) use self::log::begin_frame;
pub use self::{
    log::{Event, Events},
    observe::{
        BeforeDelete, DeleteOnExit, ObserverError, Old, On, OnAppear, OnInsert, OnRemove,
        OnReplace, OnVanish, State, States, in_state,
    },
    reader::EventReader,
    same_frame::SameFrameReader,
    skipped::CommandError,
    writer::EventWriter,
};
#[cfg(feature = "derive")]
pub use turnstile_derive::{Event, States};
