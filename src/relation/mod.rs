//! Typed links between entities, the hierarchy that is made of them, and copies of its trees.
//!
//! A *relation* is a type of *link* from one entity, the *source*, to another, the *target*. Both
//! directions are always in step, and a link goes when either end is deleted, by any API. Links are not
//! components, so they have no hooks or observers, and specs' `saveload` does not save them. Walking,
//! deleting, cloning and propagating use no recursion, so a tree can have any depth.
//!
//! ```rust
//! use turnstile_ecs::{Link, OnDelete, ReadLinks, Relation, prelude::*};
//!
//! #[derive(Clone)]
//! struct DockedAt {
//!     fee: u32,
//! }
//!
//! impl Relation for DockedAt {
//!     const ON_DELETE: OnDelete = OnDelete::Refuse;
//! }
//!
//! #[derive(Component)]
//! struct Till(u32);
//!
//! fn collect_fees(docked: ReadLinks<DockedAt>, mut tills: WriteStorage<Till>) {
//!     for (ships, till) in (docked.incoming(), &mut tills).join() {
//!         till.0 += ships.with_data().map(|(_, link)| link.fee).sum::<u32>();
//!     }
//! }
//!
//! let mut world = World::new();
//! let port = world.spawn(Till(0));
//! let ship = world.spawn(Link(DockedAt { fee: 5 }, port));
//! world.run(collect_fees);
//! assert_eq!(world.read_storage::<Till>().get(port).unwrap().0, 5);
//! assert_eq!(world.links::<DockedAt>().target(ship), Some(port));
//!
//! assert!(world.try_delete(port).is_err());
//! world.delete_entity(ship).unwrap();
//! assert!(world.try_delete(port).is_ok());
//! ```
//!
//! # Deleting
//!
//! A relation's [`OnDelete`] says what deleting a target does. It can refuse a deletion by a command or
//! by the world, unless the source goes with the target. `try_delete` gives an error that names the
//! link, and `delete_all` is never refused. A refused deletion that was queued, by a command, by
//! `entities.delete` or by `DeleteOnExit`, is reported as a `CommandError`.
//!
//! The components of a source that goes with its target are dropped first, so children are cleaned up
//! before their parents.
//!
//! # Costs
//!
//! A world with no relation pays nothing. A relation keeps 32 bytes and its data for every index up to
//! the highest source, and 12 bytes for every index up to the highest target. With `MANY_TARGETS`, it
//! keeps those 32 bytes, the data and a map entry for each link, and 12 bytes for every index at each
//! end.
//!
//! - Linking, unlinking and reordering take constant time, however many siblings there are.
//!   `MANY_TARGETS` adds a hash lookup.
//! - The check for a cycle takes constant time if nothing is linked to the source. Otherwise it goes
//!   over the source's descendants or the target's ancestors, whichever are fewer.
//! - `target`, `targets` and `sources` take constant time, and then a step along a linked list for each
//!   item.
//! - Deleting any entity takes a step for each link that goes, and a look at up to 16 relations. Any
//!   further relations cost only the entities that they have linked, with a tree entry for each end. If
//!   some relation refuses deletions, each one also searches all that would go.

mod any;
mod bundles;
mod definition;
mod depths;
mod guard;
mod join;
mod journal;
pub(crate) mod prefab;
mod propagate;
mod table;
mod upkeep;
mod walks;

pub(crate) use self::table::TableImage;
pub(crate) use self::table::{LinkTable, Side};
pub use self::{
    any::{links_of, move_links},
    bundles::{Children, Link},
    definition::{ChildOf, Relation},
    guard::{Links, ReadLinks, WriteLinks},
    join::Linked,
    prefab::CloneError,
    propagate::Propagate,
    walks::Related,
};
pub use crate::{
    entity::error::RelationError,
    world::registry::{LostLink, OnDelete},
};
#[cfg(feature = "derive")]
pub use turnstile_derive::Relation;
