//! Snapshots of a world and its schedules, and the ways back to them.
//!
//! # What is covered
//!
//! Entities, relations, states, the order of groups and the schedules' own state always are. So are
//! `Local`s of numbers, `bool`, `String` and `Duration`. Every other type says `rewound`, `saved` or
//! `outside_simulation` in `#[turnstile(..)]`. A generic type or another crate's is declared by a call,
//! such as `world.declare_resource::<T>(|it| it.rewound())`.
//!
//! Nothing is left out silently. Taking or restoring fails, and names them all, if there is an
//! undeclared component that has changed since the first snapshot, a resource that a system or an
//! observer writes, an event, or a `Local`. A restore also fails if a call declared a resource `rewound`
//! after its snapshot, so make such calls in `on_setup`.
//!
//! These are out of a snapshot's reach. `check_replay` finds the first two.
//!
//! - What a closure has captured, the fields of a specs-style system, and statics.
//! - An undeclared resource that is written only through `&mut World` or a lock.
//! - Hooks, observers and declarations, which stay. If you may go back to before Startup, add them in
//!   `on_setup`.
//! - A write through a component's own lock or `Cell`, unless you call `mark_written`.
//! - The order of a dense storage's `as_slice`, which is never promised.
//!
//! # Rollback with ggrs
//!
//! This is all the glue for [ggrs](https://crates.io/crates/ggrs):
//!
//! ```rust
//! use ggrs::{GgrsRequest, SessionBuilder};
//! use turnstile_ecs::{Snapshot, prelude::*};
//!
//! struct Session;
//!
//! impl ggrs::Config for Session {
//!     type Input = u8;
//!     type InputPredictor = ggrs::PredictRepeatLast;
//!     type State = Snapshot;
//!     type Address = std::net::SocketAddr;
//! }
//!
//! #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
//! #[turnstile(saved)]
//! struct Shot(u8);
//!
//! fn fire(inputs: Read<Vec<u8>>, mut commands: Commands) {
//!     inputs.iter().for_each(|&angle| _ = commands.spawn(Shot(angle)));
//! }
//!
//! let mut schedule = Schedule::builder().add(Stage::Update, fire).build()?;
//! let mut world = World::new();
//! let mut session = SessionBuilder::<Session>::new().with_num_players(1)?.start_synctest_session()?;
//! for angle in 0..20 {
//!     session.add_local_input(0, angle)?;
//!     for request in session.advance_frame()? {
//!         match request {
//!             GgrsRequest::SaveGameState { cell, frame } => {
//!                 let snapshot = Snapshot::take(&mut world, [&mut schedule])?;
//!                 cell.save(frame, Some(snapshot), Some(world.checksum().into()));
//!             }
//!             GgrsRequest::LoadGameState { cell, .. } => {
//!                 cell.load().unwrap().restore(&mut world, [&mut schedule])?;
//!             }
//!             GgrsRequest::AdvanceFrame { inputs } => {
//!                 world.insert(Vec::from_iter(inputs.iter().map(|(input, _)| *input)));
//!                 schedule.run(&mut world)?;
//!             }
//!         }
//!     }
//! }
//! assert_eq!(world.read_storage::<Shot>().count(), 20);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Costs
//!
//! A world with no snapshot pays nothing, and its journals go off with the last one. The first snapshot
//! clones everything that is rewound. A later one, or a restore, clones each word of 64 components that
//! was borrowed mutably or in which something came or went, and at most as much again. So keep one
//! snapshot alive, or each is a first.
//!
//! Resources and `Local`s are cloned whole each time. Of events, the new ones are cloned with up to 255
//! before them. Placement and each group cost a comparison of 4 bytes for each word, each vacant index
//! of `create_entity`, and each member. A group whose order differs is packed anew.

mod again;
mod audit;
#[cfg(feature = "save")]
mod backup;
#[cfg(feature = "save")]
mod by_name;
mod diff;
mod error;
mod fork;
mod history;
pub(crate) mod image;
mod inputs;
mod part;
mod read;
#[cfg(feature = "save")]
mod replay;
mod size;
mod tracker;
mod whole;

#[cfg(feature = "save")]
pub use self::backup::Backup;
#[cfg(feature = "save")]
pub use self::inputs::RecordedInput;
#[cfg(feature = "save")]
pub use self::replay::{Divergence, ReplayError, check_replay};
#[cfg(feature = "save")]
pub(crate) use self::whole::settle;
pub use self::{
    diff::{Change, Difference, Item},
    error::SnapshotError,
    history::History,
    inputs::{FrameInput, FrameInputs},
    part::{RestoreReport, Selection},
    whole::Snapshot,
};
