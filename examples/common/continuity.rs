//! `--save`, `--load` and `--rollback`, which the games share.

use std::{error::Error, path::PathBuf};

use pico_args::Arguments;
use turnstile_ecs::{RunError, prelude::*};

use crate::command_line::path;

pub const USAGE: &str = "\
Saves and rollback:

  --load FILE    Start from a save. `--frames` counts from there
  --save FILE    Save when the run ends: as JSON for .json, RON for .ron, and otherwise binary
  --rollback N   After every frame, go back up to N frames and play them again";

type Outcome = Result<(), Box<dyn Error>>;

pub struct Continuity {
    load: Option<PathBuf>,
    save: Option<PathBuf>,
    rollback: usize,
}

impl Continuity {
    pub fn from_arguments(arguments: &mut Arguments) -> Result<Self, String> {
        let (load, save) = (path(arguments, "--load")?, path(arguments, "--save")?);
        let rollback = arguments
            .opt_value_from_str("--rollback")
            .map_err(|error| format!("`--rollback` takes a count: {error}"))?;
        Ok(Self { load, save, rollback: rollback.unwrap_or(0) })
    }

    pub fn load(&self, world: &mut World, schedule: &mut Schedule) -> Outcome {
        if let Some(path) = &self.load {
            Load::in_place(world, [schedule])
                .from_file(path)
                .map_err(|error| format!("{} was not loaded: {error}", path.display()))?;
        }
        Ok(())
    }

    /// Plays so many frames. `frame` is told whether it is playing one again.
    pub fn play(
        &self,
        frames: u32,
        world: &mut World,
        schedule: &mut Schedule,
        mut frame: impl FnMut(&mut World, &mut Schedule, bool) -> Result<(), RunError>,
    ) -> Outcome {
        if self.rollback == 0 {
            return Ok((0..frames).try_for_each(|_| frame(world, schedule, false))?);
        }
        let mut history = History::new(self.rollback);
        history.record(world, [&mut *schedule])?;
        for _ in 0..frames {
            frame(world, schedule, false)?;
            history.record(world, [&mut *schedule])?;
            for _ in 0..history.undo(self.rollback, world, [&mut *schedule])? {
                frame(world, schedule, true)?;
                history.record(world, [&mut *schedule])?;
            }
        }
        Ok(())
    }

    pub fn save(&self, world: &mut World, schedule: &mut Schedule) -> Outcome {
        if let Some(path) = &self.save {
            Save::of(world, [schedule])?.to_file(path)?;
        }
        Ok(())
    }
}
