//! Parallel readers share one table, and find the same on any number of threads.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use turnstile_ecs::{IndexKey, prelude::*};

use crate::{pairs::*, support::*};

const COUNT: u32 = 3000;

static KEYS_MADE: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Digit(u32);

impl IndexKey<A> for Digit {
    fn of(a: &A) -> Self {
        KEYS_MADE.fetch_add(1, Relaxed);
        Self(a.0 % 10)
    }
}

type Seen = Vec<(Vec<Entity>, Vec<[Entity; 2]>)>;

/// A system of specs' kind, which notes what it finds.
struct Reader(Arc<Mutex<Seen>>);

impl<'a> System<'a> for Reader {
    type SystemData = (Entities<'a>, ReadStorage<'a, A>, ReadStorage<'a, Portal>);

    fn run(&mut self, (entities, numbers, portals): Self::SystemData) {
        let index = numbers.index::<Digit>();
        let found: Vec<_> = (&entities, index.get(&Digit(3))).par_join().map(|it| it.0).collect();
        let scanned = (&entities, &numbers).join().filter(|(_, a)| a.0 % 10 == 3);
        assert!(scanned.map(|it| it.0).eq(found.iter().copied()));
        self.0.lock().unwrap().push((found, portals.pairs().matched().to_vec()));
    }
}

fn frames(threads: usize) -> Seen {
    let (mut world, seen) = (World::new(), Arc::<Mutex<Seen>>::default());
    let all = world.spawn_batch((0..COUNT).map(|n| (A(n), Portal(None))));
    let builder = DispatcherBuilder::new().with_pool(pool(threads));
    let mut dispatcher =
        (0..8).fold(builder, |all, _| all.with(Reader(seen.clone()), "", &[])).build();
    for frame in 0..5 {
        (&mut world.write_storage::<A>()).par_join().for_each(|a| a.0 += a.0 % 7);
        point(&world, all[frame], all[frame + 100]);
        point(&world, all[frame + 100], all[frame]);
        dispatcher.dispatch(&world);
        assert_eq!(KEYS_MADE.swap(0, Relaxed), COUNT, "one reader catches up for all");
    }
    std::mem::take(&mut seen.lock().unwrap())
}

#[test]
fn systems_find_the_same_on_any_number_of_threads() {
    let alone = frames(1);
    assert_eq!((alone.len(), alone[39].1.len()), (40, 5));
    assert!([2, 8].into_iter().all(|threads| frames(threads) == alone));
}

#[test]
fn many_threads_hold_views_at_once() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    struct Id(u32);

    for threads in [1, 2, 8] {
        let mut world = World::new();
        let all = world.spawn_batch((0..COUNT).map(Id));
        let (before, after) = (Rendezvous::of(threads), Rendezvous::of(threads));
        let found = pool(threads).broadcast(|thread| {
            let ids = world.read_storage::<Id>();
            before.meet();
            let index = ids.index::<Id>();
            after.meet();
            index.unique(&Id(thread.index() as u32)).unwrap()
        });
        assert_eq!(found, all[..threads]);
    }
}
