//! The command line.

use std::path::PathBuf;

use crate::Outcome;

const USAGE: &str = "\
Options:
  --objects N       the size of the whole city (default: 1000000)
  --frames N        how long to fly (default: 120)
  --picture FILE    write the last frame as a PNG
  --lose-device N   destroy the device at frame N, counted from 0, and recover";

pub struct Options {
    pub objects: u32,
    pub frames: u32,
    pub picture: Option<PathBuf>,
    pub lose_device: Option<u32>,
}

impl Options {
    /// `None` after `--help`.
    pub fn from_arguments() -> Outcome<Option<Self>> {
        let mut arguments = pico_args::Arguments::from_env();
        if arguments.contains(["-h", "--help"]) {
            println!("{USAGE}");
            return Ok(None);
        }
        let mut number = |name| {
            arguments.opt_value_from_str::<_, u32>(name).map_err(|error| format!("{name}: {error}"))
        };
        let options = Self {
            objects: number("--objects")?.unwrap_or(1_000_000),
            frames: number("--frames")?.unwrap_or(120),
            lose_device: number("--lose-device")?,
            picture: arguments.opt_value_from_str("--picture")?,
        };
        if let Some(unknown) = arguments.finish().first() {
            return Err(format!("there is no option {unknown:?}\n{USAGE}").into());
        }
        if options.objects == 0 || options.frames == 0 {
            return Err("--objects and --frames must be at least 1".into());
        }
        if options.lose_device.is_some_and(|frame| frame >= options.frames) {
            return Err("--lose-device must be below --frames, as frames count from 0".into());
        }
        Ok(Some(options))
    }
}
