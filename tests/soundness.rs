//! Attempts on the `unsafe` code from safe code. They tell most under the sanitizers.

use std::{
    borrow::BorrowMut,
    cell::Cell,
    collections::BTreeMap,
    marker::PhantomData,
    mem,
    ops::{Deref, DerefMut},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use turnstile_ecs::{
    MaskedStorage, UnprotectedStorage,
    entity::{EntitiesRes, Index},
    hibitset::{BitSetLike, BitSetOr},
    prelude::*,
    specs::AccessMut,
    system::custom::{Scope, Uses},
};
use turnstile_storages::Masked;

fn panics<R>(work: impl FnOnce() -> R) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_err()
}

/// Unwinds without printing.
fn fail() -> ! {
    resume_unwind(Box::new(()))
}

macro_rules! component {
    ($name:ident in $storage:ty) => {
        impl Component for $name {
            type Storage = $storage;
        }
    };
}

struct Plain(u32);
component!(Plain in VecStorage<Self>);

/// Counts its drops, and panics in its drop if it is armed.
#[derive(Default)]
struct Token {
    drops: Option<Arc<AtomicUsize>>,
    armed: bool,
}

impl Drop for Token {
    fn drop(&mut self) {
        if let Some(drops) = &self.drops {
            drops.fetch_add(1, Relaxed);
        }
        if self.armed && !std::thread::panicking() {
            fail();
        }
    }
}

/// One counter for each token, so that a double drop cannot hide behind a leak.
struct Tokens(Vec<Arc<AtomicUsize>>);

impl Tokens {
    const ARMED: usize = 70;

    fn new() -> Self {
        Self((0..300).map(|_| Arc::default()).collect())
    }

    fn all(&self) -> impl Iterator<Item = Token> {
        let token = |(n, drops): (_, &Arc<AtomicUsize>)| Token {
            drops: Some(drops.clone()),
            armed: n == Self::ARMED,
        };
        self.0.iter().enumerate().map(token)
    }

    /// A panic may leak the tokens that were still to be dropped. This frees what they hold.
    fn assert_none_dropped_twice(self) {
        for drops in self.0 {
            assert!(drops.load(Relaxed) <= 1);
            if Arc::strong_count(&drops) == 2 {
                assert_eq!(drops.load(Relaxed), 0);
                // SAFETY: the other count is a leaked token's, and its storage is gone.
                unsafe { Arc::decrement_strong_count(Arc::as_ptr(&drops)) };
            }
        }
    }
}

macro_rules! storage_tests {
    ($($module:ident: $storage:ty;)*) => {$(mod $module {
        use super::*;

        type Of<T> = $storage;

        #[derive(Default)]
        struct Owner(Token);
        component!(Owner in Of<Self>);

        #[derive(Default)]
        #[repr(align(256))]
        struct Aligned(u32);
        component!(Aligned in Of<Self>);

        #[test]
        fn a_panicking_drop_drops_nothing_twice() {
            let attempts: [fn(&mut World, &[Entity]); 5] = [
                |world, _| world.write_storage::<Owner>().clear(),
                |world, all| world.delete_entities(all).unwrap(),
                |world, _| world.write_storage::<Owner>().drain().join().for_each(drop),
                |world, all| {
                    world.insert_bundle(all[Tokens::ARMED], Owner::default()).unwrap();
                },
                |world, all| {
                    all.iter().step_by(2).for_each(|&e| _ = world.write_storage::<Owner>().disable(e));
                    world.write_storage::<Owner>().clear();
                },
            ];
            for attempt in attempts {
                let (mut world, tokens) = (World::new(), Tokens::new());
                let all = world.spawn_batch(tokens.all().map(Owner));
                assert!(panics(|| attempt(&mut world, &all)));
                world.spawn_batch((0..300).map(|_| Owner::default()));
                for owner in world.read_storage::<Owner>().join() {
                    assert!(owner.0.drops.as_ref().is_none_or(|drops| drops.load(Relaxed) == 0));
                }
                drop(world);
                tokens.assert_none_dropped_twice();
            }
        }

        #[test]
        fn a_batch_that_panics_keeps_what_it_spawned() {
            for count in [0, 1, 63, 64, 65, 200] {
                let mut world = World::new();
                let batch = (0..999).map(|n| if n == count { fail() } else { (Aligned(n), Plain(n)) });
                assert!(panics(|| world.spawn_batch(batch)));
                let (aligned, plain) = (world.read_storage::<Aligned>(), world.read_storage::<Plain>());
                let pairs = (&world.entities(), &aligned, &plain).join().map(|(_, a, b)| (a.0, b.0)).collect::<Vec<_>>();
                assert_eq!(pairs, Vec::from_iter((0..count).zip(0..count)));
                assert_eq!(aligned.count(), count as usize);
            }
        }

        #[test]
        fn over_aligned_rows_are_aligned() {
            let mut world = World::new();
            let all = world.spawn_batch((0..300).map(Aligned));
            world.delete_entity(all[100]).unwrap();
            let mut total = 0;
            (&mut world.write_storage::<Aligned>()).lend_join().for_each(|mut row| {
                total += row.access_mut().0;
                assert_eq!(std::ptr::from_ref::<Aligned>(&row).addr() % 256, 0);
            });
            assert_eq!(total, (0..300).sum::<u32>() - 100);
        }

        #[test]
        fn zero_sized_rows_are_dropped_once_each() {
            static LIVE: AtomicUsize = AtomicUsize::new(0);
            #[repr(align(128))]
            struct Tag(());
            component!(Tag in Of<Self>);
            impl Default for Tag {
                fn default() -> Self {
                    LIVE.fetch_add(1, Relaxed);
                    Self(())
                }
            }
            impl Drop for Tag {
                fn drop(&mut self) {
                    LIVE.fetch_sub(1, Relaxed);
                }
            }

            let mut world = World::new();
            let all = world.spawn_batch((0..300).map(|_| Tag::default()));
            world.delete_entities(&all[..70]).unwrap();
            world.write_storage::<Tag>().disable(all[99]);
            let is_aligned = |tag: &&Tag| std::ptr::from_ref(*tag).addr() % 128 == 0;
            assert_eq!(world.read_storage::<Tag>().join().filter(is_aligned).count(), 229);
            drop(world);
            assert_eq!(LIVE.load(Relaxed), 0);
        }

        #[test]
        fn strange_handles_find_nothing() {
            let (mut world, mut other) = (World::new(), World::new());
            world.spawn(Aligned(1));
            let foreign = *other.spawn_batch((0..5000).map(Plain)).last().unwrap();
            let indices = [64, (1 << 24) - 1, 1 << 24, u64::from(u32::MAX)];
            let forged = indices.map(|index| index | 1 << 32).into_iter().chain([u64::MAX << 32, 1 << 63]);
            for entity in forged.map(|bits| Entity::from_bits(bits).unwrap()).chain([foreign]) {
                assert!(world.insert_bundle(entity, Aligned(2)).is_err());
                assert!(world.delete_entity(entity).is_err());
                let (entities, mut rows) = (world.entities(), world.write_storage::<Aligned>());
                assert!(entities.delete(entity).is_err() && rows.insert(entity, Aligned(2)).is_err());
                assert!(rows.get_mut(entity).is_none() && rows.remove(entity).is_none());
                assert!(!rows.disable(entity) && !rows.enable(entity));
                assert!((&entities, &mut rows).lend_join().get(entity, &entities).is_none());
                let found = (&entities, &mut rows).lend_join().get_unchecked(entity.id()).is_some();
                assert_eq!(found, entity.id() == 0);
            }
        }
    })*};
}

storage_tests! {
    vec: VecStorage<T>;
    dense: DenseVecStorage<T>;
    default_vec: DefaultVecStorage<T>;
    paged: PagedStorage<T>;
    hash_map: HashMapStorage<T>;
    b_tree: BTreeStorage<T>;
    flagged: FlaggedStorage<T, PagedStorage<T>>;
    deref_flagged: DerefFlaggedStorage<T>;
    watched: WatchedStorage<T, DenseVecStorage<T>>;
}

/// A mask that answers differently each time, and whose layers disagree.
struct Fickle(AtomicUsize);

impl Fickle {
    fn bits(&self) -> usize {
        let mut rng = fastrand::Rng::with_seed(self.0.fetch_add(1, Relaxed) as u64);
        [0, !0, rng.usize(..), rng.usize(..)][rng.usize(..4)]
    }
}

impl BitSetLike for Fickle {
    fn layer3(&self) -> usize {
        !0
    }

    fn layer2(&self, _: usize) -> usize {
        !0
    }

    fn layer1(&self, _: usize) -> usize {
        self.bits()
    }

    fn layer0(&self, _: usize) -> usize {
        self.bits()
    }

    fn contains(&self, _: Index) -> bool {
        true
    }
}

#[test]
fn a_fickle_mask_gets_no_row_twice_and_no_empty_row() {
    struct Visits(Box<u32>);
    component!(Visits in DenseVecStorage<Self>);

    let mut world = World::new();
    let all = world.spawn_batch((0..5000).map(|n| (Visits(Box::new(0)), Plain(n))));
    let mut visits = world.write_storage::<Visits>();
    all[2000..].iter().step_by(7).for_each(|&entity| _ = visits.remove(entity));
    let (plain, fickle) = (world.read_storage::<Plain>(), Fickle(AtomicUsize::new(0)));
    let mask = || BitSetOr(&fickle, BitSet::new());
    let mut total = 0;
    for _ in 0..20 {
        let mut check = |visits: &mut WriteStorage<Visits>| {
            for row in visits.join() {
                assert!(*row.0 <= 1);
                total += mem::take(&mut *row.0);
            }
        };
        (mask(), &mut visits).join().for_each(|(_, row)| *row.0 += 1);
        check(&mut visits);
        let optional = (&plain, (mask(), &mut visits).maybe()).join();
        optional.filter_map(|(_, found)| found).for_each(|(_, row)| *row.0 += 1);
        check(&mut visits);
        #[cfg(feature = "parallel")]
        (mask(), &mut visits).par_join().for_each(|(_, row)| *row.0 += 1);
        check(&mut visits);
    }
    assert!(total > 0);
    assert!((mask(), &mut visits).lend_join().get_unchecked(all[2000].id()).is_none());
}

#[test]
fn a_guard_that_switches_storages_never_mixes_mask_and_rows() {
    struct Switching([MaskedStorage<Plain>; 2], Cell<usize>);

    impl Switching {
        fn next(&self) -> usize {
            self.1.replace(self.1.get() + 1) % 2
        }
    }

    impl Deref for Switching {
        type Target = MaskedStorage<Plain>;

        fn deref(&self) -> &Self::Target {
            &self.0[self.next()]
        }
    }

    impl DerefMut for Switching {
        fn deref_mut(&mut self) -> &mut Self::Target {
            &mut self.0[self.next()]
        }
    }

    let mut world = World::new();
    let entity = world.create_iter().nth(500).unwrap();
    let guard = Switching(Default::default(), Cell::new(0));
    let mut rows = Storage::<Plain, _>::new(world.fetch::<EntitiesRes>(), guard);
    rows.insert(entity, Plain(7)).unwrap();
    type Use = fn(&mut Storage<Plain, Switching>, Entity) -> u32;
    let uses: [Use; 6] = [
        |rows, entity| rows.get(entity).map_or(0, |row| row.0),
        |rows, entity| rows.get_many_mut([entity]).map_or(0, |[row]| row.0),
        |rows, _| (&*rows).join().map(|row| row.0).sum(),
        |rows, _| rows.join().map(|row| row.0).sum(),
        |rows, _| (&rows.restrict()).join().map(|row| row.get().0).sum(),
        |rows, _| (&mut rows.restrict_mut()).join().map(|row| row.get().0).sum(),
    ];
    for used in uses {
        assert_eq!(used(&mut rows, entity) + used(&mut rows, entity), 7);
    }
}

struct Custom(u32);
component!(Custom in Map);

#[derive(Default)]
struct Map(BTreeMap<Index, Custom>);

impl UnprotectedStorage<Custom> for Map {
    type AccessMut<'a> = &'a mut Custom;

    unsafe fn clean<B: BitSetLike>(&mut self, _: B) {
        self.0.clear();
    }

    unsafe fn get(&self, id: Index) -> &Custom {
        &self.0[&id]
    }

    unsafe fn get_mut(&mut self, id: Index) -> &mut Custom {
        self.0.get_mut(&id).unwrap()
    }

    unsafe fn insert(&mut self, id: Index, value: Custom) {
        if value.0 == 13 {
            fail();
        }
        self.0.insert(id, value);
    }

    unsafe fn remove(&mut self, id: Index) -> Custom {
        self.0.remove(&id).unwrap()
    }
}

#[test]
fn an_insert_that_panics_leaves_its_index_out_of_the_mask() {
    let mut world = World::new();
    assert!(panics(|| world.spawn_batch((0..99).map(|n| (Plain(n), Custom(n))))));
    assert!(panics(|| world.spawn(Custom(13))));
    assert!(world.read_storage::<Custom>().join().map(|row| row.0).eq(0..13));
}

impl BorrowMut<Map> for &Map {
    fn borrow_mut(&mut self) -> &mut Map {
        static KEPT: Mutex<Vec<usize>> = Mutex::new(Vec::new());
        let other = Box::leak(Box::<Map>::default());
        // Keeps the leak checker quiet.
        KEPT.lock().unwrap().push(std::ptr::from_mut(other).addr());
        other
    }
}

#[test]
fn a_restricted_storage_refuses_to_be_borrowed_as_another() {
    let mut world = World::new();
    world.spawn(Custom(1));
    let rows = world.read_storage::<Custom>();
    assert!(panics(|| (&mut rows.restrict()).lend_join().next().is_some()));
}

#[test]
fn a_bundle_cannot_fill_one_storage_twice() {
    let mut world = World::new();
    // The second time, the bundle's kind is known already.
    for _ in 0..2 {
        assert!(panics(|| world.spawn_batch((0..99).map(|n| (Plain(n), (Custom(0), Plain(n)))))));
    }
    assert_eq!(world.entities().join().count(), 0);
}

#[test]
fn a_batch_that_panics_leaves_each_page_with_as_many_rows_as_it_counts() {
    struct Paged(Arc<usize>);
    component!(Paged in PagedStorage<Self>);

    for count in [1, 2, 63, 64, 65, 130] {
        let (mut world, owner) = (World::new(), Arc::new(7));
        let rows = (0..).map(|nth| if nth < count { Paged(owner.clone()) } else { fail() });
        assert!(panics(|| world.spawn_batch(rows.take(200))));
        let spawned = Vec::from_iter(world.entities().join());
        assert_eq!((spawned.len(), Arc::strong_count(&owner)), (count, count + 1));

        // A page that counted too few would now be given away, and its last row overwritten.
        world.delete_entities(&spawned[1..]).unwrap();
        world.spawn_batch((0..200).map(|_| (Paged(Arc::new(0)), Plain(0))));
        assert_eq!(*world.read_storage::<Paged>().get(spawned[0]).unwrap().0, 7);
        drop(world);
        assert_eq!(Arc::strong_count(&owner), 1);
    }
}

#[test]
fn a_size_hint_is_not_trusted() {
    struct Boastful(std::ops::Range<u32>, usize);

    impl Iterator for Boastful {
        type Item = Plain;

        fn next(&mut self) -> Option<Plain> {
            self.0.next().map(Plain)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }

    for hint in [0, 64, usize::MAX] {
        let mut world = World::new();
        world.spawn_batch(Boastful(0..1000, hint));
        assert!(world.read_storage::<Plain>().join().map(|row| row.0).eq(0..1000));
    }
}

#[test]
fn forgotten_joins_and_guards_leave_the_storage_whole() {
    let mut world = World::new();
    world.spawn_batch((0..200).map(Plain));
    let mut rows = world.write_storage::<Plain>();
    let mut join = (&mut rows).join();
    join.nth(70).unwrap().0 = 0;
    let _ = mem::ManuallyDrop::new(join);
    assert_eq!(rows.join().filter(|row| row.0 == 0).count(), 2);
    mem::forget(rows);
    assert!(panics(|| world.read_storage::<Plain>()));
}

/// Whether a schedule of these systems is refused, or panics in its first frame.
fn is_stopped<Marker>(systems: impl IntoSystems<Marker>) -> bool {
    let mut world = World::new();
    world.spawn(Plain(1));
    let schedule = Schedule::builder().add(Stage::Update, systems).build();
    schedule.map_or(true, |mut schedule| panics(|| schedule.run(&mut world)))
}

#[test]
fn a_parameter_that_hides_what_it_uses_gets_no_storage_that_another_has() {
    /// Gives its system the world.
    struct Peek<'w>(&'w World);
    /// Passes its scope on to a guard's own `fetch`.
    struct Smuggled<'w>(WriteStorage<'w, Plain>);

    impl Param for Peek<'_> {
        type State = ();
        type Item<'w> = Peek<'w>;

        fn declare(_: &mut Uses) {}

        fn fetch<'w>((): &'w mut (), scope: Scope<'w>) -> Peek<'w> {
            Peek(scope.world())
        }
    }

    impl Param for Smuggled<'_> {
        type State = ();
        type Item<'w> = Smuggled<'w>;

        fn declare(_: &mut Uses) {}

        fn fetch<'w>(state: &'w mut (), scope: Scope<'w>) -> Smuggled<'w> {
            Smuggled(<WriteStorage<Plain> as Param>::fetch(state, scope))
        }
    }

    assert!(!is_stopped(|_: ReadStorage<Plain>, it: Peek| drop(it.0.read_storage::<Plain>())));
    assert!(is_stopped(|_: ReadStorage<Plain>, it: Peek| drop(it.0.write_storage::<Plain>())));
    assert!(is_stopped(|it: (Peek,), _: (WriteStorage<Plain>,)| {
        drop(it.0.0.read_storage::<Plain>());
    }));
    assert!(!is_stopped(|it: Smuggled, _: Entities| assert_eq!(it.0.count(), 1)));
    assert!(is_stopped(|_: Smuggled, _: ReadStorage<Plain>| ()));
    assert!(is_stopped(|_: ReadStorage<Plain>, _: Smuggled| ()));
}

#[test]
fn a_system_or_a_condition_cannot_have_one_storage_by_two_ways() {
    type Whole = MaskedStorage<Plain>;
    assert!(!is_stopped(|_: ReadStorage<Plain>, _: ReadStorage<Plain>, _: Read<Whole>| ()));
    assert!(is_stopped(|_: WriteStorage<Plain>, _: ReadStorage<Plain>| ()));
    assert!(is_stopped(|_: WriteStorage<Plain>, _: Read<Whole>| ()));
    assert!(is_stopped(|_: Option<Write<Whole>>, _: ReadStorage<Plain>| ()));
    assert!(is_stopped((|| ()).run_if(|_: WriteStorage<Plain>, _: ReadStorage<Plain>| true)));
}

#[test]
fn a_schedule_follows_a_storage_that_is_replaced_between_its_systems() {
    fn replace(world: &mut World) {
        world.remove::<MaskedStorage<Plain>>();
        // More resources make the world's table move.
        let first = world.fetch::<Vec<usize>>().len() as u64 * 100;
        for number in first..first + 100 {
            world.insert_by_id(
                turnstile_ecs::shred::ResourceId::new_with_dynamic_id::<u8>(number),
                0_u8,
            );
        }
        world.spawn(Plain(0));
    }
    let count = |mut rows: WriteStorage<Plain>, mut counts: Write<Vec<usize>>| {
        counts.push((&mut rows).join().map(|row| row.0 += 1).count());
    };
    let command = |mut commands: Commands, _: ReadStorage<Plain>| {
        commands.spawn(Plain(0));
        commands.run(replace);
        commands.spawn(Plain(0));
    };
    let systems = (count, replace, count, command, |_: &mut World| (), count).in_order();
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    let mut world = World::new();
    for _ in 0..2 {
        schedule.run(&mut world).unwrap();
        replace(&mut world);
    }
    assert_eq!(*world.fetch::<Vec<usize>>(), [0, 1, 2, 1, 1, 2]);
}

/// Whether the type of an expression is `Send`. An inherent method wins where its bound holds.
macro_rules! is_send {
    ($value:expr) => {
        Probe::of(&$value).is_send()
    };
}

struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

impl<T: Send> Probe<T> {
    fn is_send(&self) -> bool {
        true
    }
}

trait NotSend {
    fn is_send(&self) -> bool {
        false
    }
}

impl<T> NotSend for Probe<T> {}

#[test]
fn page_slices_cross_threads_only_if_their_items_may() {
    type Paged<T> = Masked<T, PagedStorage<T>>;
    assert!(is_send!(Paged::<u8>::default().page_slices()));
    assert!(is_send!(Paged::<Cell<u8>>::default().page_slices_mut()));
    assert!(!is_send!(Paged::<Cell<u8>>::default().page_slices()));
    assert!(!is_send!(Paged::<MutexGuard<u8>>::default().page_slices_mut()));
}

#[test]
fn items_that_write_one_event_channel_stay_on_their_thread() {
    struct Flagged;
    component!(Flagged in FlaggedStorage<Self>);

    let mut world = World::new();
    world.spawn((Flagged, Plain(0)));
    let (mut flagged, mut plain) =
        (world.write_storage::<Flagged>(), world.write_storage::<Plain>());
    assert!(!is_send!((&mut flagged.restrict_mut()).join().next()));
    assert!(is_send!((&mut plain.restrict_mut()).join().next()));
}
