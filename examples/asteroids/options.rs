//! The command line.

use pico_args::Arguments;

use crate::{command_line::count, continuity::Continuity};

pub const USAGE: &str = "\
Usage: asteroids [OPTIONS]

  --frames N   Stop after N frames [default: 300, or never in a window]
  --seed N     Seed the game [default: 1]
  --profile    Print the last frame's profile, and what the world holds
  --dot        Print the schedule for Graphviz, and stop
  --headless   Open no window, even if built with `--features window`
  -h, --help   Print this

In the window, the arrow keys fly, space fires and escape quits.";

pub struct Options {
    pub frames: Option<u32>,
    pub seed: u64,
    pub profile: bool,
    pub dot: bool,
    pub headless: bool,
    pub continuity: Continuity,
}

impl Options {
    pub fn from_arguments(arguments: &mut Arguments) -> Result<Self, String> {
        let options = Self {
            frames: count(arguments, "--frames")?,
            seed: arguments
                .opt_value_from_str("--seed")
                .map_err(|error| format!("`--seed` takes a whole number: {error}"))?
                .unwrap_or(1),
            profile: arguments.contains("--profile"),
            dot: arguments.contains("--dot"),
            headless: arguments.contains("--headless") || !cfg!(feature = "window"),
            continuity: Continuity::from_arguments(arguments)?,
        };
        if !options.headless && options.continuity.rollback > 0 {
            return Err("`--rollback` needs `--headless`, since keys are not played again".into());
        }
        Ok(options)
    }
}
