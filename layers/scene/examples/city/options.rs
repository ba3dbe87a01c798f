//! The command line.

use std::{convert::Infallible, num::NonZeroU32, path::PathBuf};

use pico_args::Arguments;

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
    pub help: bool,
}

impl Options {
    pub fn from_env() -> Result<Self, String> {
        let mut arguments = Arguments::from_env();
        let options = Self {
            objects: count(&mut arguments, "--objects")?.unwrap_or(1_000_000),
            frames: count(&mut arguments, "--frames")?.unwrap_or(1000),
            cells: path(&mut arguments, "--cells")?,
            picture: path(&mut arguments, "--picture")?,
            scalar: arguments.contains("--scalar"),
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

fn path(arguments: &mut Arguments, option: &'static str) -> Result<Option<PathBuf>, String> {
    let path = arguments.opt_value_from_os_str(option, |it| Ok::<_, Infallible>(it.into()));
    path.map_err(|error| format!("`{option}` takes a path: {error}"))
}
