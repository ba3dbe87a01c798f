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
  --load SLOT      Start from the game that was saved in DIR as SLOT, with its objects
  --save SLOT      Save the game in DIR as SLOT when the run ends
  --scalar         Test one box at a time: the reference for the vector path
  --picture FILE   Write a PNG map of the cells, the cameras and what they see
  -h, --help       Print this";

pub struct Options {
    pub objects: u32,
    pub frames: u32,
    pub cells: Option<PathBuf>,
    pub load: Option<String>,
    pub save: Option<String>,
    pub scalar: bool,
    pub picture: Option<PathBuf>,
}

impl Options {
    pub fn from_arguments(arguments: &mut Arguments) -> Result<Self, String> {
        let options = Self {
            objects: count(arguments, "--objects")?.unwrap_or(1_000_000),
            frames: count(arguments, "--frames")?.unwrap_or(1000),
            cells: path(arguments, "--cells")?,
            load: slot(arguments, "--load")?,
            save: slot(arguments, "--save")?,
            picture: path(arguments, "--picture")?,
            scalar: arguments.contains("--scalar"),
        };
        if options.cells.is_none() && (options.load.is_some() || options.save.is_some()) {
            return Err("`--load` and `--save` need `--cells DIR`, which holds the slots".into());
        }
        Ok(options)
    }
}

fn slot(arguments: &mut Arguments, option: &'static str) -> Result<Option<String>, String> {
    let name = arguments.opt_value_from_str(option);
    name.map_err(|error| format!("`{option}` takes a slot's name: {error}"))
}
