//! Events, observers and states.
//!
//! # When observers run
//!
//! The simulation's observers run one at a time on the calling thread, and the commands of each apply
//! after its call. They run when a frame begins and when a stage ends, after a workload's commands
//! apply, before and after an exclusive system, in `world.maintain()`, and at the end of `world.run`.
//!
//! They run in *rounds*, until nothing more happens. The order within a round is the same on any number
//! of threads:
//!
//! 1. Requirements are met.
//! 2. Each component type's changes are told, oldest first. Types go in the order in which they got
//!    their first observer, and one change's observers in the order in which they were added.
//! 3. Aimed events and changes of state follow, oldest first.
//!
//! Writes in place, toggles and the drop of a whole world run none of them. If a component is inserted
//! and removed again while its entity is dormant, observers are told of neither. Until such an insertion
//! is told, the entity has the component `turnstile::Untold`, so that snapshots and saves remember it.
//!
//! # When observers fail
//!
//! If an observer returns an error, the rest still run. A frame returns it as `RunError::System`, while
//! `maintain` and `world.run` log it. One that keeps failing is reported for its first error. If an
//! observer panics, the rest still run, and then the panic goes on.
//!
//! If observers keep causing each other, the chain is dropped once the rounds after the third have made
//! 100,000 calls, plus 16 for each entity. A frame then returns `RunError::EndlessObservers`, which
//! names them, while `maintain` and `world.run` panic.
//!
//! # What reactions cost
//!
//! A component type with no hook, observer or requirement pays for one check. With any of those, its
//! components come and go one at a time, even in a batch, and it keeps 4 bytes for every index.
//!
//! - A hook costs an indirect call for each change, and a requirement a look at the required storage for
//!   each insertion.
//! - An observer costs a note of each change, and a call that fetches its parameters anew. No system
//!   runs meanwhile. [`Old`] adds a clone and an allocation.
//! - [`BeforeDelete`] costs each deletion two searches of all that would go.
//! - An observer of the view costs each update a look at the words in which its component came or went.
//!   It keeps the journal on, and 4 bytes for every index.
//! - An aimed event lies on the heap with its list of ancestors, and costs a call of each of its
//!   observers for each entity that it reaches.
//! - A change of state passes over that type's [`DeleteOnExit`] components.

mod log;
pub(crate) mod observe;
mod reader;
mod same_frame;
mod skipped;
mod writer;

#[cfg(feature = "save")]
pub(crate) use self::log::LogImage;
pub(crate) use self::log::begin_frame;
pub use self::{
    log::{Event, Events},
    observe::{
        BeforeDelete, DeleteOnExit, ObserverError, Old, On, OnAppear, OnInsert, OnRemove,
        OnReplace, OnVanish, State, States, in_state,
    },
    reader::EventReader,
    same_frame::SameFrameReader,
    skipped::CommandError,
    writer::EventWriter,
};
#[cfg(feature = "derive")]
pub use turnstile_derive::{Event, States};
