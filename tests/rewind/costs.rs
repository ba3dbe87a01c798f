//! Work and memory follow what changed, counted in clones.

use std::cell::Cell;

use turnstile_ecs::prelude::*;

thread_local! {
    static CLONES: Cell<usize> = const { Cell::new(0) };
    static ALIVE: Cell<usize> = const { Cell::new(0) };
}

#[derive(Component)]
#[turnstile(rewound)]
struct Counted(usize);

impl Counted {
    fn new(value: usize) -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self(value)
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        CLONES.set(CLONES.get() + 1);
        Self::new(self.0)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
    }
}

const ENTITIES: usize = 20_000;

#[test]
fn only_the_words_that_changed_are_copied_either_way() {
    let mut world = World::new();
    let all = world.spawn_batch((0..ENTITIES).map(Counted::new));
    let start = Snapshot::take(&mut world, []).unwrap();
    assert_eq!(CLONES.take(), ENTITIES);

    world.write_storage::<Counted>().get_mut(all[777]).unwrap().0 = 0;
    let later = Snapshot::take(&mut world, []).unwrap();
    for (snapshot, value) in [(&start, 777), (&later, 0), (&later, 0)] {
        snapshot.restore(&mut world, []).unwrap();
        assert_eq!(world.read_storage::<Counted>().get(all[777]).unwrap().0, value);
    }
    assert_eq!(CLONES.take(), 3 * usize::BITS as usize);
}

#[test]
fn a_ring_does_not_grow_under_long_churn_and_leaves_nothing_behind() {
    let (mut world, mut history, mut rng) =
        (World::new(), History::new(10), fastrand::Rng::with_seed(1));
    let all = world.spawn_batch((0..ENTITIES).map(Counted::new));
    for _ in 0..600 {
        for _ in 0..5 {
            world.write_storage::<Counted>().get_mut(all[rng.usize(..ENTITIES)]).unwrap().0 += 1;
        }
        history.record(&mut world, []).unwrap();
        assert!(ALIVE.get() < 4 * ENTITIES, "{}", ALIVE.get());
    }
    drop(history);
    assert_eq!(ALIVE.get(), ENTITIES);
}
