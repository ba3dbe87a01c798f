//! The command line.

use pico_args::Arguments;

use crate::{command_line::count, continuity::Continuity};

pub const USAGE: &str = "\
Usage: asteroids [OPTIONS]

  --frames N   Stop after N frames [default: 300]
  --seed N     Seed the game [default: 1]
  --profile    Print the last frame's profile, and what the world holds
  --dot        Print the schedule for Graphviz, and stop
  -h, --help   Print this";

pub struct Options {
    pub frames: u32,
    pub seed: u64,
    pub profile: bool,
    pub dot: bool,
    pub continuity: Continuity,
}

impl Options {
    pub fn from_arguments(arguments: &mut Arguments) -> Result<Self, String> {
        Ok(Self {
            frames: count(arguments, "--frames")?.unwrap_or(300),
            seed: arguments
                .opt_value_from_str("--seed")
                .map_err(|error| format!("`--seed` takes a whole number: {error}"))?
                .unwrap_or(1),
            profile: arguments.contains("--profile"),
            dot: arguments.contains("--dot"),
            continuity: Continuity::from_arguments(arguments)?,
        })
    }
}
