//! Change detection: what happened to a watched component since a reader last looked.

use std::{marker::PhantomData, ops::Deref};

use hibitset::BitSet;
use shred::World;
use turnstile_dispatcher::internal::Access;
use turnstile_storages::internal::{Bookmark, Change, ChangeLog, Watched};

use super::{Component, MaskedStorage, Storage};
use crate::{
    EntitiesRes, Entity, Param,
    join::{Nothing, join_term},
    system::Moment,
    world::{Editor, fetch_entities},
};

/// One reader's place in a log, and what it found there.
#[derive(Default)]
pub struct Findings {
    bookmark: Bookmark,
    mask: BitSet,
    removed: Vec<Entity>,
}

impl Findings {
    fn look_up(
        &mut self,
        change: Option<Change>,
        log: &ChangeLog,
        present: &BitSet,
        entities: &EntitiesRes,
    ) {
        if let Some(change) = change {
            return log.collect(change, &self.bookmark, present, &mut self.mask);
        }
        for entity in self.removed.drain(..) {
            self.mask.remove(entity.id());
        }
        self.removed.extend(
            log.removals(&self.bookmark).map(|(index, generation)| Entity::new(index, generation)),
        );
        for &entity in self.removed.iter().filter(|&&entity| entities.is_alive(entity)) {
            self.mask.add(entity.id());
        }
    }
}

macro_rules! change_terms {
    ($($(#[$docs:meta])* $name:ident = $change:expr;)*) => {$(
        $(#[$docs])*
        ///
        /// It is a system parameter, and a reference to it is a join term. The component needs a
        /// [`WatchedStorage`](crate::WatchedStorage). A system does not see its own direct changes.
        pub struct $name<'a, T> {
            findings: &'a Findings,
            component: PhantomData<fn() -> T>,
        }

        impl<'a, T> $name<'a, T> {
            const CHANGE: Option<Change> = $change;

            fn new(findings: &'a Findings) -> Self {
                Self { findings, component: PhantomData }
            }

            /// The indices that the term matches.
            pub fn mask(&self) -> &'a BitSet {
                &self.findings.mask
            }
        }

        join_term! {
            impl ['a, T] Join, LendJoin, ParJoin for &'a $name<'_, T> where [] {
                type Item = ();
                type Mask = &'a BitSet;
                type Cursor = Nothing;
                fn open(self) { (self.mask(), Nothing) }
            }
        }

        impl<T: Component<Storage: Watched>> Param for $name<'_, T> {
            type State = Findings;
            type Item<'w> = $name<'w, T>;

            fn declare(access: &mut Access) {
                access.glance(MaskedStorage::<T>::slot());
                access.glance(turnstile_dispatcher::internal::Slot::of::<EntitiesRes>());
            }

            fn fetch<'w>(findings: &'w mut Findings, _: &'w World) -> $name<'w, T> {
                $name::new(findings)
            }

            #[inline]
            fn notify(findings: &mut Findings, moment: &mut Moment<'_>) {
                follow::<T>(findings, Self::CHANGE, moment);
            }
        }
    )*};
}

change_terms! {
    /// The components that were inserted or enabled since the system last ran. On its first run, all.
    Added = Some(Change::Added);
    /// The components that were added or written since the system last ran.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component)]
    /// #[storage(WatchedStorage)]
    /// struct Hp(u32);
    ///
    /// fn redraw(changed: Changed<Hp>, hp: ReadStorage<Hp>, mut bars: Write<Vec<u32>>) {
    ///     bars.extend((&changed, &hp).join().map(|((), hp)| hp.0));
    /// }
    ///
    /// let mut world = World::new();
    /// let mut schedule = Schedule::builder().add(Stage::Update, redraw).build()?;
    /// let [_, second] = [world.spawn(Hp(1)), world.spawn(Hp(2))];
    /// schedule.run(&mut world)?;
    /// world.write_storage::<Hp>().get_mut(second).unwrap().0 = 9;
    /// schedule.run(&mut world)?;
    /// assert_eq!(*world.fetch::<Vec<u32>>(), [1, 2, 9]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    Changed = Some(Change::Changed);
    /// The living entities whose component was removed or disabled since the system last ran.
    Removed = None;
}

impl<'a, T> Removed<'a, T> {
    /// Every removal, oldest first, including those of entities that were deleted.
    pub fn iter(&self) -> impl Iterator<Item = Entity> + use<'a, T> {
        self.findings.removed.iter().copied()
    }
}

/// Looks before the system borrows anything, and catches up after it has let go.
#[inline]
fn follow<T: Component<Storage: Watched>>(
    findings: &mut Findings,
    change: Option<Change>,
    moment: &mut Moment<'_>,
) {
    match moment {
        Moment::Setup(world) => _ = Editor::new(world).storage::<T>(),
        Moment::Before(world) => {
            let rows = &MaskedStorage::<T>::fetch(world).rows;
            findings.look_up(change, &rows.storage().log(), rows.mask(), &fetch_entities(world));
        }
        Moment::After(world) => {
            let storage = MaskedStorage::<T>::fetch(world);
            storage.rows.storage().log().catch_up(&mut findings.bookmark, change.is_none());
        }
        _ => {}
    }
}

/// Reads a watched component's changes from outside a system.
///
/// Removals are kept until every reader has seen them, so drop a reader that is no longer read.
///
/// ```
/// # use turnstile_ecs::{ChangeReader, prelude::*};
/// # #[derive(Component)] #[storage(WatchedStorage)] struct Hp(u32);
/// # let mut world = World::new();
/// let mut mirror = ChangeReader::<Hp>::default();
/// let orc = world.spawn(Hp(5));
/// assert_eq!(mirror.read(&world.read_storage()).added.join().count(), 1);
///
/// world.delete_entity(orc)?;
/// assert!(mirror.read(&world.read_storage()).removed.iter().eq([orc]));
/// # Ok::<(), turnstile_ecs::WrongGeneration>(())
/// ```
pub struct ChangeReader<T> {
    findings: [Findings; 3],
    component: PhantomData<fn() -> T>,
}

impl<T> Default for ChangeReader<T> {
    fn default() -> Self {
        Self { findings: Default::default(), component: PhantomData }
    }
}

/// What [`ChangeReader::read`] found. To mirror a storage, apply `removed` and then `changed`.
#[non_exhaustive]
pub struct Changes<'a, T> {
    /// The components that are new.
    pub added: Added<'a, T>,
    /// The components that are new or were written.
    pub changed: Changed<'a, T>,
    /// The components that went.
    pub removed: Removed<'a, T>,
}

impl<T: Component<Storage: Watched>> ChangeReader<T> {
    /// What has happened since the last call. The first time, every component counts as added.
    pub fn read<D: Deref<Target = MaskedStorage<T>>>(
        &mut self,
        storage: &Storage<'_, T, D>,
    ) -> Changes<'_, T> {
        let rows = &storage.data.rows;
        let mut log = rows.storage().log();
        let kinds = [Added::<T>::CHANGE, Changed::<T>::CHANGE, Removed::<T>::CHANGE];
        for (findings, change) in self.findings.iter_mut().zip(kinds) {
            findings.look_up(change, &log, rows.mask(), &storage.entities);
            log.catch_up(&mut findings.bookmark, change.is_none());
        }
        let [added, changed, removed] = &self.findings;
        Changes {
            added: Added::new(added),
            changed: Changed::new(changed),
            removed: Removed::new(removed),
        }
    }
}
