//! The kinds of work that a parameter's state can have around its system, each with its trait.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;
use shred::World;
use turnstile_dispatcher::{MaybeSend, internal::Workers};

use super::{Editor, Stash};
use crate::{
    entity::{EntitiesRes, Share},
    system::{Notice, Recording, Replay},
};

/// A piece of a parameter's state, in one of its roles. [`Param::parts`](crate::system::Param::parts)
/// shows the same ones each time, in the same order.
#[non_exhaustive]
pub enum Part<'a> {
    /// It has work just before and after its system.
    Turn(&'a mut dyn Turn),
    /// It describes one world.
    PerWorld(&'a mut dyn PerWorld),
    /// It holds work for the next exclusive step. It counts as [`PerWorld`](Self::PerWorld) too.
    Deferred(&'a mut dyn Deferred),
    #[doc(hidden)]
    Rewound(&'a mut dyn Rewound),
    #[doc(hidden)]
    Placed(&'a mut dyn Placed),
    #[doc(hidden)]
    Stocked(&'a mut dyn Stocked),
    #[doc(hidden)]
    Events(&'a mut dyn EventPort),
    #[doc(hidden)]
    Observing(&'a mut dyn Observing),
    /// It is to be told what a system that is made from names may reach.
    #[doc(hidden)]
    Granted(&'a mut dyn Any),
}

/// Runs an expression for each of the owner's parts that has one role.
macro_rules! each_part {
    ($owner:expr, $role:ident($part:ident) => $work:expr) => {
        $owner.parts(&mut |part| {
            if let $crate::system::custom::Part::$role($part) = part {
                $work;
            }
        })
    };
}
pub(crate) use each_part;

/// Work in a system's turn, while it has its tickets and holds no guard.
pub trait Turn {
    /// Before any parameter is fetched.
    fn before(&mut self, world: &World);

    /// After the system has returned.
    fn after(&mut self, world: &World);

    /// In place of the other two, if a condition keeps the system from running.
    fn skipped(&mut self, world: &World);
}

/// State that describes one world, in a schedule that may run on several.
pub trait PerWorld {
    /// The schedule leaves a world, or comes to one. Pass each such value to [`Stash::swap`].
    fn swap_world(&mut self, stash: &mut Stash);
}

/// Work that needs the whole world. It applies when and as [`Commands`](crate::system::Commands) do,
/// in the order of the systems.
pub trait Deferred: PerWorld {
    /// How many pieces of work are waiting.
    fn pending(&self) -> usize;

    /// Whether any is. Each frame asks, so override it where counting takes long.
    fn has_pending(&self) -> bool {
        self.pending() > 0
    }

    /// Does all of them.
    fn apply(&mut self, editor: &mut Editor<'_>);

    /// Drops all of them, because the world has gone back to a snapshot or a save.
    fn discard(&mut self);

    /// Whether it cannot change the simulation.
    #[doc(hidden)]
    fn is_for_view(&self) -> bool {
        false
    }

    /// Takes all of them out, if they can be done while the system runs again.
    #[doc(hidden)]
    fn detach(&mut self) -> Option<Box<dyn Detached>> {
        None
    }
}

/// Work that has left its system.
pub trait Detached: Deferred + MaybeSend {}

impl<D: Deferred + MaybeSend> Detached for D {}

/// State that snapshots and saves hold.
pub trait Rewound {
    fn record(&self, recording: &mut Recording<'_>);
    fn replay(&mut self, replay: &mut Replay<'_>);
}

/// State that depends on where its system stands.
pub trait Placed {
    /// Once the order is known, for the systems of a stage in that order.
    fn take_place(&mut self, place: &mut Place);
}

/// Where a system stands in its stage.
#[derive(Default)]
pub struct Place {
    pub(crate) is_fixed_stage: bool,
    pub(crate) workers: Workers,
    /// For each type of event, the outboxes of the earlier senders.
    pub(crate) outboxes: FxHashMap<TypeId, Box<dyn Any>>,
}

/// Indices that are set aside for one run of a stage.
pub trait Stocked {
    /// Once the order is known, if other systems may create entities beside this one.
    fn take_share(&mut self, share: Share);

    fn stock_up(&mut self, entities: &mut EntitiesRes);

    /// After its turn, before the next exclusive system or when the stage ends.
    fn give_back(&mut self, entities: &mut EntitiesRes);
}

/// A reader or a writer of events.
pub trait EventPort {
    /// Events are kept for it from now on, and from the beginning of its first frame in any case.
    fn listen(&mut self, _: &mut World) {}

    fn begin_frame(&mut self, world: &mut World);

    /// In all the stages that repeat with a fixed step.
    fn begin_fixed_step(&mut self, world: &mut World);

    /// The stage's events are about to go into their logs.
    fn before_publish(&mut self, world: &mut World);

    fn publish(&mut self, world: &mut World);

    /// A panic may have cut its turn short.
    fn let_go(&mut self);

    /// How many events are kept for it.
    fn unread(&self, world: &World) -> usize;
}

/// A parameter of an observer.
pub trait Observing {
    /// The observer is about to be called for this. The parameter takes what it needs.
    fn borrow_from(&mut self, notice: &mut Notice);

    fn give_back(&mut self, notice: &mut Notice);
}
