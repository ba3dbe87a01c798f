//! Attempts to break lookups: code that panics, lies or calls back, and guards that are forgotten.

use std::{
    cell::{Cell, RefCell},
    cmp::Ordering,
    hash::{Hash, Hasher},
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use turnstile_ecs::{IndexKey, SharedStorage, prelude::*};

use crate::{support::*, writes::*};

thread_local! {
    /// The call of a `Touchy`'s code that brings this down to 0 panics.
    static FUSE: Cell<u32> = const { Cell::new(0) };
    /// While this is set, a `Touchy` hashes and compares at random.
    static LIAR: RefCell<Option<fastrand::Rng>> = const { RefCell::new(None) };
    static LIVE: Cell<usize> = const { Cell::new(0) };
}

fn burn() {
    if FUSE.replace(FUSE.get().saturating_sub(1)) == 1 {
        panic!("the fuse has burnt down");
    }
}

/// The box lets a sanitizer see a use after a drop.
#[derive(Component, Debug)]
#[storage(SharedStorage)]
struct Touchy(Box<u32>);

impl Touchy {
    fn new(number: u32) -> Self {
        LIVE.set(LIVE.get() + 1);
        Self(Box::new(number))
    }

    fn claim(&self) -> u32 {
        burn();
        LIAR.with_borrow_mut(|liar| liar.as_mut().map_or(*self.0, |rng| rng.u32(..3)))
    }
}

impl Clone for Touchy {
    fn clone(&self) -> Self {
        Self::new(self.claim())
    }
}

impl PartialEq for Touchy {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Touchy {}

impl PartialOrd for Touchy {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Touchy {
    fn cmp(&self, other: &Self) -> Ordering {
        self.claim().cmp(&other.0)
    }
}

impl Hash for Touchy {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.claim().hash(state);
    }
}

impl Drop for Touchy {
    fn drop(&mut self) {
        LIVE.set(LIVE.get().checked_sub(1).expect("a value was dropped twice"));
        burn();
    }
}

impl IndexKey<A> for Touchy {
    fn of(a: &A) -> Self {
        burn();
        Self::new(a.0)
    }
}

/// Runs `work` with the fuse lit, and says whether it panicked.
fn with_fuse(length: u32, work: impl FnOnce()) -> bool {
    FUSE.set(length);
    let has_panicked = catch_unwind(AssertUnwindSafe(work)).is_err();
    FUSE.set(0);
    has_panicked
}

#[test]
fn after_a_panic_at_any_point_an_index_is_right() {
    let look = |world: &World, number| {
        let (storage, key) = (world.read_storage::<A>(), Touchy::new(number));
        let hashed: Vec<_> = storage.index::<Touchy>().get(&key).iter().collect();
        assert!(storage.sorted_index::<Touchy>().get(&key).iter().eq(hashed.clone()));
        hashed
    };
    for fuse in 1.. {
        let mut world = World::new();
        let all = world.spawn_batch([0, 1, 1, 2].map(A));
        assert_eq!(look(&world, 1), all[1..3]);
        world.write_storage().insert(all[0], A(1)).unwrap();
        world.write_storage().insert(all[2], A(3)).unwrap();
        world.delete_entity(all[3]).unwrap();
        let has_panicked = with_fuse(fuse, || drop(look(&world, 1)));
        assert_eq!([0, 1, 2, 3].map(|n| look(&world, n)), [&[], &all[..2], &[], &all[2..3]]);
        if !has_panicked {
            assert!(fuse > 20);
            break;
        }
    }
}

/// Every enabled component can be read, and is listed once, under the very value that it has.
fn assert_consistent(world: &World) {
    let storage = world.read_storage::<Touchy>();
    let mut listed = Vec::new();
    for (value, holders) in storage.by_value() {
        assert!((&holders, &storage).join().all(|((), it)| std::ptr::eq(it, value)));
        listed.extend(holders.iter().map(Entity::id));
    }
    listed.sort();
    assert!(storage.mask().join().eq(listed));
    assert!(storage.join().chain(storage.disabled().join()).all(|it| *it.0 < 5));
}

#[test]
fn a_shared_storage_survives_panics_anywhere() {
    let (mut rng, mut world, mut panics) = (fastrand::Rng::with_seed(0), World::new(), 0);
    world.spawn_batch((0..40).map(|_| Touchy::new(0)));
    for _ in 0..1500 {
        let (chosen, value) = (choose(&world, &mut rng, 8), Touchy::new(rng.u32(..5)));
        panics +=
            u32::from(with_fuse(rng.u32(..12), || write(&mut world, &mut rng, &chosen, value)));
        world.maintain();
        assert_consistent(&world);
        assert!(world.read_storage::<Touchy>().by_value().len() <= 5);
    }
    assert!(panics > 200);
}

#[test]
fn lies_break_neither_a_shared_storage_nor_an_index() {
    let (mut rng, mut world) = (fastrand::Rng::with_seed(0), World::new());
    LIAR.set(Some(rng.fork()));
    world.spawn_batch((0..40).map(|_| Touchy::new(0)));
    for _ in 0..300 {
        let (chosen, value) = (choose(&world, &mut rng, 8), Touchy::new(rng.u32(..5)));
        write(&mut world, &mut rng, &chosen, value);
        assert_consistent(&world);
        let (storage, key) = (world.read_storage::<Touchy>(), Touchy::new(0));
        let (hashed, sorted) = (storage.index::<Touchy>(), storage.sorted_index::<Touchy>());
        for found in [hashed.get(&key), sorted.range(&key..), storage.with_value(&key)] {
            assert!((found, &storage).join().all(|((), it)| *it.0 < 5));
        }
    }
    drop(world);
    assert_eq!(LIVE.get(), 0);
}

#[test]
fn a_guard_that_is_forgotten_or_cannot_store_leaves_the_old_value() {
    // It owns no memory, so forgetting it leaks none.
    #[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
    #[storage(SharedStorage)]
    struct Tint(u8);

    let mut world = World::new();
    let entity = world.spawn((Tint(1), Touchy::new(1)));
    let mut tints = world.write_storage::<Tint>();
    let mut guard = tints.get_mut(entity).unwrap();
    guard.0 = 2;
    std::mem::forget(guard);
    assert_eq!(tints.get(entity), Some(&Tint(1)));
    assert!(tints.with_value(&Tint(2)).is_empty());

    let mut storage = world.write_storage::<Touchy>();
    for (fuse, left) in [(1, 1), (0, 2)] {
        let message = panic_of(|| {
            let mut guard = storage.get_mut(entity).unwrap();
            *guard.0 = 2;
            FUSE.set(fuse);
            panic!("the first panic");
        });
        assert_eq!((&*message, *storage.get(entity).unwrap().0), ("the first panic", left));
    }
}

#[test]
fn live_and_forgotten_views_hold_nobody_up() {
    #[derive(Component)]
    struct Counter(AtomicU32);

    impl IndexKey<Counter> for u32 {
        fn of(counter: &Counter) -> u32 {
            counter.0.load(Relaxed)
        }
    }

    let mut world = World::new();
    let entity = world.spawn(Counter(AtomicU32::new(1)));
    let mut counters = world.write_storage::<Counter>();
    let before = counters.index::<u32>();
    counters.get(entity).unwrap().0.store(2, Relaxed);
    counters.mark_written(entity);
    let after = counters.index::<u32>();
    assert_eq!((before.unique(&1), after.unique(&2)), (Ok(entity), Ok(entity)));
    assert!(after.get(&1).is_empty());

    drop(before);
    // Boxed and kept reachable, which is `mem::forget` without a report from the leak checker.
    static FORGOTTEN: std::sync::atomic::AtomicPtr<()> =
        std::sync::atomic::AtomicPtr::new(std::ptr::null_mut());
    FORGOTTEN.store(Box::into_raw(Box::new(after)).cast(), Relaxed);
    counters.get_mut(entity).unwrap().0 = AtomicU32::new(3);
    assert_eq!(counters.index::<u32>().unique(&3), Ok(entity));
}

#[test]
fn a_key_may_use_its_own_index() {
    thread_local! {
        static WORLD: Cell<Option<Rc<World>>> = const { Cell::new(None) };
    }

    #[derive(Clone, PartialEq, Eq, Hash)]
    struct Nosy(u32);

    impl IndexKey<B> for Nosy {
        fn of(b: &B) -> Self {
            if let Some(world) = WORLD.take() {
                assert_eq!(world.read_storage::<B>().index::<Self>().get(&Self(7)).len(), 1);
            }
            Self(b.0)
        }
    }

    let mut world = World::new();
    let entity = world.spawn(B(7));
    let world = Rc::new(world);
    WORLD.set(Some(world.clone()));
    assert_eq!(world.read_storage::<B>().index::<Nosy>().unique(&Nosy(7)), Ok(entity));
    assert!(WORLD.take().is_none());
}
