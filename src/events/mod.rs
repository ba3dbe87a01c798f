//! Typed events: one log for each type, and a cursor for each reader on each world.

mod log;
mod reader;
mod same_frame;
mod skipped;
mod writer;

#[cfg(feature = "save")]
pub(crate) use self::log::LogImage;
pub(crate) use self::log::begin_frame;
pub use self::{
    log::{Event, Events},
    reader::EventReader,
    same_frame::SameFrameReader,
    skipped::CommandError,
    writer::EventWriter,
};
