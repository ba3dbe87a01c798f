//! The system parameter, which packs its storages each time it is fetched.

use std::fmt;

#[cfg(feature = "parallel")]
use rayon::iter::ParallelIterator;
use shred::{Fetch, FetchMut};
use turnstile_dispatcher::internal::Slot;

use super::{table::PackedGroup, tuples::Groupable};
#[cfg(feature = "parallel")]
use crate::join::ParJoin;
use crate::{
    entity::{EntitiesRes, fetch_entities, handle::Entity},
    join::Join,
    system::{Param, Scope, custom::Uses},
    world::{editor::Editor, registry::Members},
};

/// A system parameter that gives the entities with all of some components, packed as in a table.
///
/// Where a join over scattered matches goes bit by bit, a group runs over plain slices. Adding and
/// removing cost little more than usual: the group moves the rows concerned the next time it is
/// fetched. Its order need not ascend, and is the same in every run.
///
/// It has 2 to 12 components. Each needs `#[storage(DenseVecStorage)]`, since only those rows can be
/// moved, and any other does not compile. A group costs up to 4 bytes for each index and 4 for each
/// member. Adding and removing a component need no access to the group's other storages.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component)]
/// #[storage(DenseVecStorage)]
/// struct Hp(u32);
///
/// #[derive(Component)]
/// #[storage(DenseVecStorage)]
/// struct Poison(u32);
///
/// fn sicken(mut poisoned: Group<(Hp, Poison)>) {
///     poisoned.iter_mut().for_each(|(hp, poison)| hp.0 -= poison.0);
/// }
///
/// let mut world = World::new();
/// let crowd = world.spawn_batch((0..1000).map(|_| Hp(10)));
/// world.insert_bundle(crowd[617], Poison(3))?;
/// world.run(sicken);
/// assert_eq!(world.read_storage::<Hp>().get(crowd[617]).unwrap().0, 7);
/// # Ok::<(), turnstile_ecs::WrongGeneration>(())
/// ```
///
/// It counts as writing all its storages, and it owns their order for as long as the world lasts. So
/// plain joins over them get slower, and a component can be in only one group of a world. Any number
/// of systems can take that group, with the components in any order.
///
/// ```rust
/// use turnstile_ecs::{Group, prelude::*};
///
/// #[derive(Component)]
/// #[storage(DenseVecStorage)]
/// struct Health(u32);
///
/// #[derive(Component)]
/// #[storage(DenseVecStorage)]
/// struct Burning(u32);
///
/// fn burn(mut burning: Group<(Health, Burning)>) {
///     burning.iter_mut().for_each(|(health, fire)| health.0 -= fire.0);
/// }
///
/// let mut world = World::new();
/// let crowd = world.spawn_batch((0..1000).map(|_| Health(10)));
/// crowd.iter().step_by(37).for_each(|&victim| world.insert_bundle(victim, Burning(4)).unwrap());
/// world.run(burn);
///
/// let total: u32 = world.run(|group: Group<(Health, Burning)>| group.slices().0.iter().map(|health| health.0).sum());
/// assert_eq!(total, 28 * 6);
/// ```
///
/// # Panics
/// When it is set up on a world where another group has one of its components. Within one schedule,
/// that is an error from `build`.
pub struct Group<'a, G: Groupable> {
    storages: G::Guards<'a>,
    table: FetchMut<'a, PackedGroup>,
    entities: Fetch<'a, EntitiesRes>,
}

impl<G: Groupable> Group<'_, G> {
    /// How many entities have all the components.
    pub fn len(&self) -> usize {
        self.table.packing.order().len()
    }

    /// Whether no entity has them all.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entities, in the group's order.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity> {
        self.table.packing.order().iter().map(|&index| self.entities.entity(index))
    }

    /// Each entity's components. As with a join, `for_each` is faster than a `for` loop.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = G::Item<'_>> {
        G::terms(self.slices()).join()
    }

    /// Each entity's components, mutably.
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = G::ItemMut<'_>> {
        G::terms_mut(self.slices_mut()).join()
    }

    /// Each entity with its components, mutably.
    pub fn iter_mut_with_entities(&mut self) -> impl Iterator<Item = (Entity, G::ItemMut<'_>)> {
        let (packing, entities) = (&self.table.packing, &*self.entities);
        let handles = packing.order().iter().map(|&index| entities.entity(index));
        handles.zip(G::terms_mut(G::slices_mut(&mut self.storages, packing)).join())
    }

    /// [`iter`](Self::iter) in parallel. As with `par_join`, the split depends on the length alone.
    #[cfg(feature = "parallel")]
    pub fn par_iter(&self) -> impl ParallelIterator<Item = G::Item<'_>> {
        G::par_terms(self.slices()).par_join()
    }

    /// [`iter_mut`](Self::iter_mut) in parallel.
    #[cfg(feature = "parallel")]
    pub fn par_iter_mut(&mut self) -> impl ParallelIterator<Item = G::ItemMut<'_>> {
        G::par_terms_mut(self.slices_mut()).par_join()
    }

    /// One slice for each component. The same position in each is the same entity's.
    #[inline]
    pub fn slices(&self) -> G::Slices<'_> {
        G::slices(&self.storages, &self.table.packing)
    }

    /// The slices, mutably. The journal takes every member as written.
    #[inline]
    pub fn slices_mut(&mut self) -> G::SlicesMut<'_> {
        G::slices_mut(&mut self.storages, &self.table.packing)
    }

    /// The components of one entity, if it is in the group.
    pub fn get(&self, entity: Entity) -> Option<G::Item<'_>> {
        self.has(entity).then(|| G::get(&self.storages, entity.id()))?
    }

    /// The components of one entity, mutably.
    pub fn get_mut(&mut self, entity: Entity) -> Option<G::ItemMut<'_>> {
        self.has(entity).then(|| G::get_mut(&mut self.storages, entity.id()))?
    }

    fn has(&self, entity: Entity) -> bool {
        self.table.packing.members().contains(entity.id()) && self.entities.is_alive(entity)
    }
}

impl<G: Groupable> fmt::Debug for Group<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group").field("len", &self.len()).finish_non_exhaustive()
    }
}

#[derive(Default)]
pub struct GroupState {
    /// The group's number in the current world.
    number: usize,
    ranks: Vec<usize>,
}

fn members<G: Groupable>() -> Members {
    let mut members = Members::new();
    G::list(&mut members);
    members
}

impl<G: Groupable> Param for Group<'_, G> {
    type State = GroupState;
    type Item<'w> = Group<'w, G>;

    fn declare(uses: &mut Uses) {
        uses.access.read(Slot::of::<EntitiesRes>());
        G::declare(&mut uses.access);
        uses.groups.push(members::<G>());
    }

    #[inline]
    fn fetch<'w>(state: &'w mut GroupState, Scope { world, .. }: Scope<'w>) -> Group<'w, G> {
        let entities = fetch_entities(world);
        let mut storages = G::fetch(world, &entities);
        let table = world.try_fetch_mut_by_id::<PackedGroup>(PackedGroup::id(state.number));
        let mut table = table.expect("the group has been set up");
        G::erased(&mut storages, |storages| {
            table.repack(storages, &state.ranks, entities.view_mask())
        });
        Group { storages, table, entities }
    }

    fn init(state: &mut GroupState, world: &mut shred::World) {
        let (members, mut editor) = (members::<G>(), Editor::new(world));
        let rank = |member| members.iter().filter(|other| *other < member).count();
        state.ranks = members.iter().map(rank).collect();
        let claim = editor.entities().registry.groups.claim(members);
        state.number = claim.unwrap_or_else(|refusal| panic!("{refusal}"));
        G::register(&mut editor);
        if !world.has_value_raw(PackedGroup::id(state.number)) {
            world.insert_by_id(PackedGroup::id(state.number), PackedGroup::default());
        }
    }
}
