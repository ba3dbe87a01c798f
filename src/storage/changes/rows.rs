//! Change detection: what happened to a watched component since a reader last looked.

use std::{
    fmt,
    marker::PhantomData,
    ops::{Deref, Not},
};

use hibitset::{BitSet, BitSetAnd, BitSetLike, BitSetOr};
use shred::{ResourceId, World};
use turnstile_dispatcher::internal::Slot;
use turnstile_storages::{
    Watched,
    internal::{Bookmark, Change, ChangeLog, Removals, Unseen, WORD_BITS, Words, indices},
};

use crate::{
    entity::{EntitiesRes, Owners, fetch_entities, handle::Entity},
    join::{Nothing, join_term},
    storage::{AntiStorage, Component, MaskedStorage, Storage},
    system::{
        Memo, OnlyReads, Param, Recording, Replay, Scope,
        custom::{Part, PerWorld, Rewound, Stash, Turn, Uses},
    },
    world::editor::Editor,
};

/// One reader's place in a log, and the rows that it found there.
#[derive(Default)]
pub struct ChangedRows {
    bookmark: Bookmark,
    mask: BitSet,
    /// Who had the indices of each word of `mask`, so that a stale handle is not taken for them.
    owners: Vec<(usize, Owners)>,
    removed: Vec<Entity>,
}

impl ChangedRows {
    fn look_up(
        &mut self,
        change: Option<Change>,
        log: &ChangeLog,
        present: &BitSet,
        entities: &EntitiesRes,
    ) {
        match change {
            Some(change) => log.collect(change, &self.bookmark, present, &mut self.mask),
            None => self.look_up_removals(log, entities),
        }
        let view = entities.view_mask();
        if self.bookmark.wants_only_news && change == Some(Change::Added) && !view.is_empty() {
            let of_view = Vec::from_iter(indices(BitSetAnd(&self.mask, view)));
            of_view.into_iter().for_each(|index| _ = self.mask.remove(index));
        }
        self.owners.clear();
        self.owners.extend(Words::new(&self.mask).map(|(word, _)| (word, entities.owners(word))));
    }

    fn contains(&self, entity: Entity) -> bool {
        let word = entity.id() as usize / WORD_BITS;
        let owners = self.owners.binary_search_by_key(&word, |(word, _)| *word);
        self.mask.contains(entity.id()) && owners.is_ok_and(|at| self.owners[at].1.include(entity))
    }

    fn look_up_removals(&mut self, log: &ChangeLog, entities: &EntitiesRes) {
        for entity in self.removed.drain(..) {
            self.mask.remove(entity.id());
        }
        log.removals(&self.bookmark, |index, generation| {
            let entity = Entity::new(index, generation);
            self.removed
                .extend((!(self.bookmark.wants_only_news && entity.is_view())).then_some(entity));
        });
        for &entity in self.removed.iter().filter(|&&entity| entities.is_alive(entity)) {
            self.mask.add(entity.id());
        }
    }

    /// The additions that dormancy has hidden from a system wait, since the waking may be no news.
    fn end_turn(&mut self, change: Option<Change>, log: &mut ChangeLog, dormant: &BitSet) {
        let hidden = (change == Some(Change::Added) && !dormant.is_empty()).then(|| {
            let all = || Unseen { rows: Words::new(dormant).collect(), ..Unseen::default() };
            log.unseen(change, &self.bookmark, dormant).unwrap_or_else(all)
        });
        self.catch_up(change, log, Removals::Foldable);
        hidden.iter().for_each(|hidden| log.carry(&mut self.bookmark, hidden));
    }

    fn catch_up(&mut self, change: Option<Change>, log: &mut ChangeLog, removals: Removals) {
        log.catch_up(&mut self.bookmark, change.map_or(removals, |_| Removals::Ignored));
    }
}

macro_rules! change_terms {
    ($($(#[$docs:meta])* $name:ident = $change:expr;)*) => {$(
        $(#[$docs])*
        ///
        /// It is a system parameter, and a reference to it is a join term, which `!` negates.
        /// The component needs a
        /// [`WatchedStorage`](crate::storage::WatchedStorage). A system does not see its own direct changes.
        ///
        /// A system does see what its own commands did, and it misses nothing while a condition skips it. On
        /// its first run, and so in each `world.run`, every component counts as added. The parameter
        /// reads the storage, so the system needs an order against those that write it.
        pub struct $name<'a, T> {
            found: &'a ChangedRows,
            component: PhantomData<fn() -> T>,
        }

        impl<'a, T> $name<'a, T> {
            const CHANGE: Option<Change> = $change;

            fn new(found: &'a ChangedRows) -> Self {
                Self { found, component: PhantomData }
            }

            /// The indices that the term matches.
            pub fn mask(&self) -> &'a BitSet {
                &self.found.mask
            }

            /// Whether the term matches this entity.
            pub fn contains(&self, entity: Entity) -> bool {
                self.found.contains(entity)
            }
        }

        impl<'a, T> Not for &$name<'a, T> {
            type Output = AntiStorage<'a>;

            fn not(self) -> AntiStorage<'a> {
                AntiStorage(self.mask())
            }
        }

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(concat!(stringify!($name), " "))?;
                f.debug_set().entries(self.mask()).finish()
            }
        }

        // SAFETY: there are no items.
        join_term! {
            unsafe impl ['a, T] Join, LendJoin, ParJoin for &'a $name<'_, T> where [] {
                type Item = ();
                type Mask = &'a BitSet;
                type Cursor = Nothing;
                fn open(self) { (self.mask(), Nothing) }
            }
        }

        impl<T> OnlyReads for $name<'_, T> {}

        impl<T: Component<Storage: Watched>> Param for $name<'_, T> {
            type State = ChangedRows;
            type Item<'w> = $name<'w, T>;

            fn declare(uses: &mut Uses) {
                uses.access.glance(MaskedStorage::<T>::slot());
                uses.access.glance(Slot::of::<EntitiesRes>());
            }

            fn init(_: &mut Self::State, world: &mut World) {
                Editor::new(world).register::<T>();
            }

            fn fetch<'w>(state: &'w mut Self::State, _: Scope<'w>) -> $name<'w, T> {
                $name::new(state)
            }

            #[inline]
            fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
                let term = &mut Term::<T> { found: state, change: Self::CHANGE, component: PhantomData };
                visit(Part::Turn(term));
                visit(Part::PerWorld(term));
                visit(Part::Rewound(term));
            }
        }
    )*};
}

change_terms! {
    /// The components that were inserted or enabled since the system last ran. On its first run, all.
    ///
    /// What is [put back](crate::world::WorldOps::put_back) and the view's own entities count only in a
    /// read-only run.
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
    ///
    /// What is [put back](crate::world::WorldOps::put_back) and the view's own entities count only in a
    /// read-only run.
    Removed = None;
}

impl<'a, T> Removed<'a, T> {
    /// Every removal, oldest first, including those of entities that were deleted.
    ///
    /// A system that has not run for 1,024 frames may get only the latest one at each index.
    pub fn iter(&self) -> impl Iterator<Item = Entity> + use<'a, T> {
        self.found.removed.iter().copied()
    }
}

/// A system's state for one kind of change to `T`.
struct Term<'a, T> {
    found: &'a mut ChangedRows,
    change: Option<Change>,
    component: PhantomData<fn() -> T>,
}

impl<T: Component<Storage: Watched>> Turn for Term<'_, T> {
    fn before(&mut self, world: &World) {
        let (rows, entities) = (&MaskedStorage::<T>::fetch(world).rows, fetch_entities(world));
        self.found.bookmark.wants_only_news = !entities.is_read_only;
        self.found.look_up(self.change, &rows.log(), rows.mask(), &entities);
    }

    fn after(&mut self, world: &World) {
        let rows = &MaskedStorage::<T>::fetch(world).rows;
        self.found.end_turn(self.change, &mut rows.log(), rows.dormant());
    }

    /// The changes wait for its next run.
    fn skipped(&mut self, _: &World) {}
}

impl<T> PerWorld for Term<'_, T> {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(self.found);
    }
}

impl<T: Component<Storage: Watched>> Rewound for Term<'_, T> {
    fn record(&self, recording: &mut Recording<'_>) {
        let (storage, change) = (ResourceId::new::<MaskedStorage<T>>(), self.change);
        if recording.keeper.rewinds(recording.world, &storage)
            && let Some(found_in) = recording.world.try_fetch::<MaskedStorage<T>>()
            && let present = BitSetOr(found_in.rows.mask(), found_in.rows.dormant())
            && let Some(unseen) = found_in.rows.log().unseen(change, &self.found.bookmark, present)
        {
            recording.memos.push(Memo::Changes { storage, change, unseen });
        }
    }

    /// The log is never rewound, since its other readers have to see a restore as one more change.
    /// The system passes over that, and carries what it had not seen.
    fn replay(&mut self, replay: &mut Replay<'_>) {
        let (id, change) = (ResourceId::new::<MaskedStorage<T>>(), self.change);
        if !replay.rewinds(&id) {
            return;
        }
        let unseen = replay.take(|memo| match memo {
            Memo::Changes { storage, change: of, unseen } if *storage == id && *of == change => {
                Some(unseen)
            }
            _ => None,
        });
        let Some((unseen, storage)) = unseen.zip(replay.world.get_mut::<MaskedStorage<T>>()) else {
            return self.found.bookmark = Bookmark::default();
        };
        let mut log = storage.rows.log();
        self.found.bookmark.wants_only_news = true;
        self.found.catch_up(change, &mut log, Removals::Foldable);
        log.carry(&mut self.found.bookmark, unseen);
    }
}

/// Reads a watched component's changes from outside a system.
///
/// Removals are kept until every reader has seen them, so drop a reader that is no longer read.
///
/// It serves a mirror, a replicator or an undo log. It keeps 4 bytes for each index of the words that it
/// has found.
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
///
/// ```rust
/// use std::collections::HashMap;
/// use turnstile_ecs::{ChangeReader, prelude::*};
///
/// #[derive(Component)]
/// #[storage(WatchedStorage)]
/// struct Health(u32);
///
/// let (mut reader, mut mirror) = (ChangeReader::<Health>::default(), HashMap::new());
/// let mut refresh = |world: &World| {
///     let healths = world.read_storage::<Health>();
///     let changes = reader.read(&healths);
///     for entity in changes.removed.iter() {
///         mirror.remove(&entity);
///     }
///     for (entity, (), health) in (&world.entities(), &changes.changed, &healths).join() {
///         mirror.insert(entity, health.0);
///     }
/// };
///
/// let mut world = World::new();
/// let [orc, elf] = [world.spawn(Health(5)), world.spawn(Health(7))];
/// refresh(&world);
/// world.delete_entity(orc).unwrap();
/// refresh(&world);
/// assert_eq!(mirror, HashMap::from([(elf, 7)]));
/// ```
pub struct ChangeReader<T> {
    found: [ChangedRows; 3],
    component: PhantomData<fn() -> T>,
}

impl<T> Default for ChangeReader<T> {
    fn default() -> Self {
        Self { found: Default::default(), component: PhantomData }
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
        let mut log = rows.log();
        let kinds = [Added::<T>::CHANGE, Changed::<T>::CHANGE, Removed::<T>::CHANGE];
        for (found, change) in self.found.iter_mut().zip(kinds) {
            found.look_up(change, &log, rows.mask(), &storage.entities);
            found.catch_up(change, &mut log, Removals::Lossless);
        }
        let [added, changed, removed] = &self.found;
        Changes {
            added: Added::new(added),
            changed: Changed::new(changed),
            removed: Removed::new(removed),
        }
    }
}
