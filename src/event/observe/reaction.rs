//! Runs a world's observers until nothing more happens.
//!
//! It goes in *rounds*. Each meets requirements, then tells each type's observers what its storage
//! has noted, and then runs the errands. Whatever that causes is for a later turn or round.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use shred::World;

use turnstile_storages::internal::{HeldPanic, count};

use super::{
    onlookers,
    roster::{Audience, Body, Observer, Roster},
};
use crate::{
    storage::Occurrence,
    system::{HasParts, Notice, report_to_trace},
    world::{
        editor::Editor,
        registry::{Maintenance, TypeNumber},
    },
};

/// These rounds may make any number of calls.
const FREE_ROUNDS: usize = 3;
/// The later ones together may make so many, and [`CALLS_FOR_EACH_ENTITY`] more.
const CALLS: usize = 100_000;
const CALLS_FOR_EACH_ENTITY: usize = 16;

/// What has gone wrong in a reaction, or is found at an exclusive step, other than a panic.
pub(crate) enum ReactionError {
    Failed { observer: String, source: Box<dyn Error + Send + Sync> },
    Endless { observers: Vec<String> },
    Unrepeatable { stage: String },
}

impl ReactionError {
    fn log(&self) {
        match self {
            Self::Failed { observer, source } => {
                log::error!("observer `{observer}` failed: {source}")
            }
            Self::Endless { observers } => log::error!("{}", Self::explain_endless(observers)),
            Self::Unrepeatable { stage } => log::error!("{}", Self::explain_unrepeatable(stage)),
        }
    }

    pub(crate) fn explain_unrepeatable(stage: &str) -> String {
        format!(
            "systems of the stage {stage} that have no order created more entities than their shares \
             of the free indices hold. None is lost, but their handles may differ from run to run. \
             Put the systems that create the most in order, or spawn without asking for the handles"
        )
    }

    pub(crate) fn explain_endless(observers: &[String]) -> String {
        let names: Vec<_> = observers.iter().map(|name| format!("`{name}`")).collect();
        format!(
            "the observers {} kept causing calls of one another, and were stopped after more than \
             {CALLS} of those. Have one of them check whether its change has been made already, or \
             spread the work over frames with an `EventWriter`",
            names.join(", ")
        )
    }
}

/// For a caller that cannot return an error.
#[track_caller]
pub(crate) fn raise(faults: Vec<ReactionError>) {
    for fault in faults {
        match fault {
            ReactionError::Failed { .. } | ReactionError::Unrepeatable { .. } => fault.log(),
            ReactionError::Endless { observers } => {
                panic!("{}", ReactionError::explain_endless(&observers))
            }
        }
    }
}

pub(super) struct Reaction<'w> {
    pub(super) world: &'w mut World,
    /// The roster's.
    is_reacting: Arc<AtomicBool>,
    /// Once the free rounds are over, how many calls are left, and from when they are suspect.
    allowance: Option<(usize, usize)>,
    suspects: Vec<Arc<Observer>>,
    /// Set when the allowance is used up, or the world has been replaced.
    is_cut_short: bool,
    faults: Vec<ReactionError>,
    /// Not by name, which closures share.
    failed: Vec<Arc<Observer>>,
    pub(super) panic: HeldPanic,
}

/// Reacts to whatever has happened, and calls `after_round` after each round. A panic is held back to
/// the end, so that no observer misses anything.
#[inline]
pub(crate) fn react(editor: &mut Editor<'_>, after_round: fn(&mut World)) -> Vec<ReactionError> {
    match editor.entities().registry.reminders.has_any(Maintenance::React) {
        true => editor.as_the_game(|editor| run_rounds(editor, after_round)),
        false => Vec::new(),
    }
}

#[inline(never)]
fn run_rounds(editor: &mut Editor<'_>, after_round: fn(&mut World)) -> Vec<ReactionError> {
    let is_reacting = Roster::of(editor).is_reacting.clone();
    // An observer's command may call `maintain`. The reaction that runs it will do the rest.
    if is_reacting.swap(true, Relaxed) {
        return Vec::new();
    }
    let (allowance, suspects, is_cut_short, faults, failed, panic) = Default::default();
    let world = editor.world();
    let mut reaction =
        Reaction { world, is_reacting, allowance, suspects, is_cut_short, faults, failed, panic };
    for round in 0.. {
        let reminders = Editor::new(reaction.world).entities().registry.reminders.clone();
        if reaction.is_cut_short || !reminders.has_any(Maintenance::React) {
            break;
        }
        if round == FREE_ROUNDS {
            reaction.limit_calls();
        }
        let mut asking = reminders.take_all(Maintenance::React);
        reaction.round(&mut asking);
        if reaction.is_cut_short {
            // The world may have been put aside, and a storage that has notes does not ask again.
            asking.into_iter().for_each(|number| reminders.ask(Maintenance::React, number));
        } else {
            reaction.panic.catch(|| after_round(reaction.world));
            reaction.check_world();
        }
    }
    if matches!(reaction.allowance, Some((0, _))) && reaction.is_cut_short {
        reaction.end_the_chain();
    }
    reaction.is_reacting.store(false, Relaxed);
    if !reaction.panic.is_empty() {
        reaction.faults.iter().for_each(ReactionError::log);
    }
    reaction.panic.resume();
    reaction.faults
}

impl Reaction<'_> {
    fn limit_calls(&mut self) {
        let entities = count(Editor::new(self.world).entities().mask());
        let calls = CALLS + entities * CALLS_FOR_EACH_ENTITY;
        self.allowance = Some((calls, calls / 2));
    }

    fn round(&mut self, asking: &mut [TypeNumber]) {
        // A round with no call counts too, since lazy updates alone could go on for ever.
        self.count_call(None);
        self.meet_requirements(asking);
        let errands = std::mem::take(Roster::of(&mut Editor::new(self.world)).errands.get_mut());
        let audiences: Vec<_> = {
            let mut editor = Editor::new(self.world);
            let all = Roster::of(&mut editor).audiences.iter();
            all.filter(|audience| asking.contains(&audience.storage)).cloned().collect()
        };
        audiences.iter().for_each(|audience| self.tell(audience));
        for errand in errands {
            let mut panic = HeldPanic::default();
            // Even an errand that is dropped runs the user's code.
            panic.catch(|| (!self.is_cut_short).then(|| errand(self)));
            self.panic.absorb(panic);
        }
    }

    fn meet_requirements(&mut self, asking: &mut [TypeNumber]) {
        Editor::new(self.world).meet_requirements(asking, &mut self.panic);
    }

    fn tell(&mut self, audience: &Audience) {
        if self.is_cut_short {
            return;
        }
        // An earlier observer of this round may have inserted through a guard.
        self.meet_requirements(&mut [audience.storage]);
        report_to_trace!(self.world, Upkeep);
        // Locking for each call would take longer than a small observer does.
        let mut bodies =
            audience.observers.each_ref().map(|all| Vec::from_iter(all.iter().map(|it| it.lock())));
        let is_replay = Roster::of(&mut Editor::new(self.world)).deferred.get_mut().is_some();
        let mut waiting = Vec::new();
        for Occurrence { step, entity, old } in (audience.take_notes)(self.world) {
            let payload = old.map(|old| old as _);
            let mut notice = Notice { entity, origin: entity, payload, is_stopped: false };
            for (observer, body) in
                audience.observers[step as usize].iter().zip(&mut bodies[step as usize])
            {
                // There is none if it went before the observer came, or if its `clone` panicked.
                if notice.payload.is_none() && observer.needs_old_value {
                    continue;
                }
                match is_replay && onlookers::has_to_wait(&mut Editor::new(self.world), observer) {
                    true => waiting.push(observer.clone()),
                    false => self.call_locked(observer, &mut ***body, Some(&mut notice)),
                }
            }
            if !waiting.is_empty() {
                onlookers::defer(
                    &mut Editor::new(self.world),
                    std::mem::take(&mut waiting),
                    notice,
                );
            } else if notice.payload.is_some() {
                self.panic.catch(|| drop(notice));
            }
        }
    }

    pub(super) fn call(&mut self, observer: &Arc<Observer>, notice: Option<&mut Notice>) {
        report_to_trace!(self.world, Upkeep);
        self.call_locked(observer, &mut **observer.lock(), notice);
    }

    #[inline(always)]
    fn call_locked(
        &mut self,
        observer: &Arc<Observer>,
        body: &mut dyn Body,
        notice: Option<&mut Notice>,
    ) {
        self.count_call(Some(observer));
        if self.is_cut_short {
            return;
        }
        let (error, had_commands) = observer.call(body, self.world, notice, &mut self.panic);
        report_to_trace!(self.world, Observer & observer.name);
        error.into_iter().for_each(|source| self.fail(observer, source));
        if had_commands {
            self.check_world();
        }
    }

    /// One that keeps failing is reported for its first failure.
    pub(super) fn fail(&mut self, observer: &Arc<Observer>, source: Box<dyn Error + Send + Sync>) {
        if !self.failed.iter().any(|known| Arc::ptr_eq(known, observer)) {
            self.failed.push(observer.clone());
            self.faults.push(ReactionError::Failed { observer: observer.name.clone(), source });
        }
    }

    /// Applies commands that an observer has left for later.
    pub(super) fn apply(&mut self, observer: &Arc<Observer>, commands: &mut dyn HasParts) {
        self.count_call(Some(observer));
        if !self.is_cut_short {
            report_to_trace!(self.world, Upkeep);
            commands.apply_all(self.world, &mut self.panic);
            report_to_trace!(self.world, Observer & observer.name);
            self.check_world();
        }
    }

    pub(super) fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    #[inline]
    fn count_call(&mut self, observer: Option<&Arc<Observer>>) {
        let Some((left, suspect_below)) = &mut self.allowance else { return };
        self.is_cut_short |= *left == 0;
        *left = left.saturating_sub(1);
        if let Some(observer) = observer.filter(|_| left < suspect_below)
            && !self.suspects.iter().any(|known| Arc::ptr_eq(known, observer))
        {
            self.suspects.push(observer.clone());
        }
    }

    fn check_world(&mut self) {
        let roster = self.world.get_mut::<Roster>();
        if !roster.is_some_and(|roster| Arc::ptr_eq(&roster.is_reacting, &self.is_reacting)) {
            (self.is_cut_short, self.allowance) = (true, None);
        }
    }

    /// Drops what the chain has left, or the next exclusive step would take it up again.
    #[cold]
    fn end_the_chain(&mut self) {
        let mut editor = Editor::new(self.world);
        let roster = Roster::of(&mut editor);
        let (errands, audiences) =
            (std::mem::take(roster.errands.get_mut()), roster.audiences.clone());
        self.panic.catch(|| drop(errands));
        for audience in audiences {
            self.panic.catch(|| drop((audience.take_notes)(editor.world())));
        }
        let mut observers: Vec<_> = self.suspects.iter().map(|it| it.name.clone()).collect();
        observers.sort_unstable();
        observers.dedup();
        self.faults.push(ReactionError::Endless { observers });
    }
}
