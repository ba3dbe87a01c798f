//! A second copy of the game, on a thread of its own, in which the past is shown and replayed.

use std::thread;

use crossbeam_channel::Receiver;
use turnstile_ecs::{
    prelude::*,
    snapshot::{Change, Difference},
    system::{Actor, trace_within},
};

use crate::{
    errands::Errand,
    fault::{Outcome, catching},
    game::AnyGame,
    history::Frame,
    inputs::{Inputs, TypeName},
};

pub(crate) type NewGame = Box<dyn Fn() -> Box<AnyGame<'static>> + Send>;
pub(crate) type TwinWork = Box<dyn FnOnce(&mut Twin) + Send>;

/// As much as a main thread has, since the game's frames run on it.
const STACK_BYTES: usize = 8 << 20;

pub(crate) struct Twin {
    new_game: NewGame,
    game: Option<Box<AnyGame<'static>>>,
    /// While a snapshot of the copy is alive, a restore costs only what differs.
    anchor: Option<Snapshot>,
}

impl Twin {
    /// The thread ends when nobody can send it work any more.
    pub(crate) fn spawn(new_game: NewGame, inbox: Receiver<Errand<TwinWork>>) {
        let serve = move || {
            let mut twin = Self { new_game, game: None, anchor: None };
            inbox.iter().filter_map(|errand| errand.claim()).for_each(|work| work(&mut twin));
        };
        let thread =
            thread::Builder::new().name("inspector replays".into()).stack_size(STACK_BYTES);
        thread.spawn(serve).expect("the inspector needs a thread");
    }

    /// After a panic, the next attempt gets a new copy.
    pub(crate) fn attempt<R>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<R>) -> Outcome<R> {
        catching(|| Ok(work(self))).unwrap_or_else(|mut fault| {
            fault.message += ". That was in the inspector's copy of the game";
            _ = catching(|| {
                self.forget_game();
                Ok(())
            });
            Err(fault)
        })
    }

    pub(crate) fn another_game(&self) -> Box<AnyGame<'static>> {
        let mut game = (self.new_game)();
        game.world().disable_hooks();
        game
    }

    pub(crate) fn game(&mut self) -> &mut AnyGame<'static> {
        let game = self.game.take().unwrap_or_else(|| self.another_game());
        &mut **self.game.insert(game)
    }

    /// Has the next job make a new game, without what earlier jobs have left outside the simulation.
    pub(crate) fn forget_game(&mut self) {
        (self.game, self.anchor) = (None, None);
    }

    pub(crate) fn go_to(&mut self, state: &Snapshot) -> Outcome<&mut World> {
        if self.anchor.is_none() {
            self.anchor = self.game().snapshot().ok();
            self.game().restore(state)?;
            // This one shares its memory with `state`.
            self.anchor = self.game().snapshot().ok();
        } else {
            self.game().restore(state)?;
        }
        Ok(self.game().world())
    }

    /// Runs a frame again. `look` is called first with no actor, and then after each turn.
    pub(crate) fn replay(
        &mut self,
        frame: &Frame,
        look: &mut dyn FnMut(&World, Option<Actor<'_>>),
    ) -> Outcome<()> {
        // No restore takes away an input that another frame has left here.
        let is_given = |name: &TypeName| frame.inputs.resources.iter().any(|it| it.0 == *name);
        if self
            .game
            .as_mut()
            .is_some_and(|game| !Inputs::resource_names(&mut **game).iter().all(is_given))
        {
            self.forget_game();
        }
        frame.inputs.give_to(self.go_to(frame.start()?)?)?;
        frame.declared_inputs.give_to(self.game().world());
        traced(self.game(), &frame.inputs, look);
        Ok(())
    }

    /// How the frame that was just replayed came out otherwise than it first did.
    pub(crate) fn deviations(&mut self, frame: &Frame) -> Outcome<Vec<Difference>> {
        let outcome = self.game().snapshot()?;
        let mut differences = frame.end()?.diff(&outcome);
        differences.retain(|it| it.change != Change::MaybeChanged);
        self.anchor = Some(outcome);
        Ok(differences)
    }
}

/// Runs a frame whose inputs the world has, as [`Twin::replay`] does.
pub(crate) fn traced(
    game: &mut AnyGame<'_>,
    inputs: &Inputs,
    look: &mut dyn FnMut(&World, Option<Actor<'_>>),
) {
    look(game.world(), None);
    let frame = |game: &mut AnyGame<'_>| game.rerun_frame(inputs.elapsed);
    trace_within(game, |game| game.world(), frame, |world, actor| look(world, Some(actor)));
}
