//! What the game's thread shares with those that answer calls.

use std::{
    sync::atomic::{
        AtomicU32, AtomicU64, AtomicUsize,
        Ordering::{Relaxed, SeqCst},
    },
    time::Duration,
};

use crossbeam_channel::Receiver;
use parking_lot::{Condvar, Mutex};

use crate::{
    errands::{Errand, Errands},
    fault::{Code, Outcome, catching},
    game::AnyGame,
    history::History,
    runner::Runner,
    twin::{NewGame, Twin, TwinWork},
};

pub(crate) type LiveWork = Box<dyn FnOnce(&mut Runner, &mut AnyGame<'_>) + Send>;

/// For this many frames after a call, frames are timed even without a history.
const ATTENTION_SPAN: u32 = 600;
const MOST_WATCHERS: usize = 16;

pub(crate) struct Service {
    pub(crate) history: Mutex<History>,
    pub(crate) progress: Mutex<Progress>,
    /// The bytes of two recordings.
    pub(crate) uploads: Mutex<[Vec<u8>; 2]>,
    version: AtomicU64,
    watchers: AtomicUsize,
    changed: Condvar,
    attention: AtomicU32,
    game: Errands<LiveWork>,
    twin: Errands<TwinWork>,
}

/// Where the game stands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    pub(crate) frame: u64,
    pub(crate) is_paused: bool,
    /// How often frame numbers have been given to other frames.
    pub(crate) rewinds: u64,
}

impl Service {
    pub(crate) fn new(new_game: NewGame) -> (Self, Receiver<Errand<LiveWork>>) {
        let (game, inbox) = Errands::new(
            Duration::from_secs(10),
            "the game has not called `Inspector::run` for ten seconds. It may be loading, or stopped \
             in a debugger",
        );
        let (twin, twins_inbox) =
            Errands::new(Duration::from_secs(60), "other replays have taken a minute. Try again");
        Twin::spawn(new_game, twins_inbox);
        let (history, progress, uploads, version, watchers, changed, attention) =
            Default::default();
        let service =
            Self { history, progress, uploads, version, watchers, changed, attention, game, twin };
        (service, inbox)
    }

    /// Has the game's thread do it, between two frames.
    pub(crate) fn in_game<R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Runner, &mut AnyGame<'_>) -> Outcome<R> + Send + 'static,
    ) -> Outcome<R> {
        self.game.ask(|reply| {
            Box::new(move |runner, game| _ = reply.send(catching(|| work(runner, game))))
        })
    }

    pub(crate) fn in_twin<R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Twin) -> Outcome<R> + Send + 'static,
    ) -> Outcome<R> {
        self.twin.ask(|reply| Box::new(move |twin| _ = reply.send(twin.attempt(work))))
    }

    pub(crate) fn note_call(&self) {
        self.attention.store(ATTENTION_SPAN, Relaxed);
    }

    /// Counts a frame, and says whether there has lately been a call.
    pub(crate) fn use_attention(&self) -> bool {
        self.attention.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
    }

    /// It grows whenever what a page shows may have changed.
    pub(crate) fn version(&self) -> u64 {
        self.version.load(SeqCst)
    }

    pub(crate) fn announce(&self, progress: Progress) {
        let mut shown = self.progress.lock();
        *shown = progress;
        self.version.fetch_add(1, SeqCst);
        drop(shown);
        self.changed.notify_all();
    }

    pub(crate) fn await_change(&self, seen: u64, patience: Duration) -> Outcome<()> {
        let is_admitted = self.watchers.fetch_add(1, SeqCst) < MOST_WATCHERS;
        if is_admitted {
            let is_old = |_: &mut Progress| self.version() == seen;
            self.changed.wait_while_for(&mut self.progress.lock(), is_old, patience);
        }
        self.watchers.fetch_sub(1, SeqCst);
        let refusal = || format!("{MOST_WATCHERS} calls are watching already. Close a page");
        is_admitted.then_some(()).ok_or_else(|| Code::Busy.because(refusal()))
    }
}
