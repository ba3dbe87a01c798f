//! The command line.

use crate::continuity::Continuity;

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
    pub help: bool,
}

impl Options {
    pub fn from_env() -> Result<Self, String> {
        let mut arguments = pico_args::Arguments::from_env();
        let options = Self {
            frames: arguments
                .opt_value_from_str("--frames")
                .map_err(|error| format!("`--frames` takes a count above 0: {error}"))?
                .map(std::num::NonZeroU32::get),
            seed: arguments
                .opt_value_from_str("--seed")
                .map_err(|error| format!("`--seed` takes a whole number: {error}"))?
                .unwrap_or(1),
            profile: arguments.contains("--profile"),
            dot: arguments.contains("--dot"),
            headless: arguments.contains("--headless") || !cfg!(feature = "window"),
            continuity: Continuity::from_arguments(&mut arguments)?,
            help: arguments.contains(["-h", "--help"]),
        };
        match arguments.finish().first() {
            Some(extra) => Err(format!("the argument {extra:?} is unknown or repeated")),
            None if !options.headless && options.continuity.rollback > 0 => {
                Err("`--rollback` needs `--headless`, since keys are not played again".into())
            }
            None => Ok(options),
        }
    }
}
