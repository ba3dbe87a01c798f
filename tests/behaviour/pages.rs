//! The default storage: its rows stay where they are put, and its memory follows its components.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use fastrand::Rng;
use turnstile_ecs::prelude::*;

use crate::support::{A, C, WORD, report};

/// Each word of it holds the same number.
#[derive(Component, Clone)]
struct Load<const WORDS: usize>([u64; WORDS]);

fn bytes<T: Component>(world: &World) -> usize {
    let name = std::any::type_name::<T>().rsplit("::").next().unwrap();
    report(world, name).bytes.unwrap()
}

fn rows_stay_put<const WORDS: usize>() {
    let place = |load: &Load<WORDS>| (std::ptr::from_ref(load).addr(), load.0[WORDS - 1]);
    let (mut rng, mut world) = (Rng::with_seed(WORDS as u64), World::new());
    let (mut all, mut model) = (world.spawn_batch((0..300).map(A)), BTreeMap::new());
    world.register::<Load<WORDS>>();
    for round in 0..60 {
        let (load, count) = (|| Load([round; WORDS]), [1, 10, 150][rng.usize(..3)]);
        rng.shuffle(&mut all);
        let chosen = all[..count.min(all.len())].to_vec();
        let arrivals = match rng.u8(..6) {
            0 => world.spawn_batch((0..count).map(|_| load())),
            1 => (0..count).map(|_| world.spawn((load(), A(0)))).collect(),
            2 => {
                chosen.iter().for_each(|&it| world.insert_bundle(it, load()).unwrap());
                for (_, (_, value)) in model.iter_mut().filter(|(it, _)| chosen.contains(it)) {
                    *value = round;
                }
                chosen.into_iter().filter(|it| !model.contains_key(it)).collect()
            }
            3 => {
                let mut loads = world.write_storage::<Load<WORDS>>();
                for entity in &chosen {
                    let removed = loads.remove(*entity).map(|load| load.0[0]);
                    assert_eq!(removed, model.remove(entity).map(|(_, value)| value));
                }
                Vec::new()
            }
            _ => {
                world.delete_entities(&chosen).unwrap();
                all.drain(..chosen.len()).for_each(|it| _ = model.remove(&it));
                Vec::new()
            }
        };
        world.maintain();
        let (entities, loads) = (world.entities(), world.read_storage::<Load<WORDS>>());
        model.extend(arrivals.iter().map(|&it| (it, (place(loads.get(it).unwrap()).0, round))));
        all = entities.join().collect();

        let joined = || (&entities, &loads).join().map(|(it, load)| (it, place(load)));
        assert_eq!(joined().collect::<BTreeMap<_, _>>(), model);
        joined().for_each(|(entity, place)| assert_eq!(model[&entity], place));
        assert!(loads.page_slices().flat_map(|it| it.1).map(place).eq(loads.join().map(place)));
    }
}

#[test]
fn a_component_of_any_size_keeps_its_address_until_it_is_removed() {
    rows_stay_put::<1>();
    rows_stay_put::<2>();
    rows_stay_put::<3>();
    rows_stay_put::<16>();
    rows_stay_put::<17>();
    rows_stay_put::<2048>();
}

#[test]
fn toggling_and_dormancy_move_no_row() {
    let mut world = World::new();
    let address = |world: &World, e| std::ptr::from_ref(world.read_storage::<C>().get(e).unwrap());
    let only = world.spawn(C(0));
    let before = address(&world, only);
    assert_eq!(before.addr() % 64, 0);
    world.write_storage::<C>().disable(only);
    world.set_dormant(only, true).unwrap();
    world.spawn_batch((1..5000).map(|n| (A(n), C(n))));
    world.set_dormant(only, false).unwrap();
    world.write_storage::<C>().enable(only);
    assert_eq!(address(&world, only), before);
}

#[test]
fn memory_is_given_back_with_the_components() {
    let mut world = World::new();
    let all = world.spawn_batch((0..100_000).map(|n| Load([n; 8])));
    let (rows, full) = (all.len() * size_of::<Load<8>>(), bytes::<Load<8>>(&world));
    assert!((rows..rows * 103 / 100).contains(&full), "{full}");
    world.delete_entities(&all[1000..]).unwrap();
    assert!(bytes::<Load<8>>(&world) < full / 25, "{}", bytes::<Load<8>>(&world));
}

#[test]
fn a_tag_takes_its_mask_alone() {
    #[derive(Component)]
    struct Plain;
    #[derive(Component)]
    #[storage(NullStorage)]
    struct Null;

    let mut world = World::new();
    world.spawn_batch((0..10_000).map(|_| (Plain, Null)));
    assert_eq!(bytes::<Plain>(&world), bytes::<Null>(&world));
    let tags = world.read_storage::<Plain>();
    assert_eq!(tags.page_slices().map(|(_, slice)| slice.len()).sum::<usize>(), 10_000);
}

fn rare_is_no_dearer_than_dense<const WORDS: usize>() {
    #[derive(Component)]
    #[storage(DenseVecStorage)]
    struct Dense<const WORDS: usize>(#[allow(dead_code)] [u64; WORDS]);

    for one_in in [10, 64, 100, 5000] {
        let (mut rng, mut world) = (Rng::with_seed(1), World::new());
        let mut all = world.spawn_batch((0..20_000).map(A));
        rng.shuffle(&mut all);
        for &entity in &all[..all.len() / one_in] {
            world.insert_bundle(entity, (Load([0; WORDS]), Dense([0; WORDS]))).unwrap();
        }
        let (paged, dense) = (bytes::<Load<WORDS>>(&world), bytes::<Dense<WORDS>>(&world));
        assert!(paged <= dense, "one in {one_in}: {paged} bytes, and {dense} if dense");
    }
}

#[test]
fn a_rare_large_component_takes_no_more_than_in_a_dense_storage() {
    rare_is_no_dearer_than_dense::<3>();
    rare_is_no_dearer_than_dense::<8>();
    rare_is_no_dearer_than_dense::<512>();

    let mut world = World::new();
    world.spawn(Load([0; 512]));
    assert!(bytes::<Load<512>>(&world) < 2 * size_of::<Load<512>>());
}

#[test]
fn a_wide_component_that_is_spawned_gets_pages_at_once() {
    let mut world = World::new();
    for n in 0..10 {
        world.spawn(Load([n; 6]));
        world.run(|mut commands: Commands| {
            commands.spawn((Load([n; 6]), A(0)));
            _ = commands.spawn((Load([n; 6]), C(0))).id();
        });
    }
    let loads = world.read_storage::<Load<6>>();
    assert!(loads.page_slices().map(|(_, slice)| slice.len()).eq([10; 3]));
}

#[test]
fn page_slices_end_at_gaps_and_at_the_edges_of_pages() {
    let mut world = World::new();
    let all = world.spawn_batch((0..3 * WORD + 5).map(C));
    world.delete_entities(&all[2 * WORD as usize..3 * WORD as usize + 2]).unwrap();
    let mut c = world.write_storage::<C>();
    c.disable(all[WORD as usize + 9]);
    c.page_slices_mut().flat_map(|(_, slice)| slice).for_each(|c| c.0 += 1);
    let shape = c.page_slices().map(|(first, slice)| (first, slice.len() as u32));
    assert!(shape.eq([(0, WORD), (WORD, 9), (WORD + 10, WORD - 10), (3 * WORD + 2, 3)]));
    assert!((&c, c.mask()).join().all(|(c, id)| c.0 == id + 1));
}

/// Counts its copies, and refuses to make the one that would be number `most`.
#[derive(Component)]
#[turnstile(rewound)]
struct Brittle<const WORDS: usize> {
    copies: Arc<()>,
    most: Arc<std::sync::atomic::AtomicUsize>,
    padding: [u64; WORDS],
}

impl<const WORDS: usize> Clone for Brittle<WORDS> {
    fn clone(&self) -> Self {
        let most = self.most.load(std::sync::atomic::Ordering::Relaxed);
        assert!(Arc::strong_count(&self.copies) < most, "out of cheese");
        Self { copies: self.copies.clone(), most: self.most.clone(), padding: self.padding }
    }
}

fn survives_a_panic_in_clone<const WORDS: usize>() {
    for allowed in [0, 1, 70, 130] {
        let (copies, most) = (Arc::new(()), Arc::new(usize::MAX.into()));
        let brittle =
            || Brittle { copies: copies.clone(), most: Arc::clone(&most), padding: [7; WORDS] };
        let mut world = World::new();
        let all = world.spawn_batch((0..200).map(|_| brittle()));
        let snapshot = Snapshot::take(&mut world, []).unwrap();
        world.delete_entities(&all[1..]).unwrap();
        let allow = |count: usize| most.store(count, std::sync::atomic::Ordering::Relaxed);

        allow(Arc::strong_count(&copies) + allowed);
        let batch = AssertUnwindSafe(|| world.instantiate_batch(all[0], (0..200).map(|_| ())));
        assert!(catch_unwind(batch).is_err());
        allow(Arc::strong_count(&copies));
        assert!(
            catch_unwind(AssertUnwindSafe(|| snapshot.restore(&mut world, []))).is_err()
                || allowed > 0
        );
        allow(usize::MAX);
        snapshot.restore(&mut world, []).unwrap();

        let whole = |it: &&Brittle<WORDS>| it.padding == [7; WORDS];
        assert_eq!(world.read_storage::<Brittle<WORDS>>().join().filter(whole).count(), 200);
        drop((world, snapshot));
        assert_eq!(Arc::strong_count(&copies), 1);
    }
}

#[test]
fn a_panic_in_clone_leaks_and_doubles_nothing() {
    survives_a_panic_in_clone::<0>();
    survives_a_panic_in_clone::<4>();
    survives_a_panic_in_clone::<64>();
}

#[test]
fn a_panic_in_the_clone_of_plain_data_gives_the_page_back() {
    static CLONES: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);

    #[derive(Component)]
    struct Seed(u64);

    impl Clone for Seed {
        fn clone(&self) -> Self {
            assert!(CLONES.fetch_add(1, std::sync::atomic::Ordering::Relaxed) % 1000 != 200);
            Self(self.0)
        }
    }

    let mut world = World::new();
    let template = world.spawn(Seed(7));
    let mut sizes = Vec::new();
    for _ in 0..40 {
        CLONES.store(0, std::sync::atomic::Ordering::Relaxed);
        let batch = AssertUnwindSafe(|| world.instantiate_batch(template, (0..300).map(|_| ())));
        assert!(catch_unwind(batch).is_err());
        assert!(world.read_storage::<Seed>().join().all(|seed| seed.0 == 7));
        let copies = Vec::from_iter(world.entities().join().filter(|&it| it != template));
        world.delete_entities(&copies).unwrap();
        sizes.push(bytes::<Seed>(&world));
    }
    assert_eq!(sizes[5], sizes[39]);
}
