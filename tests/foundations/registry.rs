//! A world knows its types, however they came to it.

use turnstile_ecs::{MaskedStorage, prelude::*};

use crate::{samples::*, support::*};

fn a_moved_storage_forgets_the_deleted<T: Sample>() {
    for variant in 0..16 {
        let [has_own, has_deleted, reads_first, defers] =
            [1, 2, 4, 8].map(|bit| variant & bit != 0);
        if has_deleted && !has_own && !reads_first {
            // Nothing tells the world of this storage. In specs it is not cleaned either.
            continue;
        }
        let [mut from, mut to] = [World::new(), World::new()];
        from.register::<T>();
        from.create_entity().with(T::new(1)).build();
        let old = to.create_entity().build();
        if has_own {
            to.register::<T>();
        }
        if has_deleted {
            let other = to.create_entity().build();
            to.delete_entity(other).unwrap();
        }
        to.insert(from.remove::<MaskedStorage<T>>().unwrap());
        if reads_first {
            assert!(to.read_storage::<T>().contains(old));
        }
        if defers {
            to.entities().delete(old).unwrap();
            to.maintain();
        } else {
            to.delete_entity(old).unwrap();
        }
        let new = to.create_entity().build();
        assert_eq!(new.id(), old.id());
        assert!(!to.read_storage::<T>().contains(new), "variant {variant}");
        assert_eq!(LIVE.get(), 0);
    }
}
for_every_storage!(a_moved_storage_forgets_the_deleted: in_dense InDense, in_watched InWatched);

fn a_panicking_drop_leaks_no_other<T: Sample>() {
    let ways: [fn(&mut World); 3] = [
        |world| world.write_storage::<T>().clear(),
        |world| world.delete_all(),
        |world| drop(world.remove::<MaskedStorage<T>>()),
    ];
    for (way, fuse) in ways.into_iter().flat_map(|way| [1, 70, 200].map(|fuse| (way, fuse))) {
        let mut world = World::new();
        let all = world.spawn_batch((0..200).map(T::new));
        world.write_storage::<T>().disable(all[100]);
        DROP_FUSE.set(fuse);
        panic_of(|| way(&mut world));
        assert_eq!(LIVE.get(), 0);
    }
}
for_every_storage!(a_panicking_drop_leaks_no_other);

#[test]
fn a_deletion_finds_its_components_among_many_types() {
    struct Nth<const N: usize>(#[expect(dead_code)] InVec);
    impl<const N: usize> Component for Nth<N> {
        type Storage = VecStorage<Self>;
    }
    let mut world = World::new();
    let all = world.spawn_batch((0..3 * WORD).map(A));
    macro_rules! give {
        ($($n:literal)*) => {$(
            world.register::<Nth<$n>>();
            world.write_storage().insert(all[$n * 37 % all.len()], Nth::<$n>(InVec::new(0))).unwrap();
        )*};
    }
    give!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33);
    assert_eq!(LIVE.get(), 34);
    all.into_iter().for_each(|entity| world.delete_entity(entity).unwrap());
    assert_eq!(LIVE.get(), 0);
}

#[test]
fn a_stable_name_stands_for_one_type_in_a_world() {
    #[derive(Component)]
    #[turnstile(name = "game.health")]
    struct Health;
    #[derive(Component)]
    #[turnstile(name = "game.health")]
    struct Vigour;

    let [mut first, mut second] = [World::new(), World::new()];
    let [one, other] = [first.spawn((Health, A(0))), second.spawn(Vigour)];
    assert_eq!(first.components_of(one).unwrap(), ["A", "game.health"]);
    assert_eq!(second.components_of(other).unwrap(), ["game.health"]);
    assert_mentions(&panic_of(|| first.spawn(Vigour)), &["Health", "Vigour", "game.health"]);
}
