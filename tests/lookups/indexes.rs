//! Indexes agree with a scan of the storage, whatever was written and however.

use std::ops::{
    Bound::{Excluded, Included, Unbounded},
    RangeBounds,
};

use turnstile_ecs::{
    IndexKey, MaskedStorage, SharedStorage,
    hibitset::{BitSetNot, BitSetOr},
    prelude::*,
    storage::UniqueError,
};

use crate::{support::*, writes::*};

const KEYS: u32 = 12;

fn check<T: Sample>(world: &World, rng: &mut fastrand::Rng)
where
    u32: IndexKey<T>,
{
    let (storage, contents) = (world.read_storage::<T>(), contents::<T>(world));
    let scan = |wanted: &dyn Fn(u32) -> bool| -> Vec<_> {
        contents.iter().filter(|(_, it)| wanted(u32::of(it))).map(|&(e, _)| e).collect()
    };
    // The two are left to lag by different amounts.
    let (hashed, sorted) =
        (storage.index::<u32>(), rng.bool().then(|| storage.sorted_index::<u32>()));
    for key in 0..KEYS {
        let expected = scan(&|other| other == key);
        assert_finds(world, hashed.get(&key), &expected);
        match hashed.unique(&key) {
            Ok(only) => assert_eq!([only], *expected),
            Err(UniqueError::Duplicates { entities, .. }) => {
                assert!(entities.len() > 1 && entities == expected);
            }
            Err(_) => assert_eq!(expected, []),
        }
        if let Some(sorted) = &sorted {
            assert!(sorted.get(&key).iter().eq(expected));
            assert_eq!(sorted.unique(&key), hashed.unique(&key));
        }
    }
    if let Some(sorted) = sorted {
        let [start, end] = [(); 2].map(|()| {
            let key = rng.u32(..KEYS);
            [Included(key), Excluded(key), Unbounded][rng.usize(..3)]
        });
        let expected = scan(&|key| (start, end).contains(&key));
        assert_finds(world, sorted.range((start, end)), &expected);
    }
}

macro_rules! follows {
    ($($test:ident: $storage:ty, $write:ident;)*) => {$(
        #[test]
        fn $test() {
            #[derive(Clone, PartialEq, Eq, Hash)]
            struct Number(u32);

            impl Component for Number {
                type Storage = $storage;
            }

            impl IndexKey<Number> for u32 {
                fn of(number: &Number) -> u32 {
                    number.0 / 2
                }
            }

            for seed in 0..2 {
                let (mut rng, mut world) = (fastrand::Rng::with_seed(seed), World::new());
                world.spawn_batch((0..200).map(|_| Number(0)));
                for _ in 0..250 {
                    let chosen = choose(&world, &mut rng, 100);
                    let value = Number(rng.u32(..2 * KEYS));
                    $write(&mut world, &mut rng, &chosen, value);
                    if rng.bool() {
                        check::<Number>(&world, &mut rng);
                    }
                }
            }
        }
    )*};
}

follows! {
    follows_the_default_storage: PagedStorage<Self>, write_any_way;
    follows_a_dense_storage: DenseVecStorage<Self>, write_any_way;
    follows_a_map: HashMapStorage<Self>, write_any_way;
    follows_a_watched_storage: WatchedStorage<Self>, write_any_way;
    follows_a_shared_storage: SharedStorage<Self>, write;
}

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[storage(DenseVecStorage)]
struct Team(u32);

#[test]
fn a_reborn_index_with_an_equal_key_gives_the_new_handle() {
    let mut world = World::new();
    let old = world.spawn(Team(1));
    assert_eq!(world.read_storage::<Team>().index::<Team>().unique(&Team(1)), Ok(old));
    world.delete_entity(old).unwrap();
    let new = world.spawn(Team(1));
    assert_eq!(new.id(), old.id());
    let teams = world.read_storage::<Team>();
    assert_eq!(teams.index::<Team>().unique(&Team(1)), Ok(new));
    assert!(!teams.index::<Team>().get(&Team(1)).contains(old));
}

#[test]
fn handles_stay_right_in_a_storage_that_leaves_its_world() {
    fn found(world: &World) -> Vec<Entity> {
        world.read_storage::<Team>().index::<Team>().get(&Team(1)).iter().collect()
    }
    let [mut home, mut abroad] = [World::new(), World::new()];
    home.register::<Team>();
    let old = home.create_entity().with(Team(1)).build();
    assert_eq!(found(&home), [old]);

    let storage = home.remove::<MaskedStorage<Team>>().unwrap();
    home.delete_entity(old).unwrap();
    let heir = home.create_entity().build();
    home.insert(storage);
    assert_eq!((heir.id(), found(&home)), (old.id(), vec![heir]));

    abroad.insert(home.remove::<MaskedStorage<Team>>().unwrap());
    assert_eq!(found(&abroad), []);
    let stranger = abroad.create_entity().build();
    assert_eq!(found(&abroad), [stranger]);
}

#[test]
fn writes_through_a_slice_are_seen() {
    let mut world = World::new();
    let all = world.spawn_batch((0..2 * WORD).map(Team));
    let mut teams = world.write_storage::<Team>();
    assert_eq!(teams.index::<Team>().unique(&Team(0)), Ok(all[0]));
    teams.as_mut_slice().reverse();
    assert_eq!(teams.index::<Team>().unique(&Team(0)).ok(), all.last().copied());
}

#[test]
fn results_negate_and_unite() {
    let mut world = World::new();
    let [a, b, c] = [0, 1, 2].map(|team| world.spawn(Team(team)));
    let (entities, teams) = (world.entities(), world.read_storage::<Team>());
    let index = teams.index::<Team>();
    let [first, last] = [0, 2].map(|team| index.get(&Team(team)));
    assert!((&entities, BitSetOr(first.mask(), last.mask())).join().map(|it| it.0).eq([a, c]));
    assert!((&entities, BitSetNot(first.mask())).join().map(|it| it.0).eq([b, c]));
}
