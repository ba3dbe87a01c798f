//! Upkeep follows the changes, as counted in calls of the user's code.

use std::{
    cell::Cell,
    hash::{Hash, Hasher},
};

use turnstile_ecs::{IndexKey, PointsAt, SharedStorage, prelude::*};

use crate::support::*;

const MANY: u32 = 20_000;

thread_local! {
    /// Keys made, clones, and hashes.
    static CALLS: Cell<[u32; 3]> = const { Cell::new([0; 3]) };
}

fn count(which: usize) {
    let mut calls = CALLS.get();
    calls[which] += 1;
    CALLS.set(calls);
}

fn calls<R>(work: impl FnOnce() -> R) -> [u32; 3] {
    CALLS.take();
    work();
    CALLS.take()
}

#[derive(Component, PartialEq, Eq, PartialOrd, Ord)]
#[storage(SharedStorage)]
struct Counted(u32);

impl IndexKey<A> for Counted {
    fn of(a: &A) -> Self {
        count(0);
        Self(a.0)
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        count(1);
        Self(self.0)
    }
}

impl Hash for Counted {
    fn hash<H: Hasher>(&self, state: &mut H) {
        count(2);
        self.0.hash(state);
    }
}

#[test]
fn an_index_looks_again_only_at_what_was_touched() {
    // One key for each entity, and two keys for them all.
    for keys in [MANY, 2] {
        let mut world = World::new();
        let all = world.spawn_batch((0..MANY).map(|n| A(n % keys)));
        let catch_up = |world: &World| {
            let storage = world.read_storage::<A>();
            [calls(|| storage.index::<Counted>()), calls(|| storage.sorted_index::<Counted>())]
        };
        assert_eq!(catch_up(&world).map(|calls| calls[0]), [MANY; 2]);
        assert_eq!(catch_up(&world), [[0; 3]; 2]);

        world.spawn_batch((0..1000).map(B));
        assert_eq!(catch_up(&world), [[0; 3]; 2], "other entities are of no concern");

        world.write_storage::<A>().get_mut(all[0]);
        assert_eq!(catch_up(&world), [[WORD, 0, 0]; 2], "an equal key leaves the table alone");

        for nth in [5, 9, 7000] {
            world.write_storage::<A>().get_mut(all[nth]).unwrap().0 = MANY;
        }
        assert_eq!(catch_up(&world).map(|calls| calls[0]), [3; 2], "it has asked for rows by now");
        let storage = world.read_storage::<A>();
        assert!(
            storage.index::<Counted>().get(&Counted(MANY)).iter().eq([all[5], all[9], all[7000]])
        );
        drop(storage);

        for &entity in all.iter().step_by(2000) {
            world.write_storage().insert(entity, A(1)).unwrap();
        }
        for [made, clones, hashes] in catch_up(&world) {
            assert_eq!((made, clones), (10, 10));
            assert!(hashes <= 30);
        }
    }
}

#[test]
fn pairs_look_again_only_at_touched_words() {
    #[derive(Component)]
    struct Link(Option<Entity>);

    impl PointsAt for Link {
        fn target(&self) -> Option<Entity> {
            count(0);
            self.0
        }
    }

    let mut world = World::new();
    let hub = world.spawn(Link(None));
    let spokes = world.spawn_batch((1..MANY).map(|_| Link(Some(hub))));
    let mut links = world.write_storage::<Link>();
    assert_eq!([(); 2].map(|()| calls(|| links.pairs())[0]), [MANY, 0]);
    links.insert(hub, Link(Some(spokes[9000]))).unwrap();
    assert_eq!(calls(|| links.pairs())[0], WORD);
    assert_eq!(links.pairs().matched(), [[hub, spokes[9000]]]);
    assert_eq!(links.pairs().conflicting().len(), spokes.len() - 1);
}

#[test]
fn a_shared_value_is_cloned_only_to_be_written_or_taken() {
    let mut world = World::new();
    let mut all = Vec::new();
    assert_eq!(calls(|| all = world.spawn_batch((0..500).map(|n| Counted(n / 5)))), [0, 0, 500]);
    assert_eq!(calls(|| world.delete_entity(all[0])), [0; 3]);
    let mut storage = world.write_storage::<Counted>();
    assert_eq!(calls(|| storage.get_mut(all[1]).unwrap().0), [0; 3]);
    assert_eq!(calls(|| storage.get_mut(all[1]).unwrap().0 = 1000), [0, 1, 1]);
    assert_eq!(calls(|| storage.remove(all[1])), [0; 3]);
    assert_eq!(calls(|| storage.remove(all[2])), [0, 1, 0]);
    assert_eq!(calls(|| storage.by_value().count()), [0; 3]);
}
