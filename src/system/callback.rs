//! What a schedule tells its systems' parameters, and what it learns of them.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;
use shred::World;
use turnstile_dispatcher::internal::Workers;

use super::{Notice, OldValues, Recording, Replay, Stash, SystemState, Topic};
use crate::world::{editor::Editor, registry::Members};

/// An occasion on which a parameter may have something to do, in the order in which they come.
pub enum Callback<'a, 'w> {
    /// When it is made from names: what those allow.
    #[cfg(feature = "save")]
    Grant(&'a dyn Any),
    /// When the system is added.
    ListUses(&'a mut Uses),
    /// Once the order is known, for the systems of a stage in that order.
    TakePlace(&'a mut Place),
    /// The schedule leaves a world, or comes to one.
    SwapWorld(&'a mut Stash),
    /// It has come to a world.
    Setup(&'a mut World),
    /// For systems that use events.
    BeginFrame(&'a mut World),
    /// For systems that use events, in all the stages that repeat with a fixed step.
    BeginFixedStep(&'a mut World),
    /// For systems that use commands. In the fixed stage, it comes for each fixed step.
    BeginStage(&'a mut Editor<'w>),
    /// In the system's turn, before anything is fetched.
    Before(&'a World),
    /// In its turn, after everything is dropped.
    After(&'a World),
    /// In its turn, if a condition keeps it from running.
    Skipped(&'a World),
    /// For systems that use events, after a panic, which may have cut their turn short.
    LetGo,
    /// Asks whether there are commands to apply.
    Pending(&'a mut bool),
    /// At the first exclusive step after its turn, before any commands apply.
    ReturnIndices(&'a mut Editor<'w>),
    /// Its commands are due.
    Apply(&'a mut Editor<'w>),
    /// The stage's events are about to go into their logs.
    BeforePublish(&'a mut World),
    /// Its events are due.
    Publish(&'a mut World),
    /// An observer is about to be called for this. Its parameters take what they need of it.
    Lend(&'a mut Notice),
    /// The call is over, and they give it back.
    TakeBack(&'a mut Notice),
    /// Somebody wants to know where it stands.
    Report(&'a World, &'a mut SystemState),
    /// Its state is wanted for a snapshot or a save.
    Record(Recording<'a>),
    /// It is to go back to such a state.
    Replay(Replay<'a>),
}

/// What one system's parameters need of the schedule, beyond their tickets.
#[derive(Default)]
pub struct Uses {
    pub(crate) has_commands: bool,
    pub(crate) takes_entities: bool,
    pub(crate) has_events: bool,
    pub(crate) needs_calling_thread: bool,
    pub(crate) needs_no_order: bool,
    /// Types of event, with their names.
    pub(crate) sends: Vec<(TypeId, &'static str)>,
    pub(crate) reads_at_once: Vec<(TypeId, &'static str)>,
    pub(crate) groups: Vec<Members>,
    /// What it would observe, and of which components it wants old values.
    pub(crate) topics: Vec<Topic>,
    pub(crate) old_values: Vec<OldValues>,
}

impl Uses {
    pub(crate) fn may_create(&self) -> bool {
        self.has_commands || self.takes_entities
    }
}

/// Where a system stands in its stage.
#[derive(Default)]
pub struct Place {
    pub(crate) is_fixed_stage: bool,
    pub(crate) workers: Workers,
    /// Whether an earlier system of the stage may create entities.
    pub(crate) follows_a_creator: bool,
    /// For each type of event, the outboxes of the earlier senders.
    pub(crate) outboxes: FxHashMap<TypeId, Box<dyn Any>>,
}
