//! Runs a recording in a game, frame by frame.

use turnstile_ecs::prelude::*;

use super::{RecordedFrame, Recording, RecordingError};
use crate::{
    game::AnyGame,
    history::{Frame, History},
    inputs::Inputs,
};

type Played<T = ()> = Result<T, RecordingError>;

pub(crate) struct Player<'a, 'g> {
    pub(super) game: &'a mut AnyGame<'g>,
    /// The latest frame to have ended.
    number: u64,
    left: &'a [RecordedFrame],
}

pub(super) fn load(game: &mut AnyGame<'_>, save: &[u8]) -> Played {
    let (world, schedules) = game.simulation();
    let loaded = Load::in_place(world, schedules).from_bytes(save);
    loaded.map(drop).map_err(|error| RecordingError::Load(error.into()))
}

impl RecordedFrame {
    /// Otherwise work was waiting when it began, and only its outcome is known.
    fn has_start(&self) -> bool {
        self.start.is_some() || self.end.is_none()
    }

    pub(super) fn prepare(&self, game: &mut AnyGame<'_>) -> Played {
        self.start.iter().try_for_each(|save| load(game, save))?;
        self.inputs.give_to(game.world()).map_err(|error| RecordingError::Input(error.into()))
    }

    /// It has been prepared. Returns whether the outcome is the recorded one.
    pub(super) fn run(&self, game: &mut AnyGame<'_>) -> Played<bool> {
        match &self.end {
            Some(save) => load(game, save)?,
            None => game.rerun_frame(self.inputs.elapsed),
        }
        Ok(game.world().checksum() == self.checksum)
    }
}

impl<'a, 'g> Player<'a, 'g> {
    pub(crate) fn start(
        Recording(contents): &'a Recording,
        game: &'a mut AnyGame<'g>,
    ) -> Played<Self> {
        load(game, &contents.save)?;
        match game.world().checksum() == contents.checksum {
            true => Ok(Self { game, number: contents.origin, left: &contents.frames }),
            false => Err(RecordingError::Diverged(contents.origin)),
        }
    }

    pub(super) fn play_to(&mut self, number: u64) -> Played {
        while self.number < number && self.begin_frame()?.is_some() {
            self.end_frame()?;
        }
        Ok(())
    }

    /// Whether there is a next frame, and the recording has the state that it began with.
    pub(super) fn has_next_start(&self) -> bool {
        self.left.first().is_some_and(RecordedFrame::has_start)
    }

    /// Gives the world the inputs of the next frame, if there is one.
    pub(super) fn begin_frame(&mut self) -> Played<Option<&'a Inputs>> {
        let Some(frame) = self.left.first() else { return Ok(None) };
        frame.prepare(self.game).map(|()| Some(&frame.inputs))
    }

    pub(super) fn end_frame(&mut self) -> Played {
        let frame = self.left.split_off_first().expect("the frame has begun");
        self.number += 1;
        frame.run(self.game)?.then_some(()).ok_or(RecordingError::Diverged(self.number))
    }

    /// Plays the rest, and keeps its frames as if they had just happened.
    pub(crate) fn fill(mut self, history: &mut History) -> Played {
        _ = history.push(Frame::origin(self.number, self.game.snapshot()?));
        while let Some(Inputs { elapsed, resources, .. }) = self.begin_frame()?.cloned() {
            let before = self.has_next_start().then(|| self.game.snapshot()).transpose()?;
            self.end_frame()?;
            // The snapshot has the events.
            let inputs = Inputs { elapsed, resources, events: Vec::new() };
            let (number, after) = (self.number, Some(self.game.snapshot()?));
            _ = history.push(Frame { number, before, after, inputs, ..Frame::default() });
        }
        Ok(())
    }
}
