//! Entities: their handles, which of them are alive, and which indices they get.
//!
//! # Placement
//!
//! Each storage has a *mask*, with one bit for each index that has the component. Masks are read a
//! *word* of 64 indices at a time. A join is fastest on a full word, and skips an empty one. So `spawn`
//! gives each *kind*, or set of components, words of its own, and a freed index goes back to its kind.
//! Bullets then lie beside bullets, in whatever order things are spawned and deleted.
//!
//! - An entity never moves, so a component that is inserted later into a few entities leaves partly
//!   filled words.
//! - Each kind in use takes at least one word of indices. A word that is no more than a quarter full
//!   passes to the next kind that needs room, so indices stay compact as kinds come and go.
//! - Which index a spawn gets is repeatable, and may differ between releases. It does not depend on the
//!   target: a mask's word has 32 bits on a 32-bit target, but placement counts in 64s there too.
//! - The last 64 of every 1,024 indices are left to [the view](ViewOnly).
//! - `create_entity` numbers entities as specs does, without placement. It leaves no gaps for the view
//!   unless the world also has spawned entities.
//!
//! `world.inspect()` shows how it is going.
//!
//! ```rust
//! use turnstile_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Rock;
//!
//! #[derive(Component)]
//! struct Bullet;
//!
//! let mut world = World::new();
//! for _ in 0..640 {
//!     world.spawn(Rock);
//!     world.spawn(Bullet);
//! }
//!
//! let report = world.inspect();
//! println!("{report}");
//! assert!(report.storages.iter().all(|storage| storage.fullness() == 1.0));
//! ```
//!
//! # Handles in a schedule
//!
//! A system gets its handles without waiting for any other, and they are the same on any number of
//! threads. For that, a stage divides the vacant indices among the systems that take `Commands` or
//! `Entities`. Systems that are ordered, by their data or by a rule, have one *share* between them. With
//! n shares, each has every nth word that has room.
//!
//! Steady spawning stays compact, since a system with `Commands` first uses a stock that follows its
//! recent demand. A sudden burst of handles is spread over the system's share, and later spawns fill the
//! words in between.
//!
//! - Spawns that ask for no handle are not spread. Nor is any burst where all such systems of the stage
//!   are ordered. So load a level in an exclusive system, or in a stage of its own.
//! - A burst of `.id()` calls is spread up to 8 times as far, or 16 times beside systems that take only
//!   `Entities`. To keep it so, at most eight systems with `Commands` run at once.
//! - A burst of `entities.create()` calls is spread as many times as there are unordered systems that
//!   take `Entities`, or twice that beside systems with `Commands`.
//!
//! A system that uses up its share goes on in the words that the others have not reached, so one burst
//! can have nearly all the indices. If two systems of a stage use up their shares, they still get their
//! entities, but the handles depend on timing. The frame then returns an
//! [error](crate::RunError::UnrepeatableHandles) that asks you to order them.

pub(crate) mod error;
pub(crate) mod handle;
mod join;
mod kinds;
mod lane;
mod liveness;
#[cfg(feature = "save")]
mod loading;
mod placement;
pub(crate) mod resource;
mod rewind;
mod view;

#[cfg(feature = "derive")]
pub use turnstile_derive::MapEntities;
pub use turnstile_storages::Index;

pub(crate) use self::{
    error::Names,
    kinds::{BundleType, Kind},
    lane::{Lane, LaneUse},
    liveness::Owners,
    placement::{Layout, Share},
    resource::{EntitiesRef, fetch_entities},
    rewind::{Displaced, EntitiesImage, EntitiesImager},
};
pub use self::{
    error::{Error, WrongGeneration},
    handle::{Entity, Generation, MapEntities},
    resource::{Entities, EntitiesRes},
    view::ViewOnly,
};
pub use crate::storage::name::Name;

#[cold]
#[track_caller]
fn out_of_indices() -> ! {
    panic!(
        "cannot create another entity: no index is free below the limit of {}. Delete some \
         entities and call `maintain`, or use several worlds",
        turnstile_storages::internal::MAX_INDICES
    )
}
