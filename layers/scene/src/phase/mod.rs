//! The four phases of a frame, and the driver that runs them.

mod builder;
mod driver;
mod error;
mod frame;
mod progress;
mod view;
mod witness;

pub(crate) use self::progress::Progress;
pub use self::{
    builder::DriverBuilder,
    driver::Driver,
    error::{DriverError, FrameError},
    frame::Frame,
    view::WorldView,
    witness::{Boundary, Harvest, Phase, SimulateA, SimulateB, Witness},
};
