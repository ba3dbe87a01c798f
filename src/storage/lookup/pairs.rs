//! Sorts components that point at an entity into pairs, conflicts and the rest.

use std::{fmt, ops::Deref};

use turnstile_storages::Index;

use super::{
    follow::{Current, KeyTable, Keyed, Keys},
    hashed::HashTable,
    members::Members,
    patch::patch,
};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    storage::{Component, MaskedStorage, Storage},
};

/// A component that may point at an entity, as a portal does at its other end.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say which entity it points at",
    note = "implement `PointsAt` for it"
)]
pub trait PointsAt {
    /// The entity, which need not be alive. It must depend on the component alone.
    fn target(&self) -> Option<Entity>;
}

/// The *holders* of a [`PointsAt`] component: the entities that have it enabled. It comes from
/// [`Storage::pairs`].
///
/// Each holder is in exactly one of the three slices, which ascend by index.
pub struct Pairs<'a>(Current<'a, PairTable>);

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The entities whose components point at each other, and the others apart from them. It is kept
    /// up as an [`index`](Self::index) is.
    ///
    /// A target is a whole handle, so an entity that reuses a dead one's index takes over none of its
    /// pairs. After a change, the call makes a search for each holder concerned, and shifts each slice
    /// at most twice for all of them together.
    ///
    /// ```
    /// # use turnstile_ecs::{PointsAt, prelude::*};
    /// #[derive(Component)]
    /// struct Partner(Option<Entity>);
    ///
    /// impl PointsAt for Partner {
    ///     fn target(&self) -> Option<Entity> {
    ///         self.0
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let ann = world.spawn(Partner(None));
    /// let bob = world.spawn(Partner(Some(ann)));
    /// let mut partners = world.write_storage::<Partner>();
    /// assert_eq!(partners.pairs().unmatched(), [ann, bob]);
    /// partners.get_mut(ann).unwrap().0 = Some(bob);
    /// assert_eq!(partners.pairs().matched(), [[ann, bob]]);
    /// ```
    ///
    /// ```rust
    /// use turnstile_ecs::{PointsAt, prelude::*};
    ///
    /// #[derive(Component)]
    /// struct Portal(Option<Entity>);
    ///
    /// impl PointsAt for Portal {
    ///     fn target(&self) -> Option<Entity> {
    ///         self.0
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let [blue, closed] = [(); 2].map(|()| world.spawn(Portal(None)));
    /// let [orange, intruder] = [(); 2].map(|()| world.spawn(Portal(Some(blue))));
    /// world.write_storage().insert(blue, Portal(Some(orange))).unwrap();
    ///
    /// let portals = world.read_storage::<Portal>();
    /// let pairs = portals.pairs();
    /// assert_eq!(pairs.matched(), [[blue, orange]]);
    /// assert_eq!(pairs.conflicting(), [intruder]);
    /// assert_eq!(pairs.unmatched(), [closed]);
    /// ```
    pub fn pairs(&self) -> Pairs<'_>
    where
        T: PointsAt,
    {
        Pairs(self.current(T::target))
    }
}

impl Pairs<'_> {
    /// Each two holders that point at each other, with the lower index first. A third that points at
    /// one of them does not part them.
    pub fn matched(&self) -> &[[Entity; 2]] {
        &self.0.table.matched
    }

    /// The holders outside any pair that point at another holder, at which a third points too.
    pub fn conflicting(&self) -> &[Entity] {
        &self.0.table.conflicting
    }

    /// The other holders. Each points at nothing, at itself, at an entity that is dead or no holder,
    /// or alone at a holder that does not point back.
    pub fn unmatched(&self) -> &[Entity] {
        &self.0.table.unmatched
    }
}

impl fmt::Debug for Pairs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pairs")
            .field("matched", &self.matched())
            .field("conflicting", &self.conflicting())
            .field("unmatched", &self.unmatched())
            .finish()
    }
}

type Target = Option<Entity>;

#[derive(Clone, Default)]
struct PairTable {
    matched: Vec<[Entity; 2]>,
    conflicting: Vec<Entity>,
    unmatched: Vec<Entity>,
    /// The holders that point at each handle, but for one that points at itself.
    suitors: HashTable<Entity>,
    /// The indices that this batch may have moved to another slice.
    in_doubt: Vec<Index>,
}

/// What the slices hold under one index.
#[derive(Clone, Copy)]
enum Listed {
    Matched([Entity; 2]),
    Conflicting(Entity),
    Unmatched(Entity),
    /// It is no holder, or the second of a pair.
    Nowhere,
}

/// The holder and its target, if that is another entity.
#[inline]
fn pointer(&(holder, target): &Keyed<Target>) -> Option<Keyed<Entity>> {
    Some((holder, target.filter(|&target| target != holder)?))
}

impl PairTable {
    fn listing(&self, index: Index, keys: &Keys<Target>) -> Listed {
        let Some(keyed @ &(holder, _)) = keys.get(index) else { return Listed::Nowhere };
        let other_holder = |(_, target): Keyed<Entity>| {
            keys.get(target.id()).filter(|&&(other, _)| other == target)
        };
        match pointer(keyed).and_then(other_holder) {
            Some(&(other, back)) if back == Some(holder) && holder < other => {
                Listed::Matched([holder, other])
            }
            Some(&(_, back)) if back == Some(holder) => Listed::Nowhere,
            Some((other, _)) if matches!(self.suitors.get(other), Some(Members::Several(_))) => {
                Listed::Conflicting(holder)
            }
            _ => Listed::Unmatched(holder),
        }
    }

    /// A suitor comes or goes. That concerns the target, and a rival only if it is the sole one.
    #[inline]
    fn doubt_target(&mut self, pointer: Option<Keyed<Entity>>) {
        let Some((_, target)) = pointer else { return };
        self.in_doubt.push(target.id());
        if let Some(Members::One(rival)) = self.suitors.get(&target) {
            self.in_doubt.push(rival.id());
        }
    }
}

impl KeyTable for PairTable {
    type Key = Target;

    #[inline]
    fn change(
        &mut self,
        old: Option<&Keyed<Target>>,
        new: Option<&Keyed<Target>>,
        entities: &EntitiesRes,
    ) {
        let (from, to) = (old.and_then(pointer), new.and_then(pointer));
        self.doubt_target(to);
        self.suitors.change(from.as_ref(), to.as_ref(), entities);
        self.doubt_target(from);

        let [was, is] = [old, new].map(|keyed| keyed.map(|&(holder, _)| holder));
        self.in_doubt.extend(was.or(is).map(Entity::id));
        if was != is {
            let suitors = was.iter().chain(&is).filter_map(|holder| self.suitors.get(holder));
            self.in_doubt.extend(suitors.flat_map(Members::indices));
        }
    }

    fn finish(&mut self, keys: &Keys<Target>) {
        let mut in_doubt = std::mem::take(&mut self.in_doubt);
        in_doubt.sort_unstable();
        in_doubt.dedup();
        let listings: Vec<_> = in_doubt.iter().map(|&index| self.listing(index, keys)).collect();
        macro_rules! wanted {
            ($variant:path) => {
                in_doubt.iter().zip(&listings).map(|(&index, &listed)| match listed {
                    $variant(item) => (index, Some(item)),
                    _ => (index, None),
                })
            };
        }
        patch(&mut self.matched, |pair| pair[0].id(), wanted!(Listed::Matched));
        patch(&mut self.conflicting, |holder| holder.id(), wanted!(Listed::Conflicting));
        patch(&mut self.unmatched, |holder| holder.id(), wanted!(Listed::Unmatched));
    }
}
