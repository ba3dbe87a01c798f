//! What makes a type a relation.

use turnstile_dispatcher::{MaybeSend, MaybeSync};

use crate::world::registry::{MapHandles, OnDelete};

/// A type of link from one entity, the *source*, to another, the *target*. Each link holds a value
/// of the type, so a relation without data is a unit struct.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Relation, Clone)]
/// #[turnstile(many_targets)]
/// struct Owes(u32);
///
/// let mut world = World::new();
/// let [debtor, bank, baker] = [(); 3].map(|()| world.spawn(()));
/// world.link(debtor, Owes(900), bank)?;
/// world.link(debtor, Owes(2), baker)?;
/// world.delete_entity(bank)?;
/// assert!(world.links::<Owes>().targets(debtor).eq([baker]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    note = "add `#[derive(Relation, Clone)]` to it"
)]
pub trait Relation: Clone + MaybeSend + MaybeSync + 'static {
    /// Whether a source can have several targets. If not, a new link takes the place of its old one.
    /// A target can always have several sources.
    const MANY_TARGETS: bool = false;

    /// What deleting a target does. Deleting a source only removes its links.
    const ON_DELETE: OnDelete = OnDelete::Unlink;

    /// Whether a link that would close a cycle is refused.
    const ACYCLIC: bool = false;

    /// How the derive rewrites the handles in a link's data.
    #[doc(hidden)]
    fn mapping() -> Option<MapHandles> {
        None
    }
}

/// The hierarchy: a child is the source, and its parent the target. Children have an order, and are
/// deleted with their parent. The relation is acyclic.
///
/// ```rust
/// use turnstile_ecs::{ChildOf, Children, prelude::*};
///
/// #[derive(Component)]
/// struct Name(&'static str);
///
/// let mut world = World::new();
/// let menu = world.spawn((Name("menu"), Children([Name("play"), Name("quit")])));
/// let quit = world.links::<ChildOf>().sources(menu).next_back();
///
/// let load = world.spawn(Name("load"));
/// world.link(load, ChildOf, menu).unwrap();
/// world.links_mut::<ChildOf>().move_before(load, quit, menu);
/// let name = |entity| world.read_storage::<Name>().get(entity).unwrap().0;
/// assert!(world.links::<ChildOf>().sources(menu).map(name).eq(["play", "load", "quit"]));
///
/// assert!(world.link(menu, ChildOf, load).is_err()); // It would close a cycle.
/// world.delete_entity(menu).unwrap();
/// assert!(world.read_storage::<Name>().is_empty());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ChildOf;

impl Relation for ChildOf {
    const ON_DELETE: OnDelete = OnDelete::DeleteSources;
    const ACYCLIC: bool = true;
}
