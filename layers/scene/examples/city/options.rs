//! The command line.

use std::path::PathBuf;

use pico_args::Arguments;

use crate::command_line::{count, path};

pub const USAGE: &str = "\
Usage: city [OPTIONS]

  --objects N      Build a city of N objects [default: 1000000]
  --frames N       Fly for N frames [default: 1000]
  --cells DIR      Keep the cells in DIR, and go on with the city that is there
                   [default: a temporary folder]
  --scalar         Test one box at a time: the reference for the vector path
  --picture FILE   Write a PNG map of the cells, the cameras and what they see
  -h, --help       Print this";

pub struct Options {
    pub objects: u32,
    pub frames: u32,
    pub cells: Option<PathBuf>,
    pub scalar: bool,
    pub picture: Option<PathBuf>,
}

impl Options {
    pub fn from_arguments(arguments: &mut Arguments) -> Result<Self, String> {
        Ok(Self {
            objects: count(arguments, "--objects")?.unwrap_or(1_000_000),
            frames: count(arguments, "--frames")?.unwrap_or(1000),
            cells: path(arguments, "--cells")?,
            picture: path(arguments, "--picture")?,
            scalar: arguments.contains("--scalar"),
        })
    }
}
