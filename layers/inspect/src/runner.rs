//! All that happens on the game's thread: keeping each frame, and answering calls between frames.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use crossbeam_channel::Receiver;
use turnstile_ecs::{
    prelude::*,
    snapshot::{FrameInputs, SnapshotError},
};

use crate::{
    errands::Errand,
    fault::Outcome,
    game::AnyGame,
    history::{Frame, History},
    inputs::{Inputs, TypeName},
    service::{LiveWork, Progress, Service},
};

/// Calls get one part in this many of a running game's time.
const SHARE: f64 = 16.0;
/// The most seconds that they can save up.
const MOST_CREDIT: f64 = 0.002;
/// What a paused game gives them in each call of `run`, in seconds.
const CREDIT_WHILE_PAUSED: f64 = 0.010;
/// Beyond this many seconds, the cost of a slow call is forgiven, so that the page stays usable.
const MOST_DEBT: f64 = 0.050;
/// The inputs are listed anew when the world meets a type, and once in this many frames.
const LIST_INPUTS_EVERY: u64 = 32;

pub(crate) struct Runner {
    pub(crate) service: Arc<Service>,
    pub(crate) inbox: Receiver<Errand<LiveWork>>,
    pub(crate) progress: Progress,
    /// What the main loop last gave for a frame's length. A step takes the same.
    pub(crate) elapsed: Option<Duration>,
    pub(crate) takes_snapshots: bool,
    edited: Option<Snapshot>,
    /// Whether the inspector has switched profiling on, and so is to switch it off.
    profiling: Option<bool>,
    input_names: Vec<TypeName>,
    /// How many the world had met when the latest frame began.
    saved_types: usize,
    /// The seconds that calls may still take, as of that moment.
    credit: (f64, Instant),
}

impl Runner {
    pub(crate) fn new(service: Arc<Service>, inbox: Receiver<Errand<LiveWork>>) -> Self {
        Self {
            service,
            inbox,
            progress: Progress::default(),
            elapsed: None,
            takes_snapshots: true,
            edited: None,
            profiling: None,
            input_names: Vec::new(),
            saved_types: 0,
            credit: (0.0, Instant::now()),
        }
    }

    /// Answers the calls that are waiting, as far as their share of the time allows.
    pub(crate) fn serve(&mut self, game: &mut AnyGame<'_>) {
        if self.inbox.is_empty() {
            return;
        }
        let (start, (left, since)) = (Instant::now(), self.credit);
        let credit = match self.progress.is_paused {
            true => CREDIT_WHILE_PAUSED,
            false => MOST_CREDIT.min(left + (start - since).as_secs_f64() / SHARE),
        };
        let mut left = credit;
        while left > 0.0
            && let Ok(errand) = self.inbox.try_recv()
        {
            errand.claim().into_iter().for_each(|work| work(self, game));
            left = credit - start.elapsed().as_secs_f64();
        }
        self.credit = (left.max(-MOST_DEBT), Instant::now());
    }

    /// How long one call should take at most, if it can stop and go on later.
    pub(crate) fn slice(&self) -> Duration {
        Duration::from_secs_f64(if self.progress.is_paused {
            CREDIT_WHILE_PAUSED
        } else {
            MOST_CREDIT / 4.0
        })
    }

    /// Comes before a frame runs. What it returns goes to [`end_frame`](Self::end_frame).
    pub(crate) fn begin_frame(&mut self, game: &mut AnyGame<'_>) -> Option<(Frame, Instant)> {
        let is_kept = self.service.use_attention() | self.takes_snapshots;
        self.set_profiling(game, is_kept);
        if !is_kept {
            return None;
        }
        if self.takes_snapshots && (self.progress.frame == 0 || game.world().has_pending_work()) {
            game.run_observers();
        }
        let before = self.snapshot(game);
        let number = self.progress.frame + 1;
        if self.takes_snapshots {
            self.list_inputs(game, number);
        }
        let inputs = Inputs::of(game.world(), &self.input_names, self.elapsed);
        let edited = self.edited.take();
        let declared_inputs =
            before.as_ref().map(|_| FrameInputs::of(game.world())).unwrap_or_default();
        Some((
            Frame { number, before, inputs, declared_inputs, edited, ..Frame::default() },
            Instant::now(),
        ))
    }

    fn list_inputs(&mut self, game: &mut AnyGame<'_>, frame: u64) {
        let saved_types = game.world().reflect().types().len();
        let has_new_types = std::mem::replace(&mut self.saved_types, saved_types) != saved_types;
        if has_new_types || frame <= 2 || frame.is_multiple_of(LIST_INPUTS_EVERY) {
            self.input_names = Inputs::resource_names(game);
        }
    }

    pub(crate) fn end_frame(&mut self, game: &mut AnyGame<'_>, begun: Option<(Frame, Instant)>) {
        self.progress.frame += 1;
        if let Some((mut frame, start)) = begun {
            frame.took = Some(start.elapsed());
            (frame.profiles, frame.after) = (game.profiles(), self.snapshot(game));
            frame.before.take_if(|_| !self.takes_snapshots);
            let mut history = self.service.history.lock();
            if let Some(before) = frame.before.clone().filter(|_| history.is_empty()) {
                _ = history.push(Frame::origin(frame.number - 1, before));
            }
            let dropped = history.push(frame);
            drop((history, dropped));
        }
        self.service.announce(self.progress);
    }

    fn set_profiling(&mut self, game: &mut AnyGame<'_>, on: bool) {
        if on && self.profiling.is_none() {
            let is_ours = game.profiles().is_empty();
            game.set_profiling(true);
            self.profiling = Some(is_ours);
        } else if !on && self.profiling.take() == Some(true) {
            game.set_profiling(false);
        }
    }

    fn snapshot(&mut self, game: &mut AnyGame<'_>) -> Option<Snapshot> {
        // A snapshot would do that work now, and so change what the frame computes.
        if !self.takes_snapshots || game.world().has_pending_work() {
            return None;
        }
        let taken = game.snapshot();
        if let Err(error @ SnapshotError::Uncovered(_)) = &taken {
            self.stop_snapshots(format!("This world has no history: {error}"));
        }
        taken.ok()
    }

    pub(crate) fn stop_snapshots(&mut self, why: String) {
        (self.takes_snapshots, self.input_names) = (false, Vec::new());
        let history = &mut *self.service.history.lock();
        *history = History::new(history.limits);
        history.note = Some(why);
    }

    pub(crate) fn set_paused(&mut self, is_paused: bool) {
        self.progress.is_paused = is_paused;
        self.service.announce(self.progress);
    }

    pub(crate) fn note_edit(&mut self, game: &mut AnyGame<'_>) {
        self.edited = self.snapshot(game);
        self.service.announce(self.progress);
    }

    /// Takes the game back to the end of a frame, forgets the later ones, and pauses.
    pub(crate) fn rewind(&mut self, game: &mut AnyGame<'_>, frame: &Frame) -> Outcome<()> {
        game.restore(frame.end()?)?;
        self.service.history.lock().end_at(frame.number);
        self.progress.rewinds += 1;
        (self.progress.frame, self.edited) = (frame.number, None);
        self.set_paused(true);
        Ok(())
    }
}
