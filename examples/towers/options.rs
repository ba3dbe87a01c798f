//! The command line.

use std::num::NonZeroU32;

use pico_args::Arguments;

use crate::continuity::Continuity;

pub const USAGE: &str = "\
Usage: towers [OPTIONS]

  --frames N            Stop after N frames [default: 1000]
  --steps-per-frame N   Run N fixed steps in each frame [default: 1]
  -h, --help            Print this";

pub struct Options {
    pub frames: u32,
    pub steps_per_frame: u32,
    pub continuity: Continuity,
    pub help: bool,
}

impl Options {
    pub fn from_env() -> Result<Self, String> {
        let mut arguments = Arguments::from_env();
        let options = Self {
            frames: count(&mut arguments, "--frames")?.unwrap_or(1000),
            steps_per_frame: count(&mut arguments, "--steps-per-frame")?.unwrap_or(1),
            continuity: Continuity::from_arguments(&mut arguments)?,
            help: arguments.contains(["-h", "--help"]),
        };
        match arguments.finish().first() {
            Some(extra) => Err(format!("the argument {extra:?} is unknown or repeated")),
            None => Ok(options),
        }
    }
}

fn count(arguments: &mut Arguments, option: &'static str) -> Result<Option<u32>, String> {
    match arguments.opt_value_from_str(option) {
        Ok(count) => Ok(count.map(NonZeroU32::get)),
        Err(error) => Err(format!("`{option}` takes a count above 0: {error}")),
    }
}
