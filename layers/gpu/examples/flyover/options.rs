//! The command line.

use std::path::PathBuf;

use pico_args::Arguments;

use crate::command_line::{count, path};

pub const USAGE: &str = "\
Usage: flyover [OPTIONS]

  --objects N       Build a city of N objects [default: 1000000]
  --frames N        Fly for N frames [default: 120]
  --picture FILE    Write the last frame as a PNG
  --lose-device N   Destroy the device at frame N, counted from 0, and recover
  -h, --help        Print this";

pub struct Options {
    pub objects: u32,
    pub frames: u32,
    pub picture: Option<PathBuf>,
    pub lose_device: Option<u32>,
}

impl Options {
    pub fn from_arguments(arguments: &mut Arguments) -> Result<Self, String> {
        let options = Self {
            objects: count(arguments, "--objects")?.unwrap_or(1_000_000),
            frames: count(arguments, "--frames")?.unwrap_or(120),
            picture: path(arguments, "--picture")?,
            lose_device: arguments
                .opt_value_from_str("--lose-device")
                .map_err(|error| format!("`--lose-device` takes a frame's number: {error}"))?,
        };
        if options.lose_device.is_some_and(|frame| frame >= options.frames) {
            return Err("`--lose-device` must be below `--frames`, as frames count from 0".into());
        }
        Ok(options)
    }
}
