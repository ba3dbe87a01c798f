//! The command line.

use pico_args::Arguments;

use crate::{command_line::count, continuity::Continuity};

pub const USAGE: &str = "\
Usage: towers [OPTIONS]

  --frames N            Stop after N frames [default: 1000]
  --steps-per-frame N   Run N fixed steps in each frame [default: 1]
  -h, --help            Print this";

pub struct Options {
    pub frames: u32,
    pub steps_per_frame: u32,
    pub continuity: Continuity,
}

impl Options {
    pub fn from_arguments(arguments: &mut Arguments) -> Result<Self, String> {
        Ok(Self {
            frames: count(arguments, "--frames")?.unwrap_or(1000),
            steps_per_frame: count(arguments, "--steps-per-frame")?.unwrap_or(1),
            continuity: Continuity::from_arguments(arguments)?,
        })
    }
}
