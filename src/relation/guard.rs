//! The guard through which a relation's links are used.

use std::{
    any::type_name,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use shred::{Fetch, FetchMut, ResourceId, SystemData, World};
use turnstile_dispatcher::internal::{Slot, short_name};
use turnstile_storages::Index;

use super::{
    Related, Relation,
    table::{LinkTable, NONE, Side},
};
use crate::{
    entity::{EntitiesRes, error::RelationError, fetch_entities, handle::Entity},
    system::{OnlyReads, Param, Scope, custom::Uses},
    world::editor::Editor,
};

/// The links of one [`Relation`]. Usually named as [`ReadLinks`] or [`WriteLinks`], which are system
/// parameters and system data.
///
/// A stale handle has no links. Joins pass over dormant entities, while lookups and lists do not.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Clone)]
/// struct Targets;
///
/// impl Relation for Targets {}
///
/// #[derive(Component)]
/// struct Threat(usize);
///
/// fn count_threats(targets: ReadLinks<Targets>, mut threats: WriteStorage<Threat>) {
///     for (attackers, threat) in (targets.incoming(), &mut threats).join() {
///         threat.0 = attackers.len();
///     }
/// }
///
/// let mut world = World::new();
/// let orc = world.spawn(Threat(0));
/// world.spawn_batch([Link(Targets, orc), Link(Targets, orc)]);
/// world.run(count_threats);
/// assert_eq!(world.read_storage::<Threat>().get(orc).unwrap().0, 2);
/// ```
pub struct Links<'a, R, D> {
    pub(super) table: D,
    pub(super) entities: Fetch<'a, EntitiesRes>,
    relation: PhantomData<fn() -> R>,
}

/// Shared use of the links of one relation.
pub type ReadLinks<'a, R> = Links<'a, R, Borrowed<'a, R>>;

/// Sole use of the links of one relation. Its changes are made at once.
pub type WriteLinks<'a, R> = Links<'a, R, FetchMut<'a, LinkTable<R>>>;

/// A world that has never had a link of some relation has no table for it.
pub enum Borrowed<'a, R> {
    Table(Fetch<'a, LinkTable<R>>),
    StandIn(Box<LinkTable<R>>),
}

impl<R: Relation> Deref for Borrowed<'_, R> {
    type Target = LinkTable<R>;

    #[inline]
    fn deref(&self) -> &LinkTable<R> {
        match self {
            Self::Table(table) => table,
            Self::StandIn(table) => table,
        }
    }
}

impl<R: Relation, D: Deref<Target = LinkTable<R>>> Links<'_, R, D> {
    /// For a stale handle, an index that has no links.
    #[inline]
    fn index(&self, entity: Entity) -> Index {
        if self.entities.is_alive(entity) { entity.id() } else { NONE }
    }

    /// What `source` is linked to, such as a child's parent. Of several targets, it is the first.
    #[inline]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        self.targets(source).next()
    }

    /// Everything that `source` is linked to, oldest link first.
    #[inline]
    pub fn targets(&self, source: Entity) -> Related<'_, R> {
        self.table.related(Side::Source, self.index(source))
    }

    /// Everything that is linked to `target`, such as a parent's children. They come oldest link
    /// first, unless they were [moved](Self::move_before).
    #[inline]
    pub fn sources(&self, target: Entity) -> Related<'_, R> {
        self.table.related(Side::Target, self.index(target))
    }

    /// The sources that come just before and just after `source` among those of `target`, such as a child's
    /// nearest siblings. There are none unless the two are linked.
    pub fn neighbours(&self, source: Entity, target: Entity) -> [Option<Entity>; 2] {
        let Some(link) = self.table.find([source, target]) else { return [None; 2] };
        let links = self.table.row(link).neighbours[Side::Target as usize];
        links.map(|link| Some(self.table.rows.get(link)?.ends[Side::Source as usize]))
    }

    /// The data of the link between these two.
    #[inline]
    pub fn get(&self, source: Entity, target: Entity) -> Option<&R> {
        Some(&self.table.row(self.table.find([source, target])?).data)
    }

    /// Its targets, theirs, and so on: depth first, each once, and never the entity itself.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.table.reach(Side::Source, self.index(entity))
    }

    /// Its sources, theirs, and so on: depth first, each once, and never the entity itself.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.table.reach(Side::Target, self.index(entity))
    }
}

impl<R: Relation, D: DerefMut<Target = LinkTable<R>>> Links<'_, R, D> {
    /// Links `source` to `target`, and returns the data of the link that this takes the place of.
    ///
    /// A new link comes last among the target's. One that exists keeps its place, and gets the data.
    ///
    /// # Errors
    /// If either is not alive, or the link would close a cycle in an acyclic relation.
    #[inline]
    pub fn link(
        &mut self,
        source: Entity,
        data: R,
        target: Entity,
    ) -> Result<Option<R>, RelationError> {
        self.table.link_if_alive(&self.entities, [source, target], data)
    }

    /// Removes the link between these two, and returns its data.
    pub fn unlink(&mut self, source: Entity, target: Entity) -> Option<R> {
        self.table.unlink_ends([source, target])
    }

    /// The data of the link between these two, mutably.
    pub fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        let link = self.table.find([source, target])?;
        Some(&mut self.table.row_mut(link).data)
    }

    /// Moves `source` among the sources of `target`: to just before `sibling`, or else to the end.
    /// Returns `false`, and moves nothing, unless both are linked to `target`.
    pub fn move_before(&mut self, source: Entity, sibling: Option<Entity>, target: Entity) -> bool {
        let next = sibling.map_or(Some(NONE), |sibling| self.table.find([sibling, target]));
        let links = self.table.find([source, target]).zip(next);
        links.map(|(link, next)| self.table.move_before(Side::Target, link, next)).is_some()
    }
}

impl<R: Relation> LinkTable<R> {
    /// Also records the name that messages will use.
    pub(super) fn slot() -> Slot {
        Slot::named(ResourceId::new::<Self>(), type_name::<R>())
    }

    fn named_id() -> ResourceId {
        Self::slot();
        ResourceId::new::<Self>()
    }

    #[inline]
    pub(crate) fn link_if_alive(
        &mut self,
        entities: &EntitiesRes,
        ends: [Entity; 2],
        data: R,
    ) -> Result<Option<R>, RelationError> {
        match ends.into_iter().find(|&end| !entities.is_alive(end)) {
            Some(dead) => Err(RelationError::Dead(dead)),
            None => self.link(ends, data),
        }
    }

    pub(crate) fn unlink_ends(&mut self, ends: [Entity; 2]) -> Option<R> {
        self.unlink(self.find(ends)?)
    }
}

impl<'a, R: Relation> ReadLinks<'a, R> {
    #[inline]
    #[track_caller]
    fn of(world: &'a World) -> Self {
        let entities = fetch_entities(world);
        let table = world.try_fetch::<LinkTable<R>>().filter(|table| table.is_between(&entities));
        let table = table.map_or_else(|| Borrowed::StandIn(Box::default()), Borrowed::Table);
        Self { table, entities, relation: PhantomData }
    }
}

impl<'a, R: Relation> WriteLinks<'a, R> {
    #[inline]
    #[track_caller]
    fn of(world: &'a World) -> Self {
        let entities = fetch_entities(world);
        let table =
            world.try_fetch_mut::<LinkTable<R>>().filter(|table| table.is_between(&entities));
        let Some(table) = table else {
            let relation = short_name(type_name::<R>());
            panic!(
                "the world has no storage for the links of `{relation}`. Call \
                 `world.links_mut::<{relation}>()` once, or `setup` on a dispatcher whose systems use it"
            )
        };
        Self { table, entities, relation: PhantomData }
    }
}

macro_rules! as_data {
    ($($guard:ident: $borrow:ident, $writes:literal;)*) => {$(
        impl<'a, R: Relation> SystemData<'a> for $guard<'a, R> {
            fn setup(world: &mut World) {
                Editor::new(world).table::<R>();
            }

            #[inline]
            #[track_caller]
            fn fetch(world: &'a World) -> Self {
                Self::of(world)
            }

            fn reads() -> Vec<ResourceId> {
                Slot::of::<EntitiesRes>();
                let table = (!$writes).then(LinkTable::<R>::named_id);
                [ResourceId::new::<EntitiesRes>()].into_iter().chain(table).collect()
            }

            fn writes() -> Vec<ResourceId> {
                Vec::from_iter($writes.then(LinkTable::<R>::named_id))
            }
        }

        impl<R: Relation> Param for $guard<'_, R> {
            type State = ();
            type Item<'w> = $guard<'w, R>;

            fn declare(uses: &mut Uses) {
                uses.access.read(Slot::of::<EntitiesRes>());
                uses.access.$borrow(LinkTable::<R>::slot());
            }

            #[inline]
            fn fetch<'w>((): &'w mut (), Scope { world, .. }: Scope<'w>) -> $guard<'w, R> {
                $guard::of(world)
            }

            fn init((): &mut (), world: &mut World) {
                Editor::new(world).table::<R>();
            }
        }
    )*};
}

impl<R: Relation> OnlyReads for ReadLinks<'_, R> {}

as_data! {
    ReadLinks: read, false;
    WriteLinks: write, true;
}
